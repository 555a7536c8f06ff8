// Holds the confinement to its conditions before any kubelet relies on it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, onTestFinished } from "vitest";
import { ROOT } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { CGROUP_PREFIX, hierarchies, hierarchiesOf, missingControllers } from "./cgroups.ts";
import { assertConfined, runConfined } from "./confine.ts";
import { watchMachine } from "./machine.ts";

let output: string;
beforeEach(() => void (output = mkdtempSync(join(tmpdir(), "hpa-health-confinement-"))));
afterEach(() => rmSync(output, { recursive: true }));

const shell = (script: string) => ["bash", "-ec", `cd "$OUTPUT"; ${script}`];
const written = (file: string) => readFileSync(join(output, file), "utf8").trim();

async function printed(script: string) {
  expect(await runConfined(shell(`{ ${script}; } >printed`), { output })).toBe(true);
  return written("printed").split("\n");
}

/** Leaves a process of its own session running, and a mount. */
const LITTER = "setsid sleep 600 & mount -t tmpfs tmpfs /var/log; readlink /proc/self/ns/pid >ns; mv ns namespace";

function survivors() {
  const namespace = written("namespace");
  const isInside = (pid: string) => {
    try {
      return readlinkSync(`/proc/${pid}/ns/pid`) === namespace;
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(isInside);
}

const hasLittered = () => eventually(() => expect(existsSync(join(output, "namespace"))).toBe(true));

it("gives the command namespaces of its own", async () => {
  const links = ["net", "mnt", "pid", "cgroup", "uts", "ipc"].map((name) => `/proc/self/ns/${name}`);
  const inside = await printed(`readlink ${links.join(" ")}`);
  expect(inside).toHaveLength(links.length);
  expect(links.filter((link) => inside.includes(readlinkSync(link)))).toEqual([]);
});

it("lets it write to its output, its own folders and its own network's settings only", async () => {
  const closed = ["/", ROOT, tmpdir(), "/dev", "/sys/kernel", "/proc/sys/vm/swappiness", "/proc/sys/kernel/pid_max"];
  const open = [output, "/run", "/dev/shm", "/proc/sys/net/ipv4/ip_forward"];
  const paths = [...closed, ...open].map((path) => `'${path}'`).join(" ");
  const script = `for path in ${paths}; do findmnt --noheadings --output VFS-OPTIONS --target "$path" | tail -1 | cut -c1-2; done`;
  expect(await printed(script)).toEqual([...closed.map(() => "ro"), ...open.map(() => "rw")]);
});

it("shows it plain files in place of the sysctls that a kubelet sets", async () => {
  const files =
    "vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_max{keys,bytes}";
  expect(await printed(`(cd /proc/sys; stat --file-system --format=%T ${files})`)).toEqual(Array(6).fill("tmpfs"));
});

it("gives it no route, and no interface but loopback", async () => {
  expect(await printed('"$BUSYBOX" ip route; "$BUSYBOX" ip -o link | grep UP | cut -d: -f2')).toEqual(["lo"]);
});

it("shows it only its own cgroups, with a quota on the pods", async () => {
  const script =
    "(cd /sys/fs/cgroup; find . -mindepth 2 -type d -printf '%f\\n' | sort -u; cat */pods/cpu.cfs_quota_us)";
  expect(await printed(script)).toEqual(["daemons", "pods", "60000"]);
});

it("would notice a cgroup that is left", () => {
  const name = `${CGROUP_PREFIX}${process.pid}`;
  const changes = watchMachine(name);
  const folder = join(hierarchies()[0]!.own, name);
  mkdirSync(folder);
  onTestFinished(() => rmdirSync(folder));
  expect(changes()).toEqual([`+ cgroup ${folder}`]);
});

// runConfined itself throws if a sysctl, a cgroup or a mount is not as it was.
it("leaves nothing when the command fails", async () => {
  expect(await runConfined(shell(`${LITTER}; exit 3`), { output })).toBe(false);
  expect(survivors()).toEqual([]);
});

it("leaves nothing when it is interrupted", async () => {
  const interruption = new AbortController();
  const run = runConfined(shell(`${LITTER}; wait`), { output, signal: interruption.signal });
  await hasLittered();
  expect(survivors()).not.toEqual([]);
  interruption.abort();
  expect(await run).toBe(false);
  expect(survivors()).toEqual([]);
});

it("leaves nothing when its caller is killed", async () => {
  const call = `runConfined(${JSON.stringify(shell(`${LITTER}; wait`))}, ${JSON.stringify({ output })})`;
  const program = `import("./e2e/node/confinement/confine.ts").then(({ runConfined }) => ${call})`;
  const caller = spawn(process.execPath, ["--import=tsx", "--eval", program], { cwd: ROOT, stdio: "ignore" });
  await hasLittered();
  const [name] = new RegExp(`${CGROUP_PREFIX}\\w+`).exec(readFileSync(`/proc/${survivors()[0]}/cgroup`, "utf8"))!;
  const cgroups = () => hierarchies().filter(({ own }) => existsSync(join(own, name)));
  expect(cgroups()).not.toEqual([]);

  caller.kill("SIGKILL");
  await once(caller, "exit");
  await eventually(() => expect([...survivors(), ...cgroups()]).toEqual([]));
});

it("refuses a kubelet outside of it", () => {
  expect(assertConfined).toThrow("A kubelet runs only confined");
});

it("says so where it may make no namespaces", () => {
  const possible = [process.execPath, "--import=tsx", "e2e/node/confinement/possible.ts"];
  const { status, stderr } = spawnSync("setpriv", ["--bounding-set=-sys_admin", ...possible], { encoding: "utf8" });
  expect(stderr).toMatch(/^The kubelet cannot be confined here, so nothing is started: it cannot make namespaces/);
  expect(status).toBe(1);
});

it("finds the caller's cgroup where controllers share a mount, and none under cgroup v2", () => {
  const mountinfo = [
    "37 36 0:33 /docker/1 /sys/fs/cgroup/cpu,cpuacct rw shared:1 - cgroup cgroup rw,cpu,cpuacct",
    "46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw",
  ].join("\n");
  expect(hierarchiesOf("2:cpu,cpuacct:/docker/1/job\n0::/", mountinfo)).toMatchObject([
    { controllers: "cpu,cpuacct", own: "/sys/fs/cgroup/cpu,cpuacct/job" },
  ]);
  expect(missingControllers(hierarchiesOf("0::/user.slice", mountinfo))).toContain("memory");
});
