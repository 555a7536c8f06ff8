// Which pods keep being killed, whether or not they are Ready at the moment.
import type { Crash, Pod } from "../../autoscaling/objects.ts";
import { CRASH_LOOP_MS, FIRST_BACK_OFF_MS, OOM_KILLED } from "../../autoscaling/restarts.ts";
import type { Settings } from "../settings.ts";
import type { Snapshot } from "../snapshot.ts";

export type CrashingPod = Pod & { readonly crash: Crash };

/** One run of a crash loop may last this many times as long as another. */
const RUNS_VARY = 1.5;

/** When a run that began at `from` has clearly outlasted the earlier ones. */
export function outlastedAt(from: number, usualMs: number, { controller }: Settings): number {
  return from + RUNS_VARY * usualMs + controller.syncPeriodMs;
}

/** When the loop is over, unless the container is killed again. */
export function loopEndsAt({ runningSince = Infinity, ranMs }: Crash, settings: Settings): number {
  return outlastedAt(runningSince, ranMs, settings);
}

/** One kill is not a crash loop, unless the pods that this one replaced were in one. */
export function crashLoops({ now, settings, previous }: Snapshot, live: readonly Pod[]): CrashingPod[] {
  const goesOn = previous?.status.findings.some(
    ({ reason, severity }) => reason === "PodsRestarting" && severity !== "info",
  );
  return live.filter(
    (pod): pod is CrashingPod =>
      pod.crash !== undefined &&
      pod.crash.ranMs < CRASH_LOOP_MS &&
      pod.crash.kills >= (goesOn ? 1 : 2) &&
      now < loopEndsAt(pod.crash, settings),
  );
}

/** The containers that were OOM-killed within the flap window, and when each kill leaves that window. */
export function recentOomKills(
  { now, settings }: Pick<Snapshot, "now" | "settings">,
  live: readonly Pod[],
): { container: string; endsAt: number }[] {
  return live
    .flatMap(({ crash }) => (crash?.exit.reason === OOM_KILLED ? crash.exit : []))
    .map(({ container, at }) => ({ container, endsAt: at + settings.flapWindowMs }))
    .filter(({ endsAt }) => now < endsAt);
}

/**
 * The time of the second kill in a row. The status holds only the last one, and the earlier runs are assumed to have been
 * as long. `probeFailsSince` is when the probe that kills it first failed.
 */
export function loopingSince({ crash, createdAt }: CrashingPod, probeFailsSince = Infinity): number {
  const { exit, ranMs, kills, backOffMs } = crash;
  const doublings = Math.round(Math.log2(Math.max(1, backOffMs / FIRST_BACK_OFF_MS)));
  // A restart count may be months old. Three things show that the restarts were consecutive: the back-off, which a kill
  // by a probe may not get; the probe's Event; or a pod too young for any run to have been much longer.
  const byProbe = Math.floor((exit.at - probeFailsSince) / Math.max(1, ranMs)) - 1;
  const byAge = exit.at - createdAt <= RUNS_VARY * kills * ranMs ? kills : 0;
  const rounds = Math.max(0, Math.min(kills - 2, Math.max(doublings, byProbe, byAge)));
  const waitedMs = FIRST_BACK_OFF_MS * (2 ** Math.min(rounds, doublings) - 1);
  return Math.max(createdAt, exit.at - rounds * ranMs - waitedMs);
}
