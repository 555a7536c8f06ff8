// The closed loop for pods that are all alike. It keeps counts where Simulation keeps pods, and so runs a week in a few
// milliseconds. Each series has one value for each sync.
import { type ControllerSettings, featuresOf } from "../autoscaling/controller.ts";
import { type PlainTarget, proposeForAlikePods } from "../autoscaling/proposal.ts";
import { EMPTY_MEMORY, enforceBounds, type Limits, moveTowards, stabilize, windowsOf } from "../autoscaling/sync.ts";
import { toleranceOf } from "../autoscaling/tolerance.ts";
import { SlidingMin } from "./sliding-min.ts";

export interface ReplayedMetric extends PlainTarget {
  /** The total over all pods, in milli-units. NaN where it is not known. */
  readonly load: Float64Array;
  /** For CPU, whose samples count only from pods that have been Ready for a while, and stop at the pod's limit. */
  readonly cpu?: { readonly limit: number };
  /** The load that one pod can bear, in milli-units. */
  readonly ceiling: number;
}

export interface Replay {
  readonly settings: ControllerSettings;
  readonly limits: Limits;
  readonly metrics: readonly ReplayedMetric[];
  /** From a pod's creation to Ready, and from then until its sample counts. */
  readonly startupMs: number;
  readonly sampleWindowMs: number;
  /** The stretches in which every load is known. A run begins anew in each, with that many Ready pods. */
  readonly stretches: readonly Stretch[];
}

export interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly replicas: number;
}

/** What each sync left. Both are zero outside the stretches. */
export interface Run {
  readonly replicas: Int32Array;
  readonly ready: Int32Array;
}

export function replay(input: Replay): Run {
  const length = input.stretches.at(-1)?.to ?? 0;
  const run = { replicas: new Int32Array(length), ready: new Int32Array(length) };
  for (const stretch of input.stretches) replayStretch(input, stretch, run);
  return run;
}

function replayStretch(
  { settings, limits, metrics, startupMs, sampleWindowMs }: Replay,
  stretch: Stretch,
  run: Run,
): void {
  const { min, max } = limits;
  const overLast = (ms: number): SlidingMin => new SlidingMin(Math.ceil(ms / settings.syncPeriodMs));
  // The newest pods are the first to go, so the fewest that were asked for during a time have lived through it.
  const readyPods = overLast(startupMs);
  const countedPods = overLast(startupMs + sampleWindowMs);
  const { upMs, downMs } = windowsOf(limits, settings);
  const lows = overLast(upMs);
  // The greatest proposal is the one that is least below the maximum.
  const belowMax = overLast(downMs);
  const standing = { tolerance: toleranceOf(limits, settings, featuresOf()), asked: stretch.replicas };
  let memory = EMPTY_MEMORY;

  for (let sync = stretch.from; sync < stretch.to; sync++) {
    const { asked } = standing;
    const ready = readyPods.push(asked);
    const counted = countedPods.push(asked);
    let proposal = asked;
    if (asked >= min && asked <= max) {
      proposal = 0;
      for (let index = 0, metric = metrics[0]; metric; metric = metrics[++index]) {
        const load = metric.load[sync] ?? 0;
        const replicas = metric.cpu
          ? proposeForAlikePods(metric, Math.min(metric.cpu.limit, load / ready), counted, standing)
          : proposeForAlikePods(metric, load / asked, asked, standing);
        proposal = Math.min(max, Math.max(proposal, replicas)) | 0;
      }
    }
    // At its first sync the controller takes the present count for a proposal too.
    const first = sync === stretch.from ? asked : proposal;
    const low = lows.push(upMs > 0 ? Math.min(first, proposal) : proposal);
    const high = max - belowMax.push(max - (downMs > 0 ? Math.max(first, proposal) : proposal));
    const stable = Math.max(min, stabilize(limits, asked, low, high));
    if (stable !== asked || asked > max) {
      const state = { now: sync * settings.syncPeriodMs, settings, asked, memory };
      ({ replicas: standing.asked, memory } = enforceBounds(limits, state) ?? moveTowards(limits, state, stable));
    }
    run.replicas[sync] = standing.asked;
    run.ready[sync] = startupMs === 0 ? standing.asked : Math.min(ready, standing.asked);
  }
}
