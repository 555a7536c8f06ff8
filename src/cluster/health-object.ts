import { HPA_HEALTH, type HpaHealth } from "../api/hpa-health.ts";
import { SCALED_OBJECT } from "../autoscaling/keda.ts";
import type { Hpa, Labels } from "../autoscaling/objects.ts";
import type { ScaledObject } from "../autoscaling/owners.ts";
import { isLabelKey } from "../autoscaling/selector.ts";
import { type Snapshot, valueOf } from "../diagnosis/snapshot.ts";
import type { KubeObject } from "../kube/resource.ts";

/** Keeps Argo CD from refreshing an application each time that a status changes. */
export const QUIET_ANNOTATION = "argocd.argoproj.io/ignore-resource-updates";

/** Names the labels that were copied, so that they can be told from anyone else's and removed. */
const COPIED_ANNOTATION = "hpahealth.dev/copied-labels";

/** A value is null if somebody has removed that label. */
export type CopiedLabels = Readonly<Record<string, string | null>>;

export function copiedLabelsOn({ metadata }: KubeObject): CopiedLabels | undefined {
  const keys = metadata?.annotations?.[COPIED_ANNOTATION]?.split(",").filter(isLabelKey);
  return keys && Object.fromEntries(keys.map((key) => [key, metadata?.labels?.[key] ?? null]));
}

/** The labels and the owner that an HpaHealth takes from the objects around its HPA. */
export interface HealthMetadata {
  /** The labels to copy. */
  readonly labels?: Labels;
  readonly scaledObject?: Pick<ScaledObject, "name" | "uid">;
}

export function healthMetadataOf(snapshot: Snapshot): HealthMetadata {
  const scaledObject = valueOf(snapshot.owners?.scaledObject);
  return {
    labels: labelsToCopy(snapshot),
    scaledObject: scaledObject && { name: scaledObject.name, uid: scaledObject.uid },
  };
}

/** Each from the HPA, else from its target. The cache keeps only the labels that are to be copied. */
function labelsToCopy({ hpa, target, owners }: Snapshot): Labels | undefined {
  const [ofTarget, ofRollout] = [valueOf(target)?.labels, valueOf(owners?.rollout)?.labels];
  return (hpa.labels ?? ofTarget ?? ofRollout) && { ...ofRollout, ...ofTarget, ...hpa.labels };
}

/**
 * An HPA's HpaHealth without its status, or with `before` a merge patch for it. It gets only the labels that were asked
 * for, since GitOps tools would claim and prune it if it had theirs.
 */
export function healthObjectFor(
  hpa: Hpa,
  { labels, scaledObject }: HealthMetadata = {},
  before?: CopiedLabels,
): HpaHealth {
  const { namespace, name } = hpa;
  const removals = before && Object.fromEntries(Object.keys(before).map((key) => [key, null]));
  const copied = labels ? Object.keys(labels).join() : before && null;
  return {
    apiVersion: HPA_HEALTH.apiVersion,
    kind: HPA_HEALTH.kind,
    metadata: {
      namespace,
      name,
      labels: (labels ?? removals) && { ...removals, ...labels },
      annotations: { [QUIET_ANNOTATION]: "true", [COPIED_ANNOTATION]: copied },
      ownerReferences: ownersFor(hpa, scaledObject),
    },
  };
}

/** The ownerReferences of an HPA's HpaHealth and HpaReview. */
export function ownersFor(
  hpa: Hpa,
  scaledObject: HealthMetadata["scaledObject"],
): HpaHealth["metadata"]["ownerReferences"] {
  const { apiVersion, kind } = SCALED_OBJECT;
  return [
    ...(hpa.standIn ? [] : [{ ...referenceTo(hpa), controller: true }]),
    // The garbage collector spares an object while any of its owners is there, so the history outlasts a pause.
    ...(scaledObject ? [{ apiVersion, kind, name: scaledObject.name, uid: scaledObject.uid }] : []),
  ];
}

/** The HPA or, for a stand-in, its ScaledObject. */
export function referenceTo({
  name,
  uid,
  standIn,
  owner,
}: Hpa): Record<"apiVersion" | "kind" | "name" | "uid", string> {
  return standIn && owner
    ? { apiVersion: SCALED_OBJECT.apiVersion, kind: owner.kind, name: owner.name, uid }
    : { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", name, uid };
}
