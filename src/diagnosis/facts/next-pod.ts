import type { PodSpec } from "../../autoscaling/objects.ts";
import { asPodSpec } from "../../autoscaling/requests.ts";
import type { Facts } from "./facts.ts";

/**
 * The pod that a quota will be asked to admit. The template may be newer than any live pod, while only a live pod shows
 * what admission adds: injected containers, a LimitRange's defaults and overhead.
 */
export function nextPodSpec({ pods, target }: Pick<Facts, "pods" | "target">): PodSpec | undefined {
  const live = pods.newest?.spec;
  const template = target?.template && asPodSpec(target.template.spec);
  if (!live || !template) return live ?? template;
  const declared = new Map(template.containers.map((container) => [container.name, container]));
  const updated = live.containers.map((container) => {
    const { requests, limits } = declared.get(container.name) ?? {};
    return {
      ...container,
      requests: { ...container.requests, ...requests },
      limits: { ...container.limits, ...limits },
    };
  });
  const added = template.containers.filter(({ name }) => !live.containers.some((other) => other.name === name));
  return { ...live, containers: [...updated, ...added] };
}

/** A manifest is taken to run at its minimum. */
export function existingOf({ deployed, pods, hpa }: Facts): number {
  return deployed ? pods.existing : hpa.min;
}
