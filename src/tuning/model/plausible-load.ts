// A load in the wrong unit parses without an error, and gives confident but wrong advice.
import { formatMilli } from "../../common/quantity.ts";

/** Millicores read as cores are 1,000 times too many, and the peak is seldom under a tenth of what an HPA allows. */
const TOO_HIGH = 100;
/** An idle workload does use a thousandth of its request, so only a far smaller load is suspect. */
const TOO_LOW = 10_000;

export interface MetricLoad {
  readonly name: string;
  /** What one pod carries at the target, in the load's milli-units. Undefined where that is not known. */
  readonly perPod: number | undefined;
  /** The total over all pods, with NaN where it is not known. */
  readonly load: Float64Array;
}

/** A warning for each load that is out of all proportion to the HPA's bounds, or undefined if none is. */
export function implausibleLoad(
  { min, max }: { readonly min: number; readonly max: number },
  metrics: readonly MetricLoad[],
): string | undefined {
  const warnings = metrics.flatMap(({ name, perPod, load }) => {
    const peak = peakLoadOf(load);
    if (!perPod || peak === 0) return [];
    const warn = (proportion: string, pods: number): string =>
      `The load of "${name}" is probably in another unit: its peak of ${formatLoad(peak, name)} is ${proportion} the ${formatLoad(pods * perPod, name)} that ${pods === 1 ? "1 pod carries" : `${pods} pods carry`} at the target.`;
    const least = Math.max(min, 1);
    const [over, under] = [peak / (max * perPod), (least * perPod) / peak];
    if (over >= TOO_HIGH) return warn(`${rounded(over, 2)} times`, max);
    return under >= TOO_LOW ? warn(`1/${rounded(under, 2)} of`, least) : [];
  });
  return warnings.length > 0 ? warnings.join(" ") : undefined;
}

/** Zero for a load that is nowhere known. */
export function peakLoadOf(load: Float64Array): number {
  return load.reduce((peak, milli) => (milli > peak ? milli : peak), 0);
}

export function formatLoad(milli: number, metric: string): string {
  if (metric === "memory" && milli >= 1024_000) return formatMilli(BigInt(Math.round(milli)), metric);
  const unit = metric === "cpu" ? " core" : metric === "memory" ? " byte" : "";
  const amount = rounded(milli / 1000, 4);
  return `${amount}${unit}${unit && amount !== "1" ? "s" : ""}`;
}

/** Without marks for thousands, which a reader who doubts how a file was read could take for decimal ones. */
function rounded(amount: number, digits: number): string {
  return String(Number(amount.toPrecision(digits)));
}
