// An HPA that has taken its target to zero.
import { expect, it } from "vitest";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import {
  API_DOWN,
  aSnapshot,
  aWarning,
  blind,
  FAILED,
  fetched,
  headline,
  LONG_AGO,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  SECOND,
  statusOf,
  utilization,
  valueMetric,
} from "./fixtures.ts";

const NO_SAMPLES = "failed to get cpu utilization: no metrics returned from resource metrics API";
const NO_SERIES = "unable to get external metric shop/queue/nil: no metrics returned from external metrics API";
const CPU_EVENT = aWarning("hpa", "FailedGetResourceMetric", NO_SAMPLES, 0, LONG_AGO);
const ASLEEP = {
  asked: 0,
  hpa: { min: 0 },
  metrics: [QUEUE, utilization(70)],
  levels: ["0"],
  evidence: { hpaEvents: fetched([CPU_EVENT]) },
};

it.each([utilization(70), utilization(70, "cpu", "web"), valueMetric("Pods", "rps", "AverageValue", "5")])(
  "is idle while its $type metric has no pods to measure",
  (metric) => {
    const status = statusOf({ ...ASLEEP, metrics: [QUEUE, metric] });
    expect([headline(status), reasonsOf(status)]).toEqual(["Healthy/IdleAtZero", []]);
  },
);

it("fails where the metric that would wake it does", () => {
  const status = blind(NO_SERIES, { type: "External", readings: [FAILED, FAILED] });
  expect(reasonsOf(statusOf({ ...ASLEEP, status }))).toEqual(["MetricNotFound:critical"]);
});

it("still reports a metrics API that is down", () => {
  expect(statusOf({ ...ASLEEP, ...API_DOWN }).reason).toBe("MetricsAPIUnavailable");
});

it("does not count its sleep towards a failure after it wakes", () => {
  const born = NOW - 5 * SECOND;
  const { metrics } = factsOf(aSnapshot({ ...ASLEEP, asked: 2, selected: pods(2, { born }) }));
  expect(metrics[1]).toMatchObject({ state: "failed", failingSince: born });
});

it.each([
  ["True", "Failing/MetricNotFound"],
  ["False", "Inactive/ScaledToZero"],
])("with a raised minimum, a failing metric and ScaledToZero=%s is %s", (status, expected) => {
  const { scaledToZero } = projectHpa({ status: { conditions: [{ type: "ScaledToZero", status }] } }).status;
  const failing = { ...blind(NO_SERIES, { type: "External" }), scaledToZero };
  expect(headline(statusOf({ asked: 0, metrics: [QUEUE], status: failing }))).toBe(expected);
});
