// A queue's arrivals, worked out from its recorded backlog and Ready pods.
import { formatSpan } from "../../common/duration.ts";
import type { Queue } from "../../simulation/model.ts";
import { targetOf } from "../model/candidate.ts";
import type { TuningInput } from "../model/input.ts";
import { waitingOf } from "../model/worker.ts";

interface Recorded {
  readonly backlog: Float64Array;
  readonly ready: Float64Array;
  readonly syncMs: number;
  /** The time between two measurements. */
  readonly rowMs: number;
}

/** A spell of syncs, in all or none of which messages were waiting. */
interface Spell {
  readonly from: number;
  readonly to: number;
  readonly state: "waiting" | "empty" | "unknown";
}

/** A swinging worker empties its queue for about a scale-down window, with far more pods than the arrivals need. */
const LONGEST_FILLED_MS = 30 * 60_000;
const NEIGHBOURHOOD_MS = 5 * 60_000;
/** A reading that stands at exactly a multiple of the threshold this often is clipped, and no coincidence. */
const LEAST_CLIPPED_MS = 10 * 60_000;

/** The input with a worker's arrivals, where its history has only the backlog, and with sentences on what that hides. */
export function withArrivals(input: TuningInput): { input: TuningInput; notes: string[] } {
  const { hpa, history, worker, settings } = input;
  const { backlog, recording, loads, rowMs = settings.syncPeriodMs } = history;
  const metric = worker && hpa.metrics[worker.metric];
  if (!worker || !metric || !backlog || !recording) return { input, notes: [] };
  const recorded = { backlog, ready: recording.ready, syncMs: settings.syncPeriodMs, rowMs };
  const clipping = worker.queue.isClipped ? clippingOf(recorded, targetOf(metric) / 1000) : undefined;
  const queue = { ...worker.queue, partitions: Math.min(worker.queue.partitions, clipping?.partitions ?? Infinity) };
  const found = loads[worker.metric]?.every(Number.isNaN) ? arrivalsOf(queue, recorded) : undefined;
  const notes = [
    found &&
      "The arrivals are worked out from the backlog, the Ready pods and the service time; --arrivals is more exact.",
    found?.emptyMs &&
      `The queue was empty for ${formatSpan(found.emptyMs)}, for which that gives only an upper bound. Spells of up to ${formatSpan(LONGEST_FILLED_MS)} are taken to be like the time around them, and longer ones to be at the bound.`,
    clipping &&
      `For ${formatSpan(clipping.ms)} the reading was clipped at ${clipping.partitions} partitions × the threshold, which hides how long the backlog and the waits were.`,
  ];
  const withLoad = found ? { ...history, loads: loads.with(worker.metric, found.arrivals) } : history;
  return {
    input: { ...input, history: withLoad, worker: { ...worker, queue } },
    notes: notes.flatMap((note) => note || []),
  };
}

/**
 * While messages wait, every pod is busy, so arrivals are the backlog's growth and what the pods can work off. While
 * none wait, that is only an upper bound. The result is in milli-units a second.
 */
function arrivalsOf(queue: Omit<Queue, "maxWaitMs">, recorded: Recorded): { arrivals: Float64Array; emptyMs: number } {
  const { backlog, ready, syncMs, rowMs } = recorded;
  const waiting = waitingOf(queue, backlog, ready);
  const workers = ready.map((count) => Math.min(queue.partitions, count));
  const bounds = waiting.map((length, sync) => {
    const [now = NaN, next = NaN, nextLength = NaN] = [workers[sync], workers[sync + 1], waiting[sync + 1]];
    // A pod that comes takes a message in hand, and one that goes gives its own back.
    const taken = length > 0 && nextLength > 0 ? next - now : 0;
    return ((nextLength - length + taken + (now * syncMs) / queue.serviceMs) * 1e6) / syncMs;
  });
  const spells = spellsOf(bounds, waiting, workers);
  const syncsIn = (ms: number): number => Math.ceil(ms / syncMs);
  const meanOf = (from: number, to: number): number =>
    Math.max(0, bounds.subarray(from, to).reduce((sum, rate) => sum + rate, 0) / (to - from));

  const arrivals = bounds.map((bound) => Math.max(0, bound));
  for (const [index, { from, to, state }] of spells.entries()) {
    if (state === "waiting") {
      // A reading is repeated until the next measurement, so its growth comes in lumps.
      const parts = Math.max(1, Math.floor((to - from) / syncsIn(2 * rowMs)));
      const edge = (part: number): number => from + Math.round((part * (to - from)) / parts);
      for (let part = 0; part < parts; part++)
        arrivals.fill(meanOf(edge(part), edge(part + 1)), edge(part), edge(part + 1));
    }
    const [before, after] = [spells[index - 1], spells[index + 1]];
    const isBetween = before?.state === "waiting" && after?.state === "waiting";
    if (state !== "empty" || !isBetween || to - from > syncsIn(LONGEST_FILLED_MS)) continue;
    const reach = syncsIn(NEIGHBOURHOOD_MS);
    const around = Math.max(
      meanOf(Math.max(before.from, from - reach), from),
      meanOf(to, Math.min(after.to, to + reach)),
    );
    for (let sync = from; sync < to; sync++) arrivals[sync] = Math.min(arrivals[sync] ?? 0, around);
  }
  const emptySyncs = spells.reduce((sum, { from, to, state }) => (state === "empty" ? sum + to - from : sum), 0);
  return { arrivals, emptyMs: emptySyncs * syncMs };
}

function spellsOf(bounds: Float64Array, waiting: Float64Array, workers: Float64Array): Spell[] {
  const stateAt = (sync: number): Spell["state"] => {
    if (Number.isNaN(bounds[sync])) return "unknown";
    // Where messages begin to wait because pods have gone, those pods were idle until then.
    const wereIdle = waiting[sync] === 0 && (workers[sync + 1] ?? 0) < (workers[sync] ?? 0);
    return (waiting[sync + 1] ?? 0) > 0 && !wereIdle ? "waiting" : "empty";
  };
  const spells: Spell[] = [];
  for (let [from, to] = [0, 1]; from < bounds.length; to++) {
    if (to < bounds.length && stateAt(to) === stateAt(from)) continue;
    spells.push({ from, to, state: stateAt(from) });
    from = to;
  }
  return spells;
}

/** Kafka's partitions, where the recorded reading has often stood at partitions × threshold. */
function clippingOf({ backlog, syncMs }: Recorded, threshold: number): { partitions: number; ms: number } | undefined {
  const peak = backlog.reduce((most, length) => (length > most ? length : most), 0);
  const ms = backlog.filter((length) => length === peak).length * syncMs;
  return peak > 0 && peak % threshold === 0 && ms >= LEAST_CLIPPED_MS
    ? { partitions: peak / threshold, ms }
    : undefined;
}
