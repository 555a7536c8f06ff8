import { expect, it } from "vitest";
import {
  behavior,
  fixOf,
  headline,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  rescaled,
  samplesOf,
  SECOND,
  statusOf,
  UNREADY,
  utilization,
} from "../fixtures.ts";

const SERVING = pods(4);
const CRASHING = { ...UNREADY, waitingReason: "CrashLoopBackOff", restarted: true };
const finished = (phase, amount = 8) => pods(amount, { ...UNREADY, phase }, "done");
const beside = (others, level, rest = {}) =>
  statusOf({
    asked: 4,
    levels: [level],
    selected: [...SERVING, ...others],
    evidence: { samples: samplesOf(SERVING, () => ({ web: { cpu: `${level}m` } })) },
    ...rest,
  });

it("names the phase of finished pods that hold back a scale-up", () => {
  const status = beside(finished("Succeeded"), 140);
  expect(status).toMatchObject({
    state: "Failing",
    message:
      "8 non-serving pods (Succeeded) are averaged in, holding the HPA at 4 replicas; without them it would ask for 8",
  });
  expect(fixOf(status)).toContain("Delete the finished pods");
});

it("is quiet about Failed and terminating pods, which the controller ignores", () => {
  expect(reasonsOf(beside(finished("Failed"), 140))).toEqual([]);
  expect(reasonsOf(beside(pods(8, { ...UNREADY, terminatingSince: NOW }, "going"), 140))).toEqual([]);
});

it("names a release whose pods crash beside the old one's", () => {
  const status = beside(pods(4, { ...CRASHING, revision: "v2" }, "new"), 120);
  expect(status.message).toContain('4 non-serving pods of ReplicaSet "web-v2" (CrashLoopBackOff)');
  expect(fixOf(status)).toMatch(/^Roll the release back/);
});

it("is a warning where only a scale-down is held", () => {
  expect(headline(beside(finished("Succeeded"), 10))).toBe("Degraded/HeldByNonServingPods");
});

it("is quiet where the count would not move without those pods either", () => {
  const succeeded = finished("Succeeded");
  expect(reasonsOf(beside(succeeded, 70))).toEqual([]);
  expect(reasonsOf(beside(succeeded, 10, { hpa: { min: 4 } }))).toEqual([]);
  expect(reasonsOf(beside(succeeded, 140, { hpa: { max: 4 } }))).toEqual([]);
  const noScaleDown = behavior({}, { selectPolicy: "Disabled" });
  expect(reasonsOf(beside(succeeded, 10, { hpa: { behavior: noScaleDown } }))).toEqual([]);
});

it("is quiet where the controller scales up in spite of them", () => {
  expect(reasonsOf(beside(finished("Succeeded", 1), 200))).toEqual([]);
});

it("is quiet about pods that have only just been created", () => {
  expect(reasonsOf(beside(pods(4, { ...UNREADY, revision: "v2", born: NOW - 20 * SECOND }, "new"), 120))).toEqual([]);
});

it("is quiet for a metric that is not averaged over pods", () => {
  expect(reasonsOf(beside(finished("Succeeded"), 10, { metrics: [QUEUE] }))).toEqual([]);
});

it("counts a crashing pod at once, and an unready one once it has had time to start", () => {
  const bornAgo = (seconds, state) =>
    beside(pods(4, { ...state, revision: "v2", born: NOW - seconds * SECOND }, "new"), 120);
  expect(headline(bornAgo(20, CRASHING))).toBe("Pending/HeldByNonServingPods");
  expect(bornAgo(90, UNREADY)).toMatchObject({ reason: "WarmingUp", findings: [{ reason: "HeldByNonServingPods" }] });
});

it("takes no ignored pod for the cause's state", () => {
  const ignored = [
    ...pods(9, { ...UNREADY, phase: "Failed" }, "evicted"),
    ...pods(9, { ...UNREADY, terminatingSince: NOW }, "going"),
  ];
  expect(beside([...finished("Succeeded"), ...ignored], 140).message).toMatch(/^8 non-serving pods \(Succeeded\)/);
});

it("holds a scale-up whatever behavior says of scale-downs", () => {
  const hpa = { behavior: behavior({}, { selectPolicy: "Disabled" }) };
  expect(beside(finished("Succeeded"), 140, { hpa }).reason).toBe("HeldByNonServingPods");
});

it("is quiet where another metric keeps the count, or the controller has just scaled", () => {
  const metrics = [utilization(70), QUEUE];
  expect(reasonsOf(beside(finished("Succeeded"), 10, { metrics, levels: [10, "10"] }))).toEqual([]);
  expect(reasonsOf(beside(finished("Succeeded"), 140, { status: rescaled(3, 4) }))).toEqual([]);
});
