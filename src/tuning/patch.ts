// Puts other settings to the object that a person must edit.
import type { Patch } from "../api/hpa-health.ts";
import type { Hpa, Metric } from "../autoscaling/objects.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { formatMilli } from "../common/quantity.ts";
import { behaviorEdit, type Freedom } from "./candidates.ts";
import { type Candidate, candidateOf } from "./study.ts";

type Fields = Readonly<Record<string, unknown>>;

/** `spec` is as it is written, since a patch that replaces a list must keep all else in it. */
export interface Editable {
  readonly kind: "HorizontalPodAutoscaler" | "ScaledObject";
  readonly name: string;
  readonly spec: Fields;
}

export function tuningPatch({ kind, name, spec }: Editable, hpa: Hpa, candidate: Candidate): Patch {
  const today = candidateOf(hpa);
  const [min, max] = (["min", "max"] as const).map((bound) =>
    candidate[bound] === today[bound] ? undefined : candidate[bound],
  );
  const behavior = behaviorEdit(today, candidate);
  const retargeted = hpa.metrics.map((metric, index) =>
    candidate.targets[index] === today.targets[index]
      ? undefined
      : writtenTarget(metric, candidate.targets[index] ?? 0),
  );
  if (kind === "HorizontalPodAutoscaler") {
    const metrics = retargeted.some(Boolean)
      ? hpa.metrics.map((metric, index) =>
          withTarget(metric, (spec.metrics as Fields[] | undefined)?.[index], retargeted[index]),
        )
      : undefined;
    const body = JSON.stringify({ spec: { minReplicas: min, maxReplicas: max, metrics, behavior } });
    return { apiVersion: "autoscaling/v2", kind, name, type: "merge", body };
  }

  const apiVersion = "keda.sh/v1alpha1";
  const fields = {
    minReplicaCount: min,
    maxReplicaCount: max,
    advanced: behavior && { horizontalPodAutoscalerConfig: { behavior } },
  };
  if (!retargeted.some(Boolean))
    return { apiVersion, kind, name, type: "merge", body: JSON.stringify({ spec: fields }) };
  // A merge patch would have to repeat the triggers, and those can hold credentials.
  const operations = [
    ...hpa.metrics.flatMap((metric, index) => {
      const path = `/spec/triggers/${triggerOf(spec, metric)}`;
      const value = retargeted[index]?.toString();
      return value === undefined
        ? []
        : [
            { op: "test", path: `${path}/type`, value: metric.name },
            { op: "replace", path: `${path}/metadata/value`, value },
          ];
    }),
    ...Object.entries(fields).flatMap(([field, value]) =>
      value === undefined ? [] : { op: "add", path: `/spec/${field}`, value: merged(spec[field], value) },
    ),
  ];
  return { apiVersion, kind, name, type: "json", body: JSON.stringify(operations) };
}

/** What of a ScaledObject's HPA no patch of ours should change. */
export function fixedBy({ kind, spec }: Editable, hpa: Hpa): Freedom {
  if (kind === "HorizontalPodAutoscaler") return {};
  return {
    // Below one, the minimum says that KEDA may scale to zero.
    fixedBounds: !spec.minReplicaCount,
    // Every other scaler has its own name and unit for its target.
    fixedTargets: hpa.metrics.some((metric) => triggerOf(spec, metric) < 0),
  };
}

function triggerOf({ triggers }: Fields, metric: Metric): number {
  const all = (triggers ?? []) as readonly {
    readonly type?: string;
    readonly metadata?: { readonly containerName?: string };
  }[];
  return all.findIndex(
    ({ type, metadata }) => isResource(metric, type) && metadata?.containerName === metric.container,
  );
}

function writtenTarget({ target }: Metric, amount: number): number | string {
  return target.type === "Utilization" ? amount : formatMilli(BigInt(amount));
}

/** Without `written`, it is the CPU metric that the API server gives an HPA with none. */
function withTarget({ type }: Metric, written: Fields | undefined, amount: number | string | undefined): unknown {
  const entry = written ?? { type, resource: { name: "cpu", target: { type: "Utilization" } } };
  if (amount === undefined) return entry;
  const target = typeof amount === "number" ? { averageUtilization: amount } : { averageValue: amount };
  return merged(entry, { [type.replace(/^./, (initial) => initial.toLowerCase())]: { target } });
}

/** A JSON merge patch, applied. */
export function merged(original: unknown, patch: unknown): unknown {
  const isFields = (value: unknown): value is Fields =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  if (!isFields(patch)) return patch;
  const result = new Map(Object.entries(isFields(original) ? original : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) result.delete(key);
    else result.set(key, merged(result.get(key), value));
  }
  return Object.fromEntries(result);
}

/** Such as "cpu target 65% → 80%". */
export function changesText(hpa: Hpa, candidate: Candidate): string[] {
  const today = candidateOf(hpa);
  const shown = (metric: Metric, amount = 0): string =>
    writtenTarget(metric, amount) + (metric.target.type === "Utilization" ? "%" : "");
  const ofBehavior = Object.entries(behaviorEdit(today, candidate) ?? {}).flatMap(([direction, rules]) => {
    const { stabilizationWindowSeconds: seconds, policies, selectPolicy, tolerance } = rules;
    const pace = policies?.map(
      ({ type, value, periodSeconds }) => `${value}${type === "Pods" ? " pods" : "%"} per ${periodSeconds}s`,
    );
    const parts = [
      seconds !== undefined && `window ${seconds}s`,
      pace && `by ${pace.join(" or ")}`,
      selectPolicy,
      tolerance !== undefined && `tolerance ${tolerance}`,
    ];
    return `${direction} ${parts.filter(Boolean).join(", ")}`;
  });
  return [
    ...hpa.metrics.flatMap((metric, index) =>
      candidate.targets[index] === today.targets[index]
        ? []
        : `${metric.name} target ${shown(metric, today.targets[index])} → ${shown(metric, candidate.targets[index])}`,
    ),
    ...(["min", "max"] as const).flatMap((bound) =>
      candidate[bound] === today[bound] ? [] : `${bound}Replicas ${today[bound]} → ${candidate[bound]}`,
    ),
    ...ofBehavior,
    ...(today.behavior && !candidate.behavior ? ["no behavior"] : []),
  ];
}
