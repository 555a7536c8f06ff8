// "The workload's pod" has two meanings: the pod that its metrics measure, and the pod that it will create next.
import type { LimitRange } from "../../autoscaling/companions.ts";
import type { PodSpec, Resources } from "../../autoscaling/objects.ts";
import { withDefaults } from "../../autoscaling/pod-defaults.ts";
import { isInfeasible } from "../../autoscaling/pod-groups.ts";
import { asPodSpec } from "../../autoscaling/requests.ts";
import type { Facts } from "./facts.ts";

/** The spec whose requests and limits apply to the readings: that of the newest Ready pod, or else the template. */
export function measuredPodSpec({ pods, target }: Pick<Facts, "pods" | "target">): PodSpec | undefined {
  return pods.typical?.spec ?? (target?.template && asPodSpec(target.template.spec));
}

/**
 * The spec that quotas and nodes will have to admit. The template may be newer than any live pod, as under OnDelete,
 * while only a live pod shows what admission adds. A LimitRange may be newer than both.
 */
export function nextPodSpec(facts: Pick<Facts, "pods" | "target" | "snapshot" | "overrides">): PodSpec | undefined {
  const { newest } = facts.pods;
  const live = isInfeasible(newest?.resize) ? newest?.resize?.inForce : newest?.spec;
  const written = live && !growsByTemplate(facts) ? undefined : facts.target?.template?.spec;
  const template = written && asPodSpec(written);
  const spec = live && template ? updated(live, template, facts.overrides) : (live ?? template);
  return spec && withDefaults(spec, defaultsOf(facts));
}

/** A paused Deployment scales the ReplicaSet that it has, and a StatefulSet keeps its old revision below its partition. */
export function growsByTemplate({ target }: Pick<Facts, "target">): boolean {
  return target?.template !== undefined && !target.paused && !target.belowPartition;
}

/** What a VPA has given the live pod, it will give the next one too. */
function updated(live: PodSpec, template: PodSpec, overrides: Facts["overrides"]): PodSpec {
  const declared = new Map(template.containers.map((container) => [container.name, container]));
  const kept = live.containers.map((container) => {
    const { requests, limits } = declared.get(container.name) ?? {};
    const rewritten = overrides.flatMap((one) => (one.by && one.container === container.name ? one.resource : []));
    const merged = (own: Resources, written: Resources = {}): Resources => ({
      ...written,
      ...Object.fromEntries(
        Object.entries(own).filter(([name]) => rewritten.includes(name) || written[name] === undefined),
      ),
    });
    return { ...container, requests: merged(container.requests, requests), limits: merged(container.limits, limits) };
  });
  const added = template.containers.filter(({ name }) => !live.containers.some((other) => other.name === name));
  const { podRequests = live.podRequests, podLimits = live.podLimits, priorityClass = live.priorityClass } = template;
  return { ...live, containers: [...kept, ...added], podRequests, podLimits, priorityClass };
}

export function limitRangesOf({ snapshot: { companions = [] } }: Pick<Facts, "snapshot">): LimitRange[] {
  return companions.filter((companion) => companion.kind === "LimitRange");
}

export function defaultsOf(facts: Pick<Facts, "snapshot">): LimitRange["defaults"] {
  return limitRangesOf(facts).flatMap(({ defaults }) => defaults);
}

/** A manifest is assumed to run at its minimum. */
export function existingOf({ deployed, pods, hpa }: Facts): number {
  return deployed ? pods.existing : hpa.min;
}
