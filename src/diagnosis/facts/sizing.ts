// Requests that are sized from what the pods use.
import type { SizedRequest } from "../../changes/edit.ts";
import type { PodSample, PodSpec, Resources } from "../../autoscaling/objects.ts";
import { isResource, usageByPod } from "../../autoscaling/pod-groups.ts";
import { type PodProposal, proposeFromSamples } from "../../autoscaling/proposal.ts";
import { limitOf, sum } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { list } from "../../common/phrases.ts";
import { parseMilli } from "../../common/quantity.ts";
import { latest } from "../../common/times.ts";
import { type EvidenceRequirement, ROUTINE_REFRESH_MS, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { settlingMs } from "../settings.ts";
import { mainContainer } from "./containers.ts";
import type { Facts } from "./facts.ts";
import { isImplausibleUsage } from "./plausibility.ts";
import { readySince } from "./pods.ts";

type Unsized = Omit<SizedRequest, "quantity">;

/** Coarse steps, so that the advice does not change with each sample. */
const STEPS = [1, 1.5, 2, 3, 4, 5, 7.5, 10];

/** `least` is for pods that are idle right now: with a request that small, any load would cause a huge scale-up. */
const SCALES: Readonly<Record<string, { unit: bigint; suffix: string; least: number; leastForHelper: number }>> = {
  cpu: { unit: 1n, suffix: "m", least: 100, leastForHelper: 10 },
  memory: { unit: 2n ** 20n * 1000n, suffix: "Mi", least: 100, leastForHelper: 20 },
};

/** Samples to size requests by. One good read lasts, so that a lasting fault causes no writes. */
export function samplesForSizing({ metrics, pods, snapshot }: Facts): EvidenceRequirement[] {
  if (pods.ready.length === 0 || metrics.some(({ metric, apiDown }) => isResource(metric) && apiDown)) return [];
  const { samples } = snapshot.evidence;
  const maxAgeMs = samples?.state === "found" && samples.value.length === 0 ? SLOW_REFRESH_MS : ROUTINE_REFRESH_MS;
  // They are read once more when the newest pod is past its start-up.
  const notBefore = (latest(pods.ready.map(readySince)) ?? 0) + settlingMs(snapshot.settings.controller);
  return [{ kind: "samples", essential: true, maxAgeMs, notBefore }];
}

/**
 * Requests that put the present usage at or a little under the target. Undefined if one of them has no usage to size it
 * by, or if the model says that the controller would still have no reading. With `mustRelieve`, also if the reading
 * would stay above target.
 */
export function sizeRequests(
  facts: Facts,
  wanted: readonly Unsized[],
  { mustRelieve = false } = {},
): SizedRequest[] | undefined {
  const { samples } = facts.snapshot.evidence;
  if (samples?.state !== "found" || wanted.length === 0) return undefined;
  const sized = wanted.map((request) => sizeOne(facts, request, samples.value));
  if (!sized.every((request) => request !== undefined)) return undefined;
  const helps = (proposal: PodProposal): boolean =>
    !proposal.failure && !(mustRelieve && isAbove(facts.context.tolerance, proposal.first.ratio));
  return proposalsWith(facts, sized, samples.value).every(helps) ? sized : undefined;
}

/** A sentence for the end of a fix, with a space before it. */
export function sizedText(requests: readonly SizedRequest[] | undefined): string {
  const each = requests?.map(
    ({ container, resource, quantity }) =>
      `${quantity} of ${resource} for ${container ? `"${container.name}"` : "the pod"}`,
  );
  return each ? ` Sized from the pods' present usage, that is ${list(each)}; check it against their usual load.` : "";
}

function sizeOne(
  { hpa, pods, target }: Facts,
  request: Unsized,
  samples: readonly PodSample[],
): SizedRequest | undefined {
  const { resource, container } = request;
  const measured = hpa.metrics.find((metric) => isResource(metric, resource) && metric.target.type === "Utilization");
  const scale = SCALES[resource];
  const spec = pods.typical?.spec;
  if (measured?.target.type !== "Utilization" || !scale || !spec || !target) return undefined;
  const metric = { ...measured, container: container?.name };
  const byPod = usageByPod(samples, metric);
  const usages = pods.ready.flatMap(({ name }) => byPod.get(name)?.milli ?? []);
  if (usages.length === 0 || usages.some((usage) => isImplausibleUsage(resource, usage))) return undefined;

  const onTarget = Number(sum(usages) / scale.unit) / usages.length / (measured.target.percent / 100);
  const main = mainContainer(spec, target.name);
  const isHelper = container !== undefined && main !== undefined && main.name !== container.name;
  const amount = roundedUp(Math.max(onTarget, isHelper ? scale.leastForHelper : scale.least));
  // The API server refuses a request above the limit.
  const limit = limitOf(spec, metric);
  const allowed = limit ? Math.min(amount, Number(limit / scale.unit)) : amount;
  return { ...request, quantity: `${allowed}${scale.suffix}` };
}

function roundedUp(amount: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(amount));
  return (STEPS.find((step) => step * magnitude >= amount) ?? 10) * magnitude;
}

function proposalsWith(facts: Facts, requests: readonly SizedRequest[], samples: readonly PodSample[]): PodProposal[] {
  const { hpa, pods, context } = facts;
  const patched = pods.ready.map((pod) => ({ ...pod, spec: withRequests(pod.spec, requests) }));
  return hpa.metrics
    .filter((metric) => requests.some(({ resource }) => isResource(metric, resource)))
    .map((metric) => proposeFromSamples(metric, patched, samples, context));
}

function withRequests(spec: PodSpec, requests: readonly SizedRequest[]): PodSpec {
  const of = (name?: string): Resources =>
    Object.fromEntries(
      requests
        .filter(({ container }) => container?.name === name)
        .map(({ resource, quantity }) => [resource, parseMilli(quantity) ?? 0n]),
    );
  return {
    ...spec,
    containers: spec.containers.map((one) => ({ ...one, requests: { ...one.requests, ...of(one.name) } })),
    podRequests: { ...spec.podRequests, ...of() },
  };
}
