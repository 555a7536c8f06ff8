import { secondsToScaleUp } from "../../autoscaling/limits.ts";
import type { ScalingPolicy, ScalingRules } from "../../autoscaling/objects.ts";
import type { Facts } from "../facts/facts.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { fault, LOAD_UNKNOWN, PASS, type Rule } from "./rule.ts";

type Obstacle =
  | { readonly case: "disabled" }
  | { readonly case: "window"; readonly seconds: number }
  | { readonly case: "policies"; readonly policies: readonly ScalingPolicy[] };

export const scaleUpBlocked: Rule<Obstacle, { needed: number; asked: number }> = {
  check(facts) {
    const { hpa, needed, context } = facts;
    if (!hpa.behavior) return PASS;
    if (needed === undefined) return LOAD_UNKNOWN;
    const subject = obstacleTo(Math.min(needed, hpa.max), hpa.behavior.scaleUp, facts);
    if (!subject) return PASS;
    return fault({
      subject,
      numbers: { needed, asked: context.asked },
      edit: { field: "behavior" },
      meanwhile: "Pending",
    });
  },
  describe(obstacle, { needed, asked }) {
    const { problem, fix } = explain(obstacle);
    return { message: `needs about ${needed} replicas and has ${asked}: ${problem}`, fix, evidence: [] };
  },
};

function obstacleTo(goal: number, rules: ScalingRules, { report, context }: Facts): Obstacle | undefined {
  if (goal <= context.asked) return undefined;
  const seconds = rules.stabilizationWindowSeconds ?? 0;
  if (report.ableToScale?.reason === "ScaleUpStabilized" && seconds > LONGEST_SCALE_UP_SECONDS) {
    return { case: "window", seconds };
  }
  if (report.scalingLimited?.reason !== "ScaleUpLimit") return undefined;
  if (rules.selectPolicy === "Disabled") return { case: "disabled" };
  const slow = secondsToScaleUp(rules, context.asked, goal) > LONGEST_SCALE_UP_SECONDS;
  return slow ? { case: "policies", policies: rules.policies } : undefined;
}

function explain(obstacle: Obstacle): { problem: string; fix: string } {
  switch (obstacle.case) {
    case "disabled":
      return { problem: "behavior disables scale-up", fix: "Remove selectPolicy: Disabled from behavior.scaleUp." };
    case "window":
      return {
        problem: `behavior delays scale-up by ${obstacle.seconds}s`,
        fix: "Shorten behavior.scaleUp.stabilizationWindowSeconds.",
      };
    case "policies":
      return {
        problem: `behavior allows only ${obstacle.policies.map(({ type, value, periodSeconds }) => `${value} ${type} per ${periodSeconds}s`).join(" or ")}`,
        fix: "Allow more in behavior.scaleUp.policies, or remove them for the default of doubling every 15s.",
      };
  }
}
