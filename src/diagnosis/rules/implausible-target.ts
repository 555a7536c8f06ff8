import { list } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import { likelyTarget } from "../facts/plausibility.ts";
import { metricName } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Mistake {
  readonly metric: string;
  readonly resource: string;
  /** The target as it is written, and as it was probably meant. */
  readonly written: string;
  readonly likely: string;
}

export const implausibleTarget: Rule<{ mistakes: readonly Mistake[] }> = {
  check({ hpa, podSpecs }) {
    const mistakes = hpa.metrics.flatMap((metric): Mistake[] => {
      const likely = likelyTarget(metric, podSpecs);
      if (likely === undefined || metric.target.type === "Utilization") return [];
      return [{ metric: metricName(metric), resource: metric.name, written: formatMilli(metric.target.milli), likely }];
    });
    return mistakes.length > 0 ? fault({ subject: { mistakes }, numbers: {}, edit: { field: "metrics" } }) : PASS;
  },

  describe: ({ mistakes }) => ({
    message: mistakes.map(problem).join("; "),
    fix: `Write the target with its unit: probably ${list(mistakes.map(({ likely }) => `averageValue: ${likely}`))}. For a percentage of the request, use type Utilization with averageUtilization.`,
    evidence: [],
  }),
};

function problem({ metric, resource, written }: Mistake): string {
  if (resource === "cpu") return `the target for ${metric} is ${written} cores for each pod, which no pod reaches`;
  const amount = written.endsWith("m") ? `${written}, in thousandths of a byte` : `${written} bytes`;
  return `the target for ${metric} is ${amount}, which every pod exceeds`;
}
