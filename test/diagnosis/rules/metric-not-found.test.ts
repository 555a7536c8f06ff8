import { expect, it } from "vitest";
import { listingOf } from "../../../src/autoscaling/metric-listing.ts";
import {
  apiService,
  blind,
  fetched,
  fixOf,
  FORBIDDEN,
  found,
  headline,
  LONG_AGO,
  MANIFEST,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  statusOf,
  underKeda,
  UNREADY,
  utilization,
  valueMetric,
  watch,
} from "../fixtures.ts";

const WORDS = "unable to get external metric shop/queue/nil: no metrics returned from external metrics API";
const both = { metrics: [utilization(70), QUEUE], levels: [70, undefined] };

it("names the metric", () => {
  const status = statusOf({ metrics: [QUEUE], status: blind(WORDS, { type: "External" }) });
  expect(status).toMatchObject({
    state: "Failing",
    reason: "MetricNotFound",
    message: 'external.metrics.k8s.io has no metric "queue", or no series of it for this workload',
  });
});

it("finds a failure behind green conditions in the events, and says that scale-down is blocked", () => {
  expect(watch(both).missingEvidence).toContainEqual({ kind: "hpaEvents", essential: true });
  const hpaEvents = fetched([{ reason: "FailedGetExternalMetric", message: WORDS, firstAt: LONG_AGO, lastAt: NOW }]);
  const status = statusOf({ ...both, evidence: { hpaEvents } });
  expect(headline(status)).toBe("Degraded/MetricNotFound");
  expect(status.message).toContain("scale-down is blocked");
  expect(status.metrics.map(({ cause }) => cause)).toEqual([undefined, "MetricNotFound"]);
});

it("does not take another metric's event for this one's", () => {
  const hpaEvents = fetched([
    { reason: "FailedGetExternalMetric", message: WORDS.replace("queue", "other"), firstAt: LONG_AGO, lastAt: NOW },
  ]);
  expect(statusOf({ ...both, evidence: { hpaEvents } }).reason).toBe("MetricFetchFailed");
});

it("knows that only cpu and memory are served as resources", () => {
  const metrics = [valueMetric("Resource", "CPU", "AverageValue", "1")];
  expect(reasonsOf(statusOf({ metrics, status: blind("did not receive metrics for targeted pods") }))).toEqual([
    "MetricNotFound:critical",
  ]);
});

it("sends the change of a generated HPA to its owner", () => {
  const status = statusOf(underKeda({}, { status: blind(WORDS, { type: "External" }) }));
  expect(fixOf(status)).toContain('ScaledObject "web" (spec.triggers)');
});

it("names both adapters where KEDA's metric is asked of another, or another's of KEDA", () => {
  const apiServices = found([apiService("external.metrics.k8s.io")]);
  const ofKeda = statusOf(underKeda({}, { apiServices, status: blind("invalid query", { type: "External" }) }));
  expect(reasonsOf(ofKeda)).toEqual(["MetricNotFound:critical"]);
  expect(ofKeda.message).toBe(`KEDA's metric "queue" is requested from another adapter (Service monitoring/adapter)`);
  expect(fixOf(ofKeda)).toMatch(/^Only one adapter can own/);
  const other = statusOf({
    metrics: [QUEUE],
    status: blind("scaledObject name is not specified", { type: "External" }),
  });
  expect(other.message).toContain("is requested from KEDA's adapter");
});

it("does not take KEDA's own adapter for another because of its Service's name", () => {
  const apiServices = found([apiService("external.metrics.k8s.io")]);
  expect(
    statusOf(underKeda({}, { apiServices, status: blind("rpc error: timeout", { type: "External" }) })).reason,
  ).toBe("MetricFetchFailed");
  expect(statusOf(underKeda({}, { apiServices })).state).toBe("Healthy");
});

const RPS = valueMetric("Pods", "rps", "AverageValue", "10");
const NO_SERIES = "no metrics returned from custom metrics API";
const BARE_404 = "the server could not find the requested resource";
const failing = (metric, words, rest = {}) =>
  statusOf({ metrics: [metric], status: blind(words, { type: metric.type }), ...rest });

it.each([
  ["MetricNotFound", "a bare 404 from an adapter that is up", failing(QUEUE, BARE_404)],
  ["MetricFetchFailed", "the same for a Pods metric", failing(RPS, BARE_404)],
  ["MetricsAPIMissing", "an adapter that is gone", failing(QUEUE, WORDS, { apiServices: found([]) })],
  ["MetricNotFound", "Ready pods without a series", failing(RPS, NO_SERIES)],
  ["MetricNotFound", "the same where the pods are unreadable", failing(RPS, NO_SERIES, { pods: FORBIDDEN })],
  ["NoReadyPods", "no Ready pod to have a series", failing(RPS, NO_SERIES, { selected: pods(2, UNREADY) })],
  [
    "PodMetricsMissing",
    "memory without samples",
    failing(utilization(70, "memory"), "did not receive metrics for targeted pods"),
  ],
  [
    "MetricNotFound",
    "a manifest with another resource",
    statusOf({ ...MANIFEST, metrics: [valueMetric("Resource", "gpu", "AverageValue", "1")] }),
  ],
])("finds only %s for %s", (reason, _, status) => {
  expect(status.findings.map((finding) => finding.reason)).toEqual([reason]);
});

it("is quiet about another resource that the cluster does serve, and about an adapter's metric in a manifest", () => {
  expect(reasonsOf(statusOf({ metrics: [valueMetric("Resource", "gpu", "AverageValue", "70")] }))).toEqual([]);
  expect(reasonsOf(statusOf({ ...MANIFEST, metrics: [QUEUE] }))).toEqual([]);
});

const UNKNOWN = "the server could not find the metric";
const HITS = { ...valueMetric("Object", "hits", "Value", "10"), describedObject: { kind: "Ingress", name: "wbe" } };
const listing = ({ type, name }, entries) => ({
  metricListings: fetched([listingOf(`${type === "External" ? "external" : "custom"}.metrics.k8s.io`, name, entries)]),
});

it.each([
  ['has the metric "rps", but no series for this workload', RPS, NO_SERIES, ["pods/rps"]],
  ['has the metric "queue", but no series for this workload', QUEUE, WORDS, ["queue"]],
  ['has the metric "hits", but not for Ingress "wbe"', HITS, UNKNOWN, ["ingresses.networking.k8s.io/hits"]],
  ['has the metric "rps" for services, and not for a Pod', RPS, UNKNOWN, ["services/rps"]],
  ['lists the metric "Lag", but the controller asks for it in lower case', { ...QUEUE, name: "Lag" }, UNKNOWN, ["Lag"]],
  ['has no metric "rps"', RPS, UNKNOWN, ["pods/latency"]],
  ['has no metric "queue"; it lists "queues"', QUEUE, WORDS, ["queues", "lag"]],
  [
    'has no metric "rps_total"; it lists "rps" and "rps_5m"',
    { ...RPS, name: "rps_total" },
    UNKNOWN,
    ["pods/rps_5m", "pods/rps"],
  ],
  ['has no metric "queue", or no series of it for this workload', QUEUE, WORDS, []],
])("finds by the adapter's list that it %s", (message, metric, words, entries) => {
  const status = failing(metric, words, { evidence: listing(metric, entries) });
  expect(status.message.replace(/^\S+ /, "")).toBe(message);
});

it("reads the adapter's list once, and again for a metric that was renamed", () => {
  const kindsFor = (evidence) =>
    watch({ metrics: [RPS], status: blind(NO_SERIES, { type: "Pods" }), evidence, now: NOW + 1 }).missingEvidence.map(
      ({ kind }) => kind,
    );
  expect(kindsFor({})).toContain("metricListings");
  expect(kindsFor(listing(RPS, []))).not.toContain("metricListings");
  expect(kindsFor(listing(HITS, []))).toContain("metricListings");
});
