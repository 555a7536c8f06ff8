// What an unconfined kubelet would change, or a careless run leave behind.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { CGROUP_PREFIX, hierarchies } from "./cgroups.ts";

/** The kernel changes these by itself, and the folders of network interfaces come and go with them. */
const VOLATILE_SYSCTL =
  /\/(ns_last_pid|tainted|hung_task_warnings|perf_event_max_sample_rate|stat_refresh|tcp_fastopen_key|binfmt_misc|conf|neigh)$/;
const CGROUP_SETTINGS = ["cpu.shares", "cpu.cfs_quota_us", "cpuset.cpus", "memory.limit_in_bytes", "pids.max"];

const read = (file: string) => `${file} = ${readFileSync(file, "utf8").trim()}`;

function sysctls(path: string): string[] {
  if (VOLATILE_SYSCTL.test(path)) return [];
  const stats = statSync(path);
  if (stats.isDirectory()) return readdirSync(path).flatMap((name) => sysctls(join(path, name)));
  const isSetting = (stats.mode & 0o600) === 0o600;
  return isSetting ? [read(path)] : [];
}

/** A cgroup that still holds a process cannot be removed, so these also show what was left running. */
function cgroups(ownName: string) {
  const isOtherRun = (name: string) => name.startsWith(CGROUP_PREFIX) && name !== ownName;
  return hierarchies()
    .flatMap(({ mountPoint, own }) => [mountPoint, own])
    .flatMap((folder) => [
      ...readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isDirectory() && !isOtherRun(entry.name))
        .map(({ name }) => `cgroup ${join(folder, name)}`),
      ...CGROUP_SETTINGS.map((file) => join(folder, file))
        .filter(existsSync)
        .map(read),
    ]);
}

function mounts() {
  const lines = readFileSync("/proc/self/mounts", "utf8").trim().split("\n");
  return lines.map((line) => `mount ${line}`);
}

/** Notes the machine's sysctls, cgroups and mounts. The result tells what has changed since. */
export function watchMachine(cgroupName: string) {
  const state = () => new Set([...sysctls("/proc/sys"), ...cgroups(cgroupName), ...mounts()]);
  const before = state();
  return () => {
    const after = state();
    return [
      ...[...before].filter((line) => !after.has(line)).map((line) => `- ${line}`),
      ...[...after].filter((line) => !before.has(line)).map((line) => `+ ${line}`),
    ];
  };
}
