// Applies new requests to the object that holds the target's pod template.
import type { Container, PodSpec } from "../autoscaling/objects.ts";
import { PRIMARY_SUFFIX, type Rollout } from "../autoscaling/owners.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { mappingOf } from "../common/mapping.ts";
import { named } from "../common/phrases.ts";
import { exactQuantity } from "../common/quantity.ts";
import { type Change, type Field, type ObjectRef, pathOf, refOf } from "./change.ts";
import {
  type Autoscaled,
  type Remedy,
  type ResourcesEdit,
  type Revision,
  reviseObject,
  type SizedRequest,
} from "./edit.ts";
import { fieldAt, pathOfPointer, withAssignments } from "./fields.ts";
import { type Override, overrideNote } from "./overrides.ts";

const POD_SPEC = ["spec", "template", "spec"];

/** The object in which the target's pod template is written, if we know its shape, and a note where that is not the target. */
export function templateHolderOf({ target, owners, hpa }: Autoscaled): { holder?: ObjectRef; note?: string } {
  if (!target) return {};
  const { owner } = target;
  if (owner?.kind === "Canary") {
    const original = { kind: target.kind, name: target.name.slice(0, -PRIMARY_SUFFIX.length) };
    return {
      holder: refOf(original),
      note: `Flagger copies this pod template from ${named(original)}: change it there. It takes effect at the next promotion.`,
    };
  }
  if (owner) {
    const source = hpa.knative?.service === undefined ? named(owner) : `Knative Service "${hpa.knative.service}"`;
    return { note: `${named(target)} is generated: change its pod template in ${source}, or that will be undone.` };
  }
  if (owners.rollout?.workloadRef !== undefined) {
    const holder = { kind: "Deployment", name: owners.rollout.workloadRef };
    return { holder: refOf(holder), note: `${named(target)} takes its pod template from ${named(holder)}.` };
  }
  return { holder: owners.rollout || target.group === "apps" ? refOf(target) : undefined };
}

export function editTemplate(autoscaled: Autoscaled, edit: ResourcesEdit): Remedy {
  const override = overrideAmong(autoscaled, edit);
  if (override) return { note: overrideNote(override) };
  const { requests } = edit;
  const { holder, note } = templateHolderOf(autoscaled);
  if (!holder || !requests) return { note };
  const { rollout } = autoscaled.owners;
  if (rollout && holder.kind === "Rollout") return { note, revision: reviseRollout(rollout, requests) };
  const changes = requests.map((request) => requestChange(autoscaled, request));
  return { note, revision: reviseObject(holder, changes) };
}

/** An edit that has no numbers yet is about the requests that the HPA measures. */
function overrideAmong({ overrides, hpa }: Autoscaled, { requests, containers }: ResourcesEdit): Override | undefined {
  return overrides?.find(({ container, resource }) =>
    requests
      ? requests.some((request) => request.container?.name === container && request.resource === resource)
      : containers.some((name) => name === container) && hpa.metrics.some((metric) => isResource(metric, resource)),
  );
}

function requestChange({ target, pod }: Autoscaled, request: SizedRequest): Omit<Change, "object"> {
  const { container, resource, quantity: to, annotation } = request;
  if (annotation !== undefined) {
    const field = ["spec", "template", "metadata", "annotations", annotation];
    return { field, from: fieldAt(target?.asWritten, field), to };
  }
  const spec = target?.template?.spec ?? pod;
  const present = container
    ? spec?.containers.find(({ name }) => name === container.name)?.requests
    : spec?.podRequests;
  const amount = present?.[resource];
  return {
    field: [...(container ? containerField(spec, container) : POD_SPEC), "resources", "requests", resource],
    from: amount === undefined ? undefined : exactQuantity(amount, resource),
    to,
  };
}

export function containerField(spec: PodSpec | undefined, { name, role }: Pick<Container, "name" | "role">): Field {
  const isRegular = role === "regular";
  const listed = spec?.containers.filter((other) => (other.role === "regular") === isRegular) ?? [];
  const index = Math.max(
    0,
    listed.findIndex((other) => other.name === name),
  );
  return [...POD_SPEC, isRegular ? "containers" : "initContainers", { index, match: { name } }];
}

function reviseRollout(rollout: Rollout, requests: readonly SizedRequest[]): Revision | undefined {
  const known = rollout.containers.map(({ name, path, resources }) => ({
    path: pathOfPointer(path),
    to: { name, resources },
  }));
  const present = mappingOf(withAssignments({}, known));
  const changes = requests.map(({ container, resource, quantity }) => {
    const [list, index] = known.find(({ to }) => to.name === container?.name)?.path.slice(-2) ?? [];
    if (!container || typeof index !== "number") return undefined;
    const item = { index, match: { name: container.name } };
    const field = [...POD_SPEC, String(list), item, "resources", "requests", resource];
    return { field, from: fieldAt(present, pathOf(field)), to: quantity };
  });
  return changes.every((change) => change !== undefined)
    ? reviseObject(rollout, changes, mappingOf(present.spec))
    : undefined;
}
