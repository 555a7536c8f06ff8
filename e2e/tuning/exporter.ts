// Stands in for kube-state-metrics: the series of HPAs and Deployments that a replay reads, with the same labels.
import { parseMilli } from "../../src/common/quantity.ts";
import { sampleOf } from "../../test/tuning/prometheus.ts";
import type { KubeObject } from "../harness/api.ts";

const TARGET_TYPES = { averageUtilization: "utilization", averageValue: "average", value: "value" };

export function hpaSeries({ metadata, spec, status }: KubeObject): string[] {
  const sample = (suffix: string, value: number, labels = {}) =>
    sampleOf(
      `kube_horizontalpodautoscaler_${suffix}`,
      { namespace: metadata.namespace, horizontalpodautoscaler: metadata.name, ...labels },
      value,
    );
  const ofMetrics = (suffix: string, metrics: KubeObject[] | undefined, field: string) =>
    (metrics ?? []).flatMap((entry) => {
      const source = entry.resource ?? entry.pods ?? entry.external;
      return Object.entries(TARGET_TYPES).flatMap(([key, type]) => {
        const amount = source?.[field][key];
        const labels = { metric_name: source?.name ?? source?.metric.name, metric_target_type: type };
        return amount === undefined ? [] : sample(suffix, Number(parseMilli(amount)) / 1000, labels);
      });
    });
  return [
    sample("spec_min_replicas", spec.minReplicas),
    sample("spec_max_replicas", spec.maxReplicas),
    sample("status_current_replicas", status.currentReplicas ?? 0),
    sample("status_desired_replicas", status.desiredReplicas),
    ...ofMetrics("spec_target_metric", spec.metrics, "target"),
    ...ofMetrics("status_target_metric", status.currentMetrics, "current"),
    ...(status.conditions ?? []).flatMap((condition: KubeObject) =>
      ["true", "false"].map((is) =>
        sample("status_condition", Number(condition.status.toLowerCase() === is), {
          condition: condition.type,
          status: is,
        }),
      ),
    ),
  ];
}

export function deploymentSeries({ metadata, status }: KubeObject): string[] {
  const labels = { namespace: metadata.namespace, deployment: metadata.name };
  return [
    sampleOf("kube_deployment_status_replicas", labels, status.replicas ?? 0),
    sampleOf("kube_deployment_status_replicas_ready", labels, status.readyReplicas ?? 0),
  ];
}
