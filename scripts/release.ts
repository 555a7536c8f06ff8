// Usage: IMAGE=REPOSITORY[:TAG][@DIGEST] release.ts
// Writes the files of a release into release/. Nothing in them depends on the time, the folder or the files' modes.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseDocument } from "yaml";

interface Image {
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
}

const REPOSITORY = String.raw`(?:[a-zA-Z0-9.-]+(?::\d+)?/)?[a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*`;
const IMAGE = new RegExp(String.raw`^(${REPOSITORY})(?::(\w[\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?$`);
/** Helm puts the files' times into its archive. npm uses this one for its own. */
const FILE_TIME = new Date("1985-10-26T08:15:00Z");
const TOOLS = resolve(".tools");

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const { version } = manifest;
const image = parseImage(process.env.IMAGE ?? "");

const stage = fs.mkdtempSync(join(tmpdir(), "hpa-health-release-"));
process.on("exit", () => fs.rmSync(stage, { recursive: true }));

const files = {
  [`hpa-health-${version}.cdx.json`]: fs.readFileSync("dist/hpa-health.cdx.json"),
  [`hpa-health-${version}.tgz`]: npmTarball(),
  [`hpa-health-chart-${version}.tgz`]: chartArchive(image),
  "install.yaml": installManifests(image),
};
const sums = Object.entries(files).map(
  ([name, bytes]) => `${createHash("sha256").update(bytes).digest("hex")}  ${name}\n`,
);

fs.rmSync("release", { recursive: true, force: true });
fs.mkdirSync("release");
for (const [name, bytes] of Object.entries({ ...files, SHA256SUMS: sums.join("") })) {
  fs.writeFileSync(join("release", name), bytes);
  console.log(`release/${name}`);
}

function parseImage(text: string): Image {
  const [, repository, tag = version, digest = ""] = IMAGE.exec(text) ?? [];
  if (repository) return { repository, tag, digest };
  const problem = text === "" ? "Name the image" : `${JSON.stringify(text)} is no image name. Give one in lower case`;
  console.error(`${problem}, as in: make release IMAGE=YOUR_REGISTRY/hpa-health. A :TAG or an @DIGEST may follow.`);
  process.exit(2);
}

function installManifests({ repository, tag, digest }: Image): Buffer {
  const images = [{ name: "hpa-health", newName: repository, newTag: tag, digest }];
  copyToStage("config/default");
  writeToStage("kustomization.yaml", JSON.stringify({ resources: ["config/default"], images }));
  return run("test/bin/kustomize", "build", ".");
}

function chartArchive(given: Image): Buffer {
  const values = parseDocument(fs.readFileSync("config/chart/values.yaml", "utf8"));
  // With no tag among the values, an upgrade that reuses them still moves on to the next chart's version.
  const defaults = { ...given, tag: given.tag === version ? "" : given.tag };
  for (const [key, value] of Object.entries(defaults)) values.setIn(["image", key], value);
  copyToStage("config/chart");
  writeToStage("config/chart/values.yaml", values.toString({ lineWidth: 0 }));
  run("test/bin/helm", "package", "config/chart", "--destination=chart", "--kubeconfig=/dev/null");
  return fs.readFileSync(join(stage, "chart", `hpa-health-${version}.tgz`));
}

function npmTarball(): Buffer {
  for (const path of [...manifest.files, "README.md", "LICENSE"]) copyToStage(path);
  // The package holds a finished bundle, so it needs nothing that builds one.
  const finished = { ...manifest, scripts: undefined, workspaces: undefined, devDependencies: undefined };
  writeToStage("package.json", `${JSON.stringify(finished, null, 2)}\n`);
  // The pinned Node, since its zlib decides the compressed bytes.
  run("node-24/bin/node", join(TOOLS, "node-24/bin/npm"), "pack", "--silent");
  return fs.readFileSync(join(stage, `hpa-health-${version}.tgz`));
}

function copyToStage(path: string): void {
  if (fs.statSync(path).isFile()) return writeToStage(path, fs.readFileSync(path));
  for (const name of fs.readdirSync(path)) copyToStage(join(path, name));
}

function writeToStage(path: string, content: string | Buffer): void {
  const staged = join(stage, path);
  fs.mkdirSync(dirname(staged), { recursive: true });
  fs.writeFileSync(staged, content);
  fs.chmodSync(staged, Object.values(manifest.bin).includes(path) ? 0o755 : 0o644);
  fs.utimesSync(staged, FILE_TIME, FILE_TIME);
}

function run(tool: string, ...args: string[]): Buffer {
  return execFileSync(join(TOOLS, tool), args, { cwd: stage, env: { HOME: stage, TZ: "UTC" } });
}
