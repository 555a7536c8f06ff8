import { expect, it } from "vitest";
import {
  API_DOWN,
  blind,
  CAPPED,
  FORBIDDEN,
  MINUTE,
  NOW,
  pods,
  QUEUE,
  SECOND,
  storedHistory,
  UNREADY,
  utilization,
  watch,
} from "./fixtures.ts";

const capped = (level, rest = {}) => ({ asked: 10, levels: [level], status: CAPPED, ...rest });
const isShort = (...moments) => watch(...moments).signals.capacityShort;

it("is a shortage where a fault leaves the load needing over a fifth more pods than are Ready", () => {
  expect(isShort(capped(90))).toBe(true);
  expect(isShort(capped(84))).toBe(false);
});

it("is none without a confirmed fault", () => {
  expect(isShort({ levels: [300] })).toBe(false);
  expect(isShort(capped(200, { hpa: { ignoreReasons: "CappedAtMax" } }))).toBe(false);
});

it("is none where only memory asks for more, or where the pods are not known", () => {
  expect(isShort(capped(200, { metrics: [utilization(70, "memory")] }))).toBe(false);
  expect(isShort({ pods: FORBIDDEN, status: blind("missing request for cpu") })).toBe(false);
});

it("is one where no pod is Ready", () => {
  expect(isShort({ selected: pods(2, UNREADY) })).toBe(true);
});

it("outlasts a dip for as long as a finding would", () => {
  const dip = (seconds) => capped(84, { now: NOW + seconds * SECOND });
  expect(isShort(capped(90), dip(10), dip(69))).toBe(true);
  expect(isShort(capped(90), dip(10), dip(70))).toBe(false);
});

it("outlasts a restart of the operator in a dip, and does not begin with one", () => {
  const restartedAfter = (level) =>
    capped(84, { now: NOW + MINUTE, previous: { status: watch(capped(level)).status } });
  expect(isShort(restartedAfter(90))).toBe(true);
  expect(isShort(restartedAfter(84))).toBe(false);
});

it("is one at zero replicas only for a fault that keeps the target from waking", () => {
  const zero = { asked: 0, hpa: { min: 0 }, metrics: [QUEUE], levels: ["0"] };
  expect(isShort({ ...zero, ...API_DOWN })).toBe(true);
  const fight = [600, 400, 200].flatMap((ago) => [
    [ago, 4, "Other", "helm"],
    [ago - 15, 2],
  ]);
  const { status, signals } = watch({ ...storedHistory(2, [...fight, [60, 0]]), ...zero });
  expect([status.state, signals.capacityShort]).toEqual(["Degraded", false]);
});

it("does not begin with a restart after an ordinary scale-up", () => {
  expect(isShort(capped(84, { previous: { status: watch({ levels: [300] }).status } }))).toBe(false);
});
