// Renders the roots of a repository, then what their Flux and Argo CD objects declare, and so on.
import { dirname, join } from "node:path";
import PQueue from "p-queue";
import { UsageError } from "../common/errors.ts";
import { groupBy } from "../common/group-by.ts";
import { named } from "../common/phrases.ts";
import { FileError } from "../common/place.ts";
import { realPathOf } from "../disk/read-files.ts";
import { isLive, type Manifest } from "./files/manifests.ts";
import { type Skipped, skippedContent } from "./files/skipped.ts";
import {
  declaredBy,
  destinationOf,
  isDeclaration,
  isPartialDeclaration,
  switchesAutoscalerOff,
} from "./gitops/declarations.ts";
import { lookUpAmong } from "./gitops/look-up.ts";
import type { Entry, Origin, Workspace } from "./origin.ts";
import { Unavailable } from "./unavailable.ts";
import { ProgramMissing, PROGRAMS_AT_ONCE } from "./programs.ts";

/** A chart could go on making Applications for ever. */
const MOST_WAVES = 20;

/** A plain file or an outermost kustomization. */
export interface Root {
  readonly file: string;
  readonly isKustomization: boolean;
  readonly open: () => Origin;
  /** Describes what is lost if it cannot be read. `origin` is there if it could at least be opened. */
  readonly skip: (error: UsageError, origin?: Origin) => Skipped;
}

export interface Branch {
  readonly root: Root;
  readonly parent?: Branch;
  /** Where it stands among the files, as a path. */
  readonly scope: string;
  readonly wave: number;
  origin?: Origin;
  entries: readonly Entry[];
  readonly skipped: Skipped[];
}

export class DeploymentTree {
  readonly #workspace: Workspace;
  /** Gives the objects of a branch what they have in common. */
  readonly #describe: (branch: Branch, objects: readonly Manifest[]) => Entry[];
  readonly #isExcluded: (file: string) => boolean;
  readonly #queue = new PQueue({ concurrency: 2 * PROGRAMS_AT_ONCE });
  readonly #followed = new Set<Entry>();
  /** For each root, its declarations of folders. Flux's own Kustomization deploys the folder that holds it. */
  readonly #seen = new Map<Root, Set<string>>();
  #branches: Branch[] = [];
  #waves = 0;

  constructor(
    workspace: Workspace,
    describe: (branch: Branch, objects: readonly Manifest[]) => Entry[],
    isExcluded: (file: string) => boolean,
  ) {
    this.#workspace = workspace;
    this.#describe = describe;
    this.#isExcluded = isExcluded;
  }

  /** Without the roots that something else deploys, which would otherwise count twice. */
  get branches(): Branch[] {
    const byRoot = [...groupBy(this.#branches, ({ root }) => root)].map(([root, all]) => ({
      root,
      claims: claimsOf(all),
    }));
    const claimed = new Set<string>();
    const dropped = new Set<Root>();
    // A root that deploys another has all that one's claims and more, so it comes first.
    for (const { root, claims } of byRoot.toSorted((a, b) => b.claims.size - a.claims.size)) {
      if (isClaimed(root.file, claimed)) dropped.add(root);
      else for (const claim of claims) claimed.add(claim);
    }
    return this.#branches.filter(
      ({ root, parent }) => !dropped.has(root) && (parent || !isClaimed(root.file, claimed)),
    );
  }

  /** With the roots that deploy themselves, whose objects are still what their branches were declared by. */
  get origins(): Origin[][] {
    const needed = new Set(this.branches.flatMap((branch) => (branch.parent ? [branch, branch.parent] : branch)));
    const byWave = [...groupBy([...needed], ({ wave }) => wave)].sort(([a], [b]) => a - b);
    return byWave.map(([, wave]) => wave.flatMap(({ origin }) => origin ?? []));
  }

  /** Whether something that has been rendered reads the file. */
  claimTest(): (file: string) => boolean {
    const claims = claimsOf(this.#branches);
    return (file) => isClaimed(file, claims);
  }

  async addRoots(roots: readonly Root[]): Promise<void> {
    const wave = this.#waves++;
    await this.#render(
      roots.map((root) => ({
        branch: { root, scope: root.file, wave, entries: [], skipped: [] },
        open: root.open,
        skip: root.skip,
      })),
    );
    await this.#follow(({ kind }) => kind !== "HelmRelease");
  }

  /** A release may take its values and its chart's address from anywhere, so it waits until all else is there. */
  async addReleases(): Promise<void> {
    await this.#follow(() => true);
  }

  async #follow(isDue: (object: Manifest) => boolean): Promise<void> {
    for (;;) {
      const branches = this.branches;
      const due = branches.flatMap((branch) =>
        branch.entries
          .filter((entry) => isDeclaration(entry.object) && isDue(entry.object) && this.#isNew(entry, branch.root))
          .map((entry) => ({ entry, parent: branch })),
      );
      if (due.length === 0) return;
      const lookUp = lookUpAmong(branches.flatMap(({ entries }) => entries));
      const wave = this.#waves++;
      await this.#render(
        due.flatMap(({ entry, parent }) => {
          const { kind, namespace = "", name } = entry.object;
          const scope = join(parent.scope, encodeURIComponent(`${kind} ${namespace} ${name}`));
          const skip = (error: UsageError): Skipped => skippedDeclaration(entry.object, scope, error);
          return (wave > MOST_WAVES ? [tooDeep] : declaredBy(entry, lookUp, this.#workspace)).map((open) => ({
            branch: { root: parent.root, parent, scope, wave, entries: [], skipped: [] },
            open,
            skip,
          }));
        }),
      );
    }
  }

  #isNew(entry: Entry, root: Root): boolean {
    const { object } = entry;
    // A dump has the objects that were deployed, and no need of the declarations.
    if (this.#followed.has(entry) || isLive(object) || this.#isExcluded(object.place.file)) return false;
    this.#followed.add(entry);
    if (object.kind === "HelmRelease") return true;
    const seen = this.#seen.get(root) ?? new Set<string>();
    this.#seen.set(root, seen);
    const key = JSON.stringify([object.kind, object.name, sorted(object.body.spec)]);
    return !seen.has(key) && Boolean(seen.add(key));
  }

  async #render(jobs: readonly ({ readonly branch: Branch } & Pick<Root, "open" | "skip">)[]): Promise<void> {
    this.#branches = [...this.#branches, ...jobs.map(({ branch }) => branch)];
    await this.#queue.addAll(
      jobs.map(({ branch, open, skip }) => async () => {
        try {
          const origin = (branch.origin = open());
          branch.entries = this.#describe(branch, await origin.render(this.#workspace.drafts));
          branch.skipped.push(...origin.gaps.map((gap) => skippedGap(branch, origin, gap)));
        } catch (error) {
          if (!(error instanceof UsageError)) throw error;
          branch.skipped.push(skip(error, branch.origin));
        }
      }),
    );
  }
}

function tooDeep(): never {
  throw new Unavailable(`it is declared more than ${MOST_WAVES} levels deep. Look for a loop.`);
}

function skippedDeclaration(object: Manifest, scope: string, error: UsageError): Skipped {
  // Without the name, all that lack the same program are reported together.
  const problem =
    error instanceof ProgramMissing ? error.message : `${named(object)} is not rendered: ${error.message}`;
  return skippedContent(object.place.file, new FileError(object.place, problem), {
    namespace: destinationOf(object),
    scope,
    mayHoldAutoscaler: !isPartialDeclaration(object) && !switchesAutoscalerOff(object),
  });
}

function skippedGap({ scope }: Branch, { declaration, file }: Origin, gap: string): Skipped {
  const release = declaration?.object.kind === "HelmRelease" ? declaration.object : undefined;
  const error = release ? new FileError(release.place, `${named(release)}: ${gap}`) : new Unavailable(gap);
  return skippedContent(file, error, { namespace: release && destinationOf(release), scope });
}

/** The files and charts that these branches read, other than a root's own file. */
function claimsOf(branches: readonly Branch[]): Set<string> {
  return new Set(
    branches.flatMap(({ root, parent, origin }) =>
      [...(origin?.inputs ?? [])].filter((input) => parent ?? input !== realPathOf(root.file)),
    ),
  );
}

/** A chart is claimed as a folder. */
function isClaimed(file: string, claims: ReadonlySet<string>): boolean {
  if (claims.size === 0) return false;
  for (let path = realPathOf(file); path !== dirname(path); path = dirname(path)) if (claims.has(path)) return true;
  return false;
}

/** Kustomize sorts the keys that a plain file has in any order. */
function sorted(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  return Object.entries(value)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, child]) => [key, sorted(child)]);
}
