import { HISTORY_LIMIT, type ReplicaChange, toTimestamp } from "../../api/hpa-health.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import type { Facts } from "../facts/facts.ts";
import type { ObservedChange, Snapshot } from "../snapshot.ts";

const CONTROLLER_MANAGER = "kube-controller-manager";

/** How far apart two records of one change may be dated: by two processes, or by us and the controller. */
const SAME_CHANGE_MS = 10_000;

/**
 * The stored history, extended by what has happened since. A change that no copy of the operator saw is attributed to
 * `Unknown`.
 */
export function extendChanges(facts: Facts): readonly ReplicaChange[] {
  const {
    snapshot,
    hpa,
    rivals,
    report: { rescale },
  } = facts;
  const { previous, observedChanges, target, now } = snapshot;
  const history = [...(previous?.status.history ?? [])];
  const closeGap = (to: number, at: number, generation?: number): void => {
    const from = history.at(-1)?.to ?? previous?.status.replicas.asked;
    if (from !== undefined && from !== to) history.push({ time: toTimestamp(at), from, to, by: "Unknown", generation });
  };

  for (const change of previous?.memory ? observedChanges : notYetStored(facts, history.at(-1))) {
    const { at, from, to, manager, generation } = change;
    closeGap(from, at);
    const by = isByController(change, history) && rivals.length === 0 ? "Autoscaler" : "Other";
    const viaScale = (by === "Other" && manager !== undefined && change.viaScale) || undefined;
    history.push({
      time: toTimestamp(at),
      from,
      to,
      by,
      manager,
      viaScale,
      generation,
      forcedBy: boundForcing(hpa, change),
    });
  }
  if (target.state === "found") closeGap(target.value.asked, now, target.value.generation);

  // Some distributions give the controller another manager name, and rival HPAs share one. The HPA's status settles it.
  const claimed = rescale ? history.findLastIndex((change) => isSameChange(change, rescale)) : -1;
  const change = history[claimed];
  if (change?.by === "Other") history[claimed] = { ...change, by: "Autoscaler", viaScale: undefined };
  return history.slice(-HISTORY_LIMIT);
}

/** The target that the history is about. While the target is absent, as when it is re-created, that is the last one. */
export function historyTarget({ target, previous }: Snapshot): string | undefined {
  return target.state === "found" ? `${target.value.kind}/${target.value.name}` : previous?.memory?.target;
}

/** An HPA that has been pointed at another workload starts afresh: the old one's changes say nothing about it. */
export function withoutOtherTargetsPast(snapshot: Snapshot): Snapshot {
  const { previous } = snapshot;
  if (previous?.memory?.target === undefined || previous.memory.target === historyTarget(snapshot)) return snapshot;
  const replicas = { ...previous.status.replicas, asked: undefined };
  const status = { ...previous.status, replicas, findings: [], history: [] };
  return { ...snapshot, previous: { status, memory: { findings: {} } } };
}

function boundForcing({ min, max }: Hpa, { from, to }: ObservedChange): ReplicaChange["forcedBy"] {
  if (from < min && to === min) return "minReplicas";
  return from > max && to === max ? "maxReplicas" : undefined;
}

function isByController({ manager, viaScale }: ObservedChange, history: readonly ReplicaChange[]): boolean {
  if (!viaScale || manager === undefined) return false;
  return manager === CONTROLLER_MANAGER || history.some((past) => past.by === "Autoscaler" && past.manager === manager);
}

/** A standby saw the same changes as the leader whose history it takes over, though perhaps much later. */
function notYetStored(
  { snapshot: { observedChanges: observed }, target }: Facts,
  last: ReplicaChange | undefined,
): readonly ObservedChange[] {
  if (!last) return observed;
  const { generation: stored } = last;
  // A target that has been re-created counts its generations afresh.
  if (stored !== undefined && stored <= (target?.generation ?? 0)) {
    return observed.slice(observed.findLastIndex(({ generation = 0 }) => generation <= stored) + 1);
  }
  // Without a generation, as an earlier release or under an earlier CRD stores it, only the time can tell.
  const storedAt = Date.parse(last.time);
  const sameChange = observed
    .filter((change) => isSameChange(last, change))
    .sort((a, b) => Math.abs(a.at - storedAt) - Math.abs(b.at - storedAt))[0];
  return sameChange ? observed.slice(observed.indexOf(sameChange) + 1) : observed.filter(({ at }) => at > storedAt);
}

function isSameChange(stored: ReplicaChange, { from, to, at }: Pick<ObservedChange, "from" | "to" | "at">): boolean {
  return stored.from === from && stored.to === to && Math.abs(Date.parse(stored.time) - at) <= SAME_CHANGE_MS;
}
