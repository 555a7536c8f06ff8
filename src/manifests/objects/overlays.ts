// Which findings a kustomization puts in doubt, by renaming or patching what they rest on.
import type { FindingReason } from "../../api/reasons.ts";
import { namesKind } from "../../cluster/target-ref.ts";
import { named } from "../../common/phrases.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import type { Build, Layer } from "./kustomizations.ts";
import type { Change, Field } from "./kustomize-changes.ts";
import type { Manifest } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import type { FileInput } from "./read-input.ts";
import { buildFirst } from "../files/render-advice.ts";

function under(path: string, ...keys: string[]): Field[] {
  return keys.map((key) => `${path}.${key}`.split("."));
}

// No two kinds use one of these fields for different things, so they need not say whose they are.
const REFERENCE = under("spec", "scaleTargetRef");
const METRICS = [...REFERENCE, ...under("spec", "metrics", "targetCPUUtilizationPercentage", "triggers")];
const BOUNDS = under("spec", "minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount", "idleReplicaCount");
const SCALING = [...METRICS, ...BOUNDS, ...under("spec", "behavior", "advanced")];
const LABELS = under("spec", "selector", "template.metadata.labels", "jobTemplate.spec.template.metadata.labels");
const REQUESTS = [
  ...METRICS,
  ...under("spec.template.spec", "resources", "containers.resources", "initContainers.resources"),
  ...under("spec", "limits"),
];

/** Any other reason rests on SCALING. */
const RESTS_ON: Readonly<Record<string, readonly Field[] | undefined>> = {
  TargetNotFound: REFERENCE,
  TargetNotScalable: REFERENCE,
  RemovedAPIVersion: [["apiVersion"]],
  ReplicasInManifest: under("spec", "replicas"),
  MissingRequest: REQUESTS,
  ZeroRequest: REQUESTS,
  ThresholdUnreachable: REQUESTS,
  ContainerNotFound: [...METRICS, ...under("spec.template.spec", "containers.name", "initContainers.name")],
  ConflictingAutoscalers: [...REFERENCE, ...LABELS],
  ForeignPods: [...LABELS, ...under("spec", "ttlSecondsAfterFinished")],
  DisruptionBlockedAtMin: [...BOUNDS, ...LABELS, ...under("spec", "minAvailable", "maxUnavailable")],
  VerticalConflict: [...METRICS, ...under("spec", "targetRef", "updatePolicy", "resourcePolicy")],
  SingleNodeVolume: [...BOUNDS, ...under("spec", "accessModes", "template.spec.volumes")],
} satisfies Partial<Record<FindingReason, unknown>>;

/** These need two objects to meet, which a new name, namespace or label on one of them prevents. */
const OF_TWO_OBJECTS: ReadonlySet<string> = new Set<FindingReason>(["ConflictingAutoscalers", "ForeignPods"]);

/** Where kustomize carries a new name into an HPA's reference by itself. */
const FOLLOWED_KINDS = ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"];

/** An HPA, where it is written. */
interface Autoscaler {
  readonly manifest: NamespacedManifest;
  readonly hpa: Hpa;
}

/** Says what a layer does to put something in doubt, as in "patches Deployment "web"". */
type Cause = (layer: Layer, build: Build) => string | undefined;

/** Why a finding cannot be told. `around` are the objects that the diagnosis saw. */
export function overlayDoubt(
  input: FileInput,
  own: Autoscaler,
  around: readonly Manifest[],
  reason: string,
): string | undefined {
  const fields = RESTS_ON[reason] ?? SCALING;
  const causes = [patches(around, fields)];
  if (OF_TWO_OBJECTS.has(reason)) causes.push(separates(around));
  if (reason === "TargetNotFound") causes.push(suppliesTarget(input, own));
  if (fields === REQUESTS) causes.push(joins(own.manifest, input.index.all("", "LimitRange")));
  return inEveryBuild(input, own.manifest, causes);
}

/** Why a field that is wrong as it stands may be right once it is built. */
export function patchDoubt(input: FileInput, manifest: Manifest, field: Field): string | undefined {
  return inEveryBuild(input, manifest, [patches([manifest], [field])]);
}

/** Why a reference that is sound as it stands may name nothing once it is built. */
export function referenceDoubt(input: FileInput, manifest: Manifest, workload: Manifest): string | undefined {
  if (!manifest.generatedFrom && FOLLOWED_KINDS.includes(workload.kind)) return undefined;
  const renames: Cause = (layer) =>
    layer.affixes.length > 0 && layer.covers(workload.file)
      ? `renames ${named(workload)}, and kustomize does not follow this kind of reference by itself`
      : undefined;
  const isSeenTo = (build: Build): boolean =>
    build.layers.some((layer) => layer.hasConfigurations || patches([manifest], REFERENCE)(layer, build));
  const builds = input.kustomizations.buildsOf(manifest.file).filter((build) => !isSeenTo(build));
  return builds.map((build) => doubtIn(build, [renames])).find(Boolean);
}

/** One build that leaves the objects as they are is enough for a finding to stand. */
function inEveryBuild({ kustomizations }: FileInput, { file }: Manifest, causes: readonly Cause[]): string | undefined {
  const [first, ...others] = kustomizations.buildsOf(file);
  return first && others.every((build) => doubtIn(build, causes)) ? doubtIn(first, causes) : undefined;
}

function doubtIn(build: Build, causes: readonly Cause[]): string | undefined {
  for (const layer of build.layers) {
    const deed = causes.map((cause) => cause(layer, build)).find(Boolean);
    if (deed) return `${layer.file} ${deed}. ${buildFirst(build.file)}`;
  }
  return undefined;
}

function patches(objects: readonly Manifest[], fields: readonly Field[]): Cause {
  const written = objects.map((object) => object.generatedFrom ?? object);
  return (layer, build) => {
    const isAltered = (object: Manifest, change: Change): boolean =>
      selects(change, object, build) && fields.some((field) => change.alters(object.body, field));
    const patched = written.find((one) => layer.covers(one.file) && layer.changes.some((c) => isAltered(one, c)));
    return patched && `patches ${named(patched)}`;
  };
}

function selects({ kind, name }: Change, object: Manifest, build: Build): boolean {
  const isOpen = (written: string): boolean => !/^[\w.-]+$/.test(written);
  const isNamed = name === object.name || build.layers.some((layer) => mayRename(layer, object, name));
  return (isOpen(kind) || kind === object.kind) && (isOpen(name) || isNamed);
}

function mayRename(layer: Layer, object: Manifest, to: string): boolean {
  return to.includes(object.name) && layer.affixes.some((affix) => to.includes(affix)) && layer.covers(object.file);
}

function separates(objects: readonly Manifest[]): Cause {
  const parties = objects.filter(({ body, kind }) => kind !== "ResourceQuota" && kind !== "LimitRange" && body.spec);
  return (layer) => {
    if (layer.affixes.length === 0 && !layer.namespace && !layer.relabels) return undefined;
    const covered = parties.filter(({ file }) => layer.covers(file));
    return covered[0] && covered.length < parties.length
      ? `gives ${named(covered[0])} another name, namespace or label`
      : undefined;
  };
}

function suppliesTarget({ index }: FileInput, { manifest, hpa: { targetRef } }: Autoscaler): Cause {
  const workloads = index.all(targetRef.group, targetRef.kind).filter(({ kind }) => namesKind(targetRef.kind, kind));
  const namesakes = workloads.filter(({ name }) => name === targetRef.name);
  const causes = [joins(manifest, namesakes), patches(workloads, under("metadata", "name", "namespace"))];
  return (layer, build) => {
    const renamed = workloads.find((workload) => mayRename(layer, workload, targetRef.name));
    return renamed ? `renames ${named(renamed)}` : causes.map((cause) => cause(layer, build)).find(Boolean);
  };
}

/** The HPA and one of the others are written in two namespaces, and end up in one. */
function joins(own: NamespacedManifest, others: readonly NamespacedManifest[]): Cause {
  return (layer) => {
    const endsUpIn = (one: NamespacedManifest): string => (layer.covers(one.file) && layer.namespace) || one.namespace;
    const joined = others.find((other) => other.namespace !== own.namespace && endsUpIn(other) === endsUpIn(own));
    return joined && `puts it in one namespace with ${named(joined)}`;
  };
}
