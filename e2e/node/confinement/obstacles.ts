import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { hierarchies, missingControllers } from "./cgroups.ts";

export const NAMESPACES = ["--net", "--mount", "--pid", "--cgroup", "--uts", "--ipc", "--fork", "--mount-proc"];

/** Why a kubelet cannot be confined here, if it cannot. It changes nothing. */
export function obstacle(): string | undefined {
  if (process.platform !== "linux") return "it needs Linux";
  if (process.getuid!() !== 0) return "it needs root";

  const found = hierarchies();
  const missing = missingControllers(found);
  if (missing.length > 0) return `it needs cgroup v1, where these controllers are not mounted: ${missing.join(", ")}`;
  const closed = found.find(({ own }) => !isWritable(own));
  if (closed) return `it may not make a cgroup in ${closed.own}`;

  const { status, error, stderr } = spawnSync("unshare", [...NAMESPACES, "true"], { encoding: "utf8" });
  return status === 0 ? undefined : `it cannot make namespaces: ${error?.message ?? stderr.trim()}`;
}

function isWritable(folder: string) {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
