import { expect, it } from "vitest";
import { availabilityOf } from "../../src/autoscaling/metrics-api.ts";
import { apiService, condition } from "../diagnosis/fixtures.ts";

it("goes by the APIService of the group and the version that the controller calls", () => {
  const down = apiService("metrics.k8s.io", condition("False", "MissingEndpoints"));
  const others = [apiService("external.metrics.k8s.io"), { ...apiService("metrics.k8s.io"), version: "v1" }];
  expect(availabilityOf("metrics.k8s.io", [...others, down]).state).toBe("unavailable");
  expect(availabilityOf("custom.metrics.k8s.io", others).state).toBe("absent");
});
