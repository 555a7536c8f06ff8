// Where a missing request has to be fixed. The HPA reads live pods, and those can differ from the template.
import type { Container, Metric, Pod, PodSpec } from "../../autoscaling/objects.ts";
import { asPodSpec, requestOf } from "../../autoscaling/requests.ts";
import { earliest } from "../../common/times.ts";
import { injectorOf } from "./containers.ts";
import type { Facts } from "./facts.ts";
import { replicaSetOf, revisionOf } from "./pods.ts";
import { lacksRequest } from "./spec-faults.ts";

export type GapOrigin = "template" | "injected" | "old-revision" | "new-revision" | "predates-default" | "undetermined";

export interface RequestGap {
  readonly resource: string;
  /** Absent where a pod with pod-level requests has none for this resource anywhere. */
  readonly container?: Pick<Container, "name" | "role">;
  readonly origin: GapOrigin;
  readonly pod?: Pod;
}

/** One for each container that lacks the request in each of the target's own pods. */
export function gapsInPods(facts: Facts, metric: Metric): RequestGap[] {
  const { pods, context } = facts;
  const lacking = pods.own.filter((pod) => lacksRequest(pod.spec, metric, context));
  if (lacking.length === 0) return [];
  const withRequest = pods.live.filter((pod) => !lacksRequest(pod.spec, metric, context));
  const others = {
    revisions: new Set(withRequest.map(revisionOf)),
    since: earliest(withRequest.map((pod) => pod.createdAt)),
  };
  const inTemplate = new Map<PodSpec, RequestGap[]>();
  const gapsIn = (template: PodSpec): RequestGap[] =>
    inTemplate.get(template) ?? inTemplate.set(template, gapsInTemplate(facts, template, metric)).get(template) ?? [];
  return lacking.flatMap((pod) =>
    gapsInSpec(facts, pod.spec, metric).map((gap) => ({
      ...gap,
      pod,
      origin: originOf(facts, pod, gap, others, gapsIn),
    })),
  );
}

export function gapsInTemplate(facts: Facts, template: PodSpec | undefined, metric: Metric): RequestGap[] {
  return template ? gapsInSpec(facts, asPodSpec(template), metric) : [];
}

function gapsInSpec({ context }: Facts, spec: PodSpec, metric: Metric): RequestGap[] {
  if (metric.target.type !== "Utilization") return [];
  const request = requestOf(spec, metric, context.features);
  const gap = { resource: metric.name, origin: "template" } as const;
  if (request.state === "pod-lacks-it") return [gap];
  return request.state === "containers-lack-it" ? request.containers.map((container) => ({ ...gap, container })) : [];
}

/** The live pods that do have the request. */
interface PodsWithRequest {
  readonly revisions: ReadonlySet<string | undefined>;
  readonly since?: number;
}

function originOf(
  facts: Facts,
  pod: Pod,
  gap: RequestGap,
  withRequest: PodsWithRequest,
  gapsIn: (template: PodSpec) => RequestGap[],
): GapOrigin {
  const template = facts.target?.template?.spec ?? replicaSetOf(facts.snapshot, pod)?.template.spec;
  if (!template || !declares(template, gap)) return originOfUndeclared(facts, pod, gap, withRequest);
  if (!gapsIn(template).some(({ container }) => container?.name === gap.container?.name)) return "old-revision";
  if (withRequest.revisions.has(revisionOf(pod))) return "predates-default";
  return pod.createdAt >= (withRequest.since ?? Infinity) ? "new-revision" : "template";
}

/** The pod has a container that the present template lacks, or there is no template to look at. */
function originOfUndeclared(
  { target, snapshot }: Facts,
  pod: Pod,
  gap: RequestGap,
  withRequest: PodsWithRequest,
): GapOrigin {
  const ownTemplate = replicaSetOf(snapshot, pod)?.template.spec;
  if (ownTemplate && declares(ownTemplate, gap)) return "old-revision";
  const latest = target?.updateRevision;
  const isOfLatest = latest !== undefined && revisionOf(pod) === latest;
  if (injectorOf(gap.container?.name ?? "") || ownTemplate || isOfLatest) {
    return withRequest.revisions.has(revisionOf(pod)) ? "predates-default" : "injected";
  }
  if (latest !== undefined) return "old-revision";
  return target?.template ? "undetermined" : "template";
}

function declares({ containers }: PodSpec, { container }: RequestGap): boolean {
  return !container || containers.some(({ name }) => name === container.name);
}
