import assert from "node:assert/strict";
import { KUBERNETES_MINOR } from "../../harness/control-plane.ts";
import { cpu } from "../../harness/manifests.ts";
import type { Scenario } from "./scenario.ts";
import { healthy } from "./sound.ts";
import { autoscaled, IDLE, LIGHT_WORK, shell, SPIN } from "./workloads.ts";

const NO_RESOURCES = { resources: {} };

const infeasibleResize: Scenario = {
  name: "infeasible-resize",
  objects: autoscaled([shell("web", [`until [ -e /tmp/busy ]; do ${LIGHT_WORK}; done`, SPIN])], { metrics: [cpu(50)] }),
  async story(stage) {
    const reading = async () => (await stage.get("HorizontalPodAutoscaler")).status.currentMetrics[0].resource.current;
    await stage.reaches(healthy(1));
    await stage.until(async () => assert((await reading()).averageUtilization > 3));

    // No node has this much memory, so the higher CPU request is not granted either.
    const resources = { requests: { cpu: "1", memory: "100Ti" }, limits: { cpu: "1" } };
    const [pod] = await stage.pods();
    const patch = JSON.stringify({ spec: { containers: [{ name: "web", resources }] } });
    await stage.kubectl("patch", "pod", pod!.metadata.name, "--subresource=resize", `--patch=${patch}`);
    await stage.until(async () => assert((await reading()).averageUtilization <= 1));
    // The old percentage of the new request would be a load that was never there.
    assert.doesNotMatch(JSON.stringify(stage.statuses()), /needs (about|at least) \d+ replicas/);

    await stage.kubectl("exec", pod!.metadata.name, "--", "touch", "/tmp/busy");
  },
  expected: { state: "Degraded", reason: "ResizePending", names: ["Infeasible", "still has 25m"] },
};

export const REQUESTS: Scenario[] = [
  {
    name: "no-request",
    objects: autoscaled([shell("web", [IDLE], NO_RESOURCES)]),
    expected: { state: "Failing", reason: "MissingRequest", names: ['"web"'] },
  },
  {
    name: "sidecar-without-request",
    objects: autoscaled([shell("web", [IDLE]), shell("log-agent", [IDLE], NO_RESOURCES)], { min: 2 }),
    expected: { state: "Failing", reason: "MissingRequest", names: ['"log-agent"'] },
  },
  {
    // Each pod takes twice its request however many there are, so a higher maximum would not help.
    name: "burner",
    objects: autoscaled([shell("web", [SPIN], { resources: { requests: { cpu: "10m" }, limits: { cpu: "20m" } } })], {
      metrics: [cpu(50)],
    }),
    expected: { state: "Degraded", reason: "CappedAtMax", names: ["maxReplicas is 5"] },
    never: /"maxReplicas":|Raise maxReplicas to/,
  },
  // Earlier versions resize no pod unless a feature gate says so.
  ...(KUBERNETES_MINOR >= 33 ? [infeasibleResize] : []),
];
