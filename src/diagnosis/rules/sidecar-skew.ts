import type { Metric } from "../../autoscaling/objects.ts";
import { proposeFromSamples } from "../../autoscaling/proposal.ts";
import { measuredContainers } from "../../autoscaling/requests.ts";
import { isAbove, isBelow } from "../../autoscaling/tolerance.ts";
import { quotedList } from "../../common/phrases.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { mainContainer } from "../facts/sidecars.ts";
import type { Detection, Rule } from "./rule.ts";

const ROUTINE_SAMPLE_MS = 10 * 60_000;

/** Every sidecar shifts the pod's utilization a little. Below this factor that is not worth a warning. */
const SKEW_FACTOR = 1.5;

export const sidecarSkew: Rule = {
  reason: "SidecarSkew",
  needs(facts) {
    if (wholePodMetrics(facts).length === 0) return [];
    const { settings } = facts.snapshot;
    const finding = previousFinding(facts, "SidecarSkew");
    if (!finding) return [{ kind: "samples", essential: false, maxAgeMs: ROUTINE_SAMPLE_MS }];
    return [
      {
        kind: "samples",
        essential: true,
        maxAgeMs: finding.severity === "info" ? quickRefreshMs(settings) : SLOW_REFRESH_MS,
      },
    ];
  },
  check: (facts) =>
    wholePodMetrics(facts)
      .map((metric) => skewOf(facts, metric))
      .find(Boolean),
};

function wholePodMetrics({ metrics, pods, hpa }: Facts): Metric[] {
  const pod = pods.typical;
  if (!pod || hpa.min === hpa.max) return [];
  return metrics
    .filter(({ state, apiDown }) => state === "working" && !apiDown)
    .map(({ metric }) => metric)
    .filter(
      (m) => m.type === "Resource" && m.target.type === "Utilization" && measuredContainers(pod.spec, m).length > 1,
    );
}

function skewOf({ snapshot, pods, target, context, hpa }: Facts, metric: Metric): Detection | undefined {
  const { samples } = snapshot.evidence;
  const spec = pods.typical?.spec;
  const main = spec && target && mainContainer(spec, target.name);
  if (!main || samples?.state !== "found") return undefined;
  const ratioOf = (measured: Metric): number | undefined => {
    const proposal = proposeFromSamples(measured, pods.ready, samples.value, context);
    return proposal.failure ? undefined : proposal.first.ratio;
  };
  const whole = ratioOf(metric);
  const alone = ratioOf({ ...metric, type: "ContainerResource", container: main.name });
  if (whole === undefined || alone === undefined) return undefined;

  const { tolerance, asked } = context;
  const watched = hpa.metrics.some(({ name, container }) => name === metric.name && container === main.name);
  const hides = !watched && isAbove(tolerance, alone) && !isAbove(tolerance, whole) && alone >= SKEW_FACTOR * whole;
  const drivesReplicas = isAbove(tolerance, whole) || (asked > hpa.min && !isBelow(tolerance, whole));
  const inflates = drivesReplicas && isBelow(tolerance, alone) && whole >= SKEW_FACTOR * alone;
  if (!hides && !inflates) return undefined;

  const sidecars = quotedList(
    measuredContainers(spec, metric).flatMap(({ name }) => (name === main.name ? [] : [name])),
  );
  return {
    message: hides
      ? `"${main.name}" is above its ${metric.name} target, but the unused request of ${sidecars} hides that in the pod's average`
      : `"${main.name}" is below its ${metric.name} target, but ${sidecars} inflates the pod's average with usage beyond its share of the requests`,
    fix: `Scale on "${main.name}" alone, with a ContainerResource metric, or size the ${metric.name} request of ${sidecars} to what it uses.`,
    evidence: ["a Resource metric divides the sum of all containers' usage by the sum of their requests"],
    edits: "metrics",
  };
}
