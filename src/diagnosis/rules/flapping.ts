import { isCronTrigger } from "../../autoscaling/messages.ts";
import type { Behavior, Hpa } from "../../autoscaling/objects.ts";
import { isPerPod } from "../../autoscaling/pod-groups.ts";
import { formatDuration } from "../../common/duration.ts";
import { count, list } from "../../common/phrases.ts";
import { ridesOut } from "../../simulation/forecast.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { isUp, type Reversal } from "../history/swings.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { BEHAVIOR_NOTE, metricName } from "../wording.ts";
import { fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

/** Both count the reversals within the flap window, so the finding clears up to one window after the last swing. */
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
  readonly backlog?: Backlog;
}

/** The metrics that may be a queue's length. Nothing in an HPA says whether they are. */
interface Backlog {
  readonly hpa: string;
  readonly metrics: readonly string[];
}

interface Numbers {
  readonly low: number;
  readonly high: number;
  readonly reversals: number;
  /** Absent where `behavior` has been edited since the swings. */
  readonly advice?: Advice;
}

interface Advice {
  readonly direction: "scaleUp" | "scaleDown";
  /** Absent where the model flaps even with the longest window. */
  readonly windowSeconds?: number;
  /** How long the bursts or the lulls last that the window has to bridge. */
  readonly bridgesSeconds: number;
}

export const flapping: Rule<Subject, Numbers> = {
  check(facts, { recorded, reversals, behaviorSince = 0 }) {
    const { snapshot, hpa, context } = facts;
    if (!recorded) return NO_HISTORY;
    const before = previousFinding(facts, "Flapping");
    if (reversals.length < (before ? REVERSALS_TO_CLEAR + 1 : REVERSALS_TO_START)) return PASS;

    const sizes = reversals.flatMap(({ after }) => [after.from, after.to]);
    const windows = {
      up: hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0,
      down: hpa.behavior?.scaleDown.stabilizationWindowSeconds ?? context.settings.downscaleStabilizationMs / 1000,
    };
    // Swings that were made under other windows say nothing of these. Two reversals give a burst and a lull.
    const fresh = reversals.filter((reversal) => reversal.before.startedAt >= behaviorSince);
    const advice = fresh.length >= 2 ? adviceFor(facts, fresh, windows) : undefined;
    const backlog = backlogOf(hpa);
    const to =
      advice?.windowSeconds === undefined || delaysBacklog(advice, backlog)
        ? undefined
        : { [advice.direction]: { stabilizationWindowSeconds: advice.windowSeconds } };
    return fault({
      subject: {
        windows,
        hasBehavior: hpa.behavior !== undefined,
        flapWindowMs: snapshot.settings.flapWindowMs,
        backlog,
      },
      numbers: {
        low: Math.min(...sizes),
        high: Math.max(...sizes),
        reversals: reversals.length,
        advice,
      },
      edit: advice && { field: "behavior", to },
    });
  },
  describe: ({ windows, hasBehavior, flapWindowMs, backlog }, { low, high, reversals, advice }) => ({
    message: `swings between ${low} and ${high} replicas: ${count(reversals, "reversal")} in ${formatDuration(flapWindowMs)}`,
    fix: advice
      ? [windowNote(advice, hasBehavior, backlog), backlog ? thresholdNote(backlog) : []].flat().join(" ")
      : "Nothing more to do: behavior was changed after these swings, and the HPA has not swung again.",
    evidence: [
      `the scale-down window is ${windows.down}s and the scale-up window ${windows.up}s`,
      "the HPA itself made every one of these changes; the finding clears as they leave the flap window",
    ],
  }),
};

function backlogOf(hpa: Hpa): Backlog | undefined {
  const metrics = hpa.metrics.filter((m) => !isPerPod(m) && m.type !== "Unrecognized" && !isCronTrigger(hpa, m));
  return metrics.length > 0 ? { hpa: hpa.name, metrics: metrics.map(metricName) } : undefined;
}

/** A burst of requests passes by itself. A backlog waits for the pods, so a scale-up window only adds to each wait. */
function delaysBacklog({ direction }: Advice, backlog: Backlog | undefined): boolean {
  return direction === "scaleUp" && backlog !== undefined;
}

function windowNote(advice: Advice, hasBehavior: boolean, backlog: Backlog | undefined): string {
  if (delaysBacklog(advice, backlog)) {
    return "No window is offered: the bursts are short, but one that delays scale-up would keep a backlog waiting.";
  }
  return hasBehavior ? fixFor(advice) : `${fixFor(advice)} ${BEHAVIOR_NOTE}`;
}

function thresholdNote({ hpa, metrics }: Backlog): string {
  return (
    `If ${list(metrics)} ${metrics.length === 1 ? "is" : "include"} a backlog, its threshold may be too low: a threshold far below what one pod processes while another starts keeps the replicas swinging. ` +
    `To find a better one, run hpa-health tune ${hpa} --service-time DURATION, with the time that a pod takes for one message, or set the annotation hpahealth.dev/service-time.`
  );
}

/**
 * Replicas fall one scale-down window after the load does, and rise one scale-up window after it. So the time that they
 * stayed low or high gives the length of the lull or the burst, and a slightly longer window bridges it.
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
  const bridges = (direction: keyof Behavior, window: number, seconds: number): boolean =>
    ridesOut(context.settings, direction, window * 1000, (seconds + sync) * 1000);
  if (2 * burst < Math.min(...lulls) && upWindow <= LONGEST_SCALE_UP_SECONDS && bridges("scaleUp", upWindow, burst)) {
    return { direction: "scaleUp", windowSeconds: upWindow, bridgesSeconds: burst };
  }
  const lull = Math.max(down, ...lulls);
  const downWindow = Math.min(bridging(lull), LONGEST_WINDOW_SECONDS);
  const windowSeconds = bridges("scaleDown", downWindow, lull) ? downWindow : undefined;
  return { direction: "scaleDown", windowSeconds, bridgesSeconds: lull };
}

function fixFor({ direction, windowSeconds, bridgesSeconds }: Advice): string {
  const edit = `Set behavior.${direction}.stabilizationWindowSeconds to ${windowSeconds}`;
  const length = formatDuration(bridgesSeconds * 1000);
  if (windowSeconds === undefined) {
    return `Raise minReplicas if the swings do harm: the load stays low for about ${length}, which is longer than any stabilization window.`;
  }
  return direction === "scaleUp"
    ? `${edit}: the bursts last ${bridgesSeconds > 0 ? `about ${length}` : "less than a sync"}, too short to be worth new pods. Real scale-ups will wait as long.`
    : `${edit}: the load comes back within about ${length}.`;
}
