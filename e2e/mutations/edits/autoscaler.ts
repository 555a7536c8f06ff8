// Edits of the HPA.
import { KUBERNETES_MINOR } from "../../harness/control-plane.ts";
import * as build from "../../harness/manifests.ts";
import { averageValue, cpu, externalMetric, memory, resourceMetric } from "../../harness/manifests.ts";
import { editsOf, type Service } from "../service.ts";

export const range = (minReplicas: number, maxReplicas: number) => (s: Service) =>
  Object.assign(s.hpa.spec, { minReplicas, maxReplicas });

export const metrics =
  (...all: object[]) =>
  (s: Service) =>
    Object.assign(s.hpa.spec, { metrics: all });

/** Says that a metric is arriving work, and no backlog. */
export const declareRate = (s: Service, name: string) =>
  Object.assign(s.workload.metadata, { annotations: { "hpahealth.dev/rate": name } });

const onTraffic = (metric: object) => (s: Service) => {
  metrics(metric)(s);
  declareRate(s, "traffic");
};

const behavior = (rules: object) => (s: Service) => Object.assign(s.hpa.spec, { behavior: rules });
const pods = (value: number, periodSeconds: number) => ({ type: "Pods", value, periodSeconds });
const percent = (value: number, periodSeconds: number) => ({ type: "Percent", value, periodSeconds });
const reference = (fields: object) => (s: Service) => Object.assign(s.hpa.spec.scaleTargetRef, fields);

export const AUTOSCALER = [
  ...editsOf(["range"], {
    "min-1": range(1, 10),
    "min-4": range(4, 10),
    "max-3": range(2, 3),
    "max-6": range(2, 6),
    "max-1000": range(2, 1000),
    "pinned-at-2": range(2, 2),
    "pinned-at-6": range(6, 6),
  }),
  ...editsOf(["metrics"], {
    "no-metrics": metrics(),
    "target-40": metrics(cpu(40)),
    "target-95": metrics(cpu(95)),
    "target-150": metrics(cpu(150)),
    "cpu-value": metrics(resourceMetric("cpu", averageValue("60m"))),
    "cpu-value-without-unit": metrics(resourceMetric("cpu", averageValue("60"))),
    "cpu-value-above-limit": metrics(resourceMetric("cpu", averageValue("500m"))),
    "memory-alone": metrics(memory(80)),
    "memory-value-alone": metrics(resourceMetric("memory", averageValue("100Mi"))),
    "cpu-and-memory": metrics(cpu(60), memory(80)),
    "unreachable-cpu-and-memory": metrics(cpu(150), memory(80)),
    "container-cpu": metrics(build.containerCpu("web", 60)),
    "misspelt-container": metrics(build.containerCpu("wbe", 60)),
    "storage-metric": metrics(resourceMetric("ephemeral-storage", averageValue("1Gi"))),
    "pods-metric": metrics(build.podsMetric("requests", averageValue("60"))),
    "pods-metric-too-high": metrics(build.podsMetric("requests", averageValue("600"))),
    "misspelt-pods-metric": metrics(build.podsMetric("reqeusts", averageValue("60"))),
    "cpu-and-missing-metric": metrics(cpu(60), externalMetric("gone", averageValue("10"))),
    "object-metric": onTraffic(build.objectMetric("traffic", averageValue("60"))),
    "external-metric": onTraffic(externalMetric("traffic", averageValue("60"))),
    "external-metric-too-high": onTraffic(externalMetric("traffic", averageValue("600"))),
    "external-value-too-high": metrics(externalMetric("traffic", build.value("600"))),
    "metric-stuck-at-zero": metrics(externalMetric("zero", averageValue("60"))),
  }),
  ...editsOf(["behavior"], {
    "up-disabled": behavior({ scaleUp: { selectPolicy: "Disabled" } }),
    "up-window-3s": behavior({ scaleUp: { stabilizationWindowSeconds: 3 } }),
    "up-window-1h": behavior({ scaleUp: { stabilizationWindowSeconds: 3600 } }),
    "up-a-pod-in-3s": behavior({ scaleUp: { policies: [pods(1, 3)] } }),
    "up-a-pod-in-30m": behavior({ scaleUp: { policies: [pods(1, 1800)] } }),
    "up-10-percent-in-15m": behavior({ scaleUp: { policies: [percent(10, 900)] } }),
    "up-slower-policy": behavior({ scaleUp: { selectPolicy: "Min", policies: [percent(100, 3), pods(1, 1800)] } }),
    "up-quicker-policy": behavior({ scaleUp: { policies: [percent(100, 3), pods(1, 1800)] } }),
    "down-disabled": behavior({ scaleUp: { policies: [pods(4, 3)] }, scaleDown: { selectPolicy: "Disabled" } }),
    ...(KUBERNETES_MINOR >= 33 && { "up-tolerance-100": behavior({ scaleUp: { tolerance: "1" } }) }),
  }),
  ...editsOf(["reference", "workload"], {
    "misspelt-target": reference({ name: "wbe" }),
    "wrong-kind": reference({ kind: "StatefulSet" }),
    "removed-group": reference({ apiVersion: "extensions/v1beta1" }),
    "removed-version": reference({ apiVersion: "apps/v1beta2" }),
  }),
  ...editsOf(["reference"], {
    "second-hpa": (s) =>
      s.afterStart.push((stage) => stage.create(build.hpa({ name: "old", target: s.hpa.spec.scaleTargetRef }))),
  }),
];
