import type { Pod } from "../../autoscaling/objects.ts";
import { isPerPod, isReady, isResource, type PodUsage, usageByPod } from "../../autoscaling/pod-groups.ts";
import { proposeFromUsage } from "../../autoscaling/proposal.ts";
import { requestOf } from "../../autoscaling/requests.ts";
import { commonest, count } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { allowanceOf } from "../facts/pod-loads.ts";
import { exclusiveRevision, unreadySince } from "../facts/pods.ts";
import { graceStartOf } from "../facts/serving.ts";
import { podEventsRequirement, type PodFailure, failureFix, failureLines, failureOf } from "../facts/pod-failures.ts";
import { settlingMs } from "../settings.ts";
import { cannotTell, fault, LOAD_UNKNOWN, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Subject {
  readonly direction: "up" | "down";
  /** Succeeded, Pending, what the pods' failure calls it, or "not Ready". */
  readonly state: string;
  readonly failure: PodFailure;
  /** The ReplicaSet or revision of those pods, where none of its pods serves and another's do. */
  readonly release?: string;
}

type Numbers = Readonly<Record<"pods" | "asked" | "without", number>>;

const NOT_READY = "not Ready";

export const heldByNonServingPods: Rule<Subject, Numbers> = {
  requires: (facts) =>
    previousFinding(facts, "HeldByNonServingPods") || !facts.watched ? podEventsRequirement(facts) : [],
  check(facts) {
    const { pods, hpa, context, needed, report } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const nonServing = pods.own.filter((pod) => isNonServing(facts, pod));
    if (nonServing.length === 0 || !hpa.metrics.some(isPerPod)) return PASS;
    if (needed === undefined) return LOAD_UNKNOWN;

    const { asked } = context;
    const without = replicasWith(facts, []);
    const direction = without > asked ? "up" : "down";
    const withThem = replicasWith(facts, nonServing);
    const held = direction === "up" ? withThem <= asked : withThem >= asked;
    // Pods that are starting or have only just gone move both results, so the comparison has to wait for them.
    const settled = pods.settled.length + nonServing.filter((pod) => pods.live.includes(pod)).length;
    if (without === asked || !held || report.rescale) {
      return settled < asked ? cannotTell("some pods have only just started") : PASS;
    }
    if (direction === "down" && hpa.behavior?.scaleDown.selectPolicy === "Disabled") return PASS;
    if (direction === "down" && settled < asked) return cannotTell("some pods have only just started");
    return fault({
      subject: { direction, ...stateOf(facts, nonServing), release: exclusiveRevision(nonServing, pods.ready) },
      numbers: { pods: nonServing.length, asked, without },
      severity: direction === "down" ? "warning" : undefined,
      graceFrom: earliest(nonServing.map((pod) => graceStartOf(facts, pod))),
      // Pods that are merely slow to start are an ordinary scale-up.
      meanwhile: direction === "up" && nonServing.some(isBroken) ? "Pending" : undefined,
    });
  },
  describe({ direction, state, failure, release }, { pods, asked, without }) {
    const whose = release ? ` of ${release}` : "";
    return {
      message: `${count(pods, "non-serving pod")}${whose} (${state}) ${pods === 1 ? "is" : "are"} averaged in, holding the HPA at ${count(asked, "replica")}; without ${pods === 1 ? "it" : "them"} it would ask for ${without}`,
      fix: fixFor(state, failure, release),
      evidence: [
        direction === "up"
          ? "when the load is above target, the controller counts a pod that is unready or has no sample as idle"
          : "when the load is below target, the controller counts a pod that has no sample as fully busy",
        ...failureLines(failure),
      ],
    };
  },
};

/** The controller ignores a pod that is terminating or Failed, but not one that has Succeeded. */
function isNonServing({ now, context }: Facts, pod: Pod): boolean {
  if (pod.terminatingSince !== undefined || pod.phase === "Failed" || isReady(pod)) return false;
  const justStarting = pod.waitingReason === undefined && now - unreadySince(pod) < settlingMs(context.settings);
  return pod.phase === "Succeeded" || !justStarting;
}

/**
 * The replicas that the controller would ask for, within its bounds, if its selector matched only the serving pods and
 * `extra`.
 */
function replicasWith(facts: Facts, extra: readonly Pod[]): number {
  const { pods, metrics, context, hpa } = facts;
  const serving = pods.selected.filter((pod) => isReady(pod) && pod.terminatingSince === undefined);
  const proposals = metrics.map((metric) => {
    if (!isPerPod(metric.metric)) return metric.load?.needed ?? 0;
    const usage = usageOf(facts, metric, serving, extra);
    const proposal = proposeFromUsage(metric.metric, [...serving, ...extra], usage, context);
    return proposal.failure ? context.asked : proposal.replicas;
  });
  return Math.min(hpa.max, Math.max(hpa.min, ...proposals));
}

/** Each pod's sample. A serving pod that has none yet is assumed to be at the level of the reading. */
function usageOf(
  { snapshot, context }: Facts,
  { metric, load }: MetricFacts,
  serving: readonly Pod[],
  extra: readonly Pod[],
): Map<string, PodUsage> {
  const { samples } = snapshot.evidence;
  const sampled = usageByPod(isResource(metric) && samples?.state === "found" ? samples.value : [], metric);
  const usage = new Map([...sampled].filter(([name]) => extra.some((pod) => pod.name === name)));
  // The reading is newer than our samples, but it shows the serving pods' level only if no other pod is in it.
  const readingIsDiluted = [...sampled.keys()].some((name) => !serving.some((pod) => pod.name === name));
  for (const { name, spec } of serving) {
    const allowed = allowanceOf(metric.target, requestOf(spec, metric, context.features));
    const own = readingIsDiluted ? sampled.get(name)?.milli : undefined;
    usage.set(name, {
      milli: own ?? BigInt(Math.round(allowed * (load?.ratio ?? 1))),
      timestamp: Infinity,
      windowMs: 0,
    });
  }
  return usage;
}

function isBroken({ phase, waitingReason, unscheduled }: Pod): boolean {
  return phase === "Succeeded" || unscheduled !== undefined || waitingReason !== undefined;
}

function stateOf(facts: Facts, pods: readonly Pod[]): Pick<Subject, "state" | "failure"> {
  const phaseOf = ({ phase, unscheduled }: Pod): string => (phase === "Succeeded" || unscheduled ? phase : NOT_READY);
  const phase = commonest(pods.map(phaseOf)) ?? NOT_READY;
  if (phase !== NOT_READY) return { state: phase, failure: {} };
  const failure = failureOf(
    facts,
    "HeldByNonServingPods",
    pods.filter((pod) => phaseOf(pod) === NOT_READY),
  );
  return { state: failure.state ?? NOT_READY, failure };
}

function fixFor(state: string, failure: PodFailure, release: string | undefined): string {
  if (state === "Succeeded") {
    return "Delete the finished pods (kubectl delete pod --field-selector=status.phase=Succeeded, with the workload's selector). They are usually left by a node that shut down.";
  }
  return release
    ? "Roll the release back, or fix what keeps its pods from turning Ready. Until then, raise minReplicas by hand if the load needs it."
    : failureFix(failure);
}
