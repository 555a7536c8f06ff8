// The search for one HPA's options, and what limited it.
import { TUNABLE_FIELDS, type TunableField } from "../autoscaling/annotations.ts";
import { choose } from "./choices.ts";
import { admittedOf, timeOf } from "./model/input.ts";
import { podsAtPeak } from "./model/peak.ts";
import { countSyncs, knownSyncs } from "./model/spans.ts";
import { SETTLING_HOURS } from "./past/changes.ts";
import type { Constraints } from "./search/constraints.ts";
import type { Choice, Holdout } from "./search/holdout.ts";
import { LEAST_DAYS_TO_SHRINK, mayShrink, withinStep } from "./search/step.ts";
import { hiddenBurst } from "./search/stress.ts";
import { maximumFor } from "./services/maximum.ts";

/** What limited the search, which explains why there are no more options. */
export interface SearchResult {
  readonly hadFinalists: boolean;
  readonly mayChange: boolean;
  readonly fixedFields: readonly TunableField[];
  /** The last change of the settings, where it is too recent for a saving to be built on it. */
  readonly recentChangeAt?: number;
  /** The days that a lower floor or request needs, where it is mostly at minReplicas and the history has fewer. */
  readonly daysToShrink?: number;
  /** Present where the load has moved to a new level. */
  readonly presentLoadSince?: number;
  /** Where the peak needs more pods than the quotas take. */
  readonly quota?: { readonly admitted: number; readonly needed: number };
  /** Where the peak needs more pods than max-cap allows. */
  readonly capNote?: string;
  /** Where the history's rows may hide bursts of up to this many times the load. */
  readonly coarseRows?: { readonly rowMs: number; readonly burst: number };
  /** Whole sentences on what may not be changed. */
  readonly notes: readonly string[];
}

/** `didHurt` is whether the last change of the settings hurt. */
export function searched(
  holdout: Holdout,
  given: Constraints,
  lastChangeAt: number | undefined,
  didHurt: boolean,
): { offered: readonly Choice[]; result: SearchResult } {
  const { input, base, today, presentFrom } = holdout;
  const constraints = withinStep(input, base, given);
  const end = timeOf(input, base.stretches.at(-1)?.to ?? 0);
  const isRecent = lastChangeAt !== undefined && end - lastChangeAt < SETTLING_HOURS * 3_600_000;
  const { offered, hadFinalists } = choose(holdout, constraints, isRecent || didHurt);
  const [needed, admitted] = [podsAtPeak(input, base, today.candidate), admittedOf(input, today.candidate)];
  const isOnFloor =
    countSyncs(base, (sync) => (today.run.replicas[sync] ?? 0) <= base.limits.min) > knownSyncs(base) / 2;
  const burst = hiddenBurst(input);
  const result = {
    hadFinalists,
    mayChange: given.fields.length > 0,
    fixedFields: TUNABLE_FIELDS.filter((field) => !given.fields.includes(field)),
    recentChangeAt: isRecent ? lastChangeAt : undefined,
    daysToShrink: isOnFloor && !mayShrink(base) ? LEAST_DAYS_TO_SHRINK : undefined,
    presentLoadSince: presentFrom > 0 ? timeOf(input, presentFrom) : undefined,
    quota: needed > admitted ? { admitted, needed } : undefined,
    capNote: maximumFor(input, base, given, today.candidate).capNote,
    coarseRows: burst > 1 ? { rowMs: input.history.rowMs ?? 0, burst } : undefined,
    notes: given.notes,
  };
  return { offered, result };
}
