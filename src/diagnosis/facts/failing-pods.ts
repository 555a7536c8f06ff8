// What sets the pods that fail apart from those that serve.
import type { Pod } from "../../autoscaling/objects.ts";
import { earliest } from "../../common/times.ts";
import { exclusiveRevision, exclusiveTrait, revisionOf } from "./pods.ts";

/** Which pods fail: all of a revision, only some that came after one that serves, or just some. */
export type Extent = "revision" | "added" | "some";

export function extentOf(failing: readonly Pod[], serving: readonly Pod[]): Extent {
  const revisions = new Set(failing.map(revisionOf));
  const firstServing = earliest(serving.filter((pod) => revisions.has(revisionOf(pod))).map((pod) => pod.createdAt));
  if (firstServing === undefined) return "revision";
  return failing.every(({ createdAt }) => createdAt > firstServing) ? "added" : "some";
}

/**
 * Says whether scaling may have caused the failure. `haveRun` means that the containers ran before they failed, and so
 * may have exhausted a shared resource.
 */
export function notesOnHpaRole(extent: Extent, haveRun: boolean): string[] {
  if (extent === "revision") return ["The HPA is not the cause."];
  if (extent === "some" || !haveRun) return [];
  return [
    "Only pods that were added fail, so something that they share may have run out, such as a database's connections. If so, lower maxReplicas to what it can support.",
  ];
}

/**
 * The revision, or else the node, that all failing pods have and no serving pod has. A node counts only for several
 * pods.
 */
export function sharedBy(failing: readonly Pod[], serving: readonly Pod[]): string | undefined {
  if (serving.length === 0) return undefined;
  const revision = exclusiveRevision(failing, serving);
  if (revision) return `of ${revision}`;
  const node = failing.length > 1 ? exclusiveTrait(failing, serving, (pod) => pod.node) : undefined;
  return node && `on node "${node}"`;
}

export function sharedTraitText(shared: string | undefined): string {
  return shared === undefined ? "" : `; only pods ${shared} fail`;
}
