// `tune --publish`, the one writer of HpaReviews.
import { HPA_REVIEW } from "../../api/hpa-health.ts";
import type { HpaReviewStatus } from "../../api/hpa-review.ts";
import { ownersFor } from "../../cluster/health-object.ts";
import type { Api } from "../../kube/client.ts";
import { explainFailure, hasCode } from "../../kube/errors.ts";
import { apiPathOf } from "../../kube/resource.ts";
import type { Obstacle } from "../../tuning/model/obstacle.ts";
import type { Subject } from "../../tuning/model/subject.ts";

export class Publisher {
  published = 0;
  /** Each is reported once. */
  readonly failures = new Set<string>();
  readonly #api: Api;
  readonly #onFailure: (message: string) => void;

  constructor(api: Api, onFailure: (message: string) => void) {
    this.#api = api;
    this.#onFailure = onFailure;
  }

  /** In one write, so that no review is ever half there. One that is refused does not stop the others. */
  async publish({ hpa, owners }: Subject, status: HpaReviewStatus, obstacle?: Obstacle): Promise<void> {
    // A failed query says nothing about the HPA, so its last review is kept.
    if (obstacle?.kind === "StoreFailure") return;
    const { namespace, name } = hpa;
    const { apiVersion, kind } = HPA_REVIEW;
    const metadata = { namespace, name, ownerReferences: ownersFor(hpa, owners.scaledObject) };
    try {
      await this.#api.request({
        method: "PATCH",
        path: apiPathOf(HPA_REVIEW, { namespace, name }),
        query: { fieldManager: "hpa-health", force: "true" },
        contentType: "application/apply-patch+yaml",
        body: { apiVersion, kind, metadata, status },
      });
      this.published++;
    } catch (error) {
      const cause = hasCode(error, 404)
        ? "the namespace has gone, or the CRD is not installed: run kubectl apply -f crds/"
        : explainFailure(error);
      const message = `cannot write an HpaReview in namespace "${namespace}": ${cause}`;
      if (!this.failures.has(message)) this.#onFailure(message);
      this.failures.add(message);
    }
  }
}
