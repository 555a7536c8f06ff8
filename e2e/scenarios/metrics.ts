import assert from "node:assert/strict";
import { NODES } from "../harness/kubelet.ts";
import { perPod, shared, shareOf } from "../harness/load.ts";
import {
  averageValue,
  container,
  containerCpu,
  cpu,
  deployment,
  externalMetric,
  hpa,
  memory,
  objectMetric,
  podsMetric,
  value,
} from "../harness/manifests.ts";
import { BUSY, byItsPatch, FOLLOWS_LOAD, NO_SAMPLES, type Scenario } from "./scenario.ts";

export const QUEUE = externalMetric("queue", averageValue("10"));
export const REQUESTS_PER_POD = podsMetric("requests", averageValue("10"));

/** Each calls for 4 replicas. */
export const SERIES = {
  queue: 40,
  requests: (pods, pod) => shareOf(38, pod!, pods),
} satisfies Scenario["metrics"];

const SELECTED_QUEUE = {
  ...QUEUE,
  external: { ...QUEUE.external, metric: { name: "queue", selector: { matchLabels: { topic: "orders" } } } },
};

export const METRICS: Scenario[] = [
  {
    name: "wrong-container-name",
    objects: [deployment(), hpa({ metrics: [containerCpu("app", 70)] })],
    hpaShows: "FailedGetContainerResourceMetric",
    expected: { state: "Failing", reason: "ContainerNotFound", names: ['"app"', '"web"'] },
    fix: byItsPatch,
  },
  {
    name: "wrong-container-beside-another-metric",
    objects: [deployment(), hpa({ metrics: [SELECTED_QUEUE, containerCpu("app", 70)] })],
    metrics: { queue: 20 },
    expected: { state: "Degraded", reason: "ContainerNotFound" },
    async fix(s) {
      await s.applyPatch();
      assert.deepEqual((await s.get("HorizontalPodAutoscaler", "web")).spec.metrics[0], SELECTED_QUEUE);
    },
  },
  {
    name: "node-not-scraped",
    objects: [deployment({ podSpec: { nodeSelector: { "kubernetes.io/hostname": NODES[0] } } }), hpa()],
    load: NO_SAMPLES,
    hpaShows: "no metrics returned from resource metrics API",
    expected: { state: "Failing", reason: "PodMetricsMissing", names: [NODES[0]!], replicas: { needed: undefined } },
    fix: (s) => s.setLoad(BUSY),
  },
  {
    name: "no-samples-hide-missing-request",
    objects: [deployment({ containers: [container("web")] }), hpa()],
    load: NO_SAMPLES,
    hpaShows: "no metrics returned from resource metrics API",
    expected: { state: "Failing", reason: "MissingRequest", findings: { PodMetricsMissing: "critical" } },
  },
  ...(
    [
      { state: "CrashLoopBackOff", reason: "PodsRestarting", says: "exited with code 1" },
      { state: "ImagePullBackOff", reason: "NoReadyPods", says: "ImagePullBackOff" },
    ] as const
  ).map(({ state, reason, says }): Scenario => ({
    name: state.toLowerCase(),
    objects: [deployment({ pods: { state } }), hpa()],
    hpaShows: "no metrics returned from resource metrics API",
    expected: { state: "Failing", reason, names: [says], replicas: { ready: 0, needed: undefined } },
    fix: (s) => s.edit(deployment()),
  })),
  {
    name: "never-ready",
    objects: [deployment({ pods: { state: "unready" } }), hpa()],
    hpaShows: "pods might be unready",
    expected: { state: "Failing", reason: "NoReadyPods", replicas: { ready: 0, needed: undefined } },
  },
  {
    name: "never-ready-on-memory",
    objects: [
      deployment({ containers: [container("web", { memory: "100Mi" })], pods: { state: "unready" } }),
      hpa({ max: 4, metrics: [memory(70)] }),
    ],
    load: perPod(0, 95),
    hpaShows: "TooManyReplicas",
    expected: { state: "Failing", reason: "NoReadyPods", replicas: { ready: 0, asked: 4, needed: undefined } },
  },
  {
    name: "outage-reads-as-idle",
    objects: [deployment({ replicas: 4, pods: { startedSecondsAgo: 3600 } }), hpa()],
    async story(s) {
      await s.hpaShows("ValidMetricFound");
      await s.setPods({ state: "unready" });
    },
    hpaShows: "TooFewReplicas",
    expected: {
      state: "Failing",
      reason: "NoReadyPods",
      fixNames: ["minReplicas"],
      replicas: { ready: 0, asked: 2, needed: undefined },
    },
    fix: (s) => s.setPods({}),
  },
  {
    name: "failing-metric-blocks-scale-down",
    objects: [deployment({ replicas: 6 }), hpa({ metrics: [cpu(70), QUEUE] })],
    hpaShows: "ScalingActive=False/FailedGetExternalMetric",
    expected: {
      state: "Degraded",
      reason: "MetricNotFound",
      names: ["queue", /scale.down/],
      replicas: { asked: 6, needed: undefined },
    },
    fix: (s) => s.edit(hpa()),
  },
  {
    name: "failing-metric-behind-green",
    objects: [deployment(), hpa({ metrics: [cpu(70), QUEUE] })],
    hpaShows: "ValidMetricFound",
    expected: {
      state: "Degraded",
      reason: "MetricNotFound",
      names: ["queue", /scale.down/],
      replicas: { ready: 4, asked: 4, needed: undefined },
      conditions: { MetricsAvailable: "False/MetricNotFound" },
    },
  },
  {
    name: "external-metric-without-series",
    objects: [deployment(), hpa({ metrics: [QUEUE] })],
    metrics: { queue: () => undefined },
    hpaShows: "no metrics returned from external metrics API",
    expected: { state: "Failing", reason: "MetricNotFound", names: ["queue"] },
    fix: (s) => s.cluster.metrics.setMetric(s.namespace, "queue", SERIES.queue),
  },
  {
    name: "misspelt-pods-metric",
    objects: [deployment(), hpa({ metrics: [podsMetric("reqests", averageValue("10"))] })],
    metrics: SERIES,
    hpaShows: "FailedGetPodsMetric",
    expected: { state: "Failing", reason: "MetricNotFound", names: ["reqests"] },
    fix: (s) => s.edit(hpa({ metrics: [REQUESTS_PER_POD] })),
  },
  {
    name: "object-metric-without-series",
    objects: [deployment(), hpa({ metrics: [objectMetric("hits", value("10"))] })],
    metrics: { hits: () => undefined },
    hpaShows: "FailedGetObjectMetric",
    expected: { state: "Failing", reason: "MetricNotFound", names: ["hits"] },
  },
  {
    name: "adapter-query-fails",
    objects: [deployment(), hpa({ metrics: [QUEUE] })],
    metrics: SERIES,
    prepare: (s) => s.cluster.metrics.fail("external", { code: 500, message: "broker refused the login" }, s.namespace),
    hpaShows: "broker refused the login",
    expected: { state: "Failing", reason: "MetricFetchFailed", names: ["queue", "broker refused the login"] },
    fix: (s) => s.cluster.metrics.fail("external", undefined, s.namespace),
  },
  {
    name: "external-metric-with-old-timestamp",
    objects: [deployment(), hpa({ metrics: [QUEUE] })],
    prepare: (s) => s.cluster.metrics.setMetric(s.namespace, "queue", SERIES.queue, "2020-01-01T00:00:00Z"),
    expected: FOLLOWS_LOAD,
  },
  {
    name: "pods-metric",
    objects: [deployment({ containers: [container("web")] }), hpa({ metrics: [REQUESTS_PER_POD] })],
    load: NO_SAMPLES,
    metrics: SERIES,
    expected: FOLLOWS_LOAD,
  },
  {
    name: "object-metric",
    objects: [deployment(), hpa({ metrics: [objectMetric("queue", averageValue("10"))] })],
    load: NO_SAMPLES,
    metrics: SERIES,
    expected: FOLLOWS_LOAD,
  },
  {
    name: "external-value-capped",
    objects: [deployment({ replicas: 3 }), hpa({ max: 3, metrics: [cpu(70), externalMetric("queue", value("20"))] })],
    load: shared(30),
    metrics: SERIES,
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", replicas: { ready: 3, needed: 6 } },
  },
];
