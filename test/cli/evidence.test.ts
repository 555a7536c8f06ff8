// Advice stays near what the history shows, and says what it rests on.
import { describe, expect, it } from "vitest";
import { averageValue, container, cpu, deployment, hpa, podsMetric } from "../../e2e/harness/manifests.ts";
import { manifestsOf } from "../tuning/example.ts";
import { csvOf, DAY, MINUTE } from "../tuning/loads.ts";
import { folderWith, hpaHealth } from "./program.ts";

const web = (requests: object, settings: object, limits?: object) => [
  deployment({ replicas: 10, containers: [container("web", requests, limits)] }),
  hpa({ max: 200, ...settings }),
];

async function run(objects: object[], load: (ms: number) => number, command = "tune", ...flags: string[]) {
  const cwd = folderWith({ "web.yaml": manifestsOf(...objects), "load.csv": csvOf(load, 7 * DAY, MINUTE) });
  const args = [command, "web", "-f=web.yaml", "--load=load.csv", "--sync-period=60s", "-o=json", ...flags];
  const report = JSON.parse((await hpaHealth(args, { cwd })).stdout);
  const item = report.items?.[0];
  return { ...report, ...item, option: item?.options.find(({ goal }) => goal === item.recommended) };
}

describe.concurrent("a target", () => {
  it.each([
    ["stays under the one core that pods were seen to use", [], "cpu target 35% → 40%"],
    ["at most doubles where more was declared", ["--ceiling=100"], "cpu target 35% → 70%"],
  ])("%s", async (_, flags, change) => {
    const daily = (ms: number) => 20 + 5 * Math.sin((2 * Math.PI * ms) / DAY);
    const objects = web({ cpu: "2" }, { metrics: [cpu(35)] });
    const { option } = await run(objects, daily, "tune", "--only=target", ...flags);
    expect(option.changes).toEqual([change]);
  });

  it("of another metric is left alone, so that one step ends a risk", async () => {
    const bursts = (ms: number) => (ms % (60 * MINUTE) < 40 * MINUTE ? 200 : 400);
    const settings = { metrics: [podsMetric("rps", averageValue("20"))] };
    const { atRisk, option, totals } = await run(web({ cpu: "500m" }, settings), bursts);
    const { spec } = JSON.parse(option.patches[0].body);
    expect([atRisk, option.goal, spec.metrics]).toEqual([true, "safer", undefined]);
    expect([totals.savedCores, option.saving.cores < 0]).toEqual([option.saving.cores, true]);
    expect(await run(web({ cpu: "500m" }, { ...settings, ...optionsOf(spec) }), bursts)).toMatchObject({
      atRisk: false,
    });
  });

  it.each([
    ["cannot be judged without a limit", undefined, [], { outcome: "CannotTell", cause: "no ceiling", atRisk: false }],
    ["is judged by the limit", { cpu: "900m" }, [], { atRisk: true, recommended: "safer" }],
    ["is judged by a declared ceiling", undefined, ["--ceiling=100"], { atRisk: true, recommended: "safer" }],
  ])("of 150 percent %s", async (_, limits, flags, expected) => {
    expect(
      await run(web({ cpu: "500m" }, { max: 10, metrics: [cpu(150)] }, limits), () => 9.5, "tune", ...flags),
    ).toMatchObject(expected);
  });
});

const optionsOf = ({ minReplicas, behavior }: any) => ({ min: minReplicas, behavior });

describe.concurrent("a floor of ten", () => {
  const floored = web({ cpu: "1" }, { min: 10 });

  it("is promised the saving of the present load, and not that of the days before a release", async () => {
    const { option, remarks } = await run(floored, (ms) => (ms < 4 * DAY ? 1 : 4));
    const [min, request] = [/minReplicas 10 → (\d+)/, /request 1 → (\d+m)/].map(
      (field) => field.exec(option.changes.join())?.[1],
    );
    const flags = [`--min=${min ?? 10}`, `--request=cpu=${request ?? 1}`];
    const [today, proposed] = (await run(floored, () => 4, "replay", ...flags)).runs.map(
      ({ score }) => score.coreHours,
    );
    expect(option.saving.cores).toBeCloseTo((today - proposed) / (7 * 24), 1);
    expect(remarks.join()).toContain("moved to a new level");
  });

  it("goes by one step, on what a CSV does not show", async () => {
    const { option } = await run(floored, () => 0.5);
    expect(option.changes).toEqual(["cpu request 1 → 500m", "minReplicas 10 → 5"]);
    expect(option.basis).toBe(
      "This is based on 7d of load. A pod will get up to 0.1 cores, and so far has had up to 0.05 cores. The history does not show a pod's memory or its CPU during start-up, so watch that after the change.",
    );
  });

  it.each([
    [9.5, [expect.stringMatching(/a pod gets up to 475% .* it gets 95%/)]],
    [2.5, []],
  ])("lowered to two under a weekly batch of %d cores, is harm only where that goes deep", async (cores, expected) => {
    const batch = (ms: number) => (ms >= DAY && ms < DAY + 20 * MINUTE ? cores : 0.5);
    const { warnings } = await run(floored, batch, "replay", "--min=2");
    expect(warnings).toEqual(expected);
  });
});
