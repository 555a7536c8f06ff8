// The review of a fleet whose past is in a real Prometheus.
import { afterAll, beforeAll, expect, it } from "vitest";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { reviewed } from "../../src/commands/tuning/review.ts";
import { manifestsOf } from "../tuning/example.ts";
import { FLEET, pastOf, service, STEP_MS } from "../tuning/fleet.ts";
import { listen, passOn, startWithFleet } from "../tuning/prometheus.ts";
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
  prometheus = await startWithFleet(
    sandbox,
    Object.values(FLEET).map((one) => pastOf(one)),
    { stepMs: STEP_MS },
  );
  const { stdout, stderr } = await run("tune", "-A", "--group-by=team", "--price=cpu=25,memory=3", "-o=json");
  review = JSON.parse(stdout || JSON.stringify(stderr));
  of = Object.fromEntries(review.items.map((item) => [item.name, item]));
}, 240_000);
afterAll(() => sandbox.close());

it("lists the risks first, the worst on top, and then the most to be saved", () => {
  expect(review.items.filter(({ atRisk }) => atRisk).map(({ name }) => name)).toEqual(["capped", "bursty"]);
  expect(review.items.slice(0, 4).map(({ name }) => name)).toEqual(["capped", "bursty", "oversized", "held"]);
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
  expect(of.charted.notes.join()).toContain("More pods do not lower each pod's memory");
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
    /^3 HPAs: 0 at risk\. [^]*\nteam=search\n  3 HPAs: 0 at risk\..*\n  HPA .*\n  default\/oversized +- +12\.0 +0\.5\d +100% +0% +\d\.\d +\d\.\d +cpu request 4 → 2; minReplicas 3 → 2\n(  default.*\n){2}\n/,
  );
  expect([stdout.includes("In Git:"), stderr]).toEqual([false, ""]);
  const verbose = await run("tune", "-l=team=search", "--verbose");
  expect(verbose.stdout).toMatch(/^3 HPAs: [^]*\ndefault\/oversized\n[^]*In Git:[^]*\nNote: [^]*\ndefault\/held\n/);
});

it("goes on past an HPA for which the store fails, prints all, and exits with 2", async () => {
  const front = await listen((request, response) => {
    if (request.url!.includes("floored")) response.writeHead(429, { "retry-after": "0" }).end("slow down");
    else void passOn(prometheus, request, response);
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

it("reads several HPAs in one query, and gives each the advice that it gets alone", async () => {
  let queries = 0;
  const front = await listen((request, response) => {
    queries++;
    void passOn(prometheus, request, response);
  });
  const tuned = async (...args: string[]) => {
    queries = 0;
    const { stdout } = await run("tune", ...args, `--prometheus=${front}`, "--price=cpu=25,memory=3", "-o=json");
    return { items: JSON.parse(stdout).items, queries };
  };
  const [alone, together] = [await tuned("cautious"), await tuned("-l=team=shop")];
  expect(together.items.find(({ name }) => name === "cautious").options).toEqual(alone.items[0].options);
  expect(together.queries / together.items.length).toBeLessThan(0.7 * alone.queries);
});

it("prices each saving, and takes off the totals what ending a risk costs", () => {
  const savings = review.items.flatMap(({ name, recommended }) => option(name, recommended)?.saving ?? []);
  for (const { cores, memoryGib, money } of savings) expect(money).toBeCloseTo(25 * cores + 3 * memoryGib);
  expect(option("capped", "safer").saving.money).toBeLessThan(0);
  expect(review.totals.savedMoney).toBeCloseTo(savings.reduce((sum, { money }) => sum + money, 0));
});

it("counts memory beside cores in the best saving", () => {
  const savings = [
    { cores: 0.01, memoryGib: 0 },
    { cores: 0, memoryGib: 23 },
  ];
  const { bestSaving } = reviewed({} as any, { options: savings.map((saving) => ({ saving })) } as any, {});
  expect(bestSaving).toEqual(savings[1]);
});

it("prints totals that are the sums of the rows as they are printed", async () => {
  const { stdout } = await run("tune", "-A", "--price=cpu=25,memory=3");
  const [head = [], ...rows] = stdout.match(/^(HPA|default\/).*/gm)!.map((line) => line.split(/ {2,}/));
  const sum = (column: string) =>
    rows.reduce((total, row) => total + (Number(row[head.indexOf(column)]!.replace("costs ", "-")) || 0), 0);
  const [cores, used, saves, gib] = ["CORES", "USED", "SAVES", "GIB"].map((column) => sum(column).toFixed(1));
  expect(stdout).toContain(
    `They request ${cores} cores and use ${used}. The advice saves ${saves} cores, ${gib} GiB and ${sum("MONEY").toFixed(2)} a month.`,
  );
});

it("never gives unknown usage as zero", async () => {
  const unrecorded = service("unrecorded", "new", {}, { load: () => 0 });
  const files = { cwd: folderWith({ "two.yaml": manifestsOf(...unrecorded.objects, ...FLEET.sound.objects) }) };
  const tune = async (...args: string[]) =>
    (await hpaHealth(["tune", "-f=two.yaml", `--prometheus=${prometheus}`, "--group-by=team", ...args], files)).stdout;
  const { groups, totals } = JSON.parse(await tune("-o=json"));
  expect(groups.find(({ value }) => value === "new")).not.toHaveProperty("usedCores");
  expect(totals.usageUnknown).toBe(1);
  expect(await tune()).toContain("not counting what is unknown of 1 HPA");
  expect(await tune("-o=html")).toMatch(/>team=<wbr>new<\/a><\/th>(<td[^>]*>[\d?]<\/td>){4}(<td[^>]*>-<\/td>){2}/);
});

it.each(["cpu=25", "cpu=25,cpu=3", "cpu=$25,memory=3", "cpu=25,5,memory=3", "cpu=-1,memory=3", ""])(
  "refuses the price %j",
  async (price) => {
    expect(await run("tune", `--price=${price}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("both prices"),
    });
  },
);
