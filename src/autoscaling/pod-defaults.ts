// The requests and limits that defaulting and admission give a pod, beyond those in its template.
import type { LimitRange } from "./companions.ts";
import type { Container, PodSpec } from "./objects.ts";
import { asPodSpec } from "./requests.ts";

export function withDefaults(template: PodSpec, defaults: LimitRange["defaults"]): PodSpec {
  // A container's own limit becomes its request before any LimitRange is consulted.
  const spec = asPodSpec(template);
  const filled = (container: Container, { requests, limits }: (typeof defaults)[number]): Container => ({
    ...container,
    requests: { ...requests, ...container.requests },
    limits: { ...limits, ...container.limits },
  });
  return { ...spec, containers: spec.containers.map((container) => defaults.reduce(filled, container)) };
}
