// What is read from a real Prometheus that holds made-up pasts.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import * as build from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { connect } from "../../src/history/connect.ts";
import { NoHistory } from "../../src/history/period.ts";
import { PrometheusServer } from "../../src/history/prometheus-server.ts";
import { type QueueRequest, readPrometheusHistory } from "../../src/history/prometheus.ts";
import { MINUTE } from "./loads.ts";
import { type Past, podSeries } from "./past.ts";
import { END, startWithFleet } from "./prometheus.ts";

const STEP = 30_000;
const STEPS = 2881;
const START = END - (STEPS - 1) * STEP;
const MIB = 2 ** 20;

const steps = (valueAt: (step: number) => number) => new Float64Array(STEPS).map((_, step) => valueAt(step));
/** The first value, and then each further one from its step on. */
const changing = (first: number, later: Record<number, number>) =>
  steps((step) => Object.entries(later).findLast(([from]) => step >= Number(from))?.[1] ?? first);
const FOUR = steps(() => 4);

/** One core in all, on pods that are halved at step 2000. */
const resized = (name: string, more: Partial<Past> = {}): Past => {
  const replicas = changing(4, { 2000: 8 });
  return {
    name,
    replicas,
    current: replicas,
    ready: replicas,
    min: changing(2, { 501: 3 }),
    max: 20,
    metrics: [
      {
        name: "cpu",
        target: changing(50, { 1001: 70 }),
        average: replicas.map((pods) => 1 / pods),
        utilization: changing(41, { 2000: 35 }),
      },
    ],
    containers: [
      {
        name: "web",
        requests: { cpu: changing(0.5, { 2000: 0.25 }) },
        cores: 0.75,
        memoryBytes: changing(300 * MIB, { 700: 480 * MIB, 704: 300 * MIB }),
        restarts: [
          { step: 710, reason: "OOMKilled" },
          { step: 900, reason: "Error" },
        ],
      },
      { name: "proxy", nativeSidecar: true, requests: { cpu: 0.1 }, cores: 0.25, memoryBytes: 40 * MIB, restarts: [] },
    ],
    ...more,
  };
};

const onCpu = (name: string, more: Partial<Past> = {}): Past => ({
  name,
  replicas: FOUR,
  ready: 4,
  metrics: [{ name: "cpu", average: 0.25 }],
  ...more,
});

/** It sleeps from step 1000 to 2000. Ten steps before it wakes, messages come. */
const worker = (name: string, more: Partial<Past> = {}): Past => ({
  name,
  replicas: changing(4, { 1000: 0, 2000: 2 }),
  current: changing(4, { 1000: 0, 2000: 1, 2001: 2 }),
  ready: changing(4, { 1000: 0, 2002: 2 }),
  inactive: changing(0, { 1000: 1, 2000: 0 }),
  metrics: [
    { name: "s0-jobs", type: "average", target: 5, average: changing(5, { 1000: NaN, 2000: 9, 2001: 4.5 }) },
    { name: "cpu", average: changing(0.1, { 1000: NaN, 2003: 0.2 }) },
  ],
  triggers: [changing(20, { 1000: 0, 1990: 9 })],
  ...more,
});

const ofPod = (pod: string, name: string, values: Past["replicas"], labels = {}) => ({
  name,
  labels: { namespace: "default", pod, ...labels },
  values,
});

const podFrom = podSeries({ end: END, stepMs: STEP }, STEPS);

const twins = (name: string, more: Partial<Past> = {}, container = "web") =>
  onCpu(name, {
    metrics: [
      { name: "cpu", target: 70, average: 0.25 },
      { name: "cpu", container, target: 60, average: 0.2 },
    ].slice(0, container ? 2 : 1),
    ...more,
  });

/** Its HPA's series begin at step 2000. */
const renamed = (name: string, metric: string) =>
  onCpu(name, {
    replicas: changing(NaN, { 2000: 4 }),
    ready: changing(3, { 2000: 4 }),
    metrics: [{ name: metric, average: changing(NaN, { 2000: 0.25 }) }],
    others: [
      ...podFrom(`${name}-7d9f8c6b5-x2k4p`, -99, () => 1.5),
      ofPod(`${name}-7d9f8c6b5-x2k4p`, "container_memory_working_set_bytes", changing(9 * MIB, { 900: MIB }), {
        container: "web",
      }),
    ],
  });

const LONG_NAME = "a-name-so-long-that-its-pods-lose-the-end-of-the-hash";
/** Two cores in all, on pods that are halved and doubled. Each replica of Prometheus scrapes every other step. */
const replicated = (from: number): Past => {
  const replicas = steps((step) => (Math.floor(step / 41) % 2 === 0 ? 8 : 4));
  return {
    name: "replicated",
    labels: { prometheus_replica: String(from) },
    scrapes: { every: 2, from },
    replicas,
    current: replicas,
    ready: replicas,
    metrics: [{ name: "cpu", average: replicas.map((pods) => 2 / pods) }],
  };
};

const FLEET: Past[] = [
  replicated(0),
  replicated(1),
  resized("resized"),
  resized("exported", { exported: true }),
  resized("percent", { metrics: [{ name: "cpu", utilization: changing(41, { 2000: 35 }) }] }),
  onCpu("resized-api", { containers: [{ name: "other", requests: { cpu: 9 }, cores: 9, memoryBytes: 9e9 }] }),
  onCpu("bare"),
  onCpu("warming", {
    others: [
      ...podFrom("warming-7d9f8c6b5-x2k4p", -99, () => 0.25),
      // It uses two cores until it is Ready, and 900m for two minutes after. Its kubelet restarts at step 1030.
      ...podFrom("warming-7d9f8c6b5-x2k4q", 1000, (age) => (age < 2 ? 2 : age < 6 ? 0.9 : 0.25), 1030),
    ],
  }),
  twins("twins"),
  twins("twins-exported", { exported: true }),
  twins("twins-unlabelled", {}, ""),
  renamed("moved", "cpu"),
  renamed("moved-rate", "hits"),
  worker("composite", {
    triggers: [777],
    metrics: [],
    others: [
      {
        name: "keda_scaler_metrics_value",
        labels: { namespace: "default", scaledObject: "composite", triggerIndex: "0", metric: "composite-metric" },
        values: changing(20, { 1000: 0, 1990: 9 }),
      },
    ],
  }),
  onCpu("pod-level", {
    metrics: [{ name: "cpu", target: 50, average: 0.25, utilization: 25 }],
    containers: [{ name: "web", requests: { cpu: 0.1 } }],
  }),
  onCpu("blip", { containers: [{ name: "web", requests: { cpu: changing(0.5, { 1200: 0.3, 1205: 0.5 }) } }] }),
  // Its pods are replaced one by one from step 1000, and an evicted one stays. The scrape renames the namespace alone.
  onCpu("rolled", {
    exported: true,
    others: [
      ...[1000, 1002, 1004, 1006, STEPS].map((gone, n) => ({
        pod: `7d9f8c6b5-x2k4${n + 4}`,
        values: changing(0.5, { [gone]: NaN }),
      })),
      ...[1000, 1002, 1004, 1006].map((born, n) => ({
        pod: `5c6d7f8b9-x2k4${n + 4}`,
        values: changing(NaN, { [born]: 0.2 }),
      })),
    ].map(({ pod, values }) => ({
      name: "kube_pod_container_resource_requests",
      labels: {
        namespace: "monitoring",
        exported_namespace: "default",
        pod: `rolled-${pod}`,
        container: "web",
        resource: "cpu",
      },
      values,
    })),
  }),
  onCpu("owned", {
    metrics: [],
    others: [
      {
        name: "kube_replicaset_owner",
        labels: { replicaset: "odd", owner_kind: "Deployment", owner_name: "owned" },
        values: 1,
      },
      { name: "kube_pod_owner", labels: { pod: "odd-1", owner_kind: "ReplicaSet", owner_name: "odd" }, values: 1 },
      {
        name: "container_cpu_usage_seconds_total",
        labels: { pod: "odd-1", container: "web" },
        values: steps((step) => 60 * step),
      },
    ].map((one) => ({ ...one, labels: { namespace: "default", ...one.labels } })),
  }),
  onCpu("restarted", {
    containers: [
      { name: "crashed", restarts: [{ step: 9, reason: "Error" }] },
      { name: "unexplained", restarts: [{ step: 9 }] },
      { name: "watched-late", memoryBytes: changing(NaN, { 2800: MIB }) },
    ],
  }),
  onCpu(LONG_NAME, {
    others: [
      {
        name: "container_memory_working_set_bytes",
        labels: { namespace: "default", pod: `${`${LONG_NAME}-7d9f8c6b5-`.slice(0, 58)}x2k4p`, container: "web" },
        values: MIB,
      },
    ],
  }),
  {
    name: "cache",
    replicas: changing(4, { 1000: 8 }),
    ready: changing(4, { 1004: 8 }),
    metrics: [{ name: "memory", type: "average", target: 512 * MIB, average: 400 * MIB }],
    containers: [{ name: "web", cores: changing(1, { 1500: 2 }) }],
  },
  onCpu("managed", { metrics: [], containers: [{ name: "web", cores: 1, memoryBytes: 400 * MIB }] }),
  worker("worker", {
    others: [
      { name: "published_total", labels: { queue: "jobs" }, values: steps((step) => 75 * step) },
      { name: "published_total", labels: { queue: "mail" }, values: 1 },
    ],
  }),
  worker("renamed", { exported: true }),
  worker("unscraped", { triggers: [] }),
  worker("totalled", { triggers: [], metrics: [{ name: "s0-jobs", type: "value", target: 30, value: 25 }] }),
  worker("born-blind", { current: changing(4, { 1000: 2 }), ready: changing(4, { 1000: 2 }) }),
];

const sandbox = new Sandbox();
let server: PrometheusServer;
beforeAll(async () => {
  const url = await startWithFleet(sandbox, FLEET, { stepMs: STEP });
  server = new PrometheusServer(await connect(url, undefined, null!), () => {});
}, 120_000);
afterAll(() => sandbox.close());

async function read(
  name: string,
  metrics: object[] = [build.cpu(70)],
  queue?: QueueRequest,
  syncPeriodMs = STEP,
  start = START,
) {
  const hpa = projectHpa(build.inNamespace("default", build.hpa({ name, target: { name }, metrics })));
  const { history, notes } = await readPrometheusHistory(hpa, {
    server,
    match: {},
    period: { since: { at: START }, until: { at: END } },
    syncPeriodMs,
    sampleWindowMs: 15_000,
    startupMs: MINUTE,
    queue,
  });
  expect(history.start).toBe(start);
  return { ...history, notes: notes.join("\n") };
}

const rangeOf = (values: Float64Array) => [Math.min(...values), Math.max(...values)];
const at = (values: Float64Array | undefined, ...some: number[]) => some.map((step) => values?.[step]);

describe("the settings of the past", () => {
  it.each(["resized", "exported"])("of %s change at their very steps, and the load does not", async (name) => {
    const { periods, loads, rowMs, notes } = await read(name);
    expect(periods).toEqual([
      { from: 0, min: 2, max: 20, targets: [50], requests: [600] },
      { from: 501, min: 3, max: 20, targets: [50], requests: [600] },
      { from: 1001, min: 3, max: 20, targets: [70], requests: [600] },
      { from: 2000, min: 3, max: 20, targets: [70], requests: [350] },
    ]);
    expect([rangeOf(loads[0]!), rowMs]).toEqual([[1000, 1000], STEP]);
    expect(notes).toContain("no record of behavior, so");
  });

  it("are dated in syncs, where those are closer than the scrapes", async () => {
    const { periods, rowMs } = await read("resized", undefined, undefined, 1000);
    expect(periods!.map(({ from }) => from)).toEqual([0, 501, 1001, 2000].map((step) => 30 * step));
    expect(rowMs).toBe(STEP);
  });

  it("turn a percentage into cores by the request of its time", async () => {
    expect(at((await read("percent")).loads[0], 1900, 2100)).toEqual([expect.closeTo(996), expect.closeTo(994)]);
  });

  it("leave out a request that is not the one that the controller divided by", async () => {
    const { periods, notes } = await read("pod-level");
    expect(periods).toEqual([{ from: 0, targets: [50], requests: [undefined] }]);
    expect(notes).toContain("the request");
  });

  it("change once in a rollout, when most pods have the new request", async () => {
    const { periods } = await read("rolled");
    expect(periods!.map(({ from, requests }) => [from, ...requests])).toEqual([
      [0, 500],
      [1004, 200],
    ]);
  });

  it("do not change for a request that lasted four minutes", async () => {
    expect((await read("blip")).periods).toEqual([{ from: 0, targets: [undefined], requests: [500] }]);
  });

  it("are absent where their series are, like the containers", async () => {
    const { periods, containers, cpu, backlog, notes } = await read("bare");
    expect([periods, containers, cpu, backlog]).toEqual([undefined, undefined, undefined, undefined]);
    expect(notes).toContain("no record of behavior, the bounds, the request and the target");
  });
});

describe("the containers", () => {
  it.each(["resized", "exported"])(
    "of %s have their share, peak and OOM kill, and none of a neighbour",
    async (name) => {
      const containers = (await read(name)).containers!;
      expect(containers).toMatchObject([
        { name: "proxy", cpuShare: expect.closeTo(0.25), peakMemoryBytes: 40 * MIB, oomKilled: false },
        { name: "web", cpuShare: expect.closeTo(0.75), peakMemoryBytes: 480 * MIB, oomKilled: true },
      ]);
      const [proxy, web] = containers;
      expect(web!.peakCpuMilli).toBeCloseTo(750 / 4);
      expect(at(web!.memoryBytes, 690, 702, 720)).toEqual([300 * MIB, 480 * MIB, 300 * MIB]);
      expect(proxy!.oomKillTimes).toBeUndefined();
      expect(web!.oomKillTimes!.map((time) => Math.round((time - START) / STEP / 10))).toEqual([71]);
    },
  );

  it("claim nothing that the series do not show", async () => {
    expect((await read("restarted")).containers).toEqual([
      { name: "crashed", oomKilled: false },
      { name: "unexplained" },
      { name: "watched-late" },
    ]);
  });

  it("are found in pods whose names were cut", async () => {
    expect((await read(LONG_NAME)).containers).toMatchObject([{ name: "web", peakMemoryBytes: MIB }]);
  });
});

describe("a new pod", () => {
  it("has its use from the time that it was Ready, beside that of the older pods", async () => {
    const { podStarts } = await read("warming");
    const rounded = (values: readonly number[]) => values.slice(0, 6).map(Math.round);
    expect(podStarts!.map((one) => [one.readyAt, rounded(one.cpu), rounded(one.cpuOfOlderPods)])).toEqual([
      [START + 1002 * STEP, [900, 900, 900, 900, 250, 250], [250, 250, 250, 250, 250, 250]],
    ]);
  });

  it("took until it was first Ready, though its kubelet was restarted later", async () => {
    expect((await read("warming")).startupMs).toBe(MINUTE);
  });

  it("is not made up where pods' series are lacking", async () => {
    const { podStarts, startupMs } = await read("resized");
    expect([podStarts, startupMs]).toEqual([undefined, undefined]);
  });
});

describe("two metrics of CPU", () => {
  const containerResource = { name: "cpu", container: "web", target: { type: "Utilization", averageUtilization: 60 } };
  const both = [{ type: "ContainerResource", containerResource }, build.cpu(70)];

  it.each(["twins", "twins-exported"])("of %s are told apart by their container", async (name) => {
    const { loads, periods } = await read(name, both);
    expect([loads.map((load) => load[500]), periods![0]!.targets]).toEqual([
      [800, 1000],
      [60, 70],
    ]);
  });

  it("are refused where the series have no container, or the metrics the same", async () => {
    await expect(read("twins-unlabelled", both)).rejects.toThrow(/called "cpu".*2\.19/);
    await expect(read("twins", [build.cpu(70), build.cpu(60)])).rejects.toThrow(/records only one/);
  });
});

describe("an HPA that was renamed", () => {
  it("has the earlier load from its pods' series", async () => {
    const { loads, recording, hpaFrom, notes } = await read("moved");
    expect(at(loads[0], 500, 1999, 2000)).toEqual([expect.closeTo(1500), expect.closeTo(1500), 1000]);
    expect([at(recording!.replicas, 500, 2000), hpaFrom]).toEqual([[3, 4], 2000]);
    expect(notes).toContain("Its first 16h40m are from before the HPA had this name");
  });

  it("has their earlier memory, even where they do not tell its load", async () => {
    const hits = { type: "Pods", pods: { metric: { name: "hits" }, target: build.averageValue("1") } };
    const { containers, hpaFrom } = await read("moved-rate", [hits], undefined, STEP, START + 2000 * STEP);
    expect([containers![0]!.peakMemoryBytes, hpaFrom]).toEqual([9 * MIB, undefined]);
  });
});

it("finds the CPU usage of pods by their owners, whatever their names", async () => {
  expect((await read("owned")).loads[0]![500]).toBeCloseTo(2000);
});

it("has no spike in the load where two replicas of Prometheus scrape at different times", async () => {
  expect(rangeOf((await read("replicated")).loads[0]!)).toEqual([2000, 2000]);
});

describe("a memory metric", () => {
  it("gives each pod's use back through a scale-up, and the CPU comes beside it", async () => {
    const { loads, recording, periods, cpu } = await read("cache", [
      build.resourceMetric("memory", build.averageValue("512Mi")),
    ]);
    expect(rangeOf(loads[0]!.map((total, step) => total / recording!.ready[step]!))).toEqual([4e5 * MIB, 4e5 * MIB]);
    expect(periods).toEqual([{ from: 0, targets: [512_000 * MIB], requests: [undefined] }]);
    expect(at(cpu, 500, 2500)).toEqual([expect.closeTo(1000), expect.closeTo(2000)]);
  });

  it("comes from cAdvisor where the HPA's readings are dropped, and the rows are then as long as its window", async () => {
    const { loads, rowMs, notes } = await read("managed", [build.cpu(70), build.memory(80)]);
    expect(loads.map((load) => load[500])).toEqual([expect.closeTo(1000), 16e5 * MIB]);
    expect(rowMs).toBeGreaterThanOrEqual(3 * STEP);
    expect(notes).toContain("cAdvisor's usage of cpu and memory");
  });
});

describe("a queue", () => {
  const jobs = build.externalMetric("s0-jobs", build.averageValue("5"));
  const ofKeda = (name: string, arrivals?: string) => ({
    metric: 0,
    arrivals,
    scaledObject: { name, triggerIndex: 0 },
  });

  it.each(["worker", "renamed"])("of %s has KEDA's backlog, and is known at zero replicas", async (name) => {
    const { backlog, loads, recording, notes } = await read(name, [jobs, build.cpu(70)], ofKeda(name));
    expect(at(backlog, 500, 1500, 1995, 2500)).toEqual([20, 0, 9, 9]);
    expect(recording!.replicas).toEqual(worker(name).replicas);
    expect(loads[0]!.every(Number.isNaN)).toBe(true);
    expect(at(loads[1], 500, 1500, 2002, 2500)).toEqual([400, 0, 0, 400]);
    expect(notes).not.toMatch(/Left out|assumed to have been empty/);
  });

  it("has the result of KEDA's formula, and not its first trigger's reading", async () => {
    const composite = build.externalMetric("composite-metric", build.averageValue("5"));
    const { backlog } = await read("composite", [composite], { metric: 0, scaledObject: { name: "composite" } });
    expect(at(backlog, 500, 1500, 1995)).toEqual([20, 0, 9]);
  });

  it("has the HPA's mean times its pods where KEDA is not scraped, and says what is assumed", async () => {
    const { backlog, recording, notes } = await read("unscraped", [jobs], ofKeda("unscraped"));
    expect(at(backlog, 500, 1000, 1995, 2000, 2001)).toEqual([20, 0, 0, 9, 9]);
    expect(recording!.replicas.includes(NaN)).toBe(false);
    expect(notes).toContain("for 8h20m at zero replicas, so the queue is assumed to have been empty");
  });

  it("has a Value target's reading as it is, but not one that is left over", async () => {
    const total = build.externalMetric("s0-jobs", build.value("30"));
    const { backlog, periods } = await read("totalled", [total], ofKeda("totalled"));
    expect([at(backlog, 500, 1500), periods![0]!.targets]).toEqual([[25, 0], [30_000]]);
  });

  it.each([
    ["its pods run and it reports none", "born-blind", ofKeda("born-blind")],
    ["only a person could have set it to zero", "worker", { metric: 0 }],
  ])("is left out where %s", async (_, name, queue) => {
    const { recording, notes } = await read(name, [jobs], queue);
    expect(at(recording!.replicas, 500, 1500)).toEqual([4, NaN]);
    expect(notes).toContain("Left out 8h20m in which the HPA could not read its metrics or was switched off");
  });

  it("has the arrivals of the user's query", async () => {
    const query = 'rate(published_total{queue="jobs"}[2m]) # a comment';
    const { loads } = await read("worker", [jobs], ofKeda("worker", query));
    expect(at(loads[0], 500, 1500)).toEqual([expect.closeTo(2500), expect.closeTo(2500)]);
  });

  it.each([
    ["rate(published_total", /is not a valid query: .*parse error/],
    ["published_total[5m]", /is not a valid query: .*range vector/],
    ["rate(published_total[2m])", /gives 2 series.*sum\(/],
    ["rate(unpublished_total[2m])", /gives no values/],
    ["0 / 0", /gives no values/],
    ['-published_total{queue="mail"}', /is negative \(-1 at /],
  ])("refuses the arrivals %s", async (query, expected) => {
    const error = await read("worker", [jobs], ofKeda("worker", query)).catch((thrown) => thrown);
    expect(error.message).toContain(`--arrivals '${query}'`);
    expect(error.message).toMatch(expected);
  });

  it("has no history without any reading", async () => {
    await expect(read("bare", [jobs], ofKeda("bare"))).rejects.toBeInstanceOf(NoHistory);
  });
});
