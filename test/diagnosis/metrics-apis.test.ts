import { expect, it } from "vitest";
import { metricsApiStatuses } from "../../src/diagnosis/verdict/metrics-apis.ts";
import { FORBIDDEN, found } from "./fixtures.ts";

const group = "metrics.k8s.io";

it.each([
  ["has no APIService", found([]), undefined, false],
  ["cannot be read about, and an HPA finds it down", FORBIDDEN, "MetricsAPIUnavailable", false],
  ["cannot be read about, and no HPA finds it down", FORBIDDEN, undefined, true],
])("judges a metrics API that %s", (_, apiServices, failure, available) => {
  expect(metricsApiStatuses(apiServices, [{ group, failure }])[0]).toEqual({ group, available, dependents: 1 });
});
