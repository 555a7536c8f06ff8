import { describe, expect, it } from "vitest";
import { projectApiService } from "../../src/cluster/project/api-service.ts";
import { projectEvent, projectSample } from "../../src/cluster/project/evidence.ts";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { projectPod } from "../../src/cluster/project/pod.ts";
import { projectStoredStatus } from "../../src/cluster/project/stored-status.ts";
import { projectScale, projectWorkload, replicasWriterOf } from "../../src/cluster/project/workload.ts";
import { rawDeployment, rawHpa, rawPod } from "./raw.ts";

const DEPLOYMENT = { group: "apps", kind: "Deployment" };
const metricOf = (metric: object) => projectHpa(rawHpa("web", { spec: { metrics: [metric] } })).metrics[0];

/** Copies of a value, each with one of its fields set to null. */
function* withOneNull(value: any): Generator<any> {
  if (typeof value !== "object") return;
  for (const key of Object.keys(value)) {
    if (!Array.isArray(value)) yield { ...value, [key]: null };
    for (const inner of withOneNull(value[key])) yield Object.assign(structuredClone(value), { [key]: inner });
  }
}

describe("every projection", () => {
  const metric = { type: "Resource", resource: { name: "cpu", target: { averageValue: 1 }, current: { value: 1 } } };
  const conditions = [{ type: "Ready", status: "True" }];
  const behavior = { scaleUp: { policies: [], tolerance: 0.5 } };
  it.each<[string, (raw: any) => unknown, object]>([
    ["a pod", projectPod, rawPod("a", { app: "a" }, { conditions, containerStatuses: [{ state: { waiting: {} } }] })],
    ["a workload", (raw) => projectWorkload(raw, DEPLOYMENT), rawDeployment("web")],
    [
      "an HPA",
      projectHpa,
      rawHpa("web", { spec: { metrics: [metric], behavior }, status: { currentMetrics: [metric], conditions } }),
    ],
    ["an APIService", projectApiService, { spec: { service: { name: "a" } }, status: { conditions } }],
    ["a sample", projectSample, { window: "15s", containers: [{ name: "a", usage: { cpu: "1" } }] }],
    ["an event", projectEvent, { message: "a", firstTimestamp: "a", series: { lastObservedTime: "a" } }],
  ])("takes %s with any field null, or with none at all", (_, project, raw) => {
    for (const variant of [{}, ...withOneNull(raw)]) expect(project(variant)).toBeTypeOf("object");
  });
});

describe("an HPA", () => {
  it("gets the API server's defaults", () => {
    expect(projectHpa(rawHpa("web"))).toMatchObject({
      min: 1,
      metrics: [{ name: "cpu", target: { type: "Utilization", percent: 80 } }],
      behavior: undefined,
    });
    const { behavior } = projectHpa(rawHpa("web", { spec: { behavior: { scaleDown: { tolerance: "50m" } } } }));
    expect(behavior).toMatchObject({
      scaleUp: { stabilizationWindowSeconds: 0, policies: [{ value: 4 }, { value: 100 }] },
      scaleDown: { stabilizationWindowSeconds: undefined, selectPolicy: "Max", tolerance: 0.05 },
    });
  });

  it("aims at the field that is set, whatever the target's type says", () => {
    const resource = { name: "cpu", target: { type: "Utilization", averageValue: 0.5 } };
    expect(metricOf({ type: "Resource", resource })?.target).toEqual({ type: "AverageValue", milli: 500n });
  });

  it("goes by the type for an Object metric, which may have both fields", () => {
    const object = { metric: { name: "hits" }, target: { type: "Value", value: "2", averageValue: "1" } };
    expect(metricOf({ type: "Object", object })).toMatchObject({
      name: "hits",
      target: { type: "Value", milli: 2000n },
    });
  });

  it.each(["Quantum", "constructor", "Resource"])("does not recognize a metric of type %s with no source", (type) => {
    expect(metricOf({ type })?.type).toBe("Unrecognized");
  });

  it("keeps the place of a failed reading, and only the start of a huge message", () => {
    const conditions = [{ type: "ScalingActive", reason: "FailedGetPodsMetric", message: "x".repeat(100_000) }];
    const { status } = projectHpa(rawHpa("web", { status: { currentMetrics: [{ type: "" }], conditions } }));
    expect(status.readings).toMatchObject([{ type: "" }]);
    expect(status.scalingActive?.message).toHaveLength(4096);
  });
});

describe("a pod", () => {
  it("has its init containers first, tells native sidecars, and keeps no environment", () => {
    const containers = [{ name: "web", env: [{ name: "PASSWORD" }] }];
    const initContainers = [{ name: "migrate" }, { name: "proxy", restartPolicy: "Always" }];
    expect(projectPod({ spec: { containers, initContainers } }).spec.containers).toEqual([
      { name: "migrate", role: "init", requests: {}, limits: {} },
      { name: "proxy", role: "native-sidecar", requests: {}, limits: {} },
      { name: "web", role: "regular", requests: {}, limits: {} },
    ]);
  });

  it("shares its spec with its siblings", () => {
    expect(projectPod(rawPod("a", {})).spec).toBe(projectPod(rawPod("b", {})).spec);
  });

  it("is terminating from when it was deleted, not from its deadline", () => {
    const metadata = { deletionTimestamp: "2026-01-01T00:00:30Z", deletionGracePeriodSeconds: 30 };
    expect(projectPod({ metadata }).terminatingSince).toBe(Date.parse("2026-01-01T00:00:00Z"));
  });

  it("names only a wait that is not routine", () => {
    const containerStatuses = ["PodInitializing", "ErrImagePull"].map((reason) => ({ state: { waiting: { reason } } }));
    expect(projectPod({ status: { containerStatuses } }).waitingReason).toBe("ErrImagePull");
  });
});

describe("a target", () => {
  it("has one replica if a manifest gives none, and none if a Scale does", () => {
    expect(projectWorkload({ spec: {} }, DEPLOYMENT).asked).toBe(1);
    expect(projectScale({ spec: {} }, DEPLOYMENT)).toMatchObject({ asked: 0, selector: "missing" });
  });

  it.each([
    ['{"spec":{"replicas":3}}', true],
    ['{"metadata":{"labels":{"replicas":"3"}}}', false],
    ['"replicas" {', false],
  ])("with %s last applied has its replicas in the manifest: %s", (applied, expected) => {
    const meta = { annotations: { "kubectl.kubernetes.io/last-applied-configuration": applied } };
    expect(projectWorkload(rawDeployment("web", { meta }), DEPLOYMENT).replicasInLastApplied).toBe(expected);
  });

  it("was scaled by the owner of spec.replicas, not by that of status.replicas", () => {
    const managedFields = [
      { manager: "kubectl", subresource: "scale", fieldsV1: { "f:spec": { "f:replicas": {} } } },
      { manager: "kube-controller-manager", fieldsV1: { "f:status": { "f:replicas": {} } } },
    ];
    expect(replicasWriterOf({ metadata: { managedFields } })).toEqual({ manager: "kubectl", viaScale: true });
  });
});

it("reads a sample's window in Go's form", () => {
  expect(projectSample({ window: "1m0.5s" }).windowMs).toBe(60_500);
});

it("keeps the sound history of a status that was edited into nonsense", () => {
  const change = { time: "2026-01-01T00:00:00Z", from: 1, to: 2, by: "Autoscaler" };
  const status = { state: "Fine", findings: "none", history: [null, { ...change, time: "noon" }, change] };
  expect(projectStoredStatus({ status }).status).toMatchObject({ state: "Unknown", findings: [], history: [change] });
});

it("keeps a pod's crash back-off, and the container that it names as its default", () => {
  const waiting = { reason: "CrashLoopBackOff", message: "back-off 2m40s restarting failed container=web pod=web-1" };
  const terminated = { startedAt: "2026-01-01T00:00:00Z", finishedAt: "2026-01-01T00:00:20Z" };
  const raw = rawPod("web-1", {}, { containerStatuses: [{ state: { waiting }, lastState: { terminated } }] });
  const metadata = { ...raw.metadata, annotations: { "kubectl.kubernetes.io/default-container": "web" } };
  expect(projectPod({ ...raw, metadata })).toMatchObject({
    crash: { backOffMs: 160_000 },
    spec: { defaultContainer: "web" },
  });
});
