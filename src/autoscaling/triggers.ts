// KEDA's triggers: which one produces a metric of the HPA, and what each scaler calls its settings.
import { triggerIndexOf } from "./keda.ts";
import type { Metric } from "./objects.ts";
import type { ScaledObject, WorkKind } from "./owners.ts";
import { isResource } from "./pod-groups.ts";

export interface Trigger {
  /** Its index in `spec.triggers`. */
  readonly index: number;
  readonly type: string;
  readonly metadata: Readonly<Record<string, string | undefined>>;
}

interface Scaler {
  /** The field of the metadata that holds the target, and then its older names. */
  readonly target: readonly [string, ...string[]];
  readonly defaultTarget?: number;
  /** The fields that it parses as integers. KEDA admits a fraction there, and the trigger then fails. */
  readonly integers?: readonly string[];
  /**
   * Metadata that the scaler requires together with the first of the target's fields, with the value that keeps its
   * default behaviour.
   */
  readonly targetNeeds?: Readonly<Record<string, string>>;
  readonly activation?: string;
  readonly isQueue?: true;
  /** Whether its reading includes the messages that are being worked on. */
  readonly countsInFlight?: (metadata: Trigger["metadata"]) => boolean;
}

const always = (): boolean => true;
const isTrue = (text: string | undefined): boolean => text?.toLowerCase() === "true";

const RESOURCE: Scaler = { target: ["value"] };
const integer = (field: string): Scaler => ({ target: [field], integers: [field] });
const QUEUE_LENGTH: Scaler = {
  ...integer("queueLength"),
  defaultTarget: 5,
  activation: "activationQueueLength",
  isQueue: true,
};
const LAG: Scaler = {
  ...integer("lagThreshold"),
  defaultTarget: 10,
  activation: "activationLagThreshold",
  isQueue: true,
  countsInFlight: always,
};
const REDIS_LIST: Scaler = {
  ...integer("listLength"),
  defaultTarget: 5,
  activation: "activationListLength",
  isQueue: true,
};

const SCALERS = new Map<string, Scaler>(
  Object.entries({
    cpu: RESOURCE,
    memory: RESOURCE,
    "aws-sqs-queue": { ...QUEUE_LENGTH, countsInFlight: ({ scaleOnInFlight = "true" }) => isTrue(scaleOnInFlight) },
    "azure-queue": {
      ...QUEUE_LENGTH,
      countsInFlight: ({ queueLengthStrategy }) => queueLengthStrategy?.toLowerCase() !== "visibleonly",
    },
    "azure-servicebus": {
      ...integer("messageCount"),
      defaultTarget: 5,
      activation: "activationMessageCount",
      isQueue: true,
      countsInFlight: always,
    },
    "gcp-pubsub": {
      target: ["value", "subscriptionSize"],
      integers: ["subscriptionSize"],
      defaultTarget: 10,
      activation: "activationValue",
      isQueue: true,
      countsInFlight: always,
    },
    rabbitmq: {
      target: ["value", "queueLength"],
      targetNeeds: { mode: "QueueLength" },
      defaultTarget: 20,
      activation: "activationValue",
      isQueue: true,
      // Only the management API reports unacknowledged messages.
      countsInFlight: ({ protocol = "", host = "", excludeUnacknowledged }) =>
        [protocol, host].some((text) => text.startsWith("http")) && !isTrue(excludeUnacknowledged),
    },
    kafka: LAG,
    "apache-kafka": LAG,
    "nats-jetstream": LAG,
    stan: LAG,
    redis: REDIS_LIST,
    "redis-cluster": REDIS_LIST,
    "redis-sentinel": REDIS_LIST,
    prometheus: { target: ["threshold"], activation: "activationThreshold" },
    "metrics-api": { target: ["targetValue"], activation: "activationTargetValue" },
  } satisfies Record<string, Scaler>),
);

/** Empty where the ScaledObject was not kept as it is written. */
export function triggersOf(scaledObject: ScaledObject | undefined): Trigger[] {
  const written = (scaledObject?.asWritten?.spec.triggers ?? []) as readonly Partial<Trigger>[];
  return written.map(({ type = "", metadata }, index) => ({ index, type, metadata: metadata ?? {} }));
}

export function triggerOf(scaledObject: ScaledObject | undefined, metric: Metric): Trigger | undefined {
  const triggers = triggersOf(scaledObject);
  return isResource(metric)
    ? triggers.find(({ type, metadata }) => type === metric.name && metadata.containerName === metric.container)
    : triggers[triggerIndexOf(metric.name)];
}

/** The field of its metadata that holds its target. Undefined for a scaler that we do not know. */
export function targetField({ type, metadata }: Omit<Trigger, "index">): string | undefined {
  const fields = SCALERS.get(type)?.target;
  return fields?.find((field) => metadata[field] !== undefined) ?? fields?.[0];
}

/** Whether its scaler reads only whole numbers as its target. */
export function takesIntegerTarget(trigger: Omit<Trigger, "index">): boolean {
  return SCALERS.get(trigger.type)?.integers?.includes(targetField(trigger) ?? "") ?? false;
}

/** The metadata that it lacks, and that its scaler demands once the target is written out. */
export function missingForTarget(trigger: Omit<Trigger, "index">): [field: string, value: string][] {
  const scaler = SCALERS.get(trigger.type);
  const needs = targetField(trigger) === scaler?.target[0] ? scaler?.targetNeeds : undefined;
  return Object.entries(needs ?? {}).filter(([field]) => trigger.metadata[field] === undefined);
}

/** As it is written, or else the scaler's default. */
export function targetOfTrigger(trigger: Omit<Trigger, "index">): string | undefined {
  return trigger.metadata[targetField(trigger) ?? ""] ?? SCALERS.get(trigger.type)?.defaultTarget?.toString();
}

/** KEDA wakes the workload once the reading is above this. */
export function activationOf(trigger: Trigger): number {
  return Number(trigger.metadata[activationField(trigger) ?? ""]) || 0;
}

export function activationField({ type, metadata }: Trigger): string | undefined {
  // The name of every scaler's activation threshold starts with "activation".
  return SCALERS.get(type)?.activation ?? Object.keys(metadata).find((key) => key.startsWith("activation"));
}

export function countsInFlight({ type, metadata }: Trigger): boolean {
  return SCALERS.get(type)?.countsInFlight?.(metadata) ?? false;
}

export function isKafka({ type }: Trigger): boolean {
  return type === "kafka" || type === "apache-kafka";
}

/** KEDA then reports at most partitions × threshold, so that the HPA asks for no pod that would be idle. */
export function isClipped(trigger: Trigger): boolean {
  const { allowIdleConsumers, limitToPartitionsWithLag } = trigger.metadata;
  return isKafka(trigger) && (!isTrue(allowIdleConsumers) || isTrue(limitToPartitionsWithLag) || isEven(trigger));
}

/**
 * KEDA then reports, instead of the lag, the threshold times the fewest pods that are enough and divide the partitions
 * evenly.
 */
export function isEven(trigger: Trigger): boolean {
  return isKafka(trigger) && isTrue(trigger.metadata.ensureEvenDistributionOfPartitions);
}

/** RabbitMQ's scaler can report a rate of messages instead of their number. */
export function readsRate({ type, metadata }: Omit<Trigger, "index">): boolean {
  return type === "rabbitmq" && (metadata.mode ?? "QueueLength") !== "QueueLength";
}

/** Undefined for a scaler that may read anything, such as a query. */
export function workKindOfTrigger(trigger: Omit<Trigger, "index">): WorkKind | undefined {
  if (readsRate(trigger)) return "rate";
  return SCALERS.get(trigger.type)?.isQueue ? "backlog" : undefined;
}
