// Other settings as patches, in an order that is safe at each step.
import type { Patch } from "../api/hpa-health.ts";
import { DEFAULT_BEHAVIOR } from "../autoscaling/controller.ts";
import type { Behavior, ScalingRules } from "../autoscaling/objects.ts";
import { plus } from "../capacity/pod-size.ts";
import { chargeTo, quotaNote, quotaShortfalls, shortfallText } from "../capacity/quota.ts";
import { formatMilli } from "../common/quantity.ts";
import type { BehaviorChange, Edit, SettingsChange } from "../changes/edit.ts";
import { remedyOf } from "../changes/remedy.ts";
import { behaviorEdit, type Candidate, type Resource, RESOURCES } from "./model/candidate.ts";
import { MILLI_PER_MIB, resized } from "./model/pod-size.ts";
import { type TuningInput as Study, todayOf } from "./model/input.ts";
import type { Subject } from "./model/subject.ts";

export interface Remedies {
  /** Empty unless they make the whole change. */
  readonly patches: readonly Patch[];
  /** Each of `patches` with today's values, by which `fix` sees that a file has changed since. */
  readonly before: readonly Patch[];
  /** Where the change belongs, if not in the obvious place, and what stands in its way. */
  readonly notes: readonly string[];
}

export function remediesOf(subject: Subject, study: Study, candidate: Candidate): Remedies {
  const today = { ...todayOf(study), requests: todaysRequests(study) };
  const edits = [settingsEdit, requestsEdit].flatMap((editOf) => {
    const [after, before] = [candidate, today].map((values) => editOf(study, today, candidate, values));
    return after && before ? { after: remedyOf(subject, after), before: remedyOf(subject, before) } : [];
  });
  // Larger pods come before the bounds fall, and smaller ones after the maximum has risen.
  if ((candidate.requests?.cpu ?? 0) > (today.requests?.cpu ?? Infinity)) edits.reverse();
  const patches = edits.flatMap(({ after }) => after.patch ?? []);
  const isWhole = patches.length === edits.length;
  return {
    patches: isWhole ? patches : [],
    before: isWhole ? edits.flatMap(({ before }) => before.patch ?? []) : [],
    notes: [
      ...edits.flatMap(({ after }) => after.note ?? []),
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

/** The fields in which the candidate differs from today, with what `values` has in them. */
function settingsEdit({ hpa }: Study, today: Candidate, candidate: Candidate, values: Candidate): Edit | undefined {
  const changed = (field: "min" | "max" | "cooldownMs"): number | undefined =>
    candidate[field] === today[field] ? undefined : values[field];
  const targets = hpa.metrics.flatMap((metric, index) =>
    candidate.targets[index] === today.targets[index] ? [] : [[metric, values.targets[index] ?? 0] as const],
  );
  const [behavior, cooldownMs] = [behaviorEdit(today, candidate), changed("cooldownMs")];
  const to: SettingsChange = {
    minReplicas: changed("min"),
    maxReplicas: changed("max"),
    behavior: behavior && sameFieldsOf(values.behavior ?? DEFAULT_BEHAVIOR, behavior),
    targets: targets.length > 0 ? new Map(targets) : undefined,
    without: candidate.without && hpa.metrics.filter((_, index) => values.without?.includes(index)),
    cooldownSeconds: cooldownMs && cooldownMs / 1000,
  };
  return Object.values(to).some((value) => value !== undefined) ? { field: "settings", to } : undefined;
}

function sameFieldsOf(behavior: Behavior, change: BehaviorChange): BehaviorChange {
  const directions = Object.entries(change).map(([direction, rules]) => {
    const own = behavior[direction as keyof Behavior];
    return [direction, Object.fromEntries(Object.keys(rules).map((key) => [key, own[key as keyof ScalingRules]]))];
  });
  return Object.fromEntries(directions) as BehaviorChange;
}

function requestsEdit({ main }: Study, today: Candidate, candidate: Candidate, values: Candidate): Edit | undefined {
  const requests = changedResources(today, candidate).map((resource) => ({
    container: { name: main ?? "", role: "regular" as const },
    resource,
    quantity: quantityOf(resource, values.requests?.[resource] ?? 0),
  }));
  return requests.length > 0 ? { field: "resources", containers: [], requests } : undefined;
}

export function changedResources(today: Candidate, { requests = {} }: Candidate): Resource[] {
  return RESOURCES.filter((name) => requests[name] !== undefined && requests[name] !== today.requests?.[name]);
}

/** Exact, unlike a figure for people to read. */
export function quantityOf(resource: Resource, milli: number): string {
  const mib = milli / MILLI_PER_MIB;
  if (resource === "cpu" || !Number.isInteger(mib)) return formatMilli(BigInt(milli));
  return mib % 1024 === 0 ? `${mib / 1024}Gi` : `${mib}Mi`;
}
