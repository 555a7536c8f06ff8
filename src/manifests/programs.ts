// Runs the user's helm, kustomize or kubectl, on copies of the files in a private folder.
import { execFile, type ExecFileException } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import PQueue from "p-queue";
import { UsageError } from "../common/errors.ts";
import { plainText } from "../common/plain-text.ts";
import { withCleanUp } from "../disk/signals.ts";
import { Unavailable } from "./unavailable.ts";

/** Kustomize's time grows with the square of the objects. An overlay of 1,000 apps with patches can take over a minute. */
const DEADLINE_SECONDS = 300;
const OUTPUT_LIMIT_MIB = 100;

/** One more than the cores, so that they stay busy while we parse what a program printed. */
export const PROGRAMS_AT_ONCE = availableParallelism() + 1;

export interface RenderOptions {
  /** Whether helm and kustomize may fetch the charts and bases that the files name. */
  readonly pull?: boolean;
  readonly apiVersions?: readonly string[];
  readonly kubeVersion?: string;
}

/** The program ran, and refused its input. */
export class RenderFailed extends UsageError {}

export class ProgramMissing extends Unavailable {}

/** It ran out of time or was killed, which does not show that its input is wrong. */
export class ProgramStopped extends Unavailable {}

type Command = readonly [program: string, ...args: string[]];

export class Programs {
  readonly options: RenderOptions;
  readonly #queue = new PQueue({ concurrency: PROGRAMS_AT_ONCE });
  readonly #results = new Map<string, Promise<string>>();
  #scratch?: string;
  #folders = 0;

  private constructor(options: RenderOptions) {
    this.options = options;
  }

  /** The private folder is removed afterwards, also where a signal ends the process. */
  static async using<T>(options: RenderOptions, use: (programs: Programs) => Promise<T>): Promise<T> {
    const programs = new Programs(options);
    return withCleanUp(
      () => use(programs),
      () => programs.#scratch && rmSync(programs.#scratch, { recursive: true, force: true, maxRetries: 3 }),
    );
  }

  /** A new folder with these files. Nothing is made before the first, so plain files can be read on a read-only disk. */
  folderWith(files: Iterable<readonly [path: string, content: string | Buffer]>): string {
    this.#scratch ??= realpathSync(mkdtempSync(join(tmpdir(), "hpa-health-")));
    const folder = join(this.#scratch, String(this.#folders++));
    mkdirSync(folder);
    for (const [path, content] of files) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    return folder;
  }

  /** Does the work once for all callers with an equal key. */
  once(key: unknown, work: () => Promise<string>): Promise<string> {
    const text = JSON.stringify(key);
    const result = this.#results.get(text) ?? work();
    this.#results.set(text, result);
    return result;
  }

  /** The output of the first of these commands whose program is installed. No shell sees the words. */
  async outputOf(...commands: readonly Command[]): Promise<string> {
    for (const command of commands) {
      const output = await this.#queue.add(() => this.#run(command));
      if (output !== undefined) return output;
    }
    const names = commands.map(([program]) => program).join(" or ");
    throw new ProgramMissing(`this needs ${names}, which is not on the PATH. Install it.`);
  }

  async #run([program, ...args]: Command): Promise<string | undefined> {
    // Kustomize fetches with git, which would also clone a folder of this machine.
    const env = { ...process.env, GIT_ALLOW_PROTOCOL: this.options.pull ? "https:http:ssh:git" : "none" };
    const limits = { timeout: DEADLINE_SECONDS * 1000, maxBuffer: OUTPUT_LIMIT_MIB * 2 ** 20 };
    try {
      return (await promisify(execFile)(program, args, { ...limits, env, killSignal: "SIGKILL" })).stdout;
    } catch (error) {
      const { code, killed, signal, stderr = "" } = error as ExecFileException;
      if (code === "ENOENT") return undefined;
      if (typeof code === "string") throw new Unavailable(`cannot run ${program}: ${code}.`);
      if (killed) throw new ProgramStopped(`${program} did not finish within ${DEADLINE_SECONDS}s. Try it by hand.`);
      if (signal) throw new ProgramStopped(`${program} was killed by ${signal}. See whether it ran out of memory.`);
      // Warnings come first, and the paths of our copies would mean nothing to the user.
      const message = stderr.slice(Math.max(0, stderr.search(/^error:/im))).split(this.#scratch ?? "\0");
      const words = message.map((part, index) => (index > 0 ? part.replace(/^[/\\]\d+/, "") : part)).join("");
      throw new RenderFailed(`${program} fails: ${plainText(words, 500)}`);
    }
  }
}
