// An unconfined kubelet changes the machine's sysctls, cgroups and OOM scores. So the whole test, with its control plane
// and its nodes, runs in namespaces and cgroups of its own, from which the machine is read-only and has no route.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BUSYBOX } from "../programs.ts";
import { CGROUP_PREFIX, createCgroup, hierarchies } from "./cgroups.ts";
import { watchMachine } from "./machine.ts";
import { NAMESPACES, obstacle } from "./obstacles.ts";

const script = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export interface ConfineOptions {
  /** The one folder of the machine that the command can write to. It finds it in `$OUTPUT`. */
  output: string;
  env?: NodeJS.ProcessEnv;
  /** Ends the command, and all that it started. */
  signal?: AbortSignal;
}

/** Runs a command confined, and tells whether it succeeded. It throws if the machine is not as it was afterwards. */
export async function runConfined(command: string[], { output, env, signal }: ConfineOptions) {
  assert.equal(obstacle(), undefined);
  signal?.throwIfAborted();
  const name = CGROUP_PREFIX + randomUUID().slice(0, 8);
  const found = hierarchies();
  const changes = watchMachine(name);

  const supervisor = spawn(script("supervise.sh"), ["unshare", ...NAMESPACES, script("init.sh"), ...command], {
    detached: true,
    stdio: ["pipe", "inherit", "inherit"],
    env: {
      ...process.env,
      ...env,
      // No proxy can be reached from inside.
      NO_PROXY: "*",
      no_proxy: "*",
      OUTPUT: output,
      BUSYBOX,
      CGROUPS: found.map(({ own }) => join(own, name)).join("\n"),
      CONTROLLERS: found.map(({ controllers }) => controllers).join(" "),
    },
  });
  // The end of its input ends the run, so that our own death does too.
  const end = () => supervisor.stdin.end();
  signal?.addEventListener("abort", end);
  try {
    for (const hierarchy of found) createCgroup(hierarchy, name);
  } catch (error) {
    end();
    throw error;
  }
  supervisor.stdin.write("start\n");

  const [code] = await once(supervisor, "exit");
  assert.deepEqual(changes(), [], "the machine is not as it was before the run");
  return code === 0 && !signal?.aborted;
}

/** For whatever is about to start a kubelet: `vitest` by itself would run it on the bare machine. */
export function assertConfined() {
  const isConfined = readFileSync("/proc/1/cmdline", "utf8").split("\0").includes(script("init.sh"));
  assert(isConfined, "A kubelet runs only confined. Use make e2e-node.");
}
