// How `fix --write` treats the disk: all files or none, under a lock, and with nothing left behind.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { Drafts } from "../../src/manifests/edit/drafts.ts";
import { capped, DEPLOYMENT, filesIn, fix, HPA, ofMax, ofMin, ofRequest, tuneReport } from "./fixing.ts";
import { BUNDLE, folderWith, ROOT, run } from "./program.ts";

const WRITE = ["--write", "-f", ".", "-n", "shop"];
const RAISED = HPA.replace("maxReplicas: 5", "maxReplicas: 12");

describe.concurrent("fix --write", () => {
  it("loses no edit of two runs on one file", async () => {
    for (let round = 0; round < 6; round++) {
      const cwd = folderWith({ "a.yaml": HPA });
      const [max, min] = await Promise.all([ofMax(5, 12), ofMin(2, 3)].map((one) => fix(cwd, tuneReport(one), WRITE)));
      const { "a.yaml": text, ...others } = filesIn(cwd);
      expect([text.includes("maxReplicas: 12"), text.includes("minReplicas: 3")]).toEqual([
        max.code === 0,
        min.code === 0,
      ]);
      expect([max.code, min.code]).toContain(0);
      expect(others).toEqual({});
    }
  });

  it("writes nothing while another holds a lock, and leaves that lock alone", async () => {
    const files = { "a.yaml": HPA, "b.yaml": DEPLOYMENT, "b.yaml.lock": "" };
    const { code, stderr, cwd } = await fix(files, tuneReport(ofMin(2, 1), ofRequest("500m", "250m")), WRITE);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("b.yaml.lock exists") });
    expect(filesIn(cwd)).toEqual(files);
  });

  it.each([false, true])("takes the first file back when the second does not fit (hard link: %s)", async (isLinked) => {
    const report = JSON.stringify(tuneReport(ofMin(2, 1), ofRequest("500m", "250m")));
    // The second file is just at the limit of 16 blocks of 512 bytes, and its edit adds one byte.
    const files = { "a.yaml": HPA, "b.yaml": `${DEPLOYMENT}#`.padEnd(8192, "-") };
    const cwd = folderWith(files);
    if (isLinked) fs.linkSync(join(cwd, "b.yaml"), join(folderWith(), "other-name"));
    const args = ["-c", 'ulimit -f 16; exec "$@"', "sh", process.execPath, BUNDLE, "fix", "--from", "-", ...WRITE];
    const { code, stderr } = await run("sh", args, { cwd, input: report });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("b.yaml cannot be written (EFBIG)") });
    expect(filesIn(cwd)).toEqual(files);
  });

  it("keeps a file's other names, and its owner", async () => {
    const cwd = folderWith({ "a.yaml": HPA, "b.yaml": DEPLOYMENT });
    const otherName = join(folderWith(), "a.yaml");
    fs.linkSync(join(cwd, "a.yaml"), otherName);
    // Only root can give a file away.
    if (process.getuid?.() === 0) fs.chownSync(join(cwd, "b.yaml"), 1234, 5678);
    const { uid, gid } = fs.statSync(join(cwd, "b.yaml"));
    const { changed } = await fix(cwd, tuneReport(ofMax(5, 12), ofRequest("500m", "250m")), WRITE);
    expect(Object.keys(changed)).toEqual(["a.yaml", "b.yaml"]);
    expect(fs.readFileSync(otherName, "utf8")).toBe(RAISED);
    expect(fs.statSync(join(cwd, "b.yaml"))).toMatchObject({ uid, gid });
  });

  it("refuses a read-only file, whose diff it still shows without --write", async () => {
    const cwd = folderWith({ "a.yaml": HPA });
    fs.chmodSync(join(cwd, "a.yaml"), 0o444);
    const { code, stderr, changed } = await fix(cwd, capped(), WRITE);
    expect({ code, changed, stderr }).toEqual({ code: 1, changed: {}, stderr: expect.stringContaining("read-only") });
    expect((await fix(cwd, capped(), WRITE.slice(1))).stdout).toContain("+  maxReplicas: 12");
  });

  it.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("leaves no copy of a values file after %s", async (signal) => {
    const cwd = folderWith({
      "web/Chart.yaml": "name: web",
      "v.yaml": "password: s3cret",
      "r.json": JSON.stringify(capped()),
    });
    const [bin, TMPDIR] = [folderWith(), folderWith()];
    const slowHelm = '#!/bin/sh\n: > "$0.started"\nwhile kill -0 $PPID 2>/dev/null; do sleep 0.1; done\n';
    fs.writeFileSync(join(bin, "helm"), slowHelm, { mode: 0o755 });
    const args = [BUNDLE, "fix", "--from", "r.json", "--chart", "web", "--release", "web", "--values", "v.yaml"];
    const child = spawn(process.execPath, args, { cwd, env: { TMPDIR, PATH: bin + delimiter + process.env.PATH } });
    await vi.waitFor(() => fs.statSync(join(bin, "helm.started")), 50_000);
    expect(Object.values(filesIn(TMPDIR))).toContain("password: s3cret");
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
    expect(fs.readdirSync(TMPDIR)).toEqual([]);
  });
});

it.concurrent("a signal in the middle of a write ends the program only after the last file", async () => {
  const cwd = folderWith({
    a: "old",
    b: "old",
    "write.mts": `import { rewriteFiles } from ${JSON.stringify(join(ROOT, "src/disk/replace-files.ts"))};
      const interrupted = () => (process.kill(process.pid, "SIGTERM"), Buffer.from("new"));
      await rewriteFiles(new Map([["a", () => Buffer.from("new")], ["b", interrupted]]));
      console.log("went on");`,
  });
  const { code, stdout } = await run(process.execPath, ["--import", import.meta.resolve("tsx"), "write.mts"], { cwd });
  expect({ code, stdout }).toEqual({ code: null, stdout: "" });
  expect(filesIn(cwd)).toEqual({ a: "new", b: "new", "write.mts": expect.any(String) });
});

describe("a file that has changed since it was read", () => {
  it.each(["before", "after"])("is not overwritten, where that was %s the edit", async (when) => {
    const file = join(folderWith({ "a.yaml": HPA }), "a.yaml");
    const start = Drafts.within([file], true);
    const { text } = start.read(file);
    if (when === "before") fs.appendFileSync(file, "# theirs\n");
    const drafts = start.withText(file, `${text}# ours\n`);
    if (when === "after") fs.appendFileSync(file, "# theirs\n");
    await expect(drafts.save()).rejects.toThrow("has changed meanwhile");
    expect(fs.readFileSync(file, "utf8")).toBe(`${HPA}# theirs\n`);
  });

  it("includes a new one that somebody else has made first", async () => {
    const folder = folderWith();
    const file = join(folder, "patch.yaml");
    const drafts = Drafts.within([folder], true).withText(file, "ours");
    fs.writeFileSync(file, "theirs");
    await expect(drafts.save()).rejects.toThrow("has changed meanwhile");
    expect(filesIn(folder)).toEqual({ "patch.yaml": "theirs" });
  });
});
