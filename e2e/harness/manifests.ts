// Builders for the objects that scenarios stage. Left alone they give a Deployment `web` of two pods that request
// 100m, under an HPA `web` that aims at 70% CPU with 2 to 10 replicas.
import type { KubeObject } from "./api.ts";
import { behaviorAnnotation, type PodBehavior } from "./kubelet.ts";

export const container = (name: string, requests?: object, limits?: object) => ({
  name,
  image: name,
  resources: { requests, limits },
});

export interface WorkloadOptions {
  name?: string;
  replicas?: number;
  containers?: object[];
  /** Labels of the pods, which are the selector too. */
  labels?: Record<string, string>;
  /** Pod labels that are not in the selector. */
  extraLabels?: Record<string, string>;
  annotations?: Record<string, string>;
  pods?: PodBehavior;
  podSpec?: object;
  spec?: object;
}

export function podTemplate(options: WorkloadOptions = {}) {
  const { name = "web", labels = { app: name }, containers = [container("web", { cpu: "100m" })] } = options;
  return {
    metadata: {
      labels: { ...labels, ...options.extraLabels },
      annotations: { ...options.annotations, ...behaviorAnnotation(options.pods ?? {}) },
    },
    spec: { containers, ...options.podSpec },
  };
}

export function workload(apiVersion: string, kind: string, options: WorkloadOptions = {}): KubeObject {
  const { name = "web", replicas = 2, labels = { app: name } } = options;
  const spec = { replicas, selector: { matchLabels: labels }, template: podTemplate(options), ...options.spec };
  return { apiVersion, kind, metadata: { name }, spec };
}

export const deployment = (options?: WorkloadOptions) => workload("apps/v1", "Deployment", options);
export const replicaSet = (options?: WorkloadOptions) => workload("apps/v1", "ReplicaSet", options);
export const statefulSet = (options?: WorkloadOptions) =>
  workload("apps/v1", "StatefulSet", { ...options, spec: { serviceName: "web", ...options?.spec } });

export function job(options: WorkloadOptions): KubeObject {
  const template = podTemplate({ ...options, podSpec: { restartPolicy: "Never" } });
  return { apiVersion: "batch/v1", kind: "Job", metadata: { name: options.name }, spec: { template, backoffLimit: 0 } };
}

export const quota = (hard: object): KubeObject => ({
  apiVersion: "v1",
  kind: "ResourceQuota",
  metadata: { name: "compute" },
  spec: { hard },
});

export const utilization = (averageUtilization: number) => ({ type: "Utilization", averageUtilization });
export const averageValue = (amount: string) => ({ type: "AverageValue", averageValue: amount });
export const value = (amount: string) => ({ type: "Value", value: amount });

export const resourceMetric = (name: string, target: object) => ({ type: "Resource", resource: { name, target } });
export const cpu = (percent: number) => resourceMetric("cpu", utilization(percent));
export const memory = (percent: number) => resourceMetric("memory", utilization(percent));
export const containerCpu = (name: string, percent: number) => ({
  type: "ContainerResource",
  containerResource: { name: "cpu", container: name, target: utilization(percent) },
});
export const podsMetric = (name: string, target: object) => ({ type: "Pods", pods: { metric: { name }, target } });
export const objectMetric = (name: string, target: object) => ({
  type: "Object",
  object: { describedObject: { apiVersion: "v1", kind: "Service", name: "web" }, metric: { name }, target },
});
export const externalMetric = (name: string, target: object) => ({
  type: "External",
  external: { metric: { name }, target },
});

export interface HpaOptions {
  name?: string;
  min?: number;
  max?: number;
  metrics?: object[];
  behavior?: object;
  target?: { apiVersion?: string; kind?: string; name?: string };
  metadata?: object;
}

export function hpa(options: HpaOptions = {}): KubeObject {
  const { name = "web", min = 2, max = 10, metrics = [cpu(70)], behavior, target, metadata } = options;
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web", ...target };
  return {
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name, ...metadata },
    spec: { scaleTargetRef, minReplicas: min, maxReplicas: max, metrics, behavior },
  };
}

export const namespace = (name: string): KubeObject => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

export const inNamespace = (name: string, object: KubeObject): KubeObject => ({
  ...object,
  metadata: { ...object.metadata, namespace: name },
});

export const budget = (spec: object): KubeObject => ({
  apiVersion: "policy/v1",
  kind: "PodDisruptionBudget",
  metadata: { name: "web" },
  spec: { selector: { matchLabels: { app: "web" } }, ...spec },
});

export const claim = (...accessModes: string[]): KubeObject => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data" },
  spec: { accessModes, resources: { requests: { storage: "1Gi" } } },
});

export const verticalAutoscaler = (spec?: object): KubeObject => ({
  apiVersion: "autoscaling.k8s.io/v1",
  kind: "VerticalPodAutoscaler",
  metadata: { name: "web" },
  spec: { targetRef: hpa().spec.scaleTargetRef, ...spec },
});
