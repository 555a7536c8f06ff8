// Writes other settings as a patch of an HPA, or of a ScaledObject.
import type { Patch } from "../api/hpa-health.ts";
import type { Hpa, Metric } from "../autoscaling/objects.ts";
import type { ScaledObject } from "../autoscaling/owners.ts";
import { targetField, triggerOf } from "../autoscaling/triggers.ts";
import { merged } from "../common/merge-patch.ts";
import { formatMilli } from "../common/quantity.ts";
import { type Autoscaled, patchOf, type SettingsChange } from "./edit.ts";

type Source = Pick<Patch, "kind" | "name">;

/** Undefined unless the patch can hold the whole change. */
export function settingsPatch({ hpa, owners }: Autoscaled, source: Source, to: SettingsChange): Patch | undefined {
  return source.kind === "ScaledObject"
    ? scaledObjectPatch(owners.scaledObject, source, to)
    : hpaPatch(hpa, source, to);
}

function hpaPatch(hpa: Hpa, source: Source, to: SettingsChange): Patch | undefined {
  const { minReplicas, maxReplicas, behavior, targets, without } = to;
  const changesMetrics = Boolean(targets ?? without);
  if (to.cooldownSeconds !== undefined || (changesMetrics && !hpa.asWritten)) return undefined;
  // A merge patch replaces a whole list, so it repeats all else in the metrics as it is written.
  const written = (hpa.asWritten?.spec.metrics ?? []) as readonly object[];
  const metrics = hpa.metrics.flatMap((metric, index) =>
    without?.includes(metric) ? [] : withTarget(metric, written[index], targets?.get(metric)),
  );
  const spec = { minReplicas, maxReplicas, metrics: changesMetrics ? metrics : undefined, behavior };
  return patchOf(source, "merge", { spec });
}

/** Without `written`, it is the CPU metric that the API server gives an HPA with none. */
function withTarget({ type, target }: Metric, written: object | undefined, amount: number | undefined): unknown {
  const entry = written ?? { type, resource: { name: "cpu", target: { type: "Utilization" } } };
  if (amount === undefined) return entry;
  const fields =
    target.type === "Utilization"
      ? { averageUtilization: amount }
      : { [asField(target.type)]: formatMilli(BigInt(amount)) };
  return merged(entry, { [asField(type)]: { target: fields } });
}

function asField(type: string): string {
  return type.replace(/^./, (initial) => initial.toLowerCase());
}

function scaledObjectPatch(owner: ScaledObject | undefined, source: Source, to: SettingsChange): Patch | undefined {
  const spec = {
    minReplicaCount: to.minReplicas,
    maxReplicaCount: to.maxReplicas,
    cooldownPeriod: to.cooldownSeconds,
    advanced: to.behavior && { horizontalPodAutoscalerConfig: { behavior: to.behavior } },
  };
  if (!to.targets && !to.without) return patchOf(source, "merge", { spec });

  // A merge patch would have to repeat the triggers, and those can hold credentials.
  const ofTriggers = [
    ...Array.from(to.targets ?? [], ([metric, amount]) => retarget(owner, metric, amount)),
    // From the last to the first, since each removal moves those after it.
    ...(to.without ?? [])
      .map((metric) => triggerOf(owner, metric))
      .sort((a, b) => (b?.index ?? 0) - (a?.index ?? 0))
      .map((trigger) => trigger && [testOf(trigger), { op: "remove", path: `/spec/triggers/${trigger.index}` }]),
  ];
  if (!ofTriggers.every((operations) => operations !== undefined)) return undefined;
  const others = Object.entries(spec).flatMap(([field, value]) =>
    value === undefined
      ? []
      : { op: "add", path: `/spec/${field}`, value: merged(owner?.asWritten?.spec[field], value) },
  );
  return patchOf(source, "json", [...ofTriggers.flat(), ...others]);
}

function retarget(owner: ScaledObject | undefined, metric: Metric, amount: number): object[] | undefined {
  const trigger = triggerOf(owner, metric);
  const field = trigger && targetField(trigger);
  if (!trigger || !field) return undefined;
  // Only the cpu and memory scalers take a quantity.
  const plain = metric.type === "External" ? String(amount / 1000) : formatMilli(BigInt(amount));
  return [
    testOf(trigger),
    {
      op: trigger.metadata[field] === undefined ? "add" : "replace",
      path: `/spec/triggers/${trigger.index}/metadata/${field}`,
      value: metric.target.type === "Utilization" ? String(amount) : plain,
    },
  ];
}

/** Makes the patch fail if the triggers have moved. */
function testOf({ index, type }: { readonly index: number; readonly type: string }): object {
  return { op: "test", path: `/spec/triggers/${index}/type`, value: type };
}
