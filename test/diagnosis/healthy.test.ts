import { describe, expect, it } from "vitest";
import { toTimestamp } from "../../src/api/hpa-health.ts";
import {
  anHpa,
  aPod,
  behavior,
  CAPPED,
  FORBIDDEN,
  headline,
  pods,
  samplesOf,
  valueMetric,
  condition,
  LONG_AGO,
  MINUTE,
  NOW,
  QUEUE,
  rescaled,
  SECOND,
  statusOf,
  watch,
} from "./fixtures.ts";

const WINDOW = { ableToScale: condition("True", "ScaleDownStabilized") };
const idle = (status, scaleDown) => ({ asked: 10, levels: [5], status, hpa: { behavior: behavior({}, scaleDown) } });
const SLOW = { policies: [{ type: "Pods", value: 1, periodSeconds: 600 }] };
const NEW = [aPod("old"), aPod("new", { born: NOW - 30 * SECOND })];
const FEWER = "the load needs fewer replicas; ";

it.each([
  [`${FEWER}behavior disables scale-down`, idle(WINDOW, { selectPolicy: "Disabled" })],
  [
    `${FEWER}behavior allows a scale-down of only 1 Pods per 600s`,
    idle({ scalingLimited: condition("True", "ScaleDownLimit") }, SLOW),
  ],
  [
    `${FEWER}waiting out the scale-down window, and then behavior allows a scale-down of only 1 Pods per 600s`,
    idle(WINDOW, SLOW),
  ],
  [`${FEWER}waiting out the scale-down window`, idle(WINDOW, {})],
  [`${FEWER}waiting out the scale-down window`, { asked: 8, levels: [5], status: rescaled(10, 8) }],
  [
    `${FEWER}the controller's last sync proposed no fewer, as it does while a pod is new or has no sample`,
    idle({}, {}),
  ],
  ["the load is above target and more replicas will follow", { asked: 4, levels: [280], status: rescaled(2, 4) }],
  [
    "the new pods are Ready, and do not show in the reading yet",
    { levels: [140], selected: NEW, hpa: { changedAt: NOW - 30 * SECOND }, now: NOW - 20 * SECOND },
  ],
  ["following its load", { selected: NEW }],
  ["following its load", { asked: 3, levels: [55] }],
  [
    "the load is above target, and only the scale-up tolerance of 60% holds the count",
    { levels: [105], hpa: { behavior: behavior({ tolerance: 0.6 }) } },
  ],
  [
    "at maxReplicas, with no room to grow; the load is below target, and only the scale-down tolerance of 50% holds the count",
    { asked: 10, levels: [42], hpa: { behavior: behavior({}, { tolerance: 0.5 }) } },
  ],
  ["following its load", { asked: 9, levels: [75], hpa: { behavior: behavior({ tolerance: 0.6 }) } }],
  ["following its load", { asked: 3, levels: [56], hpa: { behavior: behavior({}, { tolerance: 0.5 }) } }],
  ["pinned at 2 replicas: minReplicas equals maxReplicas", { hpa: { max: 2 } }],
  ["pinned at 2 replicas: minReplicas equals maxReplicas", { hpa: { max: 2 }, status: { readings: [] } }],
  [
    "pinned at 2 replicas: minReplicas equals maxReplicas, and the load is above target",
    { hpa: { max: 2 }, levels: [140], status: CAPPED },
  ],
  ["no fault is reported", { metrics: [{ ...QUEUE, type: "Unrecognized" }], status: anHpa().status }],
  ["no fault is reported", { status: { ...rescaled(1, 2), readings: [] } }],
])("says %j (case %#)", (message, options) => {
  expect(statusOf(options)).toMatchObject({ state: "Healthy", message });
});

it("keeps the time at which the reason began", () => {
  const later = (levels) => watch({}, { levels, now: NOW + MINUTE }).status.since;
  expect([later([71]), later([5])]).toEqual([toTimestamp(LONG_AGO), toTimestamp(NOW + MINUTE)]);
});

describe("a reading above target that the controller does not follow", () => {
  const REQUESTS = { metrics: [valueMetric("Pods", "requests", "AverageValue", "10")], levels: ["12"] };
  const sampledAt = (percent) => ({
    levels: [percent],
    evidence: { samples: samplesOf(pods(2), () => ({ web: { cpu: `${percent}m` } })) },
  });
  const after = (seconds, options) =>
    watch({ ...options, levels: [options.metrics ? "10" : 70], evidence: {} }, options, {
      ...options,
      now: NOW + seconds * SECOND,
    });

  it.each([
    ["a Pods metric", REQUESTS, "Unknown/InputUnreadable", "either a Ready pod has no value"],
    ["refused samples", { levels: [84], evidence: { samples: FORBIDDEN } }, "Unknown/InputUnreadable", "no value"],
    ["samples of every pod", sampledAt(84), "Healthy/OnTarget", "perhaps its tolerance is wider than 10%"],
    ["samples far above target", sampledAt(200), "Unknown/InputUnreadable", "misses samples that we see"],
  ])("is Pending only for the grace, with %s", (_, options, verdict, words) => {
    expect(headline(after(179, options).status)).toBe("Pending/WarmingUp");
    expect(after(179, options).recheckAt).toBe(NOW + 3 * MINUTE);
    for (const status of [after(180, options).status, statusOf(options)]) {
      expect([headline(status), status.message]).toEqual([verdict, expect.stringContaining(words)]);
    }
  });

  it("is a missing value where the HPA's own tolerance rules out the other cause", () => {
    const hpa = { behavior: behavior({ tolerance: 0.05 }) };
    const { status } = watch({ ...REQUESTS, hpa }, { ...REQUESTS, hpa, now: NOW + 3 * MINUTE });
    expect(headline(status)).toBe("Degraded/PodMetricsMissing");
  });
});
