// A diagnosis takes time in proportion to metrics × containers. These limits keep one HPA from delaying all others.
import type { Hpa, PodSpec, Selector } from "../autoscaling/objects.ts";

const LIMITS = { metrics: 64, containersInPod: 64, selectorTerms: 64, measurements: 100_000 };

/** Which limit the HPA is past, if any. `specs` are those of the selected pods and of the template. */
export function excessOf(
  hpa: Hpa,
  selector: Selector | undefined,
  specs: () => readonly PodSpec[],
): string | undefined {
  const past = (amount: number, limit: number, what: string): string | undefined =>
    amount > limit
      ? `it has over ${limit.toLocaleString("en")} ${what}, which is more than hpa-health diagnoses`
      : undefined;
  const ofSpec =
    past(hpa.metrics.length, LIMITS.metrics, "metrics") ??
    past(selector?.length ?? 0, LIMITS.selectorTerms, "terms in its selector");
  if (ofSpec) return ofSpec;

  let [most, all] = [0, 0];
  for (const { containers } of specs()) [most, all] = [Math.max(most, containers.length), all + containers.length];
  return (
    past(most, LIMITS.containersInPod, "containers in one pod") ??
    past(all * hpa.metrics.length, LIMITS.measurements, "metrics × containers")
  );
}
