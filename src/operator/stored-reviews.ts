import type { HpaReviewStatus } from "../api/hpa-review.ts";
import { keyOf, retainListed } from "../common/object-key.ts";
import type { ObjectStore } from "../kube/informer.ts";
import type { KubeObject } from "../kube/resource.ts";

/** All that is kept of an HpaReview. What the review could not tell is undefined. */
export interface ReviewFigures {
  readonly atRisk?: number;
  readonly changeHurt?: number;
  readonly peakFactor?: number;
  readonly requestedCores?: number;
  readonly usedCores?: number;
  readonly savingCores?: number;
  readonly timestampSeconds?: number;
}

type RawReview = KubeObject & { readonly status?: Partial<HpaReviewStatus> };

/** The figures of each HpaReview, for the gauges. */
export class StoredReviews {
  readonly #figures = new Map<string, ReviewFigures>();

  get(key: string): ReviewFigures | undefined {
    return this.#figures.get(key);
  }

  storeFor(namespace: string | undefined): ObjectStore {
    return {
      put: (object) => this.#figures.set(keyOf(object.metadata ?? {}), figuresOf(object)),
      remove: (object) => this.#figures.delete(keyOf(object.metadata ?? {})),
      retain: (keys) => retainListed(this.#figures, keys, namespace),
    };
  }
}

export function figuresOf({ status = {} }: RawReview): ReviewFigures {
  const { atRisk, outcome, pastChanges, peakFactor, usage, options, reviewedAt = "" } = status;
  const [option] = options ?? [];
  const withoutOption = outcome === "CannotTell" || outcome === undefined ? undefined : 0;
  return {
    atRisk: atRisk === undefined ? undefined : Number(atRisk),
    changeHurt: pastChanges && Number(pastChanges.at(-1)?.verdict === "Hurt"),
    peakFactor: finite(peakFactor),
    requestedCores: finite(usage?.requestedCores),
    usedCores: finite(usage?.usedCores),
    savingCores: option ? finite(option.saving?.cores) : withoutOption,
    timestampSeconds: finite(Date.parse(reviewedAt) / 1000),
  };
}

/** The CRD does not check every field, and a text must never reach the scrape. */
function finite(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}
