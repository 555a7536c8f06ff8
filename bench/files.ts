// `check -f` on a repository in which each app has a folder for dev, staging and prod.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { budget, deployment, hpa } from "../e2e/harness/manifests.ts";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { NODE, PRINT_USAGE, usageIn } from "./programs.ts";
import type { Run } from "./report.ts";

const ENVIRONMENTS = ["dev", "staging", "prod"];

function cpuSeconds(apps: number, nameOf: (n: number) => string) {
  const root = mkdtempSync(join(tmpdir(), "hpa-health-bench-"));
  for (let n = 0; n < apps; n++) {
    const name = nameOf(n);
    const protection = {
      ...budget({ maxUnavailable: 1, selector: { matchLabels: { app: name } } }),
      metadata: { name },
    };
    for (const environment of ENVIRONMENTS) {
      const folder = join(root, `app-${n}`, environment);
      mkdirSync(folder, { recursive: true });
      for (const object of [deployment({ name }), hpa({ name, target: { name } }), protection]) {
        writeFileSync(join(folder, `${object.kind}.yaml`), stringify(object));
      }
    }
  }
  const args = ["--import", PRINT_USAGE, BUNDLE, "check", "-f", root];
  const { stdout, stderr } = spawnSync(NODE, args, { encoding: "utf8", maxBuffer: Infinity });
  rmSync(root, { recursive: true });
  assert(stdout.includes(`${apps * ENVIRONMENTS.length} Healthy`), stderr);
  return usageIn(stderr).cpuSeconds;
}

export async function files({ report }: Run): Promise<undefined> {
  const namings = { "own names": (n: number) => `app-${n}`, "one name for all": () => "app" };
  for (const [naming, nameOf] of Object.entries(namings)) {
    const [few, many] = [cpuSeconds(100, nameOf), cpuSeconds(1000, nameOf)];
    report(`${naming}: CPU for 100 apps in 3 environments`, few, "s");
    report(`${naming}: CPU for 1,000 apps against that`, many / few, "x", 10);
  }
}
