// Builders for a healthy world, which each test bends: Deployment "web", two Ready pods that request 100m, at 70% of a
// 70% target, in an HPA for 2 to 10 replicas. Everything is an hour old unless a test says otherwise.
import { toTimestamp } from "../../src/api/hpa-health.ts";
import { parseMilli } from "../../src/common/quantity.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const NOW = Date.parse("2030-01-01T12:00:00Z");
export const LONG_AGO = NOW - 60 * MINUTE;

export const resources = (amounts = {}) =>
  Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, parseMilli(amount)]));

export const container = (name, requests = {}, { limits = {}, role = "regular" } = {}) => ({
  name,
  role,
  requests: resources(requests),
  limits: resources(limits),
});

export const WEB = container("web", { cpu: "100m", memory: "100Mi" });

export function aPod(name, { containers = [WEB], born = LONG_AGO, revision = "v1", spec = {}, ...rest } = {}) {
  return {
    namespace: "shop",
    name,
    labels: { app: "web", "pod-template-hash": revision },
    owner: { group: "apps", kind: "ReplicaSet", name: `web-${revision}` },
    spec: { containers, ...spec },
    node: `node-of-${name}`,
    phase: "Running",
    createdAt: born,
    startedAt: born,
    ready: "True",
    readyChangedAt: born,
    restarted: false,
    ...rest,
    ...(rest.unscheduled && { unscheduled: { ...rest.unscheduled, uid: name } }),
  };
}

export const pods = (amount, options = {}, prefix = "web") =>
  Array.from({ length: amount }, (_, index) => aPod(`${prefix}-${index}`, options));

export const UNREADY = { ready: "False" };
export const PENDING = { phase: "Pending", ready: undefined, readyChangedAt: undefined, startedAt: undefined };
export const unschedulable = (message, changedAt = LONG_AGO) => ({
  ...PENDING,
  unscheduled: { status: "False", reason: "Unschedulable", message, changedAt },
});

export const utilization = (percent, name = "cpu", containerName) => ({
  type: containerName ? "ContainerResource" : "Resource",
  name,
  container: containerName,
  target: { type: "Utilization", percent },
});
export const valueMetric = (type, name, targetType, amount) => ({
  type,
  name,
  target: { type: targetType, milli: parseMilli(amount) },
});
export const QUEUE = valueMetric("External", "queue", "AverageValue", "10");

export const condition = (status, reason, message = "", changedAt = LONG_AGO) => ({
  status,
  reason,
  message,
  changedAt,
});
export const CAPPED = { scalingLimited: condition("True", "TooManyReplicas") };
export const NEVER_SYNCED = {
  currentReplicas: 0,
  readings: [],
  ableToScale: undefined,
  scalingActive: undefined,
  scalingLimited: undefined,
};
export const FAILED = { type: "", name: "" };

/** The status of an HPA whose first metric fails with these words. */
export const blind = (words, { type = "Resource", since = LONG_AGO, readings = [FAILED] } = {}) => ({
  readings,
  ableToScale: condition("True", "SucceededGetScale"),
  scalingActive: condition(
    "False",
    `FailedGet${type}Metric`,
    `the HPA was unable to compute the replica count: ${words}`,
    since,
  ),
});

export const rescaled = (from, to, at = NOW) => ({
  currentReplicas: from,
  desiredReplicas: to,
  lastScaleAt: at,
  ableToScale: condition("True", "SucceededRescale"),
});

export function behavior(scaleUp = {}, scaleDown = {}) {
  const doubling = { type: "Percent", value: 100, periodSeconds: 15 };
  return {
    scaleUp: { selectPolicy: "Max", policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, doubling], ...scaleUp },
    scaleDown: { selectPolicy: "Max", policies: [doubling], ...scaleDown },
  };
}

export const found = (value) => ({ state: "found", value });
export const fetched = (value, readAt = NOW) => ({ state: "found", value, readAt });
export const FORBIDDEN = { state: "unreadable", cause: "forbidden", readAt: NOW };

/** `usageOf` gives a pod's usage by container, or nothing for a pod without a sample. */
export const samplesOf = (sampled, usageOf, at = NOW) =>
  fetched(
    sampled.flatMap((pod) => {
      const usage = usageOf(pod);
      const containers = Object.entries(usage ?? {}).map(([name, amounts]) => ({ name, usage: resources(amounts) }));
      return usage ? [{ pod: pod.name, timestamp: at, windowMs: SECOND, containers }] : [];
    }),
    at,
  );

export const apiService = (group, available = condition("True", "Passed")) => ({
  name: `v1beta1.${group}`,
  uid: group,
  group,
  version: "v1beta1",
  service: { namespace: "monitoring", name: "adapter" },
  available,
});

export function aWorkload({ containers = [WEB], ...rest } = {}) {
  return {
    namespace: "shop",
    name: "web",
    uid: "web",
    group: "apps",
    kind: "Deployment",
    asked: 2,
    statusReplicas: rest.asked ?? 2,
    selector: [{ key: "app", operator: "In", values: ["web"] }],
    template: { labels: { app: "web" }, spec: { containers } },
    changedAt: LONG_AGO,
    ...rest,
  };
}

/** `levels` holds each metric's reading: a percentage, or a quantity. */
export function anHpa({ asked = 2, metrics = [utilization(70)], levels = [70], status = {}, ...rest } = {}) {
  const reading = ({ type, name, container: containerName, target }, level) => {
    const field = { Utilization: "utilization", AverageValue: "averageValue", Value: "value" }[target.type];
    const value = target.type === "Utilization" ? level : parseMilli(level);
    return level === undefined ? FAILED : { type, name, container: containerName, [field]: value };
  };
  return {
    namespace: "shop",
    name: "web",
    uid: "hpa",
    createdAt: LONG_AGO,
    changedAt: LONG_AGO + MINUTE,
    targetRef: { group: "apps", kind: "Deployment", name: "web" },
    min: 2,
    max: 10,
    metrics,
    status: {
      currentReplicas: asked,
      desiredReplicas: asked,
      readings: metrics.map((metric, index) => reading(metric, levels[index])),
      ableToScale: condition("True", "ReadyForNewScale"),
      scalingActive: condition("True", "ValidMetricFound"),
      scalingLimited: condition("False", "DesiredWithinRange"),
      ...status,
    },
    ...rest,
  };
}

export function aSnapshot({ asked = 2, containers, metrics, levels, status, hpa, workload, selected, ...rest } = {}) {
  return {
    now: NOW,
    settings: DEFAULT_SETTINGS,
    serverMinor: 34,
    source: "once",
    hpa: anHpa({ asked, metrics, levels, status, ...hpa }),
    target: found(aWorkload({ asked, containers, ...workload })),
    pods: found(selected ?? pods(asked, { containers })),
    rivals: [],
    neighbours: [],
    apiServices: found(
      ["metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io"].map((g) => apiService(g)),
    ),
    evidence: {},
    observedChanges: [],
    ...rest,
  };
}

export const statusOf = (options) => diagnose(aSnapshot(options)).status;

export const MANIFEST = { source: "manifest", status: NEVER_SYNCED, selected: [], apiServices: FORBIDDEN };

/** Diagnoses one moment after another, as the operator does. At one with `restart`, it has only the stored status. */
export function watchEach(moments) {
  let last;
  return moments.map(({ restart, ...options }) => {
    const previous = restart ? { status: last.status } : last;
    last = diagnose(aSnapshot({ source: "watch", previous, ...options }));
    return last;
  });
}

export const watch = (...moments) => watchEach(moments).at(-1);

/** A stored status with this history. Each entry is [seconds before now, replicas, who wrote them, manager]. */
export function storedHistory(start, entries) {
  const history = entries.map(([secondsAgo, to, by = "Autoscaler", manager], index) => ({
    time: toTimestamp(NOW - secondsAgo * SECOND),
    from: entries[index - 1]?.[1] ?? start,
    to,
    by,
    manager,
  }));
  const asked = history.at(-1).to;
  return { asked, hpa: { max: 200 }, previous: { status: { ...statusOf({ asked, hpa: { max: 200 } }), history } } };
}

export const headline = ({ state, reason }) => `${state}/${reason}`;
export const reasonsOf = ({ findings }) => findings.map(({ reason, severity }) => `${reason}:${severity}`);
export const fixOf = ({ findings }, reason = findings[0].reason) => findings.find((f) => f.reason === reason).fix;

/** The root cause's patch, as its object, its type and its parsed body. */
export function patchIn({ findings: [{ patch }] }) {
  return patch && [`${patch.kind}/${patch.name}`, patch.type, JSON.parse(patch.body)];
}

/** The options, for an HPA on a queue that KEDA generates from a ScaledObject with these fields. */
export function underKeda(fields, options) {
  const scaledObject = {
    kind: "ScaledObject",
    name: "web",
    pauses: [],
    triggers: [],
    triggerContainers: [],
    failingMetrics: [],
    targetRef: { group: "apps", kind: "Deployment", name: "web" },
    minReplicas: 0,
    maxReplicas: options.hpa?.max ?? 10,
    ...fields,
  };
  const owner = { group: "keda.sh", kind: "ScaledObject", name: scaledObject.name };
  const adapter = {
    ...apiService("external.metrics.k8s.io"),
    service: { namespace: "keda", name: "keda-operator-metrics-apiserver" },
  };
  return {
    metrics: [QUEUE],
    levels: ["10"],
    apiServices: found([apiService("metrics.k8s.io"), adapter]),
    ...options,
    // Once KEDA has reported on a ScaledObject, its HPA has that minimum.
    hpa: { ...(scaledObject.ready && { min: Math.max(1, scaledObject.minReplicas) }), ...options.hpa, owner },
    owners: { scaledObject: found(scaledObject) },
  };
}

export const API_DOWN = {
  apiServices: found(
    ["metrics.k8s.io", "external.metrics.k8s.io"].map((group) =>
      apiService(group, condition("False", "MissingEndpoints")),
    ),
  ),
};

export const aQuota = (hard, used, name = "compute") => ({
  kind: "ResourceQuota",
  namespace: "shop",
  name,
  hard: resources(hard),
  used: resources(used),
  scopes: [],
});

/** A Warning Event that was last sent `secondsAgo`. */
export const aWarning = (about, reason, message, secondsAgo = 0, firstAt = NOW - secondsAgo * SECOND) => ({
  about,
  reason,
  message,
  firstAt,
  lastAt: NOW - secondsAgo * SECOND,
});
