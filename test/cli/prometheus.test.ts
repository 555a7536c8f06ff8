// `replay` and `tune` on a real Prometheus that holds simulated pasts. e2e/tuning.test.ts has the real controller's.
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { averageValue, cpu, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { freePort } from "../../e2e/harness/ports.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { DEFAULT_CONTROLLER_SETTINGS } from "../../src/autoscaling/controller.ts";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { projectTemplate } from "../../src/cluster/project/pod-spec.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { manifestsOf, webDeployment } from "../tuning/example.ts";
import { dailyLoad, DAY, MINUTE } from "../tuning/loads.ts";
import type { Past } from "../tuning/past.ts";
import { listen, startWithFleet } from "../tuning/prometheus.ts";
import { folderWith, hpaHealth } from "./program.ts";

const STEP = 30_000;
const hpaOf = (name: string, metric = name === "queue" ? externalMetric("jobs", averageValue("250m")) : cpu(50)) =>
  hpa({ name, target: { name }, max: 60, metrics: [metric] });

type PastOptions = { days?: number; ran?: object; hole?: string; cadvisor?: boolean } & Partial<Past>;

function pastOf(
  name: string,
  { days = 0.5, ran = hpaOf(name), hole = "", cadvisor = false, ...where }: PastOptions = {},
): Past {
  const [length, load] = [(days * DAY) / STEP, dailyLoad(7, name)];
  const loads = [new Float64Array(length).map((_, n) => 1000 * load(n * STEP))];
  const settings = { ...DEFAULT_CONTROLLER_SETTINGS, syncPeriodMs: STEP };
  const pod = projectTemplate(webDeployment().spec.template).spec;
  const run = replay(
    replayOf({
      hpa: projectHpa(ran),
      pod,
      history: { start: 0, loads },
      initial: 12,
      settings,
      startupMs: MINUTE,
      sampleWindowMs: 15_000,
      ceilings: [],
    }),
  );
  const inHole = (n: number, kind: string) => hole === kind && n >= 240 && n < 480;
  const scraped = (valueAt: (n: number) => number) => loads[0]!.map((_, n) => (inHole(n, "gap") ? NaN : valueAt(n)));
  const sharing = (n: number) =>
    name === "queue" ? run.replicas[Math.max(0, n - 1)]! : Math.max(run.ready[n]!, run.ready[n - 1] ?? 0);
  const past = { name, ...where, replicas: scraped((n) => run.replicas[n]!) };
  if (cadvisor) {
    let used = 0;
    const values = loads[0]!.map((milli) => (used += (milli * STEP) / 1e6));
    const pod = `${name}-7d9f8c6b5-x2k4p`;
    const rows = [{ pod, container: "web" }, { pod }, { pod: `${name}-api-7d9f8c6b5-x2k4p`, container: "web" }];
    const counter = { name: "container_cpu_usage_seconds_total", values };
    return { ...past, others: rows.map((row) => ({ ...counter, labels: { namespace: "default", ...row } })) };
  }
  const average = scraped((n) => (inHole(n, "blind") ? 9 : loads[0]![n]! / 1000 / sharing(n)));
  return {
    ...past,
    ready: scraped((n) => run.ready[n]!),
    inactive: scraped((n) => Number(inHole(n, "blind"))),
    metrics: [{ name: name === "queue" ? "jobs" : "cpu", average }],
  };
}

const sandbox = new Sandbox();
let url: string;
beforeAll(async () => {
  const pasts = [
    pastOf("web", { days: 5 }),
    pastOf("changed", { days: 4.5, ran: hpaOf("changed", cpu(75)) }),
    ...["a", "b"].map((instance) => pastOf("paired", { labels: { instance } })),
    ...["east", "west"].map((cluster) => pastOf("shared", { labels: { cluster } })),
    ...[50, 80].map((target) =>
      pastOf("unlabelled", { labels: { site: `s${target}` }, ran: hpaOf("unlabelled", cpu(target)) }),
    ),
    pastOf("exported", { exported: true }),
    pastOf("managed", { cadvisor: true }),
    pastOf("blind", { hole: "blind" }),
    pastOf("gap", { hole: "gap" }),
    pastOf("queue"),
  ];
  url = await startWithFleet(sandbox, pasts, { stepMs: STEP });
}, 120_000);
afterAll(() => sandbox.close());

function run(command: string, names: string[], ...args: string[]) {
  const cwd = folderWith({
    "all.yaml": manifestsOf(...names.flatMap((name) => [webDeployment(name), hpaOf(name)])),
    headers: "# The tenant\r\nX-Scope-OrgID: shop\r\nAuthorization: Bearer secret\r\n",
  });
  return hpaHealth(
    [
      command,
      names.length > 1 ? "-A" : names[0]!,
      "-f=all.yaml",
      `--prometheus=${url}`,
      "--sync-period=30s",
      "-o=json",
      ...args,
    ],
    { cwd },
  );
}
async function replayed(name: string, ...args: string[]) {
  const { stdout, stderr } = await run("replay", [name], ...args);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

describe("a history", () => {
  it.each([
    ["web", [], /5d, from/],
    ["paired", [], /today's settings are assumed for the past/],
    ["shared", ["--prometheus-match=cluster=east"], /from Prometheus/],
    ["exported", [], /from Prometheus/],
    ["managed", [], /cAdvisor/],
    ["blind", [], /Left out 2h in which the HPA could not read its metrics/],
    ["gap", [], /Left out 1h5\dm of missing data/],
    ["queue", ["--rate=jobs"], /from Prometheus/],
  ])("of %s is reproduced", async (name, args, note) => {
    const { runs, fit, notes } = await replayed(name, ...args);
    expect(notes.join("\n")).toMatch(note);
    expect(runs.map((one: any) => one.name)).toEqual(["recorded", "current"]);
    expect(fit.meanError).toBeLessThan(0.03);
    expect(runs[1].score.replicaHours / runs[0].score.replicaHours).toBeCloseTo(1, 1);
  });

  it.each([
    ["shared", /several clusters, with cluster "east" and "west".*--prometheus-match cluster=/],
    ["unlabelled", /several clusters, with site "s50" and "s80"/],
    ["queue", /may be a queue's length.*--rate jobs/],
    ["absent", /no series for default\/absent.*kube-state-metrics/],
  ])("of %s is refused", async (name, expected) => {
    expect(await run("replay", [name])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(expected) });
  });

  it("is not found by a value that would end the quotes", async () => {
    const { stderr } = await run("replay", ["shared"], String.raw`--prometheus-match=cluster=x"} or up{a=~"\.`);
    expect(stderr).toContain("no series");
  });

  it("is tuned for a whole cluster, the most to gain first", async () => {
    const { code, stdout, stderr } = await run("tune", ["absent", "changed", "gap", "queue", "web"]);
    expect(JSON.parse(stdout).items.map(({ name, outcome, message }: any) => `${name} ${outcome} ${message}`)).toEqual([
      expect.stringMatching(/^web Improvable/),
      expect.stringMatching(/^absent CannotTell .*no series/),
      expect.stringMatching(/^changed CannotTell .*fit is poor/),
      expect.stringMatching(/^gap CannotTell .*too short/),
      expect.stringMatching(/^queue CannotTell .*queue's length/),
    ]);
    expect(JSON.parse(stdout).items[0].bestSaving.cores).toBeGreaterThan(1);
    expect([code, stderr]).toEqual([0, ""]);
  });
});

describe("what stands before Prometheus", () => {
  it.each([
    [401, "no", /refused the request \(HTTP 401\).*--prometheus-headers/],
    [502, "<html>Bad Gateway</html>", /HTTP 502 with an HTML page/],
    [200, "<!doctype html><title>Sign in</title>", /HTML page.*base URL/],
    [200, "[]", /does not answer as a Prometheus/],
    [422, '{"status":"error","error":"too many samples"}', /too many samples/],
  ])("answers %d %s", async (code, body, expected) => {
    const front = await listen((_, response) => response.writeHead(code).end(body));
    const { stderr, ...rest } = await run("tune", ["web"], `--prometheus=${front.replace("//", "//user:secret@")}`);
    expect(stderr).toMatch(expected);
    expect([rest.code, stderr.split("\n").length, stderr.includes("secret")]).toEqual([2, 2, false]);
  });

  it("is not there", async () => {
    expect((await run("tune", ["web"], `--prometheus=http://127.0.0.1:${await freePort()}`)).stderr).toMatch(
      /^hpa-health: cannot reach .*--prometheus\n$/,
    );
  });

  it("gets the headers, and its warning makes that page missing data", async () => {
    const tenants = new Set();
    let readings = 0;
    const front = await listen((request, response) => {
      tenants.add(request.headers["x-scope-orgid"]);
      const warns =
        request.url!.includes("last_over_time%28kube_horizontalpodautoscaler_status_target") && readings++ === 1;
      void fetch(url + request.url!.replace("/mimir", ""))
        .then(({ body }) => text(body!))
        .then((answer) =>
          response.end(JSON.stringify({ ...JSON.parse(answer), ...(warns && { warnings: ["a store is down"] }) })),
        );
    });
    const { notes, fit } = await replayed("web", `--prometheus=${front}/mimir/`, "--prometheus-headers=headers");
    expect([...tenants]).toEqual(["shop"]);
    expect(notes.join("\n")).toMatch(/Left out 3\dh(\d+m)? of missing data[^]*a store is down/);
    expect(fit.meanError).toBeLessThan(0.03);
  });
});
