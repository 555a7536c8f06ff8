// How two ScaledObjects differ beyond their bounds, behavior and targets. A trigger may hold a credential, so of what is
// not a known setting only the field's name is told.
import { fullPauseOf, type ScaledObject } from "../../autoscaling/owners.ts";
import { activationField, activationOf, targetField, type Trigger, triggersOf } from "../../autoscaling/triggers.ts";
import { differences, fieldAt, formatPath, type Path, withAssignments } from "../../changes/fields.ts";
import { KEDA_BEHAVIOR } from "../../changes/settings.ts";
import { distinct, listInOrder } from "../../common/phrases.ts";
import { isSameData } from "../../common/same-data.ts";
import { pollingSecondsOf } from "../queues/worker.ts";
import { type Difference, notModelled } from "./verdict.ts";

export interface TriggerChange extends Difference {
  /** By the index of a trigger before the change, the one after it that reads the same thing. */
  readonly counterparts: ReadonlyMap<number, Trigger>;
  /** Those of `changes` that affect only scaling to zero. */
  readonly ofActivation: readonly string[];
}

/** These are compared elsewhere, or do not affect the replicas. */
const COMPARED_APART: readonly Path[] = [
  ...["minReplicaCount", "maxReplicaCount", "idleReplicaCount", "cooldownPeriod", "pollingInterval", "triggers"].map(
    (field) => ["spec", field],
  ),
  ...["apiVersion", "kind", "name"].map((field) => ["spec", "scaleTargetRef", field]),
  ["spec", "advanced", "horizontalPodAutoscalerConfig", "name"],
  ["spec", "advanced", "scalingModifiers", "target"],
  KEDA_BEHAVIOR,
];

export function triggerChangeOf(before: ScaledObject | undefined, after: ScaledObject | undefined): TriggerChange {
  const [olds, news] = [triggersOf(before), triggersOf(after)];
  const counterparts = new Map<number, Trigger>();
  for (const old of olds) {
    const free = news.filter((one) => ![...counterparts.values()].includes(one));
    const same = free.find((one) => isSameData(sourceOf(before, old), sourceOf(after, one)));
    if (same) counterparts.set(old.index, same);
  }
  const settings = [before, after].map(activationSettings);
  const ofActivation = [
    ...Object.entries(settings[1] ?? {}).flatMap(([name, to]) => arrow(name, settings[0]?.[name] ?? to, to)),
    ...olds.flatMap((old) =>
      arrow(`${old.type} activation`, activationOf(old), activationOf(counterparts.get(old.index) ?? old)),
    ),
  ];
  const others = [
    ...arrow("paused", pauseOf(before), pauseOf(after)),
    ...(before && after ? otherFields(before, after).map((field) => `${field} changes`) : []),
    // A formula makes one metric of all its triggers, so no metric shows that one of them differs.
    ...(before?.hasFormula && Math.max(olds.length, news.length) > counterparts.size
      ? ["the formula's triggers change"]
      : []),
  ];
  const ofCrons = isSameData(cronsOf(olds), cronsOf(news))
    ? []
    : [`cron ${cronsOf(olds).join(", ") || "none"} → ${cronsOf(news).join(", ") || "none"}`];
  return {
    counterparts,
    ofActivation,
    changes: [...ofActivation, ...ofCrons, ...others],
    reasons: others.length > 0 ? [notModelled(`this of the ScaledObject: ${listInOrder(others)}`)] : [],
  };
}

/** What it reads, and how it logs in. */
function sourceOf(scaledObject: ScaledObject | undefined, trigger: Trigger): unknown {
  const written = fieldAt(scaledObject?.asWritten, ["spec", "triggers", trigger.index]);
  const settings = [targetField(trigger), activationField(trigger)];
  const metadata = Object.entries(trigger.metadata).flatMap(([key, value]) =>
    // RabbitMQ's default mode must be spelt out once its threshold is.
    settings.includes(key) || (key === "mode" && value === "QueueLength") ? [] : [[key, String(value)] as const],
  );
  return withAssignments(written, [
    { path: ["metadata"], to: Object.fromEntries(metadata) },
    // The type of its target is in its metric, and its name counts only in a formula.
    { path: ["metricType"] },
    ...(scaledObject?.hasFormula ? [] : [{ path: ["name"] }]),
  ]);
}

function activationSettings(scaledObject: ScaledObject | undefined): Record<string, string> {
  if (!scaledObject) return {};
  return {
    cooldownPeriod: `${scaledObject.cooldownSeconds}s`,
    pollingInterval: `${pollingSecondsOf(scaledObject)}s`,
    idleReplicaCount: String(scaledObject.idleReplicas ?? "none"),
  };
}

/** With the count that it is held at, if it names one. */
function pauseOf(scaledObject: ScaledObject | undefined): string {
  const pause = scaledObject && fullPauseOf(scaledObject);
  return (pause && scaledObject.asWritten?.annotations[pause]) ?? "false";
}

function otherFields(before: ScaledObject, after: ScaledObject): string[] {
  const [from, to] = [before, after].map(({ asWritten }) =>
    withAssignments(
      { spec: asWritten?.spec },
      COMPARED_APART.map((path) => ({ path })),
    ),
  );
  return distinct(differences(from, to).map(({ path }) => formatPath(path)));
}

function cronsOf(triggers: readonly Trigger[]): string[] {
  return distinct(
    triggers.flatMap(({ type, metadata: { desiredReplicas, start, end, timezone } }) =>
      type === "cron" ? `${desiredReplicas} from "${start}" to "${end}" (${timezone})` : [],
    ),
  );
}

function arrow(name: string, from: string | number, to: string | number): string[] {
  return from === to ? [] : [`${name} ${from} → ${to}`];
}
