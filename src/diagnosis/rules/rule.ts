import type { FindingReason } from "../../api/reasons.ts";
import type { Need } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import type { Climb } from "../history/scale-up-series.ts";

/** One cause. Rules do not see each other's results, so they are safe in any order. */
export interface Rule {
  readonly reason: FindingReason;
  /** Undefined where the cause is absent, and also where the facts cannot show it. */
  check(facts: Facts, climb?: Climb): Detection | undefined;
  needs?(facts: Facts): readonly Need[];
  /** It is shown only the metrics whose failure no other rule explains. */
  readonly lastResort?: true;
}

/** What a rule saw, before grace, ranking and the ignore annotations have had their say. */
export interface Detection {
  /** One plain sentence. No text holds what changes at random, such as a live percentage or one pod of many. */
  readonly message: string;
  readonly fix: string;
  readonly evidence: readonly string[];
  /** Where this case is milder than its reason. */
  readonly severity?: "warning" | "info";
  /** The indexes of the metrics that this leaves unknown. */
  readonly blinds?: readonly number[];
  /** The part of the HPA that the fix may change, so that a generated HPA's owner can be named. */
  readonly edits?: "target" | "metrics" | "max" | "behavior";
  /** Overrides the reason's own habit. */
  readonly waitsOutGrace?: boolean;
  /** When it began, by the objects' own timestamps. */
  readonly began?: number;
  /**
   * The grace runs from here even if the finding is older. In a long rollout some pod is always starting, and only one
   * that stays stuck for the whole grace is a fault.
   */
  readonly graceFrom?: number;
  /** Set where the HPA is blind or short during the grace, which makes it Pending: as WarmingUp, or by this reason. */
  readonly meanwhile?: "WarmingUp" | "Pending";
}
