// What a user does with `replay` and `tune` on a staged namespace.
import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { csvOf, DAY } from "../../test/tuning/loads.ts";
import type { Cluster } from "../harness/cluster.ts";

/** `instant` samples count from the moment that a pod is Ready. */
export const FLAGS = ["--sample-window=0s", "-o=json"];

export async function json(cluster: Cluster, ...args: string[]) {
  const { stdout, stderr } = await cluster.hpaHealth([...args, ...FLAGS]);
  assert(stdout, stderr);
  return JSON.parse(stdout);
}

export const adviceFor = async (cluster: Cluster, ...args: string[]) => (await json(cluster, "tune", ...args)).items[0];

export function fileWith({ sandbox }: Cluster, name: string, text: string) {
  const path = join(mkdtempSync(join(sandbox.dir, "input-")), name);
  writeFileSync(path, text);
  return path;
}

/** The flag for a CSV of this load that is, by default, just long enough to tune from. */
export const pastFlag = (cluster: Cluster, load: (elapsedMs: number) => number, stepMs: number, days = 4.25) =>
  `--load=${fileWith(cluster, "load.csv", csvOf(load, days * DAY, stepMs))}`;

export function applyPatch({ kubectl }: Cluster, namespace: string, { apiVersion, kind, name, type, body }: any) {
  // Knative has a Service too.
  const [group, version] = apiVersion.split("/");
  return kubectl(["patch", `-n=${namespace}`, `${kind}.${version}.${group}`, name, `--type=${type}`, `-p=${body}`]);
}
