import { expect, it } from "vitest";
import {
  aPod,
  aWorkload,
  blind,
  condition,
  container,
  fetched,
  fixOf,
  headline,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  statusOf,
  utilization,
  valueMetric,
  watch,
} from "../fixtures.ts";

const JOB = {
  owner: { group: "batch", kind: "Job", name: "migrate" },
  labels: { app: "web" },
  phase: "Succeeded",
  ready: "False",
};
const WORKER = { owner: { group: "apps", kind: "ReplicaSet", name: "worker-v1" } };

it("is the cause, not MissingRequest, where only the other pods lack the request", () => {
  const status = statusOf({
    status: blind("missing request for cpu in container migrate of Pod job"),
    selected: [...pods(2), aPod("job", { ...JOB, containers: [container("migrate")] })],
  });
  expect(reasonsOf(status)).toEqual(["ForeignPods:critical"]);
  expect(status.message).toContain('1 finished pod of Job "migrate"');
  expect(fixOf(status)).toMatch(/^Separate the labels.*only hide the fault/);
});

it("is critical while a finished pod holds back a scale-up, and a warning otherwise", () => {
  const selected = [...pods(2), aPod("job", JOB)];
  expect(statusOf({ selected, levels: [100] })).toMatchObject({
    state: "Failing",
    reason: "ForeignPods",
    replicas: { ready: 2, needed: 3 },
  });
  expect(headline(statusOf({ selected }))).toBe("Degraded/ForeignPods");
});

it("names another Deployment, after asking who owns its ReplicaSet", () => {
  const options = { selected: [...pods(2), ...pods(4, WORKER, "worker")] };
  expect(statusOf(options).message).toContain('4 pods of Deployment "worker"');
  expect(watch(options).missingEvidence).toContainEqual({ kind: "replicaSet", name: "worker-v1", essential: true });
});

it("accepts an adopted ReplicaSet whose name says nothing", () => {
  const adopted = {
    name: "legacy",
    owner: { group: "apps", kind: "Deployment", name: "web" },
    template: aWorkload().template,
  };
  const selected = pods(2, { owner: { group: "apps", kind: "ReplicaSet", name: "legacy" } });
  expect(reasonsOf(statusOf({ selected, evidence: { replicaSets: new Map([["legacy", fetched(adopted)]]) } }))).toEqual(
    [],
  );
});

it("takes pods for a custom resource's own where their owners cannot be followed", () => {
  expect(
    reasonsOf(statusOf({ workload: { group: "example.com", kind: "Widget" }, selected: pods(2, WORKER) })),
  ).toEqual([]);
});

it("passes over pods that no metric counts", () => {
  expect(reasonsOf(statusOf({ selected: [...pods(2), aPod("job", { ...JOB, phase: "Failed" })] }))).toEqual([]);
  expect(reasonsOf(statusOf({ metrics: [QUEUE], levels: ["10"], selected: [...pods(2), aPod("job", JOB)] }))).toEqual(
    [],
  );
});

it.each([
  ["which skews the metric", {}],
  ["which dilutes the metric and holds back a scale-up", { levels: [100] }],
  ["which skews the metric", { levels: [100], status: { scalingLimited: condition("True", "ScaleUpLimit") } }],
  ["which skews the metric", { levels: [100], hpa: { min: 1, max: 2 } }],
  [
    "whose lack of the metric's container keeps the HPA from computing the metric",
    { serverMinor: 35, metrics: [utilization(70, "cpu", "web")] },
  ],
])("says %j (case %#)", (effect, options) => {
  const selected = [...pods(2), aPod("job", { ...JOB, containers: [container("job", { cpu: "100m" })] })];
  expect(statusOf({ selected, ...options }).message).toContain(effect);
});

it("counts even an ignored pod that lacks a request, but no terminating one that has it", () => {
  const beside = (pod) => reasonsOf(statusOf({ selected: [...pods(2), aPod("job", { ...JOB, ...pod })] }));
  expect(beside({ phase: "Failed", containers: [container("job")] })).toEqual(["ForeignPods:critical"]);
  expect(beside({ terminatingSince: NOW })).toEqual([]);
});

it("counts another's Ready pod for a Value target alone", () => {
  const beside = (type, pod) =>
    reasonsOf(
      statusOf({
        metrics: [valueMetric("External", "queue", type, "10")],
        levels: ["10"],
        selected: [...pods(2), aPod("other", pod)],
      }),
    );
  expect([beside("Value", WORKER), beside("Value", JOB), beside("AverageValue", WORKER)]).toEqual([
    ["ForeignPods:warning"],
    [],
    [],
  ]);
});

it("names a pod without an owner where it is the only one", () => {
  const beside = (amount) =>
    statusOf({ selected: [...pods(2), ...pods(amount, { owner: undefined }, "debug")] }).message;
  expect([beside(1).includes('"debug-0"'), beside(2).includes("debug")]).toEqual([true, false]);
});
