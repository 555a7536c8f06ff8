import { execFileSync } from "node:child_process";
import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { KUBERNETES_VERSION } from "../e2e/harness/control-plane.ts";
import { PARTS } from "./parts.ts";
import { NODE } from "./programs.ts";
import { loopbackCertificate } from "./real-site.ts";
import { misses, reporter } from "./report.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    scale: { type: "string", default: "1" },
    soak: { type: "string", default: "600" },
    traces: { type: "string" },
  },
});
const [scale, soakSeconds] = [Number(values.scale), Number(values.soak)];
if (!positionals.every((name) => Object.hasOwn(PARTS, name)) || !(scale > 0) || !(soakSeconds >= 30)) {
  console.error(
    `Usage: make bench BENCH="[${Object.keys(PARTS).join("] [")}] [--scale 1] [--soak 600] [--traces FOLDER]"`,
  );
  process.exit(2);
}
if (process.platform !== "linux") {
  console.error("The benchmark reads memory and CPU time from /proc, so it needs Linux.");
  process.exit(2);
}

const node = execFileSync(NODE, ["--version"], { encoding: "utf8" }).trim();
const machine = `${cpus().length} x ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`Node ${node}, Kubernetes ${KUBERNETES_VERSION}, ${machine}`);

const tls = await loopbackCertificate();
const soaks = [];
for (const [name, part] of Object.entries(PARTS)) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  soaks.push(await part({ report: reporter(name), tls, scale, soakSeconds, traces: values.traces }));
}
await Promise.all(soaks.map(async (soak) => soak?.()));

console.log(misses.length > 0 ? `Missed:\n  ${misses.join("\n  ")}` : "Every limit holds.");
