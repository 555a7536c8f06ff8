import { expect, it } from "vitest";
import { toTimestamp } from "../../src/api/hpa-health.ts";
import {
  anHpa,
  aPod,
  behavior,
  CAPPED,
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
