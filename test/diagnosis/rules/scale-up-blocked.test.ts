import { expect, it } from "vitest";
import {
  behavior,
  condition,
  container,
  headline,
  MINUTE,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  SECOND,
  statusOf,
  storedHistory,
  watch,
} from "../fixtures.ts";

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

it("is only information while no scale-up is needed, and nothing where a doubling would be quick", () => {
  const atRest = (scaleUp) => statusOf({ hpa: { behavior: behavior(scaleUp) } });
  expect(atRest({ selectPolicy: "Disabled" })).toMatchObject({
    state: "Healthy",
    findings: [{ severity: "info", message: "if the load came to need 4 replicas at 2: behavior disables scale-up" }],
  });
  expect(reasonsOf(atRest({ stabilizationWindowSeconds: 120 }))).toEqual([]);
});

it("starts its grace when the load comes, however long it has been information", () => {
  const hpa = { behavior: behavior({ selectPolicy: "Disabled" }) };
  const loaded = { hpa, levels: [200], status: { scalingLimited: condition("True", "ScaleUpLimit") } };
  expect(headline(watch({ hpa }, { ...loaded, now: NOW + 30 * MINUTE }).status)).toBe("Pending/ScaleUpBlocked");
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

const slow = (asked, level, minutes, rest = {}) => ({
  asked,
  levels: [level],
  now: NOW + minutes * MINUTE,
  hpa: { max: 20, behavior: oneAMinute },
  status: LIMITED,
  ...rest,
});

it("stays from its start until the replicas have caught up, through a restart too", () => {
  const { status } = watch(slow(3, 326, 0), slow(6, 163, 3));
  const nearlyThere = watch(slow(11, 89, 8, { previous: { status } }));
  expect(nearlyThere.status).toMatchObject({ reason: "ScaleUpBlocked", since: "2030-01-01T12:00:00Z" });
  expect(nearlyThere.status.message).toContain("has 11");
  expect(watch(slow(14, 70, 11, { previous: nearlyThere }), slow(14, 70, 12)).status.findings).toEqual([]);
});

it("ends with the edit that lets the replicas through", () => {
  const edited = slow(6, 163, 3.1, {
    hpa: { max: 20, behavior: behavior({ policies: [{ type: "Pods", value: 4, periodSeconds: 60 }] }) },
  });
  expect(watch(slow(3, 326, 0), slow(6, 163, 3), edited).status.findings).toEqual([]);
});

it.each([
  ["the controller does not say that behavior holds it", slow(3, 326, 0, { status: {} })],
  ["the maximum holds it", slow(20, 326, 0, { hpa: { max: 20, behavior: behavior({ selectPolicy: "Disabled" }) } })],
  [
    "the load has fallen since the last sync",
    slow(3, 70, 0, { hpa: { behavior: behavior({ selectPolicy: "Disabled" }) } }),
  ],
])("finds no blockage where %s", (_, options) => {
  const { findings } = statusOf(options);
  expect(findings.filter(({ message }) => !message.startsWith("if the load came to need"))).toEqual([]);
});

it("counts only the time for which the load has been well ahead", () => {
  expect(watch(slow(10, 80, 0), slow(10, 80, 9), slow(10, 91, 10)).status.findings).toEqual([]);
});

it("blames the policy where it costs more time than the window", () => {
  const scaleUp = { stabilizationWindowSeconds: 60, policies: [{ type: "Pods", value: 1, periodSeconds: 600 }] };
  expect(limited(scaleUp, { ableToScale: condition("True", "ScaleUpStabilized") }).message).toContain(
    "allows only 1 Pods",
  );
});

it("counts the HPA's own last step towards the policy's period, and nobody else's", () => {
  const takes = (by, lastScaleAt) => {
    const { previous } = storedHistory(2, [[10, 3, by]]);
    const hpa = { max: 20, behavior: behavior({ policies: [{ type: "Pods", value: 1, periodSeconds: 600 }] }) };
    return /takes about (\d+m)/.exec(
      statusOf(slow(3, 116, 0, { previous, hpa, status: { ...LIMITED, lastScaleAt } })).message,
    )[1];
  };
  expect([takes("Autoscaler", NOW - 10 * SECOND), takes("Other", undefined)]).toEqual(["20m", "10m"]);
});

it("offers no quicker scale-up while added pods crash, and does while they merely start", () => {
  const patchBeside = (added) =>
    statusOf({
      asked: 3,
      levels: [280],
      hpa: { behavior: behavior({ selectPolicy: "Disabled" }) },
      status: { scalingLimited: condition("True", "ScaleUpLimit") },
      selected: [...pods(2), ...pods(1, { ready: "False", born: NOW, ...added }, "new")],
    }).findings.find(({ reason }) => reason === "ScaleUpBlocked").patch;
  expect(patchBeside({ waitingReason: "CrashLoopBackOff" })).toBeUndefined();
  expect(patchBeside({})).toMatchObject({ kind: "HorizontalPodAutoscaler" });
});
