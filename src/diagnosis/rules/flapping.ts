import { formatDuration } from "../../common/duration.ts";
import { count } from "../../common/phrases.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { isUp, OVERWRITES_OF_A_FIGHT } from "../history/swings.ts";
import type { Rule } from "./rule.ts";
import { LONGEST_WAIT_SECONDS } from "./scale-up-blocked.ts";

const REVERSALS_TO_START = 4;
const REVERSALS_TO_CLEAR = 1;

/** The API's upper bound for a stabilization window. */
const LONGEST_WINDOW_SECONDS = 3600;

export const BEHAVIOR_NOTE =
  "Adding any behavior also changes the scale-up algorithm: it then adds up to 4 pods or 100% every 15s, and no longer replays past spikes.";

export const flapping: Rule = {
  reason: "Flapping",
  check(facts) {
    const { reversals, overwrites, snapshot } = facts;
    const before = previousFinding(facts, "Flapping");
    if (reversals.length < (before ? REVERSALS_TO_CLEAR + 1 : REVERSALS_TO_START)) return undefined;
    if (overwrites.length >= OVERWRITES_OF_A_FIGHT || snapshot.rivals.length > 0) return undefined;

    const sizes = reversals.flatMap(({ after }) => [after.from, after.to]);
    // The swings were made under the windows of their time. Once a window is changed, they must not be measured anew.
    const lastSeen = Date.parse(snapshot.previous?.status.history.at(-1)?.time ?? "");
    const settled = before && reversals.every(({ after }) => after.startedAt <= lastSeen);
    return {
      message: `swings between ${Math.min(...sizes)} and ${Math.max(...sizes)} replicas: ${count(reversals.length, "reversal")} in ${formatDuration(snapshot.settings.flapWindowMs)}`,
      fix: settled ? before.fix : fixFor(facts),
      evidence: [
        `the scale-down window is ${windowsOf(facts).down}s and the scale-up window ${windowsOf(facts).up}s`,
        "the HPA itself made every one of these changes; the finding clears as they leave the flap window",
      ],
      edits: settled ? undefined : "behavior",
    };
  },
};

function windowsOf({ hpa: { behavior }, context }: Facts): { up: number; down: number } {
  return {
    up: behavior?.scaleUp.stabilizationWindowSeconds ?? 0,
    down: behavior?.scaleDown.stabilizationWindowSeconds ?? context.settings.downscaleStabilizationMs / 1000,
  };
}

/**
 * Replicas go down one scale-down window after the load does, and up one scale-up window after it. So the time that
 * they stayed down or up gives the length of the lull or the burst, and a window just longer than that bridges it.
 */
function fixFor(facts: Facts): string {
  const { hpa, now, reversals, snapshot, context } = facts;
  const { up, down } = windowsOf(facts);
  const inWindow = reversals.filter(({ before }) => before.startedAt >= now - snapshot.settings.flapWindowMs);
  const stays = (high: boolean): number[] =>
    inWindow
      .filter(({ before }) => isUp(before) === high)
      .map(({ before, after }) => (after.startedAt - before.startedAt) / 1000);
  const lulls = stays(false).map((stay) => Math.max(0, stay + down - up));
  const burst = Math.max(0, ...stays(true).map((stay) => stay - down + up));

  // The controller looks once a sync, so what was measured may be a sync short. Its syncs are also a little more than
  // a period apart, so a window of whole periods would just miss the oldest proposal.
  const sync = Math.ceil(context.settings.syncPeriodMs / 1000);
  const bridging = (seconds: number): number => (Math.ceil(seconds / sync) + 1) * sync + Math.ceil(sync / 3);
  const upWindow = bridging(Math.max(burst, up));
  const downWindow = bridging(Math.max(down, ...lulls));
  const shortBursts = 2 * burst < Math.min(...lulls) && upWindow <= LONGEST_WAIT_SECONDS;

  const fix = shortBursts
    ? `Set behavior.scaleUp.stabilizationWindowSeconds to ${upWindow}: the bursts last about ${formatDuration(burst * 1000)}, too short to be worth new pods. Real scale-ups will wait as long.`
    : `Set behavior.scaleDown.stabilizationWindowSeconds to ${Math.min(downWindow, LONGEST_WINDOW_SECONDS)}: the load comes back within about ${formatDuration(Math.max(down, ...lulls) * 1000)}.`;
  return hpa.behavior ? fix : `${fix} ${BEHAVIOR_NOTE}`;
}
