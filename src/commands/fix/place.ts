// Places one proposal: finds its objects, and has their origins make the changes.
import { resolve } from "node:path";
import type { Patch } from "../../api/hpa-health.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { list, named } from "../../common/phrases.ts";
import { FileError, orFileError } from "../../common/place.ts";
import type { Drafts } from "../../repository/drafts.ts";
import { type Change, type Path, withChanges } from "../../repository/fields.ts";
import type { Entry, Repository } from "../../repository/repository.ts";
import { Inexpressible, orUnplaceable, Unplaceable } from "../../repository/unplaceable.ts";
import { type Revision, wantedChanges } from "../../repository/wanted.ts";
import type { Mapping } from "../../sources/files/documents.ts";
import { asV2 } from "../../sources/files/hpa-versions.ts";
import { isHpa, type Manifest } from "../../sources/files/manifests.ts";
import type { Field } from "../../tuning/model/tunables.ts";
import { GOALS } from "../../tuning/search/goals.ts";
import type { Proposal } from "./proposals.ts";

export type Outcome =
  | { readonly state: "placed"; readonly files: readonly string[] }
  | { readonly state: "already" }
  /** It is for objects that these files do not give. */
  | { readonly state: "elsewhere" }
  | { readonly state: "refused"; readonly why: string };

export interface Setting extends Omit<Repository, "origins"> {
  /** That of objects which name none. Absent where neither a flag nor the report tells it. */
  readonly namespace?: string;
}

/** The words of `tune --only`, each with the fields that it lets the search change. */
const TUNED_FIELDS: Readonly<Record<Field, RegExp>> = {
  min: /^minReplica/,
  max: /^maxReplica/,
  target: /^(metrics|triggers)$/,
  behavior: /^(behavior|advanced|cooldownPeriod)$/,
  request: /^template$/,
};

export async function placeProposal(
  proposal: Proposal,
  setting: Setting,
): Promise<{ outcome: Outcome; drafts: Drafts }> {
  const { drafts: start } = setting;
  const drafts = await orUnplaceable(() => placeAll(proposal, setting));
  if (drafts instanceof Unplaceable) {
    return { outcome: { state: "refused", why: drafts.message + narrowerSearch(drafts, proposal) }, drafts: start };
  }
  if (!drafts) return { outcome: { state: "elsewhere" }, drafts: start };
  const files = [...drafts.byPath].flatMap(([path, draft]) => (draft === start.byPath.get(path) ? [] : draft.file));
  return { outcome: files.length > 0 ? { state: "placed", files } : { state: "already" }, drafts };
}

async function placeAll(proposal: Proposal, setting: Setting): Promise<Drafts | undefined> {
  const found = proposal.revisions.map((revision) => ({
    revision,
    entry: entryFor(revision.patch, proposal, setting),
  }));
  if (found.length === 0) throw new Unplaceable("The report has no patch for this option. Make its changes by hand.");
  if (found.every(({ entry }) => !entry)) return undefined;
  let { drafts } = setting;
  for (const { revision, entry } of found) {
    if (!entry) {
      throw new Unplaceable(
        `It also changes ${named(revision.patch)}, which is not in these files, and is placed whole or not at all. Give its files too.`,
      );
    }
    drafts = await placeOne(revision, entry, drafts);
  }
  return drafts;
}

async function placeOne(revision: Revision, { origin, index }: Entry, drafts: Drafts): Promise<Drafts> {
  const object = (await origin.objects(drafts))[index] as Manifest;
  const changes = wantedChanges(object.body, revision);
  if (changes.length === 0) return drafts;
  refuseInvalid(object, changes);
  return origin.place(drafts, index, changes);
}

function entryFor(patch: Patch, proposal: Proposal, setting: Setting): Entry | undefined {
  const namesakes = setting.entries.filter(
    ({ group, kind, name }) => kind === patch.kind && name === patch.name && group === apiGroupOf(patch.apiVersion),
  );
  const isOfItsFile = ({ origin }: Entry): boolean =>
    proposal.file !== undefined && resolve(origin.name) === resolve(proposal.file);
  const matches = namesakes.filter((entry) => {
    // A report of these very files has made its own choice of a namespace.
    const fallback = setting.namespace ?? (isOfItsFile(entry) ? proposal.namespace : undefined);
    return (entry.namespace ?? fallback) === proposal.namespace;
  });
  const [only, ...others] = matches.some(isOfItsFile) ? matches.filter(isOfItsFile) : matches;
  if (only && others.length > 0) {
    const origins = list([only, ...others].map(({ origin }) => origin.name));
    throw new Unplaceable(
      `${named(patch)} is defined more than once, in ${origins}. Give only the one that is deployed.`,
    );
  }
  if (only) return only;

  const homeless = setting.namespace === undefined && namesakes.find(({ namespace }) => namespace === undefined);
  if (homeless) {
    throw new Unplaceable(
      `${named(patch)} in ${homeless.origin.name} names no namespace. Say with -n where it is deployed.`,
    );
  }
  const unread = setting.passedOver.find((file) => file.mayHold(patch.kind, patch.name));
  if (unread) throw new Unplaceable(`${named(patch)} may be in a file that was passed over: ${unread.error.message}`);
  return undefined;
}

/** A patch that is sound in the cluster may not be in the file, such as a minimum above the file's maximum. */
function refuseInvalid(object: Manifest, changes: readonly Change[]): void {
  if (!isHpa(object) || orFileError(() => asV2(object)) instanceof FileError) return;
  const result = orFileError(() => asV2({ ...object, body: withChanges(object.body, changes) as Mapping }));
  if (result instanceof FileError) throw new Unplaceable(`With the patch, ${result.problem}`);
}

function narrowerSearch(refusal: Unplaceable, { label }: Proposal): string {
  if (!(refusal instanceof Inexpressible) || !GOALS.some((goal) => goal === label)) return "";
  const isRefused = (pattern: RegExp): boolean => refusal.fields.some(([, field]: Path) => pattern.test(String(field)));
  const fitting = Object.entries(TUNED_FIELDS).flatMap(([word, pattern]) => (isRefused(pattern) ? [] : word));
  return fitting.length > 0 ? ` Or search without it: hpa-health tune --only ${fitting.join(",")}` : "";
}
