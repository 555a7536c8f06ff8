// Pods that are Ready after each start, and are killed again and again.
import assert from "node:assert/strict";
import type { KubeObject } from "../../harness/api.ts";
import { hpa, statefulSet } from "../../harness/manifests.ts";
import { type Expectation, isAlarm } from "../../scenarios/expectation.ts";
import { GRACE_MS, type Scenario } from "./scenario.ts";
import { autoscaled, IDLE, PROBE, SERVE, server, shell, SMALL } from "./workloads.ts";

const DEADLINE_MS = GRACE_MS + 60_000;

function crashLoop(
  name: string,
  objects: KubeObject[],
  cause: RegExp,
  state: Expectation["state"] = "Failing",
): Scenario {
  return {
    name,
    objects,
    async story(stage) {
      const secondKill = await stage.until(() => stage.kills()[1] ?? assert.fail("the pod was not killed twice"));
      const report = () => stage.statuses().find(({ status }) => isAlarm(status));
      await stage.until(() => assert(report() || Date.now() > secondKill + DEADLINE_MS));
      const reportedAt = report()?.at ?? Infinity;
      assert(reportedAt <= secondKill + DEADLINE_MS, "not reported within the grace and a minute of the second kill");

      // To stay reported, it must get through another start, and the spell of health that follows.
      await stage.until(() => assert(stage.kills().at(-1)! > reportedAt, "the pod was not killed again"));
    },
    expected: { state, reason: "PodsRestarting", names: [cause] },
  };
}

const limitedTo = (limits: object) => ({ resources: { ...SMALL, limits: { ...SMALL.limits, ...limits } } });

// Under cgroup v1, containerd may miss the kernel's notice if the container ends at the same moment.
const TAKE_TOO_MUCH = "dd if=/dev/zero of=/dev/null bs=64M || { sleep 1; exit 137; }";
const LITTLE_MEMORY = limitedTo({ memory: "24Mi" });

function outOfMemory(seconds: number) {
  const web = server([SERVE, `sleep ${seconds}`, TAKE_TOO_MUCH], LITTLE_MEMORY);
  return crashLoop(`oom-${seconds}s`, autoscaled([web]), /OOMKilled/);
}

/** The two sound pods carry the load. */
const oneOfThree = [
  statefulSet({
    replicas: 3,
    containers: [server([SERVE, `[ $(hostname) = web-2 ] || ${IDLE}`, "sleep 20", TAKE_TOO_MUCH], LITTLE_MEMORY)],
  }),
  hpa({ min: 3, target: { kind: "StatefulSet" } }),
];

/** The probe fails three times before the kill. The container then exits with 0, and only an Event names the cause. */
function failsLiveness(seconds: number) {
  const commands = ["touch /tmp/alive", SERVE, `sleep ${seconds - 8}`, "rm /tmp/alive", IDLE];
  const livenessProbe = { ...PROBE, httpGet: { ...PROBE.httpGet, path: "/alive" }, initialDelaySeconds: 5 };
  const objects = autoscaled([server(commands, { livenessProbe })]);
  return { ...crashLoop(`liveness-${seconds}s`, objects, /liveness/i), never: /Completed/ };
}

/** It exits with 0 too, and leaves a pod that has Succeeded. */
const outgrowsItsDisk = server(
  [SERVE, "sleep 50", "dd if=/dev/zero of=/tmp/cache bs=1M count=3", IDLE],
  limitedTo({ "ephemeral-storage": "2Mi" }),
);

export const CRASH_LOOPS: Scenario[] = [
  outOfMemory(20),
  outOfMemory(100),
  crashLoop("oom-in-one-of-three", oneOfThree, /OOMKilled/, "Degraded"),
  failsLiveness(20),
  failsLiveness(100),
  crashLoop("evicted", autoscaled([outgrowsItsDisk]), /evicted/i),
  {
    name: "init-crash",
    objects: autoscaled([shell("web", [IDLE])], { podSpec: { initContainers: [shell("migrate", ["exit 3"])] } }),
    expected: { state: "Failing", names: [/init container "migrate"/, /code 3/] },
    otherFaults: ["NoReadyPods", "PodsRestarting"],
  },
];
