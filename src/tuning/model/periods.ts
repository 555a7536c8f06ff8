// The parts of a recording in each of which one set of settings was in force.
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { type Candidate, RESOURCES } from "./candidate.ts";
import type { SettingsPeriod } from "./history.ts";
import { todayOf, todaysRequests, type TuningInput, withCandidate } from "./input.ts";

export interface Period {
  readonly from: number;
  readonly to: number;
  /** Today's, in whatever was not recorded. */
  readonly settings: Candidate;
  /** For each metric, the request that it divided by. It includes containers that a manifest does not show. */
  readonly requests: SettingsPeriod["requests"];
}

/** They begin where the HPA's own series do. */
export function periodsOf(input: TuningInput): Period[] {
  const { periods = [{ from: 0, targets: [], requests: [] }], hpaFrom = 0, recording } = input.history;
  const today = todayOf(input);
  return periods.flatMap((period, index): Period | [] => {
    const [from, to] = [Math.max(hpaFrom, period.from), periods[index + 1]?.from ?? recording?.replicas.length ?? 0];
    const { min = input.hpa.min, max = today.max, targets, requests } = period;
    const settings = {
      ...today,
      // KEDA's HPA has a minimum of one where the ScaledObject's is zero.
      min: min === input.hpa.min ? today.min : min,
      max,
      targets: today.targets.map((target, metric) => targets[metric] ?? target),
      ...mainRequests(input, period, periods.at(-1) ?? period),
    };
    return from < to ? { from, to, settings, requests } : [];
  });
}

/** Only the sum over containers is recorded, so a difference from the latest sum is put down to the main container. */
function mainRequests(input: TuningInput, period: SettingsPeriod, latest: SettingsPeriod): Pick<Candidate, "requests"> {
  const { hpa, main } = input;
  const today = todaysRequests(input);
  const requests = RESOURCES.flatMap((resource) => {
    const index = hpa.metrics.findIndex((one) => isResource(one, resource) && (one.container ?? main) === main);
    const more = (period.requests[index] ?? NaN) - (latest.requests[index] ?? NaN);
    const request = (today[resource] ?? NaN) + more;
    return more !== 0 && request > 0 ? [[resource, request] as const] : [];
  });
  return requests.length > 0 ? { requests: Object.fromEntries(requests) } : {};
}

/** The replay of one period, from the recorded count at its start. */
export function replayDuring(input: TuningInput, base: Replay, recorded: Run, period: Period): Replay {
  const stretches = base.stretches.flatMap((stretch) => {
    const [from, to] = [Math.max(stretch.from, period.from), Math.min(stretch.to, period.to)];
    if (from >= to) return [];
    const start = { replicas: recorded.replicas[from] ?? 0, backlog: recorded.waiting?.[from] };
    return { ...stretch, ...(from > stretch.from && start), from, to };
  });
  const setup = withCandidate(input, base, period.settings);
  const metrics = setup.metrics.map((metric, index) => ({
    ...metric,
    request: metric.request && (period.requests[index] ?? metric.request),
  }));
  // Today's quota says nothing of how far it went then.
  return { ...setup, stretches, metrics, limits: { ...setup.limits, max: period.settings.max } };
}
