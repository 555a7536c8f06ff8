// A folder that kustomize builds, by itself or as Flux or Argo CD deploys it.
import { dirname } from "node:path";
import { type Assignment, fieldAt, formatPath, leavesOf, type Path, startsWith } from "../../changes/fields.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { list, named } from "../../common/phrases.ts";
import type { Place } from "../../common/place.ts";
import { isWithin, realPathOf } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { objectsIn } from "../edit/edited.ts";
import { fileSlot, objectSlot, type Slot, within } from "../edit/slots.ts";
import { Unplaceable } from "../edit/unplaceable.ts";
import { type Manifest, textOf } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import type { Attempt, Entry, Origin, Workspace } from "../origin.ts";
import { RenderFailed } from "../programs.ts";
import { Unavailable } from "../unavailable.ts";
import { build } from "./build.ts";
import { inputsOf, shownUrl } from "./inputs.ts";
import { readKustomization, type Layer, layersOf } from "./layers.ts";
import { CONTENT_HASH, Names, withoutAffixes } from "./names.ts";
import { withNewPatch } from "./new-patch.ts";
import { type PatchList, type Fragment, Fragments, type FragmentField, fieldsInFragments } from "./fragments.ts";

/** What a Flux Kustomization or an Application does to the folder that it deploys. */
export interface DeployerSettings {
  readonly declaration: Entry;
  /** Where its `patches` are, in that object. */
  readonly settingsAt: Path;
  /** The kustomization as the deployer rewrites it before the build. */
  readonly rewrite: (body: Mapping, settings: Mapping) => Mapping;
  /** For a folder without a kustomization, the one that Flux generates. */
  readonly generated?: Mapping;
  /** Fills in variables after the build. */
  readonly substitute?: (built: string) => string;
  /** For the objects that name none. */
  readonly namespace?: string;
}

export class Kustomization implements Origin {
  readonly name: string;
  readonly file: string;
  readonly declaration?: Entry;
  readonly inputs: ReadonlySet<string>;
  readonly gaps: readonly string[];
  /** The files that it includes, by the paths that lead to them. */
  readonly files: readonly string[];
  /** Whether all that it includes is available, so that the files tell what a failed build would have held. */
  readonly isComplete: boolean;
  readonly #kustomization: string;
  readonly #workspace: Workspace;
  readonly #deployer?: DeployerSettings & { readonly settings: Slot };
  readonly #layers: readonly Layer[];
  /** The last applied first. */
  readonly #patchLists: readonly PatchList[];
  #fragmentsOnceBuilt?: Fragments;

  constructor(kustomization: string, workspace: Workspace, deployer?: DeployerSettings) {
    const { drafts, checkout } = workspace;
    this.#kustomization = kustomization;
    this.#workspace = workspace;
    this.#deployer = deployer && {
      ...deployer,
      settings: within(objectSlot(deployer.declaration), deployer.settingsAt),
    };
    this.declaration = deployer?.declaration;
    this.name = deployer ? named(deployer.declaration.object) : kustomization;
    this.file = deployer?.declaration.object.place.file ?? kustomization;

    const body = this.#body(drafts);
    const { files, missing, remotes } = inputsOf(kustomization, body, drafts, workspace);
    this.isComplete = missing.length + remotes.size === 0;
    this.files = [kustomization, ...files];
    this.inputs = new Set(this.files.map(realPathOf));
    this.gaps = [...remotes].map(
      ([file, urls]) => `${file} has a remote base: ${list(urls.map(shownUrl))}. Add --pull to fetch it.`,
    );
    this.#layers = layersOf(kustomization, body, drafts, checkout);
    this.#patchLists = [
      ...(this.#deployer ? [{ slot: this.#deployer.settings }] : []),
      ...this.#layers
        .slice(deployer?.generated ? 1 : 0)
        .map(({ file }) => ({ file, slot: within(fileSlot(file, workspace), [0]) })),
    ];
  }

  async render(drafts: Drafts): Promise<Manifest[]> {
    const built = await build(this.#kustomization, this.#body(drafts), drafts, this.#workspace).catch(
      (error: unknown) => {
        // A patch for an object of a remote base fails without that base, and kustomize's error would blame the patch.
        throw error instanceof RenderFailed && this.gaps[0] ? new Unavailable(this.gaps[0]) : error;
      },
    );
    const text = this.#deployer?.substitute?.(built) ?? built;
    return objectsIn({ file: this.file, text }).map((object) => {
      const { place, fromHelm } = this.#fragments.manifestOf(object) ?? { place: this.#home, fromHelm: false };
      const namespace = object.namespace ?? this.#deployer?.namespace;
      return { ...object, namespace, place, fromHelm, placeOf: () => place };
    });
  }

  *attempts(drafts: Drafts, entry: Entry, changes: readonly Assignment[]): Iterable<Attempt> {
    const fragments = this.#fragments.of(entry.object, entry.siblings, drafts);
    const candidates = changes.map((change) => this.#fieldToEdit(fragments, entry, change, drafts));
    const left = changes.filter((_, index) => !candidates[index]);
    const refusal = (surprise: string): string =>
      `A patch in ${this.name} ${surprise}. Look there for replicas, replacements or transformers that come after it.`;
    if (left.length < changes.length) {
      const inPlace = (start: Drafts): Drafts =>
        changes.reduce((next, { to }, index) => {
          const found = candidates[index];
          return found ? found.fragment.slot.write(next, [{ path: found.path, to }]) : next;
        }, start);
      yield { apply: (start) => this.#withNewPatch(inPlace(start), entry, left), refusal };
    }
    yield { apply: (start) => this.#withNewPatch(start, entry, changes), refusal };
  }

  /** A generator's ConfigMap is renamed whenever its content changes, and so is each reference to it. */
  sideEffect({ body }: Manifest, { path, to }: Assignment): "silent" | undefined {
    const [before, after] = [fieldAt(body, path), to].map((name) => textOf(name).split(CONTENT_HASH));
    return before?.length === 2 && before.join() === after?.join() ? "silent" : undefined;
  }

  owns(entry: Entry, path: Path): boolean {
    const found = this.#fieldsAsFound(entry, path).find(({ value }) => value !== undefined);
    return found !== undefined && this.#isOwn(found);
  }

  /** The last place that sets or removes the field. For a field that nothing sets, the same for the one around it. */
  locate(entry: Entry, path: Path): Promise<Place> | Place {
    const { drafts } = this.#workspace;
    const { object, siblings } = entry;
    const fragments = this.#fragments.of(object, siblings, drafts);
    const fields = path.map((_, cut) => path.slice(0, path.length - cut));
    const fieldIn = (fragment: Fragment, field: Path): FragmentField | undefined =>
      fieldsInFragments([fragment], object.body, field, drafts)[0];
    for (const field of fields) {
      const rest = path.slice(field.length);
      for (const fragment of fragments) {
        const nulled = fields.map((one) => fieldIn(fragment, one)).find((found) => found?.value === null);
        if (nulled) return fragment.slot.locate(nulled.path);
        // A patch that has only the path to the field, such as a container for a new image, does not decide it.
        const isDecisive = (value: unknown): boolean =>
          rest.length === 0 || fragment.role === "resource" || typeof value === "string";
        const found = fieldIn(fragment, field);
        if (found?.value !== undefined && isDecisive(found.value))
          return fragment.slot.locate([...found.path, ...rest]);
        const changesPart = fragment.role !== "resource" && startsWith(fragment.covers, path);
        if (changesPart || (fragment.role === "removal" && startsWith(path, fragment.covers)))
          return fragment.slot.locate([]);
      }
    }
    return object.place;
  }

  get #fragments(): Fragments {
    return (this.#fragmentsOnceBuilt ??= new Fragments(
      this.#layers,
      this.#patchLists,
      new Names(this.#layers),
      this.#workspace,
    ));
  }

  /** For an object that has no manifest. */
  get #home(): Place {
    return this.declaration?.object.place ?? { file: this.file, line: 1 };
  }

  #body(drafts: Drafts): Mapping {
    const deployer = this.#deployer;
    const body = deployer?.generated ?? readKustomization(this.#kustomization, drafts);
    return deployer ? deployer.rewrite(body, mappingOf(deployer.settings.read(drafts))) : body;
  }

  #fieldsAsFound({ object, siblings }: Entry, path: Path): FragmentField[] {
    const { drafts } = this.#workspace;
    return fieldsInFragments(this.#fragments.of(object, siblings, drafts), object.body, path, drafts);
  }

  /** Where the field is set; or else, of the places that override that, the object's manifest or a patch. */
  #fieldToEdit(
    fragments: readonly Fragment[],
    { object }: Entry,
    { path, to }: Assignment,
    drafts: Drafts,
  ): FragmentField | undefined {
    const candidates = fieldsInFragments(fragments, object.body, path, drafts);
    const setting = candidates.find(({ value }) => value !== undefined);
    if (setting && this.#isOwn(setting)) {
      const variable = leavesOf({ path, to: setting.value }).find((leaf) => hasPlaceholder(leaf.to));
      if (!variable || variable.to === fieldAt(object.body, variable.path)) return setting;
      throw new Unplaceable(
        `${formatPath(variable.path)} is ${JSON.stringify(variable.to)}, which Flux fills in. Change the variable where it is set.`,
      );
    }
    const above = candidates
      .slice(0, setting && candidates.indexOf(setting))
      .filter((found) => to !== undefined && this.#isOwn(found));
    return above.find(({ fragment }) => fragment.role === "resource") ?? above[0];
  }

  /** A base outside the folder may serve deployments that we were not shown. */
  #isOwn({ fragment, path }: FragmentField): boolean {
    if (fragment.isCommon()) return false;
    return (
      fragment.file === undefined ||
      (isWithin(dirname(this.#kustomization), fragment.file) && fragment.slot.isOwn(path))
    );
  }

  #withNewPatch(drafts: Drafts, entry: Entry, changes: readonly Assignment[]): Drafts {
    if (changes.length === 0) return drafts;
    const own = this.#patchLists.find(({ file }) => file === this.#kustomization);
    const declared = this.#patchLists.find(({ file }) => file === undefined);
    // A patch of the deployer's that sets the field would override one in the folder.
    const isOverridden = changes.some(({ path }) =>
      this.#fieldsAsFound(entry, path).some(
        ({ fragment, value }) => fragment.file === undefined && value !== undefined,
      ),
    );
    const patchList = own?.slot.isOwn([]) && !isOverridden ? own : declared;
    if (!patchList) {
      throw new Unplaceable(
        `${this.#kustomization} serves other deployments too, or is outside the given paths. Give this one an overlay of its own.`,
      );
    }
    // Patches are applied before the kustomization's own prefix and suffix.
    return withNewPatch(drafts, patchList, entry, withoutAffixes(entry.object.name, this.#body(drafts)), changes);
  }
}
