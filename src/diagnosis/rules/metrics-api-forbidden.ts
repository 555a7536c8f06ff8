import { refusedIdentity } from "../../autoscaling/messages.ts";
import { distinct, list, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf } from "../facts/metrics.ts";
import { controllerSays, quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

type Subject = Readonly<Record<"groups" | "identities" | "errors", readonly string[]>>;

export const metricsApiForbidden: Rule<Subject> = {
  check({ metrics }) {
    const blind = metrics.filter(({ error, apiDown }) => error?.kind === "api-forbidden" && !apiDown);
    if (blind.length === 0) return PASS;
    const texts = blind.map(({ error }) => error?.text ?? "");
    return fault({
      subject: {
        groups: blind.flatMap(({ group }) => group ?? []),
        identities: texts.flatMap((text) => refusedIdentity(text) ?? []).map(quote),
        errors: distinct(texts.map(quote)),
      },
      numbers: {},
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    });
  },
  describe({ groups, identities, errors }) {
    const refused = identities.length > 0 ? quotedList(identities) : "the API server's front-proxy identity";
    return {
      message: `the ${list(groups)} API refuses ${refused}`,
      fix:
        identities.length > 0
          ? `Bind ${refused} to a ClusterRole that may get and list what the message names, normally every resource in ${list(groups)}.`
          : "Make the backend trust the API server's front-proxy certificate: check the --requestheader flags and that it may read ConfigMap kube-system/extension-apiserver-authentication.",
      evidence: controllerSays(errors),
    };
  },
};
