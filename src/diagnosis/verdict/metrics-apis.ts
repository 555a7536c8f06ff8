// The state of the metrics APIs, which is a matter of the whole cluster.
import { availabilityOf, METRICS_API_GROUPS, type MetricsApiGroup } from "../../autoscaling/metrics-api.ts";
import type { ApiService } from "../../autoscaling/objects.ts";
import type { Facts } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import type { Input } from "../snapshot.ts";
import { muting } from "./muting.ts";

type ApiFailure = "MetricsAPIMissing" | "MetricsAPIUnavailable" | "MetricsAPIForbidden";

/** A metrics API that an HPA needs in order to do its job, and how that API fails it. */
export interface ApiDependency {
  readonly group: MetricsApiGroup;
  readonly failure?: ApiFailure;
}

/** An HPA that is pinned, switched off or told to ignore the outage is no reason to page anyone for it. */
export function dependenciesOf(facts: Facts): ApiDependency[] {
  return METRICS_API_GROUPS.flatMap((group) => {
    const served = facts.metrics.filter((metric) => metric.group === group);
    const failure = served.map(failureOf).find(Boolean);
    return served.length === 0 || muting(facts, failure ?? "MetricsAPIUnavailable") ? [] : [{ group, failure }];
  });
}

function failureOf({ apiDown, error }: MetricFacts): ApiFailure | undefined {
  if (apiDown) return apiDown === "absent" ? "MetricsAPIMissing" : "MetricsAPIUnavailable";
  return error?.kind === "api-forbidden" ? "MetricsAPIForbidden" : undefined;
}

export interface MetricsApiStatus {
  readonly group: MetricsApiGroup;
  readonly available: boolean;
  readonly dependents: number;
}

export function metricsApiStatuses(
  apiServices: Input<readonly ApiService[]>,
  dependencies: readonly ApiDependency[],
): MetricsApiStatus[] {
  return METRICS_API_GROUPS.map((group) => {
    const uses = dependencies.filter((use) => use.group === group);
    const available =
      apiServices.state === "found"
        ? availabilityOf(group, apiServices.value).state === "available"
        : uses.every(({ failure }) => failure === undefined || failure === "MetricsAPIForbidden");
    return { group, available, dependents: uses.length };
  });
}
