// What a reader must know before trusting a figure or applying a change. Each is a whole sentence.
import type { AdvisedOption } from "../../../commands/tuning/advice.ts";
import { formatSpan } from "../../../common/duration.ts";
import { formatShare } from "../../../common/phrases.ts";
import { formatMilli } from "../../../common/quantity.ts";
import type { HiddenDemand } from "../../../tuning/model/hidden-demand.ts";
import { amountOf, hoursText, present } from "./consequences.ts";

export function hiddenDemandText(hidden: HiddenDemand | undefined): string[] {
  if (!hidden) return [];
  const times = [
    ["at maxReplicas", hidden.hoursAtMax],
    ["at their CPU limit", hidden.hoursAtCpuLimit],
  ] as const;
  const pods = hidden.isRecorded ? "In the recording the pods were" : "Under today's settings the pods would have been";
  return times.flatMap(([where, hours]) =>
    hours > 0
      ? `${pods} ${where} for ${hoursText(hours)} (${formatShare(hours / hidden.hours)} of the time). The load that was measured then may be only a lower bound of the real demand.`
      : [],
  );
}

/** What an option does besides, which no replay shows. */
export function sideEffectsText({ goal, lowersFloor, resize }: AdvisedOption): string[] {
  return present(
    lowersFloor &&
      goal === "rightsized" &&
      "If minReplicas is there to keep a pod in each zone, protect it with --min-floor.",
    resize && `A new request for container "${resize.container}" replaces the pods. Its limits stay as they are.`,
    resize?.endsGuaranteedQos &&
      "With a request below its limit, the pods' Guaranteed QoS ends: they become Burstable.",
  );
}

/** The evidence for an option, in whole sentences. */
export function basisText({ basis, whole }: AdvisedOption): string {
  const days = `This is based on ${hoursText(whole.span.hours)}`;
  if (basis.kind === "queue")
    return `${days} of arrivals, and on a pod taking ${formatSpan(basis.serviceMs)} for each message.`;
  const { perPod, memory, burnMilli } = basis;
  const bytes = (amount: number): string => formatMilli(1000n * BigInt(Math.round(amount)), "memory");
  const unseen = present(!memory && "memory", burnMilli === undefined && "CPU during start-up");
  return present(
    `${days} of load.`,
    perPod &&
      `A pod will get up to ${amountOf(perPod.metric, perPod.expected)}, and so far has had up to ${amountOf(perPod.metric, perPod.seen)}.`,
    memory &&
      `Its memory should reach ${bytes(memory.expectedBytes)}${memory.limitBytes ? `, under a limit of ${bytes(memory.limitBytes)}` : ""}.`,
    burnMilli !== undefined &&
      `While it warms up, a new pod uses ${burnMilli > 0 ? amountOf("cpu", burnMilli) : "no more CPU than the others"}.`,
    unseen.length > 0 &&
      `The history does not show a pod's ${unseen.join(" or its ")}, so watch that after the change.`,
  ).join(" ");
}
