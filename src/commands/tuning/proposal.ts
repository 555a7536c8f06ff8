// The settings that the user asks `replay` to try.
import type { Hpa, Metric } from "../../autoscaling/objects.ts";
import { isPerPod } from "../../autoscaling/pod-groups.ts";
import { projectHpa } from "../../cluster/project/hpa.ts";
import { UsageError } from "../../common/errors.ts";
import { merged } from "../../common/merge-patch.ts";
import { FileError } from "../../common/place.ts";
import { formatMilli } from "../../common/quantity.ts";
import { isMapping } from "../../common/mapping.ts";
import { parseDocuments } from "../../manifests/files/documents.ts";
import { asV2 } from "../../manifests/validate/hpa-versions.ts";
import { readSource, STANDARD_INPUT } from "../../disk/read-files.ts";
import { type Candidate, isSameMetric, RESOURCES, targetOf } from "../../tuning/model/candidate.ts";
import { todayOf } from "../../tuning/model/input.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import type { Worker } from "../../tuning/model/worker.ts";
import { amountsOf } from "./amounts.ts";

/** The flags override the patch. */
export interface ProposedSettings {
  readonly min?: number;
  readonly max?: number;
  readonly target?: readonly string[];
  readonly request?: Candidate["requests"];
  readonly patch?: string;
  readonly factor?: number;
}

/** Undefined where nothing is proposed. */
export async function candidateFrom(
  subject: Subject,
  worker: Worker | undefined,
  proposal: ProposedSettings,
): Promise<Candidate | undefined> {
  const { min, max, target, request, patch } = proposal;
  if ([min, max, target, request, patch].every((given) => given === undefined)) return undefined;
  const { metrics } = subject;
  const today = todayOf({ hpa: { ...subject.hpa, metrics }, worker });
  const base = patch === undefined ? today : await patched(subject, today, patch);
  const candidate = {
    ...base,
    min: min ?? base.min,
    max: max ?? base.max,
    targets: amountsOf("--target", target ?? [], metrics, base.targets),
    requests: request,
  };
  const refusal = boundsRefusal(subject, worker, candidate) ?? (request && requestRefusal(subject, request));
  if (refusal) throw new UsageError(refusal);
  return candidate;
}

function boundsRefusal(
  { metrics, owners }: Subject,
  worker: Worker | undefined,
  { min, max }: Candidate,
): string | undefined {
  if (min > max)
    return `minReplicas of ${min} is above maxReplicas of ${max}, which Kubernetes refuses; change --min or --max`;
  if (min > 0) return undefined;
  if (metrics.every(isPerPod))
    return "minReplicas of 0 needs an Object or External metric, since nothing else would bring a pod back";
  return owners.scaledObject && !worker
    ? "KEDA's scaling to zero is replayed only for a queue; give --service-time"
    : undefined;
}

function requestRefusal({ pod, main }: Subject, requests: NonNullable<Candidate["requests"]>): string | undefined {
  const container = pod?.containers.find(({ name }) => name === main);
  if (!container) return "--request is for the main container, and we cannot tell which container that is";
  if (Object.keys(pod?.podRequests ?? {}).length > 0)
    return "--request is for a container, and these pods have pod-level requests";
  const over = RESOURCES.find((name) => (requests[name] ?? 0) > (container.limits[name] ?? Infinity));
  return (
    over &&
    `--request is above the ${over} limit of "${container.name}", ${formatMilli(container.limits[over] ?? 0n, over)}, which Kubernetes refuses`
  );
}

async function patched({ hpa, metrics }: Subject, today: Candidate, file: string): Promise<Candidate> {
  const [patch] = parseDocuments(await readSource(file === "-" ? STANDARD_INPUT : file, 1)).values.filter(
    (value) => value !== null,
  );
  const place = { file, line: 1 };
  if (!isMapping(patch) || !isMapping(patch.spec)) {
    throw new FileError(place, "this is not a merge patch of an HPA. Write it as in spec: {maxReplicas: 20}");
  }
  const identity = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", name: hpa.name };
  const body = { metadata: { name: hpa.name }, spec: merged(hpa.asWritten?.spec, patch.spec) };
  const result = projectHpa(
    asV2({ ...identity, group: "autoscaling", body, file, place, placeOf: () => place, fromHelm: false }),
  );
  if (!result.metrics.every((metric) => counterpartIn(hpa, metric))) {
    throw new FileError(
      place,
      "the patch changes which metrics the HPA has, and the history has only today's metrics. It may remove a metric, or change its target's value.",
    );
  }
  const kept = metrics.map((metric) => counterpartIn(result, metric));
  const without = kept.flatMap((metric, index) => (metric ? [] : index));
  return {
    ...today,
    min: "minReplicas" in patch.spec ? result.min : today.min,
    max: result.max,
    behavior: result.behavior,
    targets: metrics.map((metric, index) => targetOf(kept[index] ?? metric)),
    without: without.length > 0 ? without : undefined,
  };
}

function counterpartIn({ metrics }: Hpa, wanted: Metric): Metric | undefined {
  return metrics.find((metric) => isSameMetric(metric, wanted));
}
