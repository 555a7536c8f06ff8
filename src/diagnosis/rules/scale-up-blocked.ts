import type { Behavior, ScalingRules } from "../../autoscaling/objects.ts";
import { formatDuration } from "../../common/duration.ts";
import { wasEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import { forecastOf } from "../history/forecasts.ts";
import type { History } from "../history/history.ts";
import { isBehind, isHeldByBehavior } from "../history/shortfall.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { needText, policiesText, THROTTLED_NOTE } from "../wording.ts";
import { cannotTell, fault, LOAD_UNKNOWN, PASS, type Rule, type RuleResult } from "./rule.ts";

type Obstacle =
  | { readonly case: "disabled" | "percent-of-zero" }
  | { readonly case: "window"; readonly seconds: number }
  | { readonly case: "policies"; readonly rules: ScalingRules };

interface Numbers {
  /** Absent at zero replicas, where the HPA's status has no usable reading. */
  readonly needed?: number;
  readonly asked: number;
  readonly throttled: boolean;
  /** The time that the policies take to get to `needed`. */
  readonly takesMs: number;
}

/** Pods at their CPU limit hide the demand. To judge whether a policy is too slow, it is taken to be this much more. */
const HIDDEN_DEMAND_FACTOR = 2;

const COMMON = { edit: { field: "behavior" }, meanwhile: "Pending" } as const;

export const scaleUpBlocked: Rule<Obstacle, Numbers> = {
  check(facts, history) {
    const { hpa, needed, context, throttled, pods } = facts;
    const { asked } = context;
    if (!hpa.behavior) return PASS;
    if (asked === 0) return atZero(facts, history, hpa.behavior);
    if (needed === undefined) return LOAD_UNKNOWN;
    if (!isBehind(facts)) {
      const tooEarly = throttled && asked < hpa.max && pods.settled.length < asked;
      return tooEarly ? cannotTell("the pods are at their cpu limit, and new ones are still starting") : PASS;
    }
    if (!isHeldByBehavior(facts) && history.behindSince === undefined) return PASS;
    const subject = obstacleOf(facts, history, hpa.behavior, throttled ? HIDDEN_DEMAND_FACTOR * needed : needed);
    if (!subject) return PASS;
    const { takesMs } = forecastOf(facts, history.changes, Math.min(needed, hpa.max));
    return fault({
      ...COMMON,
      subject,
      numbers: { needed, asked, throttled, takesMs },
      observedSince: history.behindSince,
    });
  },
  describe(obstacle, numbers) {
    const { needed, asked, throttled } = numbers;
    const { problem, fix } = explain(obstacle, numbers);
    const need = needed === undefined ? "has work and no replicas" : `${needText(needed, throttled)} and has ${asked}`;
    return { message: `${need}: ${problem}`, fix, evidence: throttled ? [THROTTLED_NOTE] : [] };
  },
};

function atZero(facts: Facts, { changes }: History, { scaleUp }: Behavior): RuleResult<Obstacle, Numbers> {
  if (facts.report.scalingLimited?.reason !== "ScaleUpLimit") return PASS;
  const { takesMs } = forecastOf(facts, changes, 1);
  if (takesMs < Infinity) return PASS;
  const subject = { case: scaleUp.selectPolicy === "Disabled" ? "disabled" : "percent-of-zero" } as const;
  return fault({ ...COMMON, subject, numbers: { asked: 0, throttled: false, takesMs } });
}

/** What makes the whole way to `demand` take too long, counting the time that has passed already. */
function obstacleOf(facts: Facts, history: History, { scaleUp }: Behavior, demand: number): Obstacle | undefined {
  const { now, hpa, report, context } = facts;
  if (scaleUp.selectPolicy === "Disabled") return { case: "disabled" };
  const since = history.behindSince ?? now;
  const seconds = scaleUp.stabilizationWindowSeconds ?? 0;
  const policiesMs = Math.max(0, forecastOf(facts, history.changes, Math.min(demand, hpa.max)).reachedAt - now);
  const inWindow = report.ableToScale?.reason === "ScaleUpStabilized";
  // Where `behavior` would let the replicas through, something else is holding them back.
  if (policiesMs <= context.settings.syncPeriodMs && !inWindow) return undefined;

  const windowMs = inWindow ? Math.max(0, since + seconds * 1000 - now) : 0;
  const tooLong = now - since + windowMs + policiesMs > LONGEST_SCALE_UP_SECONDS * 1000;
  const goesOn = isConfirmed(facts, "ScaleUpBlocked") && !wasEdited(facts.snapshot, "behavior");
  if (!tooLong && !goesOn) return undefined;
  return inWindow && seconds * 1000 >= policiesMs ? { case: "window", seconds } : { case: "policies", rules: scaleUp };
}

function explain(obstacle: Obstacle, { takesMs, throttled }: Numbers): { problem: string; fix: string } {
  switch (obstacle.case) {
    case "disabled":
      return { problem: "behavior disables scale-up", fix: "Remove selectPolicy: Disabled from behavior.scaleUp." };
    case "percent-of-zero":
      return {
        problem: "behavior allows only a percentage more, and a percentage of zero is zero",
        fix: "Add a policy of type Pods to behavior.scaleUp.policies, with selectPolicy: Max.",
      };
    case "window":
      return {
        problem: `behavior delays scale-up by ${obstacle.seconds}s`,
        fix: "Shorten behavior.scaleUp.stabilizationWindowSeconds.",
      };
    case "policies": {
      const time = takesMs < Infinity ? `${throttled ? "at least" : "about"} ${formatDuration(takesMs)}` : "many hours";
      return {
        problem: `behavior allows only ${policiesText(obstacle.rules)}, so catching up takes ${time}`,
        fix: "Allow more in behavior.scaleUp.policies, or remove them for the default of doubling every 15s.",
      };
    }
  }
}
