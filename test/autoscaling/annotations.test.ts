import { describe, expect, it } from "vitest";
import { adviceAnnotationsIn, adviceSettingsOf } from "../../src/autoscaling/annotations.ts";

const annotated = (annotations: Record<string, unknown> = {}) => ({
  adviceAnnotations: adviceAnnotationsIn(
    Object.fromEntries(Object.entries(annotations).map(([name, text]) => [`hpahealth.dev/${name}`, text])),
  ),
});
const onHpa = (annotations: Record<string, unknown>, flags = {}) =>
  adviceSettingsOf({ hpa: annotated(annotations), owners: {} }, flags);

describe("an annotation", () => {
  it.each([
    ["ceiling", "80%", { ceilings: ["80%"] }],
    ["ceiling", "cpu=80, requests=500m", { ceilings: ["cpu=80", "requests=500m"] }],
    ["min-floor", "0", { minFloor: 0 }],
    ["max-cap", " 40\n", { maxCap: 40 }],
    ["max-cap", 40, { maxCap: 40 }],
    ["tune-only", "max, target", { only: ["max", "target"] }],
    ["tune-only", "none", { only: [] }],
    ["startup", "1m30s", { startupMs: 90_000 }],
    ["startup", "0", { startupMs: 0 }],
    ["rate", "s0-prometheus,hits", { rates: ["s0-prometheus", "hits"] }],
    ["service-time", "500us", { serviceMs: 0.5 }],
  ])("%s: %j is read", (name, text, expected) => {
    expect(onHpa({ [name]: text })).toEqual(expected);
  });

  it.each([
    ["ceiling", "high"],
    ["ceiling", "80,"],
    ["min-floor", "-1"],
    ["max-cap", "0"],
    ["max-cap", "12.5"],
    ["max-cap", ""],
    ["tune-only", "none,max"],
    ["tune-only", "maxReplicas"],
    ["startup", "90"],
    ["rate", "two names"],
    ["max-wait", "0s"],
  ])("%s: %j is named, and never taken for absent", (name, text) => {
    expect(onHpa({ [name]: text })).toEqual({
      unreadable: expect.stringContaining(`hpahealth.dev/${name} is "${text}", and must be`),
    });
  });

  it("gives way to its flag, even where it cannot be read", () => {
    expect(onHpa({ "min-floor": "few", startup: "5s", "max-cap": "9" }, { minFloor: 0, startupMs: 1 })).toEqual({
      minFloor: 0,
      startupMs: 1,
      maxCap: 9,
    });
  });

  it("is the ScaledObject's, else the HPA's, else the target's", () => {
    const settings = adviceSettingsOf({
      owners: { scaledObject: annotated({ "max-cap": "1" }) },
      hpa: annotated({ "max-cap": "2", "min-floor": "2" }),
      target: annotated({ "max-cap": "3", "min-floor": "3", partitions: "3" }),
    });
    expect(settings).toEqual({ maxCap: 1, minFloor: 2, partitions: 3 });
  });

  it("that is not one of these is not kept", () => {
    expect(annotated({ source: "web.yaml:1" }).adviceAnnotations).toBeUndefined();
  });
});
