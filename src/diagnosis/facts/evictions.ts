// Whether the kubelet keeps evicting the target's pods. Each is replaced by a new one, so no restart count shows it.
import type { Pod } from "../../autoscaling/objects.ts";
import { CRASH_LOOP_MS } from "../../autoscaling/restarts.ts";
import { latest } from "../../common/times.ts";
import { type EvidenceRequirement, ROUTINE_REFRESH_MS } from "../evidence/requests.ts";
import { valueOf } from "../snapshot.ts";
import { outlastedAt } from "./crash-loops.ts";
import { type Facts, previousFinding } from "./facts.ts";

interface Eviction {
  readonly pod: string;
  readonly at: number;
  /** The kubelet's message. */
  readonly message: string;
}

export interface EvictionSeries {
  /** Newest first. */
  readonly evictions: readonly Eviction[];
  /** The time of the second eviction. */
  readonly since: number;
  /** When the series ends, unless there is another eviction. */
  readonly endsAt: number;
  /** The live pods that replaced the latest ones, and may be next. */
  readonly replacements: readonly Pod[];
}

/** A node that runs short once may evict two pods, one after the other. */
const LEAST_EVICTIONS = 3;

/**
 * A pod that exits with 0 when it is evicted is Succeeded, and a StatefulSet deletes it. Only an Event then shows the
 * eviction.
 */
export function evictionsRequirement(facts: Facts): EvidenceRequirement[] {
  const { pods, target, now } = facts;
  const lastCreation = latest(pods.live.map(({ createdAt }) => createdAt)) ?? 0;
  const isRecent = (at = 0): boolean => now < at + CRASH_LOOP_MS;
  const leavesNoPod = target?.kind === "StatefulSet" || previousFinding(facts, "PodsRestarting") !== undefined;
  const suspect = pods.own.some(({ ended }) => isRecent(ended?.at)) || (leavesNoPod && isRecent(lastCreation));
  return suspect
    ? [{ kind: "evictions", essential: false, maxAgeMs: ROUTINE_REFRESH_MS, notBefore: lastCreation }]
    : [];
}

export function evictionSeries(facts: Facts): EvictionSeries | undefined {
  const all = evictionsOf(facts).sort((a, b) => b.at - a.at || (a.pod < b.pod ? -1 : 1));
  const gaps = all.map(({ at }, index) => at - (all[index + 1]?.at ?? -Infinity));
  const evictions = all.slice(0, gaps.findIndex((gap) => gap >= CRASH_LOOP_MS) + 1);
  const [last, second] = [evictions[0], evictions.at(-2)];
  if (!last || !second || evictions.length < LEAST_EVICTIONS) return undefined;
  // Replicas are evicted in waves, so the longest recent gap is used as the interval.
  const recentGaps = gaps.filter(
    (gap, index) => gap < CRASH_LOOP_MS && (evictions[index]?.at ?? 0) > last.at - CRASH_LOOP_MS,
  );
  const pace = latest(recentGaps) ?? 0;
  const endsAt = outlastedAt(last.at, pace, facts.snapshot.settings);
  const replacements = facts.pods.live.filter(({ createdAt }) => createdAt >= last.at - pace);
  return facts.now < endsAt ? { evictions, since: second.at, endsAt, replacements } : undefined;
}

function evictionsOf({ pods, snapshot }: Facts): Eviction[] {
  // A pod's name is its owner's name plus a suffix, which identifies the Events of pods that are gone.
  const stemOf = (name: string): string => name.slice(0, name.lastIndexOf("-"));
  const names = new Set(pods.own.map(({ name }) => name));
  const owners = new Set(pods.own.map(({ owner }) => owner?.name));
  const fromEvents = (valueOf(snapshot.evidence.evictions) ?? []).flatMap(
    ({ aboutName: pod = "", firstAt, message }) =>
      names.has(pod) || owners.has(stemOf(pod)) ? { pod, at: firstAt, message } : [],
  );
  const lastEventAt = new Map(fromEvents.toSorted((a, b) => a.at - b.at).map(({ pod, at }) => [pod, at]));
  const fromStatus = pods.own.flatMap(({ name, createdAt, ended }) =>
    ended?.eviction === undefined || (lastEventAt.get(name) ?? -Infinity) >= createdAt
      ? []
      : { pod: name, at: ended.at, message: ended.eviction },
  );
  return [...fromEvents, ...fromStatus];
}
