// Which pods keep being killed, whether or not they are Ready at the moment.
import type { Crash, Pod } from "../../autoscaling/objects.ts";
import { FIRST_BACK_OFF_MS } from "../../autoscaling/restarts.ts";
import type { Settings } from "../settings.ts";
import type { Snapshot } from "../snapshot.ts";

export type CrashingPod = Pod & { readonly crash: Crash };

/** Runs vary, so a pod has outlasted its earlier ones only once it has run for half as long again. */
export function outlastedAt(from: number, usualMs: number, { controller }: Settings): number {
  return from + 1.5 * usualMs + controller.syncPeriodMs;
}

/** When the loop is over, unless the container is killed again. */
export function loopEndsAt({ runningSince = Infinity, ranMs }: Crash, settings: Settings): number {
  return outlastedAt(runningSince, ranMs, settings);
}

/** One kill is no loop, unless the pods that this one replaced were in one. */
export function crashLoops({ now, settings, previous }: Snapshot, live: readonly Pod[]): CrashingPod[] {
  const goesOn = previous?.status.findings.some(
    ({ reason, severity }) => reason === "PodsRestarting" && severity !== "info",
  );
  return live.filter(
    (pod): pod is CrashingPod =>
      pod.crash !== undefined && pod.crash.kills >= (goesOn ? 1 : 2) && now < loopEndsAt(pod.crash, settings),
  );
}

/**
 * The time of the second kill in a row. The status holds only the last one, but its back-off says how many came before
 * it and how long the kubelet waited after each. Their runs are taken to have been as long as the last.
 */
export function loopingSince({ crash, createdAt }: CrashingPod): number {
  const { exit, ranMs, kills, backOffMs } = crash;
  const doublings = Math.round(Math.log2(Math.max(1, backOffMs / FIRST_BACK_OFF_MS)));
  const rounds = Math.max(0, Math.min(doublings, kills - 2));
  return Math.max(createdAt, exit.at - rounds * ranMs - FIRST_BACK_OFF_MS * (2 ** rounds - 1));
}
