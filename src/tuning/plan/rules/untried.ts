// Conditions under which the pods have never been seen to run. What a pod does then is a guess, however well the replay turns out.
import { formatShare } from "../../../common/phrases.ts";
import { peakOf } from "../../model/spans.ts";
import { mostPerPod } from "../../profile/memory.ts";
import { gains } from "../../search/goals.ts";
import { SMALL_POD_MILLI, STEP } from "../../search/step.ts";
import { rolloutGuard, targetGuard } from "../../services/guards.ts";
import type { ChangeParts } from "../change.ts";
import { resourceName } from "../pod-change.ts";
import type { Runs, SideRun } from "../runs.ts";
import { type PlanReason, untried } from "../verdict.ts";

export function untriedReasons(runs: Runs, parts: ChangeParts): PlanReason[] {
  const ofService = runs.base.queue ? [] : [...busierPods(runs), ...brokenGuards(runs), ...moreReversals(runs)];
  return [...ofService, ...beyondStep(runs, parts), ...morePods(runs)].map(untried);
}

/** The HPA itself lets a pod stray from its target by the tolerance. */
function busierPods({ input: { history }, base, before, after }: Runs): string[] {
  const seen = mostPerPod(base, history.recording?.ready ?? before.run.ready);
  const expected = mostPerPod(base, after.run.ready);
  return seen > 0 && expected > (1 + base.settings.tolerance) * Math.max(seen, mostPerPod(base, before.run.ready))
    ? [`A pod would carry ${formatShare(expected / seen - 1)} more load than any has so far.`]
    : [];
}

function brokenGuards({ input, base, before, after }: Runs): string[] {
  const guards = [
    [targetGuard, "On target, a pod would be near its ceiling, or use less than a new one does while it warms up."],
    [rolloutGuard, "The CPU that new pods use while they warm up would take a rollout to maxReplicas."],
  ] as const;
  return guards.flatMap(([guard, message]) => (guard(input, base, before.settings)(after.settings) ? [] : message));
}

function moreReversals({ before: { score: old }, after: { score: now } }: Runs): string[] {
  return gains("calmer", now, old) && old.reversals > 0 && now.reversals > STEP * old.reversals
    ? [`The number of pods would change direction ${now.reversals} times, against ${old.reversals} before.`]
    : [];
}

function beyondStep({ before, after }: Runs, { pod, isNew, before: { main } }: ChangeParts): string[] {
  const ofRequests = pod.resources.flatMap((change) => {
    const [from, to] = [Number(change.from ?? 0), Number(change.to ?? 0)];
    if (change.field !== "requests" || from === 0) return [];
    const name = resourceName(change, main);
    if (to < from / STEP) return `The ${name} falls by more than half in one step.`;
    return to > Math.max(STEP * from, SMALL_POD_MILLI)
      ? `The ${name} more than doubles in one step, and nothing shows that the nodes have the capacity for that.`
      : [];
  });
  // From one pod, the only step is to none.
  const cutsFloor = !isNew && before.settings.min > 1 && after.settings.min < before.settings.min / STEP;
  return [...ofRequests, ...(cutsFloor ? ["minReplicas falls by more than half in one step."] : [])];
}

function morePods({ base, before, after }: Runs): string[] {
  const mostOf = ({ run }: SideRun): number => peakOf(base, (sync) => run.replicas[sync] ?? 0);
  const [from, to] = [mostOf(before), mostOf(after)];
  return to > STEP * Math.max(1, from)
    ? [
        `It would run up to ${to} pods, against ${from} before. Nothing shows that the nodes and its dependencies can handle that many.`,
      ]
    : [];
}
