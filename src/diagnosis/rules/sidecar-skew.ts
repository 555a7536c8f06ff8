import type { Container, Metric, PodSample } from "../../autoscaling/objects.ts";
import { type Pass, proposeFromSamples } from "../../autoscaling/proposal.ts";
import { measuredContainers } from "../../autoscaling/requests.ts";
import { isAbove, isBelow } from "../../autoscaling/tolerance.ts";
import { quotedList } from "../../common/phrases.ts";
import { quickRefreshMs, ROUTINE_REFRESH_MS, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { mainContainer } from "../facts/containers.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { fault, NO_SAMPLES, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "hides" | "inflates";
  readonly resource: string;
  readonly container: string;
  /** Whether `container` is known to be the main one. If it is not, scaling on it alone could do harm. */
  readonly isMain: boolean;
  readonly others: readonly string[];
}

/** Every sidecar shifts the pod's utilization a little. Below this factor that is not worth a warning. */
const SKEW_FACTOR = 1.5;

export const sidecarSkew: Rule<Subject> = {
  requires(facts) {
    if (wholePodMetrics(facts).length === 0) return [];
    const finding = previousFinding(facts, "SidecarSkew");
    if (!finding) return [{ kind: "samples", essential: false, maxAgeMs: ROUTINE_REFRESH_MS }];
    const maxAgeMs = finding.severity === "info" ? quickRefreshMs(facts.snapshot.settings) : SLOW_REFRESH_MS;
    return [{ kind: "samples", essential: true, maxAgeMs }];
  },
  check(facts) {
    const metrics = wholePodMetrics(facts);
    const { samples } = facts.snapshot.evidence;
    if (metrics.length === 0) return PASS;
    if (samples?.state !== "found") return NO_SAMPLES;
    const subject = metrics.map((metric) => skewOf(facts, metric, samples.value)).find(Boolean);
    return subject ? fault({ subject, numbers: {}, edit: { field: "metrics" } }) : PASS;
  },
  describe: ({ case: effect, resource, container, isMain, others }) => ({
    message:
      effect === "hides"
        ? `"${container}" is above its ${resource} target, but the unused request of ${quotedList(others)} hides that in the pod's average`
        : `"${container}" is below its ${resource} target, but ${quotedList(others)} inflates the pod's average with usage beyond its share of the requests`,
    fix: isMain
      ? `Scale on "${container}" alone, with a ContainerResource metric, or size the ${resource} request of ${quotedList(others)} to what it uses.`
      : `Size the ${resource} request of each container to what it uses. We cannot tell which container does the workload's job.`,
    evidence: ["a Resource metric divides the sum of all containers' usage by the sum of their requests"],
  }),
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

function skewOf(facts: Facts, metric: Metric, samples: readonly PodSample[]): Subject | undefined {
  const { pods, target, context, hpa } = facts;
  const spec = pods.typical?.spec;
  if (!spec || !target) return undefined;
  const passOf = (container?: Container): Pass | undefined => {
    const measured: Metric = container ? { ...metric, type: "ContainerResource", container: container.name } : metric;
    const proposal = proposeFromSamples(measured, pods.ready, samples, context);
    return proposal.failure ? undefined : proposal.first;
  };
  const pod = passOf();
  if (!pod) return undefined;

  const containers = measuredContainers(spec, metric);
  const main = mainContainer(spec, target.name);
  for (const container of main ? [main] : containers) {
    const own = passOf(container);
    if (!own) continue;
    const levels = { own, pod, isMain: main !== undefined };
    const hasOwnMetric = hpa.metrics.some((other) => other.name === metric.name && other.container === container.name);
    const hidden = !hasOwnMetric && isHidden(facts, levels);
    if (!hidden && !isInflated(facts, levels)) continue;
    return {
      case: hidden ? "hides" : "inflates",
      resource: metric.name,
      container: container.name,
      isMain: levels.isMain,
      others: containers.filter((other) => other !== container).map(({ name }) => name),
    };
  }
  return undefined;
}

/**
 * One container's utilization and its pod's. A container other than the main one counts only if it makes up most of the
 * pod.
 */
interface Levels {
  readonly own: Pass;
  readonly pod: Pass;
  readonly isMain: boolean;
}

function isHidden({ context: { tolerance } }: Facts, { own, pod, isMain }: Levels): boolean {
  const matters = isMain || 2n * own.usage > pod.usage;
  const aboveAlone = isAbove(tolerance, own.ratio) && !isAbove(tolerance, pod.ratio);
  return matters && aboveAlone && own.ratio >= SKEW_FACTOR * pod.ratio;
}

function isInflated({ context: { tolerance, asked }, hpa }: Facts, { own, pod, isMain }: Levels): boolean {
  const matters = isMain || 2n * own.requests > pod.requests;
  const drivesReplicas = isAbove(tolerance, pod.ratio) || (asked > hpa.min && !isBelow(tolerance, pod.ratio));
  return matters && drivesReplicas && isBelow(tolerance, own.ratio) && pod.ratio >= SKEW_FACTOR * own.ratio;
}
