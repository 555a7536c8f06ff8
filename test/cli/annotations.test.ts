// The annotations that bind advice, through each command.
import { describe, expect, it } from "vitest";
import { averageValue, cpu, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { manifestsOf, webDeployment } from "../tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../tuning/loads.ts";
import { withSpec } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

const LOAD = csvOf(dailyLoad(8), 8 * DAY);
const annotated = (object: any, settings: Record<string, string>) => ({
  ...object,
  metadata: {
    ...object.metadata,
    annotations: Object.fromEntries(Object.entries(settings).map(([name, text]) => [`hpahealth.dev/${name}`, text])),
  },
});
const WEB = withSpec(webDeployment(), { replicas: undefined });
const web = (settings: Record<string, string>, options = {}) => [
  WEB,
  annotated(hpa({ max: 60, metrics: [cpu(50)], ...options }), settings),
];

async function run(objects: object[], command: string, ...flags: string[]) {
  const cwd = folderWith({ "web.yaml": manifestsOf(...objects), "load.csv": LOAD });
  const history = command === "tune" || command === "replay" ? ["--load=load.csv", "--sync-period=60s"] : [];
  const result = await hpaHealth([command, ...flags, "-f=web.yaml", "-o=json", ...history], { cwd });
  const report = result.stdout ? JSON.parse(result.stdout) : {};
  return { ...result, ...report, ...report.items?.[0] };
}

describe.concurrent("an annotation", () => {
  it("is as its flag, on the HPA or on its target, and the flag overrides it", async () => {
    const settings = { ceiling: "cpu=60", startup: "5m" };
    const [flags, onHpa, onTarget, overridden, plain] = await Promise.all([
      run(web({}), "replay", "web", "--ceiling=60", "--startup=5m"),
      run(web(settings), "replay", "web"),
      run([annotated(WEB, settings), web({})[1]], "replay", "web"),
      run(web({ ceiling: "high", startup: "1s" }), "replay", "web", "--ceiling=60", "--startup=5m"),
      run(web({}), "replay", "web"),
    ]);
    expect([onHpa.runs, onTarget.runs, overridden.runs]).toEqual([flags.runs, flags.runs, flags.runs]);
    expect(flags.runs[0].score.hoursAboveCeiling).toBeGreaterThan(plain.runs[0].score.hoursAboveCeiling);
  });

  it("tune-only: none leaves the risk and the usage", async () => {
    const { atRisk, usage, options } = await run(web({ "tune-only": "none" }, { max: 12 }), "tune");
    expect([atRisk, usage.usedCores > 5, options]).toEqual([true, true, []]);
  });

  it("min-floor and tune-only bound what tune changes", async () => {
    const { options } = await run(web({ "min-floor": "45", "tune-only": "min" }, { min: 50 }), "tune");
    expect(options[0].changes).toEqual(["minReplicas 50 → 45"]);
  });

  it("rate and tune-only bind headroom", async () => {
    const options = { max: 4, metrics: [externalMetric("hits", averageValue("10"))] };
    const all = [{}, { rate: "hits" }, { rate: "hits", "tune-only": "target" }] as Record<string, string>[];
    const items = await Promise.all(all.map((settings) => run(web(settings, options), "headroom", "--factor=3")));
    expect(items.map(({ holds, patch }) => [holds, patch !== undefined])).toEqual([
      [null, false],
      [false, true],
      [false, false],
    ]);
  });

  it.each([
    [{ "max-cap": "many" }, /its annotation hpahealth.dev\/max-cap is "many", and must be a whole number/],
    [{ ceiling: "hits=5" }, /its annotation hpahealth.dev\/ceiling hits=5 names none of its metrics/],
  ])("%j is named by tune and replay, which give no advice", async (settings, expected) => {
    const [fleet, named] = await Promise.all([run(web(settings), "tune"), run(web(settings), "replay", "web")]);
    expect(fleet).toMatchObject({ outcome: "CannotTell", options: [], message: expect.stringMatching(expected) });
    expect(named).toMatchObject({ code: 2, stderr: expect.stringMatching(expected) });
  });

  it("that cannot be read is named by check and headroom, which offer no patch", async () => {
    const objects = web({ "max-cap": "many" }, { max: 4 });
    const [check, headroom] = await Promise.all([run(objects, "check"), run(objects, "headroom", "--factor=3")]);
    expect(check.status.message).toContain('max-cap is "many"');
    expect([headroom.patch, headroom.note]).toEqual([undefined, expect.stringContaining('max-cap is "many"')]);
  });
});
