import { expect, it } from "vitest";
import {
  LONG_AGO,
  NOW,
  QUEUE,
  blind,
  fetched,
  fixOf,
  headline,
  reasonsOf,
  statusOf,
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
    message: 'external.metrics.k8s.io has no metric "queue"',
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
  const hpa = { owner: { group: "keda.sh", kind: "ScaledObject", name: "web" } };
  expect(fixOf(statusOf({ hpa, metrics: [QUEUE], status: blind(WORDS, { type: "External" }) }))).toContain(
    'ScaledObject "web" (spec.triggers)',
  );
});
