import { secondsToScaleUp } from "../../autoscaling/limits.ts";
import type { ScalingRules } from "../../autoscaling/objects.ts";
import type { Facts } from "../facts/facts.ts";
import type { Rule } from "./rule.ts";

/** A scale-up that `behavior` will hold back for longer than this is starved, not paced. */
export const LONGEST_WAIT_SECONDS = 300;

export const scaleUpBlocked: Rule = {
  reason: "ScaleUpBlocked",
  check(facts) {
    const { hpa, needed, context } = facts;
    if (!hpa.behavior || needed === undefined) return undefined;
    const obstacle = obstacleTo(Math.min(needed, hpa.max), hpa.behavior.scaleUp, facts);
    if (!obstacle) return undefined;
    return {
      message: `needs about ${needed} replicas and has ${context.asked}: ${obstacle.problem}`,
      fix: obstacle.fix,
      evidence: [],
      edits: "behavior",
      meanwhile: "Pending",
    };
  },
};

function obstacleTo(
  goal: number,
  rules: ScalingRules,
  { report, context }: Facts,
): { problem: string; fix: string } | undefined {
  if (goal <= context.asked) return undefined;
  const window = rules.stabilizationWindowSeconds ?? 0;
  if (report.ableToScale?.reason === "ScaleUpStabilized" && window > LONGEST_WAIT_SECONDS) {
    return {
      problem: `behavior delays scale-up by ${window}s`,
      fix: "Shorten behavior.scaleUp.stabilizationWindowSeconds.",
    };
  }
  if (report.scalingLimited?.reason !== "ScaleUpLimit") return undefined;
  if (rules.selectPolicy === "Disabled") {
    return { problem: "behavior disables scale-up", fix: "Remove selectPolicy: Disabled from behavior.scaleUp." };
  }
  if (secondsToScaleUp(rules, context.asked, goal) <= LONGEST_WAIT_SECONDS) return undefined;
  const pace = rules.policies.map(({ type, value, periodSeconds }) => `${value} ${type} per ${periodSeconds}s`);
  return {
    problem: `behavior allows only ${pace.join(" or ")}`,
    fix: "Allow more in behavior.scaleUp.policies, or remove them for the default of doubling every 15s.",
  };
}
