// What `replay` says, in every format.
import type { Replayed } from "../../../commands/tuning/replay-hpa.ts";
import { formatShare } from "../../../common/phrases.ts";
import { assumptionsText } from "./assumptions.ts";
import { hiddenDemandText } from "./caveats.ts";
import { consequencesText, costText, hoursText, present, riskText, secondsText, strainText } from "./consequences.ts";

export interface ReplayWords {
  /** The answer, in whole sentences. */
  readonly summary: readonly string[];
  /** To be read before any figure. */
  readonly warnings: readonly string[];
  /** The warnings come first. */
  readonly notes: readonly string[];
}

export function replayWords(replayed: Replayed): ReplayWords {
  const { isHarmful, hasPoorFit, poorFitCause, factor, contrast, proposed, hiddenDemand, assumptions } = replayed;
  const { span, other } = contrast;
  const warnings = [...replayed.warnings, ...present(isHarmful && harmText(replayed))];
  const notes = present(
    hasPoorFit &&
      "The replay of today's settings differs a lot from the recorded replicas, so its other figures are unreliable too.",
    poorFitCause && `${poorFitCause}.`,
    factor !== 1 &&
      `The replayed load is ${factor} × that of the history, so these figures do not describe what really happened.`,
    proposed &&
      other.hoursAtMax > 0 &&
      `Under the proposed settings the pods would have been at maxReplicas for ${hoursText(other.hoursAtMax)} (${formatShare(other.hoursAtMax / span.hours)} of the time).`,
  );
  return {
    summary: summaryOf(replayed),
    warnings,
    notes: [
      ...warnings,
      ...notes,
      ...hiddenDemandText(hiddenDemand),
      ...replayed.notes,
      ...assumptionsText(assumptions),
    ],
  };
}

/** Such as "today's settings and 4 × the load", so that no sentence about a multiplied load reads as a real incident. */
function conditions(settings: string, factor: number): string {
  return factor === 1 ? settings : `${settings} and ${factor} × the load`;
}

function harmText({ atRisk, factor, contrast: { span, today, other } }: Replayed): string {
  const subject = factor === 1 ? "The proposed settings" : `At ${factor} × the load, the proposed settings`;
  const todays = `With today's settings it is ${today.waitP95Seconds === undefined ? hoursText(today.hoursAboveCeiling) : secondsText(today.waitP95Seconds)}.`;
  if (atRisk) return `${subject} would do harm: with them ${riskText(span, other)}. ${todays}`;
  return other.peakOfCeiling === undefined
    ? `${subject} may do harm: with them ${strainText(span, other)}. ${todays} If that is fine, say so with --max-wait.`
    : `${subject} would do harm: with them a pod gets up to ${formatShare(other.peakOfCeiling)} of the load that it can handle. With today's settings it gets ${formatShare(today.peakOfCeiling ?? 0)}.`;
}

function summaryOf({ atRisk, isHarmful, contrast, proposed, factor }: Replayed): string[] {
  const { span, other } = contrast;
  const settings = conditions(proposed ? "the proposed settings" : "today's settings", factor);
  const risk =
    atRisk && `${factor === 1 ? "At risk" : "It would be at risk"}: with ${settings}, ${riskText(span, other)}.`;
  if (!proposed) return [risk || `With ${settings}, ${strainText(span, other)}.`];
  const changes = proposed.changes.join("; ") || "what is set today";
  if (isHarmful) return [`We advise against ${changes}. It ${costText(contrast)}.`];
  const load = factor === 1 ? "" : `, at ${factor} × the load`;
  return present(risk, `The proposal is to set ${changes}${load}. ${consequencesText(contrast, contrast)}`);
}
