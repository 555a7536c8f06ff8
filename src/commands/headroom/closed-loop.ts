// Whether the HPA's own metrics and rules get it to the pods that a sudden load needs, and how soon.
import { isAbove } from "../../autoscaling/tolerance.ts";
import { carries, type Demand, perPodTarget } from "../../capacity/demand.ts";
import { type Cap, neededBy } from "../../capacity/reach.ts";
import { formatDuration } from "../../common/duration.ts";
import { count } from "../../common/phrases.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import { replay } from "../../simulation/replay.ts";
import { startupOf } from "../../tuning/model/startup.ts";

export interface Step {
  readonly factor: number;
  /** How soon the pods must be Ready. */
  readonly withinMs: number;
}

/** How the HPA responds if replicas, quota and nodes are unlimited. It is empty if the demand is uncertain. */
export interface ScaleUpResponse {
  /** From the load's arrival until enough pods are Ready. Absent for never. */
  readonly ms?: number;
  /** The count at which it stops, below its need. */
  readonly stalls?: Cap;
  /** The count when the time is up, if it reaches its need only later. */
  readonly tooSlow?: Cap;
}

/** Far beyond the longest window and policy period that an HPA may have. */
const HORIZON_MS = 24 * 3_600_000;
const USUAL_SAMPLE_WINDOW_MS = 15_000;

export function responseOf(facts: Facts, demand: Demand, { factor, withinMs }: Step): ScaleUpResponse {
  const { hpa } = facts;
  const start = Math.max(1, hpa.min, demand.asked);
  const needed = neededBy({ ...hpa, demand }, factor);
  const isEnough = (ready: number): boolean => ready >= needed || carries(demand, factor, ready);
  const stalls = stallOf(facts, demand, start);
  if (demand.doubt) return { stalls };
  if (isEnough(start)) return { ms: 0, stalls };
  if (stalls) return { stalls };

  const { syncPeriodMs } = facts.context.settings;
  // The load shows in a reading only after one sample window. The last pod of a StatefulSet serves without waiting out
  // minReadySeconds.
  const lagMs = sampleWindowOf(facts) - waitBetweenPodsOf(facts);
  const syncsInTime = Math.max(0, Math.floor((withinMs - lagMs) / syncPeriodMs) + 1);
  const run = (syncs: number): Int32Array => readyPods(facts, demand, { factor, start, needed, syncs });
  const early = run(Math.min(syncsInTime, Math.ceil(HORIZON_MS / syncPeriodMs)));
  const ready = early.some(isEnough) ? early : run(Math.ceil(HORIZON_MS / syncPeriodMs));
  const sync = ready.findIndex(isEnough);
  const ms = sync < 0 ? undefined : lagMs + sync * syncPeriodMs;
  if (ms !== undefined && ms <= withinMs) return { ms };

  const last = ready.at(-1) ?? start;
  if (ms === undefined && last === ready[ready.length >> 1]) {
    const message = `its pods would be throttled at their cpu limit, while no metric asks for more than ${count(last, "replica")}`;
    return { stalls: { replicas: last, limit: { kind: "Behavior", name: "metrics", message } } };
  }
  const inTime = early.at(-1) ?? start;
  const takes = ms === undefined ? "over a day" : formatDuration(ms);
  const message = `it takes ${takes} to get enough Ready pods, and has ${inTime} of ${needed} after ${formatDuration(withinMs)} (--within)`;
  return { ms, tooSlow: { replicas: inTime, limit: { kind: "Behavior", name: "scaleUp", message } } };
}

/** What keeps it from scaling up under any load at all. */
function stallOf({ hpa }: Facts, { loads, tolerance, doubt, unmoved = 0 }: Demand, replicas: number): Cap | undefined {
  if (hpa.behavior?.scaleUp.selectPolicy === "Disabled") {
    const message = "behavior.scaleUp.selectPolicy is Disabled";
    return { replicas, limit: { kind: "Behavior", name: "scaleUp", message } };
  }
  const canAsk = loads.some((load) => isAbove(tolerance, (load.cpu?.limit ?? Infinity) / perPodTarget(load)));
  if (canAsk || loads.length === 0 || doubt) return undefined;
  const message =
    "its cpu limit is below the scale-up threshold, so its pods would be throttled and it would not scale up";
  return { replicas: Math.max(replicas, unmoved), limit: { kind: "Behavior", name: "metrics", message } };
}

/** The Ready pods at each sync, starting with the first sync that sees the whole load. */
function readyPods(
  facts: Facts,
  { loads }: Demand,
  { factor, start, needed, syncs }: Record<"factor" | "start" | "needed" | "syncs", number>,
): Int32Array {
  const { hpa, target, pods, declared, context, snapshot } = facts;
  const startupMs = declared.startupMs ?? startupOf(pods.ready, target?.rolledOutAt) ?? 0;
  return replay({
    settings: context.settings,
    serverMinor: snapshot.serverMinor,
    limits: { min: start, max: Math.max(hpa.max, needed), behavior: hpa.behavior },
    metrics: loads.map(({ total, ...load }) => ({
      ...load,
      response: "shared",
      load: new Float64Array(syncs).fill(total * factor),
      ceiling: Infinity,
    })),
    startupMs: startupMs + waitBetweenPodsOf(facts),
    sampleWindowMs: sampleWindowOf(facts),
    startsInTurn: target?.orderedReady,
    stretches: [{ from: 0, to: syncs, replicas: start }],
  }).ready;
}

function waitBetweenPodsOf({ target }: Facts): number {
  return target?.orderedReady ? (target.minReadyMs ?? 0) : 0;
}

function sampleWindowOf({ snapshot }: Facts): number {
  return valueOf(snapshot.evidence.samples)?.[0]?.windowMs ?? USUAL_SAMPLE_WINDOW_MS;
}
