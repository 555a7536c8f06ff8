import { expect, it } from "vitest";
import {
  blind,
  CAPPED,
  condition,
  container,
  headline,
  MINUTE,
  NOW,
  reasonsOf,
  SECOND,
  statusOf,
  underKeda,
  utilization,
  valueMetric,
  watchEach,
} from "../fixtures.ts";
import { aScaledObject, warned, ZERO } from "../keda-fixtures.ts";

const READY = ["Ready", "True", "ScaledObjectReady"];
const JOBS = { type: "rabbitmq", name: "jobs", metadata: { mode: "QueueLength", value: "10" } };
const CPU = { type: "cpu", metadata: { value: "70" } };
const external = (name, target = "10") => valueMetric("External", name, "AverageValue", target);
const OF_JOBS = external("s0-rabbitmq-jobs");
const FORMULA = { scalingModifiers: { formula: "jobs", target: "3" } };

/** Left alone, the two agree. */
function beside(spec = {}, { conditions = [READY], annotations, fields, metrics = [OF_JOBS], ...options } = {}) {
  const declared = { minReplicaCount: 2, maxReplicaCount: 10, triggers: [JOBS], ...spec };
  const levels = metrics.map(({ target }) => target.percent ?? `${target.milli}m`);
  const scaledObject = { ...aScaledObject(conditions, { spec: declared, annotations }), ...fields };
  return underKeda(scaledObject, { metrics, levels, ...options, hpa: { min: 2, ...options.hpa } });
}

it.each([
  [
    'it has no metric for trigger "jobs" (rabbitmq); it scales on "cpu", which no trigger asks for',
    beside({}, { metrics: [utilization(80)] }),
  ],
  ['it has no metric for trigger "redis"', beside({ triggers: [JOBS, { type: "redis" }] })],
  ['it scales on "s1-redis", which no trigger asks for', beside({}, { metrics: [OF_JOBS, external("s1-redis")] })],
  ['it has no metric for trigger "jobs"', beside({ advanced: FORMULA })],
  ["has a target of 10, and the HPA has 50", beside({}, { metrics: [external("s0-rabbitmq-jobs", "50")] })],
  ["has a target of 70, and the HPA has 80%", beside({ triggers: [CPU] }, { metrics: [utilization(80)] })],
  ["minReplicaCount is 0, and the HPA has 2", beside({ minReplicaCount: 0 })],
  ["maxReplicaCount is 100, and the HPA has 10", beside({ maxReplicaCount: undefined })],
  ['it scales Deployment "web" in place of Deployment "api"', beside({ scaleTargetRef: { name: "api" } })],
])("says that %s", (words, options) => {
  const status = statusOf(options);
  expect([headline(status), status.message]).toEqual(["Degraded/ScalerOutOfSync", expect.stringContaining(words)]);
});

it("is critical at zero, where the HPA would otherwise pass for idle", () => {
  const status = statusOf(beside({ minReplicaCount: 0 }, { ...ZERO, metrics: [utilization(80)], hpa: { min: 1 } }));
  expect(headline(status)).toBe("Failing/ScalerOutOfSync");
});

it.each([
  ["the same settings", beside()],
  ["a minimum of zero", beside({ minReplicaCount: 0 }, { hpa: { min: 1 } })],
  ["a composite metric", beside({ advanced: FORMULA }, { metrics: [external("composite-metric", "3")] })],
  [
    "metrics in KEDA's own order",
    beside({ triggers: [CPU, JOBS] }, { metrics: [external("s1-rabbitmq-jobs"), utilization(70)] }),
  ],
  [
    "a container's cpu",
    beside(
      { triggers: [{ type: "cpu", metadata: { value: "70", containerName: "web" } }] },
      { metrics: [utilization(70, "cpu", "web")] },
    ),
  ],
  [
    "several metrics of one external scaler",
    beside({ triggers: [{ type: "external" }] }, { metrics: [external("s0-lag"), external("s0-age")] }),
  ],
  [
    "a fraction that KEDA has cut",
    beside(
      { triggers: [{ type: "prometheus", metadata: { threshold: "1.005" } }] },
      { metrics: [external("s0-prometheus", "1004m")] },
    ),
  ],
  ["a pause", beside({ maxReplicaCount: 20 }, { annotations: { "autoscaling.keda.sh/paused": "true" } })],
  ["a ScaledObject that is being deleted", beside({ maxReplicaCount: 20 }, { fields: { deleting: true } })],
])("passes over %s", (_, options) => {
  expect(reasonsOf(statusOf(options))).toEqual([]);
});

it("explains the failure of a metric that no trigger asks for, and of no other", () => {
  const bare = { containers: [container("web")], metrics: [utilization(80)], status: blind("missing request for cpu") };
  expect(reasonsOf(statusOf(beside({}, bare)))).toEqual(["ScalerOutOfSync:warning"]);
  expect(reasonsOf(statusOf(beside({ triggers: [CPU] }, bare)))).toEqual([
    "MissingRequest:critical",
    "ScalerOutOfSync:warning",
  ]);
});

it("leaves a refused edit to ScalerRefused", () => {
  const conditions = [["Ready", "False", "ScaledObjectCheckFailed", "no such target"]];
  const refused = beside({ maxReplicaCount: 20 }, { conditions, ...warned(["ScaledObjectCheckFailed", ""]) });
  expect(reasonsOf(statusOf(refused))).toEqual(["ScalerRefused:warning"]);
});

it("leaves an edit that a stopped keda-operator misses to the outage", () => {
  const status = statusOf(beside({ maxReplicaCount: 20 }, { kedaSilent: true }));
  expect(reasonsOf(status)).toEqual([]);
});

it("gives KEDA the grace to follow an edit, in a single check too", () => {
  const edited = (ago) => beside({ maxReplicaCount: 20 }, { fields: { specChangedAt: NOW - ago } });
  expect(headline(statusOf(edited(SECOND)))).toBe("Pending/ScalerOutOfSync");
  expect(headline(statusOf(edited(10 * MINUTE)))).toBe("Degraded/ScalerOutOfSync");
});

it("gives KEDA the grace to undo an edit of the HPA", () => {
  const verdicts = watchEach([beside(), beside({}, { hpa: { max: 9 } }), beside()]);
  expect(verdicts.map(({ status }) => status.state)).toEqual(["Healthy", "Pending", "Healthy"]);
});

it("takes the patch from a cap that the ScaledObject does not have", () => {
  const status = { ...CAPPED, ableToScale: condition("True", "ReadyForNewScale") };
  const capped = (maxReplicaCount) => {
    const options = { asked: 10, metrics: [utilization(70)], levels: [140], status };
    return statusOf(beside({ maxReplicaCount, triggers: [CPU] }, options)).findings.at(-1);
  };
  expect(capped(10)).toMatchObject({ reason: "CappedAtMax", patch: { kind: "ScaledObject" } });
  expect(capped(50)).toMatchObject({ reason: "CappedAtMax", patch: undefined });
});
