// Pods as a kubelet reports them over time, projected as the cache would.
import { projectPod } from "../../src/cluster/project/pod.ts";
import { aPod, MINUTE, SECOND } from "./fixtures.ts";

const at = (time) => new Date(time).toISOString();
const backOffAfter = (kills) => (kills < 2 ? 0 : Math.min(5 * MINUTE, 10 * SECOND * 2 ** (kills - 2)));

export const OOM = { exitCode: 137, reason: "OOMKilled" };
export const COMPLETED = { exitCode: 0, reason: "Completed" };
export const ERROR = { exitCode: 1, reason: "Error" };

/** What the status says at `now` of a container that is Ready while it runs, and ends after `runMs`, `times` times. */
export function crashState(now, { born, runMs, times = Infinity, exit = OOM, backsOff = true }) {
  let [startedAt, kills, terminated] = [born, 0, undefined];
  while (kills < times && now >= startedAt + runMs && now >= startedAt) {
    terminated = { ...exit, startedAt: at(startedAt), finishedAt: at(startedAt + runMs) };
    kills++;
    startedAt += runMs + (backsOff ? backOffAfter(kills) : 0);
  }
  const ready = now >= startedAt;
  const message = `back-off ${backOffAfter(kills) / SECOND}s restarting failed container=web`;
  const container = {
    name: "web",
    ready,
    restartCount: ready ? kills : kills - 1,
    state: ready ? { running: { startedAt: at(startedAt) } } : { waiting: { reason: "CrashLoopBackOff", message } },
    lastState: { terminated },
  };
  const lastTransitionTime = ready ? at(startedAt) : terminated.finishedAt;
  const conditions = [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime }];
  return { phase: "Running", conditions, containerStatuses: [container] };
}

/** The fields of a slim pod that follow from this status. Its UID is its name. */
export function fieldsOf(name, status, spec = {}) {
  const { phase, ready, readyChangedAt, restarted, waitingReason, unready, crash, ended } = projectPod({
    metadata: { uid: name },
    spec,
    status,
  });
  return { phase, ready, readyChangedAt, restarted, waitingReason, unready, crash, ended };
}

export const crashingPod = (name, now, loop, options = {}) =>
  aPod(name, { born: loop.born, ...fieldsOf(name, crashState(now, loop)), ...options });
