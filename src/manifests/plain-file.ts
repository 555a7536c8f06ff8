import { edited, objectsIn } from "./edit/edited.ts";
import type { Origin } from "./origin.ts";

/** Objects that are written as they are applied. */
export function plainFile(file: string): Origin {
  return {
    name: file,
    editedFile: file,
    isRendered: false,
    objects: async (drafts) => objectsIn(await drafts.read(file)),
    async place(drafts, index, changes) {
      const source = await drafts.read(file);
      return drafts.with({ file, text: edited(source, objectsIn(source)[index]?.root ?? [], changes) });
    },
  };
}
