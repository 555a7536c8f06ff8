import { expect, it } from "vitest";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { metricsApiStatuses } from "../../src/diagnosis/verdict/metrics-apis.ts";
import { apiService, aSnapshot, blind, FORBIDDEN, found, NEVER_SYNCED } from "./fixtures.ts";

const group = "metrics.k8s.io";

it.each([
  ["has no APIService", found([]), undefined, false],
  ["cannot be read about, and an HPA finds it down", FORBIDDEN, "MetricsAPIUnavailable", false],
  ["cannot be read about, and no HPA finds it down", FORBIDDEN, undefined, true],
])("judges a metrics API that %s", (_, apiServices, failure, available) => {
  expect(metricsApiStatuses(apiServices, [{ group, failure }])[0]).toEqual({ group, available, dependents: 1 });
});

const FORBIDDEN_WORDS = 'pods.metrics.k8s.io is forbidden: User "controller" cannot list resource "pods"';
const USES = {
  refused: { status: blind(FORBIDDEN_WORDS) },
  working: {},
  "told that it has no samples": { status: blind("no metrics returned from resource metrics API") },
  "never synced": { status: NEVER_SYNCED },
};

it.each([
  [["refused", "refused"], false],
  [["refused", "never synced"], false],
  [["refused", "working"], true],
  [["refused", "told that it has no samples"], true],
  [["never synced"], true],
])("judges an API whose HPAs are %j", (uses, available) => {
  const dependencies = uses.flatMap((use) => diagnose(aSnapshot(USES[use])).dependencies);
  expect(metricsApiStatuses(found([apiService(group)]), dependencies)[0].available).toBe(available);
});

it("counts only an API's own dependents, and does not take one refusal for an outage", () => {
  const uses = [
    { group, failure: "MetricsAPIForbidden" },
    { group, answered: true },
    { group: "external.metrics.k8s.io" },
  ];
  expect(metricsApiStatuses(FORBIDDEN, uses)[0]).toEqual({ group, available: true, dependents: 2 });
});
