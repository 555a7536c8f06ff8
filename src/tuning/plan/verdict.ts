// What `plan` says of a change. Each rule gives reasons, and a change is Safe only where it was replayed and none has one.

/** The worst first. */
export const PLAN_VERDICTS = ["Harmful", "Untried", "CannotTell", "Safe"] as const;
export type PlanVerdict = (typeof PLAN_VERDICTS)[number];

export interface PlanReason {
  readonly verdict: Exclude<PlanVerdict, "Safe">;
  /** Whole sentences. */
  readonly message: string;
}

export function harmful(message: string): PlanReason {
  return { verdict: "Harmful", message };
}

export function untried(message: string): PlanReason {
  return { verdict: "Untried", message };
}

export function cannotJudge(message: string): PlanReason {
  return { verdict: "CannotTell", message };
}

export function notModelled(what: string): PlanReason {
  return cannotJudge(`The replay does not model ${what}.`);
}

export function sortedByVerdict<One extends { readonly verdict: PlanVerdict }>(all: readonly One[]): One[] {
  return all.toSorted((a, b) => PLAN_VERDICTS.indexOf(a.verdict) - PLAN_VERDICTS.indexOf(b.verdict));
}

/** One aspect of what differs between the two sides. */
export interface Difference {
  /** Such as "cpu request 500m → 100m". */
  readonly changes: readonly string[];
  /** What is known of them without a history. */
  readonly reasons: readonly PlanReason[];
}
