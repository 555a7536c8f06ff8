// The values of flags that give a metric's amount, each as VALUE or METRIC=VALUE.
import { splitAmount } from "../../autoscaling/annotations.ts";
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { UsageError } from "../../common/errors.ts";
import { quotedList } from "../../common/phrases.ts";
import { parseMilli } from "../../common/quantity.ts";

/** A flag that means nothing for this HPA. It may for another. */
export class UnfitFlag extends UsageError {}

/** In the unit of each metric's target. A value without a name is for the one metric that is not memory. */
export function amountsOf<Default>(
  flag: string,
  values: readonly string[],
  metrics: readonly Metric[],
  defaults: readonly Default[],
): (number | Default)[] {
  const amounts: (number | Default)[] = [...defaults];
  const unnamed = metrics.length === 1 ? metrics : metrics.filter((metric) => !isResource(metric, "memory"));
  for (const value of values) {
    const { written, name } = splitAmount(value);
    const metric = name === undefined && unnamed.length === 1 ? unnamed[0] : metrics.find((one) => one.name === name);
    if (!metric) {
      const names = quotedList(metrics.map((one) => one.name));
      throw new UnfitFlag(`${flag} ${value} names none of its metrics; write METRIC=VALUE, with ${names}`);
    }
    const isPercent = metric.target.type === "Utilization";
    const amount = isPercent ? Number(/^(\d{1,6})%?$/.exec(written)?.[1]) : Number(parseMilli(written));
    if (!(amount > 0 && amount < Number.MAX_SAFE_INTEGER)) {
      const expected = isPercent
        ? "a whole percentage of the request, such as 70"
        : "a quantity above zero, such as 500m or 30";
      throw new UnfitFlag(`${flag} for "${metric.name}" must be ${expected}`);
    }
    amounts[metrics.indexOf(metric)] = amount;
  }
  return amounts;
}
