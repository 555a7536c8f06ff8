// The nightly review of each HPA, for the commands that show it or start from it.
import * as v from "valibot";
import { type HpaReviewStatus, REVIEW_STATUS } from "../../api/hpa-review.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { keyOf, kindAndName } from "../../common/object-key.ts";
import type { Api } from "../../kube/client.ts";
import { hasCode, stableCause } from "../../kube/errors.ts";
import { listEach } from "../../kube/list.ts";
import { type KubeObject, apiPathOf } from "../../kube/resource.ts";
import type { HpaResult } from "./check.ts";

type RawReview = KubeObject & { readonly status?: unknown };

/** The notes are whole sentences on what could not be read. A cluster without the CRD simply has no reviews. */
export async function withReviews(
  api: Api,
  namespaces: readonly string[],
  results: readonly HpaResult[],
): Promise<{ results: HpaResult[]; notes: string[] }> {
  const [statuses, notes] = [new Map<string, HpaReviewStatus>(), new Set<string>()];
  const add = ({ metadata = {}, status }: RawReview): void => {
    const { success, output } = v.safeParse(REVIEW_STATUS, status);
    if (success) statuses.set(keyOf(metadata), output);
    else notes.add(`HpaReview ${keyOf(metadata)} is not as tune --publish writes it, and is left out.`);
  };
  for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
    const request = { path: apiPathOf(KINDS.HpaReview, { namespace }), unread: ["managedFields"] };
    await listEach(api, request, add).catch((error: unknown) => {
      if (!hasCode(error, 404)) notes.add(`Could not read HpaReviews: ${stableCause(error)}.`);
    });
  }
  return { results: results.map((result) => withReview(result, statuses)), notes: [...notes] };
}

/** That of an earlier target says nothing of this one. */
function withReview(result: HpaResult, statuses: ReadonlyMap<string, HpaReviewStatus>): HpaResult {
  const { hpa } = result.snapshot;
  const review = statuses.get(keyOf(hpa));
  return review && kindAndName(review.target) === kindAndName(hpa.targetRef) ? { ...result, review } : result;
}
