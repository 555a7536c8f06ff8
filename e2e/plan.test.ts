// `plan` against a real cluster, and what it foretells against the real controller.
import assert from "node:assert/strict";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseMilli } from "../src/common/quantity.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { isReady } from "./harness/kubelet.ts";
import { shared } from "./harness/load.ts";
import * as build from "./harness/manifests.ts";
import { type Stage, stage } from "./scenarios/stage.ts";
import { FLAGS, fileWith, pastFlag } from "./tuning/commands.ts";
import { watchFor } from "./tuning/watch.ts";

const PERIOD_MS = 20_000;
/**
 * In cores. Ten pods of 100m bear it for half of the time, and the four of 500m on the floor always do. It passes one
 * core between two syncs of the replay, which would otherwise count those moments to one side.
 */
const wave = (ms: number) => 1 + 0.5 * Math.sin((2 * Math.PI * (ms + 1000)) / PERIOD_MS);

const workload = (cpu: string) => build.deployment({ replicas: 4, containers: [build.container("web", { cpu })] });
const autoscaler = (options: build.HpaOptions = {}) => build.hpa({ min: 4, max: 10, ...options });
const withoutReplicas = (object: KubeObject) => ({ ...object, spec: { ...object.spec, replicas: undefined } });

let cluster: Cluster;
let past: string;
beforeAll(async () => {
  cluster = await startCluster({
    install: false,
    periods: { sync: 2, downscaleStabilization: 60 },
    sampling: "instant",
  });
  past = pastFlag(cluster, wave, 1000, 1 / 24);
});
afterAll(() => cluster?.stop());

const start = (name: string, objects: KubeObject[]) =>
  stage(cluster, {
    name,
    objects,
    load: shared(() => 1000 * wave(Date.now())),
    prepare: (s) => s.podsReady(4),
    story: (s) => s.hpaShows("ScalingActive=True"),
    expected: { state: "Healthy" },
  });

async function planOf({ namespace }: Stage, ...objects: object[]) {
  const file = fileWith(cluster, "app.yaml", manifestsOf(...objects));
  const { code, stdout, stderr } = await cluster.hpaHealth(["plan", `-n=${namespace}`, past, ...FLAGS, "-f", file]);
  assert(stdout, stderr);
  return { code, file, ...JSON.parse(stdout) };
}

const readyCores = (s: Stage) =>
  s
    .pods()
    .filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp)
    .map(({ spec }) => Number(parseMilli(spec.containers[0].resources.requests.cpu)) / 1000);

/** The share of two waves in which the Ready pods had more load than they request. */
async function watchOverload(s: Stage) {
  let overloadedMs = 0;
  await watchFor(2 * PERIOD_MS, (_, sinceMs) => {
    if (wave(Date.now()) > readyCores(s).reduce((sum, cores) => sum + cores, 0)) overloadedMs += sinceMs;
  });
  return overloadedMs / (2 * PERIOD_MS);
}

test.concurrent("the overload that it foretells comes with the change, and not without it", async () => {
  const objects = [workload("500m"), autoscaler()];
  const [changed, unchanged] = await Promise.all([start("changed", objects), start("unchanged", objects)]);
  const { code, file, items } = await planOf(changed, withoutReplicas(workload("100m")), autoscaler());
  expect({ code, items }).toMatchObject({
    code: 1,
    items: [{ verdict: "Harmful", changes: ["cpu request 500m → 100m"] }],
  });

  await changed.kubectl("apply", "-f", file);
  await eventually(() => assert.deepEqual(readyCores(changed), Array(10).fill(0.1)));
  const [withChange, without] = await Promise.all([watchOverload(changed), watchOverload(unchanged)]);
  const [{ before, after, hours }] = items;
  console.log({ foretold: after.hoursAboveCeiling / hours, withChange, without });
  expect(withChange).toBeGreaterThan(0.3);
  expect(Math.abs(after.hoursAboveCeiling / hours - withChange)).toBeLessThan(0.1);
  expect([before.hoursAboveCeiling, without]).toEqual([0, 0]);
});

test.concurrent(
  "without --base it compares the files with the cluster, and keeps what only the cluster has",
  async () => {
    const defaults = {
      apiVersion: "v1",
      kind: "LimitRange",
      metadata: { name: "defaults" },
      spec: { limits: [{ type: "Container", defaultRequest: { cpu: "50m" } }] },
    };
    const containers = [build.container("web", { cpu: "0.5" }), build.container("proxy")];
    const withProxy = build.deployment({ replicas: 4, containers });
    const behavior = { scaleDown: { stabilizationWindowSeconds: 30 } };
    const s = await start("live", [defaults, build.quota({ pods: "12" }), withProxy, autoscaler({ behavior })]);
    await eventually(async () => assert(Number((await s.get("ResourceQuota", "compute")).status.used.pods) >= 4));

    const [same, alone, lower, tighter, renamed] = await Promise.all([
      planOf(s, withProxy, autoscaler({ behavior })),
      planOf(s, autoscaler({ behavior, min: 1, max: 2 })),
      planOf(s, withProxy, autoscaler({ behavior, max: 9 })),
      planOf(s, withProxy, autoscaler({ behavior }), build.quota({ pods: "2" })),
      planOf(s, withProxy, autoscaler({ behavior, name: "frontend" })),
    ]);
    expect(same).toMatchObject({ code: 0, context: expect.any(String), items: [], unchanged: 1 });
    expect(alone).toMatchObject({ code: 1, items: [{ changes: ["minReplicas 4 → 1", "maxReplicas 10 → 2"] }] });
    // The proxy's request comes from the cluster's LimitRange, so only the hour of history stands in the way.
    expect(lower.items).toMatchObject([
      { changes: ["maxReplicas 10 → 9"], reasons: [{ message: expect.stringContaining("of known load") }] },
    ]);
    expect(tighter.items).toMatchObject([{ verdict: "Harmful", changes: ['quota "compute" pods 12 → 2'] }]);
    expect(renamed.items).toMatchObject([{ name: "frontend", changes: ['renamed from "web"'] }]);
  },
);
