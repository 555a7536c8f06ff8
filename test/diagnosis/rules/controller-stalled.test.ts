import { expect, it } from "vitest";
import {
  condition,
  headline,
  MINUTE,
  NEVER_SYNCED,
  NOW,
  reasonsOf,
  rescaled,
  SECOND,
  statusOf,
  watch,
} from "../fixtures.ts";

it("warms up while a new HPA awaits its first sync, and stalls after the grace", () => {
  expect(headline(statusOf({ status: NEVER_SYNCED, hpa: { createdAt: NOW - 10 * SECOND } }))).toBe("Pending/WarmingUp");
  expect(headline(statusOf({ status: NEVER_SYNCED }))).toBe("Unknown/ControllerStalled");
});

it("sees bounds that nobody enforces, and believes none of the green conditions", () => {
  const status = statusOf({ hpa: { min: 5 } });
  expect(headline(status)).toBe("Unknown/ControllerStalled");
  expect(status.replicas.needed).toBeUndefined();
  expect(status.conditions.find(({ type }) => type === "ScalingActive")).toMatchObject({
    status: "Unknown",
    reason: "Stale",
  });
});

it("sees currentReplicas left behind", () => {
  expect(statusOf({ asked: 6, status: { currentReplicas: 2 } }).message).toContain("says 2 replicas, the target has 6");
});

it("allows the status to trail a change by a sync", () => {
  expect(
    reasonsOf(statusOf({ asked: 6, status: { currentReplicas: 2 }, workload: { changedAt: NOW - 5 * SECOND } })),
  ).toEqual([]);
});

it("accuses nobody from a dump that cannot date the contradiction", () => {
  expect(reasonsOf(statusOf({ asked: 6, status: { currentReplicas: 2 }, hpa: { changedAt: undefined } }))).toEqual([]);
});

it("asks to look again after a rescale, since a stopped controller sends no event", () => {
  expect(watch({ asked: 4, status: rescaled(2, 4) }).recheckAt).toBe(NOW + 7.5 * SECOND);
});

it("counts the grace from the change that went unanswered", () => {
  const behind = (seconds) => ({
    asked: 6,
    status: { currentReplicas: 2 },
    workload: { changedAt: NOW },
    now: NOW + seconds * SECOND,
  });
  expect(watch(behind(0), behind(30), behind(179)).status.state).toBe("Healthy");
  expect(watch(behind(0), behind(30), behind(180)).status.state).toBe("Unknown");
});

it("does not date a custom target's change by the HPA's old status", () => {
  expect(watch({ asked: 6, status: { currentReplicas: 2 }, workload: { changedAt: undefined } }).status.state).toBe(
    "Healthy",
  );
});

it("sees a count above the maximum, but not where the controller tries and is refused", () => {
  expect(statusOf({ asked: 12 }).message).toContain("12 replicas, outside 2 to 10");
  const refused = { ableToScale: condition("False", "FailedUpdateScale", "denied") };
  expect(reasonsOf(statusOf({ asked: 12, status: refused }))).toEqual(["ScaleWriteRejected:critical"]);
});

it("does not blame the controller for the status that it leaves when it cannot read the target", () => {
  const status = { currentReplicas: 2, ableToScale: condition("False", "FailedGetScale", "denied") };
  expect(reasonsOf(statusOf({ asked: 6, status }))).toEqual(["TargetNotScalable:critical"]);
});

it("finds by waiting what no timestamp shows", () => {
  const behind = { asked: 6, status: { currentReplicas: 2 }, workload: { changedAt: undefined } };
  expect(watch(behind).recheckAt).toBe(NOW + 7.5 * SECOND);
  expect(watch(behind, { ...behind, now: NOW + 3 * MINUTE }).status.reason).toBe("ControllerStalled");
});
