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
    hasPoorFit && "The replay reproduces the recording poorly, so trust the other runs as little.",
    poorFitCause && `${poorFitCause}.`,
    factor !== 1 && `The replayed load is ${factor} × that of the history.`,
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

function harmText({ atRisk, contrast: { span, today, other } }: Replayed): string {
  const todays = `With today's settings it is ${today.waitP95Seconds === undefined ? hoursText(today.hoursAboveCeiling) : secondsText(today.waitP95Seconds)}.`;
  if (atRisk) return `The proposed settings would do harm: with them ${riskText(span, other)}. ${todays}`;
  return other.peakOfCeiling === undefined
    ? `The proposed settings may do harm: with them ${strainText(span, other)}. ${todays} If that is fine, say so with --max-wait.`
    : `The proposed settings would do harm: with them a pod gets up to ${formatShare(other.peakOfCeiling)} of the load that it can bear. With today's settings it gets ${formatShare(today.peakOfCeiling ?? 0)}.`;
}

function summaryOf({ atRisk, isHarmful, contrast, proposed }: Replayed): string[] {
  const { span, other } = contrast;
  if (!proposed)
    return [
      atRisk
        ? `At risk: with today's settings ${riskText(span, other)}.`
        : `With today's settings ${strainText(span, other)}.`,
    ];
  const changes = proposed.changes.join("; ") || "what is set today";
  if (isHarmful) return [`We advise against ${changes}. It is only at that price that it ${costText(contrast)}.`];
  return present(
    atRisk && `At risk: with the proposed settings ${riskText(span, other)}.`,
    `The proposal is to set ${changes}. ${consequencesText(contrast, contrast)}`,
  );
}
