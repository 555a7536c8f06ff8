// Checks a pod against LimitRanges, for when no dry run is possible.
import type { LimitRange } from "../autoscaling/companions.ts";
import type { PodSpec } from "../autoscaling/objects.ts";
import { quantityOf } from "./amounts.ts";
import { ONE, type PodSize, podSize } from "./pod-size.ts";

/** Why a LimitRange refuses the pod, which must already have its defaults. Undefined if all of them admit it. */
export function limitRangeRefusal(ranges: readonly LimitRange[], spec: PodSpec): string | undefined {
  const measured: Readonly<Record<string, readonly (readonly [string, PodSize])[]>> = {
    Container: spec.containers.map((container) => [`container "${container.name}"`, container]),
    Pod: [["pod", podSize({ ...spec, overhead: undefined })]],
  };
  const refusals = ranges.flatMap(({ name, bounds }) =>
    bounds.flatMap((bound) =>
      (measured[bound.type] ?? []).flatMap(([what, size]) =>
        breaches(bound, size).map((breach) => `LimitRange "${name}" refuses its ${what}: ${breach}`),
      ),
    ),
  );
  return refusals[0];
}

function breaches({ min, max, maxLimitRequestRatio }: LimitRange["bounds"][number], size: PodSize): string[] {
  const { requests, limits } = size;
  return [
    ...Object.entries(min).flatMap(([resource, least]) =>
      (requests[resource] ?? -1n) < least
        ? `it must request at least ${quantityOf(least, resource)} of ${resource}`
        : [],
    ),
    ...Object.entries(max).flatMap(([resource, most]) => {
      const [request = 0n, limit] = [requests[resource], limits[resource]];
      const isWithin = limit !== undefined && limit <= most && request <= most;
      return isWithin ? [] : `it must be limited to at most ${quantityOf(most, resource)} of ${resource}`;
    }),
    ...Object.entries(maxLimitRequestRatio).flatMap(([resource, ratio]) => {
      const [request, limit] = [requests[resource], limits[resource]];
      const isWithin = request && limit && limit * ONE <= ratio * request;
      return isWithin ? [] : `its limit of ${resource} may be at most ${Number(ratio) / Number(ONE)} times its request`;
    }),
  ];
}
