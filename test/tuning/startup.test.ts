import { expect, it } from "vitest";
import { projectWorkload } from "../../src/cluster/project/workload.ts";
import { startupOf } from "../../src/tuning/model/startup.ts";

/** Times are in seconds. */
const pod = (created: number, ready: number, node = "a") => ({
  createdAt: 1000 * created,
  readyChangedAt: 1000 * ready,
  node,
});

it.each([
  ["pods that became Ready once", [pod(0, 3), pod(15, 19), pod(900, 904)], 4, 4],
  ["slow pods", [pod(0, 918), pod(15, 933)], 918, 918],
  ["a slow pod that came after a quick rollout, as on a new node", [pod(100, 400)], 4, 300],
  ["pods whose kubelet restarted", [pod(0, 918), pod(15, 918)], 5, 5],
  ["such pods beside one on another node", [pod(0, 918), pod(15, 920), pod(910, 917, "b")], 5, 7],
  ["a young pod that turned Ready again with an old one", [pod(0, 9000), pod(8000, 9003)], undefined, undefined],
])("measures the start-up of %s", (_, pods, rolledOutAt, seconds) => {
  expect(startupOf(pods, rolledOutAt && 1000 * rolledOutAt)).toBe(seconds && 1000 * seconds);
});

it("knows the end of a rollout only once it is complete", () => {
  const lastUpdateTime = "2030-01-14T00:00:05Z";
  const endOf = (reason: string) =>
    projectWorkload(
      { status: { conditions: [{ type: "Progressing", status: "True", reason, lastUpdateTime }] } },
      { group: "apps", kind: "Deployment" },
    ).rolledOutAt;
  expect([endOf("NewReplicaSetAvailable"), endOf("ReplicaSetUpdated")]).toEqual([
    Date.parse(lastUpdateTime),
    undefined,
  ]);
});
