import { measuredContainers } from "../../autoscaling/requests.ts";
import { overrideOf, overrideText } from "../../changes/overrides.ts";
import { distinct, list } from "../../common/phrases.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const verticalConflict: Rule<
  { autoscaler: string; resources: readonly string[] },
  { changes: readonly string[] }
> = {
  check({ overrides, hpa, target, pods }) {
    const spec = target?.template?.spec ?? pods.newest?.spec;
    const divisors = hpa.metrics
      .filter((metric) => metric.target.type === "Utilization")
      .flatMap((metric) =>
        (spec ? measuredContainers(spec, metric) : []).flatMap(
          ({ name }) => overrideOf(overrides, name, metric.name) ?? [],
        ),
      );
    const autoscaler = divisors.find(({ by }) => by)?.by;
    if (!autoscaler) return PASS;
    const rewritten = divisors.filter(({ by }) => by === autoscaler);
    return fault({
      subject: { autoscaler, resources: distinct(rewritten.map(({ resource }) => resource)) },
      numbers: { changes: distinct(rewritten.filter(({ change }) => change).map(overrideText)) },
    });
  },

  describe: ({ autoscaler, resources }, { changes }) => ({
    message: `${autoscaler} rewrites the ${list(resources)} request that the Utilization target divides by`,
    fix: `Leave ${list(resources)} out of its controlledResources, or set its updateMode to "Off". Or give the HPA an AverageValue target, which needs no request.`,
    evidence: changes,
  }),
};
