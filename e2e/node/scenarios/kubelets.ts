import assert from "node:assert/strict";
import { GRACE_MS, type Scenario } from "./scenario.ts";
import { healthy } from "./sound.ts";
import type { Stage } from "./stage.ts";
import { autoscaled, SERVE, server, STEADY } from "./workloads.ts";

const objects = autoscaled([server([SERVE, STEADY])], { min: 2 });

/** Stops the kubelet once its pods are too old to pass for new ones, and waits until their samples are gone. */
async function stopKubelet(stage: Stage) {
  await stage.reaches(healthy(2));
  const healthyAt = Date.now();
  await stage.until(() => assert(Date.now() > healthyAt + GRACE_MS));
  await stage.node!.stopKubelet();
  await stage.until(async () => assert.deepEqual(await stage.samples(), []));
}

export const KUBELETS: Scenario[] = [
  {
    name: "kubelet-stops",
    objects,
    ownNode: true,
    async story(stage) {
      await stopKubelet(stage);
      const earlier = stage.statuses().length;
      await stage.until(async () => {
        const { conditions } = (await stage.get("HorizontalPodAutoscaler")).status;
        assert.match(JSON.stringify(conditions), /FailedGetResourceMetric/);
      });
      const { code, status } = await stage.check();
      assert.notEqual(code, 1, `check finds a fault that is seconds old: ${status.message}`);

      await stage.reaches({ state: "Failing", names: [stage.node!.name] });
      assert.doesNotMatch(JSON.stringify(stage.statuses().slice(earlier)), /(is|are) starting/);
      await stage.node!.startKubelet();
    },
    expected: healthy(2),
    otherFaults: ["NoReadyPods"],
  },
  {
    name: "kubelet-restarts",
    objects,
    ownNode: true,
    async story(stage) {
      await stopKubelet(stage);
      await stage.node!.startKubelet();
      await stage.until(async () => assert.equal((await stage.samples()).length, 2));
    },
    expected: healthy(2),
  },
];
