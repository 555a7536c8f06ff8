import { expect, it } from "vitest";
import { headline, MINUTE, NOW, reasonsOf, underKeda, watch } from "../fixtures.ts";
import { aScaledObject, warned, ZERO } from "../keda-fixtures.ts";

const ACTIVE = ["Active", "True", "ScalerActive"];
const IDLE = ["Active", "False", "ScalerNotActive"];
const atZero = (conditions, fields = {}, options = {}) =>
  underKeda(aScaledObject(conditions, fields), { ...ZERO, ...options });

it.each([
  ["its Event", atZero([ACTIVE], {}, warned(["KEDAScaleTargetActivationFailed", "Failed to scale"]))],
  ["its condition", atZero([ACTIVE, ["Ready", "False", "ErrorScalingTarget", "Failed to scale"]])],
])("quotes KEDA from %s", (_, options) => {
  const { status } = watch(options, { ...options, now: NOW + 3 * MINUTE });
  expect(reasonsOf(status)).toEqual(["StuckAtZero:critical"]);
  expect(status.message).toMatch(/work waiting.*: Failed to scale$/);
});

it("outlasts a trigger that is active only now and then, but takes no run of ordinary wakes for it", () => {
  const inTurns = (evidence) =>
    watch(
      ...Array.from({ length: 9 }, (_, step) =>
        atZero([step % 2 ? IDLE : ACTIVE], {}, { ...evidence, now: NOW + (step * MINUTE) / 2 }),
      ),
    ).status.state;
  expect(inTurns(warned(["KEDAScaleTargetActivationFailed", "Failed to scale", NOW]))).toBe("Failing");
  expect(inTurns(warned())).toBe("Pending");
});

it("is Pending while KEDA may still be waking the target", () => {
  expect(headline(watch(atZero([IDLE]), atZero([ACTIVE])).status)).toBe("Pending/StuckAtZero");
});

it.each([
  ["a minimum above zero", atZero([IDLE], { spec: { minReplicaCount: 2 } }), "Failing/StuckAtZero"],
  [
    "an idle count of zero",
    atZero([IDLE], { spec: { minReplicaCount: 2, idleReplicaCount: 0 } }),
    "Healthy/IdleAtZero",
  ],
  ["no work", atZero([IDLE]), "Healthy/IdleAtZero"],
  ["a pause", atZero([ACTIVE], { annotations: { "autoscaling.keda.sh/paused-replicas": "0" } }), "Inactive/Paused"],
  [
    "a paused scale-out",
    atZero([ACTIVE], { annotations: { "autoscaling.keda.sh/paused-scale-out": "true" } }),
    "Inactive/Paused",
  ],
  ["no keda-operator", atZero([ACTIVE], {}, { kedaSilent: true }), "Unknown/InputUnreadable"],
])("at zero with %s", (_, options, expected) => {
  expect(headline(watch(options, { ...options, now: NOW + 3 * MINUTE }).status)).toBe(expected);
});
