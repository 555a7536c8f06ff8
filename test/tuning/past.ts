// An HPA's past as plain arrays, and the series that kube-state-metrics, cAdvisor and KEDA would have left of it.
import type { PastSeries } from "./remote-write.ts";

/** One value for each step, with NaN where the series is absent; or one value for all steps. */
export type Steps = ArrayLike<number> | number;

/** What is left out gets no series. Amounts are in Prometheus' units: cores, bytes, messages. */
export interface Past {
  /** Of the HPA, of its Deployment and of any ScaledObject. */
  name: string;
  namespace?: string;
  /** More labels for every series, such as a cluster's. */
  labels?: Record<string, string>;
  /** Scraped without `honor_labels`, so that the objects' own labels begin with `exported_`. */
  exported?: boolean;
  /** Scraped at every so many steps, from this one on. By default at each. */
  scrapes?: { every: number; from: number };
  /** The HPA's desired replicas. Its length is that of the past. */
  replicas: ArrayLike<number>;
  /** The HPA's current replicas: the count before each sync. */
  current?: Steps;
  ready?: Steps;
  /** 1 where ScalingActive was false. */
  inactive?: Steps;
  min?: Steps;
  max?: Steps;
  metrics?: PastMetric[];
  /** The pods are as many as `replicas`, and the Ready ones share the CPU evenly. */
  containers?: PastContainer[];
  /** KEDA's own reading of each trigger. */
  triggers?: Steps[];
  /** Any other series, such as a broker's. */
  others?: { name: string; labels?: Record<string, string>; values: Steps; everyMs?: number }[];
}

export interface PastMetric {
  name: string;
  /** As kube-state-metrics labels a ContainerResource metric since 2.19. */
  container?: string;
  /** The type of the target; by default "utilization", for which `target` is a percentage. */
  type?: "utilization" | "average" | "value";
  target?: Steps;
  /** The HPA's readings: the mean over pods, the percentage of the request, and a Value target's. */
  average?: Steps;
  utilization?: Steps;
  value?: Steps;
}

export interface PastContainer {
  name: string;
  nativeSidecar?: boolean;
  requests?: { cpu?: Steps; memory?: Steps };
  /** The total over all pods. */
  cores?: Steps;
  /** The working set in each pod. */
  memoryBytes?: Steps;
  /** Restarts in the first pod. With an empty list it is recorded that there were none. */
  restarts?: { step: number; reason?: "OOMKilled" | "Error" }[];
}

export interface Timing {
  /** The time of the last step. */
  end: number;
  stepMs: number;
}

/** Series of pods are many, so they get fewer samples. */
const CADVISOR_MS = 60_000;
const POD_STATE_MS = 240_000;
const HASH = "bcdfghjklmnpqrstvwxz2456789";

type Labels = Record<string, string>;
type Draft = { name: string; labels: Labels; values?: Steps | ((step: number) => number); everyMs?: number };

const at = (values: Steps, step: number) => (typeof values === "number" ? values : values[step]!);

export function* seriesOf(past: Past, { end, stepMs }: Timing): Generator<PastSeries> {
  const { length } = past.replicas;
  const drafts = [...hpaDrafts(past), ...podDrafts(past, stepMs)];
  const { every = 1, from = 0 } = past.scrapes ?? {};
  for (const { name, labels, values, everyMs = every * stepMs } of drafts) {
    if (values === undefined) continue;
    const stride = Math.max(1, Math.floor(everyMs / stepMs));
    const valueAt = typeof values === "function" ? values : (step: number) => at(values, step);
    yield {
      name,
      labels: { ...labels, ...past.labels },
      start: end - (length - 1 - from) * stepMs,
      stepMs: stride * stepMs,
      values: new Float64Array(Math.ceil((length - from) / stride)).map((_, n) => valueAt(from + n * stride)),
    };
  }
}

/** Makes the series of a pod that is created at a step, and is Ready two steps later. `cores` is by its age in steps. */
export function podSeries({ end, stepMs }: Timing, length: number, namespace = "default") {
  const seconds = (step: number) => (end - (length - 1 - step) * stepMs) / 1000;
  return (pod: string, born: number, cores: (age: number) => number, kubeletRestart = Infinity) => {
    const alive = (name: string, valueAt: (step: number) => number, labels = {}) => ({
      name,
      labels: { namespace, pod, ...labels },
      values: new Float64Array(length).map((_, step) => (step < born ? NaN : valueAt(step))),
    });
    const readyTime = (step: number) => seconds(step < kubeletRestart ? born + 2 : kubeletRestart);
    let used = 0;
    const counter = (step: number) => (used += (cores(step - born - 1) * stepMs) / 1000);
    return [
      alive("kube_pod_created", () => seconds(born)),
      alive("kube_pod_status_ready", (step) => Number(step >= born + 2), { condition: "true" }),
      alive("kube_pod_status_ready_time", (step) => (step >= born + 2 ? readyTime(step) : NaN)),
      alive("container_cpu_usage_seconds_total", counter, { container: "web" }),
    ];
  };
}

/** The labels of an object, as they arrive from an exporter that runs in a pod of its own. */
function scraped({ namespace = "default", exported }: Past, own: Labels = {}): Labels {
  if (!exported) return { namespace, ...own };
  const exporter = { namespace: "monitoring", pod: "exporter-0", container: "exporter" };
  const renamed = Object.entries({ namespace, ...own }).map(([label, value]) => [
    label in exporter ? `exported_${label}` : label,
    value,
  ]);
  return { ...exporter, ...Object.fromEntries(renamed) };
}

function hpaDrafts(past: Past): Draft[] {
  const ofHpa = (suffix: string, values?: Steps, labels: Labels = {}) => ({
    name: `kube_horizontalpodautoscaler_${suffix}`,
    labels: scraped(past, { horizontalpodautoscaler: past.name, ...labels }),
    values,
  });
  return [
    ofHpa("status_desired_replicas", past.replicas),
    ofHpa("status_current_replicas", past.current),
    ofHpa("status_condition", past.inactive, { condition: "ScalingActive", status: "false" }),
    ofHpa("spec_min_replicas", past.min),
    ofHpa("spec_max_replicas", past.max),
    ...(past.metrics ?? []).flatMap(({ name, container, type = "utilization", target, ...readings }) => {
      const labels = { metric_name: name, ...(container && { container }) };
      return [
        ofHpa("spec_target_metric", target, { ...labels, metric_target_type: type }),
        ...Object.entries(readings).map(([kind, values]) =>
          ofHpa("status_target_metric", values, { ...labels, metric_target_type: kind }),
        ),
      ];
    }),
    {
      name: "kube_deployment_status_replicas_ready",
      labels: scraped(past, { deployment: past.name }),
      values: past.ready,
    },
    ...(past.triggers ?? []).map((values, index) => ({
      name: "keda_scaler_metrics_value",
      labels: scraped(past, { scaledObject: past.name, triggerIndex: String(index), type: "scaledobject" }),
      values,
    })),
    ...(past.others ?? []).map(({ labels = {}, ...other }) => ({ labels, ...other })),
  ];
}

function podDrafts(past: Past, stepMs: number): Draft[] {
  const most = Array.from(past.replicas).reduce((highest, count) => (count > highest ? count : highest), 0);
  return (past.containers ?? []).flatMap((container) =>
    Array.from({ length: most }, (_, slot) => containerDrafts(past, container, slot, stepMs)).flat(),
  );
}

export const podName = ({ name }: Past, slot: number) =>
  `${name}-7d9f8c6b5-x2k${HASH[Math.floor(slot / HASH.length)]}${HASH[slot % HASH.length]}`;

/** The pod in a slot exists while there are more replicas than that, and has the same name whenever it does. */
function containerDrafts(past: Past, container: PastContainer, slot: number, stepMs: number): Draft[] {
  const { replicas, ready = replicas, namespace = "default" } = past;
  const { requests = {}, cores, memoryBytes, restarts, nativeSidecar } = container;
  const own = { pod: podName(past, slot), container: container.name };
  const whileThere = (values: Draft["values"]) =>
    values === undefined
      ? undefined
      : (step: number) =>
          slot < replicas[step]! ? (typeof values === "function" ? values(step) : at(values, step)) : NaN;
  // cAdvisor also has series for the whole pod, which have no container and must not be counted again.
  const ofKubelet = (name: string, values: Draft["values"]) =>
    [own, ...(container === past.containers![0] ? [{ pod: own.pod }] : [])].map((labels) => ({
      name,
      labels: { namespace, ...labels },
      values: whileThere(values),
      everyMs: CADVISOR_MS,
    }));
  const ofState = (suffix: string, values: Draft["values"], labels: Labels = {}) => ({
    name: `kube_pod_${nativeSidecar ? "init_" : ""}container_${suffix}`,
    labels: scraped(past, { ...own, ...labels }),
    values: whileThere(values),
    everyMs: POD_STATE_MS,
  });

  let seconds = 0;
  const used = (total: Steps) =>
    new Float64Array(replicas.length).map((_, step) => {
      if (slot < at(ready, step)) seconds += ((at(total, step) / at(ready, step)) * stepMs) / 1000 || 0;
      return seconds;
    });
  const restartsBy = (step: number) => (slot === 0 ? restarts!.filter((one) => one.step <= step) : []);
  const reasons = new Set((slot === 0 ? (restarts ?? []) : []).flatMap(({ reason }) => reason ?? []));
  return [
    ...ofKubelet("container_cpu_usage_seconds_total", cores === undefined ? undefined : used(cores)),
    ...ofKubelet("container_memory_working_set_bytes", memoryBytes),
    ...Object.entries(requests).map(([resource, values]) => ofState("resource_requests", values, { resource })),
    ofState("info", nativeSidecar ? 1 : undefined, { restart_policy: "Always" }),
    ofState("status_restarts_total", restarts && ((step) => restartsBy(step).length)),
    ...[...reasons].map((reason) =>
      ofState("status_last_terminated_reason", (step) => (restartsBy(step).at(-1)?.reason === reason ? 1 : NaN), {
        reason,
      }),
    ),
  ];
}
