// `replay`: what happened, what today's settings do on the same load, and what others would have done.
import { type Timestamp, toTimestamp } from "../api/hpa-health.ts";
import type { Replay, Run } from "../simulation/model.ts";
import { replay } from "../simulation/replay.ts";
import { type Score, scoreOf } from "../simulation/score.ts";
import { type Chart, chartOf } from "./chart.ts";
import { type Contrast, contrastOf } from "./contrast.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import type { Candidate } from "./model/candidate.ts";
import { POOR_FIT } from "./model/fit.ts";
import { type HiddenDemand, hiddenDemandOf } from "./model/hidden-demand.ts";
import { replayOf, type TuningInput, withCandidate } from "./model/input.ts";
import { type Overloads, overloadsOf } from "./model/overloads.ts";
import { recordedOf } from "./model/recording.ts";
import { spanOf } from "./model/spans.ts";
import { serviceTimeDoubt } from "./queues/service-time.ts";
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
  readonly hasPoorFit: boolean;
  /** A sentence without its full stop, where the recording shows the cause. */
  readonly poorFitCause?: string;
  /** The multiple of the history's load that was replayed. */
  readonly factor: number;
  /** Of the last run against today's, which are one where nothing is proposed. */
  readonly contrast: Contrast;
  /** With the last run's settings. */
  readonly atRisk: boolean;
  /** The proposed settings would do harm. */
  readonly isHarmful: boolean;
  readonly hiddenDemand?: HiddenDemand;
  /** Of the last run, where it has any. */
  readonly overloads?: Overloads;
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
  const last = proposed ?? current;
  const atRisk = isAtRisk(input, base, last.score);
  const isHarmful = doesHarm(input, base, current.score, last.score);
  const isOverloaded = isHarmful || atRisk;
  const hasPoorFit = (recorded?.fit.meanError ?? 0) > POOR_FIT;
  const runs = [
    ...(recorded ? [{ name: "recorded", ...recorded, setup: asItWas } as const] : []),
    { name: "current", ...current } as const,
    ...(proposed ? [{ name: "proposed", ...proposed, isOverloaded } as const] : []),
  ];
  return {
    runs: runs.map(({ name, run, score }) => ({ name, score, changes: changesOf(input, base, run) })),
    fit: recorded?.fit,
    hasPoorFit,
    poorFitCause: hasPoorFit ? serviceTimeDoubt(input) : undefined,
    factor,
    contrast: contrastOf(spanOf(base), current.score, last.score),
    atRisk,
    isHarmful,
    hiddenDemand: hiddenDemandOf(asItWas, recorded, factor === 1 ? current : scored(asItWas)),
    overloads: isOverloaded || last.score.hoursAboveCeiling > 0 ? overloadsOf(input, last.setup, last.run) : undefined,
    chart: { ...chartOf(input, base, runs), factor },
  };
}

/** It is harm to be much worse than today, even where today is at risk too. */
export function doesHarm(input: TuningInput, base: Replay, today: Score, other: Score): boolean {
  return (
    (isAtRisk(input, base, other) && gains("safer", other, today)) || kindOf(input).isMuchWorse(input, today, other)
  );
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
