// Where a container that keeps dying stands at a given time.
import type { Pace } from "./pace.ts";

export interface Run {
  startedAt: number;
  finishedAt: number;
}

export interface Cycle {
  stage: "running" | "terminated" | "waiting";
  restarts: number;
  /** The one that is under way, or has ended last. */
  run: Run;
  previous?: Run;
  /** In a real cluster's seconds. */
  backOff: number;
  changesAt: number;
}

/** The kubelet shows a dead container as terminated until its next look at the pod, and only then as waiting. */
const TERMINATED_SECONDS = 10;

/** The first restart is made at once. */
const backOffAfter = (restarts: number) => (restarts === 0 ? 1 : Math.min(300, 10 * 2 ** (restarts - 1)));

export function cycleAt(now: number, since: number, runsMs: number, pace: Pace): Cycle {
  let previous: Run | undefined;
  for (let restarts = 0, startedAt = since; ; restarts++) {
    const run = { startedAt, finishedAt: startedAt + runsMs };
    const backOff = backOffAfter(restarts);
    const common = { restarts, run, previous, backOff };
    const waitsFrom = run.finishedAt + pace(Math.min(backOff, TERMINATED_SECONDS));
    startedAt = run.finishedAt + pace(backOff);
    if (now < run.finishedAt) return { ...common, stage: "running", changesAt: run.finishedAt };
    if (now < waitsFrom) return { ...common, stage: "terminated", changesAt: waitsFrom };
    if (now < startedAt) return { ...common, stage: "waiting", changesAt: startedAt };
    previous = run;
  }
}
