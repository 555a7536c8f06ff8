import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ROOT } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { Sandbox } from "./harness/processes.ts";
import { ADAPTER_DOWN, NO_ADAPTER } from "./scenarios/adapters.ts";
import { CORE } from "./scenarios/index.ts";

const DEMO = ["--import", "tsx", join(ROOT, "e2e", "demo.ts")];
const FLEET_ADVICE = {
  capped: "maxReplicas 9 → ",
  cautious: "cpu target 45% → ",
  floored: "minReplicas 12 → 6",
  oversized: "cpu request 4 → 2",
  sound: "keep as is",
};

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

/** With a temporary folder of its own, everything that a demo starts has that path among its arguments. */
function isolated() {
  const dir = mkdtempSync(join(sandbox.dir, "demo-"));
  const leftovers = async () => [
    ...(await sandbox.run("ps", ["-A", "-ww", "-o", "args"])).stdout.split("\n").filter((line) => line.includes(dir)),
    ...readdirSync(dir).filter((name) => name.startsWith("hpa-health")),
  ];
  return { env: { ...process.env, TMPDIR: dir }, leftovers };
}

test.concurrent("shows the right verdicts, ends outside a terminal, and leaves nothing behind", async () => {
  const { env, leftovers } = isolated();
  const { code, stdout, stderr } = await sandbox.run(process.execPath, DEMO, { env });
  expect(code, stderr).toBe(0);
  for (const { name, expected } of [...CORE, NO_ADAPTER, ADAPTER_DOWN]) {
    expect(stdout).toMatch(new RegExp(`^${name} +web +Deployment/web `, "m"));
    expect(stdout).toMatch(new RegExp(`^${name} +web +${expected.state} +${expected.reason} `, "m"));
  }
  expect(stdout.split("$ hpa-health explain")[1]).toContain("log-agent");
  expect(stdout.split("$ hpa-health tune")[1]).toMatch(/cheaper( and calmer)?: To spend less/);
  expect(readFileSync(/^The same as a report: (.*)$/m.exec(stdout)![1]!, "utf8")).toContain("data-chart");
  const [, review = "", published] = stdout.split(/^\$ (?:hpa-health tune --publish|kubectl get hpareview).*/m);
  expect(review.match(/^team=.*/gm)?.sort()).toEqual(["team=data", "team=search", "team=shop"]);
  for (const [name, advice] of Object.entries(FLEET_ADVICE)) {
    expect(review).toMatch(new RegExp(`^  default/${name} .* ${advice}`, "m"));
    expect(published).toMatch(new RegExp(`^${name} +${name === "capped"} .* ${advice}`, "m"));
  }
  expect(review).toContain("5 HPAs: 1 at risk");
  expect(await leftovers()).toEqual([]);
});

test.concurrent.for(["SIGINT", "SIGKILL"] as const)("leaves nothing behind after %s", async (signal) => {
  const { env, leftovers } = isolated();
  const demo = sandbox.spawn(process.execPath, DEMO, { env, stdio: "ignore" });
  await eventually(async () => expect((await leftovers()).join("\n")).toContain("kube-apiserver"));
  await demo.stop(signal);
  await eventually(async () => expect(await leftovers()).toEqual([]));
});
