// The controller's error texts. They nest and differ between versions, so only fragments are matched.
import { parseMilli } from "../common/quantity.ts";
import type { ClusterEvent, Hpa, Metric, Resources } from "./objects.ts";
import { isKeda } from "./owners.ts";

export type MetricErrorKind =
  | "api-missing"
  | "api-unavailable"
  | "api-forbidden"
  | "no-samples"
  | "no-usable-samples"
  | "no-pods"
  | "missing-request"
  | "zero-request"
  | "container-not-found"
  | "no-series"
  | "no-scaled-object"
  | "no-recommendation"
  | "other";

const FRAGMENTS: readonly (readonly [MetricErrorKind, RegExp])[] = [
  [
    "api-missing",
    /the server could not find the requested resource|no (custom|resource) metrics API \(.*\) registered/,
  ],
  ["api-unavailable", /the server is currently unable to handle the request|no known available metric versions/],
  ["api-forbidden", /is forbidden: User "|the server has asked for the client to provide credentials/],
  ["no-samples", /no metrics returned from resource metrics API/],
  ["no-usable-samples", /did not receive metrics for (targeted|any ready) pods/],
  // KEDA's adapter, asked for a metric that is not a ScaledObject's.
  ["no-scaled-object", /scaledObject name is not specified|exactly one ScaledObject should match/i],
  // GKE's autoscaler, which does not say what it lacks.
  ["no-recommendation", /(^|: )No recommendation$/],
  ["no-pods", /no pods returned by selector/],
  ["missing-request", /missing (pod-level )?request for /],
  ["zero-request", /no metrics returned matched known pods/],
  ["container-not-found", /container \S+ (not present in metrics for pod|not found in Pod)/],
  [
    "no-series",
    /no metrics returned from (custom|external) metrics API|could not find the metric|returned 0 results when we asked/,
  ],
];

export function classifyMetricError(text: string): MetricErrorKind {
  return FRAGMENTS.find(([, fragment]) => fragment.test(text))?.[0] ?? "other";
}

/** Whether the text of a failure, from a condition or an event, is about this metric. */
export function isErrorOf(metric: Metric, { reason, message }: Pick<ClusterEvent, "reason" | "message">): boolean {
  if (metric.type === "Unrecognized") return /^(FailedGet.*Metric|InvalidMetricSourceType)$/.test(reason);
  if (reason !== `FailedGet${metric.type}Metric`) return false;
  // Newer controllers put an Object metric's object before the colon.
  const named = /failed to get (\S+) (?:utilization|usage): |unable to get (?:external )?metric (\S+)(?::| on) /.exec(
    message,
  );
  const subject = named?.[1] ?? named?.[2];
  // An External metric is named as namespace/name/selector, and a few failures name no metric at all.
  return subject === undefined || subject === metric.name || subject.includes(`/${metric.name}/`);
}

/** Without the preamble, and without the parts that change from one sync to the next while the fault stays the same. */
export function steadyWords(message: string): string {
  return message
    .replace(/^the HPA (controller )?was unable to [^:]+: /, "")
    .replace(/^\(combined from similar events\): /, "")
    .replace(/^Error creating: |^[cC]reate (Claim \S+ for )?Pod \S+ in StatefulSet \S+ failed error: /, "")
    .replace(/^pods "[^"]*" is forbidden: /, "")
    .replace(/ in container \S+ of Pod \S+/, " in a container of a selected pod")
    .replace(/ (in|for) [Pp]od \S+$/, " $1 a selected pod")
    .replace(
      /(multiple HPAs: \[)(.*)\]/,
      (_, start: string, names: string) => `${start}${names.split(" ").sort().join(" ")}]`,
    )
    .replace(/\/(nil|&LabelSelector\{.*?,\}): /, ": ")
    .replace(/:\d+->/g, "->");
}

export function containerNamedAsLacking(text: string): string | undefined {
  return /missing request for \S+ in container (\S+) of Pod /.exec(text)?.[1];
}

export function refusedIdentity(text: string): string | undefined {
  return /is forbidden: User "([^"]+)"/.exec(text)?.[1];
}

/** The names in an AmbiguousSelector message. */
export function hpasNamedAsAmbiguous(text: string): readonly string[] {
  const names = /multiple HPAs: \[(.*)\]/.exec(text)?.[1]?.split(" ") ?? [];
  return names.map((name) => name.slice(name.indexOf("/") + 1)).sort();
}

/**
 * A refusal that ends by itself: a quota whose usage is still being counted, a pod whose name is still taken, or a
 * terminating namespace.
 */
export function isTransientRefusal(text: string): boolean {
  return /status unknown for quota|already exists|because it is being terminated/.test(text);
}

export type RefusalCause =
  | { readonly case: "quota-full"; readonly quota: string; readonly requested: Resources }
  | { readonly case: "quota-demands"; readonly quota: string; readonly demanded: string }
  | { readonly case: "other" };

/** Why the API server refuses to create a pod. */
export function classifyRefusal(text: string): RefusalCause {
  const [, fullQuota, requested = ""] = /exceeded quota: ([^,]+), requested: (\S+),/.exec(text) ?? [];
  if (fullQuota) {
    const entries = requested.split(",").map((entry) => entry.split("="));
    const amounts = entries.map(([resource = "", quantity = ""]) => [resource, parseMilli(quantity) ?? 0n] as const);
    return { case: "quota-full", quota: fullQuota, requested: Object.fromEntries(amounts) };
  }
  const [, quota, demanded = ""] = /failed quota: ([^:]+): must specify (.*)/.exec(text) ?? [];
  return quota ? { case: "quota-demands", quota, demanded } : { case: "other" };
}

export type SchedulingObstacle = "capacity" | "gates" | "volumes" | "placement";

/** From the scheduler's message. Its `words` leave out the part on preemption, which changes from try to try. */
export function classifyUnschedulable(text: string): { obstacle: SchedulingObstacle; words: string } {
  const words = text.replace(/\.? (no new claims|preemption:).*/s, "");
  if (/Insufficient|Too many pods/.test(text)) return { obstacle: "capacity", words };
  if (/scheduling gates|SchedulingGated/.test(text)) return { obstacle: "gates", words };
  return { obstacle: /PersistentVolumeClaim|volume/.test(text) ? "volumes" : "placement", words };
}

export function isWriteConflict(text: string): boolean {
  return text.includes("the object has been modified");
}

/** What a FailedGetScale message says is missing. A custom resource that has no `/scale` is "not found" as well. */
export function missingInScaleError(text: string): "kind" | "object" | undefined {
  if (text.includes("no matches for kind")) return "kind";
  return text.endsWith("not found") ? "object" : undefined;
}

/** The reasons of the Events by which cluster-autoscaler and Karpenter tell a Pending pod that a node is on its way. */
export const NODE_ANNOUNCERS: Readonly<Record<string, string>> = {
  TriggeredScaleUp: "cluster-autoscaler",
  Nominated: "Karpenter",
};

/**
 * KEDA names a trigger's metric by its index and type. That of a cron trigger is the replicas that the schedule wants.
 */
export function isCronTrigger(hpa: Hpa, { type, name }: Metric): boolean {
  return isKeda(hpa) && type === "External" && /^s\d+-cron-/.test(name);
}
