import { groupBy } from "../../common/group-by.ts";
import { isHpa, type Manifest, textOf, valueAt } from "../files/manifests.ts";

export type NamespacedManifest = Manifest & { readonly namespace: string };

/** The namespace of objects that name none, when no flag gives it. */
export function impliedNamespace(manifests: readonly Manifest[]): string {
  const keyOf = (kind: unknown, name: unknown): string => `${textOf(kind).toLowerCase()}/${textOf(name)}`;
  const byName = groupBy(manifests, ({ kind, name }) => keyOf(kind, name));
  // Many charts write the release's namespace on some objects only. An HPA and its target must share one, so where
  // just one of the two names it, that is where the chart is going.
  const hints = manifests.filter(isHpa).flatMap(({ body, namespace }) => {
    const ref = valueAt(body, "spec", "scaleTargetRef");
    const targets = byName.get(keyOf(valueAt(ref, "kind"), valueAt(ref, "name"))) ?? [];
    const ofTargets = targets.map((target) => target.namespace);
    if (ofTargets.includes(namespace)) return [];
    return namespace === undefined ? ofTargets : ofTargets.includes(undefined) ? [namespace] : [];
  });
  return (new Set(hints).size === 1 ? hints[0] : undefined) ?? "default";
}
