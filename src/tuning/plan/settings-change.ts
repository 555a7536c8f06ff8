// How the bounds, metrics, targets and behavior differ.
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { targetOfTrigger, triggerOf } from "../../autoscaling/triggers.ts";
import { fieldAt, isList } from "../../changes/fields.ts";
import { mappingOf } from "../../common/mapping.ts";
import { isSameData } from "../../common/same-data.ts";
import { type Candidate, isSameMetric, targetOf } from "../model/candidate.ts";
import { fieldNamesOf } from "../model/field-names.ts";
import { changesText, targetValueText } from "../model/tunables.ts";
import type { Side } from "./side.ts";
import type { TriggerChange } from "./trigger-change.ts";

export interface SettingsDifference {
  readonly changes: readonly string[];
  /** Those before the change, and then those that it adds. */
  readonly metrics: readonly Metric[];
  readonly added: readonly Metric[];
  /** For each metric before the change, what it is after it. */
  readonly counterparts: readonly (Metric | undefined)[];
  /** Each has a target for all of `metrics`, and is without those that only the other has. Under KEDA, `min` may be zero. */
  readonly before: Candidate;
  readonly after: Candidate;
}

export function settingsChangeOf(before: Side, after: Side, triggers: TriggerChange): SettingsDifference {
  // KEDA keeps no HPA for a paused ScaledObject, so nothing shows the metrics and the behavior that it had.
  const known = before.hpa.standIn ? after : before;
  const counterparts: (Metric | undefined)[] = [];
  for (const metric of known.metrics) {
    const free = after.metrics.filter((one) => !counterparts.includes(one));
    counterparts.push(free.find((one) => known === after || readsSame(before, metric, after, one, triggers)));
  }
  const added = after.metrics.filter((metric) => !counterparts.includes(metric));
  const metrics = [...known.metrics, ...added];
  const indexesOf = (some: (metric: Metric, index: number) => boolean): number[] =>
    metrics.flatMap((metric, index) => (some(metric, index) ? index : []));
  const old: Candidate = {
    ...boundsOf(before),
    behavior: known.hpa.behavior,
    targets: metrics.map(targetOf),
    without: indexesOf((metric) => added.includes(metric)),
  };
  const now: Candidate = {
    ...boundsOf(after),
    behavior: after.hpa.behavior,
    targets: metrics.map((metric, index) => {
      const counterpart = counterparts[index];
      return targetOf(counterpart && !hasSameThreshold(before, metric, after, counterpart) ? counterpart : metric);
    }),
    without: indexesOf((metric, index) => !added.includes(metric) && !counterparts[index]),
  };
  const fieldNames = fieldNamesOf(metrics, known.owners.scaledObject);
  return {
    changes: [
      ...changesText({ hpa: { ...before.hpa, metrics }, fieldNames }, now, old),
      ...added.map((metric) => `new ${metric.name} metric at ${targetValueText(metric, targetOf(metric))}`),
    ],
    metrics,
    added,
    counterparts,
    before: old,
    after: now,
  };
}

function boundsOf({ hpa, owners: { scaledObject } }: Side): Pick<Candidate, "min" | "max"> {
  return { min: scaledObject?.minReplicas ?? hpa.min, max: scaledObject?.maxReplicas ?? hpa.max };
}

/** KEDA names a metric after its trigger's place and its queue, which a file cannot know. So those go by their triggers. */
function readsSame(before: Side, old: Metric, after: Side, now: Metric, { counterparts }: TriggerChange): boolean {
  if (isResource(old)) return isSameMetric(old, now);
  const [oldTrigger, newTrigger] = [
    triggerOf(before.owners.scaledObject, old),
    triggerOf(after.owners.scaledObject, now),
  ];
  if (oldTrigger && newTrigger)
    return counterparts.get(oldTrigger.index)?.index === newTrigger.index && old.target.type === now.target.type;
  return isSameMetric(old, now) && isSameData(selectorOf(before, old), selectorOf(after, now));
}

/** KEDA gives a formula's metric a selector of its own, which no file has. */
function selectorOf({ hpa, owners }: Side, metric: Metric): unknown {
  const written = owners.scaledObject ? undefined : hpa.asWritten?.spec.metrics;
  const entry = mappingOf(isList(written) ? written[hpa.metrics.indexOf(metric)] : undefined);
  return fieldAt(entry, [metric.type.toLowerCase(), "metric", "selector"]) ?? {};
}

/** In a file, the target of a scaler that we do not know is a guess, which may differ from the one that KEDA has set. */
function hasSameThreshold(before: Side, old: Metric, after: Side, now: Metric): boolean {
  const [oldTrigger, newTrigger] = [
    triggerOf(before.owners.scaledObject, old),
    triggerOf(after.owners.scaledObject, now),
  ];
  return (
    oldTrigger !== undefined && newTrigger !== undefined && targetOfTrigger(oldTrigger) === targetOfTrigger(newTrigger)
  );
}
