// The layers of values that a person gives a chart, and the one that a change belongs in.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  type Assignment,
  differences,
  fieldAt,
  type Path,
  startsWith,
  upToList,
  withAssignments,
} from "../../changes/fields.ts";
import { groupBy } from "../../common/group-by.ts";
import type { Place } from "../../common/place.ts";
import { realPathOf } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { fileSlot, type Slot, within } from "../edit/slots.ts";
import { Unplaceable } from "../edit/unplaceable.ts";
import { listOf } from "../files/manifests.ts";
import type { Workspace } from "../origin.ts";

export interface ValuesLayer {
  /** The file or object that other releases may read too. */
  readonly input?: string;
  /** Whether it is this release's alone, and takes any value. */
  isOwn(): boolean;
  /** The text of a values file, or a flag such as `--set=a=1`. */
  forHelm(drafts: Drafts): { readonly values: string } | { readonly set: string };
  /** Whether it sets this value, or the list that holds it. */
  sets(drafts: Drafts, path: Path): boolean;
  write(drafts: Drafts, changes: readonly Assignment[]): Drafts;
  locate(path: Path): Promise<Place> | Place;
}

export function fileLayer(file: string, workspace: Workspace): ValuesLayer {
  const slot = fileSlot(file, workspace);
  const isOwn = (): boolean => slot.isOwn([]) && !isChartDefaults(file);
  return { ...textLayer(slot, (drafts) => drafts.read(file).text, workspace), input: realPathOf(file), isOwn };
}

export function isChartDefaults(file: string): boolean {
  return [file, realPathOf(file)].some(
    (path) => basename(path) === "values.yaml" && existsSync(join(dirname(path), "Chart.yaml")),
  );
}

/** `documents` are those of the text. Helm merges them all. */
export function textLayer(documents: Slot, textIn: (drafts: Drafts) => string, workspace: Workspace): ValuesLayer {
  // The last one that has the most of the path.
  const documentFor = (drafts: Drafts, path: Path): ValuesLayer => {
    const depths = listOf(documents.read(drafts)).map((data) =>
      path.findLastIndex((_, index) => fieldAt(data, path.slice(0, index + 1)) !== undefined),
    );
    return mappingLayer(within(documents, [Math.max(0, depths.lastIndexOf(Math.max(...depths)))]));
  };
  return {
    isOwn: () => true,
    forHelm: (drafts) => ({ values: textIn(drafts) }),
    sets: (drafts, path) => documentFor(drafts, path).sets(drafts, path),
    write: (start, changes) =>
      changes.reduce((drafts, change) => documentFor(drafts, change.path).write(drafts, [change]), start),
    locate: (path) => documentFor(workspace.drafts, path).locate(path),
  };
}

export function mappingLayer(slot: Slot): ValuesLayer {
  return {
    isOwn: () => true,
    forHelm: (drafts) => ({ values: JSON.stringify(slot.read(drafts) ?? {}) }),
    sets: (drafts, path) => fieldAt(slot.read(drafts), upToList(path)) !== undefined,
    write(drafts, changes) {
      const data = slot.read(drafts);
      return slot.write(drafts, differences(data, withAssignments(data, changes)));
    },
    locate: (path) => slot.locate(path),
  };
}

/** One value that is given as to `helm --set`. `name` is its key, and `slot` holds its text. */
export function parameterLayer(flag: string, name: string, slot: Slot, escape = (text: string) => text): ValuesLayer {
  const own = pathOfName(name);
  return {
    isOwn: () => false,
    forHelm: (drafts) => ({ set: `${flag}=${name}=${escape(asText(slot.read(drafts)))}` }),
    sets: (_, path) => startsWith(own, path) || startsWith(path, own),
    write(drafts, changes) {
      const value = changes.length === 1 && changes[0]?.path.length === own.length ? changes[0].to : undefined;
      if (typeof value !== "string" && typeof value !== "number")
        throw new Unplaceable(`The parameter ${name} overrides all values, and cannot hold this change.`);
      return slot.write(drafts, [{ path: [], to: String(value) }]);
    },
    locate: () => slot.locate([]),
  };
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? "");
}

/** As `helm --set` spells it: a.b[0].c, with a backslash before a dot that is part of a key. */
function pathOfName(name: string): Path {
  return Array.from(name.matchAll(/\[(\d+)\]|(?:\\.|[^.[])+/g), ([key, index]) =>
    index === undefined ? key.replace(/\\(.)/g, "$1") : Number(index),
  );
}

export interface Values {
  /** Files and ConfigMaps, in rising precedence. */
  readonly listed: readonly ValuesLayer[];
  /** Those inside the HelmRelease or the Application, which override all that is listed. */
  readonly inline?: ValuesLayer;
  /** These override all others. */
  readonly parameters: readonly ValuesLayer[];
}

export function layersIn({ listed, inline, parameters }: Values): ValuesLayer[] {
  return [...listed, ...(inline ? [inline] : []), ...parameters];
}

/**
 * Where a value is set, if that place is the release's own, and else in a place of its own that overrides that. Of the
 * listed ones only the last own one qualifies, since those before it may serve deployments that we were not shown.
 */
export function layerFor(values: Values, path: Path, drafts: Drafts): ValuesLayer | undefined {
  const layers = layersIn(values);
  const setting = layers.findLast((layer) => layer.sets(drafts, path));
  if (setting && !values.listed.includes(setting)) return setting;
  const own = values.listed.findLast((layer) => layer.isOwn());
  return own && (!setting || layers.indexOf(own) >= layers.indexOf(setting)) ? own : values.inline;
}

/** `computed` is all that the templates see. Undefined if some change has no layer that may take it. */
export function withValues(
  start: Drafts,
  values: Values,
  computed: unknown,
  changes: readonly Assignment[],
): Drafts | undefined {
  const wanted = withAssignments(computed, changes);
  // Helm replaces a list as a whole. Null also removes a value of an earlier layer, or a default of the chart.
  const whole = ({ path }: Assignment): Assignment => ({
    path: upToList(path),
    to: fieldAt(wanted, upToList(path)) ?? null,
  });
  let drafts = start;
  for (const [layer, own] of groupBy(changes, ({ path }) => layerFor(values, path, start))) {
    if (!layer) return undefined;
    drafts = layer.write(drafts, values.parameters.includes(layer) ? own : own.map(whole));
  }
  return drafts;
}
