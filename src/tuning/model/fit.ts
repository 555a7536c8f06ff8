// How far a replay is from what the real controller did.
import type { Replay, Run } from "../../simulation/model.ts";
import { emptyRun, replay } from "../../simulation/replay.ts";
import type { TuningInput } from "./input.ts";
import { type Period, replayDuring } from "./periods.ts";

/** Beyond this, what a replay says of other settings is not to be trusted. */
export const POOR_FIT = 0.1;
const BLOCK_MS = 3_600_000;
/** A worker swings, and the least error shifts its swings against the recorded ones. So it is compared in such blocks. */
const WORKERS_BLOCK_MS = 3 * 3_600_000;

export interface Fit {
  /** Σ|replayed − recorded| ÷ Σ recorded replicas, with each period under its own settings. */
  readonly meanError: number;
  /** The two sums, in replicas × syncs. The first is by block of time. */
  readonly errors: Float64Array;
  readonly replicaSyncs: number;
  readonly syncsInBlock: number;
}

export function fitOf(input: TuningInput, base: Replay, recorded: Run, periods: readonly Period[]): Fit {
  const syncsInBlock = Math.ceil((input.worker ? WORKERS_BLOCK_MS : BLOCK_MS) / base.settings.syncPeriodMs);
  const excesses = new Float64Array(Math.ceil(recorded.replicas.length / syncsInBlock));
  const scratch = emptyRun(base);
  let replicaSyncs = 0;
  for (const period of periods) {
    const setup = replayDuring(input, base, recorded, period);
    const { replicas } = replay(setup, scratch);
    for (const { from, to } of setup.stretches) {
      for (let sync = from; sync < to; sync++) {
        const [block, real] = [Math.floor(sync / syncsInBlock), recorded.replicas[sync] ?? 0];
        const excess = (replicas[sync] ?? 0) - real;
        excesses[block] = (excesses[block] ?? 0) + (input.worker ? excess : Math.abs(excess));
        replicaSyncs += real;
      }
    }
  }
  const errors = excesses.map(Math.abs);
  const error = errors.reduce((sum, one) => sum + one, 0);
  return {
    meanError: replicaSyncs > 0 ? error / replicaSyncs : Math.min(1, error),
    errors,
    replicaSyncs,
    syncsInBlock,
  };
}
