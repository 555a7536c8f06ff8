import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { folderWith, SHOP } from "../cli/program.ts";
import { documentsOf, imageOf, readDocuments, renderKustomization, runTool, VERSION } from "./render.ts";

const REPOSITORY = "127.0.0.1:5000/platform/hpa-health";
const [CHART, PACKAGE, BILL] = [`chart-${VERSION}.tgz`, `${VERSION}.tgz`, `${VERSION}.cdx.json`].map(
  (ending) => `hpa-health-${ending}`,
);

const shell = (line: string, cwd: string, input = "") =>
  spawnSync("sh", ["-c", line], { cwd, input, encoding: "utf8" });

/** A copy of what git would publish, built where it stands. */
function checkout(mode: string) {
  const folder = folderWith();
  const files = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard"], { encoding: "utf8" });
  for (const file of files.split("\n").filter(existsSync)) cpSync(file, join(folder, file));
  expect(shell(`chmod -R ${mode} .`, folder).status).toBe(0);
  for (const installed of ["node_modules", "src/node_modules"].filter(existsSync))
    cpSync(installed, join(folder, installed), { recursive: true, verbatimSymlinks: true });
  symlinkSync(resolve(".tools"), join(folder, ".tools"));
  return folder;
}

function release(folder: string, image: string, env = {}) {
  const options = { cwd: folder, env: { ...process.env, ...env }, encoding: "utf8" } as const;
  return spawnSync("make", ["--old-file=node_modules/.installed", "release", `IMAGE=${image}`], options);
}

const renderArchive = (folder: string) =>
  documentsOf(runTool("helm", ["template", join(folder, "release", CHART), "--kubeconfig=/dev/null"]));

let first: string;
let second: string;
const released = (name: string) => join(first, "release", name);
beforeAll(() => {
  [first, second] = [checkout("go+rX"), checkout("go-rwx")];
  const { status, stderr } = release(first, REPOSITORY);
  assert.equal(status, 0, stderr);
}, 180_000);

it("writes its files, and a sum for each", () => {
  expect(readdirSync(released("")).toSorted()).toEqual(["SHA256SUMS", BILL, PACKAGE, CHART, "install.yaml"]);
  const { status, stdout } = shell("sha256sum --check --strict SHA256SUMS", released(""));
  expect([status, stdout.match(/: OK$/gm)?.length]).toEqual([0, 4]);
});

it("gives the same bytes later, in another folder and zone, from files with other modes", () => {
  expect(release(second, REPOSITORY, { TZ: "Asia/Tokyo" })).toMatchObject({ status: 0 });
  expect(readFileSync(join(second, "release/SHA256SUMS"), "utf8")).toBe(readFileSync(released("SHA256SUMS"), "utf8"));
});

it("has the kustomize base in install.yaml, and names the image there and in the chart", () => {
  const objects = readDocuments(released("install.yaml"));
  const base = JSON.stringify(renderKustomization("config/default"));
  expect(objects).toEqual(JSON.parse(base.replace(`"hpa-health:${VERSION}"`, `"${REPOSITORY}:${VERSION}"`)));
  expect([imageOf(objects), imageOf(renderArchive(first))]).toEqual(Array(2).fill(`${REPOSITORY}:${VERSION}`));
});

it("takes a tag and a digest", () => {
  const digest = `sha256:${"ab".repeat(32)}`;
  expect(release(second, `${REPOSITORY}:rc1@${digest}`)).toMatchObject({ status: 0 });
  expect(imageOf(readDocuments(join(second, "release/install.yaml")))).toBe(`${REPOSITORY}:rc1@${digest}`);
  expect(imageOf(renderArchive(second))).toBe(`${REPOSITORY}@${digest}`);
});

it.each(["", "Owner/Name", "a b", "a;b", "a@sha256:short"])(
  "refuses the image %j, and keeps the last release",
  (name) => {
    expect(release(first, name)).toMatchObject({ status: 2, stderr: expect.stringContaining("make release IMAGE=") });
    expect(existsSync(released("SHA256SUMS"))).toBe(true);
  },
);

it("has a package that installs offline and runs", () => {
  const prefix = folderWith();
  execFileSync("npm", ["install", "--global", "--offline", "--prefix", prefix, released(PACKAGE)]);
  expect(shell("bin/hpa-health --version", prefix).stdout).toBe(`${VERSION}\n`);
  expect(shell("bin/hpa-health check -f -", prefix, SHOP).stdout).toContain('"log-agent" has no cpu request');
});

it("lists each library that the program depends on in the bill of materials, and no development tool", () => {
  const { metadata, components } = JSON.parse(readFileSync(released(BILL), "utf8"));
  const listed = Object.fromEntries(components.map(({ name, version }) => [name, version]));
  const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(metadata.component.purl).toBe(`pkg:npm/hpa-health@${VERSION}`);
  expect(listed).toMatchObject(JSON.parse(readFileSync("src/package.json", "utf8")).dependencies);
  expect(Object.keys(devDependencies).filter((name) => name in listed)).toEqual([]);
  expect(components.filter(({ licenses }) => !licenses[0].expression)).toEqual([]);
});
