import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";

export const ROOT = join(import.meta.dirname, "..", "..");
export const TOOLS = join(ROOT, ".tools/test/bin");
export const BUNDLE = join(ROOT, "dist", "hpa-health.mjs");

/** A Deployment whose sidecar, on line 20, lacks a request, and from line 23 its HPA. */
export const SHOP = readFileSync(join(import.meta.dirname, "samples", "shop.yaml"), "utf8");

const scratch = mkdtempSync(join(tmpdir(), "hpa-health-cli-"));
afterAll(() => rmSync(scratch, { recursive: true }), 60_000);

/** A new folder with these files in it. */
export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(scratch, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export interface RunOptions {
  input?: string | Uint8Array;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** The environment names no cluster, so that no test can reach one. */
export async function run(command: string, args: string[], { input = "", cwd = scratch, env }: RunOptions = {}) {
  const base = {
    PATH: TOOLS + delimiter + process.env.PATH,
    HOME: scratch,
    KUBECONFIG: join(scratch, "no-kubeconfig"),
  };
  const child = spawn(command, args, { cwd, env: { ...base, ...env } });
  // A program may end without reading its input; its exit code tells the story.
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

export const hpaHealth = (args: string[], options?: RunOptions) => run(process.execPath, [BUNDLE, ...args], options);

export const asDocuments = (...objects: object[]) => objects.map((object) => JSON.stringify(object)).join("\n---\n");

/** `check -f -` as JSON, with each verdict also as "namespace/name State Reason". */
export async function checkInput(input: string | Uint8Array, ...args: string[]) {
  const result = await hpaHealth(["check", "-f", "-", "-o", "json", ...args], { input });
  if (result.stdout === "") throw new Error(result.stderr);
  const items: Record<string, any>[] = JSON.parse(result.stdout).items;
  const verdicts = items.map(({ metadata: m, status }) => `${m.namespace}/${m.name} ${status.state} ${status.reason}`);
  return { ...result, items, verdicts };
}
