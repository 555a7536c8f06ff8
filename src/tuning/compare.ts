// `replay`: what happened, what today's settings do on the same load, and what others would have done.
import { type Timestamp, toTimestamp } from "../api/hpa-health.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { formatSpan } from "../common/duration.ts";
import { formatShare } from "../common/phrases.ts";
import { replay, type Replay, type Run } from "../simulation/replay.ts";
import { type Score, scoreOf } from "../simulation/score.ts";
import { type Chart, chartOf } from "./chart.ts";
import { hoursAtCpuLimit, meanError, POOR_FIT, recordedRun } from "./recording.ts";
import { type Candidate, hoursOf, knownSyncs, replayOf, type Study, withCandidate } from "./study.ts";

export interface Comparison {
  readonly runs: readonly {
    readonly name: "recorded" | "current" | "proposed";
    readonly score: Score;
    /** The first is the count at the start. */
    readonly changes: readonly { readonly time: Timestamp; readonly replicas: number }[];
  }[];
  readonly fit?: { readonly meanError: number };
  readonly notes: readonly string[];
  readonly chart: Chart;
}

export function compare(study: Study, proposed?: Candidate): Comparison {
  const base = replayOf(study);
  const [recorded, current] = [recordedRun(study), replay(base)];
  const other = proposed && withCandidate(base, proposed);
  const runs = [
    ...(recorded ? [["recorded", recorded, base] as const] : []),
    ["current", current, base] as const,
    ...(other ? [["proposed", replay(other), other] as const] : []),
  ];
  const fit = recorded && { meanError: meanError(base, current, recorded) };
  const doubts = [
    ...(fit && fit.meanError > POOR_FIT
      ? ["Today's settings reproduce the recording poorly, so trust the other runs as little."]
      : []),
    ...(study.hpa.metrics.some((metric) => isResource(metric, "memory"))
      ? ["Memory is replayed as if it divided over the pods, which it seldom does."]
      : []),
  ];
  return {
    runs: runs.map(([name, run, input]) => ({
      name,
      score: scoreOf(input, run),
      changes: changesOf(study, base, run),
    })),
    fit,
    notes: [...doubts, ...hiddenDemandNotes(base, recorded, current)],
    chart: chartOf(
      study,
      base,
      runs.map(([name, run]) => [name, run]),
    ),
  };
}

function changesOf(
  { history }: Study,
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

export function hiddenDemandNotes(base: Replay, recorded: Run | undefined, current: Run): string[] {
  const run = recorded ?? current;
  const times = [
    ["at maxReplicas", scoreOf(base, run).hoursAtMax],
    ["at their CPU limit", hoursAtCpuLimit(base, run)],
  ] as const;
  const whole = hoursOf(base, knownSyncs(base));
  return times.flatMap(([where, hours]) =>
    hours > 0
      ? `The pods ${recorded ? "were" : "would have been"} ${where} for ${formatSpan(hours * 3_600_000)} (${formatShare(hours / whole)} of the time). A load that was measured then may be only a lower bound.`
      : [],
  );
}
