// What discovery and `/scale` would say of a target, as far as files can tell.
import type { Hpa } from "../../autoscaling/objects.ts";
import { groupOf } from "../../cluster/project/common.ts";
import { projectWorkload } from "../../cluster/project/workload.ts";
import { namesKind } from "../../cluster/target-ref.ts";
import { UsageError } from "../../common/errors.ts";
import type { TargetLookup } from "../../diagnosis/snapshot.ts";
import { conform } from "./conform.ts";
import { isMapping, type Mapping } from "./documents.ts";
import { blaming, inNamespace, type ManifestIndex, NOT_IN_INPUT } from "./manifest-index.ts";
import { textOf, valueAt } from "./manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { WORKLOAD } from "./schemas.ts";

/** The groups of Kubernetes' own workloads, with the kinds that a reference could mean. */
const BUILT_IN = new Map([
  ["apps", { scalable: ["Deployment", "StatefulSet", "ReplicaSet"], others: ["DaemonSet"] }],
  ["", { scalable: ["ReplicationController"], others: ["Pod", "Service"] }],
  ["batch", { scalable: [], others: ["Job", "CronJob"] }],
  ["extensions", { scalable: [], others: [] }],
]);

/** For the kinds that a ClusterCache does not hold. */
export function lookUpTarget(index: ManifestIndex, { namespace, targetRef: { group, kind, name } }: Hpa): TargetLookup {
  const builtIn = BUILT_IN.get(group);
  const isMeant = (candidate: string): boolean => namesKind(kind, candidate);
  if (builtIn?.others.some(isMeant)) return { state: "not-scalable" };
  if (builtIn && !builtIn.scalable.some(isMeant)) return { state: "unknown-kind" };
  const scale = scaleOfDefinition(index, group, kind);
  if (scale === "none") return { state: "not-scalable" };

  const [any] = index.all(group, kind);
  if (!any) return NOT_IN_INPUT;
  if (!isMeant(any.kind)) return { state: "unknown-kind" };
  const object = index.find(group, kind, namespace, name);
  if (!object) return { state: "absent" };
  try {
    const body = conform({ ...object, body: asWorkload(index, object) }, WORKLOAD);
    const value = blaming(object, () => projectWorkload(inNamespace(body, object), object));
    return { state: "found", value: scale === "without-selector" ? { ...value, selector: "missing" } : value };
  } catch (error) {
    // A custom resource may have any shape, so another one is no mistake.
    if (builtIn || !(error instanceof UsageError)) throw error;
    return { state: "unreadable", cause: "it has no selector and pod template of the usual form" };
  }
}

/** The object that holds a target's pod template: an Argo Rollout may borrow a Deployment's. */
export function templateHolder(index: ManifestIndex, object: NamespacedManifest): NamespacedManifest {
  const field = (name: string): string => textOf(valueAt(object.body, "spec", "workloadRef", name));
  return index.find(groupOf(field("apiVersion")), field("kind"), object.namespace, field("name")) ?? object;
}

function asWorkload(index: ManifestIndex, object: NamespacedManifest): Mapping {
  const holder = templateHolder(index, object).body;
  const template = valueAt(holder, "spec", "template");
  const written = valueAt(object.body, "spec", "selector") ?? valueAt(holder, "spec", "selector");
  // ReplicationControllers and their imitators take plain labels, by default those of the template.
  const isPlain = !isMapping(written) || !("matchLabels" in written || "matchExpressions" in written);
  const labels = written ?? valueAt(template, "metadata", "labels");
  const selector = isPlain && object.group !== "apps" ? labels && { matchLabels: labels } : written;
  return { ...object.body, spec: { replicas: valueAt(object.body, "spec", "replicas"), selector, template } };
}

function scaleOfDefinition(index: ManifestIndex, group: string, kind: string): "none" | "without-selector" | undefined {
  const definition = index
    .all("apiextensions.k8s.io", "CustomResourceDefinition")
    .find(({ body }) => valueAt(body, "spec", "group") === group && valueAt(body, "spec", "names", "kind") === kind);
  const versions = valueAt(definition?.body, "spec", "versions");
  if (!Array.isArray(versions)) return undefined;
  const scale = versions.map((version) => valueAt(version, "subresources", "scale")).find(isMapping);
  if (!scale) return "none";
  return scale.labelSelectorPath ? undefined : "without-selector";
}
