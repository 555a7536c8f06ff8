// The origins among the given paths, and the objects that each gives.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { UsageError } from "../common/errors.ts";
import { groupBy } from "../common/group-by.ts";
import type { Manifest } from "./files/manifests.ts";
import { PassedOver } from "./files/passed-over.ts";
import { hasPlaceholder } from "./files/placeholders.ts";
import { listFiles, readSource } from "../disk/read-files.ts";
import { Drafts } from "./edit/drafts.ts";
import { Chart } from "./helm/chart.ts";
import { Kustomization } from "./kustomize/kustomization.ts";
import { filesOf, KUSTOMIZATION_NAMES, kustomizationOf, type Layer, layersOf } from "./kustomize/layers.ts";
import type { Origin } from "./origin.ts";
import { plainFile } from "./plain-file.ts";
import { ProgramMissing, RenderFailed } from "./programs.ts";

export interface Entry extends Pick<Manifest, "group" | "kind" | "name" | "namespace"> {
  readonly origin: Origin;
  /** Among the objects of its origin. */
  readonly index: number;
}

export interface Repository {
  readonly drafts: Drafts;
  readonly origins: readonly Origin[];
  readonly entries: readonly Entry[];
  /** What could not be read, parsed or built. */
  readonly passedOver: readonly PassedOver[];
  /** The folders of charts that are not rendered. */
  readonly charts: readonly string[];
  /** That of the objects which name none, where the flag or the release tells it. */
  readonly namespace?: string;
}

export interface Opening {
  /** From the flag. */
  readonly namespace?: string;
  readonly willSave: boolean;
}

export interface ChartSource {
  readonly chart: string;
  readonly release: string;
  readonly values: readonly string[];
}

/** No namespace has this name by chance. */
const SOME_NAMESPACE = "hpa-health-any";

/** `likely` is the namespace to render it for where nothing tells the true one. */
export async function openChart(source: ChartSource, opening: Opening, likely = "default"): Promise<Repository> {
  if (!existsSync(join(source.chart, "Chart.yaml"))) {
    throw new UsageError(`${source.chart} has no Chart.yaml. Give a chart's folder; helm pull --untar makes one.`);
  }
  const drafts = await Drafts.within(source.values.slice(-1), opening.willSave);
  const chartIn = (namespace: string): Chart =>
    new Chart({ chart: source.chart, name: source.release, namespace }, source.values);
  const namespace = opening.namespace ?? (await chartIn(likely).declaredNamespace(drafts));
  const chart = chartIn(namespace ?? likely);
  const rendered = await entriesOf(chart, drafts);
  // A namespace that only repeats our own guess is no sign of where the release is.
  const others = namespace === undefined ? await entriesOf(chartIn(SOME_NAMESPACE), drafts) : rendered;
  const entries = rendered.map((entry, index) =>
    entry.namespace === others[index]?.namespace ? entry : { ...entry, namespace: undefined },
  );
  return { drafts, origins: [chart], entries, passedOver: [], charts: [], namespace };
}

export async function openFiles(paths: readonly string[], { namespace, willSave }: Opening): Promise<Repository> {
  const drafts = await Drafts.within(await Promise.all(paths.map(writablePart)), willSave);
  const { files } = await listFiles(paths, []);
  const given = new Set(paths.map((path) => resolve(path)));
  const passedOver: PassedOver[] = [];
  /** What a person has named must be readable. What was only found in a folder costs no other file. */
  const orPassOver = async <T>(file: string, read: () => Promise<T[]>): Promise<T[]> => {
    try {
      return await read();
    } catch (error) {
      const isOfInput =
        error instanceof RenderFailed || (error instanceof UsageError && !(error instanceof ProgramMissing));
      if (!isOfInput) throw error;
      const problem = error instanceof UsageError ? error : new UsageError(`${file}: ${error.message}`);
      if (given.has(resolve(isKustomization(file) ? dirname(file) : file)) || given.has(resolve(file))) throw problem;
      const source = isKustomization(file) ? undefined : await readSource(file).catch(() => ({ text: "" }));
      passedOver.push(new PassedOver(file, problem, source?.text));
      return [];
    }
  };

  const builds: Layer[][] = [];
  const candidates = files.flatMap(({ file, named }) => (named ? file : (kustomizationOf(dirname(file)) ?? [])));
  for (const file of new Set(candidates.filter(isKustomization)))
    builds.push(await orPassOver(file, () => layersOf(file, drafts)));
  const kustomizations = outermost(builds);
  const isBuilt = builtAmong(builds);
  const plain = files.filter(({ file, named }) => !isTemplate(file) && !isBuilt(file, named));

  const origins: Origin[] = [];
  const entries: Entry[][] = [];
  for (const origin of [...plain.map(({ file }) => plainFile(file)), ...kustomizations]) {
    const own = await orPassOver(origin.name, () => entriesOf(origin, drafts));
    if (own.length > 0) origins.push(origin);
    entries.push(own);
  }
  const charts = files.flatMap(({ file }) => (basename(file) === "Chart.yaml" ? dirname(file) : []));
  return { drafts, origins, entries: entries.flat(), passedOver, charts, namespace };
}

/** A kustomization stands for its folder. */
async function writablePart(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined);
  if (path === "-" || (stats && !stats.isFile() && !stats.isDirectory())) {
    throw new UsageError(`fix edits files, and ${path} is none. Give -f a file or a folder.`);
  }
  return isKustomization(path) ? dirname(path) : path;
}

async function entriesOf(origin: Origin, drafts: Drafts): Promise<Entry[]> {
  const objects = await origin.objects(drafts);
  return objects.map(({ group, kind, name, namespace }, index) => ({
    group,
    kind,
    name,
    namespace: hasPlaceholder(namespace) ? undefined : namespace,
    origin,
    index,
  }));
}

function isKustomization(file: string): boolean {
  return KUSTOMIZATION_NAMES.includes(basename(file));
}

/** Flux has a kind of the same name, whose fields are under `spec`. */
function isKustomizes({ body }: Layer): boolean {
  return body.spec === undefined;
}

/** Those that no other takes in, and that can be built alone. */
function outermost(builds: readonly (readonly Layer[])[]): Kustomization[] {
  const inner = new Set(builds.flatMap((layers) => layers.slice(1).map(({ file }) => resolve(file))));
  const tops = builds.flatMap(([top, ...others]) =>
    top && isKustomizes(top) && top.body.kind !== "Component" && !inner.has(resolve(top.file))
      ? { file: top.file, paths: new Set(filesOf([top, ...others]).map((path) => resolve(path))) }
      : [],
  );
  const users = groupBy(
    tops.flatMap(({ paths }) => [...paths]),
    (path) => path,
  );
  return tops.map(({ file }) => new Kustomization(file, (path) => (users.get(resolve(path))?.length ?? 0) > 1));
}

/** A file beside a kustomization that does not list it is deployed by nothing, and counts only if it is named. */
function builtAmong(builds: readonly (readonly Layer[])[]): (file: string, named: boolean) => boolean {
  const layers = builds.flat().filter(isKustomizes);
  const listed = new Set(filesOf(layers).map((path) => resolve(path)));
  const folders = new Set(layers.map(({ file }) => resolve(dirname(file))));
  return (file, named) => listed.has(resolve(file)) || (!named && folders.has(resolve(dirname(file))));
}

function isTemplate(file: string): boolean {
  const steps = resolve(file).split(sep);
  return steps.some(
    (step, index) => step === "templates" && existsSync([...steps.slice(0, index), "Chart.yaml"].join(sep)),
  );
}
