// The cgroups of a confined run. They hang below the caller's, so that any limit on the caller still holds.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";

/** The cgroup v1 controllers that the kubelet or runc insists on. */
const CONTROLLERS = ["cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "blkio", "pids"];

export const CGROUP_PREFIX = "hpa-health-e2e-";

/** Of a period of 100ms. A run must leave the machine usable even if every pod spins. */
const PODS_QUOTA_MICROSECONDS = 60_000;
const MEMORY_LIMIT = "6G";
/** Against the 1024 of each other busy process. Starved daemons would miss their probes and leases. */
const CPU_SHARES = 8192;

export interface Hierarchy {
  /** As `mount -o` takes them, such as `cpu,cpuacct` or `name=systemd`. */
  controllers: string;
  mountPoint: string;
  /** The folder of the caller's cgroup. */
  own: string;
}

/** The mounted cgroup v1 hierarchies, from the texts of /proc/self/cgroup and /proc/self/mountinfo. */
export function hierarchiesOf(memberships: string, mountinfo: string): Hierarchy[] {
  const mounts = [...mountinfo.matchAll(/^\S+ \S+ \S+ (\S+) (\S+) .* - cgroup \S+ (\S+)$/gm)];
  return [...memberships.matchAll(/^\d+:([^:]+):(.*)$/gm)].flatMap(([, controllers, path]) => {
    const mount = mounts.find(([, , , options]) => `,${options},`.includes(`,${controllers},`));
    if (!mount) return [];
    const [, root, mountPoint] = mount;
    return { controllers: controllers!, mountPoint: mountPoint!, own: join(mountPoint!, relative(root!, path!)) };
  });
}

export const hierarchies = () =>
  hierarchiesOf(readFileSync("/proc/self/cgroup", "utf8"), readFileSync("/proc/self/mountinfo", "utf8"));

const has = ({ controllers }: Hierarchy, controller: string) => controllers.split(",").includes(controller);

export const missingControllers = (found: Hierarchy[]) =>
  CONTROLLERS.filter((controller) => !found.some((hierarchy) => has(hierarchy, controller)));

/** Makes the run's cgroup in one hierarchy, with `daemons` and `pods` below it. */
export function createCgroup(hierarchy: Hierarchy, name: string) {
  const folder = join(hierarchy.own, name);
  const set = (file: string, value: string | number) => writeFileSync(join(folder, file), String(value));
  mkdirSync(folder);
  if (has(hierarchy, "cpuset")) {
    // A new cpuset is empty, and takes no process.
    for (const file of ["cpuset.cpus", "cpuset.mems"]) set(file, readFileSync(join(hierarchy.own, file), "utf8"));
    set("cgroup.clone_children", 1);
  }
  for (const child of ["daemons", "pods"]) mkdirSync(join(folder, child));
  if (has(hierarchy, "memory")) set("memory.limit_in_bytes", MEMORY_LIMIT);
  if (has(hierarchy, "cpu")) {
    set("cpu.shares", CPU_SHARES);
    set("pods/cpu.cfs_quota_us", PODS_QUOTA_MICROSECONDS);
  }
}
