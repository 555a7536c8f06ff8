// One run of `replay`.
import type { Patch } from "../../api/hpa-health.ts";
import type { Destination } from "../../changes/destination.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Assumptions } from "../../tuning/assumptions.ts";
import { compare, type Comparison } from "../../tuning/compare.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { changesText } from "../../tuning/model/tunables.ts";
import { remediesOf } from "../../tuning/remedies.ts";
import { type InputRequest, prepare, readInput, refuseIdleFlags, withAnnotations } from "./inputs.ts";
import { candidateFrom, type ProposedSettings } from "./proposal.ts";

export interface Replayed extends Comparison {
  readonly namespace: string;
  readonly name: string;
  readonly proposed?: {
    readonly changes: readonly string[];
    readonly patches: readonly Patch[];
  };
  /** Whole sentences on the history and the patches. The warnings are to be read before any figure. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  readonly assumptions: Assumptions;
  readonly destination: Destination;
}

export async function replayHpa(subject: Subject, flags: InputRequest, proposal: ProposedSettings): Promise<Replayed> {
  const request = withAnnotations(subject, flags);
  const { hpa, fault, destination } = subject;
  const { worker, obstacle } = prepare(subject, request);
  if (obstacle) throw new UsageError(`cannot replay ${keyOf(hpa)}: ${obstacle.reason}`);
  refuseIdleFlags(subject, worker, flags);
  const candidate = await candidateFrom(subject, worker, proposal);
  const { input, ...read } = await readInput(subject, worker, request);
  const comparison = compare(input, candidate, proposal.factor);
  const remedies = candidate && remediesOf(subject, input, candidate);
  // The user has the patch already, and it may hold more than is replayed.
  const patches = proposal.patch === undefined ? (remedies?.patches ?? []) : [];
  const warnings = [
    ...read.warnings,
    ...(fault ? [`It has a fault that the replay does not model, ${fault.reason}: ${fault.message}.`] : []),
  ];
  return {
    namespace: hpa.namespace,
    name: hpa.name,
    ...comparison,
    proposed: candidate && { changes: changesText(input, candidate), patches },
    warnings,
    notes: [...(remedies?.notes ?? []), ...read.notes],
    assumptions: read.assumptions,
    destination,
  };
}
