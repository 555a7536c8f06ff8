// Places changes in the values of a chart, and never in its templates.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { list } from "../../common/phrases.ts";
import { isMapping } from "../../common/mapping.ts";
import type { Manifest } from "../files/manifests.ts";
import { edited } from "../edit/edited.ts";
import { type Drafts, realPathOf } from "../edit/drafts.ts";
import {
  type Assignment,
  differences,
  fieldAt,
  formatPath,
  type Path,
  upToList,
  withAssignments,
} from "../../changes/fields.ts";
import { type Origin, remembering, type Render, surpriseIn } from "../origin.ts";
import { Inexpressible, orUnplaceable, Unplaceable } from "../edit/unplaceable.ts";
import { computedValues, type Release, render } from "./helm.ts";
import { type Subject, trace } from "./trace.ts";
import { type Values, valuesIn } from "./values-files.ts";

/** A change of a field, and the change of a value that is behind it. */
interface Traced {
  readonly field: Assignment;
  readonly value: Assignment;
}

export class Chart implements Origin {
  readonly name: string;
  readonly editedFile: string;
  readonly isRendered = true;
  readonly objects: Render = remembering(async (drafts) => render(this.#release, textsOf(await this.#values(drafts))));
  readonly #release: Release;
  readonly #files: readonly string[];

  /** The values files are in rising precedence. */
  constructor(release: Release, files: readonly string[]) {
    this.name = release.chart;
    this.editedFile = files.at(-1) ?? "";
    this.#release = release;
    this.#files = files;
  }

  async place(drafts: Drafts, index: number, changes: readonly Assignment[]): Promise<Drafts> {
    const files = await this.#values(drafts);
    const before = await this.objects(drafts);
    const subject = await this.#subject(files, before, index);
    const traced = await this.#traceAll(subject, changes);
    const wanted = withAssignments(subject.object, changes);

    const last = files.at(-1) as Values;
    const surprises: string[] = [];
    for (const values of [traced.map(({ value }) => value), traced.map((one) => widened(one, wanted))]) {
      const assignments = inLastFile(last, subject.values, values);
      const text = revisedText(last, assignments);
      const texts = textsOf(files).with(-1, text);
      const after = await orUnplaceable(() => render(this.#release, texts));
      const again = (): Promise<Manifest[]> => render(this.#release, textsOf(files));
      const surprise =
        after instanceof Unplaceable
          ? `breaks the chart (${after.message})`
          : await surpriseIn({ before, after, again }, index, changes);
      if (!surprise) return written(drafts, last, assignments, text);
      surprises.push(surprise);
    }
    const names = list(traced.map(({ value }) => formatPath(value.path)));
    throw new Unplaceable(
      `Setting ${names} ${surprises[0]}. Give the field a value of its own in the chart, or set that by hand.`,
    );
  }

  /** The namespace that the HelmRelease or Application among the values files installs it in. */
  async declaredNamespace(drafts: Drafts): Promise<string | undefined> {
    return (await this.#values(drafts)).findLast(({ namespace }) => namespace)?.namespace;
  }

  async #values(drafts: Drafts): Promise<Values[]> {
    return Promise.all(this.#files.map(async (file) => valuesIn(await drafts.read(file), this.#release.name)));
  }

  async #subject(files: readonly Values[], objects: readonly Manifest[], index: number): Promise<Subject> {
    const { kind, body } = objects[index] as Manifest;
    const ofKind = (all: readonly Manifest[]): Manifest[] => all.filter((one) => one.kind === kind);
    // A marker may get into its name, so it goes by its place among its kind.
    const place = ofKind(objects.slice(0, index)).length;
    return {
      object: body,
      values: await computedValues(this.#release, textsOf(files)),
      renderWith: async (values) => {
        const texts = [...textsOf(files), JSON.stringify(values)];
        const rendered = await orUnplaceable(() => render(this.#release, texts));
        const alike = rendered instanceof Unplaceable ? [] : ofKind(rendered);
        return alike.length === ofKind(objects).length ? alike[place]?.body : undefined;
      },
    };
  }

  async #traceAll(subject: Subject, changes: readonly Assignment[]): Promise<Traced[]> {
    const traced: Traced[] = [];
    const unexposed: Path[] = [];
    for (const change of changes) {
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
}

function textsOf(files: readonly Values[]): string[] {
  return files.map(({ text }) => text);
}

/** A chart may have a value for each field of a new mapping, and none for the whole. */
function leavesOf({ path, to }: Assignment): Assignment[] {
  if (!isMapping(to) || typeof path.at(-1) === "number") return [{ path, to }];
  return Object.entries(to).flatMap(([key, value]) => leavesOf({ path: [...path, key], to: value }));
}

/** The whole of what the value is a part of: in some charts, setting one request switches off a preset of all resources. */
function widened({ field, value }: Traced, wanted: unknown): Assignment {
  let shared = 0;
  while (shared < value.path.length && value.path.at(-1 - shared) === field.path.at(-1 - shared)) shared++;
  if (shared < 2) return value;
  return { path: value.path.slice(0, 1 - shared), to: fieldAt(wanted, field.path.slice(0, 1 - shared)) };
}

/** Only the last file is this deployment's own: those before it may serve others. A list counts whole. */
function inLastFile({ data }: Values, computed: unknown, assignments: readonly Assignment[]): Assignment[] {
  const wanted = withAssignments(computed, assignments);
  // Null also takes away a value of an earlier file, or a default of the chart.
  const settings = assignments.map(({ path }) => ({
    path: upToList(path),
    to: fieldAt(wanted, upToList(path)) ?? null,
  }));
  return differences(data ?? {}, withAssignments(data ?? {}, settings));
}

function revisedText({ source, data, inside }: Values, assignments: readonly Assignment[]): string {
  return inside ? JSON.stringify(withAssignments(data, assignments)) : edited(source, [0], assignments);
}

async function written(
  drafts: Drafts,
  last: Values,
  assignments: readonly Assignment[],
  text: string,
): Promise<Drafts> {
  const { file } = last.source;
  if (last.inside) throw new Unplaceable(`In ${last.inside}, ${instruction(assignments)}.`);
  if (await isChartDefaults(file)) {
    throw new Unplaceable(
      `${file} holds a chart's defaults, which every release shares. List a values file of this release last, or in one, ${instruction(assignments)}.`,
    );
  }
  return drafts.with({ file, text });
}

async function isChartDefaults(file: string): Promise<boolean> {
  return [file, await realPathOf(file)].some(
    (path) => basename(path) === "values.yaml" && existsSync(join(dirname(path), "Chart.yaml")),
  );
}

function instruction(assignments: readonly Assignment[]): string {
  return assignments
    .flatMap(leavesOf)
    .map(({ path, to }) =>
      to === undefined ? `remove ${formatPath(path)}` : `set ${formatPath(path)} to ${JSON.stringify(to)}`,
    )
    .join(", and ");
}
