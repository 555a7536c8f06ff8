import type { Path } from "../changes/fields.ts";
import { realPathOf } from "../disk/read-files.ts";
import { named } from "../common/phrases.ts";
import { type Located, objectsIn } from "./edit/edited.ts";
import { fileSlot, type Slot, within } from "./edit/slots.ts";
import { Unplaceable } from "./edit/unplaceable.ts";
import { findTemplate } from "./files/helm-sources.ts";
import type { Entry, Origin, Workspace } from "./origin.ts";

export interface PlainOptions {
  /** The Application that deploys them. */
  readonly declaration?: Entry;
  /** For the objects that name none. */
  readonly namespace?: string;
  /** Whether the user has named the file. */
  readonly wasNamed?: boolean;
}

/** Objects that are written as they are applied. */
export function plainFiles(files: readonly string[], workspace: Workspace, options: PlainOptions = {}): Origin {
  const { declaration, namespace, wasNamed } = options;
  // Rendered manifests in a folder may be another project's, whose templates are not there to be edited.
  const templateFor = (path: string): string | undefined => findTemplate(path) ?? (wasNamed ? path : undefined);
  const file = declaration?.object.place.file ?? files[0] ?? "";
  const slotOf = ({ object }: Entry): Slot => within(fileSlot(object.file, workspace), (object as Located).root);
  const owns = ({ object }: Entry): boolean => !workspace.isShared(realPathOf(object.file));
  return {
    name: declaration ? named(declaration.object) : file,
    file,
    declaration,
    inputs: new Set(files.map(realPathOf)),
    gaps: [],
    render: async (drafts) =>
      files
        .flatMap((one) => objectsIn(drafts.read(one), templateFor))
        .map((object) => ({ ...object, namespace: object.namespace ?? namespace })),
    *attempts(_, entry, changes) {
      if (!owns(entry)) {
        throw new Unplaceable(
          `${entry.object.file} is deployed more than once, and a change there would reach every deployment. Give this one a kustomization of its own.`,
        );
      }
      yield {
        apply: (drafts) => slotOf(entry).write(drafts, changes),
        refusal: (surprise) => `An edit of ${entry.object.file} ${surprise}.`,
      };
    },
    owns,
    locate: (entry: Entry, path: Path) => slotOf(entry).locate(path),
  };
}
