// The objects of a repository, indexed as the cluster that they would make.
import { groupBy } from "../../common/group-by.ts";
import { distinct, list, quotedList } from "../../common/phrases.ts";
import { FileError, formatPlace, type Problem } from "../../common/place.ts";
import { STANDARD_INPUT } from "../../disk/read-files.ts";
import { embedsAutoscaler } from "../files/embedded.ts";
import { type Manifest, relevantAmong, valueAt } from "../files/manifests.ts";
import { howToRender } from "../files/render-advice.ts";
import type { Skipped } from "../files/skipped.ts";
import { isDeclaration, isPartialDeclaration } from "../gitops/declarations.ts";
import type { Entry } from "../origin.ts";
import type { FileRequest, Repository } from "../repository.ts";
import { withPrimaries } from "./canaries.ts";
import { definitionsOf } from "./definitions.ts";
import { ManifestIndex } from "./manifest-index.ts";
import { impliedNamespace, type NamespacedManifest } from "./namespaces.ts";
import { withGeneratedHpas } from "./scaled-objects.ts";

export interface FileInput {
  /** One definition of each object for each file or build that defines it. */
  readonly index: ManifestIndex;
  /** Those that a later one in the same file replaces. */
  readonly lost: ReadonlyMap<NamespacedManifest, NamespacedManifest>;
  /** The entry that an object of the index was read as, by its body. */
  readonly entries: ReadonlyMap<unknown, Entry>;
  readonly skipped: readonly Skipped[];
  /** Whether something in it makes an autoscaler that cannot be judged. A note says so. */
  readonly embedsAutoscaler: boolean;
  readonly notes: readonly string[];
  readonly errors: readonly Problem[];
}

export function inputOf(repository: Repository, request: Pick<FileRequest, "paths" | "namespaces">): FileInput {
  const { entries, skipped, required } = repository;
  const manifests = relevantAmong(withGeneratedHpas(entries.map(({ object }) => object)));
  const home = request.namespaces[0] ?? impliedNamespace(manifests);
  const namespaced = manifests.map((manifest) => ({ ...manifest, namespace: manifest.namespace ?? home }));
  const { definitions, lost, notes } = definitionsOf(namespaced);

  const embedding = embeddingFiles(repository);
  const fails = (one: Skipped): boolean => required.has(one) || one.mayHoldAutoscaler;
  const unread = problemsOf(skipped.filter(fails));
  return {
    index: new ManifestIndex(withPrimaries(definitions)),
    lost,
    entries: new Map(entries.map((entry) => [entry.object.body, entry])),
    skipped,
    embedsAutoscaler: embedding.length > 0,
    notes: [
      ...notes,
      ...renderNotes("Not judged: an autoscaler inside another object or a chart's values, in", embedding),
      ...unlistedNotes(repository),
      ...skippedNotes(skipped.filter((one) => !fails(one))),
    ],
    errors: unread.length > 0 ? unread : emptinessErrors(repository, request.paths),
  };
}

/** Each cause once, however many environments or releases share it. */
export function problemsOf(skipped: readonly Skipped[]): Problem[] {
  const byCause = groupBy(skipped, ({ error }) => (error instanceof FileError ? error.problem : error.message));
  return [...byCause].map(([cause, all]) => {
    const places = all.flatMap(({ error }) => (error instanceof FileError ? error.place : []));
    const message = places.length > 0 ? `${list(places.map(formatPlace))}: ${cause}` : cause;
    return { message, place: places[0] ?? { file: all[0]?.file ?? "", line: 1 } };
  });
}

/** What a declaration holds has been rendered, or is named as skipped. */
function embeddingFiles({ entries, plainFiles, drafts }: Repository): string[] {
  const isFollowed = (object: Manifest): boolean => isDeclaration(object) && !isPartialDeclaration(object);
  const byFile = groupBy(
    entries.map(({ object }) => object),
    ({ file, build }) => (build ? undefined : file),
  );
  const ofFiles = plainFiles.filter((file) => {
    const own = byFile.get(file) ?? [];
    const followed = new Set<unknown>(own.filter(isFollowed).map(({ body }) => body));
    return embedsAutoscaler(
      drafts.documents(file).filter((document) => !followed.has(document)),
      own,
    );
  });
  const built = (byFile.get(undefined) ?? []).filter(
    (object) => !isFollowed(object) && embedsAutoscaler([object.body], [object]),
  );
  return distinct([...ofFiles, ...built.map(({ place }) => place.file)]);
}

function unlistedNotes({ unlisted }: Repository): string[] {
  const files = unlisted.flatMap(({ file, mayHoldAutoscaler }) => (mayHoldAutoscaler ? file : []));
  return files.length > 0
    ? [`Left out, since the kustomization in the same folder does not list them: ${list(files)}.`]
    : [];
}

/** A `helm template` that fails leaves an empty stream, which must not pass for a sound one. */
function emptinessErrors(
  { entries, plainFiles, drafts, skipped, unlisted }: Repository,
  paths: readonly string[],
): Problem[] {
  const filled = new Set(entries.map(({ object }) => object.file));
  // An empty List is what kubectl prints where there is nothing to list.
  const isEmpty = (file: string): boolean =>
    !filled.has(file) && !drafts.documents(file).some((document) => valueAt(document, "kind"));
  const streams = plainFiles.filter((file) => (file === STANDARD_INPUT || file.startsWith("/dev/")) && isEmpty(file));
  if (streams.length > 0) {
    return streams.map((file) => ({
      message: `${file} holds no Kubernetes object. Did the command that writes it fail?`,
    }));
  }
  return entries.length + skipped.length + unlisted.length === 0 && plainFiles.every(isEmpty)
    ? [{ message: `there is no Kubernetes object in ${quotedList(paths)}. Check the path.` }]
    : [];
}

function skippedNotes(harmless: readonly Skipped[]): string[] {
  const templates = harmless.flatMap(({ file, cause }) => (cause === "template" ? file : []));
  return [
    ...problemsOf(harmless.filter(({ cause }) => cause !== "template")).map(({ message }) => `Skipped: ${message}`),
    ...renderNotes("Skipped as templates:", templates),
  ];
}

/** One note for the files of each chart, and one for all others. */
function renderNotes(lead: string, files: readonly string[]): string[] {
  return [...groupBy(files, howToRender)].map(([how, some]) => `${lead} ${list(some)}. Render first, ${how}`);
}
