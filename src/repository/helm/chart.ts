// Places changes in the values of a chart, and never in its templates.
import { list } from "../../common/phrases.ts";
import { isMapping } from "../../common/mapping.ts";
import type { Manifest } from "../../sources/files/manifests.ts";
import { edited } from "../documents.ts";
import type { Drafts } from "../drafts.ts";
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
import { Inexpressible, orUnplaceable, Unplaceable } from "../unplaceable.ts";
import { computedValues, type Release, render } from "./helm.ts";
import { type Subject, trace } from "./trace.ts";
import { type Values, valuesIn } from "./values-files.ts";

/** A change of a field, and the change of a value that is behind it. */
interface Traced {
  readonly field: Assignment;
  readonly value: Assignment;
}

/** A values file with what is to change in it. */
type Revised = Values & { readonly changes: readonly Assignment[] };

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

    const surprises: string[] = [];
    for (const values of [traced.map(({ value }) => value), traced.map((one) => widened(one, wanted))]) {
      const revised = revisedFiles(files, subject.values, values);
      const texts = revised.map(revisedText);
      const after = await orUnplaceable(() => render(this.#release, texts));
      const again = (): Promise<Manifest[]> => render(this.#release, textsOf(files));
      const surprise =
        after instanceof Unplaceable
          ? `breaks the chart (${after.message})`
          : await surpriseIn({ before, after, again }, index, changes);
      if (!surprise) return written(drafts, revised);
      surprises.push(surprise);
    }
    const names = list(traced.map(({ value }) => formatPath(value.path)));
    throw new Unplaceable(
      `Setting ${names} ${surprises[0]}. Give the field a value of its own in the chart, or set that by hand.`,
    );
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

/** Each value goes to the last file that sets it, or else to the last file. A list counts whole. */
function revisedFiles(files: readonly Values[], computed: unknown, changes: readonly Assignment[]): Revised[] {
  const wanted = withAssignments(computed, changes);
  const settings = changes.map(({ path }) => {
    const key = upToList(path);
    const owner = files.findLast(({ data }) => fieldAt(data, key) !== undefined) ?? files.at(-1);
    // Null also takes away a default of the chart.
    return { owner, path: key, to: fieldAt(wanted, key) ?? null };
  });
  return files.map((file) => {
    const own = settings.filter(({ owner }) => owner === file);
    return { ...file, changes: differences(file.data ?? {}, withAssignments(file.data ?? {}, own)) };
  });
}

function revisedText({ source, data, text, inside, changes }: Revised): string {
  if (changes.length === 0) return text;
  return inside ? JSON.stringify(withAssignments(data, changes)) : edited(source, [0], changes);
}

async function written(start: Drafts, revised: readonly Revised[]): Promise<Drafts> {
  const changed = revised.filter(({ changes }) => changes.length > 0);
  if (changed.some(({ inside }) => inside)) throw new Unplaceable(changed.map(instruction).join(" "));
  let drafts = start;
  for (const file of changed) drafts = await drafts.with({ file: file.source.file, text: revisedText(file) });
  return drafts;
}

function instruction({ source, inside = source.file, changes }: Revised): string {
  const steps = changes
    .flatMap(leavesOf)
    .map(({ path, to }) =>
      to === undefined ? `remove ${formatPath(path)}` : `set ${formatPath(path)} to ${JSON.stringify(to)}`,
    );
  return `In ${inside}, ${steps.join(", and ")}.`;
}
