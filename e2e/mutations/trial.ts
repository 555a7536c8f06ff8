// Stages the mutants, asks at rest, triples their load, and notes what the pods did and what was said of it.
import assert from "node:assert/strict";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { type Cluster, startCluster } from "../harness/cluster.ts";
import { KUBERNETES_MINOR } from "../harness/control-plane.ts";
import { consistently, eventually } from "../harness/eventually.ts";
import { verticalAutoscaler } from "../harness/manifests.ts";
import { crd, SCALED_OBJECT } from "../scenarios/custom-resources.ts";
import { startAdmission } from "./admission.ts";
import type { Mutant } from "./mutant.ts";
import { type Coping, runsProgram, servingOf } from "./traffic.ts";

const FACTOR = 3;
const SYNC_SECONDS = 3;
const GRACE_SECONDS = 15;
/** Longer than from new pods to their first samples, and from those to the controller's next step. */
const QUIET_MS = 7 * SYNC_SECONDS * 1000;

export interface Outcome {
  /** Over the last grace period: short if mostly so, and followed if always. */
  coping: Coping;
  ready: number;
  troubles: string[];
  /** The other workloads that lost pods under the load. */
  evicted: string[];
  headroom: KubeObject;
  /** Statuses, as `check` or the operator gave them. */
  checkAtRest: KubeObject;
  checkUnderLoad: KubeObject;
  operatorUnderLoad: KubeObject;
}

function startTrialCluster() {
  const gates = `--feature-gates=HPAScaleToZero=true${KUBERNETES_MINOR >= 33 ? ",HPAConfigurableTolerance=true" : ""}`;
  const vpa = crd(verticalAutoscaler() as typeof SCALED_OBJECT);
  vpa.metadata.annotations = { "api-approved.kubernetes.io": "unapproved, for a test" };
  return startCluster({
    periods: { sync: SYNC_SECONDS, downscaleStabilization: 8 },
    graceSeconds: GRACE_SECONDS,
    crds: [crd(SCALED_OBJECT), vpa],
    apiServerFlags: [gates],
    controllerManagerFlags: [gates],
  });
}

/** Waits until no service has had more pods, or more Ready ones, than before for a while. Some never stand still. */
async function growthEnds(mutants: Mutant[]) {
  const most = new Map<string, number>();
  let lastGrowth = Date.now();
  await eventually(
    () => {
      for (const { name, stage } of mutants) {
        const pods = stage.pods();
        for (const [key, { length }] of Object.entries({ [name]: pods, [`${name} Ready`]: servingOf(pods) })) {
          if (length <= (most.get(key) ?? 0)) continue;
          most.set(key, length);
          lastGrowth = Date.now();
        }
      }
      assert(Date.now() - lastGrowth > QUIET_MS, "the pods still grow in number");
    },
    { timeoutMs: 300_000, intervalMs: 500 },
  );
}

/** Looks an item up by its mutant. */
function byMutant(items: KubeObject[]) {
  return ({ name, service }: Mutant) => {
    const identity = (item: KubeObject) => item.metadata ?? item;
    const found = items.find((item) => identity(item).namespace === service.name && identity(item).name === "web");
    assert(found, `there is no answer for ${name}`);
    return found;
  };
}

async function ask(cluster: Cluster, ...args: string[]): Promise<KubeObject[]> {
  const { stdout, stderr } = await cluster.hpaHealth([...args, "--output=json"]);
  assert(stdout, stderr);
  return JSON.parse(stdout).items;
}

const askCheck = async (cluster: Cluster) => byMutant(await ask(cluster, "check", "-A"));

/** With `--fixed-nodes` wherever that is true. */
async function askHeadroom(cluster: Cluster, mutants: Mutant[]) {
  const headroom = (...flags: string[]) => ask(cluster, "headroom", `--factor=${FACTOR}`, ...flags);
  const autoscaled = mutants.flatMap(({ service }) => (service.hasNodeAutoscaler ? `--namespace=${service.name}` : []));
  const fixed = await headroom("-A", "--fixed-nodes");
  return byMutant([...(autoscaled.length > 0 ? await headroom(...autoscaled) : []), ...fixed]);
}

function overall(seen: Coping[]): Coping {
  if (2 * seen.filter((one) => one === "short").length > seen.length) return "short";
  return seen.every((one) => one === "followed") ? "followed" : "strained";
}

function evictedOf(before: KubeObject[], after: KubeObject[]): string[] {
  const remaining = new Set(after.map(({ metadata }) => metadata.uid));
  const gone = before.filter((pod) => !runsProgram(pod) && !remaining.has(pod.metadata.uid));
  return [...new Set(gone.map(({ metadata }) => metadata.labels.app))];
}

async function observe(cluster: Cluster, mutants: Mutant[]): Promise<Map<Mutant, Outcome>> {
  await growthEnds(mutants);
  const [checkAtRest, headroom] = await Promise.all([askCheck(cluster), askHeadroom(cluster, mutants)]);

  const podsAtRest = new Map(mutants.map((mutant) => [mutant, mutant.stage.pods()]));
  for (const mutant of mutants) mutant.factor = FACTOR;
  await growthEnds(mutants);
  const seen = new Map(mutants.map((mutant) => [mutant, [] as Coping[]]));
  await consistently(() => seen.forEach((all, mutant) => all.push(mutant.coping())), GRACE_SECONDS * 1000, 500);
  const checkUnderLoad = await askCheck(cluster);
  const hpaOf = byMutant(await cluster.api.list(pathOf("HorizontalPodAutoscaler")));

  const outcomeOf = (mutant: Mutant): Outcome => ({
    coping: overall(seen.get(mutant)!),
    ready: servingOf(mutant.stage.pods()).length,
    troubles: mutant.troubles(hpaOf(mutant)),
    evicted: evictedOf(podsAtRest.get(mutant)!, mutant.stage.pods()),
    headroom: headroom(mutant),
    checkAtRest: checkAtRest(mutant).status,
    checkUnderLoad: checkUnderLoad(mutant).status,
    operatorUnderLoad: mutant.stage.status()!,
  });
  return new Map(mutants.map((mutant) => [mutant, outcomeOf(mutant)]));
}

export async function runTrial(mutants: Mutant[]) {
  const cluster = await startTrialCluster();
  const admission = await startAdmission(cluster.api, cluster.tls);
  const end = new AbortController();
  try {
    const items = mutants.flatMap(({ service }) => [...service.nodes, ...service.clusterObjects]);
    await cluster.kubectl(
      ["create", "--validate=false", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );
    await Promise.all(mutants.map((mutant) => mutant.start(cluster)));
    for (const mutant of mutants) void mutant.runControllers(end.signal);
    await cluster.startOperator();
    return await observe(cluster, mutants);
  } finally {
    end.abort();
    admission.close();
    await cluster.stop();
  }
}
