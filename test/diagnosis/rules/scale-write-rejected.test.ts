import { describe, expect, it } from "vitest";
import { NOW, condition, headline, statusOf, underKeda } from "../fixtures.ts";
import { aScaledObject, warned, ZERO } from "../keda-fixtures.ts";

const refused = (words) => ({
  status: {
    ableToScale: condition(
      "False",
      "FailedUpdateScale",
      `the HPA controller was unable to update the target scale: ${words}`,
      NOW,
    ),
  },
});

it("quotes the refusal, although the condition's time resets on every sync", () => {
  const status = statusOf(refused("denied request: change freeze"));
  expect(headline(status)).toBe("Failing/ScaleWriteRejected");
  expect(status.message).toMatch(/is refused: denied request: change freeze$/);
});

it("waits out a write conflict", () => {
  expect(headline(statusOf(refused("the object has been modified; please apply")))).toBe("Pending/ScaleWriteRejected");
});

describe("KEDA's write of zero", () => {
  const FAILED = warned([
    "KEDAScaleTargetDeactivationFailed",
    "Failed to deactivate apps/v1.Deployment shop/web from 1 to 0",
  ]);
  const idle = (reason = "ScalerNotActive", fields = {}, options = {}) =>
    statusOf(
      underKeda(aScaledObject([["Active", "False", reason]], fields), {
        asked: 1,
        hpa: { min: 1 },
        levels: ["0"],
        ...FAILED,
        ...options,
      }),
    );

  it("is a warning in KEDA's words where it fails", () => {
    expect(idle()).toMatchObject({
      state: "Degraded",
      reason: "ScaleWriteRejected",
      message: expect.stringContaining("Failed to deactivate"),
    });
  });

  it.each([
    ["in the cooldown", idle("ScalerCooldown")],
    ["without an Event", idle(undefined, {}, warned())],
    ["once it has gone through", idle(undefined, {}, ZERO)],
    ["once the minimum is one", idle(undefined, { spec: { minReplicaCount: 1 } })],
    ["while scale-in is paused", idle(undefined, { annotations: { "autoscaling.keda.sh/paused-scale-in": "true" } })],
  ])("is no finding %s", (_, status) => {
    expect(status).toMatchObject({ state: "Healthy", findings: [] });
  });
});
