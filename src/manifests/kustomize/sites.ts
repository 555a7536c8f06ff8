// The places in a kustomization's own files that may have a say in one built object.
import { existsSync } from "node:fs";
import { type Manifest, textOf } from "../files/manifests.ts";
import type { Source } from "../../disk/read-files.ts";
import { documentsOf, edited, objectsIn } from "../edit/edited.ts";
import type { Drafts } from "../edit/drafts.ts";
import {
  type Assignment,
  fieldAt,
  identitiesOf,
  isList,
  type Path,
  pathOfPointer,
  startsWith,
} from "../../changes/fields.ts";
import { literalBlockAt } from "../edit/yaml-edit.ts";
import { kustomizationOf, type Layer, type PatchEntry } from "./layers.ts";

/** A manifest, a strategic merge patch, or the value of one operation of a JSON patch. */
interface Site {
  readonly role: "resource" | "patch";
  readonly data: unknown;
  /** The part of the object that `data` stands for. */
  readonly covers: Path;
  readonly edit: (change: Assignment) => Source;
}

/** An edit that may bring a change about. Only a build can tell. */
export interface Attempt {
  /** Whether the site has a value for the field already. */
  readonly isSet: boolean;
  readonly edit: () => Source;
}

/** The last applied first. */
export async function sitesOf(object: Manifest, layers: readonly Layer[], drafts: Drafts): Promise<Site[]> {
  const sites: Site[] = [];
  for (const { patches, resources } of layers) {
    for (const entry of patches.toReversed()) {
      sites.push(...patchSites(object, entry, await drafts.read(entry.file)));
    }
    for (const file of resources.filter((path) => existsSync(path) && !kustomizationOf(path))) {
      const source = await drafts.read(file);
      for (const { body, root } of objectsIn(source).filter((written) => mayBecome(written, object))) {
        const edit = (change: Assignment): Source => ({ file, text: edited(source, root, [change]) });
        sites.push({ role: "resource", data: body, covers: [], edit });
      }
    }
  }
  return sites;
}

/** A build may add to both ends of a name. */
function mayBecome(written: Pick<Manifest, "kind" | "name">, built: Manifest): boolean {
  return written.kind === built.kind && built.name.includes(written.name);
}

function patchSites(object: Manifest, { inlineAt, target }: PatchEntry, { file, text }: Source): Site[] {
  const range = inlineAt ? literalBlockAt(text, inlineAt) : [0, text.length];
  if (!range || (fieldAt(target, ["kind"]) ?? object.kind) !== object.kind) return [];
  const [start, end] = range;
  const patch = { file, text: text.slice(start, end) };
  const site = (root: Path, data: unknown, covers: Path): Site => ({
    role: "patch",
    data,
    covers,
    edit: (change) => ({ file, text: text.slice(0, start) + edited(patch, root, [change]) + text.slice(end) }),
  });
  return documentsOf(patch).flatMap((document, number) => {
    const written = {
      kind: textOf(fieldAt(document, ["kind"])),
      name: textOf(fieldAt(document, ["metadata", "name"])),
    };
    if (!isList(document)) return target || mayBecome(written, object) ? [site([number], document, [])] : [];
    return document
      .flatMap((operation, index) => {
        if (!["add", "replace"].includes(textOf(fieldAt(operation, ["op"])))) return [];
        const covers = pathOfPointer(textOf(fieldAt(operation, ["path"])));
        return site([number, index, "value"], fieldAt(operation, ["value"]), covers);
      })
      .reverse();
  });
}

/** The likeliest first: where the field is set, then the object's own manifest, then a patch that could take it. */
export function attemptsAt(sites: readonly Site[], built: unknown, { path, to }: Assignment): Attempt[] {
  const attempts = sites.flatMap(({ role, data, covers, edit }) => {
    const within = startsWith(path, covers) && pathIn(data, fieldAt(built, covers), path.slice(covers.length));
    if (!within) return [];
    const isSet = fieldAt(data, within) !== undefined;
    const rank = isSet ? 0 : role === "resource" ? 1 : 2;
    return isSet || to !== undefined ? { rank, isSet, edit: () => edit({ path: within, to }) } : [];
  });
  return attempts.sort((a, b) => a.rank - b.rank);
}

/** A path of the built object, in a site whose lists may be shorter or in another order. Undefined if it lacks the item. */
function pathIn(data: unknown, built: unknown, [step, ...rest]: Path): Path | undefined {
  if (step === undefined) return [];
  let own = step;
  if (typeof step === "number") {
    if (!isList(data) || !isList(built)) return undefined;
    const identity = identitiesOf(built)?.[step];
    own = identity === undefined ? step : (identitiesOf(data)?.indexOf(identity) ?? -1);
    if (own < 0 || own > data.length) return undefined;
  }
  const further = pathIn(fieldAt(data, [own]), fieldAt(built, [step]), rest);
  return further && [own, ...further];
}
