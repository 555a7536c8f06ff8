import { expect, it } from "vitest";
import {
  blind,
  CAPPED,
  condition,
  FORBIDDEN,
  headline,
  reasonsOf,
  statusOf,
  storedHistory,
  underKeda,
  watch,
} from "../fixtures.ts";

const ZERO = { asked: 0, status: { readings: [], scalingActive: condition("False", "ScalingDisabled") } };
const TRIGGER_ERROR = {
  ready: condition("False", "TriggerError", "Triggers defined in ScaledObject are not working correctly"),
};
const FALLBACK = { fallback: condition("True", "FallbackExists") };

it("is critical at zero, where nothing can wake the target", () => {
  expect(statusOf(underKeda(TRIGGER_ERROR, ZERO))).toMatchObject({ state: "Failing", reason: "ScalerFailing" });
  expect(headline(watch(underKeda({}, ZERO), underKeda(TRIGGER_ERROR, ZERO)).status)).toBe("Pending/ScalerFailing");
});

it("is the one cause of the metric's failure above zero", () => {
  const status = statusOf(
    underKeda(TRIGGER_ERROR, { status: blind("rpc error: code = Unknown", { type: "External" }) }),
  );
  expect(reasonsOf(status)).toEqual(["ScalerFailing:warning"]);
  expect(status.findings[0].evidence.join()).toContain("rpc error");
});

it("says fallback, and draws nothing from the reading that KEDA makes up", () => {
  const status = statusOf(underKeda(FALLBACK, { asked: 10, levels: ["30"], status: CAPPED }));
  expect([reasonsOf(status), status.replicas.needed]).toEqual([["ScalerFailing:warning"], undefined]);
  expect(status.message).toContain("is in fallback");
});

it("never says to stop KEDA from writing the count, during a fallback or after it", () => {
  const fight = storedHistory(
    4,
    [600, 400, 200].flatMap((ago) => [
      [ago, 6, "Other", "keda"],
      [ago - 15, 4],
    ]),
  );
  expect(reasonsOf(statusOf(underKeda(FALLBACK, fight)))).toEqual(["ScalerFailing:warning"]);
  expect(reasonsOf(statusOf(underKeda({}, fight)))).toEqual([]);
});

it.each([
  ["works", { ready: condition("True", "ScaledObjectReady"), fallback: condition("False", "NoFallbackFound") }],
  ["is not Ready for a reason of the HPA's", { ready: condition("False", "HPAMetricsUnavailable") }],
])("is idle as intended where the ScaledObject %s", (_, scaledObject) => {
  expect(statusOf(underKeda(scaledObject, ZERO))).toMatchObject({ reason: "IdleAtZero", findings: [] });
});

it("says what it cannot tell where the ScaledObject is unreadable", () => {
  const status = statusOf({ ...underKeda({}, ZERO), owners: { scaledObject: FORBIDDEN } });
  expect(status).toMatchObject({
    reason: "IdleAtZero",
    message: expect.stringContaining("cannot read the ScaledObject"),
  });
});
