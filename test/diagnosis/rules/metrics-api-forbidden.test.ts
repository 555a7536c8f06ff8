import { expect, it } from "vitest";
import { blind, fixOf, found, headline, reasonsOf, statusOf } from "../fixtures.ts";

it("names the identity that was refused", () => {
  const status = statusOf({
    status: blind(
      'pods.metrics.k8s.io is forbidden: User "system:kube-controller-manager" cannot list resource "pods"',
    ),
  });
  expect(headline(status)).toBe("Failing/MetricsAPIForbidden");
  expect(status.message).toBe('the metrics.k8s.io API refuses "system:kube-controller-manager"');
  expect(fixOf(status)).toContain('Bind "system:kube-controller-manager"');
});

it("blames the front proxy for a 401", () => {
  expect(statusOf({ status: blind("the server has asked for the client to provide credentials") }).message).toContain(
    "front-proxy",
  );
});

it("leaves an old refusal aside once the API is gone", () => {
  const status = blind("the server has asked for the client to provide credentials");
  expect(reasonsOf(statusOf({ status, apiServices: found([]) }))).toEqual(["MetricsAPIMissing:critical"]);
});
