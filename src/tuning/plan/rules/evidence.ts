// Whether the history and the model are good enough to call a change Safe.
import { isResource } from "../../../autoscaling/pod-groups.ts";
import { formatSpan } from "../../../common/duration.ts";
import { listInOrder } from "../../../common/phrases.ts";
import { isAtRisk, kindOf } from "../../kinds.ts";
import type { Obstacle } from "../../model/obstacle.ts";
import { knownHours } from "../../model/spans.ts";
import { LEAST_DAYS_TO_SHRINK } from "../../search/step.ts";
import { LEAST_DAYS } from "../../tune.ts";
import type { ChangeParts } from "../change.ts";
import { isCut } from "../pod-change.ts";
import type { Runs } from "../runs.ts";
import { cannotJudge, notModelled, type PlanReason } from "../verdict.ts";

/** `doubt` is why the recording speaks against the replay, if it does. */
export function evidenceReasons(runs: Runs, parts: ChangeParts, doubt: Obstacle | undefined): PlanReason[] {
  const { before, after } = parts;
  const obstacles = [doubt, kindOf(runs.input).obstacleOf?.(runs.input)];
  const fault = parts.isNew ? undefined : before.fault;
  const unreadQuotas = after.unreadQuotas ?? before.unreadQuotas;
  return [
    ...tooShort(runs, parts),
    ...obstacles.flatMap((one) => (one ? cannotJudge(`The replay cannot be trusted, since ${one.reason}.`) : [])),
    ...(fault
      ? [cannotJudge(`It has had a fault that the replay does not model, ${fault.reason}: ${fault.message}.`)]
      : []),
    ...(unreadQuotas ? [cannotJudge(`The quotas could not be read: ${unreadQuotas.replace(/\.$/, "")}.`)] : []),
    ...unknownLoads(runs),
    ...scalingToZero(runs, parts),
    ...unknownPast(runs, parts),
  ];
}

function tooShort({ base, before, after }: Runs, { pod }: ChangeParts): PlanReason[] {
  const shrinks = after.settings.min < before.settings.min || pod.resources.some(isCut);
  const [hours, days] = [knownHours(base), shrinks ? LEAST_DAYS_TO_SHRINK : LEAST_DAYS];
  const what = shrinks ? "a lower floor or a smaller pod" : "a change";
  return hours < 24 * days
    ? [
        cannotJudge(
          `The history has ${formatSpan(hours * 3_600_000)} of known load, and ${days} days are needed to call ${what} safe.`,
        ),
      ]
    : [];
}

function unknownLoads({ input: { hpa, history, worker }, before, after }: Runs): PlanReason[] {
  if (hpa.metrics.every((metric) => isResource(metric, "memory")))
    return [
      cannotJudge(
        "It scales on memory alone, which does not divide over pods, so the history cannot tell how many the load needs.",
      ),
    ];
  const differs = (index: number): boolean =>
    before.settings.targets[index] !== after.settings.targets[index] ||
    before.settings.without?.includes(index) !== after.settings.without?.includes(index) ||
    before.setup.metrics[index]?.request !== after.setup.metrics[index]?.request;
  return hpa.metrics.flatMap(({ name }, index) =>
    index !== worker?.metric && differs(index) && history.loads[index]?.every(Number.isNaN)
      ? cannotJudge(`The history has no ${name}, so the change to that metric cannot be judged.`)
      : [],
  );
}

/** KEDA's own part is replayed only for a queue, and has an effect only where it may take the workload below its floor. */
function scalingToZero({ input }: Runs, { before, after, isNew, triggers }: ChangeParts): PlanReason[] {
  const [slept, sleeps] = [before, after].map(
    ({ owners: { scaledObject } }) => scaledObject?.minReplicas === 0 || scaledObject?.idleReplicas !== undefined,
  );
  if (input.worker || !sleeps) return [];
  if (!slept || isNew) return [notModelled("KEDA's scaling to zero, except for a queue with a service time")];
  const changes = listInOrder(triggers.ofActivation);
  return changes ? [notModelled(`${changes}, except for a queue with a service time`)] : [];
}

/** The pod before a new autoscaler is assumed to be the one in the files, so an overload in both runs proves nothing. */
function unknownPast({ input, base, after }: Runs, { isNew }: ChangeParts): PlanReason[] {
  return isNew && isAtRisk(input, base, after.score)
    ? [cannotJudge("The pods would be overloaded under the new autoscaler, and their size before it is not known.")]
    : [];
}
