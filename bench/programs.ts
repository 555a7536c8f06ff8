// Starts the programs under measurement, on the Node that the image ships, and watches them from outside.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEnv } from "node:util";
import { ROOT } from "../e2e/harness/control-plane.ts";
import { eventually } from "../e2e/harness/eventually.ts";
import { BUNDLE, Operator } from "../e2e/harness/operator.ts";
import { KINDS } from "../src/cluster/kinds.ts";
import { apiPathOf } from "../src/kube/resource.ts";
import { WATCHED_KINDS } from "../src/operator/watches.ts";
import type { Site } from "./site.ts";

export const NODE = process.env.BENCH_NODE ?? join(ROOT, ".tools", "node-24", "bin", "node");
export const PATIENTLY = { timeoutMs: 600_000, intervalMs: 25 };

/** The heap that Node 24 takes under the chart's memory limit of 512Mi. The collector's log shows how full it gets. */
export const HEAP = { limitMiB: 259, flags: ["--max-old-space-size=256", "--max-semi-space-size=1"] };
const LOG_COLLECTIONS = ["--trace-gc", "--trace-gc-ignore-scavenger"];

export const IMAGE_ENV = parseEnv(
  readFileSync(join(ROOT, "Dockerfile"), "utf8")
    .match(/(?<=^ENV ).*/gm)!
    .join("\n"),
);

const LIST_PATHS = WATCHED_KINDS.map((kind) => apiPathOf(KINDS[kind]));
const CLOCK_TICKS_PER_SECOND = 100;

export const secondsSince = (start: number) => (performance.now() - start) / 1000;

export async function timed(site: Site, args: string[]) {
  const start = performance.now();
  return { ...(await site.sandbox.run(NODE, args)), seconds: secondsSince(start) };
}

export async function baseline(site: Site, name: "bare-list" | "stock-informer") {
  const script = join(ROOT, "bench", "baselines", `${name}.mjs`);
  const { stdout, stderr, seconds } = await timed(site, [script, site.kubeconfig, ...LIST_PATHS]);
  assert(stdout, `${name} printed nothing:\n${stderr}`);
  const { peakKiB, objects, failure } = JSON.parse(stdout);
  assert(failure || objects > site.serials.flat().length, `${name} saw only ${objects} objects`);
  return { seconds, peakMiB: peakKiB / 1024, failure: failure as string | undefined };
}

export function cpuSecondsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND;
}

/** The built program, with the arguments and the heap of the shipped Deployment, and one label to copy. */
export class MeasuredOperator extends Operator {
  readonly startedAt = performance.now();

  constructor(
    readonly site: Site,
    args: string[] = [],
  ) {
    const run = [BUNDLE, "run", "--leader-elect", `--kubeconfig=${site.kubeconfig}`, "--listen=127.0.0.1:0"];
    const copying = "--copy-label=app.kubernetes.io/part-of";
    super(site.sandbox.spawn(NODE, [...HEAP.flags, ...LOG_COLLECTIONS, ...run, copying, ...args], { env: IMAGE_ENV }));
  }

  peakMiB = () => this.memory("VmHWM");
  rssMiB = () => this.memory("VmRSS");

  /** The heap is fullest just before a full collection. */
  fullestHeap() {
    const before = [...this.output.matchAll(/Mark-Compact.*? ([\d.]+) \([\d.]+\) ->/g)].map(([, used]) => Number(used));
    assert(before.length > 0, "no collection was logged");
    return Math.max(...before) / HEAP.limitMiB;
  }

  cpuSeconds = () => cpuSecondsOf(this.pid);

  timesLogged = (message: string) => this.output.split(message).length - 1;

  /** Seconds from the start until every HPA has a verdict in the gauges. */
  async allDiagnosed() {
    const { length } = this.site.workloads;
    await eventually(() => assert(this.timesLogged("caches are current") > 0, this.output), PATIENTLY);
    return eventually(
      async () => {
        assert((await this.own("reconciles_total")) >= length);
        const seconds = secondsSince(this.startedAt);
        assert.equal(await this.countInState("\\w+"), length);
        return seconds;
        // Each look begins a scrape, which takes the operator's time.
      },
      { ...PATIENTLY, intervalMs: Math.max(25, length / 50) },
    );
  }

  async allWritten() {
    const waiting = async () => (await this.own("queue_depth")) + (await this.own("write_queue_depth"));
    await eventually(async () => {
      const writes = await this.site.writes();
      await sleep(1000);
      assert.deepEqual([await waiting(), await this.site.writes()], [0, writes]);
    }, PATIENTLY);
  }

  async countInState(state: string) {
    const text = await (await fetch(`${this.url}/metrics`)).text();
    return text.match(new RegExp(`^hpa_health_state\\{.*state="${state}"`, "gm"))?.length ?? 0;
  }

  /** One of the operator's metrics about itself. They come first, so the rest of the scrape is not waited for. */
  async own(name: string) {
    let text = "";
    for await (const chunk of await this.open("/metrics")) {
      const value = new RegExp(`^hpa_health_${name} (\\S+)\\n`, "m").exec((text += chunk))?.[1];
      if (value) return Number(value);
    }
    throw new Error(`no metric ${name}`);
  }

  /** Milliseconds until the last byte. */
  async timeOf(path: string) {
    const start = performance.now();
    const response = await this.open(path);
    await new Promise((resolve) => response.on("end", resolve).resume());
    return performance.now() - start;
  }

  private address?: string;

  private open(path: string) {
    this.address ??= this.url;
    return new Promise<IncomingMessage>((resolve, reject) => get(this.address + path, resolve).on("error", reject));
  }

  private memory(field: string) {
    const status = readFileSync(`/proc/${this.pid}/status`, "utf8");
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)![1]) / 1024;
  }
}

/** For `node --import`: has the program print what it has used, as the last line of its standard error. */
export const PRINT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

export function usageIn(stderr: string) {
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split("\n").at(-1)!);
  return { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMiB: maxRSS / 1024 };
}
