// Runs the user's helm, kustomize or kubectl.
import { execFile, type ExecFileException } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { UsageError } from "../common/errors.ts";
import { plainText } from "../common/plain-text.ts";
import { withCleanUp } from "../disk/signals.ts";
import { Unplaceable } from "./edit/unplaceable.ts";

const DEADLINE_SECONDS = 60;
const OUTPUT_LIMIT_MIB = 100;

/** The program ran, and refused its input. */
export class RenderFailed extends Unplaceable {}

export class ProgramMissing extends UsageError {}

/** The output of the first of these commands whose program is installed. No shell sees the words. */
export async function outputOf(
  ...commands: readonly (readonly [program: string, ...args: string[]])[]
): Promise<string> {
  for (const [program, ...args] of commands) {
    try {
      const limits = { timeout: DEADLINE_SECONDS * 1000, maxBuffer: OUTPUT_LIMIT_MIB * 2 ** 20 };
      return (await promisify(execFile)(program, args, { ...limits, killSignal: "SIGKILL" })).stdout;
    } catch (error) {
      const { code, killed, stderr = "" } = error as ExecFileException;
      if (code === "ENOENT") continue;
      if (typeof code === "string") throw new UsageError(`cannot run ${program}: ${code}`);
      if (killed) throw new UsageError(`${program} gave no answer in ${DEADLINE_SECONDS}s. Try it by hand.`);
      // Warnings come first.
      throw new RenderFailed(
        `${program} fails: ${plainText(stderr.slice(Math.max(0, stderr.search(/^error:/im))), 500)}`,
      );
    }
  }
  const names = commands.map(([program]) => program).join(" or ");
  throw new ProgramMissing(`this needs ${names}, which is not on the PATH. Install it.`);
}

/** Lends a private folder, for files that a program must see before they are written, if they ever are. */
export async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  // It is made synchronously, so that no signal comes between that and the clean-up's knowing of it.
  let folder: string | undefined;
  return withCleanUp(
    () => use((folder = realpathSync(mkdtempSync(join(tmpdir(), "hpa-health-"))))),
    () => folder !== undefined && rmSync(folder, { recursive: true, force: true, maxRetries: 3 }),
  );
}
