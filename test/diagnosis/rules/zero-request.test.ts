import { expect, it } from "vitest";
import { blind, container, FORBIDDEN, headline, MANIFEST, reasonsOf, statusOf, valueMetric, WEB } from "../fixtures.ts";

const ZERO = container("web", { cpu: "0" });

it("sees through the controller's words about metrics", () => {
  const status = statusOf({ containers: [ZERO], status: blind("no metrics returned matched known pods") });
  expect(reasonsOf(status)).toEqual(["ZeroRequest:critical"]);
});

it("is found in a manifest", () => {
  expect(headline(statusOf({ ...MANIFEST, containers: [ZERO] }))).toBe("Failing/ZeroRequest");
});

it("allows one container of several to request zero", () => {
  expect(reasonsOf(statusOf({ containers: [WEB, container("agent", { cpu: "0" })] }))).toEqual([]);
});

it("is no fault for an AverageValue target", () => {
  expect(
    reasonsOf(
      statusOf({
        containers: [ZERO],
        metrics: [valueMetric("Resource", "cpu", "AverageValue", "70m")],
        levels: ["70m"],
      }),
    ),
  ).toEqual([]);
});

it("goes by the controller's words only where the pods cannot be read", () => {
  const status = blind("no metrics returned matched known pods");
  expect(statusOf({ status, pods: FORBIDDEN }).reason).toBe("ZeroRequest");
  expect(statusOf({ status, selected: [] }).reason).toBe("NoReadyPods");
});
