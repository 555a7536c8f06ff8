import { describe, expect, it } from "vitest";
import {
  averageValue,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  inNamespace,
  memory,
  quota,
  resourceMetric,
} from "../../e2e/harness/manifests.ts";
import { csvOf, dailyLoad, DAY, MINUTE } from "../tuning/loads.ts";
import { CPU_TRIGGER, scaledObject, withSpec, yaml } from "./objects.ts";
import { planIn, planOf, pods, reportIn, sidesOf, web, WEEK } from "./planning.ts";
import { folderWith, hpaHealth } from "./program.ts";

const CUT = web({ requests: { cpu: "100m" } });
const slowUp = (periodSeconds: number, value: number) => ({
  scaleUp: { policies: [{ type: "Pods", value, periodSeconds }] },
});
const limitRange = (max: object) => ({
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "sizes" },
  spec: { limits: [{ type: "Container", max }] },
});

describe.concurrent("a harmful change, and its harmless look-alike", () => {
  const limited = web({ limits: { cpu: "1" } });
  const withQuota = (hard: object, objects = web()) => [...objects, quota(hard)];
  const roomy = withQuota({ "requests.cpu": "30" });
  const sidecar = (requests: object) => web({ sidecars: [container("proxy", requests)] });

  it.each<[string, object[], object[], RegExp, object[]]>([
    ["a request", web(), CUT, /overloaded \d\d% of the time, against 0.0%/, web({ requests: { cpu: "400m" } })],
    ["the maximum", web(), web({ max: 15 }), /overloaded/, web({ max: 40 })],
    ["the target", web(), web({ metrics: [cpu(98)] }), /overloaded/, web({ metrics: [cpu(72)] })],
    [
      "the behavior",
      web(),
      web({ behavior: slowUp(1800, 1), min: 2, max: 50, metrics: [cpu(85)] }),
      /overloaded/,
      web({ behavior: slowUp(60, 4) }),
    ],
    [
      "a CPU limit",
      web({ metrics: [cpu(150)], limits: { cpu: "1" } }),
      web({ metrics: [cpu(150)], limits: { cpu: "600m" } }),
      /overloaded/,
      web({ metrics: [cpu(150)], limits: { cpu: "1500m" } }),
    ],
    [
      "a quota",
      roomy,
      withQuota({ "requests.cpu": "14" }),
      /quota would admit 28 pods, and the peak needs 3\d\. It lacks [\d.]+ cores in ResourceQuota "compute"/,
      withQuota({ "requests.cpu": "20" }),
    ],
    [
      "a larger pod under a quota",
      withQuota({ "requests.memory": "50Gi" }),
      withQuota({ "requests.memory": "50Gi" }, web({ requests: { memory: "2Gi" } })),
      /quota would admit 25 pods/,
      withQuota({ "requests.memory": "50Gi" }, web({ requests: { memory: "1200Mi" } })),
    ],
    [
      "another workload in the quota",
      roomy,
      [...roomy, deployment({ name: "batch", replicas: 170 })],
      /quota would admit 26 pods/,
      [...roomy, deployment({ name: "batch", replicas: 100 })],
    ],
    [
      "a sidecar's request",
      sidecar({ cpu: "50m" }),
      sidecar({}),
      /introduces a fault, MissingRequest/,
      sidecar({ cpu: "60m" }),
    ],
    [
      "a request under a limit",
      limited,
      web({ limits: { cpu: "1" }, requests: { cpu: "1100m" } }),
      /request of "web" is above its limit/,
      web({ limits: { cpu: "1" }, requests: { cpu: "520m" } }),
    ],
    [
      "a limit under a LimitRange",
      [...limited, limitRange({ cpu: "2" })],
      [...web({ limits: { cpu: "3" } }), limitRange({ cpu: "2" })],
      /LimitRange "sizes" refuses/,
      [...web({ limits: { cpu: "2" } }), limitRange({ cpu: "2" })],
    ],
    [
      "a limit that a quota asks for",
      withQuota({ "limits.cpu": "100" }, limited),
      withQuota({ "limits.cpu": "100" }),
      /admits only pods that set limits.cpu/,
      withQuota({ "limits.cpu": "100" }, web({ limits: { cpu: "2" } })),
    ],
    ["the bounds", web(), web({ min: 60 }), /InvalidManifest/, web({ min: 4 })],
  ])("%s", async (_, before, harmful, why, harmless) => {
    const [bad, good] = await Promise.all([planOf(before, harmful), planOf(before, harmless)]);
    expect(bad).toMatchObject({ code: 1, verdict: "Harmful", why: expect.stringMatching(why) });
    expect(good).toMatchObject({ code: 0, verdict: "Safe", why: "" });
  });

  it("the same cut of a request, with the maximum that it needs, overloads nothing", async () => {
    const { verdict, why, after } = await planOf(web(), web({ requests: { cpu: "100m" }, max: 250 }));
    expect({ verdict, overload: after.hoursAboveCeiling }).toEqual({ verdict: "Untried", overload: 0 });
    expect(why).toContain("falls by more than half");
  });

  it("a metric that is taken out still has its ceiling", async () => {
    const both = web({ metrics: [cpu(70), memory(80)] });
    const load = dailyLoad(7);
    const rows = WEEK.trim().split("\n").slice(1);
    const csv = `time,cpu,memory (MiB)\n${rows.map((row, at) => `${row},${Math.round(900 * load(at * 5 * MINUTE))}`).join("\n")}`;
    const without = (metrics: object[]) =>
      reportIn(sidesOf(both, web({ metrics }), { "cores.csv": csv }), "--load=cores.csv");
    const [bad, good] = await Promise.all([without([memory(80)]), without([cpu(70)])]);
    expect(bad).toMatchObject({ verdict: "Harmful", changes: ["no cpu metric"] });
    expect(good).toMatchObject({ verdict: "Safe", changes: ["no memory metric"] });
  });

  it("a second autoscaler for a workload", async () => {
    const { report, code } = await planOf(web(), [...web(), hpa({ name: "other" })]);
    expect(code).toBe(1);
    expect(report.items.map(({ name, reasons }: any) => `${name} ${reasons[0].message}`)).toEqual([
      expect.stringMatching(/^other .*ConflictingAutoscalers/),
      expect.stringMatching(/^web .*ConflictingAutoscalers/),
    ]);
  });

  it("an overload that was there before is not the change's", async () => {
    const { verdict, atRisk, before, after } = await planOf(web({ max: 12 }), web({ max: 15 }));
    expect({ verdict, atRisk }).toEqual({ verdict: "Safe", atRisk: true });
    expect(after.hoursAboveCeiling).toBeLessThan(before.hoursAboveCeiling);
  });

  it("half an hour of new overload is harm, although it puts nothing at risk", async () => {
    const spike = csvOf((ms) => (ms > 3 * DAY && ms <= 3 * DAY + 30 * MINUTE ? 6 : 3), 7 * DAY);
    const cwd = sidesOf(web({ min: 10 }), web({ min: 10, max: 11 }), { "cores.csv": spike });
    expect(await reportIn(cwd, "--load=cores.csv")).toMatchObject({ verdict: "Harmful", atRisk: false });
  });
});

describe.concurrent("the figures", () => {
  it("are those that follow by hand, and that replay gives", async () => {
    // 3 cores take 12 pods at 50% of 500m, and 8 at 75%.
    const cwd = sidesOf(web({ metrics: [cpu(50)] }), web({ metrics: [cpu(75)] }), {
      "cores.csv": csvOf(() => 3, 7 * DAY),
    });
    const item = await reportIn(cwd, "--load=cores.csv", "--price=cpu=20,memory=2");
    expect(item).toMatchObject({
      changes: ["cpu target 50% → 75%"],
      file: "new/app.yaml",
      hours: expect.closeTo(168, 1),
      saving: { cores: expect.closeTo(2), memoryGib: expect.closeTo(4), money: expect.closeTo(48) },
      verdict: "Untried",
      why: "A pod would carry 50% more load than any has so far.",
    });

    const week = sidesOf(web(), CUT);
    const args = ["replay", "web", "-f", "base", "--load=cores.csv", "--request=cpu=100m", "-o=json"];
    const { runs } = JSON.parse((await hpaHealth(args, { cwd: week })).stdout);
    const { after } = await reportIn(week, "--load=cores.csv");
    expect(after.hoursAboveCeiling).toBeCloseTo(runs[1].score.hoursAboveCeiling);
  });

  it("a target of another type is replayed on the same load", async () => {
    const { verdict, saving } = await planOf(web(), web({ metrics: [resourceMetric("cpu", averageValue("350m"))] }));
    expect(verdict).toBe("Safe");
    expect(Math.abs(saving.cores)).toBeLessThan(0.2);
  });
});

describe.concurrent("what is not shown to be safe", () => {
  const rps = (queue: string) => {
    const metric = externalMetric("rps", averageValue("10"));
    Object.assign(metric.external.metric, { selector: { matchLabels: { queue } } });
    return metric;
  };
  const keda = (spec = {}, metadata = {}) => [pods(), scaledObject({ maxReplicaCount: 50, ...spec }, metadata)];
  const proxy = (limits: object) => web({ sidecars: [container("proxy", { cpu: "50m" }, limits)] });

  it.each<[string, object[], object[], RegExp]>([
    ["a metric that nothing recorded", web(), web({ metrics: [cpu(70), rps("a")] }), /has no history/],
    ["a metric's selector", web({ metrics: [rps("a")] }), web({ metrics: [rps("b")] }), /has no history/],
    ["a memory metric without its history", web(), web({ metrics: [cpu(70), memory(80)] }), /history has no memory/],
    ["a lower memory limit", web(), web({ limits: { memory: "1Gi" } }), /lower memory limit cannot be judged/],
    ["a sidecar's CPU limit", proxy({ cpu: "1" }), proxy({ cpu: "50m" }), /lower cpu limit of "proxy"/],
    ["a new container", web(), proxy({}), /new container "proxy"/],
    ["another resource", web(), web({ limits: { "nvidia.com/gpu": "1" } }), /does not model the nvidia/],
    [
      "less CPU under another metric",
      web({ metrics: [rps("a")] }),
      web({ metrics: [rps("a")], requests: { cpu: "400m" } }),
      /lower cpu request cannot be judged/,
    ],
    ["a removed autoscaler", web(), [pods()], /nothing will scale it/],
    [
      "another workload",
      web(),
      [...web({ target: { name: "api" } }), deployment({ name: "api" })],
      /scales another workload/,
    ],
    ["a pause", keda(), keda({}, { annotations: { "autoscaling.keda.sh/paused-replicas": "2" } }), /paused false → 2/],
    [
      "a field of KEDA's",
      keda(),
      keda({ advanced: { restoreToOriginalReplicaCount: true } }),
      /spec.advanced.restoreToOriginalReplicaCount changes/,
    ],
    ["a fault that is ended", web({ sidecars: [container("proxy")] }), proxy({}), /request is missing/],
  ])("%s is CannotTell", async (_, before, after, why) => {
    expect(await planOf(before, after)).toMatchObject({
      code: 0,
      verdict: "CannotTell",
      why: expect.stringMatching(why),
    });
  });

  it("a history that is too short, and longer for what shrinks", async () => {
    const [short, shrinking, growing] = await Promise.all([
      planOf(web(), web({ min: 4 }), "--since=2d"),
      planOf(web({ min: 4 }), web(), "--since=5d"),
      planOf(web(), web({ min: 4 }), "--since=5d"),
    ]);
    expect(short).toMatchObject({ verdict: "CannotTell", why: expect.stringContaining("4 days are needed") });
    expect(shrinking).toMatchObject({ verdict: "CannotTell", why: expect.stringContaining("6.5 days are needed") });
    expect(growing.verdict).toBe("Safe");
  });

  it.each<[string, object[], object[], RegExp]>([
    ["a floor that falls far", web({ min: 6 }), web(), /minReplicas falls by more than half/],
    ["a far larger pod", web(), web({ requests: { memory: "64Gi" } }), /more than doubles/],
    ["far more pods", web(), web({ min: 200, max: 300 }), /up to 200 pods/],
  ])("%s is Untried", async (_, before, after, why) => {
    expect(await planOf(before, after)).toMatchObject({ code: 0, verdict: "Untried", why: expect.stringMatching(why) });
  });
});

describe.concurrent("a ScaledObject", () => {
  const queue = (metadata: object = {}) => ({
    type: "rabbitmq",
    metadata: { host: "amqp://user:secret@broker", queueName: "jobs", mode: "QueueLength", value: "20", ...metadata },
  });
  const annotations = { "hpahealth.dev/service-time": "1s", "hpahealth.dev/max-wait": "1m" };
  const worker = (spec: object = {}) => [
    pods(),
    scaledObject({ maxReplicaCount: 50, triggers: [queue()], ...spec }, { annotations }),
  ];

  it("is judged by how long its messages wait", async () => {
    const threshold = (value: string) => planOf(worker(), worker({ triggers: [queue({ value })] }));
    const [bad, good] = await Promise.all([threshold("500"), threshold("25")]);
    expect(bad).toMatchObject({ name: "keda-hpa-web", verdict: "Harmful", changes: ["value 20 → 500"] });
    expect(bad.why).toMatch(/95% of the messages would wait up to \dm.*may wait 60s/);
    expect(good.verdict).toBe("Safe");
  });

  it.each([[[]], [["--max-wait=10s"]], [["--max-wait=10m"]]])(
    "is not harmed by what tune advises with %j",
    async (args) => {
      const cwd = sidesOf(worker(), worker());
      const tuned = await hpaHealth(["tune", "-f", "new", "--load=cores.csv", "-o=json", ...args], { cwd });
      await hpaHealth(["fix", "--from=-", "--write", "-n=default", "-f", "new"], { cwd, input: tuned.stdout });
      const { verdict, why } = await reportIn(cwd, "--load=cores.csv", ...args);
      expect(verdict, why).toMatch(/^(Safe|Untried)$/);
    },
    120_000,
  );

  it("has its activation replayed", async () => {
    const sleeping = (activationValue: string) =>
      worker({ minReplicaCount: 0, triggers: [queue({ activationValue })] });
    const rare = { "cores.csv": csvOf((ms) => (ms % (120 * MINUTE) < 10 * MINUTE ? 0.2 : 0), 7 * DAY) };
    const args = ["--load=cores.csv", "--max-wait=5m"];
    const raisedTo = (value: string) => reportIn(sidesOf(sleeping("0"), sleeping(value), rare), ...args);
    const [bad, good] = await Promise.all([raisedTo("1000"), raisedTo("1")]);
    expect(bad).toMatchObject({ verdict: "Harmful", changes: ["rabbitmq activation 0 → 1000"] });
    expect(good.verdict).toBe("Safe");
  });

  it("has its cron triggers replayed, wherever they stand in the list", async () => {
    const cron = {
      type: "cron",
      metadata: { timezone: "UTC", start: "0 8 * * *", end: "0 20 * * *", desiredReplicas: "40" },
    };
    const { verdict, changes, saving } = await planOf(worker(), worker({ triggers: [cron, queue()] }));
    expect({ verdict, changes }).toEqual({
      verdict: "Safe",
      changes: ['cron none → 40 from "0 8 * * *" to "0 20 * * *" (UTC)'],
    });
    expect(saving.cores).toBeLessThan(-1);
  });

  it("that reads another queue cannot be judged, and its credentials are not told", async () => {
    const { verdict, report } = await planOf(
      worker(),
      worker({ triggers: [queue({ host: "amqp://user:secret@other" })] }),
    );
    expect(verdict).toBe("CannotTell");
    expect(JSON.stringify(report)).not.toContain("secret");
  });

  it("with less CPU for each worker is Untried", async () => {
    const [, autoscaler] = worker();
    expect((await planOf(worker(), [pods({ requests: { cpu: "400m" } }), autoscaler!])).verdict).toBe("Untried");
  });

  it("that takes an HPA's place is compared with it", async () => {
    const after = [pods(), scaledObject({ minReplicaCount: 2, maxReplicaCount: 50, triggers: [CPU_TRIGGER] })];
    expect(await planOf(web(), after)).toMatchObject({
      verdict: "Safe",
      changes: ['renamed from "web"', "cpu target 70% → 60%"],
    });
  });

  it("that may go to zero is not replayed so unless it is a queue", async () => {
    const rate = { type: "prometheus", metadata: { serverAddress: "http://prometheus", query: "rps", threshold: "1" } };
    const from = (minReplicaCount: number) => [pods(), scaledObject({ minReplicaCount, triggers: [rate] })];
    expect(await planOf(from(1), from(0))).toMatchObject({
      verdict: "CannotTell",
      why: expect.stringContaining("to zero"),
    });
  });
});

describe.concurrent("which autoscalers are compared", () => {
  it("none where only the spelling, a default or the image differs, and no history is asked for", async () => {
    const respelt = [
      deployment({ containers: [{ ...container("web", { cpu: "0.5", memory: "1024Mi" }), image: "new" }] }),
      withSpec(hpa({ max: 50 }), { minReplicas: undefined, metrics: undefined }),
    ];
    const { code, stdout, stderr } = await planIn(sidesOf(web({ min: 1, metrics: [cpu(80)] }), respelt));
    expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: "No change to scaling in 1 autoscaler\n", stderr: "" });
  });

  it("a renamed HPA with its old self, under either name", async () => {
    for (const name of ["web", "frontend"]) {
      const { report, changes } = await planOf(web(), web({ name: "frontend", max: 15 }), name);
      expect(report.items).toMatchObject([{ name: "frontend", verdict: "Harmful" }]);
      expect(changes).toEqual(['renamed from "web"', "maxReplicas 50 → 15"]);
    }
  });

  it("a new HPA with the replicas that its workload sets", async () => {
    const fixed = withSpec(pods(), { replicas: 30 });
    const added = (max: number) => planOf([fixed], [fixed, hpa({ max })]);
    const [bad, good, unknown] = await Promise.all([added(10), added(50), planOf([pods()], web())]);
    expect(bad).toMatchObject({
      verdict: "Harmful",
      changes: ["new autoscaler with 2 to 10 replicas, cpu target 70%"],
    });
    expect(good).toMatchObject({ verdict: "Safe", before: { replicaHours: expect.closeTo(30 * 168, 0) } });
    expect(unknown).toMatchObject({ code: 0, verdict: "CannotTell" });
  });

  it("each environment with its own", async () => {
    const cwd = folderWith({
      "base/prod/app.yaml": yaml(...web()),
      "base/staging/app.yaml": yaml(...web({ max: 5 })),
      "new/prod/app.yaml": yaml(...web({ max: 15 })),
      "new/staging/app.yaml": yaml(...web({ max: 5 })),
      "cores.csv": WEEK,
    });
    const { report } = await reportIn(cwd, "--load=cores.csv");
    expect(report).toMatchObject({
      unchanged: 1,
      items: [{ file: "new/prod/app.yaml", changes: ["maxReplicas 50 → 15"] }],
    });
    expect((await planIn(cwd, "--load=cores.csv")).stdout).toMatch(/^Harmful default\/web \(.*prod.*\)/);
  });

  it("those with the labels of -l", async () => {
    const team = (name: string, max: number) =>
      web({ max, metadata: { labels: { team: name } } }).map((object) => inNamespace(name, object));
    const { report } = await planOf(
      [...team("a", 50), ...team("b", 50)],
      [...team("a", 5), ...team("b", 40)],
      "-l=team=b",
    );
    expect(report.items).toMatchObject([{ namespace: "b", verdict: "Safe" }]);
  });
});

describe.concurrent("the report", () => {
  it("as Markdown is a short comment", async () => {
    const { stdout, code } = await planIn(sidesOf(web(), CUT), "--load=cores.csv", "-o=markdown");
    expect(code).toBe(1);
    expect(
      stdout
        .replace(/\d+\.\d|\d\d+(?=%)/g, "N")
        .split("\n")
        .filter(Boolean),
    ).toEqual([
      "## Autoscaling plan: 1 Harmful",
      "### **Harmful** default/web",
      "The pods would be overloaded N% of the time, against N% before. A pod would get up to N% of the load that it can handle.",
      "- **Change**: cpu request 500m → 100m",
      expect.stringMatching(/^- \*\*Cost\*\*: It saves N cores \(N%\) and costs another N GiB/),
      "- **Overload**: none before, Nd after. It would be at risk.",
      expect.stringMatching(/^- \*\*Based on\*\*: 7d of this HPA's recorded load\..*N% of its cpu request/),
    ]);
  });

  it("points at the manifest for GitHub", async () => {
    const { stdout } = await planIn(sidesOf(web(), CUT), "--load=cores.csv", "-o=github");
    expect(stdout).toMatch(
      /^::error file=new\/app.yaml,line=\d+,title=Harmful::default\/web: cpu request 500m → 100m\. .*%25.*\n1 Harmful\n$/,
    );
  });

  it("keeps a file's text as text", async () => {
    const name = "<img src=x> @all [a](b)\n::error::x\u001b[2J";
    const cwd = sidesOf(web(), web({ metrics: [cpu(70), externalMetric(name, averageValue("1"))] }));
    const [text, markdown, html, github] = await Promise.all(
      [[], ["-o=markdown"], ["-o=html"], ["-o=github"]].map(async (args) => (await planIn(cwd, ...args)).stdout),
    );
    for (const output of [text, markdown, html, github]) expect(output).toContain("img src=x");
    expect(text).not.toContain("\u001b");
    expect(markdown).not.toMatch(/[^\\]<img|@all|[^\\]\[a\]/);
    expect(html).not.toContain("<img");
    expect(github!.match(/^::/gm)).toHaveLength(1);
  });
});

describe.concurrent("exit code 2", () => {
  const broken = "kind: HorizontalPodAutoscaler\nspec: [";
  const other = web({ max: 40 }).map((object) => inNamespace("other", object));

  it.each<[string, string[], object, RegExp]>([
    ["a name that is on neither side", ["--load=cores.csv", "nope"], {}, /no HPA "nope"/],
    ["a base that does not exist", ["--base=gone"], {}, /gone/],
    ["standard input twice", ["--base=-", "--load=-"], {}, /only once/],
    ["a file that cannot be read", ["--load=cores.csv"], { "new/more.yaml": broken }, /new\/more.yaml/],
    ["the same in the base", ["--load=cores.csv"], { "base/more.yaml": broken }, /in --base: .*more.yaml/],
    ["a history that cannot be read", ["--load=gone.csv"], {}, /gone.csv/],
    ["no way to a Prometheus", [], {}, /kubeconfig/],
    [
      "one load for two changes",
      ["--load=cores.csv"],
      { "new/other.yaml": yaml(...other) },
      /--load is the load of one HPA/,
    ],
  ])("for %s", async (_, args, files, message) => {
    const { code, stderr } = await planIn(sidesOf(web(), web({ max: 40 }), files), ...args);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
  });

  it("is not for a change that needs no history", async () => {
    const before = web({ sidecars: [container("proxy")] });
    const after = web({ sidecars: [container("proxy", { cpu: "50m" })] });
    expect(await reportIn(sidesOf(before, after))).toMatchObject({
      code: 0,
      changes: ['cpu request of "proxy" none → 50m', "fixes MissingRequest"],
    });
  });

  it("gives way to a harmful change, which is told without any history", async () => {
    const after = web({ sidecars: [container("proxy")] });
    expect(await reportIn(sidesOf(web(), after))).toMatchObject({ code: 1, verdict: "Harmful" });
  });
});
