// Puts new requests to the object that holds the target's pod template.
import type { Patch } from "../api/hpa-health.ts";
import type { Container } from "../autoscaling/objects.ts";
import { PRIMARY_SUFFIX, type Rollout } from "../autoscaling/owners.ts";
import { groupBy } from "../common/group-by.ts";
import { named } from "../common/phrases.ts";
import { type Autoscaled, patchOf, type Remedy, type ResourcesEdit, type SizedRequest } from "./edit.ts";

export function editTemplate({ target, owners: { rollout }, hpa }: Autoscaled, { requests }: ResourcesEdit): Remedy {
  if (!target) return {};
  const { owner } = target;
  if (owner?.kind === "Canary") {
    const original = { kind: target.kind, name: target.name.slice(0, -PRIMARY_SUFFIX.length) };
    return {
      note: `Flagger copies this pod template from ${named(original)}: change it there. It takes effect at the next promotion.`,
      patch: requests && strategicPatch(original, requests),
    };
  }
  if (owner) {
    const source = hpa.knative?.service === undefined ? named(owner) : `Knative Service "${hpa.knative.service}"`;
    return { note: `${named(target)} is generated: change its pod template in ${source}, or that will be undone.` };
  }
  if (rollout?.workloadRef !== undefined) {
    const holder = { kind: "Deployment", name: rollout.workloadRef };
    return {
      note: `${named(target)} takes its pod template from ${named(holder)}.`,
      patch: requests && strategicPatch(holder, requests),
    };
  }
  if (!requests) return {};
  if (rollout) return { patch: rolloutPatch(rollout, requests) };
  return { patch: target.group === "apps" ? strategicPatch(target, requests) : undefined };
}

function strategicPatch(workload: Pick<Patch, "kind" | "name">, requests: readonly SizedRequest[]): Patch | undefined {
  const annotations: Record<string, string> = {};
  const declared: SizedRequest[] = [];
  for (const request of requests) {
    if (request.annotation === undefined) declared.push(request);
    else annotations[request.annotation] = request.quantity;
  }
  const spec: Record<string, object> = {};
  for (const [list, members] of groupBy(declared, ({ container }) => container && listOf(container))) {
    if (list === undefined) spec.resources = { requests: quantities(members) };
    else spec[list] = byContainer(members).map(([name, own]) => ({ name, resources: { requests: quantities(own) } }));
  }
  const template = {
    metadata: declared.length < requests.length ? { annotations } : undefined,
    spec: declared.length > 0 ? spec : undefined,
  };
  return patchOf(workload, "strategic", { spec: { template } });
}

function rolloutPatch(rollout: Rollout, requests: readonly SizedRequest[]): Patch | undefined {
  const operations: object[] = [];
  for (const [name, own] of byContainer(requests)) {
    const container = rollout.containers.find((candidate) => candidate.name === name);
    if (!container) return undefined;
    const resources: { readonly requests?: object } = container.resources ?? {};
    operations.push(
      { op: "test", path: `${container.path}/name`, value: name },
      {
        op: "add",
        path: `${container.path}/resources`,
        value: { ...resources, requests: { ...resources.requests, ...quantities(own) } },
      },
    );
  }
  return patchOf(rollout, "json", operations);
}

function listOf({ role }: Pick<Container, "role">): string {
  return role === "regular" ? "containers" : "initContainers";
}

function byContainer(requests: readonly SizedRequest[]): [string | undefined, SizedRequest[]][] {
  return [...groupBy(requests, ({ container }) => container?.name)];
}

function quantities(requests: readonly SizedRequest[]): Record<string, string> {
  return Object.fromEntries(requests.map(({ resource, quantity }) => [resource, quantity]));
}
