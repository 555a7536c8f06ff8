// Reads files into objects. One that cannot be read or parsed is set aside, and costs no other.
import { resolve } from "node:path";
import { groupBy } from "../../common/group-by.ts";
import { list, quotedList } from "../../common/phrases.ts";
import { FileError, orFileError, type Problem } from "../../common/place.ts";
import { withPrimaries } from "./canaries.ts";
import { definitionsOf } from "./definitions.ts";
import { parseDocuments } from "../files/documents.ts";
import { embedsAutoscaler } from "../files/embedded.ts";
import { Kustomizations } from "./kustomizations.ts";
import { ManifestIndex } from "./manifest-index.ts";
import { type Manifest, manifestsIn, relevantAmong, valueAt } from "../files/manifests.ts";
import { impliedNamespace, type NamespacedManifest } from "./namespaces.ts";
import { PassedOver } from "../files/passed-over.ts";
import { listFiles, readSource, type Source, STANDARD_INPUT, UnreadableFile } from "../../disk/read-files.ts";
import { howToRender, renderFirst } from "../files/render-advice.ts";
import { withGeneratedHpas } from "./scaled-objects.ts";

/** Text that takes about a second to parse. */
const LONG_TEXT = 10 * 2 ** 20;

export interface FileRequest {
  readonly paths: readonly string[];
  readonly excluded: readonly string[];
  /** The only ones to check, if any are given. Objects that name none belong to the first. */
  readonly namespaces: readonly string[];
  readonly onProgress: (text: string) => void;
}

export interface FileInput {
  /** One definition of each object for each file that defines it. */
  readonly index: ManifestIndex;
  /** Those that a later one in the same file replaces. */
  readonly lost: ReadonlyMap<NamespacedManifest, NamespacedManifest>;
  readonly kustomizations: Kustomizations;
  readonly passedOver: readonly PassedOver[];
  /** Whether something in it makes an autoscaler that cannot be judged. A note says so. */
  readonly embedsAutoscaler: boolean;
  readonly notes: readonly string[];
  readonly errors: readonly Problem[];
}

interface Parsed {
  readonly file: string;
  readonly documents: readonly unknown[];
  readonly manifests: readonly Manifest[];
}

export async function readInput({ paths, excluded, namespaces, onProgress }: FileRequest): Promise<FileInput> {
  const { files, generators } = await listFiles(paths, excluded);
  const parsed: Parsed[] = [];
  const passedOver: PassedOver[] = [];
  for (const { file, named } of files) {
    const read = await readFile(file, named, onProgress);
    if (read instanceof PassedOver) passedOver.push(read);
    else parsed.push(read);
  }
  for (const file of generators) passedOver.push(await readGenerator(file));

  const manifests = relevantAmong(withGeneratedHpas(parsed.flatMap((one) => one.manifests)));
  const home = namespaces[0] ?? impliedNamespace(manifests);
  const namespaced = manifests.map((manifest) => ({ ...manifest, namespace: manifest.namespace ?? home }));
  const kustomizations = new Kustomizations(
    files.map(({ file }) => file),
    new Map(parsed.map(({ file, documents }) => [resolve(file), documents])),
  );
  const { definitions, lost, notes } = definitionsOf(namespaced, kustomizations);

  const embedding = parsed.flatMap((one) => (embedsAutoscaler(one.documents, one.manifests) ? one.file : []));
  const namedFiles = new Set(files.flatMap(({ file, named }) => (named ? file : [])));
  const fails = (one: PassedOver): boolean => namedFiles.has(one.file) || one.mayHoldAutoscaler;
  const unread = passedOver.filter(fails).map(({ file, error }) => ({
    message: error.message,
    place: error instanceof FileError ? error.place : { file, line: 1 },
  }));
  return {
    index: new ManifestIndex(withPrimaries(definitions)),
    lost,
    kustomizations,
    passedOver,
    embedsAutoscaler: embedding.length > 0,
    notes: [
      ...notes,
      ...renderNotes("Not judged: an autoscaler inside another object or a chart's values, in", embedding),
      ...passedOverNotes(passedOver.filter((one) => !fails(one))),
    ],
    errors:
      unread.length > 0 ? unread : emptinessErrors(parsed, paths, passedOver.length + kustomizations.all.length > 0),
  };
}

/** A `helm template` that fails leaves an empty stream, which must not pass for a sound one. */
function emptinessErrors(parsed: readonly Parsed[], paths: readonly string[], hasUnrendered: boolean): Problem[] {
  // An empty List is what kubectl prints where there is nothing to list.
  const isEmpty = ({ manifests, documents }: Parsed): boolean =>
    manifests.length === 0 && !documents.some((document) => valueAt(document, "kind"));
  const streams = parsed.filter((one) => isEmpty(one) && (one.file === STANDARD_INPUT || one.file.startsWith("/dev/")));
  if (streams.length > 0) {
    return streams.map(({ file }) => ({
      message: `${file} holds no Kubernetes object. Did the command that writes it fail?`,
    }));
  }
  return parsed.every(isEmpty) && !hasUnrendered
    ? [{ message: `there is no Kubernetes object in ${quotedList(paths)}. Check the path.` }]
    : [];
}

async function readFile(
  file: string,
  wasNamed: boolean,
  onProgress: FileRequest["onProgress"],
): Promise<Parsed | PassedOver> {
  const source = await sourceOf(file);
  if (source instanceof PassedOver) return source;
  if (source.text.length > LONG_TEXT) onProgress(`Reading ${file}: ${source.text.length >> 20} MiB`);
  const documents = orFileError(() => parseDocuments(source));
  if (documents instanceof FileError) return new PassedOver(file, documents, source.text);
  return { file, documents: documents.values, manifests: manifestsIn(source, documents, wasNamed) };
}

/** It is read only to tell what it may hold. */
async function readGenerator(file: string): Promise<PassedOver> {
  const source = await sourceOf(file);
  if (source instanceof PassedOver) return source;
  const error = new FileError({ file, line: 1 }, `it may hold an autoscaler. ${renderFirst(file)}`);
  return new PassedOver(file, error, source.text, true);
}

async function sourceOf(file: string): Promise<Source | PassedOver> {
  try {
    return await readSource(file);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return new PassedOver(file, error, error.isAbsent ? "" : undefined);
  }
}

function passedOverNotes(harmless: readonly PassedOver[]): string[] {
  const templates = harmless.flatMap(({ file, isTemplate }) => (isTemplate ? file : []));
  return [
    ...harmless.flatMap(({ error, isTemplate }) => (isTemplate ? [] : `Passed over: ${error.message}`)),
    ...renderNotes("Passed over as templates:", templates),
  ];
}

/** One note for the files of each chart, and one for all others. */
function renderNotes(lead: string, files: readonly string[]): string[] {
  return [...groupBy(files, howToRender)].map(([how, some]) => `${lead} ${list(some)}. Render first, ${how}`);
}
