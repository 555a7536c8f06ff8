// `tune` for one HPA, from its diagnosis to its patches.
import type { PeakLoad } from "../../api/hpa-review.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { Destination } from "../../changes/destination.ts";
import { formatSpan } from "../../common/duration.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import { BEHAVIOR_NOTE } from "../../diagnosis/wording.ts";
import { NoHistory, StoreFailure } from "../../history/period.ts";
import type { Assumptions } from "../../tuning/assumptions.ts";
import type { TuningInput } from "../../tuning/model/input.ts";
import type { Obstacle } from "../../tuning/model/obstacle.ts";
import { recordedPeaks } from "../../tuning/model/peak.ts";
import { peakLoadOf } from "../../tuning/model/plausible-load.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { changesText } from "../../tuning/model/tunables.ts";
import { usageOf } from "../../tuning/model/usage.ts";
import { faultObstacle, tuneObstacle } from "../../tuning/obstacles.ts";
import type { Option } from "../../tuning/option.ts";
import { possibleBacklogs } from "../../tuning/queues/worker.ts";
import { type Remedies, remediesOf } from "../../tuning/remedies.ts";
import { constraintsOf } from "../../tuning/search/constraints.ts";
import { cannotTune, type tune, type Tuning } from "../../tuning/tune.ts";
import { UnfitFlag } from "./amounts.ts";
import { type InputRequest, prepare, readHistory, readInput, refuseIdleFlags, withAnnotations } from "./inputs.ts";

export interface AdvisedOption extends Omit<Option, "candidate">, Remedies {
  readonly changes: readonly string[];
}

export interface Advice extends Omit<Tuning, "options"> {
  readonly namespace: string;
  readonly name: string;
  readonly health: Subject["health"];
  readonly options: readonly AdvisedOption[];
  /** Whole sentences on how the history was read. The warnings are to be read before any figure. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  readonly assumptions?: Assumptions;
  /** The peak of each load that its pods share. */
  readonly peakLoads?: readonly PeakLoad[];
  readonly destination: Destination;
}

export interface TuneRequest extends InputRequest {
  /** With one HPA that was asked for by name, a lack of history is an error and not an outcome. */
  readonly isNamed: boolean;
}

type Answer = Omit<Advice, "namespace" | "name" | "health" | "destination">;
type Tuner = (...task: Parameters<typeof tune>) => Promise<Tuning> | Tuning;

export async function adviceFor(subject: Subject, request: TuneRequest, tuner: Tuner): Promise<Advice> {
  const { hpa, health, destination } = subject;
  const answer = await answerFor(subject, request, tuner).catch((error: unknown): Answer => {
    const obstacle = request.isNamed ? undefined : obstacleFrom(error);
    if (!obstacle) throw error;
    return { ...cannotTune(obstacle), warnings: [], notes: [] };
  });
  return { namespace: hpa.namespace, name: hpa.name, health, ...answer, destination };
}

/** Undefined for an error that would stop the other HPAs too. */
function obstacleFrom(error: unknown): Obstacle | undefined {
  if (error instanceof StoreFailure) return { kind: "StoreFailure", cause: "Prometheus failed", reason: error.message };
  if (error instanceof UnfitFlag) return { kind: "UnfitFlag", cause: "a flag does not fit", reason: error.message };
  return error instanceof NoHistory ? { cause: "no history", reason: error.message } : undefined;
}

async function answerFor(subject: Subject, flags: TuneRequest, tuner: Tuner): Promise<Answer> {
  const request = withAnnotations(subject, flags);
  const { worker, obstacle: ofReplay } = prepare(subject, request);
  if (request.isNamed && ofReplay?.isMistake) throw new UsageError(`${keyOf(subject.hpa)}: ${ofReplay.reason}`);
  const constraints = constraintsOf(subject, worker, request);
  const obstacle = faultObstacle(subject) ?? ofReplay ?? tuneObstacle(subject, worker, constraints, request);
  if (obstacle) return declined(subject, request, obstacle);
  if (request.isNamed) refuseIdleFlags(subject, worker, flags);

  const { input, ...read } = await readInput(subject, worker, request);
  let tuning = await tuner(input, constraints);
  // A Canary may hold the maximum apart from the other settings, and one patch changes only one object.
  if (constraints.elsewhere?.includes("max") && needsHigherMaximum(tuning)) {
    tuning = await tuner(input, constraintsOf(subject, worker, request, "max"));
  }
  const options = tuning.options.map(({ goal, candidate, ...scores }): AdvisedOption => {
    const remedies = remediesOf(subject, input, candidate);
    return { goal, ...remedies, changes: changesText(input, candidate), ...scores };
  });
  const addsBehavior = !subject.hpa.behavior && tuning.options.some(({ candidate }) => candidate.behavior);
  const ofBehavior = addsBehavior ? [`${BEHAVIOR_NOTE} The scores include that.`] : [];
  return { ...tuning, options, ...read, notes: [...read.notes, ...ofBehavior], peakLoads: peakLoadsOf(input) };
}

/** The history decides this, since a review at night seldom finds the HPA at its maximum. A revert comes first. */
function needsHigherMaximum({ atRisk, usage, recommended }: Tuning): boolean {
  return atRisk && (usage?.hoursAtMax ?? 0) > 0 && recommended !== "revert";
}

/** A queue's load is its arrivals, which no metric of the HPA reads. */
function peakLoadsOf({ hpa, history, worker }: TuningInput): PeakLoad[] {
  const peaks = worker ? [] : recordedPeaks(history);
  return hpa.metrics.flatMap((metric, index) => {
    const { type, name, container } = metric;
    const milli = isResource(metric, "memory") ? undefined : peaks[index];
    return milli ? { type, metric: name, container, total: Math.round(milli) / 1000 } : [];
  });
}

/** What the pods requested and used is worth knowing without any advice, where Prometheus has it. */
async function declined(subject: Subject, request: TuneRequest, obstacle: Obstacle): Promise<Answer> {
  const bare = { ...cannotTune(obstacle), warnings: [], notes: [] };
  if ("file" in request.history) return bare;
  const backlog = obstacle.kind === "NoServiceTime" ? possibleBacklogs(subject.metrics, request)[0] : undefined;
  const metrics = backlog
    ? [backlog]
    : subject.metrics.filter((metric) => isResource(metric, "cpu") && !metric.container);
  const read = await readHistory(subject, metrics, { ...request, arrivals: undefined }, backlog).catch(
    (error: unknown) => {
      if (error instanceof NoHistory) return undefined;
      throw error;
    },
  );
  if (!read?.history.recording) return bare;
  const { history } = read;
  const usage = usageOf(
    { ...subject, hpa: { ...subject.hpa, metrics }, history, settings: request.settings },
    read.history.recording.replicas,
  );
  const ofQueue = history.backlog
    ? `; the metric peaked at ${Math.round(peakLoadOf(history.backlog))}, and the pods were at maxReplicas for ${formatSpan(usage.hoursAtMax * 3_600_000)}`
    : "";
  return { ...bare, obstacle: { ...obstacle, reason: obstacle.reason + ofQueue }, usage };
}
