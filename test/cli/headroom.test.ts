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
    expect(tight.cache).toMatchObject({ holds: true, needed: 2, factor: null });
    expect(tight.shortages).toMatchObject([
      { short: "1", hpas: ["default/a", "default/b"], patch: { body: '{"spec":{"hard":{"requests.cpu":"13"}}}' } },
    ]);
    expect(await ask([...objects, quota({ "requests.cpu": 13 })], "--factor=2")).toMatchObject({
      code: 0,
      shortages: [],
    });
  });

  it("offers no higher maximum that the quota would not admit, and blames no neighbour for it", async () => {
    const { capped, other, shortages } = await ask(
      [...app("capped", { max: 3 }), ...app("other"), quota({ pods: 9 })],
      "--factor=3",
    );
    expect([capped.holds, capped.patch, other.holds]).toEqual([false, undefined, true]);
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
    expect([web.holds, web.reachable, web.patch]).toEqual([false, 2, undefined]);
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
    new: { basis: "minReplicas", holds: null, message: expect.stringContaining("its peak is not known") },
  });
  expect((await since("2h")).web).toMatchObject({ basis: "peak", needed: 5, holds: true });
}, 120_000);
