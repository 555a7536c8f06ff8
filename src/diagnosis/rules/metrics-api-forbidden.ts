import { refusedIdentity } from "../../autoscaling/messages.ts";
import { distinct, list, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const metricsApiForbidden: Rule = {
  reason: "MetricsAPIForbidden",
  check({ metrics }) {
    const blind = metrics.filter(({ error, apiDown }) => error?.kind === "api-forbidden" && !apiDown);
    if (blind.length === 0) return undefined;
    const texts = blind.map(({ error }) => error?.text ?? "");
    const identities = texts.flatMap((text) => refusedIdentity(text) ?? []).map(quote);
    const groups = list(blind.flatMap(({ group }) => group ?? []));
    const refused = identities.length > 0 ? quotedList(identities) : "the API server's front-proxy identity";
    return {
      message: `the ${groups} API refuses ${refused}`,
      fix:
        identities.length > 0
          ? `Bind ${refused} to a ClusterRole that may get and list what the message names, normally every resource in ${groups}.`
          : "Make the backend trust the API server's front-proxy certificate: check the --requestheader flags and that it may read ConfigMap kube-system/extension-apiserver-authentication.",
      evidence: distinct(texts.map((text) => `the controller says: ${quote(text)}`)),
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    };
  },
};
