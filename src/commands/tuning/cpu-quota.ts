// Node 20 counts the machine's cores whatever the container's CPU limit is, and later ones still do under some cgroups v1.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The whole cores that the cgroup of this process may use, rounded up. Infinity without a quota. */
export function cpuQuota(root = "/"): number {
  const read = (...parts: string[]): string => {
    const file = join(root, ...parts);
    return existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  };
  const [, own = ""] = /^\d+:(?:cpu(?:,cpuacct)?)?:(.*)$/m.exec(read("proc/self/cgroup")) ?? [];
  // A container sees its own cgroup as the root of the mount.
  const quotas = [own, "/"].flatMap((path) => [
    read("sys/fs/cgroup", path, "cpu.max").split(" "),
    ["quota", "period"].map((part) => read("sys/fs/cgroup/cpu", path, `cpu.cfs_${part}_us`)),
  ]);
  const cores = quotas.map(([quota, period]) => Math.ceil(Number(quota) / Number(period)));
  return Math.min(...cores.filter((count) => count > 0));
}
