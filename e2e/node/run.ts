// Usage: run.ts [FILE...]. Builds the images, and runs each test file of this folder in a confinement of its own.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../harness/control-plane.ts";
import { Sandbox } from "../harness/processes.ts";
import { runConfined } from "./confinement/confine.ts";
import { buildImages } from "./images.ts";

// Its default loader and its cache would write to node_modules.
const VITEST = [join(ROOT, "node_modules/.bin/vitest"), "run", "--configLoader=runner", "--no-cache", "--project=node"];

const allFiles = readdirSync(join(ROOT, "e2e/node"))
  .filter((name) => name.endsWith(".check.ts"))
  .map((name) => join("e2e/node", name));
const files = process.argv.length > 2 ? process.argv.slice(2) : allFiles;

// A signal lets the build finish, since killing buildah would leave its children running.
const interruption = new AbortController();
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interruption.abort());

const sandbox = new Sandbox();
try {
  const env = { IMAGES: await buildImages(sandbox) };
  for (const file of files) {
    interruption.signal.throwIfAborted();
    const output = mkdtempSync(join(tmpdir(), "hpa-health-node-"));
    if (await runConfined([...VITEST, file], { output, env, signal: interruption.signal })) {
      rmSync(output, { recursive: true });
    } else {
      console.error(`${file} did not pass. The logs and the objects are in ${output}`);
      process.exitCode = 1;
      break;
    }
  }
} finally {
  await sandbox.close();
}
