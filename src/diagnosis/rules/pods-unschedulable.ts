import { classifyUnschedulable, NODE_ANNOUNCERS, type SchedulingObstacle } from "../../autoscaling/messages.ts";
import type { Pod } from "../../autoscaling/objects.ts";
import { podSize } from "../../capacity/pod-size.ts";
import { commonest, count } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { quickRefreshMs, ROUTINE_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, isConfirmed, podHoldingUp, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { oversizedFix, oversizedRequest, requestText } from "../facts/oversized.ts";
import { isMildShortage } from "../facts/serving.ts";
import { podEventsRequirement, warningOn } from "../facts/pod-failures.ts";
import { valueOf } from "../snapshot.ts";
import { holdsUpText, quote } from "../wording.ts";
import { fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Numbers extends Readonly<Record<"stuck" | "existing" | "ready" | "asked", number>> {
  /** The scheduler's message, which counts nodes and so changes as they come and go. */
  readonly words: string;
}

const REMEDIES: Readonly<Record<SchedulingObstacle, string>> = {
  capacity: "Add nodes, or lower the pods' requests.",
  gates: "Find the controller that should remove the pods' scheduling gates.",
  volumes: "Get the pods' volumes bound where they can run.",
  placement: "Add nodes that fit, or relax the affinity, spread or toleration rule that the message names.",
};

/** Why more nodes like the present ones may not help, or lower requests cannot. */
type SizeDoubt =
  { readonly case: "oversized" | "never-placed"; readonly request: string } | { readonly case: "pod-count" };

interface Subject {
  readonly obstacle: SchedulingObstacle;
  readonly size?: SizeDoubt;
  /** The node autoscaler that has announced a node for every one of the pods. */
  readonly announcer?: string;
  /** Whether there is still time for that node to come. */
  readonly awaited: boolean;
  /** The pod that a StatefulSet waits for before it creates the rest. */
  readonly holdsUp?: string;
  /** A Warning Event from something other than the scheduler, such as Karpenter. */
  readonly event?: string;
}

/** A node takes three to four minutes to come, and now and then twice that. */
const NODE_WAIT_MS = 10 * 60_000;

export const podsUnschedulable: Rule<Subject, Numbers> = {
  requires(facts) {
    if (stuckPods(facts).length === 0) return [];
    const maxAgeMs = isConfirmed(facts, "PodsUnschedulable")
      ? ROUTINE_REFRESH_MS
      : quickRefreshMs(facts.snapshot.settings);
    return [{ kind: "nodeAnnouncements", essential: true, maxAgeMs }, ...podEventsRequirement(facts)];
  },
  check(facts) {
    const { pods, context, metrics } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const stuck = stuckPods(facts);
    const [ready, asked] = [pods.ready.length, context.asked];
    if (stuck.length === 0) return PASS;
    const why = commonest(stuck.map(({ unscheduled }) => unscheduled?.message || unscheduled?.reason || "")) ?? "";
    const { obstacle, words } = classifyUnschedulable(why);
    const announcers = announcersByPod(facts);
    const { gracePeriodMs } = facts.snapshot.settings;
    const announcerOf = ({ unscheduled }: Pod): string | undefined => announcers.get(unscheduled?.uid);
    const extraWaitOf = (pod: Pod): number => (announcerOf(pod) ? Math.max(0, NODE_WAIT_MS - gracePeriodMs) : 0);
    const graceFrom = earliest(stuck.map((pod) => stuckSince(pod) + extraWaitOf(pod))) ?? facts.now;
    const announcer = stuck.every(announcerOf) ? stuck.map(announcerOf)[0] : undefined;
    const awaited =
      announcer !== undefined && facts.now < graceFrom + gracePeriodMs && !isConfirmed(facts, "PodsUnschedulable");
    const event = warningOn(facts, stuck, previousFinding(facts, "PodsUnschedulable"));
    return fault({
      subject: {
        obstacle,
        size: obstacle === "capacity" ? sizeDoubt(facts, stuck, words) : undefined,
        announcer,
        awaited,
        holdsUp: podHoldingUp(facts)?.name,
        event,
      },
      numbers: { stuck: stuck.length, existing: pods.existing, ready, asked, words: quote(words) },
      severity: isMildShortage(facts, "PodsUnschedulable") ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      began: earliest(stuck.map(stuckSince)),
      graceFrom,
      meanwhile: "Pending",
      // In a cluster that adds nodes on demand, every scale-up may wait for one.
      warmUp: true,
    });
  },
  describe: ({ obstacle, size, announcer, awaited, holdsUp, event }, { stuck, existing, ready, asked, words }) => ({
    message: `${stuck} of ${count(existing, "pod")} ${awaited ? `${stuck === 1 ? "waits" : "wait"} for a node that ${announcer} has announced` : `cannot be scheduled: ${words}`}${holdsUpText(holdsUp)}`,
    fix: awaited
      ? "Nothing to do yet: a new node takes a few minutes."
      : `${announcer ? `Read the log of ${announcer}: it announced a node that has not come.` : remedy(obstacle, size)} A higher maxReplicas will not help.`,
    evidence: [
      `${ready} of ${count(asked, "replica")} Ready`,
      "the controller counts Pending pods as idle, so the HPA looks satisfied",
      ...(event === undefined ? [] : [event]),
    ],
  }),
};

function remedy(obstacle: SchedulingObstacle, size: SizeDoubt | undefined): string {
  switch (size?.case) {
    case "oversized":
      return oversizedFix(size.request);
    case "never-placed":
      return `Check that a node can hold a pod that asks for ${size.request}: no pod of this workload with such a request has been scheduled. If it can, add nodes; if not, lower the request or add nodes that offer more.`;
    case "pod-count":
      return "Add nodes, or raise their limit of pods. Lower requests will not help.";
    case undefined:
      return REMEDIES[obstacle];
  }
}

/** Nodes are not read here, so only a scheduled pod of the same size proves that a node can hold such a pod. */
function sizeDoubt({ pods }: Facts, stuck: readonly Pod[], words: string): SizeDoubt | undefined {
  const lacking = [...words.matchAll(/Insufficient ([\w./-]*\w)/g)].map(([, resource = ""]) => resource);
  if (lacking.length === 0) return { case: "pod-count" };
  const placed = pods.own.filter(({ node, unscheduled }) => node !== undefined && !unscheduled);
  const requestOf = ({ spec }: Pod, resource: string): bigint => podSize(spec).requests[resource] ?? 0n;
  const doubts = lacking.flatMap((resource): SizeDoubt | [] => {
    const largest = stuck.reduce((a, b) => (requestOf(b, resource) > requestOf(a, resource) ? b : a));
    if (placed.some((pod) => requestOf(pod, resource) >= requestOf(largest, resource))) return [];
    const oversized = oversizedRequest(largest.spec);
    return {
      case: oversized ? "oversized" : "never-placed",
      request: oversized ?? requestText(largest.spec, resource),
    };
  });
  return doubts[0];
}

/** A rollout's surge pod that finds no node takes nothing from the replicas that serve. */
function stuckPods({ pods, context }: Facts): Pod[] {
  return pods.ready.length < context.asked ? pods.live.filter(({ unscheduled }) => unscheduled) : [];
}

function stuckSince({ unscheduled, createdAt }: Pod): number {
  return unscheduled?.changedAt ?? createdAt;
}

/** By the pod's UID. */
function announcersByPod({ snapshot }: Facts): Map<string | undefined, string | undefined> {
  const { nodeAnnouncements } = snapshot.evidence;
  const events = valueOf(nodeAnnouncements) ?? [];
  return new Map(events.map(({ about, reason }) => [about, NODE_ANNOUNCERS[reason]]));
}
