// Which options are offered.
import { DEFAULT_BEHAVIOR } from "../autoscaling/controller.ts";
import type { Replay } from "../simulation/model.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import type { Candidate } from "./model/candidate.ts";
import { changesOnly, changesText } from "./model/tunables.ts";
import type { Constraints } from "./search/constraints.ts";
import { costOf, gains } from "./search/goals.ts";
import { type Choice, type Choices, Holdout, type ScoredCandidate } from "./search/holdout.ts";

/** With `onlySafer`, no saving is offered. */
export function choose(holdout: Holdout, constraints: Constraints, onlySafer: boolean): Choices {
  const { input, base, today } = holdout;
  if (constraints.fields.length === 0) return { offered: [], hadFinalists: false };
  if (isAtRisk(input, base, today.score)) return { offered: againstRisk(holdout, constraints), hadFinalists: false };
  const { offered, hadFinalists } = kindOf(input).improve(holdout, constraints);
  const isOffered = (choice: Choice): boolean =>
    choice.goal === "safer" || (!onlySafer && (choice.goal !== "cheaper" || saves(today, choice)));
  return { offered: offered.filter(isOffered), hadFinalists };
}

/** The settings before a change that hurt, if all that differs may be changed. It goes back at once, since those settings are known to work. */
export function revertTo(holdout: Holdout, { fields, maxCap = Infinity }: Constraints, earlier: Candidate): Choice[] {
  const { candidate: today } = holdout.today;
  const candidate = {
    ...earlier,
    max: Math.max(earlier.min, Math.min(earlier.max, Math.max(today.max, maxCap))),
    // A patch cannot take `behavior` out, and its defaults come nearest.
    behavior: earlier.behavior ?? (today.behavior && DEFAULT_BEHAVIOR),
  };
  const mayRevert = changesOnly(fields, today, candidate) && changesText(holdout.input, candidate).length > 0;
  return mayRevert ? [{ goal: "revert", sawHeldOut: true, ...holdout.judge(candidate) }] : [];
}

/** The one option to take. Risk comes before savings. */
export function recommendedOf(today: ScoredCandidate, offered: readonly Choice[]): Choice | undefined {
  const [cheapest] = offered
    .filter((choice) => choice.goal !== "calmer" && saves(today, choice))
    .sort((a, b) => costOf(a.present) - costOf(b.present));
  return offered.find(({ goal }) => goal === "revert") ?? offered.find(({ goal }) => goal === "safer") ?? cheapest;
}

function saves(today: ScoredCandidate, other: ScoredCandidate): boolean {
  return costOf(other.present) < costOf(today.present);
}

/** A search on the earlier part misses a risk that began later. It then runs on the whole history, with nothing held out. */
function againstRisk(holdout: Holdout, constraints: Constraints): Choice[] {
  const { input, base, past, today } = holdout;
  const tried = (load: Replay): Choice => ({
    goal: "safer",
    ...holdout.judge(kindOf(input).endRisk(holdout, load, constraints)),
  });
  const first = tried(past);
  if (!isAtRisk(input, base, first.score)) return [first];
  const second = tried(base);
  const helps = !isAtRisk(input, base, second.score) || gains("safer", today.score, second.score);
  return helps ? [{ ...second, sawHeldOut: true }] : [];
}
