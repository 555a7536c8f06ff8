// Projection turns the JSON of an API server, or of a file, into the slim types of autoscaling/objects.ts. Any field
// may be absent or null, and unknown ones are skipped.
import type { V1Condition } from "@kubernetes/client-node";
import type { ObjectCondition, Owner, Resources, Workload } from "../../autoscaling/objects.ts";
import { parseMilli } from "../../common/quantity.ts";
import type { ObjectMeta } from "../../kube/resource.ts";
import { Pool, internText } from "./pool.ts";
import type { Raw, RawQuantity, RawResources } from "../../kube/raw.ts";

export type { RawQuantity, RawResources };

/** The fields that the conditions of every kind share. */
export type RawCondition = Raw<V1Condition>;

/** Far more than is ever quoted, and enough to recognize any message. It bounds what a hostile adapter can cost. */
const MESSAGE_LIMIT = 4096;

export function projectMessage(message: string | undefined): string {
  if (!message) return "";
  // A slice alone would keep the whole of the original alive.
  return message.length > MESSAGE_LIMIT ? structuredClone(message.slice(0, MESSAGE_LIMIT)) : message;
}

/** Longer than any object's or kind's name. The API server sets no limit on the names in an HPA's spec. */
const NAME_LIMIT = 320;

export function projectName(name: string | undefined): string {
  if (typeof name !== "string") return "";
  return name.length > NAME_LIMIT ? structuredClone(name.slice(0, NAME_LIMIT)) : name;
}

export function projectTime(time: string | undefined): number | undefined {
  const epochMs = time ? Date.parse(time) : NaN;
  return Number.isNaN(epochMs) ? undefined : epochMs;
}

export function projectQuantity(quantity: RawQuantity | null | undefined): bigint | undefined {
  return quantity === undefined || quantity === null ? undefined : parseMilli(quantity);
}

export function projectResources(raw: RawResources | undefined): Resources {
  const resources: Record<string, bigint> = {};
  for (const [name, quantity] of Object.entries(raw ?? {})) {
    const milli = projectQuantity(quantity);
    if (milli !== undefined) resources[name] = milli;
  }
  return resources;
}

export function findCondition(conditions: readonly RawCondition[] | undefined, type: string): RawCondition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function projectCondition(raw: RawCondition | undefined): ObjectCondition | undefined {
  if (!raw) return undefined;
  return {
    status: raw.status ?? "Unknown",
    reason: internText(raw.reason ?? ""),
    message: internText(projectMessage(raw.message)),
    changedAt: projectTime(raw.lastTransitionTime),
  };
}

export function apiGroupOf(apiVersion: string | undefined): string {
  return apiVersion?.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

const owners = new Pool<Owner>();

export function projectOwner(metadata: ObjectMeta | undefined): Owner | undefined {
  const reference = metadata?.ownerReferences?.find((owner) => owner?.controller);
  if (!reference) return undefined;
  const [apiVersion, kind, name] = [reference.apiVersion, reference.kind, reference.name].map(projectName) as [
    string,
    string,
    string,
  ];
  return owners.share(`${apiVersion} ${kind} ${name}`, () => ({ group: apiGroupOf(apiVersion), kind, name }));
}

export function lastChangeOf(metadata: ObjectMeta | undefined): number | undefined {
  const times = metadata?.managedFields?.flatMap(({ time }) => projectTime(time) ?? []) ?? [];
  return times.length > 0 ? Math.max(...times) : undefined;
}

export function namespaceOf(metadata: ObjectMeta | undefined): string {
  return internText(metadata?.namespace ?? "");
}

export function identityOf(metadata: ObjectMeta | undefined): Pick<Workload, "namespace" | "name" | "uid" | "owner"> {
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    uid: metadata?.uid ?? "",
    owner: projectOwner(metadata),
  };
}
