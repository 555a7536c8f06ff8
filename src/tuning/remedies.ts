// Other settings as patches, in an order that is safe at each step.
import type { Patch } from "../api/hpa-health.ts";
import { freedOf, quotaNote } from "../capacity/quota.ts";
import type { ChangeSet } from "../changes/change.ts";
import type { Edit } from "../changes/edit.ts";
import { patchOf } from "../changes/patch.ts";
import { EVERY_ASPECT, premisesOf } from "../changes/premises.ts";
import { remedyOf } from "../changes/remedy.ts";
import { exactQuantity } from "../common/quantity.ts";
import { type Candidate, changedResources } from "./model/candidate.ts";
import { nextPodOf, todayOf, todaysRequests, type TuningInput } from "./model/input.ts";
import type { Subject } from "./model/subject.ts";
import { settingsChange } from "./model/tunables.ts";

export interface Remedies {
  /** Absent unless we can write the whole change. */
  readonly changeSet?: ChangeSet;
  /** The same for kubectl, one for each object. */
  readonly patches: readonly Patch[];
  /** Each of `patches` with today's values. */
  readonly before: readonly Patch[];
  /** Sentences on where the change belongs, if not in the obvious place, and on what may block it. */
  readonly notes: readonly string[];
}

export function remediesOf(subject: Subject, input: TuningInput, candidate: Candidate): Remedies {
  const today = { ...todayOf(input), requests: todaysRequests(input) };
  const remedies = [settingsEdit, requestsEdit].flatMap((editOf) => {
    const edit = editOf(input, today, candidate);
    return edit ? remedyOf(subject, edit) : [];
  });
  // To keep the capacity at each step, pods grow before the bounds are lowered, and shrink after the maximum is raised.
  if ((candidate.requests?.cpu ?? 0) > (today.requests?.cpu ?? Infinity)) remedies.reverse();
  const isWhole = remedies.every(({ revision }) => revision);
  const revisions = isWhole ? remedies.flatMap(({ revision }) => revision ?? []) : [];
  const changes = revisions.flatMap((revision) => revision.changes);
  return {
    changeSet: isWhole ? { changes, restsOn: premisesOf(subject, EVERY_ASPECT) } : undefined,
    patches: revisions.map(patchOf),
    before: revisions.map((revision) =>
      patchOf({ ...revision, changes: revision.changes.map((change) => ({ ...change, to: change.from })) }),
    ),
    notes: [
      ...remedies.flatMap(({ note }) => note ?? []),
      ...(isWhole ? [] : ["We cannot write a patch for this change, so make it by hand."]),
      ...quotaNotes(input, candidate),
    ],
  };
}

function quotaNotes(input: TuningInput, candidate: Candidate): string[] {
  const { charged, hpa } = input;
  const [{ max, requests }, spec] = [candidate, nextPodOf(input, candidate)];
  if (!charged || !spec || (max <= hpa.max && !requests)) return [];
  return [quotaNote(freedOf(charged), spec, { existing: 0, max }) ?? []].flat();
}

function settingsEdit({ hpa }: TuningInput, today: Candidate, candidate: Candidate): Edit | undefined {
  const to = settingsChange(today, candidate, hpa.metrics);
  return Object.values(to).some((value) => value !== undefined) ? { field: "settings", to } : undefined;
}

function requestsEdit({ main }: TuningInput, today: Candidate, candidate: Candidate): Edit | undefined {
  const requests = changedResources(today, candidate).map((resource) => ({
    container: { name: main ?? "", role: "regular" as const },
    resource,
    quantity: exactQuantity(BigInt(candidate.requests?.[resource] ?? 0), resource),
  }));
  return requests.length > 0 ? { field: "resources", containers: [], requests } : undefined;
}
