// Nothing records an HPA's past `behavior`. Where it was changed, the replicas show when, and roughly from what.
import type { Behavior } from "../../autoscaling/objects.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { type Fit, fitOf, POOR_FIT } from "../model/fit.ts";
import { todayOf, type TuningInput } from "../model/input.ts";
import type { Period } from "../model/periods.ts";
import { DOWN_WINDOWS, withDownPolicies, withDownWindows } from "../search/grid.ts";

/** An inferred change must lower the error by this share of all replicas, or by half of it at the known time of an edit. */
const CHANGE_PENALTY = 0.01;
/** The behavior of a time must leave no more than this share of the error that its successor would there. */
const CLEARLY_BETTER = 0.5;

/** From one block of the fit up to another. */
interface Span {
  readonly from: number;
  readonly to: number;
  readonly behavior?: Behavior;
  readonly errors: Fit["errors"];
}

/** The periods, split where `behavior` was changed. `fit` is of today's behavior throughout. */
export function withPastBehavior(
  input: TuningInput,
  base: Replay,
  recorded: Run,
  periods: readonly Period[],
  fit: Fit,
): readonly Period[] {
  const { hpa, history, settings } = input;
  const written = Math.ceil(((hpa.behaviorWrittenAt ?? NaN) - history.start) / settings.syncPeriodMs);
  const mayBeNew = hpa.behavior ? !(written <= 0) : fit.meanError > POOR_FIT;
  if (!mayBeNew || fit.meanError < CHANGE_PENALTY / 2) return periods;

  const errorsWith = (behavior: Behavior | undefined): Fit["errors"] =>
    fitOf(
      input,
      base,
      recorded,
      periods.map((period) => withBehavior(period, behavior)),
    ).errors;
  const tried = [
    { behavior: hpa.behavior, errors: fit.errors },
    ...otherBehaviors(input).map((behavior) => ({ behavior, errors: errorsWith(behavior) })),
  ];
  // The managedFields have the time of the writer's last edit, which may have been of something else.
  const blockOf = (sync: number): number => Math.min(fit.errors.length, Math.round(sync / fit.syncsInBlock));
  const edits = [written, ...periods.slice(1).map(({ from }) => from)];
  const editIn = (block: number): number | undefined => edits.find((sync) => blockOf(sync) === block);
  const penalty = CHANGE_PENALTY * fit.replicaSyncs;
  const spans = cheapestSpans(tried, (block) => (editIn(block) === undefined ? penalty : penalty / 2));
  if (!explainsRecording(spans, fit, blockOf(written))) return periods;

  const syncOf = (block: number): number => editIn(block) ?? block * fit.syncsInBlock;
  return spans.flatMap((span, index) =>
    periods.flatMap((period) => {
      const from = Math.max(period.from, index === 0 ? 0 : syncOf(span.from));
      const to = index === spans.length - 1 ? Infinity : syncOf(span.to);
      const isLast = period === periods.at(-1) && to === Infinity;
      // A change after the last sync still gets a period, in which nothing is known yet.
      return from < Math.min(to, period.to) || isLast
        ? { ...withBehavior(period, span.behavior), from, to: Math.max(from, Math.min(to, period.to)) }
        : [];
    }),
  );
}

function withBehavior(period: Period, behavior: Behavior | undefined): Period {
  return { ...period, settings: { ...period.settings, behavior } };
}

/** None at all, and those that `tune` advises. Scaling down decides most of the replicas. */
function otherBehaviors(input: TuningInput): (Behavior | undefined)[] {
  const windows = withDownWindows(todayOf(input), input.settings, [...DOWN_WINDOWS, 900]);
  return [undefined, ...windows.flatMap(withDownPolicies).map(({ behavior }) => behavior)];
}

/** The Viterbi algorithm: the least sum of errors and penalties, of a sequence that ends in the first of `tried`. */
function cheapestSpans(tried: readonly Omit<Span, "from" | "to">[], penaltyAt: (block: number) => number): Span[] {
  let paths = tried.map((one) => ({ cost: 0, earlier: [] as Span[], last: { ...one, from: 0 } }));
  const blocks = tried[0]?.errors.length ?? 0;
  for (let block = 0; block <= blocks; block++) {
    // The first of equals is the simplest: today's behavior, or else none.
    const best = paths.reduce((least, path) => (path.cost < least.cost ? path : least));
    const changed = { cost: best.cost + penaltyAt(block), earlier: [...best.earlier, { ...best.last, to: block }] };
    paths = paths.map((path) => {
      const kept = changed.cost <= path.cost ? { ...changed, last: { ...path.last, from: block } } : path;
      return { ...kept, cost: kept.cost + (kept.last.errors[block] ?? 0) };
    });
  }
  return paths.slice(0, 1).flatMap(({ earlier, last }) => [...earlier, { ...last, to: blocks }]);
}

/**
 * A controller with other settings than we were told fits another behavior too, but right up to the end. So the last
 * change must be dated by the managedFields, or today's behavior must clearly fit better after it.
 */
function explainsRecording(spans: readonly Span[], { replicaSyncs }: Fit, writtenBlock: number): boolean {
  const errorIn = ({ from, to }: Span, { errors }: Span): number =>
    errors.subarray(from, to).reduce((sum, error) => sum + error, 0);
  const beats = (one: Span, other: Span): boolean => errorIn(one, one) < CLEARLY_BETTER * errorIn(one, other);
  const [before, last] = spans.slice(-2);
  if (!before || !last) return false;
  const error = spans.reduce((sum, span) => sum + errorIn(span, span), 0);
  const isSeen = beats(last, before) && errorIn(last, before) > (CHANGE_PENALTY * replicaSyncs) / 4;
  return (
    error <= POOR_FIT * replicaSyncs &&
    spans.slice(0, -1).every((span, index) => beats(span, spans[index + 1] ?? span)) &&
    (isSeen || last.from === writtenBlock)
  );
}
