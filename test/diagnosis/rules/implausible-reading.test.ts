import { expect, it } from "vitest";
import {
  CAPPED,
  condition,
  headline,
  MINUTE,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  samplesOf,
  statusOf,
  utilization,
  valueMetric,
  watch,
} from "../fixtures.ts";

const VALUE = valueMetric("External", "queue", "Value", "10");

it("names the pod, and nothing else is made of its sample", () => {
  const selected = pods(10);
  const reading = { type: "Resource", name: "cpu", utilization: 1844674407, averageValue: 1844674407n };
  const samples = samplesOf(selected, ({ name }) => ({ web: { cpu: name === "web-3" ? "18446744074m" : "50m" } }));
  const moment = { asked: 10, status: { ...CAPPED, readings: [reading] }, evidence: { samples } };
  const { status, signals } = watch(moment, {
    ...moment,
    now: NOW + 5 * MINUTE,
    evidence: { samples: { ...samples, readAt: NOW + 5 * MINUTE } },
  });
  expect([reasonsOf(status), status.replicas.needed, signals.capacityShort]).toEqual([
    ["ImplausibleReading:warning"],
    undefined,
    false,
  ]);
  expect(status.message).toContain('"cpu" of pod "web-3"');
  expect(watch({ ...moment, evidence: {} }).missingEvidence).toContainEqual({ kind: "samples", essential: true });
});

it.each([
  ["a negative value", VALUE, "-25"],
  ["a negative average", QUEUE, "-12500m"],
  [
    "a sum that the controller has clamped",
    valueMetric("External", "queue", "AverageValue", "1T"),
    "4611686018427387904m",
  ],
  ["more replicas than 32 bits hold", VALUE, "1T"],
  ["the controller's own overflow of a percentage", utilization(70), -1683281278],
])("takes %s for no load", (_, metric, level) => {
  const status = statusOf({ metrics: [metric], levels: [level] });
  expect([headline(status), status.replicas.needed]).toEqual(["Degraded/ImplausibleReading", undefined]);
});

it.each([
  ["a long queue", { metrics: [QUEUE], levels: ["5M"], status: { scalingLimited: condition("True", "ScaleUpLimit") } }],
  ["a pod at 300 times a tiny request", { levels: [30_000] }],
  [
    "the division by zero pods of a target that has just woken",
    { metrics: [QUEUE], levels: ["-9223372036854775808m"], hpa: { changedAt: NOW }, selected: pods(2, { born: NOW }) },
  ],
])("is quiet about %s", (_, options) => {
  expect(reasonsOf(statusOf(options)).join()).not.toContain("Implausible");
});

it("waits with a division by zero beside pods that the target's status may not have counted yet", () => {
  const moment = { metrics: [QUEUE], levels: ["-9223372036854775808m"] };
  expect([watch(moment).status.state, watch(moment, { ...moment, now: NOW + 3 * MINUTE }).status.state]).toEqual([
    "Healthy",
    "Degraded",
  ]);
});
