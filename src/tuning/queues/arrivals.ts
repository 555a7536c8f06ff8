// A queue's arrivals, estimated from its recorded backlog and Ready pods.
import { formatSpan } from "../../common/duration.ts";
import { SlidingMin } from "../../simulation/sliding-min.ts";
import { targetOf } from "../model/candidate.ts";
import type { TuningInput } from "../model/input.ts";
import type { Worker } from "../model/worker.ts";
import { type RecordedQueue, recordedQueueOf, type Spell } from "./spells.ts";

/** How long pods are assumed to outlast their work, in a scale-down window or a cooldown. */
const IDLE_MS = 30 * 60_000;
const NEIGHBOURHOOD_MS = 5 * 60_000;
/** A reading that stands at exactly a multiple of the threshold this often is clipped, and no coincidence. */
const LEAST_CLIPPED_MS = 10 * 60_000;

/** In milli-units a second. */
interface Estimate {
  readonly arrivals: Float64Array;
  readonly mostArrivals: Float64Array;
  /** The time in which pods ran and nothing shows how busy they were. */
  readonly emptyMs: number;
}

/** The input with a worker's arrivals, where its history has only the backlog, and with sentences on what that hides. */
export function withArrivals(given: TuningInput): { input: TuningInput; notes: string[] } {
  const { history, worker } = given;
  if (!worker) return { input: given, notes: [] };
  if (worker.queue.isEven) return { input: { ...given, history: { ...history, backlog: undefined } }, notes: [] };
  const clipping = clippingOf(given, worker);
  const queue = { ...worker.queue, partitions: Math.min(worker.queue.partitions, clipping?.partitions ?? Infinity) };
  const input = { ...given, worker: { ...worker, queue } };
  const recorded = history.loads[worker.metric]?.every(Number.isNaN) ? recordedQueueOf(input) : undefined;
  const found = recorded && estimateOf(queue, recorded);
  const notes = [
    found &&
      "The arrivals are estimated from the backlog, the Ready pods and the service time; --arrivals is more exact.",
    found?.emptyMs &&
      `The queue was empty for ${formatSpan(found.emptyMs)}, and for that time only an upper bound of the arrivals is known. The figures assume the same arrivals as just before or after it, and an option must also work at the upper bound.`,
    clipping &&
      `For ${formatSpan(clipping.ms)} the reading was clipped at ${clipping.partitions} partitions × the threshold, which hides how long the backlog and the waits were.`,
  ].flatMap((note) => note || []);
  if (!found) return { input, notes };
  const loads = history.loads.with(worker.metric, found.arrivals);
  const mostArrivals = found.emptyMs > 0 ? found.mostArrivals : undefined;
  return { input: { ...input, history: { ...history, loads }, worker: { ...input.worker, mostArrivals } }, notes };
}

function estimateOf({ serviceMs, countsInFlight }: Worker["queue"], recorded: RecordedQueue): Estimate {
  const { backlog, workers, spells, syncMs } = recorded;
  const arrivals = new Float64Array(backlog.length).fill(NaN);
  for (const spell of spells)
    if (spell.state === "waiting") arrivals.set(ratesIn(spell, recorded, serviceMs), spell.from);

  const mostArrivals = arrivals.slice();
  let emptySyncs = 0;
  for (const [index, { from, to, state }] of spells.entries()) {
    if (state !== "empty") continue;
    const { likely, isRevealed } = rateNextTo(recorded, arrivals, spells[index - 1], spells[index + 1]);
    // Pods that were removed without making any message wait must have been idle.
    const leastToCome = new SlidingMin(Math.ceil(IDLE_MS / syncMs));
    if (isRevealed) leastToCome.push(likely);
    for (let sync = to - 1; sync >= from; sync--) {
      const pods = workers[sync] ?? 0;
      const most = leastToCome.push((1e6 * pods) / serviceMs);
      // By Little's law, the messages in flight are the arrivals of one service time.
      const inFlight = countsInFlight ? (1e6 * Math.min(pods, backlog[sync] ?? 0)) / serviceMs : undefined;
      arrivals[sync] = inFlight ?? Math.min(most, likely);
      mostArrivals[sync] = inFlight ?? most;
      emptySyncs += Number(inFlight === undefined && pods > 0);
    }
  }
  return { arrivals, mostArrivals, emptyMs: emptySyncs * syncMs };
}

/** While messages wait, every pod is busy, so arrivals are the backlog's growth and what the pods can process. */
function ratesIn(spell: Spell, recorded: RecordedQueue, serviceMs: number): Float64Array {
  const { from, to } = spell;
  const { workers, growth, syncMs, syncsInRow } = recorded;
  const rates = new Float64Array(to - from);
  let [start, usual, least, most] = [from, 0, 0, 0];
  for (let sync = from; sync < to; sync++) {
    // A count is repeated until the next measurement, and pods came or went at any time between the two.
    const [now = 0, next = now] = [workers[sync], workers[sync + syncsInRow - 1]].filter(Number.isFinite);
    least += (growth[sync] ?? 0) + (Math.min(now, next) * syncMs) / serviceMs;
    most += (growth[sync] ?? 0) + (Math.max(now, next) * syncMs) / serviceMs;
    // So is the backlog, whose growth belongs to all the syncs since it last changed.
    const syncs = sync + 1 - start;
    if (growth[sync] === 0 && syncs < 2 * syncsInRow && sync < to - 1) continue;
    const messages = Math.min(most, Math.max(least, usual * syncs));
    rates.fill((1e6 * Math.max(0, messages)) / (syncs * syncMs), start - from, sync + 1 - from);
    // The first rate of a spell may be a batch, unless a scale-down began it.
    if (start > from || beganAtScaleDown(spell, recorded)) usual = Math.max(0, messages) / syncs;
    // Arrivals cannot be negative. The reading was then taken early, and the next one makes up for it.
    [start, least, most] = [sync + 1, Math.min(0, messages), Math.min(0, messages)];
  }
  return rates;
}

/**
 * Where messages began to wait because pods were removed, that reveals what had been arriving. Where they began to wait because
 * more came, as with a batch, what arrived while the backlog before was processed is the better guide.
 */
function rateNextTo(
  recorded: RecordedQueue,
  arrivals: Float64Array,
  before: Spell | undefined,
  after: Spell | undefined,
): { likely: number; isRevealed: boolean } {
  const { workers, syncMs, syncsInRow } = recorded;
  const reach = Math.ceil(NEIGHBOURHOOD_MS / syncMs);
  if (after?.state === "waiting" && beganAtScaleDown(after, recorded)) {
    const rates = arrivals.subarray(after.from, Math.min(after.to, after.from + reach));
    return { likely: lowerMedian(rates), isRevealed: true };
  }
  if (before?.state !== "waiting") return { likely: 0, isRevealed: false };
  // The first rate of a spell is the batch itself, and one at which pods came is too uncertain.
  const from = Math.max(before.from + 1, before.to - reach);
  const isSteady = (sync: number): boolean => workers[sync] === workers[sync + syncsInRow];
  const rates = arrivals.slice(from, before.to).filter((_, index) => isSteady(from + index));
  return { likely: lowerMedian(rates), isRevealed: false };
}

function beganAtScaleDown({ from }: Spell, { workers, syncsInRow }: RecordedQueue): boolean {
  return (workers[from + 1] ?? 0) < (workers[from - 2 * syncsInRow] ?? 0);
}

function lowerMedian(rates: Float64Array): number {
  return rates.toSorted()[(rates.length - 1) >> 1] ?? 0;
}

/** Kafka's partitions, where the recorded reading has often stood at partitions × threshold. */
function clippingOf(
  { hpa, history: { backlog }, settings }: TuningInput,
  worker: Worker,
): { partitions: number; ms: number } | undefined {
  const metric = hpa.metrics[worker.metric];
  if (!metric || !backlog || !worker.queue.isClipped) return undefined;
  const threshold = targetOf(metric) / 1000;
  const peak = backlog.reduce((most, length) => (length > most ? length : most), 0);
  const ms = backlog.filter((length) => length === peak).length * settings.syncPeriodMs;
  return peak > 0 && peak % threshold === 0 && ms >= LEAST_CLIPPED_MS
    ? { partitions: peak / threshold, ms }
    : undefined;
}
