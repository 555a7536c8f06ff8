// Finds the one definition in the files of an object that a report names.
import { basename, dirname, parse, resolve } from "node:path";
import type { ObjectRef } from "../../changes/change.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { distinct, list, named } from "../../common/phrases.ts";
import type { Entry, Repository } from "../../manifests/repository.ts";
import { Unplaceable } from "../../manifests/edit/unplaceable.ts";
import type { Proposal } from "./proposals.ts";

export interface Scope extends Pick<Repository, "entries" | "passedOver"> {
  /** That of objects which name none, where the flag or the release tells it. */
  readonly namespace?: string;
  /** Of every HPA in the report. */
  readonly reported: readonly string[];
}

/** Undefined where the files do not give it. */
export function findObject(object: ObjectRef, proposal: Proposal, scope: Scope): Entry | undefined {
  const namesakes = scope.entries.filter(
    ({ group, kind, name }) => kind === object.kind && name === object.name && group === apiGroupOf(object.apiVersion),
  );
  const isOfItsFile = ({ origin }: Entry): boolean => isSameFile(origin.name, proposal.file);
  const homeOf = (entry: Entry): string | undefined =>
    entry.namespace ?? scope.namespace ?? (isSurelyOf(proposal, entry, scope) ? proposal.namespace : undefined);
  const matches = namesakes.filter((entry) => homeOf(entry) === proposal.namespace);
  const [only, ...others] = matches.some(isOfItsFile) ? matches.filter(isOfItsFile) : matches;
  if (only && others.length > 0) {
    const origins = list([only, ...others].map(({ origin }) => origin.name));
    throw new Unplaceable(
      `${named(object)} is defined more than once, in ${origins}. Give only the one that is deployed.`,
    );
  }
  if (only) return only;

  const homeless = namesakes.find((entry) => homeOf(entry) === undefined);
  if (homeless) {
    throw new Unplaceable(
      `${named(object)} in ${homeless.origin.name} names no namespace, and nothing shows that these files are for "${proposal.namespace}". Say with -n where they are deployed.`,
    );
  }
  const unread = scope.passedOver.find((file) => file.mayHold(object.kind, object.name));
  if (unread) throw new Unplaceable(`${named(object)} may be in a file that was passed over: ${unread.error.message}`);
  return undefined;
}

/** Whether the files give a sign that an object which names no namespace is deployed to that of the proposal. */
function isSurelyOf({ namespace, file }: Proposal, entry: Entry, { entries, reported }: Scope): boolean {
  // Plain files are deployed by the folder.
  const unitOf = ({ origin }: Entry): unknown => (origin.isRendered ? origin : dirname(resolve(origin.name)));
  const besideIt = entries.filter((other) => unitOf(other) === unitOf(entry));
  // A report of these very files has made its own choice of a namespace.
  if (besideIt.some(({ origin }) => isSameFile(origin.name, file))) return true;

  const ofNeighbours = distinct(
    besideIt.flatMap((one) => (one.kind === "Namespace" ? one.name : (one.namespace ?? []))),
  );
  if (ofNeighbours.length > 0) return ofNeighbours.length === 1 && ofNeighbours[0] === namespace;
  // A folder or a values file is often named after the app, and then says nothing of the environment.
  if (namespace !== entry.name && environmentNames(entry.origin.editedFile).includes(namespace)) return true;
  // That is where kubectl and helm put such an object, and what a report of files calls its namespace.
  return reported.every((one) => one === "default");
}

/** Such as "prod", for prod/web.yaml, prod.yaml and values-prod.yaml. */
function environmentNames(file: string): string[] {
  return [basename(dirname(resolve(file))), parse(file).name.replace(/^values[-._]/, "")];
}

function isSameFile(one: string, other: string | undefined): boolean {
  return other !== undefined && resolve(one) === resolve(other);
}
