// `replay`: what happened, what today's settings do on the same load, and what others would have done.
import { type Timestamp, toTimestamp } from "../api/hpa-health.ts";
import { formatShare } from "../common/phrases.ts";
import type { Replay, Run } from "../simulation/model.ts";
import { replay } from "../simulation/replay.ts";
import { type Score, scoreOf } from "../simulation/score.ts";
import { hiddenDemandNotes } from "./caveats.ts";
import { type Chart, chartOf } from "./chart.ts";
import { consequencesText, costText, hoursText, riskText, secondsText, strainText } from "./consequences.ts";
import { isAtRisk } from "./kinds.ts";
import type { Candidate } from "./model/candidate.ts";
import { replayOf, type TuningInput, withCandidate } from "./model/input.ts";
import { type Overloads, overloadsOf } from "./model/overloads.ts";
import { POOR_FIT } from "./model/fit.ts";
import { type Recorded, recordedOf } from "./model/recording.ts";
import { knownHours } from "./model/spans.ts";
import { changesText } from "./model/tunables.ts";
import { gains } from "./search/goals.ts";
import { timesLoad } from "./search/stress.ts";

export interface Comparison {
  readonly runs: readonly {
    readonly name: "recorded" | "current" | "proposed";
    readonly score: Score;
    /** The first is the count at the start. */
    readonly changes: readonly { readonly time: Timestamp; readonly replicas: number }[];
  }[];
  readonly fit?: { readonly meanError: number };
  /** The answer, in whole sentences. */
  readonly summary: readonly string[];
  /** The proposed settings would do harm. One of the warnings says how. */
  readonly isHarmful: boolean;
  /** Of the last run, where it is at risk or does harm. */
  readonly overloads?: Overloads;
  /** To be read before any figure. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  readonly chart: Chart;
}

/** `factor` multiplies the load of today's settings and of the proposed ones. The recording stays what it was. */
export function compare(input: TuningInput, candidate?: Candidate, factor = 1): Comparison {
  const asItWas = replayOf(input);
  const [recorded, base] = [recordedOf(input, asItWas), timesLoad(asItWas, factor)];
  const scored = (setup: Replay): { setup: Replay; run: Run; score: Score } => {
    const run = replay(setup);
    return { setup, run, score: scoreOf(setup, run) };
  };
  const [current, proposed] = [scored(base), candidate && scored(withCandidate(input, base, candidate))];
  const harm = proposed && harmText(input, base, current.score, proposed.score);
  const last = proposed ?? current;
  const isOverloaded = harm !== undefined || isAtRisk(input, base, last.score);
  const runs = [
    ...(recorded ? [{ name: "recorded", ...recorded, setup: asItWas } as const] : []),
    { name: "current", ...current } as const,
    ...(proposed ? [{ name: "proposed", ...proposed, isOverloaded } as const] : []),
  ];
  const changes = (candidate && changesText(input, candidate).join("; ")) || "what is set today";
  return {
    runs: runs.map(({ name, run, score }) => ({ name, score, changes: changesOf(input, base, run) })),
    fit: recorded?.fit,
    summary: harm
      ? [`We advise against ${changes}. It is only at that price that it ${costText(base, current.score, last.score)}.`]
      : summaryOf(input, base, current.score, proposed && { changes, score: proposed.score }),
    isHarmful: harm !== undefined,
    overloads: isOverloaded ? overloadsOf(input, last.setup, last.run) : undefined,
    warnings: harm ? [harm] : [],
    notes: [
      ...poorFitNotes(input, recorded),
      ...(factor === 1 ? [] : [`The replayed load is ${factor} × that of the history.`]),
      ...atMaxNotes(base, proposed?.score),
      ...hiddenDemandNotes(asItWas, recorded, factor === 1 ? current : scored(asItWas)),
    ],
    chart: chartOf(input, base, runs),
  };
}

/** It is harm to be much worse than today, even where today is at risk too. */
function harmText(input: TuningInput, base: Replay, today: Score, proposed: Score): string | undefined {
  if (!gains("safer", proposed, today)) return undefined;
  const [before = 0, after = 0] = [today.waitP95Seconds, proposed.waitP95Seconds];
  const todays = `With today's settings it is ${base.queue ? secondsText(before) : hoursText(today.hoursAboveCeiling)}.`;
  if (isAtRisk(input, base, proposed))
    return `The proposed settings would do harm: with them ${riskText(base, proposed)}. ${todays}`;
  // Where no one has said how long a message may wait, a cold start and some more is a fair price for fewer pods.
  const isFarLater = input.worker?.maxWaitMs === undefined && after > 2 * (before + input.startupMs / 1000);
  return isFarLater
    ? `The proposed settings may do harm: with them ${strainText(base, proposed)}. ${todays} If that is fine, say so with --max-wait.`
    : undefined;
}

function summaryOf(
  input: TuningInput,
  base: Replay,
  today: Score,
  proposed?: { changes: string; score: Score },
): string[] {
  const atRisk = isAtRisk(input, base, proposed?.score ?? today);
  if (!proposed)
    return [
      atRisk
        ? `At risk: with today's settings ${riskText(base, today)}.`
        : `With today's settings ${strainText(base, today)}.`,
    ];
  return [
    ...(atRisk ? [`At risk: with the proposed settings ${riskText(base, proposed.score)}.`] : []),
    `The proposal is to set ${proposed.changes}. ${consequencesText(base, today, proposed.score)}`,
  ];
}

function poorFitNotes({ worker }: TuningInput, recorded: Recorded | undefined): string[] {
  const suspect = worker ? " The service time is the likely cause." : "";
  return recorded && recorded.fit.meanError > POOR_FIT
    ? [`The replay reproduces the recording poorly, so trust the other runs as little.${suspect}`]
    : [];
}

function atMaxNotes(base: Replay, proposed: Score | undefined): string[] {
  if (!proposed?.hoursAtMax) return [];
  const share = formatShare(proposed.hoursAtMax / knownHours(base));
  return [
    `Under the proposed settings the pods would have been at maxReplicas for ${hoursText(proposed.hoursAtMax)} (${share} of the time).`,
  ];
}

function changesOf(
  { history }: TuningInput,
  { stretches, settings }: Replay,
  run: Run,
): Comparison["runs"][number]["changes"] {
  const changes: { time: Timestamp; replicas: number }[] = [];
  for (const { from, to } of stretches) {
    for (let sync = from; sync < to; sync++) {
      const replicas = run.replicas[sync] ?? 0;
      if (replicas !== changes.at(-1)?.replicas)
        changes.push({ time: toTimestamp(history.start + sync * settings.syncPeriodMs), replicas });
    }
  }
  return changes;
}
