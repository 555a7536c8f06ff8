// Workloads that nothing is wrong with. They run beside the others, and none may ever get a warning.
import assert from "node:assert/strict";
import type { Expectation } from "../../scenarios/expectation.ts";
import type { Scenario } from "./scenario.ts";
import { autoscaled, IDLE, PROBE, SERVE, server, shell, SPIN, STEADY } from "./workloads.ts";

export const healthy = (ready: number): Expectation => ({ state: "Healthy", replicas: { ready, asked: ready } });

/** It takes all the CPU that it may for 45 seconds, and only then serves. */
const slowStarter = server([`timeout 45 sh -c '${SPIN}'`, SERVE, STEADY]);

export const SOUND: Scenario[] = [
  {
    name: "idle",
    objects: autoscaled([server([SERVE, IDLE])], { min: 2 }),
    expected: healthy(2),
  },
  {
    name: "steady-with-sidecar",
    objects: autoscaled([server([SERVE, STEADY], { livenessProbe: PROBE })], {
      podSpec: { initContainers: [shell("setup", ["true"]), shell("proxy", [IDLE], { restartPolicy: "Always" })] },
    }),
    expected: healthy(1),
  },
  {
    name: "warm-up",
    objects: autoscaled([server(["sleep 45", SERVE, STEADY])]),
    story: (stage) => stage.reaches({ state: "Pending", reason: "WarmingUp" }),
    expected: healthy(1),
  },
  {
    name: "slow-rollout",
    objects: autoscaled([slowStarter], { min: 2 }),
    async story(stage) {
      await stage.reaches(healthy(2));
      await stage.kubectl("rollout", "restart", "deployment/web");
      await stage.kubectl("rollout", "status", "deployment/web", "--timeout=10m");
    },
    expected: { state: "Healthy" },
  },
  {
    name: "scale-up",
    objects: autoscaled([server(["sleep 30", SERVE, STEADY])]),
    async story(stage) {
      await stage.reaches(healthy(1));
      await stage.patch("HorizontalPodAutoscaler", { spec: { minReplicas: 3 } });
    },
    expected: healthy(3),
    never: /lower maxReplicas/,
  },
  {
    name: "one-restart",
    objects: autoscaled(
      [
        server([SERVE, "[ -e /state/crashed ] || { sleep 60; touch /state/crashed; exit 1; }", IDLE], {
          volumeMounts: [{ name: "state", mountPath: "/state" }],
        }),
      ],
      { podSpec: { volumes: [{ name: "state", emptyDir: {} }] } },
    ),
    async story(stage) {
      await stage.until(() => assert.equal(stage.kills().length, 1));
      await stage.reaches(healthy(1));
      assert.equal((await stage.check()).code, 0);
    },
    expected: healthy(1),
  },
];
