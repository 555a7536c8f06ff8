import { expect, it } from "vitest";
import {
  aPod,
  blind,
  container,
  headline,
  MANIFEST,
  PENDING,
  pods,
  reasonsOf,
  statusOf,
  utilization,
  WEB,
} from "../fixtures.ts";

const metrics = [utilization(70, "cpu", "app")];

it("lists the containers that exist, and does not blame the pods' metrics", () => {
  const status = statusOf({
    metrics,
    status: blind("did not receive metrics for targeted pods (pods might be unready)", { type: "ContainerResource" }),
  });
  expect(status.message).toBe('there is no container "app"; the pods have "web"');
  expect(reasonsOf(status)).toEqual(["ContainerNotFound:critical"]);
});

it.each([
  [32, ["ContainerNotFound:critical"]],
  [34, []],
  [35, ["ContainerNotFound:critical"]],
])("follows 1.%i where only some pods have the container", (serverMinor, expected) => {
  const selected = [aPod("old"), aPod("new", { containers: [container("app", { cpu: "100m" })] })];
  expect(reasonsOf(statusOf({ serverMinor, metrics, selected }))).toEqual(expected);
});

it("allows a manifest to name a container that a known injector adds", () => {
  expect(headline(statusOf({ ...MANIFEST, metrics }))).toBe("Failing/ContainerNotFound");
  expect(reasonsOf(statusOf({ ...MANIFEST, metrics: [utilization(70, "cpu", "istio-proxy")] }))).toEqual([]);
});

it("misses an injector's container in live pods, and offers no init container in its place", () => {
  const containers = [container("setup", {}, { role: "init" }), WEB];
  expect(statusOf({ containers, metrics: [utilization(70, "cpu", "istio-proxy")] }).message).toBe(
    'there is no container "istio-proxy"; the pods have "web"',
  );
});

it("passes over a Pending pod without the container before 1.33, which has no sample to fail on", () => {
  const selected = [...pods(2, { containers: [container("app", { cpu: "100m" })] }), aPod("old", PENDING)];
  expect(reasonsOf(statusOf({ serverMinor: 32, metrics, selected }))).toEqual([]);
});
