// `headroom` on files, and on a real Prometheus. e2e/headroom.test.ts has it on a cluster.
import { afterAll, describe, expect, it } from "vitest";
import {
  averageValue,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  type HpaOptions,
  memory,
  quota,
  statefulSet,
  value,
} from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { startWithFleet } from "../tuning/prometheus.ts";
import { sound, yaml } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

const containers = [container("web", { cpu: "1", memory: "1Gi" })];
const app = (name: string, options: HpaOptions = {}) => [
  sound({ name, containers }),
  hpa({ name, target: { name }, metrics: [cpu(50)], ...options }),
];

const run = (objects: object[], ...args: string[]) =>
  hpaHealth(["headroom", "-f", "-", ...args], { input: yaml(...objects) });

async function ask(objects: object[], ...args: string[]) {
  const { stdout, stderr, code } = await run(objects, "-o=json", ...args);
  if (!stdout) throw new Error(stderr);
  const report = JSON.parse(stdout);
  return { code, ...report, ...Object.fromEntries(report.items.map((item: any) => [item.name, item])) };
}

describe.concurrent("on manifests", () => {
  it("starts from minReplicas, says so, and exits with 0 where all hold", async () => {
    const { code, stdout } = await run(app("web", { min: 3 }), "--factor=2");
    expect(stdout).toContain("At 2 × the load that fills minReplicas, of 1 HPA: 1 will hold");
    expect(stdout).toMatch(/^default\/web +yes +3 +6 +10 +3\.33 +MaxReplicas$/m);
    expect(code).toBe(0);
  });

  it("puts the worst first, and patches a maximum that is all that an HPA lacks", async () => {
    const objects = [...app("a-roomy"), ...app("b-capped", { max: 4 }), ...app("c-pinned", { max: 2 })];
    const { code, items } = await ask(objects, "--factor=3");
    expect(items.map(({ name, holds, patch }: any) => [name, holds, patch?.body])).toEqual([
      ["c-pinned", false, '{"spec":{"maxReplicas":8}}'],
      ["b-capped", false, '{"spec":{"maxReplicas":8}}'],
      ["a-roomy", true, undefined],
    ]);
    expect(code).toBe(1);
  });

  it("fails all that grow into a quota in which each would fit alone", async () => {
    const fixed = deployment({ name: "db", replicas: 3, containers });
    const objects = [...app("a"), ...app("b"), ...app("cache", { metrics: [memory(80)] }), fixed];
    const tight = await ask([...objects, quota({ "requests.cpu": 12 })], "--factor=2");
    expect([tight.a, tight.b]).toMatchObject(
      [0, 1].map(() => ({ holds: false, needed: 4, reachable: 5, limit: { kind: "Quota" } })),
    );
    expect(tight.cache).toMatchObject({ holds: null, needed: 2, factor: null });
    expect(tight.shortages).toMatchObject([
      { short: "1", hpas: ["default/a", "default/b"], patch: { body: '{"spec":{"hard":{"requests.cpu":"13"}}}' } },
    ]);
    expect(await ask([...objects, quota({ "requests.cpu": 13 })], "--factor=2")).toMatchObject({
      a: { holds: true },
      b: { holds: true },
      shortages: [],
    });
  });

  it("offers no higher maximum that the quota would not admit, and blames no neighbour for it", async () => {
    const { capped, other, shortages } = await ask(
      [...app("capped", { max: 3 }), ...app("other"), quota({ pods: 9 })],
      "--factor=3",
    );
    expect([capped.holds, capped.patch, other.holds]).toEqual([false, undefined, true]);
    expect(capped.note).toBe(
      'No patch is offered: even with a higher minReplicas or maxReplicas, quota "compute" is too small.',
    );
    expect(shortages).toMatchObject([{ resource: "pods", short: "3", hpas: ["default/capped"] }]);
  });

  it("counts a LimitRange's defaults, without which the quota refuses the pod", async () => {
    const objects = [...app("web"), quota({ "limits.cpu": 10 })];
    const limits = [{ type: "Container", default: { cpu: 2 } }];
    const limitRange = { apiVersion: "v1", kind: "LimitRange", metadata: { name: "defaults" }, spec: { limits } };
    expect((await ask([...objects, limitRange], "--factor=2")).web).toMatchObject({ holds: true, reachable: 5 });
    expect((await ask(objects, "--factor=2")).web).toMatchObject({
      holds: false,
      message: expect.stringContaining("do not specify limits.cpu"),
    });
  });

  it("keeps each environment under its own quota", async () => {
    const cwd = folderWith({
      "prod/all.yaml": yaml(...app("web"), quota({ pods: 4 })),
      "test/all.yaml": yaml(...app("web"), quota({ pods: 3 })),
    });
    const { items, shortages } = JSON.parse(
      (await hpaHealth(["headroom", "-f=.", "--factor=2", "-o=json"], { cwd })).stdout,
    );
    expect(items).toMatchObject([
      { holds: false, reachable: 3 },
      { holds: true, reachable: 4 },
    ]);
    expect(shortages).toMatchObject([{ short: "1" }]);
  });

  it("cannot tell for a Value target, a possible backlog or an HPA that is broken", async () => {
    const queue = externalMetric("jobs", averageValue("30"));
    const objects = [
      ...app("latency", { metrics: [externalMetric("p99", value("1"))] }),
      ...app("queue", { metrics: [queue] }),
      ...app("both", { metrics: [cpu(50), queue], max: 3 }),
      sound({ name: "broken", containers: [container("web")] }),
      hpa({ name: "broken", target: { name: "broken" } }),
    ];
    expect(await ask(objects, "--factor=2")).toMatchObject({
      latency: { holds: null, needed: null },
      queue: { holds: null, needed: null, message: expect.stringContaining("--rate jobs") },
      both: { holds: false, needed: 4, neededIsLowerBound: true },
      broken: { holds: null, message: expect.stringContaining("MissingRequest") },
    });
    expect(await ask(objects, "queue", "--factor=2")).toMatchObject({ code: 2 });
    expect(await ask(objects, "queue", "--factor=2", "--rate=jobs")).toMatchObject({ code: 0, queue: { needed: 4 } });
  });

  it("does not hold where scaling up is switched off", async () => {
    const { web } = await ask(app("web", { behavior: { scaleUp: { selectPolicy: "Disabled" } } }), "--factor=2");
    expect([web.holds, web.reachable, web.limit.kind]).toEqual([false, 2, "Behavior"]);
    expect(web.patch.body).toBe('{"spec":{"minReplicas":4}}');
  });

  it("does not take a quota that it cannot read for none", async () => {
    const { code, notes } = await ask([...app("web"), quota({ cpu: "lots" })], "--factor=2");
    expect(notes.join()).toMatch(/spec\.hard\.cpu of ResourceQuota "compute" is not a quantity/);
    expect(code).toBe(2);
  });

  it("writes markdown", async () => {
    const { stdout } = await run([...app("web"), quota({ pods: 3 })], "--factor=2", "-o=markdown");
    expect(stdout).toContain("| default/web | NO | 2 | 4 | 3 | 1.5 | Quota compute |");
    expect(stdout).toContain("```sh\nkubectl -n default patch resourcequota/compute");
  });

  it.for([
    ["--factor=0", "above 0"],
    ["--factor=3x", "above 0"],
    ["--within=10", "duration with a unit"],
    ["--lose=zone=a", "cannot be used with"],
    ["--lose=a b", "Give a label of nodes"],
    ["--prometheus=monitoring/prometheus:9090", "only read with --since"],
  ])("refuses %s", async ([flag, words]) => {
    expect(await run(app("web"), flag!)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(words!),
    });
  });
});

describe.concurrent("the closed loop", () => {
  const window = (stabilizationWindowSeconds: number) => ({ behavior: { scaleUp: { stabilizationWindowSeconds } } });
  const limited = (name: string, limit: string, metrics: object[]) => [
    sound({ name, containers: [container("web", { cpu: "1", memory: "1Gi" }, { cpu: limit })] }),
    hpa({ name, target: { name }, metrics }),
  ];

  it("fails rules that take longer than --within, and offers the minimum that makes it hold", async () => {
    const stepwise = { behavior: { scaleUp: { policies: [{ type: "Pods", value: 1, periodSeconds: 300 }] } } };
    const objects = [
      ...app("plain"),
      ...app("minute", window(60)),
      ...app("hour", window(3600)),
      ...app("stepwise", stepwise),
      ...app("capped", { ...window(3600), max: 4 }),
      ...app("ready", { ...window(3600), min: 6 }),
    ];
    const slow = { holds: false, limit: { kind: "Behavior" }, patch: { body: '{"spec":{"minReplicas":6}}' } };
    expect(await ask(objects, "--factor=3")).toMatchObject({
      plain: { holds: true, secondsToHold: 30, admission: "NotTried" },
      minute: { holds: true, secondsToHold: 75 },
      hour: { ...slow, reachable: 2, secondsToHold: 3615 },
      stepwise: { ...slow, reachable: 4, secondsToHold: 915 },
      capped: { holds: false, secondsToHold: null, patch: { body: '{"spec":{"minReplicas":6,"maxReplicas":8}}' } },
    });
    expect(await ask(objects, "--factor=3", "--within=20m")).toMatchObject({
      hour: { holds: false },
      stepwise: { holds: true },
    });
    expect((await ask(objects)).ready).toMatchObject({ holds: true, secondsToHold: 0 });
  });

  it("counts the time that pods take to start, one after another in a StatefulSet", async () => {
    const metadata = { annotations: { "hpahealth.dev/startup": "3m" } };
    const set = (name: string, spec: object) => [
      statefulSet({ name, containers, spec: { replicas: undefined, ...spec } }),
      hpa({ name, target: { name, kind: "StatefulSet" }, metrics: [cpu(50)], metadata }),
    ];
    expect(
      await ask([...set("ordered", {}), ...set("parallel", { podManagementPolicy: "Parallel" })], "--factor=3"),
    ).toMatchObject({
      ordered: { holds: false, limit: { kind: "Behavior" } },
      parallel: { holds: true },
    });
  });

  it("counts the minReadySeconds that a StatefulSet waits between two pods", async () => {
    const objects = [
      statefulSet({ containers, spec: { replicas: undefined, minReadySeconds: 3600 } }),
      hpa({ target: { kind: "StatefulSet" }, metrics: [cpu(50)] }),
    ];
    expect((await ask(objects, "--factor=2")).web).toMatchObject({ holds: false, reachable: 3 });
    expect((await ask(objects, "--factor=1.5")).web).toMatchObject({ holds: true, needed: 3 });
  });

  it("hands the minimum to fix, and says why there is no change where there is none", async () => {
    const broken = [
      sound({ name: "broken", containers: [container("web")] }),
      hpa({ name: "broken", target: { name: "broken" }, max: 3 }),
    ];
    const cwd = folderWith({ "all.yaml": yaml(...app("web", window(3600)), ...broken) });
    const report = await hpaHealth(["headroom", "-f=all.yaml", "--factor=3", "-o=json"], { cwd });
    const { stdout, stderr } = await hpaHealth(["fix", "--from=-", "-f=all.yaml"], { cwd, input: report.stdout });
    expect(stdout).toMatch(/^\+\s+minReplicas: 6$/m);
    expect(stdout + stderr).toContain("default/broken: No patch is offered: it has a fault, MissingRequest");
  });

  it("fails a target that the cpu limit cannot reach, and not one that it can", async () => {
    const objects = [...limited("blind", "1", [cpu(95), memory(80)]), ...limited("tight", "1", [cpu(80), memory(80)])];
    expect(await ask(objects, "--factor=3")).toMatchObject({
      blind: { holds: false, reachable: 2, limit: { kind: "Behavior", name: "metrics" } },
      tight: { holds: true, needed: 6 },
    });
  });

  it("cannot tell for an HPA on memory alone, unless the load stays as it is", async () => {
    const objects = app("web", { metrics: [memory(80)] });
    const blind = { holds: null, message: expect.stringContaining("none of its metrics follows traffic") };
    expect((await ask(objects, "--factor=100")).web).toMatchObject(blind);
    expect((await ask(objects)).web).toMatchObject({ holds: true });
  });

  it("takes a cron trigger for a floor", async () => {
    const triggers = [
      { type: "cron", metadata: { timezone: "UTC", start: "0 8 * * *", end: "0 18 * * *", desiredReplicas: "5" } },
      { type: "cpu", metricType: "Utilization", metadata: { value: "70" } },
    ];
    const spec = { scaleTargetRef: { name: "web" }, minReplicaCount: 2, maxReplicaCount: 6, triggers };
    const objects = [
      sound({ containers }),
      { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", metadata: { name: "web" }, spec },
    ];
    expect((await ask(objects, "--factor=2")).items).toMatchObject([{ holds: true, needed: 5 }]);
    expect((await ask(objects, "--factor=3")).items).toMatchObject([{ holds: true, needed: 6 }]);
  });
});

it("starts from a dump's own reading, unrounded, and from what its quota says is used", async () => {
  const live = (object: any, status: object) => ({
    ...object,
    metadata: { ...object.metadata, uid: object.kind },
    status,
  });
  const current = { averageUtilization: 1, averageValue: "19m" };
  const conditions = ["AbleToScale", "ScalingActive"].map((type) => ({
    type,
    status: "True",
    reason: "ValidMetricFound",
  }));
  const dump = [
    live(deployment({ replicas: 4, containers }), { replicas: 4 }),
    live(hpa({ metrics: [cpu(50)], min: 4, max: 30 }), {
      currentReplicas: 4,
      desiredReplicas: 4,
      conditions,
      currentMetrics: [{ type: "Resource", resource: { name: "cpu", current } }],
    }),
    live(quota({ pods: "50" }), { used: { pods: "47" } }),
  ];
  expect((await ask(dump, "--factor=50")).web).toMatchObject({
    basis: "present",
    needed: 8,
    reachable: 7,
    holds: false,
  });
});

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

it("starts from the peak with --since, and cannot tell for an HPA without a past", async () => {
  // Four pods that use 0.3 cores each, and 0.9 for ten minutes, five hours ago.
  const average = Array.from({ length: 720 }, (_, step) => (step >= 100 && step < 120 ? 0.9 : 0.3));
  const url = await startWithFleet(sandbox, [
    { name: "web", replicas: average.map(() => 4), ready: 4, metrics: [{ name: "cpu", average }] },
  ]);
  const since = (when: string) =>
    ask([...app("web"), ...app("new")], "--factor=2", `--since=${when}`, `--prometheus=${url}`);
  expect(await since("1d")).toMatchObject({
    web: { basis: "peak", needed: 15, holds: false },
    new: {
      basis: "minReplicas",
      holds: null,
      message: expect.stringMatching(/^its peak is not known: .*; check that it scrapes kube-state-metrics$/),
    },
  });
  expect((await since("2h")).web).toMatchObject({ basis: "peak", needed: 5, holds: true });
}, 120_000);
