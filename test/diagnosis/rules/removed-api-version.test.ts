import { expect, it } from "vitest";
import { MANIFEST, reasonsOf, statusOf } from "../fixtures.ts";

it.each([
  ["autoscaling/v2beta1", false, ["RemovedAPIVersion:warning"]],
  ["autoscaling/v2beta2", false, ["RemovedAPIVersion:warning"]],
  ["autoscaling/v2beta2", true, ["RemovedAPIVersion:info"]],
  ["autoscaling/v1", false, []],
  ["autoscaling/v2", true, []],
])("%s, from Helm: %s", (apiVersion, fromHelm, expected) => {
  expect(reasonsOf(statusOf({ ...MANIFEST, written: { apiVersion, fromHelm } }))).toEqual(expected);
});
