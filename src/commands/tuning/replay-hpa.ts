// One run of `replay`.
import type { Patch } from "../../api/hpa-health.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Destination } from "../../changes/destination.ts";
import { changesText } from "../../tuning/model/tunables.ts";
import { compare, type Comparison } from "../../tuning/compare.ts";
import { remediesOf } from "../../tuning/remedies.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { candidateFrom, type Proposal } from "./proposal.ts";
import {
  prepare,
  readInput as readStudy,
  refuseIdleFlags,
  type InputRequest as StudyRequest,
  withAnnotations,
} from "./inputs.ts";

export interface Replayed extends Comparison {
  readonly namespace: string;
  readonly name: string;
  readonly proposed?: {
    readonly changes: readonly string[];
    readonly patches: readonly Patch[];
  };
  readonly destination: Destination;
}

export async function replayHpa(subject: Subject, flags: StudyRequest, proposal: Proposal): Promise<Replayed> {
  const request = withAnnotations(subject, flags);
  const { hpa, fault, destination } = subject;
  const { worker, obstacle } = prepare(subject, request);
  if (obstacle) throw new UsageError(`cannot replay ${keyOf(hpa)}: ${obstacle.reason}`);
  refuseIdleFlags(subject, worker, flags);
  const candidate = await candidateFrom(subject, worker, proposal);
  const { study, ...read } = await readStudy(subject, worker, request);
  const comparison = compare(study, candidate, proposal.factor);
  const remedies = candidate && remediesOf(subject, study, candidate);
  // The user has the patch already, and it may hold more than is replayed.
  const patches = proposal.patch === undefined ? (remedies?.patches ?? []) : [];
  const warnings = [
    ...read.warnings,
    ...(fault ? [`It has a fault that the replay knows nothing of, ${fault.reason}: ${fault.message}.`] : []),
    ...comparison.warnings,
  ];
  return {
    namespace: hpa.namespace,
    name: hpa.name,
    ...comparison,
    proposed: candidate && { changes: changesText(study, candidate), patches },
    warnings,
    notes: [...warnings, ...(remedies?.notes ?? []), ...comparison.notes, ...read.notes],
    destination,
  };
}
