import type { MetricsApiGroup } from "../../autoscaling/metrics-api.ts";
import { distinct, list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf } from "../facts/metrics.ts";
import { fault, PASS, type Rule } from "./rule.ts";

const INSTALL: Record<MetricsApiGroup, string> = {
  "metrics.k8s.io": "Install metrics-server.",
  "custom.metrics.k8s.io": "Install an adapter that serves custom.metrics.k8s.io, such as prometheus-adapter.",
  "external.metrics.k8s.io":
    "Install an adapter that serves external.metrics.k8s.io, such as KEDA or prometheus-adapter.",
};

export const metricsApiMissing: Rule<{ groups: readonly MetricsApiGroup[]; apiServicesRead: boolean }> = {
  check({ metrics, snapshot }) {
    const blind = metrics.filter(({ apiDown }) => apiDown === "absent");
    const groups = blind.flatMap(({ group }) => group ?? []);
    if (groups.length === 0) return PASS;
    return fault({
      subject: { groups, apiServicesRead: snapshot.apiServices.state === "found" },
      numbers: {},
      blinds: indexesOf(blind),
      // Until the controller has tried, the cluster may yet serve the metric in another way, as GKE does.
      waitsOutGrace: blind.every(({ state }) => state === "unreported"),
      meanwhile: "WarmingUp",
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    });
  },
  describe: ({ groups, apiServicesRead }) => ({
    message: `the cluster has no ${list(groups)} API`,
    fix: `${distinct(groups.map((group) => INSTALL[group])).join(" ")} The workload is not at fault.`,
    evidence: apiServicesRead
      ? distinct(groups).map((group) => `no APIService is registered for ${group}`)
      : ["from the HPA's message; APIServices could not be read"],
  }),
};
