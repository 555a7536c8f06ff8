// Which of the selected pods are the target's own. The controller never asks, which is the cause of several faults.
import type { Pod, PodSpec, ReplicaSet, Workload } from "../../autoscaling/objects.ts";
import { isFinished, isReady } from "../../autoscaling/pod-groups.ts";
import { groupBy } from "../../common/group-by.ts";
import { distinct, named } from "../../common/phrases.ts";
import type { RecentlyReady } from "../memory.ts";
import { type Settings, settlingMs } from "../settings.ts";
import { type Snapshot, valueOf } from "../snapshot.ts";
import { type CrashingPod, crashLoops } from "./crash-loops.ts";

export interface PodFacts {
  /** False where there is no target or selector to find them by, or where they could not be read. */
  readonly known: boolean;
  readonly selected: readonly Pod[];
  /** Terminating and finished ones included. */
  readonly own: readonly Pod[];
  /** Own pods that are neither terminating nor finished. */
  readonly live: readonly Pod[];
  readonly ready: readonly Pod[];
  /** The live pods that keep being killed. */
  readonly looping: readonly CrashingPod[];
  /** The Ready pods, without those that are only between two crashes. */
  readonly serving: readonly Pod[];
  /** The Ready pods that have been so for long enough to show in the reading. */
  readonly settled: readonly Pod[];
  readonly recentlyReady: RecentlyReady;
  readonly foreign: readonly Pod[];
  /** The number of live pods or, where they are not known, the number in the target's status. */
  readonly existing: number;
  /** The newest live pod of the latest revision. */
  readonly newest?: Pod;
  /** The newest Ready pod, whose spec represents the measured pods. */
  readonly typical?: Pod;
  /** Whether own pods of more than one revision exist. */
  readonly rolling: boolean;
}

const REPLICA_SET_MAKERS = [
  { kind: "Deployment", hashLabel: "pod-template-hash" },
  { kind: "Rollout", hashLabel: "rollouts-pod-template-hash" },
];

export function podFacts(snapshot: Snapshot, target: Workload | undefined, deployed: boolean): PodFacts {
  const selected = valueOf(snapshot.pods) ?? [];
  const isOwn = target ? ownershipTest(snapshot, target, selected) : (): boolean => true;
  const own: Pod[] = [];
  const foreign: Pod[] = [];
  for (const pod of selected) (isOwn(pod) ? own : foreign).push(pod);
  const live = own.filter((pod) => pod.terminatingSince === undefined && !isFinished(pod));
  const ready = live.filter(isReady);
  const looping = crashLoops(snapshot, live);
  const inLoop = new Set<Pod>(looping);
  const known = deployed && snapshot.pods.state === "found" && Array.isArray(target?.selector);
  return {
    known,
    existing: known ? live.length : (target?.statusReplicas ?? 0),
    selected,
    own,
    live,
    ready,
    looping,
    serving: ready.filter((pod) => !inLoop.has(pod)),
    settled: ready.filter((pod) => readySince(pod) <= snapshot.now - settlingMs(snapshot.settings.controller)),
    recentlyReady: recentlyReady(snapshot, ready.length),
    newest: newestOf(latestRevision(live)),
    typical: newestOf(ready),
    foreign,
    rolling: new Set(own.filter((pod) => !isFinished(pod)).map(revisionOf)).size > 1,
  };
}

function recentlyReady({ previous, now, settings }: Snapshot, ready: number): RecentlyReady {
  const { most = 0, fewerSince = now } = previous?.memory?.recentlyReady ?? {};
  return most > ready && now < fewerSince + settlingMs(settings.controller) ? { most, fewerSince } : { most: ready };
}

/**
 * The pods of the revision that began last. The newest pod may belong to another, since a scale-up in a rollout adds
 * pods to both.
 */
function latestRevision(pods: readonly Pod[]): readonly Pod[] {
  const revisions = groupBy(pods, revisionOf);
  const firstPods = [...revisions.values()].map((own) => own.reduce((a, b) => (isNewer(a, b) ? b : a)));
  const last = newestOf(firstPods);
  return (last && revisions.get(revisionOf(last))) ?? [];
}

/** Ties go by name, so that the answer does not depend on the order in which pods arrived. */
function isNewer(a: Pod, b: Pod): boolean {
  return a.createdAt === b.createdAt ? a.name > b.name : a.createdAt > b.createdAt;
}

function newestOf(pods: readonly Pod[]): Pod | undefined {
  return pods.reduce<Pod | undefined>((newest, pod) => (!newest || isNewer(pod, newest) ? pod : newest), undefined);
}

function ownershipTest(snapshot: Snapshot, target: Workload, selected: readonly Pod[]): (pod: Pod) => boolean {
  const isTarget = (owner?: { kind: string; name: string }): boolean =>
    owner?.kind === target.kind && owner.name === target.name;
  const provablyOwn = (pod: Pod): boolean => isTarget(pod.owner) || isTarget(topOwnerOf(snapshot, pod));
  // A custom resource may run its pods through kinds that we cannot read. Then only a Job's are surely not its own.
  return target.group === "apps" || selected.some(provablyOwn) ? provablyOwn : (pod) => pod.owner?.kind !== "Job";
}

/** The pod's top-level owner. A ReplicaSet's name reveals its owner, which saves reading the ReplicaSet. */
export function topOwnerOf(
  snapshot: Pick<Snapshot, "evidence">,
  pod: Pod,
): { readonly kind: string; readonly name: string } | undefined {
  const { owner, labels } = pod;
  if (owner?.kind !== "ReplicaSet") return owner;
  const replicaSet = replicaSetOf(snapshot, pod);
  if (replicaSet) return replicaSet.owner ?? owner;
  const maker = REPLICA_SET_MAKERS.find(({ hashLabel }) => owner.name.endsWith(`-${labels[hashLabel]}`));
  return maker ? { kind: maker.kind, name: owner.name.slice(0, owner.name.lastIndexOf("-")) } : owner;
}

export function replicaSetOf({ evidence }: Pick<Snapshot, "evidence">, { owner }: Pod): ReplicaSet | undefined {
  return owner?.kind === "ReplicaSet" ? valueOf(evidence.replicaSets?.get(owner.name)) : undefined;
}

export function replicaSetNames(pods: readonly Pod[]): string[] {
  return [...new Set(pods.flatMap(({ owner }) => (owner?.kind === "ReplicaSet" ? [owner.name] : [])))];
}

export function revisionOf({ labels, owner }: Pod): string | undefined {
  return labels["controller-revision-hash"] ?? owner?.name;
}

/** Names the revision that all these pods have and none of the others has, if there is one. */
export function exclusiveRevision(pods: readonly Pod[], others: readonly Pod[]): string | undefined {
  const revision = exclusiveTrait(pods, others, revisionOf);
  const owner = pods[0]?.owner;
  return revision && (owner?.name === revision ? named(owner) : `revision "${revision}"`);
}

export function exclusiveTrait(
  pods: readonly Pod[],
  others: readonly Pod[],
  traitOf: (pod: Pod) => string | undefined,
): string | undefined {
  const [shared, another] = distinct(pods.map((pod) => traitOf(pod) ?? ""));
  return shared && another === undefined && others.every((pod) => traitOf(pod) !== shared) ? shared : undefined;
}

/** With the resources that its containers really have. */
export function specInForce({ resize, spec }: Pod): PodSpec {
  return resize?.inForce ?? spec;
}

export function readySince(pod: Pod): number {
  return pod.readyChangedAt ?? pod.createdAt;
}

export function unreadySince(pod: Pod): number {
  return Math.max(pod.createdAt, readySince(pod));
}

/** Whether a pod that is not Ready now has been Ready before. */
export function hasServed(pod: Pod, { controller }: Settings): boolean {
  return readySince(pod) > (pod.startedAt ?? Infinity) + controller.initialReadinessDelayMs;
}

/** A first sample takes a minute or so, and its lack is no fault until the grace period is over. */
export function isTooNewForSample({ now, settings }: Pick<Snapshot, "now" | "settings">, pod: Pod): boolean {
  return now < readySince(pod) + settings.gracePeriodMs;
}
