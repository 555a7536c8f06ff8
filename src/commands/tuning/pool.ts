// Threads that tune one HPA each at a time. They run the program's own file, which then calls `serveTuning`.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parentPort, Worker } from "node:worker_threads";
import PQueue from "p-queue";
import { tune, type Tuning } from "../../tuning/tune.ts";
import { cpuQuota } from "./cpu-quota.ts";

type Task = Parameters<typeof tune>;

/** What a run takes before its first thread, and what each thread adds. */
const MEMORY = { mainBytes: 320 * 2 ** 20, threadBytes: 96 * 2 ** 20 };
/** A trial's garbage dies at once, so a larger young generation would only take memory. */
const THREAD_HEAP = { maxYoungGenerationSizeMb: 4 };
/** More would only wait for the histories. */
const MOST_THREADS = 6;

/** By default within the CPU quota and the memory limit of the process. Node gives a limit of zero for none. */
export function threadsFor(
  hpas: number,
  cpus = Math.min(availableParallelism(), cpuQuota()),
  bytes = process.constrainedMemory(),
): number {
  const fitting = Math.floor(((bytes || Infinity) - MEMORY.mainBytes) / MEMORY.threadBytes);
  return Math.max(1, Math.min(hpas, cpus, fitting, MOST_THREADS));
}

export class TuningPool {
  readonly #workers: readonly Worker[];
  readonly #idle: Worker[];
  readonly #queue: PQueue;

  constructor(size: number) {
    this.#workers = Array.from(
      { length: size },
      () => new Worker(new URL(import.meta.url), { resourceLimits: THREAD_HEAP }),
    );
    this.#idle = [...this.#workers];
    this.#queue = new PQueue({ concurrency: size });
  }

  tune(...task: Task): Promise<Tuning> {
    return this.#queue.add(async () => {
      const worker = this.#idle.pop();
      if (!worker) throw new Error("a tuning thread has failed");
      worker.postMessage(task);
      const [tuning] = (await once(worker, "message")) as [Tuning];
      this.#idle.push(worker);
      return tuning;
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#workers.map((worker) => worker.terminate()));
  }
}

export function serveTuning(): void {
  parentPort?.on("message", (task: Task) => parentPort?.postMessage(tune(...task)));
}
