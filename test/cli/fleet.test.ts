// The review of a fleet whose past is in a real Prometheus.
import { afterAll, beforeAll, expect, it } from "vitest";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { manifestsOf } from "../tuning/example.ts";
import { FLEET, pastOf, STEP_MS } from "../tuning/fleet.ts";
import { listen, startWithFleet } from "../tuning/prometheus.ts";
import { folderWith, hpaHealth } from "./program.ts";

const sandbox = new Sandbox();
const cwd = folderWith({ "fleet.yaml": manifestsOf(...Object.values(FLEET).flatMap(({ objects }) => objects)) });
let prometheus: string;
let review: any;
let of: Record<string, any>;

const run = (...args: string[]) =>
  hpaHealth([args[0]!, `--prometheus=${prometheus}`, "--sync-period=30s", ...args.slice(1), "-f=fleet.yaml"], { cwd });
const option = (name: string, goal: string) => of[name].options.find((one) => one.goal === goal);
const goalsOf = (name: string) => of[name].options.map(({ goal }) => goal);

beforeAll(async () => {
  prometheus = await startWithFleet(sandbox, Object.values(FLEET).map(pastOf), { stepMs: STEP_MS });
  const { stdout, stderr } = await run("tune", "-A", "--group-by=team", "-o=json");
  review = JSON.parse(stdout || JSON.stringify(stderr));
  of = Object.fromEntries(review.items.map((item) => [item.name, item]));
}, 240_000);
afterAll(() => sandbox.close());

it("lists the risks first, the worst on top, and then the most cores to be saved", () => {
  expect(review.items.filter(({ atRisk }) => atRisk).map(({ name }) => name)).toEqual(["capped", "bursty"]);
  expect(review.items.slice(0, 4).map(({ name }) => name)).toEqual(["capped", "bursty", "oversized", "floored"]);
  expect(review.items.filter(({ outcome }) => outcome === "CannotTell")).toEqual([]);
});

it("ends a cap's risk with a higher maximum, says what that costs, and offers no saving", () => {
  expect(goalsOf("capped")).toEqual(["safer"]);
  expect(option("capped", "safer").changes).toEqual([expect.stringMatching(/^maxReplicas 9 → /)]);
  expect(option("capped", "safer").score.hoursAboveCeiling).toBeLessThan(0.005 * of.capped.usage.hours);
  expect(of.capped.message).toMatch(/^at risk: .*for \d+% more replica-hours/);
  expect(of.capped.bestSaving.cores).toBeLessThan(0);
});

it("ends the risk of bursts every 15 minutes without a higher maximum", () => {
  const { changes, score } = option("bursty", "safer");
  expect(changes.join()).not.toContain("maxReplicas");
  expect(score.hoursAboveCeiling).toBeLessThan(0.1);
});

it("advises the same beside a memory metric that never drives, and after a change of the target", () => {
  const cheaper = option("cautious", "cheaper").changes;
  expect(cheaper.join()).toContain("cpu target 45% → ");
  expect(option("charted", "cheaper").changes).toEqual(cheaper);
  expect(option("retargeted", "cheaper").changes).toEqual(cheaper);
  expect(of.retargeted.fit.meanError).toBeLessThan(0.03);
  expect(of.charted.notes.join()).toContain("Memory does not divide over pods");
});

it("gives more memory where memory holds the count, and replays the removal of that metric", async () => {
  const { changes, score } = option("held", "rightsized");
  expect(changes.join()).toMatch(/^memory request 1Gi → \d{4}Mi/);
  expect(score.replicaHours).toBeLessThan(0.4 * of.held.current.replicaHours);
  const [workload, autoscaler] = FLEET.held.objects;
  const patch = JSON.stringify({ spec: { metrics: autoscaler.spec.metrics.slice(0, 1) } });
  const files = { cwd: folderWith({ "held.yaml": manifestsOf(workload, autoscaler), patch }) };
  const { stdout } = await hpaHealth(
    ["replay", "held", "-f=held.yaml", "--patch=patch", `--prometheus=${prometheus}`, "-o=json"],
    files,
  );
  const { proposed, runs } = JSON.parse(stdout);
  expect(proposed.changes).toEqual(["no memory metric"]);
  expect(runs[2].score.replicaHours).toBeLessThan(0.4 * runs[1].score.replicaHours);
});

it("lowers a floor, and says that it may have a reason", () => {
  expect(option("floored", "rightsized").changes).toContain("minReplicas 12 → 6");
  expect(of.floored.notes.join()).toContain("a pod in each zone");
});

it("halves large pods after the HPA's patch, and leaves memory that was once too little", () => {
  const { patches, before, changes } = option("oversized", "rightsized");
  const [{ spec }, resize] = patches.map(({ body }) => JSON.parse(body));
  const { requests } = resize.spec.template.spec.containers[0].resources;
  expect(patches.map(({ kind, type }) => `${kind} ${type}`)).toEqual([
    "HorizontalPodAutoscaler merge",
    "Deployment strategic",
  ]);
  expect(Object.keys(requests), changes.join()).toEqual(["cpu"]);
  expect([spec, requests.cpu]).toEqual([{ minReplicas: 2 }, "2"]);
  expect(JSON.parse(before[0].body).spec).toEqual({ minReplicas: 3 });
  expect(of.oversized.usage).toMatchObject({ requestedCores: 12, usedCores: expect.closeTo(0.56, 1), hoursAtMax: 0 });
});

it("makes fewer, larger pods of many small ones, the request first", () => {
  const { patches, score } = option("tiny", "rightsized");
  expect(patches.map(({ kind }) => kind)).toEqual(["Deployment", "HorizontalPodAutoscaler"]);
  expect(score.memoryGibHours).toBeLessThan(0.55 * of.tiny.current.memoryGibHours);
});

it("leaves alone what is well set", () => {
  expect(of.sound).toMatchObject({ outcome: "KeepAsIs", atRisk: false, health: { state: "Healthy" } });
});

it("sums each team, and prints one row for each HPA and no details", async () => {
  expect(review.groups.map(({ value, hpas, atRisk }) => [value, hpas, atRisk])).toEqual([
    ["shop", 4, 2],
    ["search", 3, 0],
    ["data", 3, 0],
  ]);
  expect(review.groups.reduce((sum, { savedCores }) => sum + savedCores, 0)).toBeCloseTo(review.totals.savedCores);
  const { stdout, stderr } = await run("tune", "-l=team=search", "--group-by=team");
  expect(stdout).toMatch(
    /^3 HPAs: 0 at risk\. [^]*\nteam=search\nHPA .*\ndefault\/oversized +- +12\.0 +0\.5\d +100% +0% +\d\.\d +cpu request 4 → 2; minReplicas 3 → 2\n(default.*\n){2}3 HPAs: 0 at risk\./,
  );
  expect([stdout.includes("kubectl"), stderr]).toEqual([false, ""]);
});

it("goes on past an HPA for which the store fails, prints all, and exits with 2", async () => {
  const front = await listen(({ url = "" }, response) => {
    if (url.includes("floored")) response.writeHead(429, { "retry-after": "0" }).end("slow down");
    else void fetch(prometheus + url).then(async (answer) => response.end(await answer.text()));
  });
  const { code, stdout } = await run("tune", "-l=team=search", `--prometheus=${front}`, "-o=json");
  const outcomes = JSON.parse(stdout).items.map(({ name, outcome, message }) => `${name} ${outcome} ${message}`);
  expect(outcomes).toEqual([
    expect.stringMatching(/^oversized Improvable/),
    expect.stringMatching(/^held Improvable/),
    expect.stringMatching(/^floored CannotTell .*429/),
  ]);
  expect(code).toBe(2);
});
