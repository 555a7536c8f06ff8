import type { MetricsApiGroup } from "../../autoscaling/metrics-api.ts";
import { distinct, list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf } from "../facts/metrics.ts";
import type { Rule } from "./rule.ts";

const INSTALL: Record<MetricsApiGroup, string> = {
  "metrics.k8s.io": "Install metrics-server.",
  "custom.metrics.k8s.io": "Install an adapter that serves custom.metrics.k8s.io, such as prometheus-adapter.",
  "external.metrics.k8s.io":
    "Install an adapter that serves external.metrics.k8s.io, such as KEDA or prometheus-adapter.",
};

export const metricsApiMissing: Rule = {
  reason: "MetricsAPIMissing",
  check({ metrics }) {
    const blind = metrics.filter(({ apiDown }) => apiDown === "absent");
    const groups = blind.flatMap(({ group }) => group ?? []);
    if (groups.length === 0) return undefined;
    return {
      message: `the cluster has no ${list(groups)} API`,
      fix: `${distinct(groups.map((group) => INSTALL[group])).join(" ")} The workload is not at fault.`,
      evidence: distinct(
        blind.map(({ api, group }) =>
          api ? `no APIService is registered for ${group}` : "from the HPA's message; APIServices could not be read",
        ),
      ),
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    };
  },
};
