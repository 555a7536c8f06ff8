// Finds the one definition in the files of an object that a report names.
import { basename, dirname, parse, resolve, sep } from "node:path";
import type { ObjectRef } from "../../changes/change.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { groupBy } from "../../common/group-by.ts";
import { kindAndName } from "../../common/object-key.ts";
import { distinct, list, named } from "../../common/phrases.ts";
import { Unplaceable } from "../../manifests/edit/unplaceable.ts";
import { textOf, valueAt } from "../../manifests/files/manifests.ts";
import { hasPlaceholder } from "../../manifests/files/placeholders.ts";
import type { Skipped } from "../../manifests/files/skipped.ts";
import { ancestryOf, type Entry } from "../../manifests/origin.ts";
import type { Proposal } from "./proposals.ts";

export interface Scope {
  readonly entries: readonly Entry[];
  readonly skipped: readonly Skipped[];
  /** That of objects which name none, where the flag tells it. */
  readonly namespace?: string;
  /** The namespaces of every HPA in the report. */
  readonly reported: readonly string[];
  /** The context of the cluster that the report is of. */
  readonly context?: string;
}

/** The object may be in something that could not be read or rendered. */
export class MayBeSkipped extends Unplaceable {
  readonly skipped: Skipped;

  constructor(object: ObjectRef, skipped: Skipped) {
    super(`${named(object)} may come from ${skipped.file}, which was skipped.`);
    this.skipped = skipped;
  }
}

export class ObjectFinder {
  readonly #scope: Scope;
  readonly #byName: ReadonlyMap<string, readonly Entry[]>;
  readonly #byUnit: ReadonlyMap<unknown, readonly Entry[]>;

  constructor(scope: Scope) {
    this.#scope = scope;
    this.#byName = groupBy(scope.entries, ({ object }) => kindAndName(object));
    this.#byUnit = groupBy(scope.entries, unitOf);
  }

  /** Undefined where the files do not define it. */
  find(wanted: ObjectRef, proposal: Proposal): Entry | undefined {
    const isIt = ({ object }: Entry): boolean =>
      kindAndName(object) === kindAndName(wanted) && object.group === apiGroupOf(wanted.apiVersion);
    const known = proposal.entries?.find(isIt);
    if (known) return known;

    const sameNamed = (this.#byName.get(kindAndName(wanted)) ?? []).filter(isIt);
    const [only, ...others] = [
      (entry: Entry) => isOfFile(entry, proposal.file),
      (entry: Entry) => isOfCluster(entry, this.#scope.context),
    ].reduce(
      (matches, isSign) => (matches.some(isSign) ? matches.filter(isSign) : matches),
      sameNamed.filter((entry) => this.#namespaceFor(entry, proposal) === proposal.namespace),
    );
    if (only && others.length > 0) {
      const files = list([only, ...others].map(fileOf));
      throw new Unplaceable(
        `${named(wanted)} is defined more than once, in ${files}. Give only the one that is deployed.`,
      );
    }
    if (only) return only;

    const withoutNamespace = sameNamed.find((entry) => this.#namespaceFor(entry, proposal) === undefined);
    if (withoutNamespace) {
      throw new Unplaceable(
        `${named(wanted)} in ${withoutNamespace.origin.name} names no namespace, and nothing shows that these files are for "${proposal.namespace}". Use -n to say which namespace they are deployed to.`,
      );
    }
    const unread = this.#scope.skipped.find((one) => one.mayHold({ ...wanted, namespace: proposal.namespace }));
    if (unread) throw new MayBeSkipped(wanted, unread);
    return undefined;
  }

  #namespaceFor(entry: Entry, proposal: Proposal): string | undefined {
    return (
      declaredNamespace(entry) ??
      this.#scope.namespace ??
      (this.#isSurelyOf(proposal, entry) ? proposal.namespace : undefined)
    );
  }

  /** Whether the files indicate that an object which names no namespace is deployed to that of the proposal. */
  #isSurelyOf({ namespace, file }: Proposal, entry: Entry): boolean {
    const besideIt = this.#byUnit.get(unitOf(entry)) ?? [];
    // A report of these very files has made its own choice of a namespace.
    if (besideIt.some((one) => isOfFile(one, file))) return true;

    const ofNeighbours = distinct(
      besideIt.flatMap((one) => (one.object.kind === "Namespace" ? one.object.name : (declaredNamespace(one) ?? []))),
    );
    if (ofNeighbours.length > 0) return ofNeighbours.length === 1 && ofNeighbours[0] === namespace;
    // A folder or a values file is often named after the app, and then says nothing of the environment.
    if (namespace !== entry.object.name && environmentNames(fileOf(entry)).includes(namespace)) return true;
    // That is where kubectl and helm put such an object, and what a report of files calls its namespace.
    return this.#scope.reported.every((one) => one === "default");
  }
}

export function declaredNamespace({ object: { namespace } }: Entry): string | undefined {
  return hasPlaceholder(namespace) ? undefined : namespace;
}

/** The file that stands for its deployment. */
function fileOf({ object, origin }: Entry): string {
  return object.build?.file ?? origin.file;
}

/** What is deployed together. Plain files are deployed by the folder. */
function unitOf({ object, origin }: Entry): unknown {
  return object.build || origin.name !== origin.file ? origin : dirname(resolve(origin.file));
}

/** Such as "prod", for prod/web.yaml, prod.yaml and values-prod.yaml. */
function environmentNames(file: string): string[] {
  return [basename(dirname(resolve(file))), parse(file).name.replace(/^values[-._]/, "")];
}

function isOfFile(entry: Entry, file: string | undefined): boolean {
  return file !== undefined && resolve(fileOf(entry)) === resolve(file);
}

/** Whether Flux deploys it from a folder of the cluster's name, or Argo CD to a destination of that name. */
function isOfCluster({ origin }: Entry, context: string | undefined): boolean {
  // Cloud providers put an account in front of the name.
  const cluster = context?.split(/[/:@_]/).at(-1);
  const names = ancestryOf(origin).flatMap(({ declaration, file }) => {
    if (declaration?.object.kind === "Application")
      return textOf(valueAt(declaration.object.body, "spec", "destination", "name"));
    return declaration?.object.kind === "Kustomization" ? dirname(file).split(sep) : [];
  });
  return cluster !== undefined && cluster !== "" && names.some((name) => name === cluster || name === context);
}
