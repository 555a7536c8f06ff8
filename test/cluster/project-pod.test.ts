import { expect, it } from "vitest";
import { projectPod } from "../../src/cluster/project/pod.ts";

const READY = { type: "Ready", status: "True" };
const web = (cpu) => ({ name: "web", resources: { requests: { cpu } } });

it("keeps no field of trouble for a pod that serves", () => {
  const status = { phase: "Running", conditions: [READY], containerStatuses: [{ ...web("100m"), ready: true }] };
  const pod = projectPod({ spec: { containers: [web("100m")] }, status });
  expect(Object.keys(pod).filter((field) => ["unready", "resize", "waitingReason"].includes(field))).toEqual([]);
});

it.each([
  ["Deferred", { conditions: [READY, { type: "PodResizePending", status: "True", reason: "Deferred" }] }],
  ["InProgress", { conditions: [READY, { type: "PodResizeInProgress", status: "True" }] }],
  ["Infeasible", { conditions: [READY], resize: "Infeasible" }],
])("keeps the requests in force while a resize is %s", (state, status) => {
  const pod = projectPod({
    spec: { containers: [web("400m")] },
    status: { ...status, containerStatuses: [web("100m")] },
  });
  expect(pod).toMatchObject({
    spec: { containers: [{ requests: { cpu: 400n } }] },
    resize: { state, inForce: { containers: [{ requests: { cpu: 100n } }] } },
  });
});

it("takes a pod-level request in force from the pod's status, and only where the spec has one", () => {
  const status = {
    conditions: [READY, { type: "PodResizePending", status: "True", reason: "Deferred" }],
    resources: { requests: { cpu: "500m" } },
  };
  const inForce = (spec) => projectPod({ spec, status }).resize.inForce.podRequests;
  expect(inForce({ resources: { requests: { cpu: "2" } } })).toEqual({ cpu: 500n });
  expect(inForce({ containers: [web("400m")] })).toBeUndefined();
});

it("adds the startupProbes of native sidecars to the slowest container's", () => {
  const spec = {
    initContainers: [{ restartPolicy: "Always", startupProbe: {} }],
    containers: [{ startupProbe: { initialDelaySeconds: 5, failureThreshold: 24 } }, { startupProbe: {} }, {}],
  };
  expect(projectPod({ spec }).spec.startupBudgetMs).toBe((30 + 245) * 1000);
});

it("keeps what a quota's scopes ask about", () => {
  const specWith = (term) => {
    const podAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ podAffinityTerm: term }] };
    return projectPod({ spec: { priorityClassName: "high", affinity: { podAffinity } } }).spec;
  };
  expect(specWith({ namespaceSelector: {} })).toMatchObject({ priorityClass: "high", crossNamespaceAffinity: true });
  expect(specWith({}).crossNamespaceAffinity).toBeUndefined();
});
