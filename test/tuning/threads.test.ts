import { expect, it } from "vitest";
import { cpuQuota } from "../../src/commands/tuning/cpu-quota.ts";
import { threadsFor } from "../../src/commands/tuning/pool.ts";
import { folderWith } from "../cli/program.ts";

const MIB = 2 ** 20;

it("takes no more threads than the CPUs and the memory of the process allow", () => {
  expect([threadsFor(100, 64, 512 * MIB), threadsFor(100, 64, 256 * MIB), threadsFor(100, 3, 0)]).toEqual([2, 1, 3]);
});

const v1 = (path: string, quota: number) => ({
  [`sys/fs/cgroup/cpu${path}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`sys/fs/cgroup/cpu${path}/cpu.cfs_period_us`]: "100000\n",
});

it.each([
  ["a container under cgroup v2", "0::/", { "sys/fs/cgroup/cpu.max": "150000 100000\n" }, 2],
  ["one without a limit", "0::/", { "sys/fs/cgroup/cpu.max": "max 100000\n" }, Infinity],
  ["a container under cgroup v1", "5:cpuset:/\n4:cpu,cpuacct:/kubepods/one", v1("", 50_000), 1],
  ["a job on a machine", "5:cpuacct:/\n4:cpu:/job\n0::/", { ...v1("", -1), ...v1("/job", 300_000) }, 3],
  ["a machine without cgroups", "", {}, Infinity],
])("reads the CPU quota of %s", (_, memberships, files, expected) => {
  expect(cpuQuota(folderWith({ "proc/self/cgroup": memberships, ...files }))).toBe(expected);
});
