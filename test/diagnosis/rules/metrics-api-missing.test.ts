import { expect, it } from "vitest";
import { blind, container, FORBIDDEN, found, headline, QUEUE, reasonsOf, statusOf, watch } from "../fixtures.ts";

const none = { apiServices: found([]), status: blind("the server could not find the requested resource") };

it("names the API that each kind of metric needs", () => {
  expect(statusOf(none)).toMatchObject({
    state: "Failing",
    reason: "MetricsAPIMissing",
    message: "the cluster has no metrics.k8s.io API",
  });
  expect(statusOf({ ...none, metrics: [QUEUE] }).message).toContain("external.metrics.k8s.io");
});

it("reports the missing request that the outage hides", () => {
  expect(reasonsOf(statusOf({ ...none, containers: [container("web")] }))).toEqual([
    "MetricsAPIMissing:critical",
    "MissingRequest:critical",
  ]);
});

it("goes by the HPA's message where APIServices are unreadable", () => {
  const status = blind("the server could not find the requested resource (get pods.metrics.k8s.io)");
  expect(headline(statusOf({ apiServices: FORBIDDEN, status }))).toBe("Failing/MetricsAPIMissing");
  expect(headline(statusOf({ apiServices: FORBIDDEN }))).toBe("Healthy/OnTarget");
});

it("does not count a pinned HPA among the API's dependents", () => {
  expect(watch(none).dependencies).toEqual([
    { group: "metrics.k8s.io", failure: "MetricsAPIMissing", answered: false },
  ]);
  expect(watch({ ...none, hpa: { max: 2 } }).dependencies).toEqual([]);
});
