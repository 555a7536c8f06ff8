import { formatDuration } from "../../common/duration.ts";
import { count } from "../../common/phrases.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { isUp, type Reversal } from "../history/swings.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { BEHAVIOR_NOTE } from "../wording.ts";
import { fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

const REVERSALS_TO_START = 4;
const REVERSALS_TO_CLEAR = 1;

/** The API's upper bound for a stabilization window. */
const LONGEST_WINDOW_SECONDS = 3600;

/** In seconds. */
interface Windows {
  readonly up: number;
  readonly down: number;
}

interface Subject {
  readonly windows: Windows;
  readonly hasBehavior: boolean;
  readonly flapWindowMs: number;
}

interface Numbers {
  readonly low: number;
  readonly high: number;
  readonly reversals: number;
  readonly advice: Advice | { readonly earlierFix: string };
}

interface Advice {
  readonly direction: "scaleUp" | "scaleDown";
  readonly windowSeconds: number;
  /** How long the bursts or the lulls last that the window has to bridge. */
  readonly bridgesSeconds: number;
}

export const flapping: Rule<Subject, Numbers> = {
  check(facts, { recorded, reversals }) {
    const { snapshot, hpa, context } = facts;
    if (!recorded) return NO_HISTORY;
    const before = previousFinding(facts, "Flapping");
    if (reversals.length < (before ? REVERSALS_TO_CLEAR + 1 : REVERSALS_TO_START)) return PASS;

    const sizes = reversals.flatMap(({ after }) => [after.from, after.to]);
    const windows = {
      up: hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0,
      down: hpa.behavior?.scaleDown.stabilizationWindowSeconds ?? context.settings.downscaleStabilizationMs / 1000,
    };
    // The swings were made under the windows of their time, so they must not be measured anew after an edit.
    const lastSeen = Date.parse(snapshot.previous?.status.history.at(-1)?.time ?? "");
    const settled = before && reversals.every(({ after }) => after.startedAt <= lastSeen);
    return fault({
      subject: { windows, hasBehavior: hpa.behavior !== undefined, flapWindowMs: snapshot.settings.flapWindowMs },
      numbers: {
        low: Math.min(...sizes),
        high: Math.max(...sizes),
        reversals: reversals.length,
        advice: settled ? { earlierFix: before.fix } : adviceFor(facts, reversals, windows),
      },
      edit: settled ? undefined : { field: "behavior" },
    });
  },
  describe: ({ windows, hasBehavior, flapWindowMs }, { low, high, reversals, advice }) => ({
    message: `swings between ${low} and ${high} replicas: ${count(reversals, "reversal")} in ${formatDuration(flapWindowMs)}`,
    fix: "earlierFix" in advice ? advice.earlierFix : `${fixFor(advice)}${hasBehavior ? "" : ` ${BEHAVIOR_NOTE}`}`,
    evidence: [
      `the scale-down window is ${windows.down}s and the scale-up window ${windows.up}s`,
      "the HPA itself made every one of these changes; the finding clears as they leave the flap window",
    ],
  }),
};

/**
 * Replicas go down one scale-down window after the load does, and up one scale-up window after it. So the time that
 * they stayed down or up gives the length of the lull or the burst, and a window just longer than that bridges it.
 */
function adviceFor({ now, snapshot, context }: Facts, reversals: readonly Reversal[], { up, down }: Windows): Advice {
  const inWindow = reversals.filter(({ before }) => before.startedAt >= now - snapshot.settings.flapWindowMs);
  const stays = (high: boolean): number[] =>
    inWindow
      .filter(({ before }) => isUp(before) === high)
      .map(({ before, after }) => (after.startedAt - before.startedAt) / 1000);
  const lulls = stays(false).map((stay) => Math.max(0, stay + down - up));
  const burst = Math.max(0, ...stays(true).map((stay) => stay - down + up));

  // The controller reads the load once in each sync, so what was measured may be a sync short. Its syncs are also a
  // little more than a period apart, so a window of whole periods would just miss the oldest proposal.
  const sync = Math.ceil(context.settings.syncPeriodMs / 1000);
  const bridging = (seconds: number): number => (Math.ceil(seconds / sync) + 1) * sync + Math.ceil(sync / 3);
  const upWindow = bridging(Math.max(burst, up));
  if (2 * burst < Math.min(...lulls) && upWindow <= LONGEST_SCALE_UP_SECONDS) {
    return { direction: "scaleUp", windowSeconds: upWindow, bridgesSeconds: burst };
  }
  const lull = Math.max(down, ...lulls);
  return {
    direction: "scaleDown",
    windowSeconds: Math.min(bridging(lull), LONGEST_WINDOW_SECONDS),
    bridgesSeconds: lull,
  };
}

function fixFor({ direction, windowSeconds, bridgesSeconds }: Advice): string {
  const edit = `Set behavior.${direction}.stabilizationWindowSeconds to ${windowSeconds}`;
  const length = formatDuration(bridgesSeconds * 1000);
  return direction === "scaleUp"
    ? `${edit}: the bursts last about ${length}, too short to be worth new pods. Real scale-ups will wait as long.`
    : `${edit}: the load comes back within about ${length}.`;
}
