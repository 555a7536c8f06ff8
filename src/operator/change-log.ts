import { HISTORY_LIMIT } from "../api/hpa-health.ts";
import type { ClusterCache } from "../cluster/cache.ts";
import { type Kind, KINDS } from "../cluster/kinds.ts";
import { type RawWorkload, replicasWriterOf } from "../cluster/project/workload.ts";
import { targetKey, workloadKindOf } from "../cluster/target-ref.ts";
import { keyOf } from "../common/object-key.ts";
import type { ObservedChange } from "../diagnosis/snapshot.ts";

/** For each HPA, the changes of its target's replicas that no accepted verdict holds yet. */
export class ChangeLog {
  readonly #changes = new Map<string, readonly ObservedChange[]>();

  get(key: string): readonly ObservedChange[] {
    return this.#changes.get(key) ?? [];
  }

  add(key: string, change: ObservedChange): void {
    this.#changes.set(key, [...this.get(key), change].slice(-HISTORY_LIMIT));
  }

  forget(key: string): void {
    this.#changes.delete(key);
  }

  /** Takes a watch event just before the cache does. No diagnosis runs in between, so the two always agree. */
  observe(cache: ClusterCache, kind: Kind, object: RawWorkload, at: number): void {
    const { namespace = "", name = "", uid, generation } = object.metadata ?? {};
    const reference = { group: KINDS[kind].group, kind, name };
    const before = cache.in(namespace).workloads.get(targetKey(reference));
    const to = object.spec?.replicas;
    if (!before || before.uid !== uid || to === undefined || to === before.asked) return;
    const change = { at, from: before.asked, to, generation, ...replicasWriterOf(object) };
    for (const hpa of cache.in(namespace).hpasTargeting(reference)) {
      if (workloadKindOf(hpa.targetRef)) this.add(keyOf(hpa), change);
    }
  }
}
