import { expect, it } from "vitest";
import {
  aPod,
  condition,
  container,
  fetched,
  fixOf,
  headline,
  LONG_AGO,
  MINUTE,
  NOW,
  PENDING,
  pods,
  reasonsOf,
  statusOf,
  unschedulable,
} from "../fixtures.ts";

const WHY =
  "0/2 nodes are available: 2 Insufficient cpu. preemption: 0/2 nodes are available: 2 No preemption victims found.";
const stuck = (level, since = LONG_AGO) => ({
  asked: 8,
  levels: [level],
  selected: [...pods(2), ...pods(6, unschedulable(WHY, since), "new")],
});

it("reports the scheduler's reason, and nothing else", () => {
  const status = statusOf(stuck(280));
  expect(status.message).toBe("6 of 8 pods cannot be scheduled: 0/2 nodes are available: 2 Insufficient cpu");
  expect(reasonsOf(status)).toEqual(["PodsUnschedulable:critical"]);
  expect(fixOf(status)).toMatch(/Add nodes.*higher maxReplicas will not help/);
});

it("gives a node autoscaler the grace period", () => {
  expect(headline(statusOf(stuck(280, NOW - MINUTE)))).toBe("Pending/PodsUnschedulable");
});

it("is a warning while enough pods are Ready", () => {
  expect(headline(statusOf(stuck(70)))).toBe("Degraded/PodsUnschedulable");
});

it("passes over a surge pod beside a full set of Ready ones", () => {
  expect(reasonsOf(statusOf({ selected: [...pods(2), aPod("surge", unschedulable(WHY))] }))).toEqual([]);
});

const announced = (minutes, amount = 6) => {
  const events = pods(amount, {}, "new").map(({ name }) => ({ about: name, reason: "TriggeredScaleUp" }));
  return statusOf({ ...stuck(280, NOW - minutes * MINUTE), evidence: { nodeAnnouncements: fetched(events) } });
};

it("waits ten minutes for a node that has been announced, and says so", () => {
  expect(announced(9)).toMatchObject({
    state: "Pending",
    message: "6 of 8 pods wait for a node that cluster-autoscaler has announced",
  });
  expect(headline(announced(10))).toBe("Failing/PodsUnschedulable");
  expect(fixOf(announced(10))).toContain("it announced a node that has not come");
});

it("does not wait longer where one pod has no node announced", () => {
  expect(headline(announced(4, 5))).toBe("Failing/PodsUnschedulable");
});

it("knows gated pods by their reason, since they may have no message", () => {
  const gated = { ...PENDING, unscheduled: condition("False", "SchedulingGated") };
  expect(fixOf(statusOf({ selected: pods(2, gated) }))).toContain("scheduling gates");
});

it("speaks of no awaited node where none was announced", () => {
  expect(statusOf(stuck(280, NOW - MINUTE)).message).toContain("cannot be scheduled");
});

const adviceFor = (requests, why = WHY) => {
  const waiting = pods(2, { ...unschedulable(why), containers: [container("web", requests)] }, "new");
  return fixOf(statusOf({ asked: 4, selected: [...pods(2), ...waiting] }), "PodsUnschedulable");
};

it.each([
  ["500 cores", { cpu: "500" }, WHY, /^Correct the pods' request: each asks for 500 cores/],
  ["more than any pod with a node", { cpu: "48" }, WHY, /^Check that a node can hold a pod that asks for 48 cores/],
  [
    "a device",
    { "example.com/gpu": "1" },
    "0/2 nodes are available: 2 Insufficient example.com/gpu.",
    /1 of example.com\/gpu:/,
  ],
  [
    "a place among a node's pods",
    { cpu: "100m" },
    "0/2 nodes are available: 2 Too many pods.",
    /Lower requests will not help/,
  ],
])("tests its advice against a request for %s", (_, requests, why, advice) => {
  expect(adviceFor(requests, why)).toMatch(advice);
});
