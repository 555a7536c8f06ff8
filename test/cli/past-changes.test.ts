// A change that hurt, from a real Prometheus to the manifest that undoes it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { cpu, hpa } from "../../e2e/harness/manifests.ts";
import { Sandbox } from "../../e2e/harness/processes.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { manifestsOf, webDeployment } from "../tuning/example.ts";
import { inputOf } from "../tuning/inputs.ts";
import { dailyLoad, DAY } from "../tuning/loads.ts";
import { END, startWithFleet } from "../tuning/prometheus.ts";
import { withSpec } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

const [STEP, DAYS] = [60_000, 5];
const CHANGED = (3 * DAY) / STEP;
const CHANGED_AT = END - ((DAYS * DAY) / STEP - 1 - CHANGED) * STEP;
const objectsWith = (name: string, target: number) => [
  webDeployment(name),
  hpa({ name, target: { name }, max: 80, metrics: [cpu(target)] }),
];

/** Its target was changed two days ago. */
function pastOf(name: string, before: number, after: number) {
  const setupWith = (target: number) =>
    replayOf(inputOf(objectsWith(name, target), dailyLoad(DAYS, 3, 0.3), { days: DAYS, syncMs: STEP }));
  const [run, later] = [replay(setupWith(before)), setupWith(after)];
  replay({ ...later, stretches: [{ from: CHANGED, to: run.ready.length, replicas: run.replicas[CHANGED - 1]! }] }, run);
  const average = later.metrics[0]!.load.map((milli, step) => milli / 1000 / run.ready[step]!);
  const target = average.map((_, step) => (step < CHANGED ? before : after));
  return { name, ...run, current: run.ready, min: 2, max: 80, metrics: [{ name: "cpu", target, average }] };
}

const sandbox = new Sandbox();
let url: string;
beforeAll(async () => {
  url = await startWithFleet(sandbox, [pastOf("raised", 55, 92), pastOf("eased", 25, 35)], { stepMs: STEP });
}, 120_000);
afterAll(() => sandbox.close());

function folderOf(name: string, target: number) {
  const [deployment, autoscaler] = objectsWith(name, target);
  return folderWith({ "web.yaml": manifestsOf(withSpec(deployment, { replicas: undefined }), autoscaler!) });
}
const tune = (cwd: string, ...flags: string[]) =>
  hpaHealth(["tune", "-f=web.yaml", `--prometheus=${url}`, "--sync-period=60s", ...flags], { cwd });

it("says that a raised target hurt, and fix puts the earlier one back", async () => {
  const cwd = folderOf("raised", 92);
  const [json, text] = await Promise.all([tune(cwd, "-o=json"), tune(cwd, "--verbose")]);
  const [{ pastChanges, recommended, atRisk }] = JSON.parse(json.stdout).items;
  expect([atRisk, recommended]).toEqual([true, "revert"]);
  expect(pastChanges).toMatchObject([{ changes: ["cpu target 55% → 92%"], verdict: "Hurt" }]);
  expect(Date.parse(pastChanges[0].time)).toBe(CHANGED_AT);
  expect(text.stdout.replace(/\s+/g, " ")).toMatch(/\(cpu target 55% → 92%\) hurt: since then.*Past changes.* Hurt /);

  const fixed = await hpaHealth(["fix", "--from=-", "-f=web.yaml", "--write"], { cwd, input: json.stdout });
  expect(readFileSync(join(cwd, "web.yaml"), "utf8"), fixed.stderr).toContain("averageUtilization: 55");
});

it("offers no saving two days after a change, though there is more to save", async () => {
  const [item] = JSON.parse((await tune(folderOf("eased", 35), "-o=json")).stdout).items;
  expect(item).toMatchObject({ outcome: "KeepAsIs", pastChanges: [{ verdict: "TooEarly" }] });
  expect(item.message).toContain("no saving is offered within three days");
  const { stdout } = await tune(folderOf("eased", 35));
  expect(stdout.replace(/\s+/g, " ")).toMatch(/→ 35%\) is too recent to judge/);
});
