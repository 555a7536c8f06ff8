// The target's own pods that its replica count does not govern, and that the controller counts all the same.
import type { Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { groupBy } from "../../common/group-by.ts";
import { median } from "../../common/median.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "./facts.ts";
import { revisionOf } from "./pods.ts";
import { proposalWithout } from "./without-pods.ts";

export interface ExtraPods {
  /** `surge` is a Deployment's and `canary` an Argo Rollout's. `other-set` is an old version, or any second set of pods. */
  readonly kind: "terminating" | "surge" | "canary" | "other-set";
  readonly pods: readonly Pod[];
}

/** `withThem` and `without` are the replicas that the controller asks for, within its bounds. */
export interface Distortion extends ExtraPods {
  readonly withThem: number;
  readonly without: number;
}

/** Any extra pod can tip the rounding. Below this factor that is not worth a warning. */
const LEAST_FACTOR = 1.2;

/** Present where the count would differ without the extra pods. */
export function distortionOf(facts: Facts): Distortion | undefined {
  const { hpa, needed } = facts;
  const bounded = (replicas: number): number => Math.min(hpa.max, Math.max(hpa.min, replicas));
  for (const extra of needed === undefined ? [] : extraPodsOf(facts)) {
    const withThem = proposalWithout(facts, [], "goes");
    // It is not known whether their load would move to the other pods, so the difference must hold either way. The
    // median of the three is the smaller difference if both point the same way, and otherwise no difference.
    const outcomes = [proposalWithout(facts, extra.pods, "goes"), proposalWithout(facts, extra.pods, "moves")];
    const without = median([withThem, ...outcomes]) ?? withThem;
    const matters = Math.max(withThem, without) >= LEAST_FACTOR * Math.min(withThem, without);
    if (matters && bounded(withThem) !== bounded(without)) {
      return { ...extra, withThem: bounded(withThem), without: bounded(without) };
    }
  }
  return undefined;
}

/** The possible sets of extra pods, the likeliest first. */
export function extraPodsOf(facts: Facts): ExtraPods[] {
  return [...stillReady(facts), ...beyondTheCount(facts)].filter(({ pods }) => pods.length > 0);
}

/** Only a Value target counts Terminating pods. */
function stillReady({ pods, hpa }: Facts): ExtraPods[] {
  if (!hpa.metrics.some(({ target }) => target.type === "Value")) return [];
  return [{ kind: "terminating", pods: pods.own.filter((pod) => pod.terminatingSince !== undefined && isReady(pod)) }];
}

/** Whether several sets of pods run side by side, other than in a rollout that will end by itself. */
export function runsSeveralSets({ pods, target }: Facts): boolean {
  return (
    pods.rolling && target !== undefined && (target.group !== "apps" || Boolean(target.paused || target.rolloutStuck))
  );
}

/** No API says which set the count governs. It is assumed to be the one whose size is nearest to it. */
function beyondTheCount(facts: Facts): ExtraPods[] {
  const { pods, target, context, report } = facts;
  // The pods of a scale-up that has just been written may not exist yet.
  const asked = Math.min(context.asked, report.rescale?.from ?? Infinity);
  const surplus = pods.live.length - asked;
  if (!target || surplus <= 0 || !runsSeveralSets(facts)) return [];

  const sets = [...groupBy(pods.live, revisionOf).values()].sort((a, b) => bornAt(b) - bornAt(a));
  const distance = (set: readonly Pod[]): number => Math.abs(set.length - asked);
  const nearest = sets.filter((set) => distance(set) === Math.min(...sets.map(distance))).slice(0, 2);
  // A Rollout keeps its stable version at the replica count, and any other kind keeps its latest version there.
  return (target.kind === "Rollout" ? nearest.toReversed() : nearest).map((governed) => {
    const extra = sets.flatMap((set) => (set === governed ? [] : set.filter(isReady))).slice(0, surplus);
    const isCanary = target.kind === "Rollout" && bornAt(extra) > bornAt(governed);
    return { kind: target.group === "apps" ? "surge" : isCanary ? "canary" : "other-set", pods: extra };
  });
}

function bornAt(pods: readonly Pod[]): number {
  return earliest(pods.map(({ createdAt }) => createdAt)) ?? 0;
}
