import { expect, it } from "vitest";
import { fixOf, reasonsOf, statusOf } from "../fixtures.ts";

const beside = (budget) =>
  statusOf({ hpa: { min: 2 }, companions: [{ kind: "PodDisruptionBudget", name: "web", ...budget }] });

it.each([
  { minAvailable: "2" },
  { minAvailable: "51%" },
  { maxUnavailable: "0" },
  { maxUnavailable: "0%", shared: true },
])("finds %j", (budget) => {
  expect(reasonsOf(beside(budget))).toEqual(["DisruptionBlockedAtMin:info"]);
});

it.each([
  { minAvailable: "1" },
  { minAvailable: "50%" },
  { maxUnavailable: "1%" },
  { minAvailable: "2", shared: true },
  {},
])("passes over %j", (budget) => {
  expect(reasonsOf(beside(budget))).toEqual([]);
});

it("suggests more replicas only where they would help", () => {
  expect(fixOf(beside({ minAvailable: "2" }))).toContain("raise minReplicas");
  expect(fixOf(beside({ minAvailable: "100%" }))).not.toContain("raise minReplicas");
});
