// Pods that the controller counts and the replica count does not govern, each beside its harmless look-alike.
import assert from "node:assert/strict";
import { type KubeObject, pathOf, pathOfObject } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { perPod, shared } from "../harness/load.ts";
import * as build from "../harness/manifests.ts";
import { ROLLOUT } from "./custom-resources.ts";
import { FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";

type Kind = typeof ROLLOUT;

/** The pods that each ReplicaSet has for a replica count, by its hash. */
type Sizes = (replicas: number, spec: KubeObject) => Record<string, number>;

/** A controller that keeps several ReplicaSets, and publishes a selector that takes them all unless the spec has one. */
export const runVersions = (kind: Kind, hashLabel: string, sizes: Sizes) => async (stage: Stage) => {
  const { api } = stage.cluster;
  const reconcile = async (object: KubeObject) => {
    const { namespace, name, uid } = object.metadata;
    const { replicas, template, publishedSelector = "app=web" } = object.spec;
    const ownerReferences = [{ ...kind, name, uid, controller: true }];
    const sets = Object.entries(sizes(replicas, object.spec));
    for (const [hash, size] of sets) {
      const labels = { app: "web", [hashLabel]: hash };
      const set = build.replicaSet({ replicas: size, labels, containers: template.spec.containers });
      await api.apply({ ...set, metadata: { namespace, name: `${name}-${hash}`, ownerReferences } });
    }
    const status = { replicas: sets.reduce((total, [, size]) => total + size, 0), selector: publishedSelector };
    await api.patch(`${pathOfObject(object)}/status`, { status });
  };
  let queue = Promise.resolve();
  api.watch(pathOf(kind.kind, stage.namespace, undefined, kind.apiVersion), (object, deleted) => {
    // The last pass may be cut off by the end of the cluster; any other failure shows as pods that never come.
    if (!deleted) queue = queue.then(() => reconcile(object)).catch(() => {});
  });
  await stage.podsExist(2);
};

export const editSpec = (kind: Kind, spec: object) => (stage: Stage) =>
  stage.cluster.api.patch(pathOf(kind.kind, stage.namespace, "web", kind.apiVersion), { spec });

const CONTAINERS = [build.container("web", { cpu: "100m", memory: "100Mi" })];
const rollout = (replicas: number) =>
  build.workload(ROLLOUT.apiVersion, ROLLOUT.kind, { replicas, containers: CONTAINERS });

/** The stable version stays at the replica count, and a canary at a weight of 65% comes on top. */
async function pauseAtCanaryStep(stage: Stage) {
  const sizes: Sizes = (replicas, { weight = 0 }) => ({ stable: replicas, next: Math.ceil(weight * replicas) });
  await runVersions(ROLLOUT, "rollouts-pod-template-hash", sizes)(stage);
  // Creation times are whole seconds, and the canary has to be the newer.
  const born = Math.min(...stage.pods().map(({ metadata }) => Date.parse(metadata.creationTimestamp)));
  await eventually(() => assert(Date.now() > born + 1000));
  await editSpec(ROLLOUT, { weight: 0.65 })(stage);
}

const LONG_GRACE = { terminationGracePeriodSeconds: 3600 };

/** Pods that have been told to stop and stay Ready. */
const drain = (count: number) => async (stage: Stage) => {
  const running = stage.pods().slice(0, count);
  for (const pod of running) await stage.cluster.kubelet.setBehavior(pod, { drainSeconds: 3600 });
  for (const { metadata } of running) await stage.delete("Pod", metadata.name);
};

async function finishDraining(stage: Stage) {
  const draining = stage.pods().filter(({ metadata }) => metadata.deletionTimestamp);
  for (const pod of draining) await stage.cluster.kubelet.setBehavior(pod, {});
}

export const AGREEMENT: Scenario[] = [
  {
    name: "paused-canary",
    objects: [rollout(3), build.hpa({ max: 7, target: ROLLOUT, metrics: [build.memory(60)] })],
    load: perPod(0, 42),
    prepare: pauseAtCanaryStep,
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "ExtraPodsCounted",
      names: ['5 canary pods of ReplicaSet "web-next"', "asks for 7 replicas; without them it would ask for 5"],
      fixNames: ["Promote or abort"],
    },
    fix: editSpec(ROLLOUT, { weight: 0 }),
    // Three pods at 70% of the target round up to three.
    recoversTo: 3,
  },
  {
    name: "canary-shares-load",
    objects: [rollout(4), build.hpa({ target: ROLLOUT })],
    load: shared(260),
    prepare: pauseAtCanaryStep,
    hpaShows: "DesiredWithinRange",
    expected: { state: "Healthy", replicas: { ready: 7, asked: 4 } },
  },
  {
    name: "draining-under-value",
    objects: [
      build.deployment({ replicas: 9, podSpec: LONG_GRACE }),
      build.hpa({ min: 1, metrics: [build.externalMetric("latency", build.value("10"))] }),
    ],
    metrics: { latency: 5 },
    async prepare(stage) {
      await drain(9)(stage);
      await stage.patch("Deployment", "web", { spec: { replicas: 1 } });
      await stage.podsReady(1);
    },
    expected: {
      state: "Degraded",
      reason: "ExtraPodsCounted",
      names: ["9 Terminating pods", "asks for 9 replicas; without them it would ask for 5"],
      fixNames: ["readiness probe"],
      replicas: { asked: 9, needed: undefined },
    },
    fix: finishDraining,
    recoversTo: 1,
  },
  {
    name: "draining-under-cpu",
    objects: [build.deployment({ replicas: 4, podSpec: LONG_GRACE }), build.hpa()],
    prepare: drain(1),
    expected: FOLLOWS_LOAD,
  },
];
