// Opens a plain file or a kustomization as a root of the repository, and says what is lost if it cannot be read.
import { orNothing, type UsageError } from "../common/errors.ts";
import { FileError } from "../common/place.ts";
import { readBytes, typeAt, UnreadableFile } from "../disk/read-files.ts";
import type { Root } from "./deployment-tree.ts";
import type { Drafts } from "./edit/drafts.ts";
import { renderFirst } from "./files/render-advice.ts";
import { type Skipped, skippedText } from "./files/skipped.ts";
import { Kustomization } from "./kustomize/kustomization.ts";
import type { Workspace } from "./origin.ts";
import { plainFiles } from "./plain-files.ts";
import { Unavailable } from "./unavailable.ts";

/** Text that takes about a second to parse. */
const LONG_TEXT = 10 * 2 ** 20;

/** Standard input and pipes cannot be read when they are first needed, as files are. */
export async function readStreams(
  files: readonly { file: string; named: boolean }[],
  drafts: Drafts,
): Promise<Map<string, UnreadableFile>> {
  const unreadable = new Map<string, UnreadableFile>();
  for (const { file } of files.filter((one) => one.named && typeAt(one.file) !== "file")) {
    try {
      drafts.preload(file, await readBytes(file));
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      unreadable.set(file, error);
    }
  }
  return unreadable;
}

export function plainRoot(
  { file, named }: { readonly file: string; readonly named: boolean },
  workspace: Workspace,
  onProgress: (text: string) => void,
  unreadable?: UnreadableFile,
): Root {
  return {
    file,
    isKustomization: false,
    open() {
      if (unreadable) throw unreadable;
      const { text } = workspace.drafts.read(named ? file : workspace.checkout.confine(file));
      if (text.length > LONG_TEXT) onProgress(`Reading ${file}: ${text.length >> 20} MiB`);
      return plainFiles([file], workspace, { wasNamed: named });
    },
    skip: (error, origin) =>
      skippedText(file, error, origin ? workspace.drafts.read(file).text : textOfUnreadable(error)),
  };
}

/** A file that does not exist holds nothing. */
function textOfUnreadable(error: UsageError): string | undefined {
  return error instanceof UnreadableFile && error.isAbsent ? "" : undefined;
}

interface KustomizationRoot extends Root {
  readonly open: () => Kustomization;
}

export function kustomizationRoot(file: string, workspace: Workspace): KustomizationRoot {
  let opened: Kustomization | undefined;
  return {
    file,
    isKustomization: true,
    open: () => (opened ??= new Kustomization(workspace.checkout.confine(file), workspace)),
    skip(error) {
      const placed = error instanceof FileError ? error : new FileError({ file, line: 1 }, error.message);
      const text = opened?.isComplete ? textOfInputs(opened, workspace.drafts) : undefined;
      return skippedText(file, placed, text, error instanceof Unavailable ? "unavailable" : "broken");
    },
  };
}

function textOfInputs({ files }: Kustomization, drafts: Drafts): string | undefined {
  return orNothing(() => files.map((file) => drafts.read(file).text).join("\n"));
}

/** Whether it may hold a Flux Kustomization or an Application. */
export function declaresFolders(root: KustomizationRoot, drafts: Drafts): boolean {
  const text = orNothing(() => textOfInputs(root.open(), drafts));
  return /kustomize\.toolkit\.fluxcd\.io\/v|\bkind"?: *"?Application\b/.test(text ?? "");
}

/** A file that is not parsed. Its text is read only to tell whether it may hold an autoscaler. */
export function unparsed(file: string, { drafts, checkout }: Workspace): Skipped {
  try {
    const error = new FileError({ file, line: 1 }, `it may hold an autoscaler. ${renderFirst(file)}`);
    return skippedText(file, error, drafts.read(checkout.confine(file)).text, "template");
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return skippedText(file, error, textOfUnreadable(error));
  }
}
