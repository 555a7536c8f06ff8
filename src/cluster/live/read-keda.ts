// What a single check reads of KEDA beyond the objects that it judges.
import { adapterAnswerOf } from "../../autoscaling/keda.ts";
import type { Selector } from "../../autoscaling/objects.ts";
import { isKeda } from "../../autoscaling/owners.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { ClusterCache } from "../cache.ts";
import { KINDS, type ListScope } from "../kinds.ts";
import type { Input } from "../../diagnosis/snapshot.ts";
import type { Api } from "../../kube/client.ts";
import { stableCause } from "../../kube/errors.ts";
import { listEach } from "../../kube/list.ts";
import { apiPathOf } from "../../kube/resource.ts";
import { listKind } from "./read-cluster.ts";

/**
 * Whether keda-operator answers for no HPA. One serves the whole cluster, so unless an HPA in `cache` has an answer, those
 * of the other namespaces are read too.
 */
export async function readKedaSilence(
  api: Api,
  cache: ClusterCache,
  scopes: readonly ListScope[],
): Promise<Input<boolean>> {
  const hpas = cache.hpas().filter(isKeda);
  if (scopes.includes(undefined) || hpas.length === 0 || hpas.some((hpa) => adapterAnswerOf(hpa) === "answered")) {
    return { state: "found", value: cache.kedaSilent };
  }
  const all = new ClusterCache();
  try {
    await Promise.all([
      listEach(api, { path: apiPathOf(KINDS.HorizontalPodAutoscaler) }, (hpa) =>
        all.put("HorizontalPodAutoscaler", hpa),
      ),
      listKind(all, api, "ScaledObject", [undefined]),
    ]);
    return { state: "found", value: all.kedaSilent };
  } catch (error) {
    return { state: "unreadable", cause: stableCause(error) };
  }
}

/** The names of the ScaledJobs. A cluster may lack the kind or not let us read it, and no verdict depends on it. */
export async function readScaledJobs(api: Api, scopes: readonly ListScope[], selector: Selector): Promise<string[]> {
  const names: string[] = [];
  const query = { labelSelector: formatSelector(selector) };
  await Promise.allSettled(
    scopes.map((namespace) =>
      listEach(api, { path: apiPathOf(KINDS.ScaledJob, { namespace }), query }, ({ metadata }) =>
        names.push(metadata?.name ?? ""),
      ),
    ),
  );
  return names;
}
