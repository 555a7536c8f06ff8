// Workloads in motion, on the real controller. Pods request 500m and the target is 70%, so one pod carries 350m.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { isReady, secondsReady } from "./harness/kubelet.ts";
import { type Load, perPod, shared, shareOf } from "./harness/load.ts";
import * as build from "./harness/manifests.ts";
import type { Operator } from "./harness/operator.ts";
import type { Expectation } from "./scenarios/expectation.ts";
import type { Scenario } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const SYNC_SECONDS = 2;
const GRACE_SECONDS = 16;
/** Long enough for a finding to have been confirmed, if there were one. */
const PAST_GRACE_MS = (GRACE_SECONDS + 5 * SYNC_SECONDS) * 1000;

let cluster: Cluster;
let operator: Operator;

beforeAll(async () => {
  cluster = await startCluster({
    periods: { sync: SYNC_SECONDS, downscaleStabilization: 6 },
    graceSeconds: GRACE_SECONDS,
    apiServerFlags: ["--feature-gates=HPAScaleToZero=true"],
  });
  operator = await cluster.startOperator([`--clear-after=${4 * SYNC_SECONDS}s`]);
});
afterAll(() => cluster?.stop());

const web = ({ limit, request = "500m", ...options }: build.WorkloadOptions & { limit?: string; request?: string }) =>
  build.deployment({ containers: [build.container("web", { cpu: request }, limit ? { cpu: limit } : {})], ...options });
const onePodPer = (periodSeconds: number) => ({ policies: [{ type: "Pods", value: 1, periodSeconds }] });
const throttled =
  (total: number): Load =>
  (pod, pods) => ({ web: { cpu: Math.min(500, shareOf(total, pod, pods)) } });
const byName = (pods: KubeObject[]) => pods.map(({ metadata }) => String(metadata.name)).sort();

/** Stages a workload, and waits until its HPA works. */
async function start(name: string, setUp: Pick<Scenario, "objects" | "load" | "metrics" | "prepare">) {
  const stage = new Stage(cluster, { name, expected: { state: "Healthy" }, ...setUp });
  await stage.play();
  await stage.hpaShows("ValidMetricFound");
  return stage;
}

const isShort = async ({ namespace }: Stage) =>
  (await operator.scrape()).value("hpa_health_capacity_short", { namespace });
const explain = async ({ namespace }: Stage) => (await cluster.hpaHealth(["explain", "web", "-n", namespace])).stdout;
const staysQuiet = (stage: Stage) =>
  consistently(() => expect(stage.alarms(), stage.timeline()).toEqual([]), PAST_GRACE_MS);

/** From its first status with this state and reason, there has been no other. `beside` are lesser findings. */
function expectSteady(stage: Stage, { state, reason }: Expectation, ...beside: string[]) {
  const verdicts = stage.statuses().map((status) => `${status.state} ${status.reason}`);
  const since = verdicts.slice(verdicts.indexOf(`${state} ${reason}`));
  expect(new Set(since), stage.timeline()).toEqual(new Set([`${state} ${reason}`]));
  expect(new Set(stage.alarms()), stage.timeline()).toEqual(new Set([reason, ...beside]));
}

describe.concurrent("in motion", () => {
  describe("a scale-up policy", () => {
    test.for([
      { name: "one-a-minute", limit: undefined, load: shared(4900), names: ["about 14 replicas", /takes about \d+m/] },
      { name: "one-a-minute-throttled", limit: "500m", load: throttled(6300), names: ["needs at least", "cpu limit"] },
    ])(
      "that starves the load is reported without a break as pods warm up: $name",
      async ({ name, limit, load, names }) => {
        const objects = [
          web({ replicas: 3, limit, pods: { readyAfterSeconds: 6, startedSecondsAgo: 0 } }),
          build.hpa({ max: 20, behavior: { scaleUp: onePodPer(60) } }),
        ];
        const stage = await start(name, { objects, load: shared(1000), prepare: (s) => s.podsReady(3) });
        stage.setLoad(load);
        const blocked = { state: "Failing", reason: "ScaleUpBlocked", names } as const;
        await stage.reaches(blocked);
        await eventually(async () => expect(await isShort(stage)).toBe(1));
        const dips: unknown[] = [];
        await eventually(
          async () => {
            if ((await isShort(stage)) !== 1) dips.push(stage.status());
            expect(stage.pods().filter((pod) => secondsReady(pod) > 6 * SYNC_SECONDS)).toHaveLength(5);
          },
          { intervalMs: 1000 },
        );
        expect(dips).toEqual([]);
        expectSteady(stage, blocked);
      },
    );

    test("that gets there in time is quiet, though that takes longer than the grace", async () => {
      const objects = [web({ replicas: 3 }), build.hpa({ behavior: { scaleUp: onePodPer(10) } })];
      const stage = await start("paced", { objects, load: shared(2400) });
      await stage.passesThrough({ state: "Healthy", names: ["more replicas will follow"] });
      await stage.recovers(7);
      expect(stage.alarms()).toEqual([]);
    });

    const fromZero = (name: string, policy: object) => {
      const scaleUp = { policies: [{ ...policy, periodSeconds: 15 }] };
      const hpa = build.hpa({
        min: 0,
        metrics: [build.externalMetric("queue", build.averageValue("20"))],
        behavior: { scaleUp },
      });
      return start(name, { objects: [web({ replicas: 0 }), hpa], metrics: { queue: 100 } });
    };

    test("of a percentage cannot leave zero", async () => {
      const stage = await fromZero("percent-of-zero", { type: "Percent", value: 100 });
      await stage.reaches({ state: "Failing", reason: "ScaleUpBlocked", names: ["a percentage of zero is zero"] });
      expect(await isShort(stage)).toBe(1);
      expect(await explain(stage)).not.toContain("9223372036854775808");
    });

    test("of pods can", async () => {
      const stage = await fromZero("pods-from-zero", { type: "Pods", value: 5 });
      await stage.recovers(5);
      expect(stage.alarms()).toEqual([]);
    });
  });

  test("an HPA with a cpu metric sleeps at zero and wakes without an alarm", async () => {
    const metrics = [build.cpu(70), build.externalMetric("queue", build.averageValue("20"))];
    const objects = [web({ replicas: 1, pods: { readyAfterSeconds: 4 } }), build.hpa({ min: 0, metrics })];
    const stage = await start("asleep", { objects, load: shared(0), metrics: { queue: 0 } });
    const asleep = { state: "Healthy", reason: "IdleAtZero" } as const;
    await stage.reaches(asleep);
    await staysQuiet(stage);
    expect((await stage.list("Event")).map(({ reason }) => reason)).toContain("FailedGetResourceMetric");
    expect(stage.status()).toMatchObject({ ...asleep, findings: [] });
    expect(await explain(stage)).toContain("IdleAtZero");

    cluster.metrics.setMetric(stage.namespace, "queue", 60);
    await stage.recovers(3);
    expect(stage.alarms(), stage.timeline()).toEqual([]);
  });

  describe("pods that do not serve", () => {
    async function besideFinished(name: string, state: "Succeeded" | "Failed") {
      async function prepare(s: Stage) {
        for (const round of [1, 2]) {
          await s.podsReady(4);
          await Promise.all(
            s
              .pods()
              .filter(isReady)
              .map((pod) => cluster.kubelet.setBehavior(pod, { state })),
          );
          await eventually(() =>
            expect(s.pods().filter(({ status }) => status.phase === state)).toHaveLength(4 * round),
          );
        }
        await s.podsReady(4);
      }
      return start(name, { objects: [web({ replicas: 4 }), build.hpa()], load: shared(2800), prepare });
    }

    test("hold the HPA where they have Succeeded", async () => {
      const stage = await besideFinished("succeeded", "Succeeded");
      const held = {
        state: "Failing",
        reason: "HeldByNonServingPods",
        names: ["8 non-serving pods", "Succeeded"],
      } as const;
      await stage.reaches({ ...held, replicas: { asked: 4, needed: 8 } });
      expectSteady(stage, held);
      expect(JSON.stringify(stage.statuses())).not.toContain("will follow");
      await stage.kubectl("delete", "pods", "--field-selector=status.phase=Succeeded");
      await stage.recovers(8);
    });

    test("do not where they have Failed", async () => {
      const stage = await besideFinished("evicted", "Failed");
      await stage.recovers(8);
      await staysQuiet(stage);
    });

    test("hold it where a release crashes beside the old one", async () => {
      const spec = { strategy: { rollingUpdate: { maxSurge: "100%", maxUnavailable: 0 } } };
      const stage = await start("crashing-release", {
        objects: [web({ replicas: 4, spec }), build.hpa({ min: 4 })],
        load: shared(1400),
      });
      await stage.edit(web({ pods: { state: "CrashLoopBackOff" } }));
      await stage.podsExist(8);
      stage.setLoad(shared(2400));
      const release = stage.pods().find((pod) => !isReady(pod))!.metadata.ownerReferences[0].name;
      const held = { state: "Failing", reason: "HeldByNonServingPods", names: [release, "CrashLoopBackOff"] } as const;
      await stage.reaches({ ...held, findings: { PodsRestarting: "warning" } });
      expectSteady(stage, held, "PodsRestarting");
      expect(await explain(stage)).toMatch(/POD +OWNER +REVISION /);
      await stage.kubectl("rollout", "undo", "deployment/web");
      await stage.recovers(7);
    });

    test.for([
      { name: "cluster-autoscaler", reason: "TriggeredScaleUp", announcer: "cluster-autoscaler" },
      { name: "karpenter", reason: "Nominated", announcer: "Karpenter" },
    ])(
      "get longer where a node is announced by $name, whose Event the test writes",
      async ({ name, reason, announcer }) => {
        const stage = await start(name, { objects: [web({ replicas: 2 }), build.hpa({ min: 1 })], load: shared(700) });
        const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
        await stage.patch("Deployment", "web", {
          spec: { strategy, template: { spec: { nodeSelector: { pool: "new" } } } },
        });
        const announced = new Set();
        await consistently(async () => {
          for (const { metadata } of stage
            .pods()
            .filter((pod) => !pod.spec.nodeName && !announced.has(pod.metadata.uid))) {
            const involvedObject = { kind: "Pod", namespace: name, name: metadata.name, uid: metadata.uid };
            announced.add(metadata.uid);
            await stage.create({
              apiVersion: "v1",
              kind: "Event",
              metadata: { name: metadata.name },
              type: "Normal",
              reason,
              involvedObject,
            });
          }
          expect(stage.alarms(), stage.timeline()).toEqual([]);
        }, PAST_GRACE_MS);
        await stage.reaches({
          state: "Pending",
          reason: "PodsUnschedulable",
          names: [`a node that ${announcer} has announced`],
        });
        await stage.kubectl("delete", "events", `--field-selector=reason=${reason}`);
        await stage.reaches({ state: "Failing", reason: "PodsUnschedulable" });
      },
    );
  });

  describe("load that is uneven", () => {
    const fourPods = () => [web({ replicas: 4, request: "1", limit: "2" }), build.hpa({ min: 4 })];
    const byPosition =
      (usageOf: (position: number) => number): Load =>
      (pod, pods) => ({ web: { cpu: usageOf(byName(pods).indexOf(pod.metadata.name)) } });

    test("is reported for one pod that stays hot", async () => {
      const stage = await start("hot-pod", { objects: fourPods(), load: byPosition((nth) => (nth === 0 ? 2000 : 87)) });
      await stage.reaches({ state: "Degraded", reason: "UnevenLoad", names: [byName(stage.pods())[0]!] });
      // A pod at its limit reads 96% to 102% of it.
      expect(await explain(stage)).toMatch(/REQUEST +LIMIT +USAGE .*\n.* 1 +2 +(19\d\dm|2|20\d\dm) +counted/);
      expect(await isShort(stage)).toBe(0);
    });

    test.for([
      { name: "ordinary-spread", usageOf: (nth: number) => [850, 600, 450, 350][nth]! },
      { name: "wandering-load", usageOf: (nth: number) => (nth === Math.floor(Date.now() / 6000) % 4 ? 2000 : 87) },
    ])("is quiet for $name", async ({ name, usageOf }) => {
      const stage = await start(name, { objects: fourPods(), load: byPosition(usageOf) });
      await staysQuiet(stage);
      await staysQuiet(stage);
    });

    test.for([
      { name: "hot-canary", stable: 160, canary: 545 },
      { name: "heavy-canary", stable: 340, canary: 1360 },
    ])("is blamed on the ReplicaSet of a $name, and not on start-up", async ({ name, stable, canary }) => {
      const isCanary = (pod: KubeObject) => "canary" in pod.metadata.annotations;
      // The rollout stops at one pod, since that never counts as available.
      const spec = { minReadySeconds: 500, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };
      const load: Load = (pod, pods) => ({
        web: { cpu: shareOf(4 * (isCanary(pod) ? canary : stable), pod, pods) * 1.25 },
      });
      const objects = [web({ replicas: 4, spec, pods: { startedSecondsAgo: 3600 } }), build.hpa({ min: 4, max: 12 })];
      const stage = await start(name, { objects, load });
      await stage.edit(web({ annotations: { canary: "" } }));
      const release = await eventually(() => stage.pods().find(isCanary)!.metadata.ownerReferences[0].name);
      await stage.reaches({ state: "Degraded", reason: "UnevenLoad", names: [`ReplicaSet "${release}"`] });
      expect(stage.alarms(), stage.timeline()).toEqual(["UnevenLoad"]);
    });
  });

  describe("the gauge that pages", () => {
    test("stays 0 for an idle program whose memory is flat above target", async () => {
      const containers = [build.container("web", { cpu: "500m", memory: "100Mi" })];
      const objects = [
        build.deployment({ replicas: 6, containers }),
        build.hpa({ max: 6, metrics: [build.memory(70)] }),
      ];
      const stage = await start("idle-jvm", { objects, load: perPod(5, 84) });
      await stage.reaches({ state: "Degraded", reason: "CappedAtMax", replicas: { ready: 6, needed: 8 } });
      expect(await isShort(stage)).toBe(0);
    });

    test("stays 1 while a capped workload loses one pod after another", async () => {
      const objects = [web({ replicas: 5, pods: { readyAfterSeconds: 3 } }), build.hpa({ max: 5 })];
      const stage = await start("losing-pods", { objects, load: shared(2400) });
      const capped = { state: "Degraded", reason: "CappedAtMax" } as const;
      await stage.reaches({ ...capped, replicas: { ready: 5, needed: 7 } });
      for (let lost = 0; lost < 3; lost++) {
        await stage.delete("Pod", byName(stage.pods().filter(isReady))[0]!);
        await consistently(
          async () => expect(await isShort(stage), stage.timeline()).toBe(1),
          6 * SYNC_SECONDS * 1000,
          500,
        );
      }
      expectSteady(stage, capped);
    });

    test("is 1 where no pod is Ready", async () => {
      const stage = await start("none-ready", { objects: [web({}), build.hpa()], load: shared(700) });
      await stage.setPods({ state: "CrashLoopBackOff" });
      await stage.reaches({ state: "Failing", reason: "PodsRestarting", replicas: { needed: undefined } });
      expect(await isShort(stage)).toBe(1);
    });
  });

  test("a timetable that moves minReplicas is no flapping", async () => {
    const stage = await start("timetable", {
      objects: [web({ replicas: 1 }), build.hpa({ min: 1 })],
      load: shared(100),
    });
    for (const minReplicas of [3, 1, 3, 1, 3, 1]) {
      await stage.patch("HorizontalPodAutoscaler", "web", { spec: { minReplicas } });
      await stage.recovers(minReplicas);
    }
    expect(stage.status()!.history.filter(({ forcedBy }: KubeObject) => forcedBy === "minReplicas")).toHaveLength(3);
    expect(stage.alarms()).toEqual([]);
  });

  test("a pod that is too new for a sample is warming up, and gets no advice", async () => {
    const stage = await start("too-new", {
      objects: [web({ pods: { startedSecondsAgo: 0 } }), build.hpa()],
      load: shared(700),
    });
    stage.setLoad(shared(1400));
    await stage.passesThrough({ state: "Pending", reason: "WarmingUp", names: ["too new to have a sample"] });
    await stage.recovers(4);
    expect(JSON.stringify(stage.statuses())).not.toContain("metrics-server");
  });

  test("a finding does not outlive the edit that ends it", async () => {
    const stage = await start("max-raised", {
      objects: [web({ replicas: 4 }), build.hpa({ max: 4 })],
      load: shared(2100),
    });
    await stage.reaches({ state: "Degraded", reason: "CappedAtMax" });
    await stage.patch("HorizontalPodAutoscaler", "web", { spec: { maxReplicas: 8 } });
    await stage.recovers(6);
    const afterwards = stage.statuses().filter(({ replicas }) => replicas.max === 8);
    expect(JSON.stringify(afterwards.map((status) => ({ ...status, episodes: undefined })))).not.toContain(
      "CappedAtMax",
    );
  });

  test.for([
    { name: "slow-scale-down", scaleDown: onePodPer(600), says: "a scale-down of only 1 Pods per 600s" },
    { name: "no-scale-down", scaleDown: { selectPolicy: "Disabled" }, says: "disables scale-down" },
  ])("a scale-down that a policy holds is not blamed on the window: $name", async ({ name, scaleDown, says }) => {
    const stage = await start(name, {
      objects: [web({ replicas: 6 }), build.hpa({ behavior: { scaleDown } })],
      load: shared(300),
    });
    await stage.hpaShows("ScaleDownLimit");
    await stage.reaches({ state: "Healthy", reason: "Stabilizing", names: [says], omits: ["window"] });
  });
});
