// Places one proposal: finds its objects, sees that it still fits them, and has their origins make the changes.
import type { TunableField } from "../../autoscaling/annotations.ts";
import { type Change, type ChangeSet, type ObjectRef } from "../../changes/change.ts";
import { type Assignment, type Path, withAssignments } from "../../changes/fields.ts";
import { groupBy } from "../../common/group-by.ts";
import { mappingOf } from "../../common/mapping.ts";
import { kindAndName } from "../../common/object-key.ts";
import { distinct, named } from "../../common/phrases.ts";
import type { Drafts } from "../../manifests/edit/drafts.ts";
import type { Entry } from "../../manifests/repository.ts";
import { Inexpressible, orUnplaceable, Unplaceable } from "../../manifests/edit/unplaceable.ts";
import { refuseBrokenPremises, wantedAssignments } from "../../manifests/edit/wanted.ts";
import type { Manifest } from "../../manifests/files/manifests.ts";
import { problemOf } from "../../manifests/validate/validate.ts";
import { GOALS } from "../../tuning/search/goals.ts";
import { findObject, type Scope } from "./find-object.ts";
import type { Proposal } from "./proposals.ts";

export type Outcome =
  | { readonly state: "placed"; readonly files: readonly string[] }
  | { readonly state: "already" }
  /** It is for objects that these files do not give. */
  | { readonly state: "elsewhere" }
  | { readonly state: "refused"; readonly why: string };

export interface Workspace extends Scope {
  /** The files as they were found. The findings of one report all rest on these, whichever is placed first. */
  readonly found: Drafts;
  /** With the proposals that were placed before this one. */
  readonly drafts: Drafts;
}

/** The words of `tune --only`, each with the fields that it lets the search change. */
const TUNED_FIELDS: Readonly<Record<TunableField, RegExp>> = {
  min: /^minReplica/,
  max: /^maxReplica/,
  target: /^(metrics|triggers)$/,
  behavior: /^(behavior|advanced|cooldownPeriod)$/,
  request: /^template$/,
};

export async function placeProposal(
  proposal: Proposal,
  workspace: Workspace,
): Promise<{ outcome: Outcome; drafts: Drafts }> {
  const { drafts: start } = workspace;
  const drafts = await orUnplaceable(() => placeAll(proposal, workspace));
  if (drafts instanceof Unplaceable) {
    return { outcome: { state: "refused", why: drafts.message + narrowerSearch(drafts, proposal) }, drafts: start };
  }
  if (!drafts) return { outcome: { state: "elsewhere" }, drafts: start };
  const files = [...drafts.byPath].flatMap(([path, draft]) => (draft === start.byPath.get(path) ? [] : draft.file));
  return { outcome: files.length > 0 ? { state: "placed", files } : { state: "already" }, drafts };
}

async function placeAll(proposal: Proposal, workspace: Workspace): Promise<Drafts | undefined> {
  const { changeSet } = proposal;
  if (!changeSet?.changes.length) {
    throw new Unplaceable(
      "The report does not list its changes with the values that they replace. Make a new report, or make the change by hand.",
    );
  }
  const parts = byObject(changeSet.changes).map(([object, changes]) => ({
    object,
    changes,
    entry: findObject(object, proposal, workspace),
  }));
  if (parts.every(({ entry }) => !entry)) return undefined;

  const pending: { entry: Entry; changes: readonly Change[] }[] = [];
  for (const { object, changes, entry } of parts) {
    if (!entry) {
      throw new Unplaceable(
        `It also changes ${named(object)}, which is not in these files, and is placed whole or not at all. Give its files too.`,
      );
    }
    if (wantedAssignments(await objectOf(entry, workspace.drafts), changes).length > 0)
      pending.push({ entry, changes });
  }
  if (pending.length > 0) await refuseStale(changeSet, proposal, workspace);

  // Every part is tried, so that a person who has to make the change by hand is told all of it.
  const refusals: Unplaceable[] = [];
  let { drafts } = workspace;
  for (const { entry, changes } of pending) {
    const next = await orUnplaceable(() => placeInObject(entry, changes, drafts));
    if (next instanceof Unplaceable) refusals.push(next);
    else drafts = next;
  }
  if (refusals.length > 0) throw joined(refusals, pending.length);
  return drafts;
}

/** What the advice rests on in an object that these files do not give cannot be checked here. */
async function refuseStale({ restsOn }: ChangeSet, proposal: Proposal, workspace: Workspace): Promise<void> {
  for (const [object, premises] of byObject(restsOn)) {
    const entry = findObject(object, proposal, workspace);
    if (entry) refuseBrokenPremises(await objectOf(entry, workspace.found), premises);
  }
}

async function placeInObject(entry: Entry, changes: readonly Change[], drafts: Drafts): Promise<Drafts> {
  const object = await objectOf(entry, drafts);
  const assignments = wantedAssignments(object, changes);
  refuseInvalid(object, assignments);
  return assignments.length > 0 ? entry.origin.place(drafts, entry.index, assignments) : drafts;
}

function byObject<T extends { readonly object: ObjectRef }>(items: readonly T[]): [ObjectRef, T[]][] {
  return [...groupBy(items, ({ object }) => kindAndName(object)).values()].flatMap((own) =>
    own[0] ? [[own[0].object, own]] : [],
  );
}

async function objectOf({ origin, index }: Entry, drafts: Drafts): Promise<Manifest> {
  return (await origin.objects(drafts))[index] as Manifest;
}

/** A change that is sound in the cluster may not be in the file, such as a minimum above the file's maximum. */
function refuseInvalid(object: Manifest, assignments: readonly Assignment[]): void {
  const problem = problemOf({ ...object, body: mappingOf(withAssignments(object.body, assignments)) });
  if (problem && !problemOf(object)) throw new Unplaceable(`With the change, ${problem}`);
}

function joined(refusals: readonly Unplaceable[], parts: number): Unplaceable {
  const others =
    refusals.length < parts ? ["Its other changes are left out too, since it is placed whole or not at all."] : [];
  const message = [...distinct(refusals.map((refusal) => refusal.message)), ...others].join(" ");
  const fields = refusals.flatMap((refusal) => (refusal instanceof Inexpressible ? refusal.fields : []));
  return fields.length > 0 ? new Inexpressible(message, fields) : new Unplaceable(message);
}

function narrowerSearch(refusal: Unplaceable, { label }: Proposal): string {
  if (!(refusal instanceof Inexpressible) || !GOALS.some((goal) => goal === label)) return "";
  const isRefused = (pattern: RegExp): boolean => refusal.fields.some(([, field]: Path) => pattern.test(String(field)));
  const fitting = Object.entries(TUNED_FIELDS).flatMap(([word, pattern]) => (isRefused(pattern) ? [] : word));
  return fitting.length > 0 ? ` Or search without it: hpa-health tune --only ${fitting.join(",")}` : "";
}
