import type { EvidenceRequirement } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import type { History } from "../history/history.ts";
import type { Edit } from "../../changes/edit.ts";

/** Looks for one cause. A rule sees no other rule's result: explanations.ts says which finding explains which. */
export interface Rule<Subject extends object = object, Numbers extends object = object> {
  check(facts: Facts, history: History): RuleResult<Subject, Numbers>;
  /** Puts a fault into words. It gets nothing else, so all that a sentence says is in the fault's data. */
  describe(subject: Subject, numbers: Numbers): Sentences;
  requires?(facts: Facts, history: History): readonly EvidenceRequirement[];
  /**
   * Advice that replaces its fix and patch while those would do harm. It also applies to a finding that is waiting to
   * clear.
   */
  withholds?(facts: Facts): string | undefined;
}

export type RuleResult<Subject extends object = object, Numbers extends object = object> =
  | { readonly outcome: "pass" }
  | { readonly outcome: "cannot-tell"; readonly because: string }
  | ({ readonly outcome: "fault" } & Fault<Subject, Numbers>);

export const PASS = { outcome: "pass" } as const;

/** For a cause that may be there, where the evidence for it is missing. */
export function cannotTell(because: string): RuleResult<never, never> {
  return { outcome: "cannot-tell", because };
}

export function fault<Subject extends object, Numbers extends object>(
  found: Fault<Subject, Numbers>,
): RuleResult<Subject, Numbers> {
  return { outcome: "fault", ...found };
}

export const PODS_UNKNOWN = cannotTell("the pods are not known");
export const LOAD_UNKNOWN = cannotTell("the replicas that the load needs are not known");
export const NO_HISTORY = cannotTell("there is no history of the replicas");
export const NO_SAMPLES = cannotTell("the pods' samples are not known");

/** What a rule found, before the grace period, the ranking and the ignore annotations are applied. */
export interface Fault<Subject extends object = object, Numbers extends object = object> {
  /**
   * What the fault is about, as JSON data: names, and in `case` which of the rule's cases it is. It must stay the same
   * while the fault does, since each change is written at once. So it names a pod only where the fault is that pod's.
   */
  readonly subject: Subject;
  /** What may drift while the fault stays the same. Such changes are written at most once a minute. */
  readonly numbers: Numbers;
  readonly edit?: Edit;
  /** Where this case is milder than its reason. */
  readonly severity?: "warning" | "info";
  /** A healthy workload may look the same. So this raises no alarm, but the HPA cannot be called Healthy either. */
  readonly inconclusive?: boolean;
  /** The indexes of the metrics that this fault makes fail. */
  readonly blinds?: readonly number[];
  /** The indexes of the metrics that should not be in the HPA. No finding asks for those to be repaired. */
  readonly unwanted?: readonly number[];
  /** It also accounts for errors of those metrics that we do not recognize. */
  readonly explainsErrors?: boolean;
  /** Overrides the setting of that name in api/reasons.ts. */
  readonly waitsOutGrace?: boolean;
  /** When it began, by the objects' own timestamps. Without it, a single check gives no age. */
  readonly began?: number;
  /** When the history saw it begin, which may be before the rule could call it a fault. */
  readonly observedSince?: number;
  /**
   * The grace runs from here even if the finding is older. In a long rollout some pod is always starting, and only one
   * that stays stuck for the whole grace is a fault.
   */
  readonly graceFrom?: number;
  /**
   * An ordinary start looks the same, so this does not count towards the autoscaler's shared grace period, even if it
   * is `Pending`.
   */
  readonly warmUp?: boolean;
  /** When the rule stops finding it, if no object changes. */
  readonly endsAt?: number;
  /** Added to the grace period, where evidence that would settle the cause is still to come. */
  readonly extraGraceMs?: number;
  /**
   * Set if the HPA lacks a metric or pods during the grace period, which makes it Pending, either as WarmingUp or with
   * this reason.
   */
  readonly meanwhile?: "WarmingUp" | "Pending";
}

export interface Sentences {
  /** One plain sentence. */
  readonly message: string;
  readonly fix: string;
  readonly evidence: readonly string[];
}
