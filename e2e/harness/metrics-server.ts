// The samples that metrics-server would hold. It scrapes once in a sync, and what it then gets is already old.
import assert from "node:assert/strict";
import { parseMilli } from "../../src/common/quantity.ts";
import { randomFrom } from "../../test/simulation/random.ts";
import type { KubeObject } from "./api.ts";
import { eventually } from "./eventually.ts";
import { isReady, type Kubelet } from "./kubelet.ts";
import type { Load } from "./load.ts";
import type { Pace } from "./pace.ts";
import { conditionOf, containerStatusesOf, runningContainers } from "./pod-status.ts";

/**
 * - `ragged`: as in a real cluster. Each pod's window begins at a time of its own, and CPU is the mean over it. So a step
 *   in the load reaches the controller in parts, and the sizes on the way differ from run to run.
 * - `aligned`: as late, and with windows of different lengths. But they begin together and show the usage of that
 *   moment, so a step arrives whole and a test can name each size.
 * - `instant`: the usage at the time of the request, for tests that give a model the very numbers that the controller got.
 */
export type Sampling = "ragged" | "aligned" | "instant";

/** In a real cluster's seconds. */
const TICK_SECONDS = 5;
const TICKS_PER_SCRAPE = 3;
const ALIGNED_TICKS = 4;
const TICKS_KEPT = 12;

interface Reading {
  cpu: number;
  isThrottled: boolean;
  memory: number;
  /** A restart resets the counters. */
  restarts: number;
}

/** What a pod's running containers used at one time, by name. */
interface Point {
  at: number;
  ready: boolean;
  containers: Map<string, Reading>;
}

interface Tracked {
  /** One for each tick since it last had none, oldest first. */
  points: Point[];
  sample?: KubeObject;
}

function pointOf(pod: KubeObject, pods: KubeObject[], load: Load, at: number): Point | undefined {
  const usage = pod.status.phase === "Running" ? load(pod, pods) : undefined;
  if (!usage) return undefined;
  const statuses = containerStatusesOf(pod);
  const containers = runningContainers(pod).flatMap(({ name, resources }): [string, Reading][] => {
    const status = statuses.find((one) => one.name === name);
    if (status && !status.state.running) return [];
    const { cpu = 0, memory = 1 } = usage[name] ?? {};
    const limit = Number(parseMilli((status?.resources ?? resources)?.limits?.cpu ?? "") ?? Infinity);
    return [
      [name, { cpu: Math.min(cpu, limit), isThrottled: cpu >= limit, memory, restarts: status?.restartCount ?? 0 }],
    ];
  });
  return containers.length > 0 ? { at, ready: isReady(pod), containers: new Map(containers) } : undefined;
}

function sampleOf({ metadata }: KubeObject, readings: Map<string, Reading>, at: number, windowMs: number): KubeObject {
  const { namespace, name, labels } = metadata;
  const containers = [...readings].map(([container, { cpu, memory }]) => ({
    name: container,
    usage: { cpu: cpu === 0 ? "0" : `${Math.round(cpu * 1e6)}n`, memory: `${Math.round(memory * 1024)}Ki` },
  }));
  const window = `${Math.round(windowMs) / 1000}s`;
  return { metadata: { namespace, name, labels }, timestamp: new Date(at).toISOString(), window, containers };
}

/** A pod's Ready condition is dated before it is seen here. Usage from that gap must not pass for a Ready pod's. */
function startOf(pod: KubeObject, { at, ready }: Point): number {
  if (ready || !isReady(pod)) return at;
  return Math.min(at, Date.parse(conditionOf(pod, "Ready")!.lastTransitionTime) - 1);
}

export class MetricsServer {
  private readonly loads = new Map<string, { load: Load; sampling: Sampling }>();
  /** By the pod's UID. */
  private tracked = new Map<string, Tracked>();
  private ticks = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly kubelet: Kubelet,
    private readonly pace: Pace,
  ) {}

  start() {
    this.timer = setInterval(() => this.tick(), this.pace(TICK_SECONDS)).unref();
  }

  stop() {
    clearInterval(this.timer);
  }

  setLoad(namespace: string, load: Load, sampling: Sampling) {
    this.loads.set(namespace, { load, sampling });
  }

  /** It keeps its samples in memory, so a restart loses them. */
  forget() {
    this.tracked = new Map([...this.tracked.keys()].map((uid) => [uid, { points: [] }]));
  }

  /** Of these pods of the namespace. */
  samples(namespace: string, selected: KubeObject[]): KubeObject[] {
    const { load, sampling } = this.loads.get(namespace) ?? {};
    if (sampling !== "instant") return selected.flatMap(({ metadata }) => this.tracked.get(metadata.uid)?.sample ?? []);
    const pods = this.kubelet.pods(namespace);
    return selected.flatMap((pod) => {
      const point = pointOf(pod, pods, load!, Date.now());
      // A new pod counts only after one window.
      return point ? sampleOf(pod, point.containers, point.at, 1000) : [];
    });
  }

  /** Returns once the samples show nothing of what was before the call. */
  async catchUp(namespace: string) {
    const { sampling } = this.loads.get(namespace) ?? {};
    if (sampling === "instant") return;
    const enough = this.ticks + 1 + (sampling === "ragged" ? TICKS_KEPT : ALIGNED_TICKS);
    await eventually(() => assert(this.ticks - (this.ticks % TICKS_PER_SCRAPE) >= enough));
  }

  private tick() {
    const now = Date.now();
    const isScrape = ++this.ticks % TICKS_PER_SCRAPE === 0;
    const tracked = new Map<string, Tracked>();
    for (const [namespace, { load, sampling }] of this.loads) {
      const pods = sampling === "instant" ? [] : this.kubelet.pods(namespace);
      for (const pod of pods) {
        const before = this.tracked.get(pod.metadata.uid);
        const point = this.kubelet.answersFor(pod) ? pointOf(pod, pods, load, now) : undefined;
        const points = point ? [...(before?.points ?? this.pastOf(pod, point)), point].slice(-TICKS_KEPT) : [];
        const sample = isScrape ? this.scrape(pod, points, sampling) : before?.sample;
        if (point || before) tracked.set(pod.metadata.uid, { points, sample });
      }
    }
    this.tracked = tracked;
  }

  /** A pod that was back-dated has always used what it uses when it is first seen. */
  private pastOf(pod: KubeObject, point: Point): Point[] {
    const tickMs = this.pace(TICK_SECONDS);
    if (point.at - Date.parse(pod.status.startTime) < 60_000) return [];
    return Array.from({ length: TICKS_KEPT }, (_, nth) => ({ ...point, at: point.at - (TICKS_KEPT - nth) * tickMs }));
  }

  private scrape(pod: KubeObject, points: Point[], sampling: Sampling): KubeObject | undefined {
    const { between, integer } = randomFrom(`${pod.metadata.name} ${this.ticks}`);
    const isRagged = sampling === "ragged";
    // From 10 to 29 seconds, and 16 in the median. An aligned one must end before its scrape.
    const windowSeconds = isRagged ? 10 + 19 * between(0, 1) ** 1.65 : between(10, ALIGNED_TICKS * TICK_SECONDS);
    const windowTicks = isRagged ? Math.ceil(windowSeconds / TICK_SECONDS) : ALIGNED_TICKS;
    const last = points.length - 1 - (isRagged ? integer(0, 4) : 0);
    if (last - windowTicks < 0) return undefined;
    const window = points.slice(last - windowTicks, last + 1);

    const readings = new Map<string, Reading>();
    for (const [name, { restarts }] of window.at(-1)!.containers) {
      const run = window
        .flatMap(({ containers }) => containers.get(name) ?? [])
        .filter((one) => one.restarts === restarts);
      // A container that is down is left out. One that is too new for a rate takes its pod's whole sample with it.
      if (run.length < window.length) return undefined;
      const shown = isRagged ? run.slice(1) : run.slice(0, 1);
      const mean = shown.reduce((sum, { cpu }) => sum + cpu, 0) / shown.length;
      const noise = shown.every(({ isThrottled }) => isThrottled) ? between(0.96, 1.02) : 1;
      readings.set(name, { ...shown.at(-1)!, cpu: mean * noise });
    }
    const windowMs = this.pace(windowSeconds);
    return sampleOf(pod, readings, isRagged ? window.at(-1)!.at : startOf(pod, window[0]!) + windowMs, windowMs);
  }
}
