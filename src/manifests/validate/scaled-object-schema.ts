// What KEDA accepts as a ScaledObject: its CRD, its admission webhook, and its cpu and memory scalers, up to 2.20.
import * as v from "valibot";
import { KEDA_ANNOTATIONS } from "../../autoscaling/owners.ts";
import { missingForTarget, takesIntegerTarget, targetField } from "../../autoscaling/triggers.ts";
import { editDistance } from "../../common/nearest.ts";
import { plainText } from "../../common/plain-text.ts";
import { parseMilli } from "../../common/quantity.ts";
import { behavior, objectWith } from "./autoscaler-schemas.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { textOf, textsIn, valueAt } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import { DEFAULT_MAX_REPLICAS, hpaNameOf, isResourceTrigger } from "../objects/scaled-objects.ts";
import {
  fields,
  growingFields,
  integer,
  arrayOf,
  mapOf,
  oneOf,
  type Schema,
  text,
  textThat,
  withRules,
} from "./schema-parts.ts";

/** Both names become the values of labels. */
const LONGEST_NAME = 63;

const SCALERS = `activemq apache-kafka arangodb artemis-queue aws-cloudwatch aws-dynamodb aws-dynamodb-streams
  aws-kinesis-stream aws-sqs-queue azure-app-insights azure-blob azure-data-explorer azure-eventhub azure-log-analytics
  azure-monitor azure-pipelines azure-queue azure-servicebus beanstalkd cassandra couchdb cpu cron datadog dynatrace
  elasticsearch etcd external external-push gcp-cloudtasks gcp-pubsub gcp-stackdriver gcp-storage github-runner graphite
  huawei-cloudeye ibmmq influxdb kafka kubernetes-workload liiklus loki memory metrics-api mongodb mssql mysql
  nats-jetstream new-relic nsq openstack-metric openstack-swift postgresql predictkube prometheus pulsar rabbitmq redis
  redis-cluster redis-cluster-streams redis-sentinel redis-sentinel-streams redis-streams selenium-grid
  solace-event-queue solr splunk temporal`.split(/\s+/);

/** A later KEDA may know more, so another name is refused only where it is one typo away from one of these. */
function knownOrNew(...known: readonly string[]): Schema {
  const meantBy = (written: string): string | undefined =>
    known.includes(written)
      ? undefined
      : known.find((name) => editDistance(written.toLowerCase(), name.toLowerCase(), 1) <= 1);
  return v.pipe(
    text,
    v.check(
      (written) => meantBy(written) === undefined,
      ({ input }) => meantBy(input) ?? "",
    ),
  );
}

const flag = v.boolean("true or false, without quotes");
const settings = mapOf(v.nullable(text, ""));
/** An empty one is the default. */
const externalType = v.picklist(["", "AverageValue", "Value"], "AverageValue or Value");

/** By scaler: the field of its metadata that KEDA has removed, or without one the scaler itself. */
const REMOVED = new Map<string, { field?: string; since: string; instead: string }>(
  Object.entries({
    cpu: { field: "type", since: "2.18", instead: "Make it metricType, beside metadata" },
    memory: { field: "type", since: "2.18", instead: "Make it metricType, beside metadata" },
    stan: { since: "2.19", instead: "Move to nats-jetstream" },
    "gcp-pubsub": { field: "subscriptionSize", since: "2.20", instead: "Make it value, with mode: SubscriptionSize" },
    "huawei-cloudeye": { field: "minMetricValue", since: "2.20", instead: "Make it activationTargetMetricValue" },
    influxdb: { field: "authToken", since: "2.20", instead: "Use authTokenFromEnv or a TriggerAuthentication" },
  }),
);

function removalProblem(trigger: Mapping): string | undefined {
  const type = textOf(trigger.type);
  const removed = REMOVED.get(type);
  if (!removed || (removed.field && !valueAt(trigger, "metadata", removed.field))) return undefined;
  const what = removed.field ? `has its ${removed.field} in metadata` : `is a ${type} trigger`;
  return `${what}, which KEDA refuses since ${removed.since}. ${removed.instead}.`;
}

function triggerWith(metricType: Schema, metadata: Schema): Schema<Mapping> {
  const authenticationRef = growingFields({
    name: text,
    kind: knownOrNew("TriggerAuthentication", "ClusterTriggerAuthentication"),
  });
  return withRules(
    growingFields(
      { type: knownOrNew(...SCALERS), name: text, metricType, metadata, authenticationRef, useCachedMetrics: flag },
      ["type", "metadata"],
      { value: "metadata.value", containerName: "metadata.containerName" },
    ),
    removalProblem,
    (trigger) =>
      trigger.useCachedMetrics && (isResourceTrigger(trigger) || trigger.type === "cron")
        ? `has useCachedMetrics, which KEDA refuses for a ${textOf(trigger.type)} trigger. Remove it.`
        : undefined,
    (trigger) =>
      trigger.authenticationRef && valueAt(trigger, "authenticationRef", "name") === undefined
        ? "has an authenticationRef without a name. Add one."
        : undefined,
  );
}

function resourceTrigger(value: Schema): Schema {
  const metadata = v.intersect([settings, fields({ value }, ["value"])]);
  return withRules(triggerWith(oneOf("Utilization", "AverageValue"), metadata), (trigger) =>
    trigger.metricType
      ? undefined
      : "has no metricType, for which a cpu or memory trigger has no default. Add Utilization or AverageValue.",
  );
}

const BY_UTILIZATION = resourceTrigger(
  textThat((value) => /^0*[1-9]\d*$/.test(value), 'a whole percentage such as "70"'),
);
const BY_AMOUNT = resourceTrigger(textThat((value) => (parseMilli(value) ?? 0n) > 0n, 'a quantity such as "250m"'));
const EXTERNAL = withRules(triggerWith(externalType, settings), targetProblem);

/** KEDA admits these, and the trigger then fails. */
function targetProblem(written: Mapping): string | undefined {
  const trigger = { type: textOf(written.type), metadata: textsIn(written.metadata) };
  const field = targetField(trigger) ?? "";
  const target = trigger.metadata[field];
  if (!target || hasPlaceholder(target)) return undefined;
  if (takesIntegerTarget(trigger) && !/^[+-]?\d+$/.test(target.trim())) {
    return `has a ${field} of "${plainText(target, 60)}", which the ${trigger.type} scaler cannot read. Make it a whole number.`;
  }
  const [missing] = missingForTarget(trigger);
  return (
    missing &&
    `has a ${field} without a ${missing[0]}, which the ${trigger.type} scaler refuses. Add one, such as ${missing[1]}.`
  );
}

const trigger = v.lazy((written) => {
  if (!isResourceTrigger(written)) return EXTERNAL;
  const type = valueAt(written, "metricType") ?? valueAt(written, "metadata", "type");
  return type === "Utilization" ? BY_UTILIZATION : BY_AMOUNT;
});

const scalingModifiers = withRules(
  growingFields({
    formula: text,
    target: textThat((target) => target === "" || Number(target) > 0, 'a number above zero, such as "10"'),
    activationTarget: text,
    metricType: externalType,
  }),
  (all) =>
    Object.values(all).some(Boolean) && !(all.formula && all.target)
      ? "needs both a formula and a target. Add the one that it lacks."
      : undefined,
);

const fallback = growingFields(
  {
    failureThreshold: integer(0),
    replicas: integer(0),
    behavior: knownOrNew(
      "static",
      "currentReplicas",
      "currentReplicasIfHigher",
      "currentReplicasIfLower",
      "scalingModifiers",
    ),
  },
  ["failureThreshold", "replicas"],
);

const NUMBERS = {
  minReplicaCount: integer(0),
  maxReplicaCount: integer(1),
  idleReplicaCount: integer(0),
  pollingInterval: integer(1),
  cooldownPeriod: integer(0),
  initialCooldownPeriod: integer(0),
};

/** Fields that belong under `path`, as mistakes of a mapping that has them by a wrong indentation. */
function belongingIn(path: string, ...keys: readonly string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, `${path}.${key}`]));
}

const HPA_CONFIG = "spec.advanced.horizontalPodAutoscalerConfig";
const OF_SPEC = belongingIn("spec", ...Object.keys(NUMBERS), "fallback");

const advanced = growingFields(
  {
    restoreToOriginalReplicaCount: flag,
    scalingModifiers,
    horizontalPodAutoscalerConfig: growingFields({ name: text, behavior }, [], {
      ...belongingIn(`${HPA_CONFIG}.behavior`, "scaleUp", "scaleDown"),
      resourceMetrics: "spec.triggers",
    }),
  },
  [],
  { ...OF_SPEC, ...belongingIn(HPA_CONFIG, "behavior") },
);

const scaleTargetRef = growingFields(
  { apiVersion: text, kind: text, name: text, envSourceContainerName: text },
  ["name"],
  { ...OF_SPEC, deploymentName: "name", containerName: "envSourceContainerName" },
);

const spec = growingFields(
  { scaleTargetRef, ...NUMBERS, triggers: arrayOf(trigger, 1), fallback, advanced },
  ["scaleTargetRef", "triggers"],
  {
    minReplicas: "minReplicaCount",
    maxReplicas: "maxReplicaCount",
    idleReplicas: "idleReplicaCount",
    metrics: "triggers",
    ...belongingIn(HPA_CONFIG, "behavior"),
    ...belongingIn(
      "spec.advanced",
      "horizontalPodAutoscalerConfig",
      "restoreToOriginalReplicaCount",
      "scalingModifiers",
    ),
    ...belongingIn("spec.triggers[]", "authenticationRef", "metricType"),
  },
);

function triggersOf({ triggers }: Mapping): Mapping[] {
  return [triggers].flat().map(mappingOf);
}

function boundsProblem({ minReplicaCount, maxReplicaCount, idleReplicaCount }: Mapping): string | undefined {
  // KEDA compares with the HPA's minimum, which is at least 1, but only where minReplicaCount is set.
  const min = minReplicaCount === undefined ? 0 : Math.max(1, Number(minReplicaCount));
  const max = Number(maxReplicaCount ?? DEFAULT_MAX_REPLICAS);
  if (min > max) return `has minReplicaCount above its maxReplicaCount of ${max}, which KEDA refuses. Change one.`;
  return Number(idleReplicaCount) >= min
    ? "has an idleReplicaCount that is not below minReplicaCount, which KEDA refuses. Remove it, or raise minReplicaCount."
    : undefined;
}

function resourcesAloneProblem(written: Mapping): string | undefined {
  if (!triggersOf(written).every(isResourceTrigger)) return undefined;
  if (written.fallback) return "has a fallback, which KEDA refuses with only cpu and memory triggers. Remove it.";
  // The webhook looks at no other kind.
  const isChecked = ["", "Deployment", "StatefulSet"].includes(textOf(valueAt(written, "scaleTargetRef", "kind")));
  return isChecked && !written.minReplicaCount
    ? "has only cpu and memory triggers, which cannot wake it from zero, so KEDA refuses it. Set minReplicaCount to 1 or more."
    : undefined;
}

function namesProblem(written: Mapping): string | undefined {
  const names = triggersOf(written).flatMap(({ name }) => textOf(name) || []);
  const [repeated] = names.toSorted().filter((name, at, sorted) => name === sorted[at + 1]);
  return repeated && `has two triggers called "${plainText(repeated, 60)}", which KEDA refuses. Rename one.`;
}

const KEYWORDS = ["and", "or", "not", "in", "if", "else", "true", "false", "nil"];

function formulaProblem(written: Mapping): string | undefined {
  const formula = textOf(valueAt(written, "advanced", "scalingModifiers", "formula"));
  if (formula === "" && valueAt(written, "fallback", "behavior") === "scalingModifiers") {
    return "has a fallback that is left to a formula, and no formula. Add one, or change fallback.behavior.";
  }
  const names = triggersOf(written).flatMap((one) => (isResourceTrigger(one) ? [] : textOf(one.name)));
  // In a formula with variables, texts or maps of its own, only a parser could tell which words are triggers.
  if (/\blet\b|["'`$#{|]|\/[/*]/.test(formula.replaceAll("||", "")) || names.some(hasPlaceholder)) return undefined;
  const words = formula.match(/(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()/g) ?? [];
  const stranger = words.find((word) => !KEYWORDS.includes(word) && !names.includes(word));
  return (
    stranger &&
    `has a formula with "${plainText(stranger, 60)}", which KEDA refuses. Give that name to a trigger other than cpu and memory.`
  );
}

function lengthProblem(body: Mapping): string | undefined {
  const isTooLong = (name: string): boolean => name.length > LONGEST_NAME && !hasPlaceholder(name);
  if (isTooLong(textOf(valueAt(body, "metadata", "name")))) {
    return `its name is over ${LONGEST_NAME} characters, which KEDA refuses. Shorten it.`;
  }
  return isTooLong(hpaNameOf(body))
    ? `its HPA's name would be over ${LONGEST_NAME} characters, which KEDA refuses. Set a shorter one in ${HPA_CONFIG}.name.`
    : undefined;
}

function pauseProblem(body: Mapping): string | undefined {
  const count = valueAt(body, "metadata", "annotations", KEDA_ANNOTATIONS.pausedReplicas);
  return count === undefined || /^\d+$/.test(textOf(count)) || hasPlaceholder(count)
    ? undefined
    : `its annotation ${KEDA_ANNOTATIONS.pausedReplicas} is not a number of replicas. Make it one, or remove it.`;
}

export const SCALED_OBJECT_SCHEMA = withRules(
  objectWith(
    "ScaledObject",
    withRules(spec, boundsProblem, resourcesAloneProblem, namesProblem, formulaProblem),
    v.literal("keda.sh/v1alpha1", "keda.sh/v1alpha1"),
  ),
  ({ apiVersion }) => (apiVersion ? undefined : "apiVersion is missing. Add keda.sh/v1alpha1."),
  lengthProblem,
  pauseProblem,
);
