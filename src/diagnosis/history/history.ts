import type { ReplicaChange } from "../../api/hpa-health.ts";
import { wasEdited } from "../facts/edits.ts";
import type { Facts } from "../facts/facts.ts";
import type { NoneReady, ScaleUpSeries, Trend } from "../memory.ts";
import { extendChanges } from "./changes.ts";
import { type HotPods, hotPodsOf } from "./hot-pods.ts";
import { advanceSeries } from "./scale-up-series.ts";
import { behindSince, dampedSince } from "./shortfall.ts";
import { overwritesSince, type Reversal, reversalsSince } from "./swings.ts";
import { trendsOf } from "./trends.ts";
import { wakesWithoutReadyPod, noneReadyOf, type Wake } from "./wakes.ts";

/** What has happened to the target's replicas, up to this moment. */
export interface History {
  /** False for a single check that has no stored status to go by. */
  readonly recorded: boolean;
  readonly changes: readonly ReplicaChange[];
  /** Both within the flap window. */
  readonly reversals: readonly Reversal[];
  readonly overwrites: readonly ReplicaChange[];
  readonly scaleUps?: ScaleUpSeries;
  readonly behindSince?: number;
  readonly dampedSince?: number;
  readonly hotPods?: HotPods;
  /** For each metric. */
  readonly trends: readonly (Trend | undefined)[];
  readonly behaviorSince?: number;
  readonly noneReady?: NoneReady;
  /** The activations from zero since a pod was last Ready. */
  readonly wakes: readonly Wake[];
}

export function historyOf(facts: Facts): History {
  const { snapshot, now, watched } = facts;
  const changes = extendChanges(facts);
  const windowStart = now - snapshot.settings.flapWindowMs;
  const noneReady = noneReadyOf(facts);
  return {
    recorded: watched || snapshot.previous !== undefined,
    changes,
    reversals: reversalsSince(changes, windowStart),
    overwrites: overwritesSince(changes, windowStart),
    scaleUps: advanceSeries(facts, changes),
    behindSince: behindSince(facts),
    dampedSince: dampedSince(facts),
    hotPods: hotPodsOf(facts),
    trends: trendsOf(facts),
    behaviorSince: behaviorSince(facts),
    noneReady,
    wakes: wakesWithoutReadyPod(facts, changes, noneReady),
  };
}

function behaviorSince({ snapshot, hpa, now }: Facts): number | undefined {
  const memory = snapshot.previous?.memory;
  if (!memory) return hpa.behaviorWrittenAt;
  return wasEdited(snapshot, "behavior") ? now : memory.behaviorSince;
}
