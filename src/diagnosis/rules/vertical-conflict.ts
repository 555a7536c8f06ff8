import type { Metric } from "../../autoscaling/objects.ts";
import { measuredContainers } from "../../autoscaling/requests.ts";
import { distinct, list, named } from "../../common/phrases.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const verticalConflict: Rule<{ autoscaler: string; resources: readonly string[] }> = {
  check({ snapshot: { companions = [] }, hpa, target }) {
    const spec = target?.template?.spec;
    for (const autoscaler of companions) {
      if (autoscaler.kind !== "VerticalPodAutoscaler" || !spec) continue;
      const { rewrites } = autoscaler;
      const isRewritten = (metric: Metric): boolean =>
        metric.target.type === "Utilization" &&
        measuredContainers(spec, metric).some(({ name }) =>
          (rewrites.get(name) ?? rewrites.get("*"))?.includes(metric.name),
        );
      const resources = distinct(hpa.metrics.filter(isRewritten).map(({ name }) => name));
      if (resources.length > 0) return fault({ subject: { autoscaler: named(autoscaler), resources }, numbers: {} });
    }
    return PASS;
  },

  describe: ({ autoscaler, resources }) => ({
    message: `${autoscaler} rewrites the ${list(resources)} request that the Utilization target divides by`,
    fix: `Leave ${list(resources)} out of its controlledResources, or set its updateMode to "Off". Or give the HPA an AverageValue target, which needs no request.`,
    evidence: [],
  }),
};
