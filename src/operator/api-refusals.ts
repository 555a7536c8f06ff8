import { METRICS_API_GROUPS } from "../autoscaling/metrics-api.ts";
import { type ApiDependency, refusesAll } from "../diagnosis/verdict/metrics-apis.ts";

interface Tally {
  /** When each HPA was first refused, by its key. */
  readonly refused: Map<string, number>;
  readonly answered: Set<string>;
  outageEndedAt: number;
}

/** The controller reaches every HPA within one sync. The second is for a controller that is behind. */
const SYNCS_TO_TELL = 2;

/** Follows which HPAs each metrics API refuses, to tell an outage that hits all of them from a fault of a few. */
export class ApiRefusals {
  readonly #tallies = METRICS_API_GROUPS.map((group): readonly [string, Tally] => [
    group,
    { refused: new Map(), answered: new Set(), outageEndedAt: -Infinity },
  ]);
  readonly #holdMs: number;
  readonly #onOutageEnded: (key: string) => void;

  /** `onOutageEnded` is called for each HPA that is still refused when others no longer are. */
  constructor(syncPeriodMs: number, onOutageEnded: (key: string) => void) {
    this.#holdMs = SYNCS_TO_TELL * syncPeriodMs;
    this.#onOutageEnded = onOutageEnded;
  }

  /** Takes the dependencies of an HPA's latest verdict, or none for an HPA that has gone. */
  update(key: string, dependencies: readonly ApiDependency[]): void {
    for (const [group, tally] of this.#tallies) {
      const { refused, answered } = tally;
      const wasOutage = isOutage(tally);
      const use = dependencies.find((dependency) => dependency.group === group);
      if (use?.failure === "MetricsAPIForbidden") refused.set(key, refused.get(key) ?? performance.now());
      else refused.delete(key);
      if (use?.answered) answered.add(key);
      else answered.delete(key);

      if (!wasOutage || isOutage(tally)) continue;
      tally.outageEndedAt = performance.now();
      for (const other of refused.keys()) this.#onOutageEnded(other);
    }
  }

  /** Whether the HPA is refused, and only by APIs that refuse every HPA. */
  isInOutage(key: string): boolean {
    return this.msUntilOwnFault(key) === Infinity;
  }

  /** How long until it is certain that other HPAs are not refused too. Infinity while all of them are. */
  msUntilOwnFault(key: string): number {
    const waits = this.#tallies.flatMap(([, tally]) => {
      const refusedAt = tally.refused.get(key);
      if (refusedAt === undefined) return [];
      return isOutage(tally) ? Infinity : Math.max(refusedAt, tally.outageEndedAt) + this.#holdMs - performance.now();
    });
    return waits.length === 0 ? 0 : Math.max(0, Math.min(...waits));
  }
}

function isOutage({ refused, answered }: Tally): boolean {
  return refusesAll({ refused: refused.size, answered: answered.size });
}
