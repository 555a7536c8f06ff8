import type { Behavior, ScalingRules } from "../../autoscaling/objects.ts";
import { formatDuration } from "../../common/duration.ts";
import { wasEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import { directionPause } from "../facts/owners.ts";
import { adviceInsteadOfMorePods, podsAreFailing } from "../facts/serving.ts";
import { measuredNeed } from "../history/demand.ts";
import { forecastOf } from "../history/forecasts.ts";
import type { History } from "../history/history.ts";
import { isBehind, isHeldByBehavior } from "../history/shortfall.ts";
import { removeAnnotation } from "../../changes/other-edits.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { needText, policiesText, THROTTLED_NOTE } from "../wording.ts";
import { cannotTell, fault, LOAD_UNKNOWN, PASS, type Rule, type RuleResult } from "./rule.ts";

type Obstacle =
  | { readonly case: "disabled" | "percent-of-zero" }
  | { readonly case: "paused"; readonly annotation: string }
  | { readonly case: "window"; readonly seconds: number }
  | { readonly case: "policies"; readonly rules: ScalingRules };

interface Numbers {
  /** Absent if the reading does not measure the needed replicas, as at zero replicas. */
  readonly needed?: number;
  readonly asked: number;
  readonly throttled: boolean;
  /** Set while the load is not held back, where `asked` is minReplicas and `needed` only an example. */
  readonly supposed?: boolean;
  /** The time that the policies take to get to `needed`. */
  readonly takesMs: number;
  /** The edit of `behavior.scaleUp` that the model finds quick enough. */
  readonly edit?: Partial<ScalingRules>;
}

/** Pods at their CPU limit hide the demand. To judge whether a policy is too slow, it is assumed to be this much more. */
const HIDDEN_DEMAND_FACTOR = 2;

/** An edit is offered if the model then catches up within this time. */
const QUICK_ENOUGH_MS = 2 * 60_000;

export const scaleUpBlocked: Rule<Obstacle, Numbers> = {
  check(facts, history) {
    const { behavior } = facts.hpa;
    if (!behavior) return PASS;
    const result = facts.deployed ? underLoad(facts, history, behavior) : PASS;
    return result.outcome === "pass" ? underSupposedLoad(facts, behavior) : result;
  },

  // Under a slow policy some pod is always starting, so only failing pods are a reason not to speed it up.
  withholds: (facts) => (podsAreFailing(facts) ? adviceInsteadOfMorePods(facts, "A quicker scale-up") : undefined),

  describe(obstacle, numbers) {
    const { needed, asked, throttled } = numbers;
    const { problem, fix } = explain(obstacle, numbers);
    const amount = needed === undefined ? "needs more replicas" : needText(needed, throttled);
    const actual = asked === 0 ? "has work and no replicas" : `${amount} and has ${asked}`;
    const need = numbers.supposed ? `if the load came to need ${needed} replicas at ${asked}` : actual;
    const tried = numbers.edit
      ? ` With the patch, the model of the controller catches up within ${formatDuration(QUICK_ENOUGH_MS)}.`
      : "";
    return { message: `${need}: ${problem}`, fix: fix + tried, evidence: throttled ? [THROTTLED_NOTE] : [] };
  },
};

function underLoad(facts: Facts, history: History, behavior: Behavior): RuleResult<Obstacle, Numbers> {
  const { hpa, needed, context, throttled, pods } = facts;
  const { asked } = context;
  if (asked === 0) return atZero(facts, history, behavior);
  if (needed === undefined) return LOAD_UNKNOWN;
  if (!isBehind(facts)) {
    const tooEarly = throttled && asked < hpa.max && pods.settled.length < asked;
    return tooEarly ? cannotTell("the pods are at their cpu limit, and new ones are still starting") : PASS;
  }
  if (!isHeldByBehavior(facts) && history.behindSince === undefined) return PASS;
  const demand = Math.min(hpa.max, throttled ? HIDDEN_DEMAND_FACTOR * needed : needed);
  const subject = obstacleOf(facts, history, behavior, demand);
  if (!subject) return PASS;

  const { takesMs } = forecastOf(facts, history.changes, Math.min(needed, hpa.max));
  const numbers = { needed: measuredNeed(facts, history), asked, throttled, takesMs };
  const edit = quickerRules(facts, history, behavior, demand);
  return blocked(facts, subject, { ...numbers, edit }, history.behindSince);
}

function blocked(
  facts: Facts,
  obstacle: Obstacle,
  numbers: Numbers,
  observedSince?: number,
): RuleResult<Obstacle, Numbers> {
  const { scaledObject } = facts.owners;
  const annotation = directionPause(facts.owners, "scaleUp");
  const common = { meanwhile: "Pending", observedSince } as const;
  if (!scaledObject || !annotation) {
    return fault({
      ...common,
      subject: obstacle,
      numbers,
      edit: { field: "behavior", to: numbers.edit && { scaleUp: numbers.edit } },
    });
  }
  return fault({
    ...common,
    subject: { case: "paused", annotation },
    numbers: { ...numbers, edit: undefined },
    edit: removeAnnotation(scaledObject, annotation),
  });
}

/**
 * Checks the rules against a load that doubles and needs more than one step. A slow pace may be intended, so this is
 * only `info`.
 */
function underSupposedLoad(facts: Facts, { scaleUp }: Behavior): RuleResult<Obstacle, Numbers> {
  const { hpa, context } = facts;
  const asked = Math.max(1, hpa.min);
  const needed = Math.min(hpa.max, Math.max(2 * asked, asked + 2));
  if (needed <= asked) return PASS;
  const atRest = { ...hpa, status: { ...hpa.status, lastScaleAt: undefined } };
  const { takesMs } = forecastOf({ ...facts, hpa: atRest, context: { ...context, asked } }, [], needed);
  const seconds = scaleUp.stabilizationWindowSeconds ?? 0;
  if (takesMs + seconds * 1000 <= LONGEST_SCALE_UP_SECONDS * 1000) return PASS;
  const slow: Obstacle = seconds * 1000 >= takesMs ? { case: "window", seconds } : { case: "policies", rules: scaleUp };
  const annotation = directionPause(facts.owners, "scaleUp");
  const disabled: Obstacle = annotation ? { case: "paused", annotation } : { case: "disabled" };
  return fault({
    subject: scaleUp.selectPolicy === "Disabled" ? disabled : slow,
    numbers: { asked, needed, takesMs, throttled: false, supposed: true },
    severity: "info",
  });
}

function atZero(facts: Facts, history: History, behavior: Behavior): RuleResult<Obstacle, Numbers> {
  if (facts.report.scalingLimited?.reason !== "ScaleUpLimit") return PASS;
  const { takesMs } = forecastOf(facts, history.changes, 1);
  if (takesMs < Infinity) return PASS;
  const subject = { case: behavior.scaleUp.selectPolicy === "Disabled" ? "disabled" : "percent-of-zero" } as const;
  return blocked(facts, subject, {
    asked: 0,
    throttled: false,
    takesMs,
    edit: quickerRules(facts, history, behavior, 1),
  });
}

/** The smallest of several edits with which the model reaches `goal` quickly enough. */
function quickerRules(
  facts: Facts,
  { changes }: History,
  behavior: Behavior,
  goal: number,
): Partial<ScalingRules> | undefined {
  const { selectPolicy, stabilizationWindowSeconds = 0 } = behavior.scaleUp;
  const doubling = (periodSeconds: number): Partial<ScalingRules> => ({
    selectPolicy: "Max",
    policies: [
      { type: "Pods", value: 4, periodSeconds },
      { type: "Percent", value: 100, periodSeconds },
    ],
  });
  const paces = [selectPolicy === "Disabled" ? ({ selectPolicy: "Max" } as const) : {}, doubling(60), doubling(15)];
  const windows = [
    {},
    ...[60, 0].filter((s) => s < stabilizationWindowSeconds).map((s) => ({ stabilizationWindowSeconds: s })),
  ];
  return paces
    .flatMap((pace) => windows.map((window): Partial<ScalingRules> => ({ ...pace, ...window })))
    .find((edit) => {
      const scaleUp = { ...behavior.scaleUp, ...edit };
      const { takesMs } = forecastOf(facts, changes, goal, { behavior: { ...behavior, scaleUp } });
      return (
        Object.keys(edit).length > 0 && takesMs + (scaleUp.stabilizationWindowSeconds ?? 0) * 1000 <= QUICK_ENOUGH_MS
      );
    });
}

/** What makes the whole way to `demand` take too long, counting the time that has passed already. */
function obstacleOf(facts: Facts, history: History, { scaleUp }: Behavior, demand: number): Obstacle | undefined {
  const { now, report, context } = facts;
  if (scaleUp.selectPolicy === "Disabled") return { case: "disabled" };
  const since = history.behindSince ?? now;
  const seconds = scaleUp.stabilizationWindowSeconds ?? 0;
  const policiesMs = Math.max(0, forecastOf(facts, history.changes, demand).reachedAt - now);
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
    case "paused":
      return {
        problem: `the annotation ${obstacle.annotation} on its ScaledObject blocks scale-up`,
        fix: "Remove that annotation, unless the pause is still intended.",
      };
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
