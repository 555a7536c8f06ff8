import { expect, it } from "vitest";
import {
  MINUTE,
  NOW,
  SECOND,
  UNREADY,
  aPod,
  blind,
  fixOf,
  headline,
  pods,
  reasonsOf,
  statusOf,
  watch,
} from "../fixtures.ts";

const NO_SAMPLES = blind("no metrics returned from resource metrics API");
const CRASHING = { ...UNREADY, waitingReason: "CrashLoopBackOff", restarted: true };

it("blames the pods, not the metrics, for a crash loop", () => {
  const status = statusOf({ status: NO_SAMPLES, selected: pods(2, CRASHING) });
  expect(status).toMatchObject({
    state: "Failing",
    message: "0 of 2 pods Ready (CrashLoopBackOff)",
    metrics: [{ cause: "NoReadyPods" }],
  });
  expect(reasonsOf(status)).toEqual(["NoReadyPods:critical"]);
});

it("does not take an outage for idleness", () => {
  const status = statusOf({
    asked: 10,
    levels: [2],
    selected: pods(10, { ...UNREADY, readyChangedAt: NOW - 4 * MINUTE }),
  });
  expect(headline(status)).toBe("Failing/NoReadyPods");
  expect(status.replicas.needed).toBeUndefined();
  expect(fixOf(status)).toContain("raise minReplicas");
});

it("calls starting pods a scale-up, and says that they damp it", () => {
  const selected = [...pods(10), ...pods(10, { ...UNREADY, born: NOW - 30 * SECOND }, "new")];
  const status = statusOf({ asked: 20, levels: [136], hpa: { max: 50 }, selected });
  expect(headline(status)).toBe("Healthy/ScalingUp");
  expect(status.message).toMatch(/^10 of 20 pods Ready.*damps/);
});

it("stays quiet through a long rollout in which no one pod is stuck", () => {
  const moments = [0, 2, 4, 6].map((minutes) => {
    const now = NOW + minutes * MINUTE;
    return { now, asked: 4, selected: [...pods(3), aPod(`new-${minutes}`, { ...UNREADY, born: now - MINUTE })] };
  });
  expect(headline(watch(...moments).status)).toBe("Healthy/ScalingUp");
});

it("is not cleared by the moment of readiness between two crashes", () => {
  const blink = {
    now: NOW + MINUTE,
    status: NO_SAMPLES,
    selected: pods(2, { restarted: true, readyChangedAt: NOW + MINUTE }),
  };
  expect(headline(watch({ status: NO_SAMPLES, selected: pods(2, CRASHING) }, blink).status)).toBe(
    "Failing/NoReadyPods",
  );
});

it("is a warning while enough pods are Ready", () => {
  expect(headline(statusOf({ asked: 10, selected: [...pods(9), aPod("bad", CRASHING)] }))).toBe("Degraded/NoReadyPods");
});

it("points at the selector of a custom resource that selects nothing", () => {
  const status = statusOf({ status: NO_SAMPLES, selected: [], workload: { group: "example.com", kind: "Widget" } });
  expect(status.message).toBe('no pod matches the selector that Widget "web" publishes (app=web)');
});

it("gives pods that were asked for a moment ago time to be created", () => {
  const justScaled = { asked: 8, selected: pods(5), status: { currentReplicas: 5 }, hpa: { changedAt: NOW } };
  expect(headline(statusOf(justScaled))).toBe("Healthy/ScalingUp");
});

it("dates an old pod's crash from the crash, and a crash loop from its back-off", () => {
  const crashed = (backOffMs) =>
    statusOf({ selected: [aPod("good"), aPod("bad", { ...CRASHING, readyChangedAt: NOW - 10 * SECOND, backOffMs })] });
  expect(crashed(10 * SECOND).findings).toMatchObject([{ severity: "info", since: "2030-01-01T11:59:50Z" }]);
  expect(crashed(undefined).findings).toMatchObject([{ severity: "info", since: "2030-01-01T11:59:50Z" }]);
  expect(crashed(5 * MINUTE)).toMatchObject({ state: "Degraded", since: "2030-01-01T11:55:00Z" });
});
