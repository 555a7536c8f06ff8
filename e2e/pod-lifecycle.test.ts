// Pods that die, drain and lose their node, under samples as ragged as real ones. All periods are the default ones at
// the cluster's pace, so the seconds here are those of a real cluster.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { isReady, type PodBehavior } from "./harness/kubelet.ts";
import { perPod, shared } from "./harness/load.ts";
import * as build from "./harness/manifests.ts";
import { apiServicePath } from "./harness/metrics-apis.ts";
import { HOSTNAME } from "./harness/nodes.ts";
import { paceOf } from "./harness/pace.ts";
import { Recorder } from "./harness/recorder.ts";
import { type Expectation, isAlarm } from "./scenarios/expectation.ts";
import type { Scenario } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const SYNC_SECONDS = 2;
const pace = paceOf(SYNC_SECONDS);
const paced = (realSeconds: number) => Math.round(pace(realSeconds) / 1000);
const GRACE = 180;

let cluster: Cluster;
let pods: Recorder;

beforeAll(async () => {
  const periods = { sync: SYNC_SECONDS, downscaleStabilization: paced(300) };
  cluster = await startCluster({ periods, graceSeconds: paced(GRACE), sampling: "ragged" });
  pods = new Recorder(cluster.api, "Pod");
  await cluster.startOperator([`--clear-after=${paced(60)}s`]);
});
afterAll(() => cluster?.stop());

type SetUp = Pick<Scenario, "load" | "prepare"> & build.WorkloadOptions;

/** Stages two sound pods at 60% of their request, and waits until they are Healthy. */
async function start(name: string, { load = perPod(60), prepare, ...workload }: SetUp = {}) {
  const objects = [build.deployment(workload), build.hpa()];
  const expected = { state: "Healthy" } as const;
  const stage = new Stage(cluster, { name, objects, load, prepare, expected, hpaShows: "ValidMetricFound" });
  await stage.play();
  await stage.settles();
  return stage;
}

const staysQuiet = (stage: Stage) =>
  consistently(() => expect(stage.alarms(), stage.timeline()).toEqual([]), pace(GRACE + 60));

/** It is reported, and then stays so without a break or another reason, also for `check`. */
async function staysReported(stage: Stage, expected: Omit<Expectation, "state">) {
  const verdicts = () => stage.statuses().map((status) => (isAlarm(status) ? status.reason : status.state));
  await eventually(() => expect(verdicts(), stage.timeline()).toContain(expected.reason));
  await stage.reaches({ state: "Failing", ...expected });
  const from = verdicts().indexOf(expected.reason);
  await consistently(
    () => expect(new Set(verdicts().slice(from)), stage.timeline()).toEqual(new Set([expected.reason])),
    pace(GRACE),
  );
  const { code, stdout } = await cluster.hpaHealth(["check", "-n", stage.namespace]);
  expect([code, stdout]).toEqual([1, expect.stringContaining(expected.reason!)]);
}

const restartsOf = ({ status }: KubeObject): number => status.containerStatuses?.[0].restartCount ?? 0;

describe.concurrent("pods", () => {
  test.for([
    { name: "oom-after-20", of: "memory", after: 20, names: ["OOMKilled"] },
    { name: "oom-after-100", of: "memory", after: 100, names: ["OOMKilled"] },
    { name: "liveness-after-20", of: "liveness", after: 20, names: [/liveness probe/i] },
    { name: "liveness-after-100", of: "liveness", after: 100, names: [/liveness probe/i] },
  ] as const)(
    "that are Ready between their kills are reported until a fix: $name",
    async ({ name, of, after, names }) => {
      const stage = await start(name);
      await stage.edit(build.deployment({ pods: { crashes: { of, afterSeconds: paced(after) } } }));
      await staysReported(stage, { reason: "PodsRestarting", names: [...names], omits: ["Completed"] });
      const versions = stage.pods().flatMap(({ metadata }) => pods.versions(name, metadata.name));
      expect(versions.some((pod) => isReady(pod) && restartsOf(pod) >= 2)).toBe(true);

      await stage.edit(build.deployment());
      await stage.reaches({ state: "Healthy" });
    },
  );

  test("that were killed once are quiet", async () => {
    const stage = await start("killed-once");
    const [pod] = stage.pods();
    await cluster.kubelet.setBehavior(pod!, { crashes: { of: "memory", afterSeconds: paced(60) } });
    await eventually(() => expect(stage.pods().map(restartsOf)).toContain(1));
    await cluster.kubelet.setBehavior(pod!, {});
    await staysQuiet(stage);
    expect(new Set(stage.pods().map(restartsOf))).toEqual(new Set([0, 1]));
  });

  test("whose sidecar crashes keep a sample without it, and the sidecar is named", async () => {
    const podSpec = { initContainers: [{ ...build.container("proxy", { cpu: "10m" }), restartPolicy: "Always" }] };
    const stage = await start("crashing-sidecar", { podSpec });
    await stage.setPods({ crashes: { container: "proxy", of: "error", afterSeconds: paced(20) } });
    await staysReported(stage, { reason: "PodsRestarting", names: ['"proxy"'] });
    await eventually(async () => {
      const samples = await cluster.api.list(`/apis/metrics.k8s.io/v1beta1/namespaces/${stage.namespace}/pods`);
      expect(samples).toMatchObject([{ containers: [{ name: "web" }] }, { containers: [{ name: "web" }] }]);
    });
  });

  test.for([
    { name: "evicted-cleanly", exitCode: 0, phase: "Succeeded" },
    { name: "evicted-by-force", exitCode: 137, phase: "Failed" },
  ])("that are evicted each minute are reported: $name", async ({ name, exitCode, phase }) => {
    const stage = await start(name);
    await stage.edit(build.deployment({ pods: { evictedAfterSeconds: paced(60), exitCode } }));
    await staysReported(stage, { reason: "PodsRestarting", names: ["evicted", "EmptyDir"] });
    expect(stage.pods().map(({ status }) => status.phase)).toContain(phase);
    await stage.delete("Deployment", "web");
  });

  test("that are evicted once are quiet", async () => {
    const stage = await start("evicted-once");
    await stage.setPods({ evictedAfterSeconds: 0 });
    await staysQuiet(stage);
    await stage.recovers(2);
  });

  test.for<{ name: string; behavior: PodBehavior; phase: string }>([
    { name: "drains", behavior: { drainSeconds: paced(25) }, phase: "Succeeded" },
    { name: "killed-at-the-end", behavior: { drainSeconds: paced(60) }, phase: "Failed" },
  ])("that are Terminating through a rollout are quiet: $name", async ({ name, behavior, phase }) => {
    const workload = { pods: behavior, podSpec: { terminationGracePeriodSeconds: paced(30) } };
    const stage = await start(name, workload);
    const old: string = stage.pods()[0]!.metadata.name;
    await stage.edit(build.deployment({ ...workload, annotations: { revision: "2" } }));
    await staysQuiet(stage);
    const terminating = pods.versions(name, old).filter(({ metadata }) => metadata.deletionTimestamp);
    expect([...new Set(terminating.map(({ status }) => status.phase))]).toEqual(["Running", phase]);
    expect(stage.pods().map(({ metadata }) => metadata.name)).not.toContain(old);
  });

  test("that are as new as their HPA warm up until their first samples", async () => {
    const expected = { state: "Healthy" } as const;
    const stage = new Stage(cluster, { name: "cold-start", objects: [], load: perPod(60), expected });
    await stage.play();
    for (const object of [build.deployment(), build.hpa()]) await stage.create(object);
    await stage.passesThrough({ state: "Pending", reason: "WarmingUp", replicas: { ready: 2 } });
    await stage.recovers(2);
    expect(stage.alarms()).toEqual([]);
  });

  test.for([
    { name: "prompt-growth", readyAfterSeconds: 0 },
    { name: "slow-growth", readyAfterSeconds: paced(45) },
  ])("that share a growing load are quiet: $name", async ({ name, readyAfterSeconds }) => {
    const stage = await start(name, { load: shared(120), pods: { readyAfterSeconds }, prepare: (s) => s.podsReady(2) });
    stage.setLoad(shared(260));
    await staysQuiet(stage);
    await stage.recovers(4);
  });
});

describe.concurrent("a kubelet", () => {
  /** Two old, probed pods on a node that takes no others. */
  async function onOwnNode(name: string) {
    await cluster.kubelet.addNode(name, { taints: [{ key: name, effect: "NoSchedule" }] });
    const podSpec = { nodeSelector: { [HOSTNAME]: name }, tolerations: [{ key: name, operator: "Exists" }] };
    return start(name, { podSpec, pods: { readyAfterSeconds: 1, startedSecondsAgo: 3600 } });
  }

  test("that stops is named, and its pods are never said to be starting", async () => {
    const stage = await onOwnNode("stopped");
    const before = stage.statuses().length;
    await cluster.kubelet.stopNode("stopped");
    await staysReported(stage, { reason: "NoReadyPods", names: ['node "stopped"'] });
    expect(JSON.stringify(stage.statuses().slice(before))).not.toMatch(/starting|too new/);
    await cluster.kubelet.restartNode("stopped");
    await stage.recovers(2);
  });

  test("that restarts is quiet, although its pods turn Ready anew", async () => {
    const stage = await onOwnNode("restarted");
    await cluster.kubelet.restartNode("restarted");
    await staysQuiet(stage);
    await stage.recovers(2);
    const readiness = pods.versions(stage.namespace, stage.pods()[0]!.metadata.name).map(isReady);
    expect(readiness.slice(readiness.indexOf(true))).toContain(false);
  });
});

test("a restart of metrics-server is an outage of its API, and is never blamed on the pods", async () => {
  const stage = await start("metrics-restart");
  const restart = cluster.metrics.restartMetricsServer();
  await eventually(async () => {
    const { status } = await cluster.api.get(apiServicePath("resource"));
    expect(status.conditions).toMatchObject([{ reason: "MissingEndpoints" }]);
  });
  await restart;
  stage.setLoad(shared(260));
  await stage.recovers(4);
  expect(
    stage.alarms().filter((reason) => reason !== "MetricsAPIUnavailable"),
    stage.timeline(),
  ).toEqual([]);
});
