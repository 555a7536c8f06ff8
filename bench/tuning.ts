// Tunes on the first week of each CSV in a folder, and scores the advice on the second.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cpu, hpa, inNamespace } from "../e2e/harness/manifests.ts";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { Sandbox } from "../e2e/harness/processes.ts";
import { manifestsOf, webDeployment } from "../test/tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../test/tuning/loads.ts";
import { listen, sampleOf, startWithPast } from "../test/tuning/prometheus.ts";
import { NODE, PRINT_USAGE, secondsSince, usageIn } from "./programs.ts";
import { percentile, type Run } from "./report.ts";

const MEAN_CORES = 5.3;

function tracesIn(folder: string | undefined): [string, string][] {
  if (!folder)
    return [0.05, 0.3, 0.6].map((noise) => [`generated, noise ${noise}`, csvOf(dailyLoad(14, 1, noise), 14 * DAY)]);
  return readdirSync(folder).flatMap((name) =>
    name.endsWith(".csv") ? [[name, readFileSync(join(folder, name), "utf8")]] : [],
  );
}

/** The first two weeks of rows of an ISO time and a load, scaled. Undefined if it is shorter. */
function fortnightOf(csv: string) {
  const rows = csv
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","))
    .map(([time, load]) => ({ at: Date.parse(time!), load: Number(load) }));
  const start = rows[0]!.at;
  const kept = rows.filter(({ at }) => at <= start + 14 * DAY);
  if (kept.at(-1)!.at < start + 13.5 * DAY) return undefined;
  const scale = (MEAN_CORES * kept.length) / kept.reduce((sum, { load }) => sum + load, 0);
  return {
    middle: new Date(start + 7 * DAY).toISOString(),
    csv: kept.map(({ at, load }) => `${at},${load * scale}`).join("\n"),
  };
}

export async function tuning({ report, traces }: Run): Promise<undefined> {
  const cwd = mkdtempSync(join(tmpdir(), "hpa-health-bench-"));
  function json(...args: string[]) {
    const all = [BUNDLE, ...args, "web", "-f=web.yaml", "--load=load.csv", "--startup=75s", "-o=json"];
    const { stdout, stderr } = spawnSync(NODE, all, { cwd, encoding: "utf8", maxBuffer: Infinity });
    assert(stdout, stderr);
    return JSON.parse(stdout);
  }
  const ratios = { cheaper: [] as number[], calmer: [] as number[], calmerCost: [] as number[] };
  const seconds: number[] = [];
  let hotter = 0;
  for (const [name, text] of tracesIn(traces)) {
    const fortnight = fortnightOf(text);
    for (const target of fortnight ? [50, 65] : []) {
      writeFileSync(join(cwd, "load.csv"), fortnight!.csv);
      writeFileSync(
        join(cwd, "web.yaml"),
        manifestsOf(webDeployment(), hpa({ min: 2, max: 150, metrics: [cpu(target)] })),
      );
      const unseen: Record<string, { cost: number; reversals: number }> = {};
      for (const { goal, patch } of json("tune", `--until=${fortnight!.middle}`).items[0].options) {
        writeFileSync(join(cwd, "patch.json"), patch.body);
        const [today, proposed] = json("replay", `--since=${fortnight!.middle}`, "--patch=patch.json").runs.map(
          ({ score }: any) => score,
        );
        // No reversals at all count as one, which keeps the geometric mean above zero.
        unseen[goal] = {
          cost: proposed.replicaHours / today.replicaHours,
          reversals: (proposed.reversals || 1) / (today.reversals || 1),
        };
        hotter += Number(proposed.hoursAboveCeiling > 1.1 * today.hoursAboveCeiling + 0.1);
      }
      ratios.cheaper.push(unseen.cheaper?.cost ?? 1);
      ratios.calmer.push(unseen.calmer?.reversals ?? 1);
      ratios.calmerCost.push(unseen.calmer?.cost ?? 1);
      report(`${name} at ${target}%: cheaper's replica-hours`, ratios.cheaper.at(-1)!, "x");
      report("  calmer's reversals", ratios.calmer.at(-1)!, "x");
      const start = performance.now();
      json("tune");
      seconds.push(secondsSince(start));
    }
  }
  const geometricMean = (values: number[]) =>
    Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
  report("cheaper: replica-hours on the unseen week, geometric mean", geometricMean(ratios.cheaper), "x", 0.9);
  report("calmer: reversals", geometricMean(ratios.calmer), "x", 0.6);
  report("calmer: replica-hours", geometricMean(ratios.calmerCost), "x", 1);
  report("options that ran hotter", hotter, "", 0);
  report("tuning 14 days, median", percentile(seconds, 0.5), "s", 3);
  report("tuning 14 days, slowest", Math.max(...seconds), "s");
  await measureFleet(cwd, report);
  rmSync(cwd, { recursive: true });
}

/** Each namespace's HPA is answered with the one recorded history, since loading a hundred would take minutes. */
async function measureFleet(cwd: string, report: Run["report"]) {
  const sandbox = new Sandbox();
  const [step, length] = [30_000, 14_400];
  const [end, load] = [Math.floor(Date.now() / step) * step, dailyLoad(5)];
  const labels = { namespace: "n0", horizontalpodautoscaler: "web" };
  let replicas = 12;
  const lines = Array.from({ length }, (_, n) => {
    const [at, mean] = [end - (length - n) * step, load(n * step) / replicas];
    if (Math.abs(mean / 0.25 - 1) > 0.1) replicas = Math.ceil(load(n * step) / 0.25);
    return [
      sampleOf("kube_horizontalpodautoscaler_status_desired_replicas", labels, replicas, at),
      sampleOf(
        "kube_horizontalpodautoscaler_status_target_metric",
        { ...labels, metric_name: "cpu", metric_target_type: "average" },
        mean,
        at,
      ),
    ];
  });
  const url = await startWithPast(sandbox, lines.flat());
  const front = await listen((request, response) => {
    void fetch(url + request.url!.replace(/%22n\d+%22/g, "%22n0%22")).then(async (answer) =>
      response.end(await answer.text()),
    );
  });
  async function fleet(size: number) {
    const objects = Array.from({ length: size }, (_, n) =>
      [webDeployment(), hpa({ max: 150, metrics: [cpu(50)] })].map((one) => inNamespace(`n${n}`, one)),
    );
    writeFileSync(join(cwd, "fleet.yaml"), manifestsOf(...objects.flat()));
    const start = performance.now();
    const { stdout, stderr } = await sandbox.run(NODE, [
      "--import",
      PRINT_USAGE,
      BUNDLE,
      "tune",
      "-A",
      `-f=${cwd}/fleet.yaml`,
      `--prometheus=${front}`,
      "-o=json",
    ]);
    assert(
      JSON.parse(stdout).items.every(({ outcome }: any) => outcome === "Improvable"),
      stdout.slice(0, 1000),
    );
    return { ...usageIn(stderr), seconds: secondsSince(start) };
  }
  const [few, many] = [await fleet(40), await fleet(160)];
  report("tune -A: peak RSS for 40 HPAs", few.peakMiB, "MiB");
  report("tune -A: for 160 against that", many.peakMiB / few.peakMiB, "x", 1.3);
  report("tune -A: cores in use", many.cpuSeconds / many.seconds, "");
  await sandbox.close();
}
