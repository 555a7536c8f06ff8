// Which options are offered.
import type { Replay } from "../simulation/model.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import type { Constraints } from "./search/constraints.ts";
import { gains } from "./search/goals.ts";
import { type Choice, type Choices, Holdout } from "./search/holdout.ts";

export function choose(holdout: Holdout, constraints: Constraints): Choices {
  const { input, base, today } = holdout;
  return isAtRisk(input, base, today.score)
    ? { offered: againstRisk(holdout, constraints), hadFinalists: false }
    : kindOf(input).improve(holdout, constraints);
}

/** A risk that began in the later part cannot be ended from the earlier. Ending it comes before holding days out. */
function againstRisk(holdout: Holdout, constraints: Constraints): Choice[] {
  const { input, base, past, today } = holdout;
  const tried = (load: Replay): Choice => ({
    goal: "safer",
    ...holdout.judge(kindOf(input).endRisk(input, load, constraints)),
  });
  const first = tried(past);
  if (!isAtRisk(input, base, first.score)) return [first];
  const second = tried(base);
  const helps = !isAtRisk(input, base, second.score) || gains("safer", today.score, second.score);
  return helps ? [{ ...second, sawHeldOut: true }] : [];
}
