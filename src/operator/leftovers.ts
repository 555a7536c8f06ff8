import type { ClusterCache } from "../cluster/cache.ts";
import { KINDS } from "../cluster/kinds.ts";
import { explainFailure, hasCode } from "../kube/errors.ts";
import { apiPathOf } from "../kube/resource.ts";
import { KeyedQueue, type Urgency } from "./keyed-queue.ts";
import type { ProblemLog } from "./problem-log.ts";
import type { RequestBudget } from "./request-budget.ts";
import type { StoredHealths } from "./stored-healths.ts";

export interface LeftoversOptions {
  readonly cache: ClusterCache;
  readonly stored: StoredHealths;
  readonly budget: Pick<RequestBudget, "at">;
  readonly isActive: (namespace: string) => boolean;
  readonly problems: Pick<ProblemLog, "report">;
}

const TIMEOUT_MS = 10_000;

/** Deletes an HpaHealth that has no autoscaler but is still owned by a ScaledObject, as when KEDA renames its HPA. */
export class Leftovers {
  readonly #options: LeftoversOptions;
  readonly #queue: KeyedQueue;

  constructor(options: LeftoversOptions) {
    this.#options = options;
    this.#queue = new KeyedQueue({
      concurrency: 1,
      work: this.#delete.bind(this),
      onError: (error, hpa) => options.problems.report(`cannot delete an HpaHealth: ${explainFailure(error)}`, { hpa }),
    });
  }

  review(key: string): void {
    if (this.#options.stored.get(key)?.scaledObjectUid) this.#queue.add(key);
  }

  async #delete(key: string, urgency: Urgency): Promise<void> {
    const { cache, stored, budget, isActive } = this.#options;
    const [namespace = "", name = ""] = key.split("/");
    const health = stored.get(key);
    const { hpas, owners } = cache.in(namespace);
    if (!health || !isActive(namespace) || hpas.has(name)) return;
    // Once the ScaledObject has gone, the garbage collector does the work.
    if (![...owners.values()].some(({ uid }) => uid === health.scaledObjectUid)) return;
    try {
      await budget.at(urgency).request({
        method: "DELETE",
        path: apiPathOf(KINDS.HpaHealth, { namespace, name }),
        body: { preconditions: { uid: health.uid } },
        timeoutMs: TIMEOUT_MS,
      });
    } catch (error) {
      // It has gone, or another has taken its name.
      if (!hasCode(error, 404, 409)) throw error;
    }
  }
}
