// Asks `headroom`, makes the day really come, and compares what broke with what was foretold.
import assert from "node:assert/strict";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { isReady } from "./harness/kubelet.ts";
import * as build from "./harness/manifests.ts";
import { HOSTNAME, loseNodes, node, ZONE } from "./harness/nodes.ts";

let cluster: Cluster;

beforeAll(async () => {
  const periods = { cpuInitialization: 1, initialReadinessDelay: 1, downscaleStabilization: 4 };
  cluster = await startCluster({
    install: false,
    metricsApis: ["resource"],
    users: ["viewer"],
    periods,
    graceSeconds: 2,
  });
});
afterAll(() => cluster?.stop());

interface App {
  /** Its load fills this many pods to their target. */
  pods: number;
  min?: number;
  max?: number;
  podSpec?: object;
}

/** Each pod requests one core, and aims at half of it. Returns a function that multiplies all loads. */
async function stage(namespace: string, apps: Record<string, App>, ...others: KubeObject[]) {
  let factor = 1;
  await cluster.api.apply(build.namespace(namespace));
  cluster.metrics.setLoad(namespace, (pod, pods) => {
    const { app } = pod.metadata.labels;
    const sharing = pods.filter((other) => other.metadata.labels.app === app && isReady(other)).length;
    return { web: { cpu: isReady(pod) ? (factor * 500 * apps[app]!.pods) / sharing : 0 } };
  });
  for (const [name, { pods, podSpec }] of Object.entries(apps)) {
    const containers = [build.container("web", { cpu: "1" })];
    await cluster.api.apply(
      build.inNamespace(namespace, build.deployment({ name, replicas: pods, containers, podSpec })),
    );
  }
  const ready = Object.fromEntries(Object.entries(apps).map(([name, { pods }]) => [name, pods]));
  await eventually(() => expect(readyIn(namespace)).toEqual(ready));
  const hpas = Object.entries(apps).map(([name, { pods, min = pods, max = 20 }]) =>
    build.hpa({ name, min, max, target: { name }, metrics: [build.cpu(50)] }),
  );
  for (const object of [...hpas, ...others]) await cluster.api.apply(build.inNamespace(namespace, object));
  await eventually(async () => {
    for (const { status } of await cluster.api.list(pathOf("ResourceQuota", namespace))) assert(status.used);
    const { items } = await json("headroom", "-n", namespace);
    expect(Object.fromEntries(items.map(({ name, needed }: KubeObject) => [name, needed]))).toEqual(ready);
  }, SLOWLY);
  return (to: number) => void (factor = to);
}

const SLOWLY = { timeoutMs: 150_000, intervalMs: 2000 };

function readyIn(namespace: string) {
  const counts: Record<string, number> = {};
  for (const { metadata } of cluster.kubelet.pods(namespace).filter(isReady)) {
    counts[metadata.labels.app] = (counts[metadata.labels.app] ?? 0) + 1;
  }
  return counts;
}

async function json(...args: string[]) {
  const { stdout, stderr, code } = await cluster.hpaHealth([...args, "-o", "json"]);
  assert(stdout, stderr);
  return { ...JSON.parse(stdout), code };
}

const byName = (items: KubeObject[], pick: (item: KubeObject) => unknown) =>
  Object.fromEntries(items.map((item) => [item.name ?? item.metadata.name, pick(item)]));

/** The reason of each HPA that `check` finds at fault. */
async function faultsIn(namespace: string) {
  const { items } = await json("check", "-n", namespace);
  const broken = items.filter(({ status }: KubeObject) => status.state === "Failing" || status.state === "Degraded");
  return byName(broken, ({ status }) => status.reason);
}

test.concurrent("what breaks under three times the load was foretold, and the patches mend it", async () => {
  await cluster.api.create(
    node("small", { pool: "small" }, { cpu: "5" }, { taints: [{ key: "small", effect: "NoSchedule" }] }),
  );
  const small = { nodeSelector: { pool: "small" }, tolerations: [{ key: "small", operator: "Exists" }] };
  const large = { nodeSelector: { "kubernetes.io/os": "linux" } };
  const [loadShop, loadTeam] = await Promise.all([
    stage("shop", {
      roomy: { pods: 2, podSpec: large },
      capped: { pods: 2, max: 4, podSpec: large },
      pinned: { pods: 2, max: 2, podSpec: large },
      "small-a": { pods: 2, podSpec: small },
      "small-b": { pods: 2, podSpec: small },
    }),
    stage(
      "team",
      { cart: { pods: 2, podSpec: large }, search: { pods: 2, podSpec: large } },
      build.quota({ "requests.cpu": "5" }),
    ),
  ]);

  const ask = ["headroom", "-n", "shop,team", "--factor", "3"];
  const foretold = await json(...ask, "--fixed-nodes");
  expect(foretold.code).toBe(1);
  expect(
    byName(foretold.items, ({ holds, needed, reachable, limit }) => [holds, needed, reachable, limit.kind]),
  ).toEqual({
    roomy: [true, 6, 20, "MaxReplicas"],
    capped: [false, 6, 4, "MaxReplicas"],
    pinned: [false, 6, 2, "MaxReplicas"],
    "small-a": [false, 6, 3, "Nodes"],
    "small-b": [false, 6, 3, "Nodes"],
    cart: [false, 6, 3, "Quota"],
    search: [false, 6, 3, "Quota"],
  });
  expect(foretold.shortages).toMatchObject([
    {
      kind: "Quota",
      namespace: "team",
      name: "compute",
      resource: "requests.cpu",
      short: "7",
      hpas: ["team/cart", "team/search"],
    },
    { kind: "Nodes", name: "pool=small", resource: "cpu", short: "7", hpas: ["shop/small-a", "shop/small-b"] },
  ]);
  const text = (await cluster.hpaHealth(ask)).stdout;
  expect(text).toMatch(/^shop\/small-a +unknown +2 +6 +3 +1\.5 +Nodes pool=small$/m);
  expect(text).toContain("quota team/compute lacks 7 cores, for these 2 HPAs: team/cart and team/search");

  for (const setLoad of [loadShop, loadTeam]) setLoad(3);
  await eventually(async () => {
    expect(readyIn("shop")).toMatchObject({ roomy: 6, capped: 4, pinned: 2 });
    expect(await faultsIn("shop")).toMatchObject({
      capped: "CappedAtMax",
      "small-a": "PodsUnschedulable",
      "small-b": "PodsUnschedulable",
    });
    expect(await faultsIn("team")).toEqual({ cart: "PodCreationRefused", search: "PodCreationRefused" });
    const { stdout } = await cluster.hpaHealth(["check", "-n", "shop,team"]);
    expect(stdout).toMatch(/^Healthy +shop\/roomy/m);
    expect(stdout).toMatch(
      /2 HPAs: PodsUnschedulable \(shop\/small-a, shop\/small-b\)\n +\d+ pods cannot be scheduled/,
    );
    expect(stdout).toMatch(
      /2 HPAs: PodCreationRefused \(team\/cart, team\/search\)\n +quota "compute" is too small for the 7 pods/,
    );
    expect(stdout.match(/patch resourcequota\/compute.*/g)).toEqual([expect.stringContaining('{"requests.cpu":"12"}')]);
  }, SLOWLY);

  await cluster.api.create(
    node(
      "added",
      { pool: "small" },
      { cpu: foretold.shortages[1].short },
      { taints: [{ key: "small", effect: "NoSchedule" }] },
    ),
  );
  for (const { namespace, patch } of [...foretold.items, ...foretold.shortages]) {
    if (patch)
      await cluster.kubectl(["-n", namespace, "patch", patch.kind, patch.name, "--type", patch.type, "-p", patch.body]);
  }
  await eventually(async () => {
    // A ReplicaSet that was refused backs off for minutes, unless it is touched.
    await cluster.kubectl(["-n", "team", "annotate", "replicasets", "--all", "--overwrite", `touched=${Date.now()}`]);
    expect({ ...readyIn("shop"), ...readyIn("team") }).toEqual(byName(foretold.items, ({ needed }) => needed));
  }, SLOWLY);
});

test.concurrent("what breaks when a zone is lost was foretold", async () => {
  for (const zone of ["a", "b", "c"]) {
    await cluster.api.create(node(`zone-${zone}`, { pool: "zoned", [ZONE]: zone }, { cpu: "32" }));
  }
  const nodeSelector = { pool: "zoned" };
  const of = (app: string) => ({ labelSelector: { matchLabels: { app } } });
  const spread = (app: string, rest = {}) => ({
    nodeSelector,
    topologySpreadConstraints: [
      { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", ...of(app), ...rest },
    ],
  });
  const apart = (app: string, topologyKey: string) => ({
    nodeSelector,
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, ...of(app) }] } },
  });
  await stage("zoned", {
    free: { pods: 3, podSpec: { nodeSelector } },
    spread: { pods: 6, podSpec: spread("spread") },
    honoring: { pods: 6, podSpec: spread("honoring", { nodeTaintsPolicy: "Honor" }) },
    "per-zone": { pods: 3, podSpec: apart("per-zone", ZONE) },
    "per-node": { pods: 3, podSpec: apart("per-node", HOSTNAME) },
  });

  const { items } = await json("headroom", "-n", "zoned", "--lose", ZONE, "--fixed-nodes");
  expect(byName(items, ({ holds }) => holds)).toEqual({
    free: true,
    honoring: true,
    spread: false,
    "per-zone": false,
    "per-node": false,
  });
  expect(byName(items, ({ message }) => message).spread).toContain("nodeTaintsPolicy: Honor");
  // New nodes would help only the one that wants a node for each pod.
  const growing = await json("headroom", "-n", "zoned", "--lose", `${ZONE}=a`);
  expect(byName(growing.items, ({ holds }) => holds)).toMatchObject({
    spread: false,
    "per-zone": false,
    "per-node": null,
  });

  await loseNodes(cluster.api, `${ZONE}=a`);
  const broken = items.filter(({ holds }: KubeObject) => !holds);
  await eventually(async () => {
    expect(await faultsIn("zoned")).toEqual(byName(broken, () => "PodsUnschedulable"));
    expect(readyIn("zoned")).toEqual(byName(items, ({ needed, reachable }) => Math.min(needed, reachable)));
  }, SLOWLY);
  expect(readyIn("zoned").spread).toBe(4);
});

test.concurrent("with the view role it answers for maxima and quotas, and says what it could not read", async () => {
  const podSpec = { nodeSelector: { "kubernetes.io/os": "linux" } };
  await stage("viewed", { web: { pods: 2, podSpec } }, build.quota({ pods: "5" }));
  await cluster.kubectl(["-n", "viewed", "create", "rolebinding", "view", "--clusterrole=view", "--user=viewer"]);
  const kubeconfig = cluster.writeKubeconfig({ token: cluster.tokens.viewer }, { namespace: "viewed" });

  const tripled = await eventually(async () => {
    const result = await cluster.hpaHealth(["headroom", "--factor", "3"], { kubeconfig });
    expect(result.stdout).toContain("quota viewed/compute lacks 1 pod, for this HPA");
    return result;
  }, SLOWLY);
  expect(tripled.code).toBe(1);
  expect(tripled.stdout).toMatch(
    /Note: Only maxReplicas and quotas were checked, since hpa-health could not read Nodes/,
  );
  const doubled = await cluster.hpaHealth(["headroom", "--factor", "2"], { kubeconfig });
  expect(doubled).toMatchObject({ code: 2, stdout: expect.stringMatching(/viewed\/web +unknown +2 +4 +≤5/) });

  const wrong = await cluster.hpaHealth(["headroom", "-n", "viewed", "--lose", "kubernetes.io/os=plan9"]);
  expect(wrong).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("its values are linux") });
});
