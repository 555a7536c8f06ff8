// Places proposals: finds their objects, sees that they still fit, and has the origins make the changes.
import type { TunableField } from "../../autoscaling/annotations.ts";
import type { ChangeSet, ObjectRef } from "../../changes/change.ts";
import { type Assignment, type Path, withAssignments } from "../../changes/fields.ts";
import { groupBy } from "../../common/group-by.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { kindAndName } from "../../common/object-key.ts";
import { distinct, named } from "../../common/phrases.ts";
import type { Drafts } from "../../manifests/edit/drafts.ts";
import { placeAll, type EditResult, type EditRequest } from "../../manifests/edit/place.ts";
import { Inexpressible, Unplaceable } from "../../manifests/edit/unplaceable.ts";
import { refuseBrokenPremises, wantedAssignments } from "../../manifests/edit/wanted.ts";
import type { Manifest } from "../../manifests/files/manifests.ts";
import type { Entry } from "../../manifests/origin.ts";
import type { Repository } from "../../manifests/repository.ts";
import { problemOf } from "../../manifests/validate/validate.ts";
import { GOALS } from "../../tuning/search/goals.ts";
import { MayBeSkipped, type ObjectFinder } from "./find-object.ts";
import type { Proposal } from "./proposals.ts";

export type ProposalOutcome =
  | { readonly state: "placed"; readonly files: readonly string[]; readonly sideEffects: readonly string[] }
  | { readonly state: "already" }
  /** It is for objects that these files do not define. */
  | { readonly state: "elsewhere" }
  /** It `needsRendering` if its objects may be in a chart or a base that is not available. */
  | { readonly state: "refused"; readonly why: string; readonly needsRendering?: boolean };

/** The words of `tune --only`, each with the fields that it lets the search change. */
const TUNED_FIELDS: Readonly<Record<TunableField, RegExp>> = {
  min: /^minReplica/,
  max: /^maxReplica/,
  target: /^(metrics|triggers)$/,
  behavior: /^(behavior|advanced|cooldownPeriod)$/,
  request: /^template$/,
};

/**
 * All are placed together. A proposal is placed whole or not at all, so after a refusal the others are placed again
 * without it. What the programs have rendered is remembered, which makes that round cheap.
 */
export async function placeProposals(
  proposals: readonly Proposal[],
  { drafts: found, waves }: Repository,
  finder: ObjectFinder,
): Promise<{ outcomes: Map<Proposal, ProposalOutcome>; drafts: Drafts }> {
  const refused = new Map<Proposal, ProposalOutcome>();
  for (;;) {
    const outcomes = new Map(refused);
    const planned = new Map<Proposal, EditRequest[]>();
    const bodies = new Map<Entry, Mapping>();
    for (const proposal of proposals.filter((one) => !refused.has(one))) {
      try {
        const requests = requestsFor(proposal, finder, bodies);
        if (requests?.length) planned.set(proposal, requests);
        else outcomes.set(proposal, { state: requests ? "already" : "elsewhere" });
      } catch (error) {
        if (!(error instanceof Unplaceable)) throw error;
        outcomes.set(proposal, refusalOf(error, proposal));
      }
    }

    const { drafts, placements } = await placeAll(found, waves, [...planned.values()].flat());
    const refusedBefore = refused.size;
    for (const [proposal, requests] of planned) {
      const outcome = outcomeOf(proposal, placements.splice(0, requests.length));
      (outcome.state === "refused" ? refused : outcomes).set(proposal, outcome);
    }
    if (refused.size === refusedBefore) return { outcomes, drafts };
  }
}

/** Undefined if the files give none of its objects. `bodies` has the objects as the proposals so far want them. */
function requestsFor(proposal: Proposal, finder: ObjectFinder, bodies: Map<Entry, Mapping>): EditRequest[] | undefined {
  const { changeSet } = proposal;
  if (!changeSet?.changes.length) {
    throw new Unplaceable(
      "The report does not list its changes with the values that they replace. Make a new report, or make the change by hand.",
    );
  }
  const parts = byObject(changeSet.changes).map(([ref, changes]) => ({
    ref,
    changes,
    entry: finder.find(ref, proposal),
  }));
  if (parts.every(({ entry }) => !entry)) return undefined;

  const all = parts.map(({ ref, changes, entry }) => {
    if (!entry) {
      throw new Unplaceable(
        `It also changes ${named(ref)}, which is not in these files, and its changes are made together or not at all. Give -f its files too.`,
      );
    }
    const object = { ...entry.object, body: bodies.get(entry) ?? entry.object.body };
    return { entry, object, changes: wantedAssignments(object, changes) };
  });
  const pending = all.filter(({ changes }) => changes.length > 0);
  if (pending.length > 0) refuseStale(changeSet, proposal, finder);
  for (const { object, changes } of pending) refuseInvalid(object, changes);
  for (const { entry, object, changes } of pending) bodies.set(entry, mappingOf(withAssignments(object.body, changes)));
  return pending.map(({ entry, changes }) => ({ entry, changes }));
}

/**
 * The findings of one report all rest on the files as they were found, whichever is placed first. What the advice rests
 * on in an object that these files do not define cannot be checked here.
 */
function refuseStale({ restsOn }: ChangeSet, proposal: Proposal, finder: ObjectFinder): void {
  for (const [ref, premises] of byObject(restsOn)) {
    const entry = finder.find(ref, proposal);
    if (entry) refuseBrokenPremises(entry.object, premises);
  }
}

function byObject<T extends { readonly object: ObjectRef }>(items: readonly T[]): [ObjectRef, T[]][] {
  return [...groupBy(items, ({ object }) => kindAndName(object)).values()].flatMap((own) =>
    own[0] ? [[own[0].object, own]] : [],
  );
}

/** A change that is sound in the cluster may not be in the file, such as a minimum above the file's maximum. */
function refuseInvalid(object: Manifest, assignments: readonly Assignment[]): void {
  const problem = problemOf({ ...object, body: mappingOf(withAssignments(object.body, assignments)) });
  if (problem && !problemOf(object)) throw new Unplaceable(`With the change, ${problem}`);
}

function outcomeOf(proposal: Proposal, placements: readonly EditResult[]): ProposalOutcome {
  const refusals = placements.flatMap(({ refusal }) => refusal ?? []);
  if (refusals.length > 0) return refusalOf(joined(refusals, placements), proposal);
  const all = (key: "files" | "sideEffects"): string[] => distinct(placements.flatMap((one) => one[key]));
  return { state: "placed", files: all("files"), sideEffects: all("sideEffects") };
}

function refusalOf(refusal: Unplaceable, proposal: Proposal): ProposalOutcome {
  const needsRendering = refusal instanceof MayBeSkipped && refusal.skipped.cause === "unavailable";
  return { state: "refused", why: refusal.message + narrowerSearch(refusal, proposal), needsRendering };
}

/** A person who has to make the change by hand is told all of it. */
function joined(refusals: readonly Unplaceable[], placements: readonly EditResult[]): Unplaceable {
  const others = placements.flatMap(({ refusal, instruction }) =>
    refusal ? [] : `Its changes are made together or not at all, so this is left out too: ${instruction}.`,
  );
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
