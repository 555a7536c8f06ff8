import { expect, it } from "vitest";
import { behavior, condition, container, headline, QUEUE, reasonsOf, statusOf } from "../fixtures.ts";

const limited = (scaleUp, status = { scalingLimited: condition("True", "ScaleUpLimit") }) =>
  statusOf({ levels: [200], hpa: { behavior: behavior(scaleUp) }, status });

it("reports a disabled scale-up with what is needed", () => {
  expect(limited({ selectPolicy: "Disabled" })).toMatchObject({
    state: "Failing",
    message: "needs about 6 replicas and has 2: behavior disables scale-up",
  });
});

it("tells a starved scale-up from a paced one", () => {
  const onePodPer = (periodSeconds) => limited({ policies: [{ type: "Pods", value: 1, periodSeconds }] });
  expect(onePodPer(600).message).toContain("allows only 1 Pods per 600s");
  expect(headline(onePodPer(60))).toBe("Healthy/ScalingUp");
});

it("tells a starving window from a short one", () => {
  const stabilized = { ableToScale: condition("True", "ScaleUpStabilized") };
  expect(headline(limited({ stabilizationWindowSeconds: 3600 }, stabilized))).toBe("Failing/ScaleUpBlocked");
  expect(headline(limited({ stabilizationWindowSeconds: 120 }, stabilized))).toBe("Healthy/Stabilizing");
});

it("stays quiet while no scale-up is needed", () => {
  expect(reasonsOf(statusOf({ hpa: { behavior: behavior({ selectPolicy: "Disabled" }) } }))).toEqual([]);
});

const LIMITED = { scalingLimited: condition("True", "ScaleUpLimit") };
const oneAMinute = behavior({ policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] });

it("gives the time that catching up takes", () => {
  const status = statusOf({ asked: 3, levels: [326], hpa: { max: 20, behavior: oneAMinute }, status: LIMITED });
  expect(status.message).toMatch(/^needs about 14 replicas and has 3: .* catching up takes about 10m$/);
});

it("says that the need is a lower bound where the pods are at their cpu limit", () => {
  const containers = [container("web", { cpu: "100m" }, { limits: { cpu: "100m" } })];
  const options = { asked: 4, levels: [100], hpa: { max: 20, behavior: oneAMinute }, status: LIMITED };
  expect(statusOf({ ...options, containers }).message).toMatch(/^needs at least 6 replicas/);
  expect(headline(statusOf(options))).toBe("Healthy/ScalingUp");
});

it("knows that a percentage of zero is zero", () => {
  const atZero = (type, status = LIMITED) => {
    const hpa = { min: 0, behavior: behavior({ policies: [{ type, value: 100, periodSeconds: 15 }] }) };
    return statusOf({ asked: 0, metrics: [QUEUE], levels: [100], hpa, status });
  };
  expect(atZero("Percent")).toMatchObject({ state: "Failing", message: expect.stringContaining("zero is zero") });
  expect(reasonsOf(atZero("Pods"))).toEqual([]);
  expect(headline(atZero("Percent", {}))).toBe("Healthy/IdleAtZero");
});
