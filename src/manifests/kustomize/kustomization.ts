// Places changes in a folder that kustomize builds.
import { dirname } from "node:path";
import type { Manifest } from "../files/manifests.ts";
import { type Drafts, isWithin } from "../edit/drafts.ts";
import type { Assignment } from "../../changes/fields.ts";
import { type Origin, remembering, type Render, surpriseIn } from "../origin.ts";
import { orUnplaceable, Unplaceable } from "../edit/unplaceable.ts";
import { build } from "./build.ts";
import { type Layer, layersOf } from "./layers.ts";
import { withNewPatch } from "./new-patch.ts";
import { attemptsAt, sitesOf } from "./sites.ts";

export class Kustomization implements Origin {
  readonly name: string;
  readonly editedFile: string;
  readonly isRendered = true;
  readonly objects: Render = remembering((drafts) => build(this.name, drafts));
  readonly #isShared: (file: string) => boolean;

  /** `isShared` tells the files that another build uses too. */
  constructor(file: string, isShared: (file: string) => boolean) {
    this.name = file;
    this.editedFile = file;
    this.#isShared = isShared;
  }

  async place(start: Drafts, index: number, changes: readonly Assignment[]): Promise<Drafts> {
    let drafts = start;
    const left: Assignment[] = [];
    for (const change of changes) {
      const placed = await this.#placeInFiles(drafts, index, change);
      if (placed) drafts = placed;
      else left.push(change);
    }
    return left.length > 0 ? this.#placeInNewPatch(drafts, index, left) : drafts;
  }

  async #placeInFiles(drafts: Drafts, index: number, change: Assignment): Promise<Drafts | undefined> {
    const object = (await this.objects(drafts))[index] as Manifest;
    const sites = await sitesOf(object, await this.#ownLayers(drafts), drafts);
    for (const { isSet, edit } of attemptsAt(sites, object.body, change)) {
      const next = await orUnplaceable(async () => drafts.with(edit()));
      // A patch on top would leave a value in the folder that no longer counts.
      if (next instanceof Unplaceable && isSet) throw next;
      if (!(next instanceof Unplaceable) && !(await this.#surprise(drafts, next, index, [change]))) return next;
    }
    return undefined;
  }

  async #placeInNewPatch(drafts: Drafts, index: number, changes: readonly Assignment[]): Promise<Drafts> {
    const objects = await this.objects(drafts);
    const object = objects[index] as Manifest;
    const hasNamesake = objects.some(
      (other) => other !== object && other.kind === object.kind && other.name === object.name,
    );
    const [layer] = await layersOf(this.name, drafts);
    const namespace = hasNamesake ? object.namespace : undefined;
    const next = await withNewPatch(drafts, layer as Layer, { object, namespace }, changes);
    const surprise = await this.#surprise(drafts, next, index, changes);
    if (!surprise) return next;
    throw new Unplaceable(
      `A patch in ${this.name} ${surprise}. Look there for replicas, replacements or transformers that come after it, and make the change by hand.`,
    );
  }

  /** Without the bases outside its folder, and the files that other builds share. */
  async #ownLayers(drafts: Drafts): Promise<Layer[]> {
    const isOwn = (file: string): boolean => isWithin(dirname(this.name), file) && !this.#isShared(file);
    return (await layersOf(this.name, drafts)).map((layer) => ({
      ...layer,
      resources: layer.resources.filter(isOwn),
      patches: layer.patches.filter(({ file }) => isOwn(file)),
    }));
  }

  async #surprise(
    drafts: Drafts,
    next: Drafts,
    index: number,
    changes: readonly Assignment[],
  ): Promise<string | undefined> {
    const after = await orUnplaceable(() => this.objects(next));
    if (after instanceof Unplaceable) return `breaks the build (${after.message})`;
    const before = await this.objects(drafts);
    // A build has nothing random in it.
    return surpriseIn({ before, after, again: async () => before }, index, changes);
  }
}
