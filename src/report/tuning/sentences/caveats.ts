// What a reader must know before trusting a figure or applying a change. Each is a whole sentence.
import type { AdvisedOption } from "../../../commands/tuning/advice.ts";
import { formatSpan } from "../../../common/duration.ts";
import { formatShare } from "../../../common/phrases.ts";
import { formatMilli } from "../../../common/quantity.ts";
import type { HiddenDemand } from "../../../tuning/model/hidden-demand.ts";
import { amountOf, present } from "./consequences.ts";

export function hiddenDemandText(hidden: HiddenDemand | undefined): string[] {
  if (!hidden) return [];
  const times = [
    ["at maxReplicas", hidden.hoursAtMax],
    ["at their CPU limit", hidden.hoursAtCpuLimit],
  ] as const;
  const pods = hidden.isRecorded ? "In the recording the pods were" : "Under today's settings the pods would have been";
  return times.flatMap(([where, hours]) =>
    hours > 0
      ? `${pods} ${where} for ${formatSpan(hours * 3_600_000)} (${formatShare(hours / hidden.hours)} of the time). A load that was measured then may be only a lower bound.`
      : [],
  );
}

/** What an option does besides, which no replay shows. */
export function sideEffectsText({ goal, lowersFloor, resize }: AdvisedOption): string[] {
  return present(
    lowersFloor &&
      goal === "rightsized" &&
      "If the floor is there to keep a pod in each zone, say so with --min-floor.",
    resize && `A new request for container "${resize.container}" replaces the pods. Its limits stay as they are.`,
    resize?.endsGuaranteedQos &&
      "With a request below its limit, the pods' Guaranteed QoS ends: they become Burstable.",
  );
}

/** One sentence on what an option rests on. */
export function basisText({ basis, whole }: AdvisedOption): string {
  const days = `It rests on ${(whole.span.hours / 24).toFixed(1)} days`;
  if (basis.kind === "queue")
    return `${days} of arrivals, and on a pod taking ${basis.serviceMs / 1000}s for each message.`;
  const { perPod, memory, burnMilli } = basis;
  const bytes = (amount: number): string => formatMilli(1000n * BigInt(Math.round(amount)), "memory");
  const unseen = present(!memory && "its memory", burnMilli === undefined && "its start-up");
  const clauses = present(
    perPod &&
      `a pod will carry up to ${amountOf(perPod.metric, perPod.expected)}, where it has carried ${amountOf(perPod.metric, perPod.seen)}`,
    memory &&
      `its memory should reach ${bytes(memory.expectedBytes)}${memory.limitBytes ? `, under a limit of ${bytes(memory.limitBytes)}` : ""}`,
    burnMilli !== undefined &&
      `a new one burns ${burnMilli > 0 ? amountOf("cpu", burnMilli) : "no more CPU than the others"}`,
    unseen.length > 0 && `nothing shows ${unseen.join(" or ")}, so there only the size of the step protects it`,
  );
  return `${days} of load: ${clauses.join("; ")}.`;
}
