// What the given paths deploy: plain files, kustomizations, and all that their Flux and Argo CD objects declare.
import { basename, dirname, relative } from "node:path";
import { groupBy } from "../common/group-by.ts";
import { exclusion, isWithin, listFiles, realPathOf, STANDARD_INPUT, typeAt } from "../disk/read-files.ts";
import { Checkout } from "./checkout.ts";
import { type Branch, DeploymentTree } from "./deployment-tree.ts";
import { Drafts } from "./edit/drafts.ts";
import type { Build, Manifest } from "./files/manifests.ts";
import type { Skipped } from "./files/skipped.ts";
import { KUSTOMIZATION_NAMES } from "./kustomize/layers.ts";
import { declaresFolders, kustomizationRoot, plainRoot, readStreams, unparsed } from "./open-roots.ts";
import { ancestryOf, type Entry, entriesOf, type Origin, type Workspace } from "./origin.ts";
import { Programs, type RenderOptions } from "./programs.ts";
import { rootsAmong } from "./roots.ts";

export interface FileRequest extends RenderOptions {
  readonly paths: readonly string[];
  readonly excluded: readonly string[];
  /** The only ones to check, if any are given. Objects that name none belong to the first. */
  readonly namespaces: readonly string[];
  readonly onProgress: (text: string) => void;
  readonly willSave?: boolean;
}

export interface Repository {
  /** The files as they were found. */
  readonly drafts: Drafts;
  /** Each wave reads only objects of earlier ones. */
  readonly waves: readonly (readonly Origin[])[];
  readonly entries: readonly Entry[];
  /** What could not be read, parsed or rendered. */
  readonly skipped: readonly Skipped[];
  /** Those among the skipped that the user has named, and that therefore must be readable. */
  readonly required: ReadonlySet<Skipped>;
  /** The files that are deployed as they are. */
  readonly plainFiles: readonly string[];
  /** Those beside a kustomization that does not list them. */
  readonly unlisted: readonly Skipped[];
  /** The folders of the charts that nothing here installs. */
  readonly unusedCharts: readonly string[];
}

/** The repository can run programs, to trace a value or prove an edit, only until `use` has ended. */
export function withRepository<T>(request: FileRequest, use: (repository: Repository) => Promise<T>): Promise<T> {
  return Programs.using(request, async (programs) => use(await open(request, programs)));
}

async function open(request: FileRequest, programs: Programs): Promise<Repository> {
  const { paths, excluded, willSave = false } = request;
  const { files, generators } = await listFiles(paths, excluded);
  const matches = exclusion(excluded);
  const isExcluded = (file: string): boolean => paths.some((path) => matches(file, path));
  // A kustomization stands for its folder.
  const writable = paths.map((path) => (KUSTOMIZATION_NAMES.includes(basename(path)) ? dirname(path) : path));
  const drafts = Drafts.within(writable, willSave);
  let readers = new Map<string, readonly unknown[]>();
  const isShared = (input: string): boolean => (readers.get(input)?.length ?? 0) > 1;
  const checkout = new Checkout(paths.map((path) => (typeAt(path) === "stream" ? "." : path)));
  const workspace: Workspace = { checkout, programs, drafts, isShared };

  const unreadable = await readStreams(files, drafts);
  const roots = rootsAmong(files, workspace, isExcluded);
  const kustomizations = roots.kustomizations.map((file) => kustomizationRoot(file, workspace));
  const plain = roots.plain.map((one) => plainRoot(one, workspace, request.onProgress, unreadable.get(one.file)));

  const describe = (branch: Branch, objects: readonly Manifest[]): Entry[] => {
    const origin = branch.origin as Origin;
    const build = branch.parent || branch.root.isKustomization ? buildOf(branch, origin, paths, isShared) : undefined;
    return entriesOf(origin, build ? objects.map((object) => ({ ...object, build })) : objects);
  };
  const tree = new DeploymentTree(workspace, describe, isExcluded);
  // Those that lead to other folders come first, so that a folder which Flux or Argo CD deploys is not built twice.
  const leading = new Set(kustomizations.filter((root) => declaresFolders(root, drafts)));
  await tree.addRoots([...plain, ...leading]);
  const isDeployed = tree.claimTest();
  await tree.addRoots(kustomizations.filter((root) => !leading.has(root) && !isDeployed(root.file)));
  await tree.addReleases();

  const { branches } = tree;
  readers = groupBy(
    branches.flatMap(({ origin }) => [...(origin?.inputs ?? [])]),
    (input) => input,
  );
  const isRead = tree.claimTest();
  const unread = generators.filter((file) => !isRead(file)).map((file) => unparsed(file, workspace));
  const given = new Set(paths.map((path) => realPathOf(path === "-" ? STANDARD_INPUT : path)));
  const isGiven = ({ root, parent }: Branch): boolean =>
    !parent &&
    [root.file, ...(root.isKustomization ? [dirname(root.file)] : [])].some((one) => given.has(realPathOf(one)));
  return {
    drafts,
    waves: tree.origins,
    entries: branches
      .flatMap(({ entries }) => entries)
      .filter(({ object }) => !object.build || !isExcluded(object.place.file)),
    skipped: [...branches.flatMap(({ skipped }) => skipped), ...unread],
    required: new Set(
      branches.filter((one) => isGiven(one) && one.entries.length === 0).flatMap(({ skipped }) => skipped),
    ),
    plainFiles: branches.flatMap(({ root, parent, skipped }) =>
      parent || root.isKustomization || skipped[0] ? [] : root.file,
    ),
    unlisted: roots.unlisted.filter((file) => !isRead(file)).map((file) => unparsed(file, workspace)),
    unusedCharts: files.flatMap(({ file }) => (basename(file) === "Chart.yaml" && !isRead(file) ? dirname(file) : [])),
  };
}

function buildOf(
  { root, scope }: Branch,
  origin: Origin,
  paths: readonly string[],
  isShared: Workspace["isShared"],
): Build {
  const folder = paths.find((path) => typeAt(path) === "folder" && isWithin(path, root.file)) ?? dirname(root.file);
  const fromFolder = relative(folder, root.isKustomization ? dirname(root.file) : root.file) || ".";
  return {
    scope,
    name: origin.declaration ? `${origin.name} of ${fromFolder}` : fromFolder,
    // Which files are shared is known only once all are rendered.
    get file() {
      return ancestryOf(origin).find(({ file }) => !isShared(realPathOf(file)))?.file ?? root.file;
    },
    outermost: root.isKustomization ? root.file : undefined,
    inputs: origin.inputs,
  };
}
