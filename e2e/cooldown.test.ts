// Wakes that end before a pod is Ready. Only an operator that watches them can tell, so they are no scenario for check.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Cluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { deployment } from "./harness/manifests.ts";
import { startScenarioCluster } from "./scenarios/index.ts";
import {
  ACTIVE,
  IDLE,
  KEDA_HPA,
  kedaHpa,
  METRIC,
  READY,
  reports,
  scaledObject,
  scalesTo,
} from "./scenarios/scaled-objects.ts";
import { Stage } from "./scenarios/stage.ts";

const COOLDOWN_SECONDS = 3;
const ASLEEP = { state: "Healthy", reason: "IdleAtZero" } as const;

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startScenarioCluster({ graceSeconds: 30 });
  await cluster.startOperator();
});
afterAll(() => cluster?.stop());

async function asleep(name: string, readyAfterSeconds: number) {
  const stage = new Stage(cluster, {
    name,
    hpaName: KEDA_HPA,
    objects: [
      deployment({ replicas: 0, pods: { readyAfterSeconds } }),
      scaledObject({ cooldownPeriod: COOLDOWN_SECONDS }),
      kedaHpa(),
    ],
    metrics: { [METRIC]: 1 },
    prepare: reports(READY, IDLE),
    expected: ASLEEP,
  });
  await stage.play();
  await stage.settles();
  return stage;
}

/** What KEDA does for a trigger that is active for a moment. */
async function wake(stage: Stage, { ready }: { ready: number }) {
  const sees = (replicas: object) => eventually(() => expect(stage.status()!.replicas).toMatchObject(replicas));
  await scalesTo(stage, 1);
  await reports(READY, ACTIVE)(stage);
  await sees({ asked: 1 });
  await stage.podsReady(ready);
  await reports(READY, IDLE)(stage);
  await sleep(COOLDOWN_SECONDS * 1000);
  await scalesTo(stage, 0);
  await sees({ asked: 0 });
}

describe.concurrent("under a short cooldown", () => {
  it("a pod that starts slowly is reported, by check too, until the cooldown is raised", async () => {
    const stage = await asleep("slow-start", 120);
    await wake(stage, { ready: 0 });
    await stage.reaches({ ...ASLEEP, names: ["last activation ended before a pod was Ready"] });
    await wake(stage, { ready: 0 });
    await stage.reaches({ state: "Degraded", reason: "CooldownTooShort", fixNames: ["cooldownPeriod"] });

    const { code, stdout } = await cluster.hpaHealth(["check", "-n", stage.namespace]);
    expect(stdout).toContain("CooldownTooShort");
    expect(code).toBe(1);

    await stage.patch("ScaledObject", "web", { spec: { cooldownPeriod: 300 } });
    await stage.reaches(ASLEEP);
  });

  it("a pod that starts quickly is not", async () => {
    const stage = await asleep("quick-start", 0);
    await wake(stage, { ready: 1 });
    await wake(stage, { ready: 1 });
    await stage.reaches({ ...ASLEEP, omits: ["last activation"] });
    expect(stage.alarms()).toEqual([]);
  });
});
