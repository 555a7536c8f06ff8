// The demo's second half: one HPA tuned from a CSV, and a small fleet reviewed from its past in a real Prometheus.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { EXAMPLE } from "../../test/tuning/example.ts";
import { FLEET } from "../../test/tuning/fleet.ts";
import type { Cluster } from "../harness/cluster.ts";
import { ROOT } from "../harness/control-plane.ts";
import { BUNDLE } from "../harness/operator.ts";
import type { Sandbox } from "../harness/processes.ts";
import { AS_GENERATED, stageFleet } from "./fleet.ts";

const FOLDER = join(ROOT, ".demo");
const SERVICES = [FLEET.capped, FLEET.cautious, FLEET.floored, FLEET.oversized, FLEET.sound];

/** Returns the path as a user would type it. */
function saved(name: string, text: string) {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, name), text);
  return relative(".", join(FOLDER, name));
}

async function tune(sandbox: Sandbox, args: string[]) {
  const { code, stdout, stderr } = await sandbox.run(process.execPath, [BUNDLE, "tune", ...args]);
  if (code !== 0) throw new Error(`tune failed: ${stderr || stdout}`);
  return { args: `tune ${args.join(" ")}`, output: stdout };
}

export async function tuneOne(sandbox: Sandbox) {
  const [manifests, load] = (["web.yaml", "cores.csv"] as const).map((name) => saved(name, EXAMPLE[name]));
  const args = ["web", "-f", manifests!, "--load", load!];
  const [text, html] = await Promise.all([tune(sandbox, args), tune(sandbox, [...args, "-o=html"])]);
  return { ...text, report: resolve(saved("report.html", html.output)) };
}

export async function reviewFleet(cluster: Cluster) {
  const prometheus = await stageFleet(cluster, SERVICES);
  const flags = ["--publish", "--group-by", "team", "--price", "cpu=25,memory=3.4", "--prometheus", prometheus];
  return tune(cluster.sandbox, [...flags, ...AS_GENERATED, `--kubeconfig=${cluster.kubeconfig}`]);
}
