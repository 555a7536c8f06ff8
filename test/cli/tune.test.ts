import { describe, expect, it } from "vitest";
import {
  averageValue,
  budget,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  memory,
  value,
  verticalAutoscaler,
} from "../../e2e/harness/manifests.ts";
import { CANARY, customObject, ownedBy } from "../../e2e/scenarios/custom-resources.ts";
import { EXAMPLE, manifestsOf, webDeployment } from "../tuning/example.ts";
import { csvOf, dailyLoad, DAY, MINUTE } from "../tuning/loads.ts";
import { folderWith, hpaHealth } from "./program.ts";

const limited = deployment({ containers: [container("web", { cpu: "500m" }, { cpu: "1" })] });
const WEEK = csvOf(dailyLoad(7), 7 * DAY);
const withHpa = (autoscaler: object) => ({ "web.yaml": manifestsOf(webDeployment(), autoscaler) });
const runOn = (files: object, command: string, ...args: string[]) =>
  hpaHealth([command, "web", "-f", "web.yaml", "--load", "cores.csv", ...args], {
    cwd: folderWith({ ...EXAMPLE, "cores.csv": WEEK, ...files }),
  });
const jsonOf = async (files: object, command: string, ...args: string[]) =>
  JSON.parse((await runOn(files, command, "-o=json", ...args)).stdout);
const adviceOf = async (files: object, ...args: string[]) => (await jsonOf(files, "tune", ...args)).items[0];
const specsOf = ({ options }: any) =>
  options
    .filter(({ goal }: any) => goal !== "rightsized")
    .map(({ patches: [patch] }: any) => JSON.parse(patch.body).spec);

describe.concurrent("replay", () => {
  it("starts at the target's replicas, and scores a step as worked out by hand", async () => {
    // 3 cores need 12 pods at 50% of 500m. After ten minutes 7.5 cores need 30, which take two steps.
    const csv = `0,3\n599,3\n600,7.5\n3585,7.5`;
    const { runs, fit, notes } = await jsonOf({ "cores.csv": csv }, "replay", "--max=20");
    expect(
      runs.map(({ name, changes }: any) => [
        name,
        ...changes.map(({ time, replicas }: any) => `${time.slice(14, 19)} ${replicas}`),
      ]),
    ).toEqual([
      ["current", "00:00 12", "10:00 24", "10:15 30"],
      ["proposed", "00:00 12", "10:00 20"],
    ]);
    expect(runs[1].score).toMatchObject({
      replicaHours: expect.closeTo((12 + 5 * 20) / 6),
      hoursAboveCeiling: expect.closeTo(1 / 60),
      reversals: 0,
    });
    expect(fit).toBeUndefined();
    expect(notes.join("\n")).toMatch(/start-up takes 60s, which is assumed[^]*ceiling is assumed to be 100%/);
  });

  it("tries another request, and a multiple of the load", async () => {
    const { runs, proposed } = await jsonOf({ "cores.csv": "0,3\n3585,3" }, "replay", "--request=cpu=1", "--factor=2");
    expect(runs.map(({ changes }: any) => changes.at(-1).replicas)).toEqual([24, 12]);
    expect(runs[0].score).toMatchObject({ replicaHours: 24, coreHours: 12, memoryGibHours: 24 });
    expect(proposed).toMatchObject({
      changes: ["cpu request 500m → 1"],
      patches: [{ kind: "Deployment", type: "strategic" }],
    });
  });

  it("comes back from zero replicas", async () => {
    const files = {
      ...withHpa(hpa({ min: 0, metrics: [externalMetric("rps", averageValue("10"))] })),
      "cores.csv": "0,0\n1799,0\n1800,40\n3585,40",
    };
    const [{ changes }] = (await jsonOf(files, "replay")).runs;
    expect(changes.map(({ replicas }: any) => replicas).slice(-2)).toEqual([0, 4]);
  });

  it("warns first of a load that is probably in another unit", async () => {
    const [cores, millicores] = await Promise.all(
      [3, 3000].map((load) => runOn({ "cores.csv": `0,${load}\n3585,${load}` }, "replay")),
    );
    expect(millicores!.stdout.split("\n").slice(0, 3).join()).toContain("Warning:");
    expect(cores!.stdout).not.toContain("Warning:");
  });

  it.each([
    [["--min=70"], {}, /minReplicas of 70 is above maxReplicas/],
    [["--target=0.5"], {}, /whole percentage/],
    [["--target=rps=5"], {}, /names none of its metrics/],
    [["--patch=p.yaml"], { "p.yaml": "spec: {behaviour: {}}" }, /p.yaml:1: .*"behaviour"/],
    [
      ["--patch=p.yaml"],
      { "p.yaml": "spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 7200}}}" },
      /7200, which Kubernetes refuses/,
    ],
    [["--patch=p.yaml"], { "p.yaml": JSON.stringify({ spec: { metrics: [memory(50)] } }) }, /changes which metrics/],
    [["--min=0"], {}, /needs an Object or External metric/],
    [["--request=gpu=1"], {}, /Give cpu or memory/],
    [["--request=cpu=2"], { "web.yaml": manifestsOf(limited, hpa()) }, /above the cpu limit of "web", 1,/],
    [["--factor=0"], {}, /above 0/],
    [["--max-wait=1m"], {}, /--max-wait is for a queue; give --service-time too/],
    [["--service-time=1s"], {}, /has no Object or External metric/],
    [["--since=tomorrow"], {}, /Give a duration/],
    [[], withHpa(hpa({ metrics: [externalMetric("age", value("5"))] })), /Value target/],
    [[], { "web.yaml": manifestsOf(hpa()) }, /cpu request is missing/],
  ])("refuses %j with one line", async (args, files, expected) => {
    const { code, stdout, stderr } = await runOn(files, "replay", ...args);
    expect(stderr).toMatch(expected);
    expect([code, stdout, stderr.split("\n").length]).toEqual([2, "", 2]);
  });
});

describe.concurrent("tune", () => {
  it("offers from seven days what a replay of its patch bears out, and what holds on another week", async () => {
    const advice = await adviceOf({});
    expect(advice.outcome).toBe("Improvable");
    expect(advice.options.map(({ goal }: any) => goal)).toEqual(["cheaper", "calmer"]);
    for (const {
      patches: [patch],
      score,
      heldOut,
      goal,
    } of advice.options) {
      const measure = goal === "cheaper" ? "replicaHours" : "reversals";
      expect(heldOut.proposed[measure]).toBeLessThan(0.9 * heldOut.current[measure]);
      expect((await jsonOf({ p: patch.body }, "replay", "--patch=p")).runs.map((run: any) => run.score)).toEqual([
        advice.current,
        score,
      ]);
      const unseen = { p: patch.body, "cores.csv": csvOf(dailyLoad(7, "another"), 7 * DAY) };
      const [current, proposed] = (await jsonOf(unseen, "replay", "--patch=p")).runs.map((run: any) => run.score);
      expect(proposed[measure]).toBeLessThan(0.9 * current[measure]);
      expect(proposed.hoursAboveCeiling).toBeLessThanOrEqual(1.1 * current.hoursAboveCeiling + 0.1);
    }
  });

  it("offers nothing that holds only on the earlier part", async () => {
    const burstsLater = (ms: number) => (ms > 5 * DAY && ms % (60 * MINUTE) < 20 * MINUTE ? 5.7 : 3);
    const advice = await adviceOf({ "cores.csv": csvOf(burstsLater, 7 * DAY, MINUTE) });
    expect(advice).toMatchObject({
      outcome: "KeepAsIs",
      message: expect.stringContaining("did not do better on the rest"),
      options: [],
    });
  });

  it("keeps targets within 80% of the ceiling, and lowers minReplicas only to the floor", async () => {
    const files = withHpa(hpa({ min: 30, max: 60, metrics: [cpu(50)] }));
    const [kept, lowered] = [
      specsOf(await adviceOf(files, "--ceiling=80")),
      specsOf(await adviceOf(files, "--min-floor=8")),
    ];
    expect(
      Math.max(...kept.map((spec: any) => spec.metrics?.[0].resource.target.averageUtilization ?? 0)),
    ).toBeLessThanOrEqual(64);
    expect(Math.min(...kept.map((spec: any) => spec.minReplicas ?? 30))).toBe(30);
    expect(Math.min(...lowered.map((spec: any) => spec.minReplicas ?? 30))).toBeLessThan(30);
    expect(Math.min(...lowered.map((spec: any) => spec.minReplicas ?? 30))).toBeGreaterThanOrEqual(8);
  });

  it("tunes several metrics at once, and keeps all else in them", async () => {
    const requests = externalMetric("rps", averageValue("100"));
    requests.external.metric.selector = { matchLabels: { route: "web" } };
    const csv = WEEK.replace("load", "cpu,rps").replace(/,([\d.]+)$/gm, (_, cores) => `,${cores},${100 * cores}`);
    const [cheaper] = specsOf(
      await adviceOf({ ...withHpa(hpa({ max: 60, metrics: [cpu(50), requests] })), "cores.csv": csv }),
    );
    expect(cheaper.metrics[0].resource.target.averageUtilization).toBeGreaterThan(50);
    expect(cheaper.metrics[1]).toEqual(requests);
  });

  it("patches a ScaledObject, and repeats no trigger", async () => {
    const triggers = [{ type: "cpu", metricType: "Utilization", metadata: { value: "50" } }];
    const scaledObject = {
      apiVersion: "keda.sh/v1alpha1",
      kind: "ScaledObject",
      metadata: { name: "web" },
      spec: { scaleTargetRef: { name: "web" }, minReplicaCount: 1, triggers },
    };
    const [
      {
        patches: [patch],
      },
    ] = (await adviceOf(withHpa(scaledObject))).options;
    expect(patch).toMatchObject({ kind: "ScaledObject", name: "web", type: "json" });
    expect(JSON.parse(patch.body)).toContainEqual({
      op: "replace",
      path: "/spec/triggers/0/metadata/value",
      value: expect.stringMatching(/^[678]\d$/),
    });
    expect(patch.body).not.toContain("metricType");
  });

  it.each([
    ["too short", { "cores.csv": csvOf(dailyLoad(2), 2 * DAY) }],
    ["memory", withHpa(hpa({ metrics: [memory(70)] }))],
    ["Value target", withHpa(hpa({ metrics: [externalMetric("age", value("5"))] }))],
  ])("cannot tell: %s", async (words, files) => {
    expect(await adviceOf(files)).toMatchObject({
      outcome: "CannotTell",
      message: expect.stringContaining(words),
      options: [],
    });
  });

  it("puts a fault first, and gives it no tuning", async () => {
    const advice = await adviceOf({
      "web.yaml": manifestsOf(webDeployment(), hpa({ max: 60 }), hpa({ name: "rival" })),
    });
    expect(advice).toMatchObject({
      outcome: "CannotTell",
      cause: "ConflictingAutoscalers",
      health: { state: "Failing" },
      options: [],
    });
  });

  it.each(["--ceiling=abc", "--ceiling=500m", "--only=speed"])(
    "exits with 2 for %s, with no name given",
    async (flag) => {
      const { code } = await hpaHealth(["tune", "-f=web.yaml", "--load=cores.csv", flag], { cwd: folderWith(EXAMPLE) });
      expect(code).toBe(2);
    },
  );

  const limitRange = (bound: object) => ({
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "all" },
    spec: { limits: [{ type: "Container", ...bound }] },
  });
  it.each([
    ["nothing", [], [], "cpu request 4 → 2; minReplicas 6 → 3"],
    ["a budget", [budget({ minAvailable: 3 })], [], "cpu request 4 → 2; minReplicas 6 → 4"],
    ["a LimitRange", [limitRange({ min: { cpu: "3" } })], [], "cpu request 4 → 3; minReplicas 6 → 3"],
    ["a VPA", [verticalAutoscaler()], [], "minReplicas 6 → 3"],
    ["--only", [], ["--only=min,target"], "minReplicas 6 → 3"],
  ])("sizes pods within what %s permits", async (_, others, flags, changes) => {
    const large = deployment({ replicas: 6, containers: [container("web", { cpu: "4" })] });
    const files = {
      "web.yaml": manifestsOf(large, hpa({ min: 6, max: 8 }), ...others),
      "cores.csv": csvOf(() => 0.1, 7 * DAY, MINUTE),
    };
    const { options } = await adviceOf(files, "--sync-period=1m", ...flags);
    expect(options.at(-1).changes.join("; ")).toBe(changes);
  });

  it.each([
    [10, "safer", "Canary", "behavior,target"],
    [60, "cheaper", "HorizontalPodAutoscaler", "max"],
  ])("with a maximum of %d in a Canary, offers %s through the %s", async (max, goal, kind, others) => {
    const autoscalerRef = { name: "original", primaryScalerReplicas: { maxReplicas: max } };
    const canary = { ...customObject(CANARY), spec: { autoscalerRef } };
    const primary = hpa({ max, metrics: [cpu(50)], metadata: ownedBy(CANARY) });
    const files = { "web.yaml": manifestsOf(webDeployment(), canary, primary) };
    const { options, notes } = await adviceOf(files, "--sync-period=1m", "--only=behavior,target,max");
    expect(options[0]).toMatchObject({ goal, patches: [{ kind }] });
    expect(notes.join()).toContain(`--only ${others} tunes those`);
  });

  it("says when the maximum is what is wrong", async () => {
    const { message, notes, options } = await adviceOf(withHpa(hpa({ max: 12 })));
    expect(message).toMatch(/^at risk: .*safer: .* more replica-hours/);
    expect(specsOf({ options })).toEqual([{ maxReplicas: expect.any(Number) }]);
    expect(notes.join()).toMatch(/at maxReplicas for .* lower bound/);
  });

  it("prints a chart, the scores side by side and every patch with --verbose; in Markdown too", async () => {
    const [text, markdown] = await Promise.all(
      [[], ["-o=markdown"]].map((o) => runOn(EXAMPLE, "tune", "--verbose", ...o)),
    );
    expect(text!.stdout).toMatch(/cpu +[▁-█]{50}[^]*held out[^]*current +cheaper +calmer[^]*kubectl -n default patch/);
    expect(text!.stdout.match(/Apply:|In Git:/g)).toEqual(["Apply:", "In Git:", "Apply:", "In Git:"]);
    expect(markdown!.stdout).toMatch(/\| Replica-hours \| \d+ \| \d+[^]*```sh\nkubectl/);
  });

  it("prints by default the recommended change, what it does, and its patch for the file", async () => {
    const { stdout } = await runOn(EXAMPLE, "tune");
    expect(stdout).toMatch(/cheaper: To spend less[^]*In the replay it ran[^]*In Git:\n +apiVersion: autoscaling/);
    expect(stdout).toContain("Add --verbose for the option calmer,");
    expect(stdout).not.toMatch(/kubectl|calmer:|Replica-hours|Note:/);
  });

  it("keeps the side effects of the recommended change in the default report", async () => {
    const large = deployment({ replicas: 6, containers: [container("web", { cpu: "4" })] });
    const files = {
      "web.yaml": manifestsOf(large, hpa({ min: 6, max: 8 })),
      "cores.csv": csvOf(() => 0.1, 7 * DAY, MINUTE),
    };
    const { stdout } = await runOn(files, "tune", "--sync-period=1m");
    expect(stdout).toMatch(/a pod in each zone[^]*replaces the pods[^]*Apply both patches, in this order/);
  });
});
