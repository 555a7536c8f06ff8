import { expect, it } from "vitest";
import {
  FORBIDDEN,
  NOW,
  WEB,
  apiService,
  blind,
  condition,
  container,
  found,
  headline,
  reasonsOf,
  statusOf,
  valueMetric,
  watch,
} from "../fixtures.ts";

const down = (reason) => statusOf({ apiServices: found([apiService("metrics.k8s.io", condition("False", reason))]) });
const ERROR_503 = blind("the server is currently unable to handle the request (get pods.metrics.k8s.io)", {
  since: NOW,
});

it.each([
  ["MissingEndpoints", "Service monitoring/adapter has no ready backend"],
  ["FailedDiscoveryCheck", "Service monitoring/adapter is unreachable"],
  ["ServiceNotFound", "Service monitoring/adapter does not exist"],
])("tells %s apart and names the Service", (reason, words) => {
  expect(headline(down(reason))).toBe("Failing/MetricsAPIUnavailable");
  expect(down(reason).message).toContain(`(${reason}): ${words}`);
});

it("is content with any available version of the custom API", () => {
  const versions = [
    apiService("custom.metrics.k8s.io", condition("False", "ServiceNotFound")),
    { ...apiService("custom.metrics.k8s.io"), version: "v1beta2" },
  ];
  const metrics = [valueMetric("Pods", "rps", "AverageValue", "70")];
  expect(reasonsOf(statusOf({ metrics, apiServices: found(versions) }))).toEqual([]);
});

it("waits while requests fail and the APIService still says Available", () => {
  expect(headline(statusOf({ status: ERROR_503 }))).toBe("Pending/MetricFetchFailed");
  expect(headline(statusOf({ status: ERROR_503, apiServices: FORBIDDEN }))).toBe("Failing/MetricsAPIUnavailable");
});

it("asks for no evidence during an outage", () => {
  const apiServices = found([apiService("metrics.k8s.io", condition("False", "MissingEndpoints"))]);
  expect(
    watch({ apiServices, status: ERROR_503, containers: [WEB, container("proxy", { cpu: "10m" })] }).missingEvidence,
  ).toEqual([]);
});
