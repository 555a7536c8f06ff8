// Two weeks of real load shapes, and the program run on them: it tunes on the first week, and the second scores it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../test/tuning/loads.ts";
import { NODE, PRINT_USAGE, usageIn } from "./programs.ts";

export interface Trace {
  name: string;
  middle: string;
  /** With a mean of one. */
  rows: { at: number; load: number }[];
}

/** Those that are shorter than two weeks are left out. */
export function tracesIn(folder: string | undefined): Trace[] {
  const texts = folder
    ? readdirSync(folder).flatMap((name) =>
        name.endsWith(".csv") ? [[name, readFileSync(join(folder, name), "utf8")]] : [],
      )
    : [0.05, 0.3, 0.6].map((noise) => [`generated, noise ${noise}`, csvOf(dailyLoad(14, 1, noise), 14 * DAY)]);
  return texts.flatMap(([name, csv]) => {
    const lines = csv!.trim().split("\n").slice(1);
    const all = lines
      .map((line) => line.split(","))
      .map(([time, load]) => ({ at: Date.parse(time!), load: Number(load) }));
    const start = all[0]!.at;
    const rows = all.filter(({ at }) => at <= start + 14 * DAY);
    if (rows.at(-1)!.at < start + 13.5 * DAY) return [];
    const mean = rows.reduce((sum, { load }) => sum + load, 0) / rows.length;
    const middle = new Date(start + 7 * DAY).toISOString();
    return { name: name!, middle, rows: rows.map(({ at, load }) => ({ at, load: load / mean })) };
  });
}

export function caseOf(cwd: string, trace: Trace, mean: number, objects: object[], flags: string[]) {
  writeFileSync(
    join(cwd, "load.csv"),
    trace.rows.map(({ at, load }) => `${at},${(load * mean).toFixed(6)}`).join("\n"),
  );
  writeFileSync(join(cwd, "web.yaml"), manifestsOf(...objects));
  function run(...args: string[]) {
    const all = [
      "--import",
      PRINT_USAGE,
      BUNDLE,
      ...args,
      "web",
      "-f=web.yaml",
      "--load=load.csv",
      "-o=json",
      ...flags,
    ];
    const { stdout, stderr } = spawnSync(NODE, all, { cwd, encoding: "utf8", maxBuffer: Infinity });
    assert(stdout, stderr);
    return { ...JSON.parse(stdout), ...usageIn(stderr) };
  }
  /** Today's score and the option's, on the second week. */
  function unseen({ patches }: any) {
    const tried = patches.flatMap(({ kind, body }: any) => {
      if (kind === "HorizontalPodAutoscaler")
        return writeFileSync(join(cwd, "patch.json"), body) ?? "--patch=patch.json";
      const { requests } = JSON.parse(body).spec.template.spec.containers[0].resources;
      return Object.entries(requests).map((request) => `--request=${request.join("=")}`);
    });
    const [today, proposed] = run("replay", `--since=${trace.middle}`, ...tried).runs.map(({ score }: any) => score);
    return { today, proposed };
  }
  /** Puts the recommended option of the first week into the manifests. False where there is none. */
  function takeAdvice() {
    const review = run("tune", `--until=${trace.middle}`);
    const goal = review.items[0].recommended;
    if (!goal) return false;
    const args = [BUNDLE, "fix", "--from=-", `--goal=${goal}`, "--write", "-f=web.yaml"];
    const { status, stderr } = spawnSync(NODE, args, { cwd, input: JSON.stringify(review), encoding: "utf8" });
    assert.equal(status, 0, stderr);
    return true;
  }
  return {
    takeAdvice,
    secondWeek: () => run("replay", `--since=${trace.middle}`).runs[0].score,
    firstWeek: () => run("tune", `--until=${trace.middle}`).items[0],
    unseen,
    cpuSecondsOfTuning: (): number => run("tune").cpuSeconds,
  };
}

export const geometricMean = (values: number[]) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
