// The total requests and limits of a pod, as nodes and quotas count them.
import type { Container, PodSpec, Resources } from "../autoscaling/objects.ts";
import { schedulerTotal } from "../autoscaling/requests.ts";

export type PodSize = Pick<Container, "requests" | "limits">;

/** A count of one, in the milli-units that all quantities use. */
export const ONE = 1000n;

/** The pods of a workload share one spec, so each is sized once. */
const sizes = new WeakMap<PodSpec, PodSize>();

/** Takes a pod's spec. A template must go through `asPodSpec` first. */
export function podSize(spec: PodSpec): PodSize {
  const size = sizes.get(spec) ?? measure(spec);
  sizes.set(spec, size);
  return size;
}

function measure({ containers, podRequests, podLimits, overhead = {} }: PodSpec): PodSize {
  const limits = { ...peak(containers, "limits"), ...podLimits };
  // Overhead does not put a limit on what has none.
  const limitedOverhead = Object.fromEntries(Object.entries(overhead).filter(([resource]) => limits[resource]));
  return {
    requests: plus({ ...peak(containers, "requests"), ...podRequests }, overhead),
    limits: plus(limits, limitedOverhead),
  };
}

function peak(containers: readonly Container[], side: keyof PodSize): Resources {
  const resources = containers.flatMap((container) => Object.keys(container[side]));
  return Object.fromEntries(resources.map((resource) => [resource, schedulerTotal(containers, resource, side) ?? 0n]));
}

/** Returns a + times × b, for each resource. */
export function plus(a: Resources, b: Resources, times = 1): Resources {
  const total = { ...a };
  for (const [resource, amount] of Object.entries(b))
    total[resource] = (total[resource] ?? 0n) + amount * BigInt(times);
  return total;
}
