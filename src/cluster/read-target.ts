import type { Hpa } from "../autoscaling/objects.ts";
import type { TargetLookup } from "../diagnosis/snapshot.ts";
import type { Api } from "../kube/client.ts";
import type { Discovery } from "../kube/discovery.ts";
import { hasCode, stableCause } from "../kube/errors.ts";
import { isPathSegment, type KubeObject, apiPathOf } from "../kube/resource.ts";
import { KINDS } from "./kinds.ts";
import { projectScale, projectWorkload } from "./project/workload.ts";
import { READ_TIMEOUT_MS } from "./read-evidence.ts";
import { namesKind } from "./target-ref.ts";

/** Looks up a target of a kind that is not cached, as the controller does. A failed read is `unreadable`. */
export function readTarget(api: Api, discovery: Discovery, hpa: Hpa): Promise<TargetLookup> {
  return findTarget(api, discovery, hpa).catch((error: unknown) => ({
    state: "unreadable",
    cause: stableCause(error),
  }));
}

/** As `readTarget`, but a failed read throws. */
export async function findTarget(api: Api, discovery: Discovery, { namespace, targetRef }: Hpa): Promise<TargetLookup> {
  const { group, name } = targetRef;
  const versions = (await discovery.kindsOf(group)).filter(({ kind }) => namesKind(targetRef.kind, kind));
  if (versions.length === 0) return { state: "unknown-kind" };
  const served = versions.find(({ scalable }) => scalable);
  if (!served) return { state: "not-scalable" };
  if (!isPathSegment(name)) return { state: "absent" };

  // A ReplicaSet holds all that its Scale does, and its owner and template besides.
  const whole = group === KINDS.ReplicaSet.group && served.plural === KINDS.ReplicaSet.plural;
  const path = apiPathOf(served, { namespace, name, subresource: whole ? undefined : "scale" });
  try {
    const object = await api.request<KubeObject>({ path, timeoutMs: READ_TIMEOUT_MS });
    return { state: "found", value: whole ? projectWorkload(object, served) : projectScale(object, served) };
  } catch (error) {
    if (hasCode(error, 404)) return { state: "absent" };
    throw error;
  }
}
