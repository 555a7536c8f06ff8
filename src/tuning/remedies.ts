// Other settings as patches, in an order that is safe at each step.
import type { Patch } from "../api/hpa-health.ts";
import { plus } from "../capacity/pod-size.ts";
import { chargeTo, quotaNote, quotaShortfalls, shortfallText } from "../capacity/quota.ts";
import { exactQuantity } from "../common/quantity.ts";
import type { ChangeSet } from "../changes/change.ts";
import type { Edit, SettingsChange } from "../changes/edit.ts";
import { patchOf } from "../changes/patch.ts";
import { EVERY_ASPECT, premisesOf } from "../changes/premises.ts";
import { remedyOf } from "../changes/remedy.ts";
import { behaviorEdit, type Candidate, type Resource, RESOURCES } from "./model/candidate.ts";
import { resized } from "./model/pod-size.ts";
import { type TuningInput as Study, todayOf } from "./model/input.ts";
import type { Subject } from "./model/subject.ts";

export interface Remedies {
  /** Absent unless we can write the whole change. */
  readonly changeSet?: ChangeSet;
  /** The same for kubectl, one for each object. */
  readonly patches: readonly Patch[];
  /** Each of `patches` with today's values. */
  readonly before: readonly Patch[];
  /** Where the change belongs, if not in the obvious place, and what stands in its way. */
  readonly notes: readonly string[];
}

export function remediesOf(subject: Subject, study: Study, candidate: Candidate): Remedies {
  const today = { ...todayOf(study), requests: todaysRequests(study) };
  const remedies = [settingsEdit, requestsEdit].flatMap((editOf) => {
    const edit = editOf(study, today, candidate);
    return edit ? remedyOf(subject, edit) : [];
  });
  // Larger pods come before the bounds fall, and smaller ones after the maximum has risen.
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
      ...(isWhole ? [] : ["We know no patch for this change, so make it by hand."]),
      ...quotaNotes(subject, candidate),
    ],
  };
}

function quotaNotes({ quotas, pod, main, target, hpa }: Subject, { max, requests }: Candidate): string[] {
  if (!pod || (max <= hpa.max && !requests)) return [];
  const existing = target?.statusReplicas ?? 0;
  if (!requests) return [quotaNote(quotas, pod, { existing, max }) ?? []].flat();
  // The pods that exist are replaced, and give back what they are charged.
  const emptied = quotas.map((quota) => ({
    ...quota,
    used: quota.used && plus(quota.used, chargeTo(quota, pod), -existing),
  }));
  const short = quotaShortfalls(emptied, [{ spec: resized(pod, main, requests), more: max }]);
  return short.length > 0
    ? [`The quota does not allow ${max} such pods: they need another ${shortfallText(short)}.`]
    : [];
}

export function todaysRequests({ pod, main }: Study): NonNullable<Candidate["requests"]> {
  const requests = pod?.containers.find(({ name }) => name === main)?.requests ?? {};
  return Object.fromEntries(RESOURCES.flatMap((name) => (requests[name] ? [[name, Number(requests[name])]] : [])));
}

/** The fields in which the candidate differs from today. */
function settingsEdit({ hpa }: Study, today: Candidate, candidate: Candidate): Edit | undefined {
  const changed = (field: "min" | "max" | "cooldownMs"): number | undefined =>
    candidate[field] === today[field] ? undefined : candidate[field];
  const targets = hpa.metrics.flatMap((metric, index) =>
    candidate.targets[index] === today.targets[index] ? [] : [[metric, candidate.targets[index] ?? 0] as const],
  );
  const cooldownMs = changed("cooldownMs");
  const to: SettingsChange = {
    minReplicas: changed("min"),
    maxReplicas: changed("max"),
    behavior: behaviorEdit(today, candidate),
    targets: targets.length > 0 ? new Map(targets) : undefined,
    without: candidate.without && hpa.metrics.filter((_, index) => candidate.without?.includes(index)),
    cooldownSeconds: cooldownMs && cooldownMs / 1000,
  };
  return Object.values(to).some((value) => value !== undefined) ? { field: "settings", to } : undefined;
}

function requestsEdit({ main }: Study, today: Candidate, candidate: Candidate): Edit | undefined {
  const requests = changedResources(today, candidate).map((resource) => ({
    container: { name: main ?? "", role: "regular" as const },
    resource,
    quantity: quantityOf(resource, candidate.requests?.[resource] ?? 0),
  }));
  return requests.length > 0 ? { field: "resources", containers: [], requests } : undefined;
}

export function changedResources(today: Candidate, { requests = {} }: Candidate): Resource[] {
  return RESOURCES.filter((name) => requests[name] !== undefined && requests[name] !== today.requests?.[name]);
}

/** Exact, unlike a figure for people to read. */
export function quantityOf(resource: Resource, milli: number): string {
  return exactQuantity(BigInt(milli), resource);
}
