// `plan` on the past of a fleet in a real Prometheus.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { averageValue, container, cpu, hpa, memory, podsMetric } from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { workflowsOfManual } from "../deploy/render.ts";
import { FLEET, pastOf, type Service, STEP_MS } from "../tuning/fleet.ts";
import { DAY } from "../tuning/loads.ts";
import type { Past } from "../tuning/past.ts";
import { listen, passOn, startWithFleet } from "../tuning/prometheus.ts";
import { sound, withSpec, yaml } from "./objects.ts";
import { reportIn, sidesOf } from "./planning.ts";
import { BUNDLE, folderWith, hpaHealth, run } from "./program.ts";

const { capped, bursty, cautious, held, floored, oversized, tiny, sound: steady } = FLEET;
const SERVICES = [capped, bursty, cautious, held, floored, oversized, tiny, steady];
const ALL = SERVICES.flatMap(({ objects }) => objects);
const FLAGS = [`--sync-period=${STEP_MS / 1000}s`];

const cores = Float64Array.from({ length: (6.6 * DAY) / STEP_MS }, (_, step) => steady.load(step * STEP_MS));
const twelve = cores.map(() => 12);
const containers = [{ name: "app", cores, memoryBytes: 800 * 2 ** 20 }];
/** Twelve pods, which the HPA that is added to them has never scaled. */
const UNSCALED: Past = { name: "fixed", replicas: twelve, ready: twelve, containers };
/** It scales on 100 requests a second for each core, and never leaves its floor. */
const ON_REQUESTS: Past = {
  name: "api",
  replicas: twelve,
  ready: twelve,
  metrics: [{ name: "rps", type: "average", target: 50, average: cores.map((total) => (100 * total) / 12) }],
  containers,
};

const sandbox = new Sandbox();
let url: string;
beforeAll(async () => {
  url = await startWithFleet(sandbox, [...SERVICES.map((one) => pastOf(one)), UNSCALED, ON_REQUESTS]);
}, 180_000);
afterAll(() => sandbox.close());

const planOf = (before: object[], after: object[], address = url) =>
  reportIn(sidesOf(before, after), `--prometheus=${address}`, ...FLAGS);
const workload = (name: string, requests: object = {}, limits?: object) =>
  sound({ name, containers: [container("app", { cpu: "500m", memory: "1Gi", ...requests }, limits)] });
const edited = ({ objects: [deployment, autoscaler] }: Service, spec: object) => [
  deployment,
  withSpec(autoscaler, spec),
];

async function countingFront() {
  const queries: string[] = [];
  const address = await listen((request, response) => {
    queries.push(decodeURIComponent(request.url!));
    void passOn(url, request, response);
  });
  return { address, queries };
}

describe.concurrent("plan with a Prometheus", { timeout: 180_000 }, () => {
  it("asks nothing about what did not change", async () => {
    const [idle, busy] = await Promise.all([countingFront(), countingFront()]);
    expect((await planOf(ALL, ALL, idle.address)).report).toMatchObject({ items: [], unchanged: SERVICES.length });
    expect(idle.queries).toEqual([]);

    const others = ALL.filter((object) => !steady.objects.includes(object));
    const item = await planOf(ALL, [...others, ...edited(steady, { maxReplicas: 30 })], busy.address);
    expect(item).toMatchObject({ name: "sound", verdict: "Safe", fit: { meanError: expect.closeTo(0, 1) } });
    expect(busy.queries.length).toBeGreaterThan(0);
    expect(busy.queries.filter((query) => !query.includes("sound"))).toEqual([]);
  });

  it("finds no harm in what tune recommends and fix writes", async () => {
    const cwd = folderWith({ "base/app.yaml": yaml(...ALL) });
    cpSync(join(cwd, "base"), join(cwd, "new"), { recursive: true });
    const history = [`--prometheus=${url}`, ...FLAGS];
    const tuned = await hpaHealth(["tune", "-f", "new", "-o=json", ...history], { cwd });
    const fixed = await hpaHealth(["fix", "--from=-", "--write", "-n=default", "-f", "new"], {
      cwd,
      input: tuned.stdout,
    });
    expect(fixed.code, fixed.stderr).toBe(0);

    const advised = JSON.parse(tuned.stdout).items.filter(({ recommended }: any) => recommended);
    expect(new Set(advised.map(({ recommended }: any) => recommended))).toEqual(
      new Set(["safer", "cheaper", "rightsized"]),
    );
    const { code, report } = await reportIn(cwd, ...history);
    expect(code).toBe(0);
    expect(report.items).toHaveLength(advised.length);
    for (const { name, options, recommended } of advised) {
      const option = options.find(({ goal }: any) => goal === recommended);
      const { verdict, reasons, changes, after } = report.items.find((item: any) => item.name === name);
      expect(verdict, JSON.stringify(reasons)).toMatch(/^(Safe|Untried)$/);
      expect(changes.toSorted()).toEqual(option.changes.toSorted());
      expect(after.coreHours / option.score.coreHours).toBeCloseTo(1, 1);
    }
  });

  it("holds a memory limit and a request against the working set", async () => {
    const [, autoscaler] = steady.objects;
    const sized = async (request: string, limit: string) =>
      planOf([workload("sound"), autoscaler], [workload("sound", { memory: request }, { memory: limit }), autoscaler]);
    const [killed, tight, evicted, roomy] = await Promise.all([
      sized("700Mi", "700Mi"),
      sized("850Mi", "850Mi"),
      sized("700Mi", "2Gi"),
      sized("900Mi", "1Gi"),
    ]);
    expect(killed).toMatchObject({ verdict: "Harmful", why: expect.stringMatching(/used 800Mi.*killed.*700Mi/) });
    expect(tight).toMatchObject({ verdict: "Untried", why: expect.stringContaining("leaves little") });
    expect(evicted).toMatchObject({ verdict: "Untried", why: expect.stringContaining("evicts") });
    expect(roomy).toMatchObject({ verdict: "Safe", why: "" });
  });

  it("replays an added memory metric on the pods' own use", async () => {
    const added = (percent: number) => planOf(steady.objects, edited(steady, { metrics: [cpu(80), memory(percent)] }));
    const [holding, idle] = await Promise.all([added(60), added(95)]);
    expect(holding).toMatchObject({ verdict: "Untried", changes: ["new memory metric at 60%"] });
    expect(holding.after.hoursAtMax).toBeGreaterThan(0.9 * holding.hours);
    expect(idle.after.hoursAtMax).toBe(0);
  });

  it("sees pods run short of CPU that no metric looks at", async () => {
    const autoscaler = hpa({
      name: "api",
      target: { name: "api" },
      min: 12,
      max: 20,
      metrics: [podsMetric("rps", averageValue("50"))],
    });
    const cutTo = (request: string) =>
      planOf([workload("api"), autoscaler], [workload("api", { cpu: request }), autoscaler]);
    // At the peak each of the twelve pods uses 375m.
    const [bad, good] = await Promise.all([cutTo("300m"), cutTo("400m")]);
    expect(bad).toMatchObject({ verdict: "Harmful", why: expect.stringContaining("overloaded") });
    expect(good).toMatchObject({ verdict: "Safe", why: "" });
  });

  it("replays a new HPA on the CPU of its running workload", async () => {
    const added = (name: string, max: number) =>
      planOf([workload(name)], [workload(name), hpa({ name: "new", target: { name }, max })]);
    const [bad, good, unborn] = await Promise.all([added("fixed", 6), added("fixed", 20), added("unborn", 20)]);
    expect(bad).toMatchObject({ code: 1, verdict: "Harmful", before: { hoursAboveCeiling: 0 } });
    expect(good).toMatchObject({ verdict: "Safe", why: "" });
    expect(good.before.replicaHours).toBeCloseTo(12 * good.hours);
    // Three cores on average take nine pods at 70% of 500m.
    expect(good.saving.cores).toBeCloseTo(1.5, 0);
    expect(unborn).toMatchObject({ code: 0, verdict: "CannotTell", why: expect.stringContaining("has not run yet") });
  });

  it("sees a memory limit that comes with a new HPA", async () => {
    const limited = workload("fixed", { memory: "700Mi" }, { memory: "700Mi" });
    const item = await planOf([workload("fixed")], [limited, hpa({ name: "new", target: { name: "fixed" }, max: 20 })]);
    expect(item).toMatchObject({ verdict: "Harmful", why: expect.stringContaining("would be killed") });
  });

  it("fails the job of the manual for a harmful commit, and leaves the comment to be posted", async () => {
    const cwd = folderWith({ "app.yaml": yaml(...steady.objects) });
    const commit = "git add . && git -c user.name=test -c user.email=test@example.com commit --quiet --message change";
    await run("bash", ["-c", `git init --quiet && ${commit}`], { cwd });
    writeFileSync(join(cwd, "app.yaml"), yaml(...edited(steady, { maxReplicas: 4 })));
    await run("bash", ["-c", commit], { cwd });

    const { steps } = workflowsOfManual().find(({ jobs }) => jobs.plan).jobs.plan;
    const script = steps.find(({ name }: any) => name === "Plan the change").run;
    const env = { RUNNER_TEMP: folderWith(), PROMETHEUS: url, NODE: process.execPath, BUNDLE };
    const installed = 'hpa-health() { "$NODE" "$BUNDLE" "$@"; }';
    const { code, stderr } = await run("bash", ["-ec", `${installed}\n${script}`], { cwd, env });
    expect(code, stderr).toBe(1);
    expect(readFileSync(join(env.RUNNER_TEMP, "plan.md"), "utf8")).toMatch(/1 Harmful[^]*maxReplicas 40 → 4/);
  });

  it("exits with 2 where an HPA that was there has no history", async () => {
    const gone = (max: number) => [workload("web"), hpa({ max })];
    expect(await planOf(gone(10), gone(20))).toMatchObject({
      code: 2,
      verdict: "CannotTell",
      stderr: expect.stringContaining("has no series for default/web"),
    });
  });

  it("does not judge one environment on another's past", async () => {
    const [prod, staging] = [steady.objects, edited(steady, { maxReplicas: 3 })];
    const planWith = (newProd: object[], newStaging: object[], oldStaging = staging) => {
      const cwd = folderWith({
        "base/prod/app.yaml": yaml(...prod),
        "base/staging/app.yaml": yaml(...oldStaging),
        "new/prod/app.yaml": yaml(...newProd),
        "new/staging/app.yaml": yaml(...newStaging),
      });
      return reportIn(cwd, `--prometheus=${url}`, ...FLAGS);
    };
    const smaller = edited(steady, { maxReplicas: 4 });
    const [ofProd, ofStaging] = await Promise.all([planWith(smaller, staging), planWith(prod, smaller)]);
    expect(ofProd).toMatchObject({ file: "new/prod/app.yaml", verdict: "Harmful" });
    expect(ofStaging).toMatchObject({ code: 0, file: "new/staging/app.yaml", verdict: "CannotTell" });
    expect(ofStaging.why).toMatch(/recorded bounds and targets are those of .*prod/);
  });
});
