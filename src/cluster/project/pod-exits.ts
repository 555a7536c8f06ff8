// How a pod's containers have ended.
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import type { Crash, Exit } from "../../autoscaling/objects.ts";
import { CRASH_LOOP_MS, OOM_KILLED } from "../../autoscaling/restarts.ts";
import { parseDuration } from "../../common/duration.ts";
import type { Raw } from "../../kube/raw.ts";
import { projectMessage, projectName, projectTime } from "./common.ts";
import { internText } from "./pool.ts";

type RawContainerStatus = Raw<V1ContainerStatus>;

export function exitOf({ name, state, lastState }: RawContainerStatus): Exit | undefined {
  const ended = state?.terminated ?? lastState?.terminated;
  if (!ended) return undefined;
  return {
    container: internText(projectName(name)),
    code: ended.exitCode ?? 0,
    reason: projectName(ended.reason),
    message: projectMessage(ended.message),
    startedAt: projectTime(ended.startedAt),
    at: projectTime(ended.finishedAt) ?? 0,
  };
}

/** An init container that fails keeps its pod from starting, which is another fault. */
export function crashOf({ metadata, spec }: Raw<V1Pod>, containers: readonly RawContainerStatus[]): Crash | undefined {
  const runsOnce = (name?: string): boolean =>
    spec?.initContainers?.some((init) => init.name === name && init.restartPolicy !== "Always") ?? false;
  const crashes = containers.flatMap((container) => {
    const crash = containerCrash(container);
    return crash && !runsOnce(container.name) ? { ...crash, uid: metadata?.uid ?? "" } : [];
  });
  const lastDownAt = ({ runningSince = Number.MAX_SAFE_INTEGER }: Crash): number => runningSince;
  return crashes.sort((a, b) => Number(b.kills > 1) - Number(a.kills > 1) || lastDownAt(b) - lastDownAt(a))[0];
}

function containerCrash(container: RawContainerStatus): Omit<Crash, "uid"> | undefined {
  const { state, restartCount = 0 } = container;
  const exit = exitOf(container);
  const ranMs = exit?.startedAt === undefined ? Infinity : exit.at - exit.startedAt;
  const waitsForMore = state?.waiting && state.waiting.reason !== "CrashLoopBackOff";
  if (!exit || (ranMs >= CRASH_LOOP_MS && exit.reason !== OOM_KILLED) || waitsForMore) return undefined;
  const runningSince = state?.running ? (projectTime(state.running.startedAt) ?? exit.at) : undefined;
  // The count rises when the container is started again, and not when it ends.
  const kills = restartCount + (state?.running ? 0 : 1);
  return { exit, ranMs, kills, runningSince, backOffMs: backOffOf(container, exit, runningSince) };
}

function backOffOf({ state, lastState }: RawContainerStatus, exit: Exit, runningSince: number | undefined): number {
  if (runningSince !== undefined) return runningSince - exit.at;
  const exitBefore = state?.terminated ? projectTime(lastState?.terminated?.finishedAt) : undefined;
  if (exitBefore !== undefined) return 2 * ((exit.startedAt ?? exitBefore) - exitBefore);
  // The kubelet writes it only into the message: "back-off 5m0s restarting failed container=...".
  const [, duration = ""] = /^back-off (\S+) restarting/i.exec(state?.waiting?.message ?? "") ?? [];
  return parseDuration(duration) ?? 0;
}
