// The targets that are tried for a service.
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { Replay, ReplayedMetric } from "../../simulation/model.ts";
import { ceilingOf } from "../model/ceiling.ts";
import type { TuningInput } from "../model/input.ts";
import type { Constraints } from "../search/constraints.ts";
import { distinctData, rounded, steps, type TargetGrid } from "../search/grid.ts";
import { STEP } from "../search/step.ts";
import { MOST_OF_CEILING } from "./guards.ts";

/** No target below this share of today's is tried: minReplicas or a longer window gives more safety for the same cost. */
const LEAST_OF_TODAY = 0.6;
const TARGET_STEPS = 24;

/**
 * All metrics with a known ceiling move together, in steps that are round in today's targets. None rises to where a
 * burst of `burst` times the load would take a pod at the edge of the tolerance past its ceiling.
 */
export function targetGrid(
  input: TuningInput,
  { metrics, settings }: Replay,
  { fields, wholeTargets }: Constraints,
  burst: number,
): TargetGrid {
  const today = metrics.map(({ target }) => target);
  const fixed = fixedTargets(input);
  const movable = metrics.filter(
    ({ response }, index) => response === "shared" && !fixed.some((metric) => metric === input.hpa.metrics[index]),
  );
  if (!fields.includes("target") || movable.length === 0) return [today];
  const mostOf = ({ ceiling, request = 100, target }: ReplayedMetric): number => {
    const part = (share: number): number => Math.floor((share * ceiling * 100) / request + 1e-9);
    return Math.min(STEP * target, part(MOST_OF_CEILING), Math.max(target, part(1 / burst / (1 + settings.tolerance))));
  };
  const rooms = movable.map((metric) => mostOf(metric) / metric.target);
  const [lowest, highest] = [LEAST_OF_TODAY * Math.min(1, ...rooms), Math.max(...rooms)];
  const pointAt = (factor: number): number[] =>
    metrics.map((metric, index) => {
      const { target } = metric;
      if (!movable.includes(metric)) return target;
      const milli = Math.min(mostOf(metric), factor === 1 ? target : rounded(target * factor));
      return wholeTargets?.includes(index) ? 1000 * Math.max(1, Math.floor(milli / 1000)) : milli;
    });
  return distinctData([...steps(lowest, highest, TARGET_STEPS), 1].sort((a, b) => a - b).map(pointAt));
}

/** The metrics whose ceiling is known only from their target. */
export function fixedTargets(input: TuningInput): Metric[] {
  return input.hpa.metrics.filter(
    (metric, index) =>
      !isResource(metric, "memory") && ceilingOf(input, metric, input.ceilings[index]).source === "target",
  );
}
