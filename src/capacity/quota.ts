// How many more of a pod the ResourceQuotas of its namespace admit. A quota whose usage is not known is skipped.
import type { PodSpec, Requirement, Resources } from "../autoscaling/objects.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import { matches } from "../autoscaling/selector.ts";
import { list } from "../common/phrases.ts";
import { resourceAmountText } from "./amounts.ts";
import { ONE, plus, type PodSize, podSize } from "./pod-size.ts";

export interface FreeQuota {
  /** Pods beyond those that exist, Pending ones included. */
  readonly more: number;
  /** The quota that admits the fewest, and its key that runs out. */
  readonly quota: string;
  readonly resource: string;
}

export interface Growth {
  readonly spec: PodSpec;
  readonly more: number;
}

export interface QuotaShortfall {
  readonly quota: string;
  /** The quota's key. */
  readonly resource: string;
  readonly hard: bigint;
  /** What `hard` must rise by. */
  readonly short: bigint;
}

/** Undefined where no quota limits this pod. */
export function freeQuotaFor(quotas: readonly ResourceQuota[], spec: PodSpec): FreeQuota | undefined {
  const perResource = inOrder(quotas).flatMap((quota) =>
    Object.entries(chargeTo(quota, spec)).map(([resource, each]) => {
      const more = Math.max(0, Number(freeIn(quota, resource) / each));
      return { more, quota: quota.name, resource };
    }),
  );
  return perResource.sort((a, b) => a.more - b.more)[0];
}

/** Each quota key that is too small for all of these pods together. */
export function quotaShortfalls(quotas: readonly ResourceQuota[], growths: readonly Growth[]): QuotaShortfall[] {
  const growing = growths.filter(({ more }) => more > 0);
  return inOrder(quotas).flatMap((quota) => {
    const wanted = growing.reduce<Resources>((total, { spec, more }) => plus(total, chargeTo(quota, spec), more), {});
    return Object.entries(wanted).flatMap(([resource, amount]) => {
      const short = amount - freeIn(quota, resource);
      return short > 0n ? { quota: quota.name, resource, hard: quota.hard[resource] ?? 0n, short } : [];
    });
  });
}

/** `14 cores and 3Gi of memory in ResourceQuota "compute"`. */
export function shortfallText(shortfalls: readonly QuotaShortfall[]): string {
  const amountsIn = (name: string): string[] =>
    shortfalls.filter(({ quota }) => quota === name).map(({ short, resource }) => resourceAmountText(short, resource));
  const names = [...new Set(shortfalls.map(({ quota }) => quota))];
  return names.map((name) => `${list(amountsIn(name))} in ResourceQuota "${name}"`).join(", and ");
}

/** The sentence that goes with a higher maximum. Undefined if the quotas allow that many pods. */
export function quotaNote(
  quotas: readonly ResourceQuota[],
  spec: PodSpec,
  { existing, max }: { readonly existing: number; readonly max: number },
): string | undefined {
  const free = freeQuotaFor(quotas, spec);
  if (!free || existing + free.more >= max) return undefined;
  const lacking = shortfallText(quotaShortfalls(quotas, [{ spec, more: max - existing }]));
  return `The quota allows only ${existing + free.more} of these ${max} replicas: the rest need another ${lacking}.`;
}

/** A workload's pods, and the quotas that they are charged to. */
export interface Charged {
  readonly quotas: readonly ResourceQuota[];
  readonly spec: PodSpec;
  readonly existing: number;
  /** The pod that it will create next, if that may differ from those that it has. */
  readonly next?: PodSpec;
}

/** The quotas without the usage of the workload's present pods, as after those are replaced. */
export function freedOf({ quotas, spec, existing }: Charged): ResourceQuota[] {
  return quotas.map((quota) => without(quota, [{ spec, more: existing }]));
}

/** The quota once these pods are gone. */
export function without(quota: ResourceQuota, gone: readonly Growth[]): ResourceQuota {
  const used =
    quota.used && gone.reduce((left, { spec, more }) => plus(left, chargeTo(quota, spec), -more), quota.used);
  return { ...quota, used };
}

/** What one pod adds to each key of a quota. Admission does not look at a key that the pod adds nothing to. */
export function chargeTo({ hard, scopes }: ResourceQuota, spec: PodSpec): Resources {
  if (!isInScope(scopes, spec)) return {};
  const charges = Object.keys(hard)
    .sort()
    .map((key) => [key, chargeOf(key, spec)] as const);
  return Object.fromEntries(charges.filter(([, amount]) => amount > 0n));
}

/**
 * A CPU or memory key of the quota that some container does not set. The quota then refuses the pod, however much is
 * free.
 */
export function unspecifiedKey({ hard, scopes }: ResourceQuota, spec: PodSpec): string | undefined {
  const isPodLevel = Object.keys({ ...spec.podRequests, ...spec.podLimits }).length > 0;
  if (isPodLevel || !isInScope(scopes, spec)) return undefined;
  return Object.keys(hard).find((key) => {
    const [, side = "requests", resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(key) ?? [];
    return resource && spec.containers.some((container) => container[side as keyof PodSize][resource] === undefined);
  });
}

function isInScope(scopes: readonly Requirement[], spec: PodSpec): boolean {
  return scopes.every((scope) => {
    switch (scope.key) {
      // "Terminating" means a pod with a deadline, which no workload that scales may set.
      case "NotTerminating":
        return true;
      case "BestEffort":
        return isBestEffort(spec);
      case "NotBestEffort":
        return !isBestEffort(spec);
      case "PriorityClass":
        return matches([scope], spec.priorityClass ? { PriorityClass: spec.priorityClass } : {});
      case "CrossNamespacePodAffinity":
        return spec.crossNamespaceAffinity === true;
      default:
        return false;
    }
  });
}

function chargeOf(key: string, spec: PodSpec): bigint {
  if (key === "pods" || key === "count/pods") return ONE;
  const { requests, limits } = podSize(spec);
  const [, limited] = /^limits\.(cpu|memory|ephemeral-storage)$/.exec(key) ?? [];
  if (limited) return limits[limited] ?? 0n;
  // An extended resource, which has a slash in its name, counts only under `requests.`.
  const [, requested] =
    /^(?:requests\.)?(cpu|memory|ephemeral-storage|hugepages-.+|(?<=requests\.).+\/.+)$/.exec(key) ?? [];
  return requested ? (requests[requested] ?? 0n) : 0n;
}

function isBestEffort({ containers, podRequests = {}, podLimits = {} }: PodSpec): boolean {
  const all = [podRequests, podLimits, ...containers.flatMap(({ requests, limits }) => [requests, limits])];
  return all.every(({ cpu, memory }) => !cpu && !memory);
}

function freeIn({ hard, used }: ResourceQuota, resource: string): bigint {
  return (hard[resource] ?? 0n) - (used?.[resource] ?? 0n);
}

function inOrder(quotas: readonly ResourceQuota[]): ResourceQuota[] {
  return quotas.filter(({ used }) => used).sort((a, b) => (a.name < b.name ? -1 : 1));
}
