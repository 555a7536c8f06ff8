// A release of a chart. Changes go into its values, and never into its templates.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Assignment, fieldAt, formatPath, leavesOf, type Path, withAssignments } from "../../changes/fields.ts";
import { list, named } from "../../common/phrases.ts";
import type { Place } from "../../common/place.ts";
import { realPathOf, typeAt } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { objectsIn } from "../edit/edited.ts";
import { Inexpressible, instructionFor, Unplaceable } from "../edit/unplaceable.ts";
import type { Manifest } from "../files/manifests.ts";
import type { Attempt, Entry, Origin, Workspace } from "../origin.ts";
import { RenderFailed } from "../programs.ts";
import { chartFolder, type ChartSource } from "./chart-source.ts";
import { computedValues, type HelmCall, template } from "./helm.ts";
import { postRendered } from "./post-renderers.ts";
import { sideEffectOf } from "./side-effects.ts";
import { type Subject, trace, traceUnset } from "./trace.ts";
import { layerFor, layersIn, type Values, withValues } from "./values.ts";

export interface Release extends Pick<HelmCall, "apiVersions" | "kubeVersion"> {
  readonly chart: ChartSource;
  readonly name: string;
  /** Absent where nothing tells it. */
  readonly namespace?: string;
  /** The namespace to render it for in that case. */
  readonly likelyNamespace?: string;
  readonly values: Values;
  /** Flux can put other files in the place of the chart's values.yaml. */
  readonly replacesDefaults?: boolean;
  /** Those of a HelmRelease. */
  readonly postRenderers?: readonly unknown[];
  readonly declaration?: Entry;
  /** The file that declares it, or its last values file. */
  readonly file: string;
  readonly gaps?: readonly string[];
}

/** No namespace has this name by chance. */
const SOME_NAMESPACE = "hpa-health-any";

/** A change of a field, and the change of a value that is behind it. */
interface Traced {
  readonly field: Assignment;
  readonly value: Assignment;
}

/** The values that have worked for other releases, by chart and field. Trying those first saves two runs of helm. */
const tracedBefore = new WeakMap<Workspace, Map<string, Assignment>>();

export class Chart implements Origin {
  readonly name: string;
  readonly file: string;
  readonly declaration?: Entry;
  readonly inputs: ReadonlySet<string>;
  readonly gaps: readonly string[];
  readonly sideEffect = sideEffectOf;
  readonly #release: Release;
  readonly #workspace: Workspace;
  readonly #known: Map<string, Assignment>;

  constructor(release: Release, workspace: Workspace) {
    const { chart, declaration, values } = release;
    this.#release = release;
    this.#workspace = workspace;
    this.#known = tracedBefore.get(workspace) ?? new Map<string, Assignment>();
    tracedBefore.set(workspace, this.#known);
    this.name = declaration ? named(declaration.object) : "folder" in chart ? chart.folder : chart.name;
    this.file = release.file;
    this.declaration = declaration;
    this.gaps = release.gaps ?? [];
    this.inputs = new Set([
      ...("folder" in chart ? [realPathOf(chart.folder)] : []),
      ...layersIn(values).flatMap(({ input }) => input ?? []),
    ]);
  }

  async render(drafts: Drafts, afresh = false): Promise<Manifest[]> {
    const { namespace } = this.#release;
    const call = await this.#call(drafts);
    const objects = await this.#objects(call, afresh);
    if (namespace !== undefined)
      return objects.map((object) => ({ ...object, namespace: object.namespace ?? namespace }));
    // A namespace that only repeats our own guess is no sign of where the release is.
    const others = await this.#objects({ ...call, namespace: SOME_NAMESPACE });
    return objects.map((object, index) =>
      object.namespace === others[index]?.namespace ? object : { ...object, namespace: undefined },
    );
  }

  async *attempts(drafts: Drafts, entry: Entry, changes: readonly Assignment[]): AsyncIterable<Attempt> {
    const known = changes.flatMap(leavesOf).map((field) => this.#knownValue(entry, field));
    if (known.every((value) => value !== undefined)) yield { ...this.#attempt({}, known), isGuess: true };

    const subject = await this.#subject(drafts, entry);
    const traced = await traceAll(subject, changes);
    for (const { field, value } of traced) this.#known.set(this.#keyOf(entry, field), value);
    yield this.#attempt(
      subject.values,
      traced.map(({ value }) => value),
    );

    const wanted = withAssignments(subject.object, changes);
    yield this.#attempt(
      subject.values,
      traced.map((one) => widened(one, wanted)),
    );

    const names = await this.#namesInTemplates();
    const own: Assignment[] = [];
    for (const { field, value } of traced) own.push((await traceUnset(subject, field, names)) ?? value);
    yield this.#attempt(subject.values, own);
  }

  owns(): boolean {
    return false;
  }

  /** The value behind the field, or where it would go. If the chart has none, its template. */
  async locate(entry: Entry, path: Path): Promise<Place> {
    const { drafts } = this.#workspace;
    const { values } = this.#release;
    const field = { path, to: fieldAt(entry.object.body, path) ?? 1 };
    const value =
      this.#known.get(this.#keyOf(entry, field)) ?? (await trace(await this.#subject(drafts, entry), field));
    if (!value) return entry.object.place;
    this.#known.set(this.#keyOf(entry, field), value);
    const setting = layersIn(values).findLast((layer) => layer.sets(drafts, value.path));
    return (setting ?? layerFor(values, value.path, drafts))?.locate(value.path) ?? entry.object.place;
  }

  #attempt(computed: unknown, changes: readonly Assignment[]): Attempt {
    const names = list(changes.map(({ path }) => formatPath(path)));
    return {
      apply: (drafts) => {
        const next = withValues(drafts, this.#release.values, computed, changes);
        if (next) return next;
        throw new Unplaceable(
          `${this.file} holds a chart's defaults, which every release shares. List a values file of this release last.`,
        );
      },
      refusal: (surprise) => `Setting ${names} ${surprise}. Give the field a value of its own in the chart.`,
      instruction: `in the values of ${this.name}, ${instructionFor(changes)}`,
    };
  }

  /** Only a single value outside any list can be set without a look at this release's other values. */
  #knownValue(entry: Entry, field: Assignment): Assignment | undefined {
    const known = this.#known.get(this.#keyOf(entry, field));
    const isSimple = typeof field.to !== "object" && typeof known?.to === typeof field.to && field.to !== undefined;
    return known && isSimple && known.path.every((step) => typeof step === "string")
      ? { path: known.path, to: field.to }
      : undefined;
  }

  #keyOf({ object, siblings, index }: Entry, { path }: Assignment): string {
    const place = siblings.slice(0, index).filter(({ kind }) => kind === object.kind).length;
    const { chart } = this.#release;
    return JSON.stringify([chart, object.kind, object.place.file, place, path]);
  }

  async #call(drafts: Drafts): Promise<HelmCall> {
    const { name, namespace, likelyNamespace = "default", values, apiVersions, kubeVersion } = this.#release;
    const given = layersIn(values).map((layer) => layer.forHelm(drafts));
    return {
      chart: await this.#folder(),
      release: name,
      namespace: namespace ?? likelyNamespace,
      values: given.flatMap((one) => ("values" in one ? one.values : [])),
      sets: given.flatMap((one) => ("set" in one ? one.set : [])),
      apiVersions,
      kubeVersion,
    };
  }

  async #folder(): Promise<string> {
    const { programs } = this.#workspace;
    const folder = await chartFolder(this.#release.chart, this.#workspace);
    if (!this.#release.replacesDefaults) return folder;
    return programs.once(["chart without defaults", folder], async () => {
      const copy = programs.folderWith([]);
      cpSync(folder, copy, { recursive: true });
      rmSync(join(copy, "values.yaml"), { force: true });
      return copy;
    });
  }

  async #objects(call: HelmCall, afresh = false): Promise<Manifest[]> {
    const { programs } = this.#workspace;
    const { chart, declaration, postRenderers = [] } = this.#release;
    const text = await programs.once(["template", call, afresh], () => template(call, programs));
    // Helm's path of a template begins with the chart's name.
    const templateFor = (path: string): string | undefined =>
      "folder" in chart ? [join(chart.folder, path.slice(path.indexOf("/") + 1))].find(typeAt) : undefined;
    const objects = objectsIn({ file: this.file, text }, templateFor).map((object) => {
      const hasTemplate = object.place.file !== this.file;
      const place = hasTemplate ? object.place : (declaration?.object.place ?? { file: this.file, line: 1 });
      return { ...object, place, placeOf: () => place };
    });
    return postRendered(objects, postRenderers, programs);
  }

  async #subject(drafts: Drafts, { object, siblings, index }: Entry): Promise<Subject> {
    const ofKind = (all: readonly Manifest[]): Manifest[] => all.filter(({ kind }) => kind === object.kind);
    // A marker may get into its name, so it goes by its place among its kind.
    const place = ofKind(siblings.slice(0, index)).length;
    const call = await this.#call(drafts);
    return {
      object: object.body,
      values: await computedValues(call, this.#workspace.programs),
      renderWith: async (values) => {
        // These values have the parameters in them already, and the flags would count over a marker.
        const marked = { ...call, values: [...call.values, JSON.stringify(values)], sets: [] };
        const rendered = await this.#objects(marked).catch((error: unknown) => {
          if (error instanceof RenderFailed) return [];
          throw error;
        });
        return ofKind(rendered).length === ofKind(siblings).length ? ofKind(rendered)[place]?.body : undefined;
      },
    };
  }

  /** The values that stand before a `default` in some template. */
  async #namesInTemplates(): Promise<Path[]> {
    const folder = await this.#folder();
    const lines = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((path) => path.startsWith("templates") && typeAt(join(folder, path)) === "file")
      .flatMap((path) => readFileSync(join(folder, path), "utf8").split("\n"))
      .filter((line) => /\b(default|coalesce)\b/.test(line));
    return lines.flatMap((line) =>
      Array.from(line.matchAll(/\.Values\.([\w.]+)/g), ([, name = ""]) => name.split(".")),
    );
  }
}

async function traceAll(subject: Subject, changes: readonly Assignment[]): Promise<Traced[]> {
  const traced: Traced[] = [];
  const unexposed: Path[] = [];
  for (const change of changes) {
    // A chart may have a value for each field of a new mapping, and none for the whole.
    const leaves = leavesOf(change);
    const lost: Path[] = [];
    for (const field of leaves) {
      const value = await trace(subject, field);
      if (value) traced.push({ field, value });
      else lost.push(field.path);
    }
    unexposed.push(...(lost.length === leaves.length ? [change.path] : lost));
  }
  if (unexposed.length === 0) return traced;
  throw new Inexpressible(
    `The chart does not expose ${list(unexposed.map(formatPath))}: no value was found that it copies there. Add one to its template, or use a post-renderer.`,
    unexposed,
  );
}

/** The whole of what the value is a part of: in some charts, setting one request switches off a preset of all resources. */
function widened({ field, value }: Traced, wanted: unknown): Assignment {
  let shared = 0;
  while (shared < value.path.length && value.path.at(-1 - shared) === field.path.at(-1 - shared)) shared++;
  if (shared < 2) return value;
  return { path: value.path.slice(0, 1 - shared), to: fieldAt(wanted, field.path.slice(0, 1 - shared)) };
}
