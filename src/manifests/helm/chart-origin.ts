// A release of a chart. Changes go into its values, and never into its templates.
import { type Assignment, fieldAt, formatPath, leavesOf, type Path, withAssignments } from "../../changes/fields.ts";
import { list, named } from "../../common/phrases.ts";
import type { Place } from "../../common/place.ts";
import { realPathOf } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { instructionFor, Unplaceable } from "../edit/unplaceable.ts";
import type { Manifest } from "../files/manifests.ts";
import type { Attempt, Entry, Origin, Workspace } from "../origin.ts";
import { type Release, ReleaseRenderer } from "./release.ts";
import { sideEffectOf } from "./side-effects.ts";
import { trace, traceUnset } from "./trace.ts";
import { traceAll, widened } from "./trace-changes.ts";
import { layerFor, layersIn, withValues } from "./values.ts";

/** What tracing has found for other releases, by chart and field. Each use of it saves two runs of helm. */
interface Traces {
  /** The value that set the field. */
  readonly found: Map<string, Assignment>;
  /** The fields that no value sets, each with what the template gave it. */
  readonly fixed: Set<string>;
}

const tracesByRun = new WeakMap<Workspace, Traces>();

export class ChartOrigin implements Origin {
  readonly name: string;
  readonly file: string;
  readonly declaration?: Entry;
  readonly inputs: ReadonlySet<string>;
  readonly gaps: readonly string[];
  readonly sideEffect = sideEffectOf;
  readonly #release: Release;
  readonly #workspace: Workspace;
  readonly #renderer: ReleaseRenderer;
  readonly #traces: Traces;

  constructor(release: Release, workspace: Workspace) {
    const { chart, declaration, values } = release;
    this.#release = release;
    this.#workspace = workspace;
    this.#renderer = new ReleaseRenderer(release, workspace);
    this.#traces = tracesByRun.get(workspace) ?? { found: new Map(), fixed: new Set() };
    tracesByRun.set(workspace, this.#traces);
    this.name = declaration ? named(declaration.object) : "folder" in chart ? chart.folder : chart.name;
    this.file = release.file;
    this.declaration = declaration;
    this.gaps = release.gaps ?? [];
    this.inputs = new Set([
      ...("folder" in chart ? [realPathOf(chart.folder)] : []),
      ...layersIn(values).flatMap(({ input }) => input ?? []),
    ]);
  }

  render(drafts: Drafts, afresh?: boolean): Promise<Manifest[]> {
    return this.#renderer.render(drafts, afresh);
  }

  async *attempts(drafts: Drafts, entry: Entry, changes: readonly Assignment[]): AsyncIterable<Attempt> {
    const known = changes.flatMap(leavesOf).map((field) => this.#knownValue(entry, field));
    if (known.every((value) => value !== undefined)) yield { ...this.#attempt({}, known), isGuess: true };

    const subject = await this.#renderer.subjectOf(drafts, entry);
    const traced = await traceAll(subject, changes);
    for (const { field, value } of traced) this.#traces.found.set(this.#keyOf(entry, field), value);
    yield this.#attempt(
      subject.values,
      traced.map(({ value }) => value),
    );

    // The value may be part of a larger one, which the chart then no longer fills in from a preset.
    const wanted = withAssignments(subject.object, changes);
    yield this.#attempt(
      subject.values,
      traced.map((one) => widened(one, wanted)),
    );

    // The value may be only a fallback that other fields use too, while the field has an unset value of its own.
    const names = await this.#renderer.valuesWithFallback();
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
    const value = await this.#valueBehind(entry, { path, to: fieldAt(entry.object.body, path) ?? 1 });
    if (!value) return entry.object.place;
    const setting = layersIn(values).findLast((layer) => layer.sets(drafts, value.path));
    return (setting ?? layerFor(values, value.path, drafts))?.locate(value.path) ?? entry.object.place;
  }

  async #valueBehind(entry: Entry, field: Assignment): Promise<Assignment | undefined> {
    const { found, fixed } = this.#traces;
    const key = this.#keyOf(entry, field);
    const keyWithValue = JSON.stringify([key, field.to]);
    if (found.has(key) || fixed.has(keyWithValue)) return found.get(key);
    const value = await trace(await this.#renderer.subjectOf(this.#workspace.drafts, entry), field);
    if (value) found.set(key, value);
    else fixed.add(keyWithValue);
    return value;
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
    const known = this.#traces.found.get(this.#keyOf(entry, field));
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
}
