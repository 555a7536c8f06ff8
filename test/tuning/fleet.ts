// A fleet of ordinary services with generated pasts, to backfill into a Prometheus.
import { container, cpu, deployment, hpa, memory } from "../../e2e/harness/manifests.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";
import type { Past } from "./past.ts";
import { inputOf } from "./inputs.ts";

export const STEP_MS = 30_000;
const DAYS = 6.6;
const MIB = 2 ** 20;

export interface Service {
  /** A Deployment with one container, and its HPA as it is today. */
  objects: any[];
  /** In cores. */
  load: (elapsedMs: number) => number;
  /** The working set of each pod. */
  memoryMib?: number;
  /** The HPA of the first days, which are two by default. */
  earlier?: any;
  oomKilled?: boolean;
}

export function pastOf(
  { objects: [workload, autoscaler], load, memoryMib = 800, earlier = autoscaler, oomKilled }: Service,
  { days = DAYS, stepMs = STEP_MS, earlierDays = 2 } = {},
): Past {
  const runs = [earlier, autoscaler].map((ran) => {
    const input = inputOf([workload, ran], load, { days, syncMs: stepMs });
    const base = replayOf(input);
    const metrics = base.metrics.map((one) =>
      one.response === "perPod" ? { ...one, load: one.load.map(() => 1000 * memoryMib * MIB) } : one,
    );
    return {
      ...replay({ ...base, metrics }),
      hpa: input.hpa,
      targets: metrics.map(({ target }) => target),
      size: base.podSize!,
    };
  });
  const series = (valueOf: (run: (typeof runs)[number], step: number) => number) =>
    Float64Array.from(runs[1]!.replicas, (_, step) => valueOf(runs[Number(step * stepMs >= earlierDays * DAY)]!, step));
  const before = (step: number) => Math.max(0, step - 1);
  const cores = series((_, step) => load(step * stepMs));
  const { size } = runs[1]!;
  return {
    name: autoscaler.metadata.name,
    replicas: series(({ replicas }, step) => replicas[step]!),
    current: series(({ replicas }, step) => replicas[before(step)]!),
    ready: series(({ ready }, step) => ready[step]!),
    min: series(({ hpa: { min } }) => min),
    max: series(({ hpa: { max } }) => max),
    metrics: runs[1]!.hpa.metrics.map(({ name }, index) => ({
      name,
      target: series(({ targets }) => targets[index]!),
      average:
        name === "memory"
          ? memoryMib * MIB
          : series(({ ready }, step) => cores[step]! / Math.max(ready[step]!, ready[before(step)]!)),
    })),
    containers: [
      {
        name: "app",
        requests: { cpu: size.cores, memory: size.gib! * 1024 * MIB },
        cores,
        memoryBytes: memoryMib * MIB,
        restarts: oomKilled ? [{ step: 1000, reason: "OOMKilled" }] : [],
      },
    ],
  };
}

export function service(
  name: string,
  team: string,
  { request = "500m", min = 2, ...settings }: any,
  rest: Omit<Service, "objects">,
): Service {
  const containers = [container("app", { cpu: request, memory: "1Gi" })];
  const autoscaler = (more?: object) =>
    hpa({ name, target: { name }, min, max: 40, metadata: { labels: { team } }, ...settings, ...more });
  return {
    ...rest,
    objects: [deployment({ name, replicas: min, containers }), autoscaler()],
    earlier: autoscaler(rest.earlier),
  };
}

const daily = (scale: number, noise = 0.1) => {
  const load = dailyLoad(7, 1, noise);
  return (ms: number) => scale * load(ms);
};

export const FLEET = {
  capped: service("capped", "shop", { max: 9 }, { load: daily(0.5) }),
  bursty: service("bursty", "shop", {}, { load: (ms) => (ms % (15 * MINUTE) < 3 * MINUTE ? 4 : 2) }),
  cautious: service("cautious", "shop", { metrics: [cpu(45)] }, { load: daily(0.4) }),
  charted: service("charted", "shop", { metrics: [cpu(45), memory(80)] }, { load: daily(0.4), memoryMib: 300 }),
  held: service("held", "search", { max: 12, metrics: [cpu(70), memory(70)] }, { load: daily(0.15), memoryMib: 800 }),
  floored: service("floored", "search", { min: 12 }, { load: daily(0.05) }),
  oversized: service(
    "oversized",
    "search",
    { request: "4", min: 3, max: 6 },
    { load: daily(0.09), memoryMib: 300, oomKilled: true },
  ),
  tiny: service("tiny", "data", { request: "50m", max: 60 }, { load: daily(0.17) }),
  retargeted: service(
    "retargeted",
    "data",
    { metrics: [cpu(45)] },
    { load: daily(0.4), earlier: { metrics: [cpu(70)] } },
  ),
  sound: service(
    "sound",
    "data",
    { metrics: [cpu(80)] },
    { load: (ms) => 3 - 1.5 * Math.cos((2 * Math.PI * ms) / DAY) },
  ),
};
