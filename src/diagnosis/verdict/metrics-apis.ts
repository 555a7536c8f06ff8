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
  /** Whether it answered the controller's last request for this HPA, with a value or with an error about the metric. */
  readonly answered: boolean;
}

/** An HPA that is pinned, switched off or told to ignore the outage is no reason to page anyone for it. */
export function dependenciesOf(facts: Facts): ApiDependency[] {
  return METRICS_API_GROUPS.flatMap((group) => {
    // A metric that is served without an APIService does not depend on one.
    const served = facts.metrics.filter(
      (metric) => metric.group === group && (metric.api?.state !== "absent" || metric.apiDown),
    );
    const failure = served.map(failureOf).find(Boolean);
    if (served.length === 0 || muting(facts, failure ?? "MetricsAPIUnavailable")) return [];
    const answered = !failure && served.some(({ state, error }) => state === "working" || error !== undefined);
    return [{ group, failure, answered }];
  });
}

function failureOf({ apiDown, error }: MetricFacts): ApiFailure | undefined {
  if (apiDown) return apiDown === "absent" ? "MetricsAPIMissing" : "MetricsAPIUnavailable";
  return error?.kind === "api-forbidden" ? "MetricsAPIForbidden" : undefined;
}

/** Takes numbers of HPAs. An HPA whose sync stops before it reaches the API, as for lack of a target, is in neither. */
export function refusesAll({ refused, answered }: Readonly<Record<"refused" | "answered", number>>): boolean {
  return refused > 0 && answered === 0;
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
    const seemsUp = apiServices.state !== "found" || availabilityOf(group, apiServices.value).state === "available";
    // An APIService may be unreadable, or Available while its adapter has nothing to serve from.
    const up = seemsUp && uses.every(({ failure }) => failure === undefined || failure === "MetricsAPIForbidden");
    const refused = uses.filter(({ failure }) => failure === "MetricsAPIForbidden").length;
    const available = up && !refusesAll({ refused, answered: uses.filter(({ answered }) => answered).length });
    return { group, available, dependents: uses.length };
  });
}
