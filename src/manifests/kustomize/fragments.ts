// The places in a kustomization that may set fields of one built object.
import { basename } from "node:path";
import { fieldAt, identitiesOf, isList, type Path, pathOfPointer, startsWith } from "../../changes/fields.ts";
import { groupBy } from "../../common/group-by.ts";
import { mappingOf } from "../../common/mapping.ts";
import { typeAt } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { type Located, objectsIn } from "../edit/edited.ts";
import { fileSlot, type Slot, textSlot, within, yamlIn } from "../edit/slots.ts";
import { listOf, type Manifest, textOf } from "../files/manifests.ts";
import type { Workspace } from "../origin.ts";
import { type Layer, patchesOf, pathFrom } from "./layers.ts";
import type { Names } from "./names.ts";

/** A manifest, a strategic merge patch, the value of one operation of a JSON patch, or a generator's file. */
export interface Fragment {
  readonly role: "resource" | "patch" | "removal";
  readonly slot: Slot;
  /** The part of the object that it stands for. */
  readonly covers: Path;
  /** The file that holds it. It is absent for a patch in a Flux Kustomization or an Application. */
  readonly file?: string;
  /** Whether it is a patch that other objects get too. */
  readonly isCommon: () => boolean;
}

/** Where a list of patches is written: in a kustomization's file, or in the object that deploys the folder. */
export interface PatchList {
  readonly slot: Slot;
  readonly file?: string;
}

export class Fragments {
  readonly #layers: readonly Layer[];
  readonly #lists: readonly PatchList[];
  readonly #names: Names;
  readonly #workspace: Workspace;
  readonly #manifests: ReadonlyMap<string, readonly Located[]>;
  /** Each remembers its parsed text. */
  readonly #patchSlots = new Map<string, Slot>();

  /** `lists` are in the order of the layers: the last applied first. */
  constructor(layers: readonly Layer[], lists: readonly PatchList[], names: Names, workspace: Workspace) {
    this.#layers = layers;
    this.#lists = lists;
    this.#names = names;
    this.#workspace = workspace;
    const written = layers
      .flatMap(({ resources }) => resources)
      .flatMap((file) => objectsIn(workspace.drafts.read(file)));
    this.#manifests = groupBy(written, ({ kind, name }) => `${kind}/${name}`);
  }

  /** The manifest that the object was built from. One that a generator made, or a patch renamed, has none. */
  manifestOf(object: Manifest): Located | undefined {
    const sameNamed = this.#names.of(object).flatMap((name) => this.#manifests.get(`${object.kind}/${name}`) ?? []);
    return sameNamed.find(({ namespace }) => namespace === object.namespace) ?? sameNamed[0];
  }

  /** The last applied first. */
  of(object: Manifest, siblings: readonly Manifest[], drafts: Drafts): Fragment[] {
    const manifest = this.manifestOf(object);
    const slot = manifest && within(fileSlot(manifest.file, this.#workspace), manifest.root);
    return [
      ...this.#lists.flatMap((list, index) => this.#inPatches(list, index, object, siblings, drafts)),
      ...(slot ? [{ role: "resource", slot, covers: [], file: manifest.file, isCommon: () => false } as const] : []),
      ...(object.kind === "ConfigMap" ? this.#layers.flatMap((layer) => this.#inGenerators(layer, object)) : []),
    ];
  }

  #inPatches(
    list: PatchList,
    number: number,
    object: Manifest,
    siblings: readonly Manifest[],
    drafts: Drafts,
  ): Fragment[] {
    const entries = patchesOf(list.file ?? "", mappingOf(list.slot.read(drafts))).toReversed();
    return entries.flatMap(({ at, target }) => {
      if (target && !this.#names.isSelected(object, target)) return [];
      const file = typeof at === "string" ? at : list.file;
      if (typeof at === "string" && !drafts.isRevised(at) && typeAt(at) !== "file") return [];
      const slot = this.#patchSlot(list, number, at);
      const isCommon = (): boolean =>
        target !== undefined && siblings.some((other) => other !== object && this.#names.isSelected(other, target));
      const fragments = listOf(slot.read(drafts)).flatMap((document, index): Omit<Fragment, "file" | "isCommon">[] => {
        if (isList(document)) return operationFragments(within(slot, [index]), document);
        const isForIt = target || this.#names.isNamedBy(object, document);
        return isForIt ? [{ role: "patch", slot: within(slot, [index]), covers: [] }] : [];
      });
      return fragments.toReversed().map((fragment) => ({ ...fragment, file, isCommon }));
    });
  }

  #patchSlot({ slot: list, file }: PatchList, number: number, at: string | Path): Slot {
    if (typeof at === "string") return fileSlot(at, this.#workspace);
    const key = JSON.stringify([number, at]);
    const slot = this.#patchSlots.get(key) ?? yamlIn(within(list, at), file ?? "the patch", this.#workspace);
    this.#patchSlots.set(key, slot);
    return slot;
  }

  #inGenerators({ file: kustomization, body }: Layer, object: Manifest): Fragment[] {
    const generators = listOf(body.configMapGenerator).filter((one) =>
      this.#names.of(object).includes(textOf(fieldAt(one, ["name"]))),
    );
    return generators
      .flatMap((generator) => listOf(fieldAt(generator, ["files"])).map(textOf))
      .map((entry) => {
        const [path = "", key = basename(path)] = entry.split("=").reverse();
        const file = pathFrom(kustomization, path);
        const slot = textSlot(file, this.#workspace);
        return { role: "resource", slot, covers: ["data", key], file, isCommon: () => false };
      });
  }
}

function operationFragments(slot: Slot, operations: readonly unknown[]): Omit<Fragment, "file" | "isCommon">[] {
  return operations.flatMap((operation, index) => {
    const op = textOf(fieldAt(operation, ["op"]));
    const covers = pathOfPointer(textOf(fieldAt(operation, ["path"])));
    if (op === "remove") return { role: "removal", slot: within(slot, [index]), covers };
    return op === "add" || op === "replace" ? { role: "patch", slot: within(slot, [index, "value"]), covers } : [];
  });
}

/** A field of the built object, in one fragment. */
export interface FragmentField {
  readonly fragment: Fragment;
  readonly path: Path;
  /** What the fragment has there. */
  readonly value: unknown;
}

/** The fragments that have a place for the field, in their order. */
export function fieldsInFragments(
  fragments: readonly Fragment[],
  built: unknown,
  field: Path,
  drafts: Drafts,
): FragmentField[] {
  return fragments.flatMap((fragment) => {
    if (fragment.role === "removal" || !startsWith(field, fragment.covers)) return [];
    const data = fragment.slot.read(drafts);
    const path = pathIn(data, fieldAt(built, fragment.covers), field.slice(fragment.covers.length));
    return path ? { fragment, path, value: fieldAt(data, path) } : [];
  });
}

/** A path of the built object, in a fragment whose lists may be shorter or in another order. Undefined if it lacks the item. */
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
