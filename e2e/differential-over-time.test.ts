// The closed loop of simulation/ against the real controller, on seeded random loads and behaviors.
// For more, or others: make e2e DIFFERENTIAL_RUNS=60 DIFFERENTIAL_SEED=7
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS } from "../src/autoscaling/controller.ts";
import { projectHpa } from "../src/cluster/project/hpa.ts";
import { projectTemplate } from "../src/cluster/project/pod-spec.ts";
import { replay } from "../src/simulation/replay.ts";
import { replayOf } from "../src/tuning/model/input.ts";
import { Simulation } from "../test/simulation/oracle/simulation.ts";
import { randomFrom } from "../test/simulation/random.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { shareOf } from "./harness/load.ts";
import * as build from "./harness/manifests.ts";
import { Recorder } from "./harness/recorder.ts";
import { stage } from "./scenarios/stage.ts";

const RUNS = Number(process.env.DIFFERENTIAL_RUNS ?? 24);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const PERIODS = { sync: 3, downscaleStabilization: 20 };
const DURATION_MS = 120_000;
const SAMPLE_WINDOW_MS = 1000;

function aRun(index: number) {
  const { between, integer, pick } = randomFrom(`${SEED} ${index}`);
  const aPolicy = () =>
    pick([
      { type: "Pods", value: integer(1, 3), periodSeconds: pick([5, 10, 20]) },
      { type: "Percent", value: pick([20, 50, 100]), periodSeconds: pick([5, 10, 20]) },
    ]);
  const rules = (windows: number[]) => ({
    stabilizationWindowSeconds: pick(windows),
    selectPolicy: pick(["Max", "Max", "Min"]),
    policies: Array.from({ length: integer(1, 2) }, aPolicy),
  });
  const isExternal = index % 4 === 3;
  const hpa = build.hpa({
    min: integer(1, 3),
    max: integer(8, 14),
    metrics: [isExternal ? build.externalMetric("load", build.averageValue("350m")) : build.cpu(70)],
    behavior: index % 3 === 0 ? undefined : { scaleUp: rules([0, 0, 5, 10]), scaleDown: rules([0, 10, 25]) },
  });
  const limit = pick([undefined, 600, 1000]);
  const startup = pick([0, 4, 7]);
  const containers = [build.container("web", { cpu: "500m" }, limit ? { cpu: `${limit}m` } : {})];
  const deployment = build.deployment({ replicas: 4, containers, pods: { readyAfterSeconds: startup } });

  // Levels that last 10 to 30 seconds, joined by a step or by a ramp.
  let end = 0;
  const legs = Array.from({ length: 13 }, () => ({
    start: end,
    end: (end += between(10_000, 30_000)),
    level: between(400, 4000),
    ramps: pick([true, false]),
  }));
  const loadAt = (elapsedMs: number) => {
    const nth = Math.max(
      0,
      legs.findLastIndex(({ start }) => start <= elapsedMs),
    );
    const { start, end: until, level, ramps } = legs[nth]!;
    const before = legs[nth - 1]?.level ?? level;
    return ramps ? before + (level - before) * Math.min(1, (elapsedMs - start) / (until - start)) : level;
  };
  return { namespace: `run-${index}`, hpa, deployment, limit, startup, loadAt, syncs: [] as number[] };
}

const ALL = Array.from({ length: RUNS }, (_, index) => aRun(index));
type Run = (typeof ALL)[number];

let cluster: Cluster;
let hpas: Recorder;
/** By namespace: when the Deployment was seen at each size. */
const sizes = new Map<string, { at: number; replicas: number }[]>(ALL.map(({ namespace }) => [namespace, []]));

/** Only the controller reads the metrics here, so each read marks one of its syncs. The load starts at the first. */
function loadNow({ syncs, loadAt }: Run) {
  const now = Date.now();
  if (now - (syncs.at(-1) ?? 0) > SAMPLE_WINDOW_MS) syncs.push(now);
  return loadAt(now - syncs[0]!);
}

beforeAll(async () => {
  cluster = await startCluster({ install: false, periods: PERIODS, sampling: "instant" });
  hpas = new Recorder(cluster.api, "HorizontalPodAutoscaler");
  cluster.api.watch("/apis/apps/v1/deployments", ({ metadata, spec }) =>
    sizes.get(metadata.namespace)?.push({ at: Date.now(), replicas: spec.replicas }),
  );
  await Promise.all(
    ALL.map((run) =>
      stage(cluster, {
        name: run.namespace,
        objects: [run.deployment, run.hpa],
        load: (pod, pods) => ({ web: { cpu: Math.min(run.limit ?? Infinity, shareOf(loadNow(run), pod, pods)) } }),
        metrics: { load: () => loadNow(run) / 1000 },
        prepare: (s) => s.podsReady(4),
        expected: { state: "Healthy" },
      }),
    ),
  );
  // The length of the runs is the test's input, not a wait for something to happen.
  await sleep(DURATION_MS);
}, 600_000);
afterAll(() => cluster?.stop());

const SETTINGS = {
  ...DEFAULT_CONTROLLER_SETTINGS,
  syncPeriodMs: PERIODS.sync * 1000,
  downscaleStabilizationMs: PERIODS.downscaleStabilization * 1000,
};

/** Each gives the replicas that each sync left. Both get the load at the times of the real syncs. */
const MODELS = {
  simulation({ namespace, syncs, deployment, startup, loadAt }: Run) {
    const start = syncs[0]!;
    const simulation = new Simulation({
      start,
      settings: SETTINGS,
      hpa: projectHpa(hpas.versions(namespace)[0]!),
      revision: { name: "v1", spec: projectTemplate(deployment.spec.template).spec, startupMs: startup * 1000 },
      replicas: 4,
      load: (now) => loadAt(now - start),
      sampleWindowMs: SAMPLE_WINDOW_MS / 10,
    });
    return syncs.map((at) => {
      simulation.advanceTo(at);
      simulation.sync();
      return simulation.deployment.asked;
    });
  },
  replay({ namespace, syncs, deployment, startup, loadAt }: Run) {
    const input = {
      hpa: projectHpa(hpas.versions(namespace)[0]!),
      pod: projectTemplate(deployment.spec.template).spec,
      history: { start: 0, loads: [Float64Array.from(syncs, (at) => loadAt(at - syncs[0]!))] },
      initial: 4,
      settings: SETTINGS,
      startupMs: startup * 1000,
      sampleWindowMs: SAMPLE_WINDOW_MS / 10,
      ceilings: [],
    };
    return [...replay(replayOf(input)).replicas];
  },
};

/** Σ|model − real| ÷ Σ real. */
function errorOf({ namespace, syncs }: Run, modelled: number[]) {
  const real = syncs.slice(1).map((next) => sizes.get(namespace)!.findLast(({ at }) => at < next)!.replicas);
  const sum = (values: number[]) => values.reduce((a, b) => a + b);
  return sum(real.map((replicas, nth) => Math.abs(modelled[nth]! - replicas))) / sum(real);
}

test.for(Object.keys(MODELS) as (keyof typeof MODELS)[])(
  "the %s stays within 3 percent of the real replicas in the median run, and within 8 in the worst",
  (name) => {
    const errors = ALL.map((run) => ({ run, error: errorOf(run, MODELS[name](run)) })).sort(
      (a, b) => a.error - b.error,
    );
    const [median, worst] = [errors[Math.floor(RUNS / 2)]!, errors.at(-1)!];
    const percent = ({ error }: typeof worst) => `${(100 * error).toFixed(1)}%`;
    console.log(`${name}, seed ${SEED}, ${RUNS} runs: median ${percent(median)}, worst ${percent(worst)}`);
    expect(median.error, `seed ${SEED}`).toBeLessThanOrEqual(0.03);
    expect(
      worst.error,
      `seed ${SEED}, ${worst.run.namespace}: ${JSON.stringify(worst.run.hpa.spec)}`,
    ).toBeLessThanOrEqual(0.08);
  },
);

test("the runs meet both windows and every limit", () => {
  const reasons = ALL.flatMap(({ namespace }) => hpas.statuses(namespace))
    .flatMap(({ conditions }) => conditions ?? [])
    .map(({ reason }) => reason);
  const expected = ["ScaleUpStabilized", "ScaleDownStabilized", "ScaleUpLimit", "ScaleDownLimit", "TooManyReplicas"];
  expect([...new Set(reasons)]).toEqual(expect.arrayContaining(expected));
});
