// A queue's recording, split into the intervals in which messages waited and those in which none did.
import type { TuningInput } from "../model/input.ts";
import { waitingOf } from "../model/worker.ts";

export interface Spell {
  readonly from: number;
  readonly to: number;
  readonly state: "waiting" | "empty" | "unknown";
}

export interface RecordedQueue {
  readonly backlog: Float64Array;
  /** The Ready pods that can get messages. */
  readonly workers: Float64Array;
  /** The messages by which the queue grew from each sync to the next. */
  readonly growth: Float64Array;
  readonly spells: readonly Spell[];
  readonly syncMs: number;
  /** The syncs from one measurement to the next. */
  readonly syncsInRow: number;
}

export function recordedQueueOf({ history, worker, settings }: TuningInput): RecordedQueue | undefined {
  const { backlog, recording, rowMs = settings.syncPeriodMs } = history;
  if (!worker || !backlog || !recording) return undefined;
  const syncsInRow = Math.ceil(rowMs / settings.syncPeriodMs);
  const waiting = waitingOf(worker.queue, backlog, recording.ready);
  const workers = recording.ready.map((count) => Math.min(worker.queue.partitions, count));
  const growth = waiting.map((length, sync) => {
    const [now = NaN, next = NaN, nextLength = NaN] = [workers[sync], workers[sync + 1], waiting[sync + 1]];
    // A new pod takes one message off the queue, and a pod that is removed returns its message.
    const taken = (length > 0 && nextLength > 0 ? 1 : 0) * (next - now);
    return nextLength - length + taken;
  });

  const stateAt = (sync: number): Spell["state"] => {
    if (Number.isNaN(growth[sync])) return "unknown";
    // Where messages begin to wait because pods have gone, those pods were idle until then.
    const wereIdle = waiting[sync] === 0 && (workers[sync + 1] ?? 0) < (workers[sync] ?? 0);
    // The last reading of a backlog is repeated after the pods may have finished it.
    const lasts = (waiting[sync + 1] ?? 0) > 0 && (waiting[sync] === 0 || waiting[sync + syncsInRow] !== 0);
    return lasts && !wereIdle ? "waiting" : "empty";
  };
  const spells: Spell[] = [];
  for (let [from, to] = [0, 1]; from < growth.length; to++) {
    if (to < growth.length && stateAt(to) === stateAt(from)) continue;
    spells.push({ from, to, state: stateAt(from) });
    from = to;
  }
  return { backlog, workers, growth, spells, syncMs: settings.syncPeriodMs, syncsInRow };
}
