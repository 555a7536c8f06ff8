import { expect, it } from "vitest";
import { featuresOf } from "../../src/autoscaling/controller.ts";
import { limitOf, requestOf } from "../../src/autoscaling/requests.ts";
import { WEB, container, resources, utilization } from "../diagnosis/fixtures.ts";

const cpu = (name, amount, role = "regular") => container(name, amount ? { cpu: amount } : {}, { role });
const MEMORY_ONLY = resources({ memory: "1Gi" });

it.each([
  [
    "containers and native sidecars, not init containers or overhead",
    { containers: [cpu("i", "5", "init"), cpu("s", "50m", "native-sidecar"), WEB], overhead: resources({ cpu: "1" }) },
    150n,
  ],
  [
    "a pod-level request over the containers', plus overhead",
    { containers: [WEB], podRequests: resources({ cpu: "400m" }), overhead: resources({ cpu: "10m" }) },
    410n,
  ],
  [
    "what containers there are, beside a pod-level request of another resource",
    { containers: [WEB, cpu("agent")], podRequests: MEMORY_ONLY },
    100n,
  ],
  [
    "an init container with the sidecars before it, where that is more",
    {
      containers: [cpu("a", "50m", "native-sidecar"), cpu("i", "1", "init"), cpu("b", "70m", "native-sidecar"), WEB],
      podRequests: MEMORY_ONLY,
    },
    1050n,
  ],
])("counts %s", (_, spec, milli) => {
  expect(requestOf(spec, utilization(70), featuresOf(34))).toEqual({ state: "found", milli });
});

it("leaves the overhead out of a pod-level request since 1.38", () => {
  const spec = { containers: [WEB], podRequests: resources({ cpu: "400m" }), overhead: resources({ cpu: "10m" }) };
  expect([37, 38].map((minor) => requestOf(spec, utilization(70), featuresOf(minor)).milli)).toEqual([410n, 400n]);
});

it("disregards pod-level requests for a ContainerResource metric", () => {
  const spec = { containers: [cpu("web")], podRequests: resources({ cpu: "1" }) };
  expect(requestOf(spec, utilization(70, "cpu", "web"), featuresOf(34)).state).toBe("containers-lack-it");
});

it("has a limit only where every container, or the pod, has one", () => {
  const limited = container("web", {}, { limits: { cpu: "200m" } });
  expect(limitOf({ containers: [limited, limited] }, utilization(70))).toBe(400n);
  expect(limitOf({ containers: [limited, cpu("agent")] }, utilization(70))).toBeUndefined();
  expect(limitOf({ containers: [limited, cpu("agent")], podLimits: resources({ cpu: "300m" }) }, utilization(70))).toBe(
    300n,
  );
});

it("takes the lower of the pod's limit and its containers'", () => {
  const containers = [container("web", {}, { limits: { cpu: "200m" } })];
  const limit = (amount) => limitOf({ containers, podLimits: resources({ cpu: amount }) }, utilization(70));
  expect([limit("100m"), limit("1")]).toEqual([100n, 200n]);
  expect(limitOf({ containers }, utilization(70, "cpu", "other"))).toBeUndefined();
});

it("disregards a smaller init container, and takes huge pages for a pod-level request", () => {
  const spec = {
    containers: [cpu("i", "10m", "init"), WEB, cpu("agent")],
    podRequests: resources({ "hugepages-2Mi": "2Mi" }),
  };
  expect(requestOf(spec, utilization(70), featuresOf(34))).toEqual({ state: "found", milli: 100n });
});
