// Where a missing request has to be put right. The HPA reads live pods, and those can differ from the template.
import type { Container, Metric, Pod, PodSpec } from "../../autoscaling/objects.ts";
import { asPodSpec, requestOf } from "../../autoscaling/requests.ts";
import { earliest } from "../../common/times.ts";
import { injectorOf } from "./containers.ts";
import type { Facts } from "./facts.ts";
import { replicaSetOf, revisionOf } from "./pods.ts";
import { lacksRequest } from "./spec-faults.ts";

export type Origin = "template" | "injected" | "old-revision" | "new-revision" | "predates-default" | "undetermined";

export interface Gap {
  readonly resource: string;
  /** Absent where a pod with pod-level requests has none for this resource anywhere. */
  readonly container?: Pick<Container, "name" | "role">;
  readonly origin: Origin;
  readonly pod?: Pod;
}

/** One for each container that lacks the request in each of the target's own pods. */
export function gapsInPods(facts: Facts, metric: Metric): Gap[] {
  const { pods, context } = facts;
  const lacking = pods.own.filter((pod) => lacksRequest(pod.spec, metric, context));
  if (lacking.length === 0) return [];
  const sound = pods.live.filter((pod) => !lacksRequest(pod.spec, metric, context));
  const others = { revisions: new Set(sound.map(revisionOf)), since: earliest(sound.map((pod) => pod.createdAt)) };
  const inTemplate = new Map<PodSpec, Gap[]>();
  const gapsIn = (template: PodSpec): Gap[] =>
    inTemplate.get(template) ?? inTemplate.set(template, gapsInTemplate(facts, template, metric)).get(template) ?? [];
  return lacking.flatMap((pod) =>
    gapsInSpec(facts, pod.spec, metric).map((gap) => ({
      ...gap,
      pod,
      origin: originOf(facts, pod, gap, others, gapsIn),
    })),
  );
}

export function gapsInTemplate(facts: Facts, template: PodSpec | undefined, metric: Metric): Gap[] {
  return template ? gapsInSpec(facts, asPodSpec(template), metric) : [];
}

function gapsInSpec({ context }: Facts, spec: PodSpec, metric: Metric): Gap[] {
  if (metric.target.type !== "Utilization") return [];
  const request = requestOf(spec, metric, context.features);
  const gap = { resource: metric.name, origin: "template" } as const;
  if (request.state === "pod-lacks-it") return [gap];
  return request.state === "containers-lack-it" ? request.containers.map((container) => ({ ...gap, container })) : [];
}

/** The live pods that do have the request. */
interface SoundPods {
  readonly revisions: ReadonlySet<string | undefined>;
  readonly since?: number;
}

function originOf(facts: Facts, pod: Pod, gap: Gap, sound: SoundPods, gapsIn: (template: PodSpec) => Gap[]): Origin {
  const { target, snapshot } = facts;
  const name = gap.container?.name;
  const declares = (spec: PodSpec): boolean => name === undefined || spec.containers.some((c) => c.name === name);
  const ownTemplate = replicaSetOf(snapshot, pod)?.template.spec;
  const template = target?.template?.spec ?? ownTemplate;

  if (!template || !declares(template)) {
    const outdated = target?.updateRevision !== undefined && revisionOf(pod) !== target.updateRevision;
    if (ownTemplate && declares(ownTemplate)) return "old-revision";
    if (injectorOf(name ?? "") || ownTemplate || (target?.updateRevision !== undefined && !outdated)) {
      return sound.revisions.has(revisionOf(pod)) ? "predates-default" : "injected";
    }
    return outdated ? "old-revision" : template ? "undetermined" : "template";
  }
  if (!gapsIn(template).some(({ container }) => container?.name === name)) return "old-revision";
  if (sound.revisions.has(revisionOf(pod))) return "predates-default";
  return pod.createdAt >= (sound.since ?? Infinity) ? "new-revision" : "template";
}
