// What one check cannot show. The controller's periods are cut to seconds, and the loads' periods with them.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { isReady, type PodBehavior, secondsReady, secondsRunning } from "./harness/kubelet.ts";
import { type Load, perPod, shared, shareOf, withStartupSpike } from "./harness/load.ts";
import * as build from "./harness/manifests.ts";
import type { Operator } from "./harness/operator.ts";
import { conditionOf } from "./harness/pod-status.ts";
import { Recorder } from "./harness/recorder.ts";
import { expectGaugesToMatch } from "./scenarios/gauges.ts";
import { QUEUE, REQUESTS_PER_POD } from "./scenarios/metrics.ts";
import type { Scenario } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const SYNC_SECONDS = 2;
const SCALE_DOWN_SECONDS = 12;
const FLAP_WINDOW_SECONDS = 65;
const FLAGS = [`--flap-window=${FLAP_WINDOW_SECONDS}s`];

let cluster: Cluster;
let operator: Operator;
let deployments: Recorder;
const stages = new Map<string, Stage>();

beforeAll(async () => {
  const periods = { sync: SYNC_SECONDS, downscaleStabilization: SCALE_DOWN_SECONDS };
  // Bursts of one or two syncs, and rollouts whose exact sizes are asserted, need samples without an age.
  cluster = await startCluster({ periods, graceSeconds: 25, sampling: "instant" });
  deployments = new Recorder(cluster.api, "Deployment");
  operator = await cluster.startOperator(FLAGS);
});
afterAll(() => cluster?.stop());

/** Stages a working HPA. */
async function start(name: string, setUp: Pick<Scenario, "objects" | "load" | "metrics" | "prepare">) {
  const stage = new Stage(cluster, { name, expected: { state: "Healthy" }, hpaShows: "ValidMetricFound", ...setUp });
  stages.set(name, stage);
  await stage.play();
  await stage.settles();
  return stage;
}

/** Every size that the Deployment has had, from the harness's own watch. */
const sizesOf = ({ namespace }: Stage): number[] =>
  deployments
    .versions(namespace)
    .map(({ spec }) => spec.replicas)
    .filter((size, index, all) => size !== all[index - 1]);
const peakOf = (stage: Stage) => Math.max(...sizesOf(stage));
const sizeOf = (stage: Stage) => sizesOf(stage).at(-1)!;
const staysQuiet = (stage: Stage, seconds: number) =>
  consistently(() => expect(stage.alarms(), JSON.stringify(stage.status())).toEqual([]), seconds * 1000);

describe.concurrent("over time", () => {
  describe("a load that swings", () => {
    /** Calls for 4 replicas for `high` seconds, then for 2 for `low` seconds. */
    function swinging(high: number, low: number) {
      const began = Date.now();
      return shared(() => (((Date.now() - began) / 1000) % (high + low) < high ? 260 : 130));
    }

    /** In seconds. On a busy machine the controller can miss a swing, so the load's own period is no measure. */
    function longestAwayFrom(size: number, history: KubeObject[]) {
      const stays = history.flatMap(({ from, time }, index) => {
        const back = from === size && history.slice(index).find(({ to }) => to === size);
        return back ? (Date.parse(back.time) - Date.parse(time)) / 1000 : [];
      });
      return Math.max(...stays);
    }

    test.for([
      { name: "long-peaks", high: 6, low: 4, direction: "scaleDown", restsAt: 4 },
      { name: "short-bursts", high: 3, low: 22, direction: "scaleUp", restsAt: 2 },
    ])("flaps on $name until the suggested $direction window is set", async ({ name, high, low, ...fix }) => {
      const behavior = { scaleDown: { stabilizationWindowSeconds: 0 } };
      const stage = await start(name, { objects: [build.deployment(), build.hpa({ behavior })], load: shared(130) });
      stage.setLoad(swinging(high, low));
      // On a busy machine the first new pods are slow, and a burst that they prolong has to leave the window first.
      await stage.passesThrough({ state: "Degraded", reason: "Flapping" });
      const status = await stage.reaches({
        state: "Degraded",
        reason: "Flapping",
        fixNames: [`behavior.${fix.direction}.stabilizationWindowSeconds to `],
        conditions: { Flapping: "True" },
      });
      const scrape = await operator.scrape();
      expect(scrape.value("hpa_health_flapping", { namespace: name })).toBe(1);
      expect(scrape.value("hpa_health_direction_changes", { namespace: name })).toBeGreaterThanOrEqual(4);

      const window = Number(/stabilizationWindowSeconds to (\d+)/.exec(status.findings[0].fix)![1]);
      const needed = longestAwayFrom(fix.restsAt, status.history);
      expect(window, "no longer than it needs to be").toBeLessThanOrEqual(needed + 3 * SYNC_SECONDS);
      await stage.applyPatch();
      // A sync that was under way still has the old window.
      await sleep(SYNC_SECONDS * 1000);
      await eventually(() => expect(sizeOf(stage)).toBe(fix.restsAt));
      await stage.passesThrough({ state: "Degraded", fixNames: ["Nothing more to do"], patched: false });
      const sizes = sizesOf(stage);
      await consistently(() => expect(sizesOf(stage)).toEqual(sizes), 2 * (high + low) * 1000);
      await stage.reaches({ state: "Healthy", conditions: { Flapping: "False" } });
      expect(sizesOf(stage)).toEqual(sizes);
      expect(stage.alarms()).toEqual(["Flapping"]);
    });

    test("outlasts the default window, and the fix says what else adding behavior changes", async () => {
      const stage = await start("long-lulls", { objects: [build.deployment(), build.hpa()], load: shared(130) });
      stage.setLoad(swinging(4, SCALE_DOWN_SECONDS + 4 * SYNC_SECONDS));
      const fixNames = ["stabilizationWindowSeconds to ", "scale-up algorithm"];
      await stage.reaches({ state: "Degraded", reason: "Flapping", fixNames });
    });

    test("is absorbed by a window that outlasts its lulls", async () => {
      const stage = await start("absorbed", { objects: [build.deployment(), build.hpa()], load: shared(130) });
      stage.setLoad(swinging(6, 4));
      await staysQuiet(stage, FLAP_WINDOW_SECONDS + 10);
      expect(sizesOf(stage)).toEqual([2, 4]);
    });
  });

  test("a queue that grows at the cap pages, and gets no number", async () => {
    const objects = [build.deployment({ replicas: 4 }), build.hpa({ max: 4, metrics: [QUEUE] })];
    const stage = await start("backlog", { objects, metrics: { queue: 40 } });
    const began = Date.now();
    cluster.metrics.setMetric("backlog", "queue", () => 40 + (Date.now() - began) / 200);
    await stage.reaches({
      state: "Degraded",
      fixNames: ["A backlog is not a rate"],
      replicas: { needed: undefined },
      patched: false,
    });
    expect((await operator.scrape()).value("hpa_health_capacity_short", { namespace: "backlog" })).toBe(1);
    await stage.delete("HorizontalPodAutoscaler", "web");
  });

  describe("another writer of the replicas", () => {
    const manifest = ({ namespace }: Stage, replicas?: number) => {
      const object = build.inNamespace(namespace, build.deployment());
      return { ...object, spec: { ...object.spec, replicas } };
    };
    const serverSide = (manager: string) => (stage: Stage) => cluster.api.apply(manifest(stage, 2), manager);
    const clientSide = (stage: Stage, replicas?: number, ...subcommand: string[]) =>
      cluster.kubectl(["apply", ...subcommand, "-f", "-"], JSON.stringify(manifest(stage, replicas)));
    const scale = (stage: Stage) => stage.kubectl("scale", "deployment/web", "--replicas=2");

    async function fight(name: string, reset: (stage: Stage) => Promise<unknown>, times: number) {
      const stage = await start(name, { objects: [build.deployment(), build.hpa()] });
      const undone = (count: number) => eventually(() => expect(sizesOf(stage)).toHaveLength(2 + 2 * count));
      for (let count = 0; count < times; count++) {
        await undone(count);
        await reset(stage);
      }
      await undone(times);
      return stage;
    }

    test.for([
      { name: "argo-cd", reset: serverSide("argocd-controller"), writer: "Argo CD", fix: "ignoreDifferences" },
      { name: "flux", reset: serverSide("kustomize-controller"), writer: "Flux", fix: "Kustomization" },
      { name: "helm", reset: serverSide("helm"), writer: "Helm", fix: "chart" },
      { name: "unknown-tool", reset: serverSide("gitops"), writer: "gitops", fix: "gitops" },
      { name: "kubectl-scale", reset: scale, writer: "kubectl", fix: "kubectl scale" },
    ])("is named, and never taken for flapping: $name", async ({ name, reset, writer, fix }) => {
      const stage = await fight(name, reset, 5);
      const overwritten = {
        reason: "ReplicasOverwritten",
        names: [writer],
        fixNames: [fix],
        fixOmits: reset === scale ? [/remov/i] : [],
      };
      if (reset !== scale) overwritten.fixNames.push("one pod");
      await stage.reaches({ state: "Degraded", ...overwritten, conditions: { Flapping: "False" } });
      const writers = () => stage.status()!.history.map(({ to, by }: KubeObject) => `${by} ${to}`);
      await eventually(() => expect(writers()).toEqual(sizesOf(stage).slice(1).map(byWhom)));
      await stage.reaches({ state: "Healthy" });
      expect(stage.alarms()).toEqual(["ReplicasOverwritten"]);
    });
    const byWhom = (size: number) => `${size === 2 ? "Other" : "Autoscaler"} ${size}`;

    test("is not told to remove replicas from a manifest that has none", async () => {
      const replace = (stage: Stage) =>
        cluster.kubectl(["replace", "--save-config", "-f", "-"], JSON.stringify(manifest(stage)));
      const stage = await start("replaced", { objects: [build.deployment(), build.hpa({ min: 4 })] });
      for (let count = 1; count <= 3; count++) {
        await eventually(() => expect(sizeOf(stage)).toBe(4));
        await eventually(() => replace(stage));
        await eventually(() => expect(sizesOf(stage).filter((size) => size === 1)).toHaveLength(count));
      }
      await stage.reaches({
        state: "Degraded",
        reason: "ReplicasOverwritten",
        fixNames: ["kubectl replace"],
        fixOmits: [/remov/i],
      });
    });

    test("is no fight when it happens once", async () => {
      await staysQuiet(await fight("scaled-once", scale, 1), 10);
    });

    test.for([
      { name: "warning-heeded", heeded: true, dropsToOne: false },
      { name: "warning-ignored", heeded: false, dropsToOne: true },
    ])("drops the workload to one pod only as the fix warns: $name", async ({ name, heeded, dropsToOne }) => {
      const stage = await fight(name, (fought) => clientSide(fought, 2), 3);
      const fixNames = ["will drop the workload to one pod", "last-applied"];
      await stage.reaches({ state: "Degraded", reason: "ReplicasOverwritten", names: ["kubectl"], fixNames });
      if (heeded) await clientSide(stage, undefined, "set-last-applied");
      await clientSide(stage);
      await stage.recovers(4);
      expect(sizesOf(stage).includes(1)).toBe(dropsToOne);
    });

    test("ends without a drop when a server-side apply lets go of a field that the HPA wrote last", async () => {
      const stage = await fight("field-released", serverSide("gitops"), 3);
      const fixNames = ["unless the HPA was the last to write"];
      await stage.reaches({ state: "Degraded", reason: "ReplicasOverwritten", fixNames });
      const sizes = sizesOf(stage);
      await cluster.api.apply(manifest(stage), "gitops");
      await stage.recovers(4);
      expect(sizesOf(stage)).toEqual(sizes);
    });
  });

  // Six replicas carry this load at 67%, and ten replicas carry the other.
  const SIX = shared(400);
  const TEN = shared(680, 68);
  const CONTAINERS = [build.container("web", { cpu: "100m", memory: "100Mi" })];
  const NONE_UNAVAILABLE = { maxSurge: "50%", maxUnavailable: 0 };
  const isNewRevision = (pod: KubeObject) => "revision" in pod.metadata.annotations;

  const LATENCY = build.externalMetric("latency", build.value("10"));
  // A Terminating pod serves for as long as it is Ready.
  const serves = (pod: KubeObject) => conditionOf(pod, "Ready")?.status === "True";
  const latency = (all: KubeObject[]) => 57 / Math.max(1, all.filter(serves).length);

  interface Workload extends build.HpaOptions {
    load: Load;
    replicas?: number;
    rollingUpdate?: object;
    pods?: PodBehavior;
  }

  /** Stages a workload and lets its pods grow old enough to count as established. */
  async function established(name: string, { load, replicas = 6, rollingUpdate, pods, ...options }: Workload) {
    const workload = build.deployment({
      replicas,
      pods,
      containers: CONTAINERS,
      spec: { strategy: { rollingUpdate } },
    });
    const stage = await start(name, {
      objects: [workload, build.hpa({ max: 20, ...options })],
      load,
      metrics: {
        queue: 57,
        requests: (all, pod) => shareOf(57, pod!, all),
        latency,
      },
      async prepare(s) {
        await s.setPods({});
        await s.podsReady(replicas);
      },
    });
    await eventually(() => expect(Math.min(...stage.pods().map(secondsReady))).toBeGreaterThan(7 * SYNC_SECONDS));
    return stage;
  }

  function rollOut(stage: Stage, pods: PodBehavior) {
    const annotations = { revision: String(Date.now()) };
    return stage.edit(build.deployment({ pods, annotations, containers: CONTAINERS }));
  }

  const rolledOut = (stage: Stage) => stage.kubectl("rollout", "status", "deployment/web", "--timeout=90s");

  /** A new pod burns 200% of its request from its third to its twelfth second. */
  const hotStart = (load: Load) =>
    withStartupSpike(load, { cpu: 200 }, (pod) => isNewRevision(pod) && Math.abs(secondsRunning(pod) - 7.5) < 4.5);

  async function expectOvershoot(stage: Stage, before: number, mechanism: string, fixNames: string[]) {
    const status = await stage.reaches({ state: "Degraded", reason: "Overshoot", fixNames });
    expect(status.overshoot).toMatchObject({ before, mechanism });
    expect(status.message).toMatch(new RegExp(`\\b${before}\\b.*\\b${status.overshoot.peak}\\b`));
    await eventually(() => expect(stage.statuses().map(({ overshoot }) => overshoot?.peak)).toContain(peakOf(stage)));
  }

  describe("an overshoot", () => {
    test("comes of start-up CPU after Ready, and later readiness ends it", async () => {
      const rollingUpdate = { maxSurge: "100%", maxUnavailable: "25%" };
      const stage = await established("hot-after-ready", { load: hotStart(SIX), rollingUpdate: NONE_UNAVAILABLE });
      await rollOut(stage, { readyAfterSeconds: 3 });
      await expectOvershoot(stage, 6, "StartupCPU", ["readiness"]);
      await stage.recovers(6);

      const sizes = sizesOf(stage);
      await stage.patch("Deployment", "web", { spec: { strategy: { rollingUpdate } } });
      await rollOut(stage, { readyAfterSeconds: 13 });
      await rolledOut(stage);
      await consistently(() => expect(sizesOf(stage)).toEqual(sizes), 3 * SYNC_SECONDS * 1000);
      expect(stage.status()!.state).toBe("Healthy");
    });

    test.for([0, 10])("comes of hot pods that are Ready at once, with minReadySeconds %i", async (minReadySeconds) => {
      const hot = (pod: KubeObject) => isNewRevision(pod) && secondsRunning(pod) < 10;
      const load = withStartupSpike(SIX, { cpu: 200 }, hot);
      const stage = await established(`ready-at-once-${minReadySeconds}`, { load, max: 14 });
      await stage.patch("Deployment", "web", { spec: { minReadySeconds } });
      await rollOut(stage, {});
      await expectOvershoot(stage, 6, "StartupCPU", ["readiness"]);
      await stage.recovers(6);
    });

    test("comes on top of real growth, which it does not count", async () => {
      const pods = { readyAfterSeconds: 3 };
      const stage = await established("growth-and-start-up", { load: shared(270), replicas: 4, max: 16, pods });
      const old = new Set(stage.pods().map(({ metadata }) => metadata.name));
      const hot = (pod: KubeObject) => !old.has(pod.metadata.name) && isReady(pod) && secondsReady(pod) < 10;
      stage.setLoad(withStartupSpike(shared(540), { cpu: 200 }, hot));
      await expectOvershoot(stage, 4, "StartupCPU", ["readiness"]);
      expect(stage.statuses().find(({ overshoot }) => overshoot)!.overshoot.justified).toBe(8);
      await stage.recovers(8);
    });

    test("comes of start-up memory, and stays", async () => {
      const load = withStartupSpike(TEN, { memory: 110 }, (pod) => isNewRevision(pod) && !isReady(pod));
      const stage = await established("start-up-memory", { load, replicas: 10, metrics: [build.memory(70)] });
      await rollOut(stage, { readyAfterSeconds: 10 });
      await expectOvershoot(stage, 10, "StartupMemory", ["memory"]);
      await rolledOut(stage);
      await stage.hpaShows("DesiredWithinRange");
      await stage.reaches({ state: "Degraded", reason: "Overshoot", replicas: { asked: peakOf(stage) } });
    });

    test("comes of surge pods, although the metric stays below its target", async () => {
      const rollingUpdate = { maxSurge: "100%", maxUnavailable: 0 };
      const stage = await established("surge", { load: perPod(0, 60), rollingUpdate, metrics: [build.memory(70)] });
      await rollOut(stage, { readyAfterSeconds: 8 });
      await expectOvershoot(stage, 6, "Rollout", ["maxSurge"]);
    });

    test.for([
      { name: "spike-replayed", behavior: undefined },
      { name: "spike-not-replayed", behavior: {} },
    ])("comes of one spike only without behavior: $name", async ({ name, behavior }) => {
      const stage = await established(name, { load: shared(130), replicas: 2, behavior });
      stage.setLoad(shared(() => (peakOf(stage) === 2 ? 1100 : 130)));
      await eventually(() => expect(peakOf(stage)).toBeGreaterThan(2));
      if (!behavior) await expectOvershoot(stage, 2, "ReplayedSpike", ["behavior"]);
      await stage.recovers(2);
      expect(peakOf(stage) > 6, "went on climbing after the spike").toBe(!behavior);
      expect(stage.alarms()).toEqual(behavior ? [] : ["Overshoot"]);
    });
  });

  // The controller reads a Value and then counts the Ready pods, so those that turn Ready in between multiply it.
  describe("a default rollout on a Value metric", () => {
    test("is quiet, unless the controller really overshoots", async () => {
      const stage = await established("external-value", { load: SIX, metrics: [LATENCY] });
      await rollOut(stage, { readyAfterSeconds: 8 });
      await rolledOut(stage);
      await stage.recovers(6);
      expect(stage.alarms(), `sizes ${sizesOf(stage).join()}`).toEqual(peakOf(stage) >= 1.5 * 6 ? ["Overshoot"] : []);
    });

    test("overshoots where the value trails the pods", async () => {
      const stage = await established("trailing-value", { load: SIX, metrics: [LATENCY] });
      // Until the overshoot, the adapter reports the highest value of its last few reads.
      const reads: number[] = [];
      cluster.metrics.setMetric(stage.namespace, "latency", (all) => {
        reads.push(latency(all));
        return Math.max(...reads.slice(peakOf(stage) < 1.5 * 6 ? -3 : -1));
      });
      await stage.patch("Deployment", "web", { spec: { minReadySeconds: 4 * SYNC_SECONDS } });
      await rollOut(stage, { readyAfterSeconds: 8 });
      await expectOvershoot(stage, 6, "Rollout", ["maxUnavailable: 0"]);
      await stage.recovers(6);
      expect(stage.alarms()).toEqual(["Overshoot"]);
    });
  });

  describe("nothing is reported", () => {
    test("for real growth", async () => {
      const stage = await established("growth", { load: SIX });
      for (const replicas of [9, 13, 18]) {
        stage.setLoad(shared(68 * replicas));
        await stage.recovers(replicas);
      }
      await staysQuiet(stage, 10);
    });

    test("for a real burst, nor while its replicas linger", async () => {
      const stage = await established("burst", { load: SIX });
      stage.setLoad(shared(1230));
      await stage.recovers(18);
      stage.setLoad(SIX);
      await stage.recovers(6);
      expect(stage.alarms()).toEqual([]);
    });

    test("while slow pods damp a scale-up, except that they do", async () => {
      const stage = await established("slow-scale-up", { load: SIX, pods: { readyAfterSeconds: 12 } });
      stage.setLoad(shared(810));
      await stage.passesThrough({
        state: "Healthy",
        reason: "ScalingUp",
        names: [/damp/],
        replicas: { ready: 6, asked: 12, needed: 12 },
      });
      await stage.recovers(12);
      expect(sizesOf(stage)).toEqual([6, 12]);
      expect(stage.alarms()).toEqual([]);
    });

    const hotUntilReady = withStartupSpike(SIX, { cpu: 200 }, (pod) => isNewRevision(pod) && !isReady(pod));
    test.for<Workload & { name: string }>([
      { name: "slow-pods", load: SIX },
      { name: "half-unavailable", load: SIX, rollingUpdate: { maxSurge: 0, maxUnavailable: "50%" } },
      { name: "hot-before-ready", load: hotUntilReady, rollingUpdate: NONE_UNAVAILABLE },
      { name: "flat-memory", load: perPod(0, 68), metrics: [build.memory(70)] },
      { name: "pods-metric", load: SIX, metrics: [REQUESTS_PER_POD], rollingUpdate: NONE_UNAVAILABLE },
      { name: "external-average", load: SIX, metrics: [QUEUE], rollingUpdate: NONE_UNAVAILABLE },
      {
        name: "scale-up-policy",
        load: hotStart(SIX),
        rollingUpdate: NONE_UNAVAILABLE,
        behavior: { scaleUp: { policies: [{ type: "Pods", value: 2, periodSeconds: 60 }] } },
      },
      {
        name: "scale-up-window",
        load: hotStart(SIX),
        rollingUpdate: NONE_UNAVAILABLE,
        behavior: { scaleUp: { stabilizationWindowSeconds: 30 } },
      },
    ])("for a rollout that does not overshoot: $name", async ({ name, ...workload }) => {
      const stage = await established(name, workload);
      await rollOut(stage, { readyAfterSeconds: 8 });
      await rolledOut(stage);
      await staysQuiet(stage, 6);
      expect(peakOf(stage), "an overshoot is by half or more").toBeLessThan(1.5 * 6);
    });
  });
});

test("history and findings survive a restart, and a change made meanwhile has no known author", async () => {
  const [overshot, changed] = [stages.get("start-up-memory")!, stages.get("argo-cd")!];
  const [overshotBefore, historyBefore] = [overshot.status()!, changed.status()!.history];
  await operator.stop("SIGKILL");
  changed.setLoad(shared(400));
  await changed.podsReady(6);
  operator = await cluster.startOperator(FLAGS);

  await changed.recovers(6);
  expect(changed.status()!.history).toMatchObject([...historyBefore, { from: 4, to: 6, by: "Unknown" }]);
  expect(overshotBefore.reason).toBe("Overshoot");
  await eventually(async () => expectGaugesToMatch(await operator.scrape(), overshot, overshotBefore));
  expect(overshot.status()).toEqual(overshotBefore);
});
