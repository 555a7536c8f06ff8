// What discovery and `/scale` would say of a target, as far as files can tell.
import type { Hpa } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { projectWorkload } from "../../cluster/project/workload.ts";
import { namesKind } from "../../cluster/target-ref.ts";
import { FileError, formatPlace, orFileError } from "../../common/place.ts";
import type { TargetLookup } from "../../diagnosis/snapshot.ts";
import { conform, Unrendered } from "../validate/conform.ts";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { blaming, inNamespace, ManifestIndex, NOT_IN_INPUT } from "./manifest-index.ts";
import { areAlternatives, isLive, type Manifest, scopePathOf, textOf, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import type { FileInput } from "./read-input.ts";
import { fillInFirst } from "../files/render-advice.ts";
import { WORKLOAD } from "../validate/schemas.ts";

/** The groups of Kubernetes' own workloads, with the kinds that a reference could mean. */
const BUILT_IN = new Map([
  ["apps", { scalable: ["Deployment", "StatefulSet", "ReplicaSet"], others: ["DaemonSet"] }],
  ["", { scalable: ["ReplicationController"], others: ["Pod", "Service"] }],
  ["batch", { scalable: [], others: ["Job", "CronJob"] }],
  ["extensions", { scalable: [], others: [] }],
]);

export interface FileTarget {
  readonly lookup: TargetLookup;
  readonly manifest?: NamespacedManifest;
  /** As the API server would store it, where it has the usual form. */
  readonly body?: object;
}

export function lookUpTarget(input: FileInput, manifest: NamespacedManifest, hpa: Hpa): FileTarget {
  const { index } = input;
  const { group, kind, name } = hpa.targetRef;
  const object = index.find({ ...hpa.targetRef, namespace: hpa.namespace }, manifest);
  const variable = [group, kind, name, textOf(valueAt(manifest.body, "spec", "scaleTargetRef", "apiVersion"))].find(
    hasPlaceholder,
  );
  if (!object && variable) return unreadable(`${variable} is not filled in. ${fillInFirst(manifest, variable)}`);

  const builtIn = BUILT_IN.get(group);
  const isMeant = (candidate: string): boolean => namesKind(kind, candidate);
  if (builtIn?.others.some(isMeant)) return { lookup: { state: "not-scalable" } };
  if (builtIn && !builtIn.scalable.some(isMeant)) return { lookup: { state: "unknown-kind" } };
  const scale = builtIn ? undefined : scaleOfDefinition(index, group, kind);
  if (scale === "none") return { lookup: { state: "not-scalable" } };
  if (object && !isMeant(object.kind)) return { lookup: { state: "unknown-kind" } };
  if (!object) {
    const doubt = whyItMayExist(input, manifest, hpa);
    return doubt ? unreadable(doubt) : { lookup: { state: "absent" } };
  }
  const needsPods = isLive(manifest) || hpa.metrics.some((metric) => isResource(metric));
  const target = readTarget(index, object, needsPods);
  if (scale !== "without-selector" || target.lookup.state !== "found") return target;
  return { ...target, lookup: { state: "found", value: { ...target.lookup.value, selector: "missing" } } };
}

function readTarget(index: ManifestIndex, object: NamespacedManifest, needsPods: boolean): FileTarget {
  const read = orFileError(() => {
    const body = inNamespace(conform({ ...object, body: asWorkload(index, object) }, WORKLOAD), object);
    return { body, value: blaming(object, () => projectWorkload(body, object)) };
  });
  if (!(read instanceof FileError)) {
    return { lookup: { state: "found", value: read.value }, manifest: object, body: read.body };
  }
  if (BUILT_IN.has(object.group) || (needsPods && read instanceof Unrendered)) return unreadable(read.message);
  // A custom resource may have any shape, so an unusual one is not an error. Only a resource metric depends on the pods' spec.
  if (needsPods) return unreadable("it has no selector and pod template of the usual form");
  const replicas = valueAt(object.body, "spec", "replicas");
  const bare = projectWorkload(
    inNamespace({ spec: { replicas: typeof replicas === "number" ? replicas : 1 } }, object),
    object,
  );
  return { lookup: { state: "found", value: { ...bare, selector: "unknown" } }, manifest: object };
}

function unreadable(cause: string): FileTarget {
  return { lookup: { state: "unreadable", cause } };
}

/** A target that the input lacks is absent only if nothing suggests that it comes from elsewhere. */
function whyItMayExist(
  input: FileInput,
  manifest: NamespacedManifest,
  { namespace, targetRef }: Hpa,
): string | undefined {
  const { index, skipped } = input;
  const { group, kind, name } = targetRef;
  const unread = skipped.find((one) => one.mayHold({ kind, name, namespace, scope: scopePathOf(manifest) }));
  if (unread) return `it may come from ${unread.file}, which was skipped`;
  const all = index.all(group, kind);
  if (all.length === 0) return NOT_IN_INPUT.cause;
  if (isLive(manifest)) return undefined;

  const mayMove = ({ body }: Manifest): boolean => {
    const written = textOf(valueAt(body, "metadata", "namespace"));
    return written === "" || hasPlaceholder(written);
  };
  const sameNamed = all.find(
    (object) => object.name === name && !areAlternatives(object, manifest) && (mayMove(object) || mayMove(manifest)),
  );
  if (sameNamed)
    return `whether the one at ${formatPlace(sameNamed.place)} is in its namespace depends on how they are applied`;
  const others = index.namesIn(group, kind, namespace);
  if (others.length === 0) return `the input holds no ${kind} in namespace "${namespace}"`;
  const variable = others.find((other) => hasPlaceholder(other.name.replace("RELEASE-NAME", "")));
  return variable && `it may be the one that is called ${variable.name}`;
}

/** The object that holds a target's pod template: an Argo Rollout may borrow a Deployment's. */
export function templateHolder(index: ManifestIndex, object: NamespacedManifest): NamespacedManifest {
  const field = (name: string): string => textOf(valueAt(object.body, "spec", "workloadRef", name));
  const reference = { group: apiGroupOf(field("apiVersion")), kind: field("kind"), name: field("name") };
  return index.find({ ...reference, namespace: object.namespace }, object) ?? object;
}

function asWorkload(index: ManifestIndex, object: NamespacedManifest): Mapping {
  if (object.group === "apps") return object.body;
  const holder = templateHolder(index, object).body;
  const template = valueAt(holder, "spec", "template");
  const written = valueAt(object.body, "spec", "selector") ?? valueAt(holder, "spec", "selector");
  // ReplicationControllers and kinds like them take plain labels, by default those of the template.
  const isPlain = !isMapping(written) || !("matchLabels" in written || "matchExpressions" in written);
  const labels = written ?? valueAt(template, "metadata", "labels");
  const selector = isPlain ? labels && { matchLabels: labels } : written;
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
