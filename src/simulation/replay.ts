// Simulates an HPA and its identical pods. It tracks counts instead of pods, and so runs a week in a few milliseconds.
import { featuresOf } from "../autoscaling/controller.ts";
import { proposeForAlikePods } from "../autoscaling/proposal.ts";
import { EMPTY_MEMORY, enforceBounds, moveTowards, stabilize, windowsOf } from "../autoscaling/sync.ts";
import { isWithinTolerance, type Tolerance, toleranceOf } from "../autoscaling/tolerance.ts";
import { remembered } from "../common/remembered.ts";
import { Activator } from "./activator.ts";
import { Backlog } from "./backlog.ts";
import type { Replay, ReplayedMetric, Run, Stretch } from "./model.ts";
import { OrderedStarts } from "./ordered-starts.ts";
import { endOfRest, type RestingRange, restingRange } from "./rest.ts";
import { SlidingMax, SlidingMin } from "./sliding-min.ts";

export function emptyRun({ stretches, queue }: Replay): Run {
  const length = stretches.at(-1)?.to ?? 0;
  return {
    replicas: new Int32Array(length),
    ready: new Int32Array(length),
    waiting: queue && new Float64Array(length),
  };
}

/**
 * Pass the `run` of an earlier call with the same stretches to reuse its arrays, which saves a search most of its
 * allocations.
 */
export function replay(input: Replay, run = emptyRun(input)): Run {
  for (const stretch of input.stretches) {
    const loop = new Loop(input, stretch);
    for (let sync = stretch.from; sync < stretch.to;) {
      loop.step(sync, run);
      sync = loop.skipRest(sync + 1, stretch.to, run);
    }
  }
  return run;
}

class Loop {
  /** These two are public so that the loop can be passed as the context of a proposal. */
  asked: number;
  readonly tolerance: Tolerance;
  /** Fewer than were asked for, where some wait for their turn. */
  #started: number;
  #ready: number;
  /** The Ready pods whose CPU sample counts. */
  #counted = 0;
  /** Those of them that still burn CPU to warm up. */
  #burning = 0;
  #memory = EMPTY_MEMORY;
  readonly #input: Replay;
  // The newest pods are removed first, so the minimum of the replicas over a window is the number of pods at least that
  // old.
  readonly #readyPods: SlidingMin;
  readonly #countedPods: SlidingMin;
  readonly #warmPods?: SlidingMin;
  /** A pod that a sync is the first to find Ready has worked for this share of the time since the one before. */
  readonly #earlyShare: number;
  /** The proposals in the scale-up window, and in the scale-down window. */
  readonly #lows: SlidingMin;
  readonly #highs: SlidingMax;
  readonly #orderedStarts?: OrderedStarts;
  readonly #backlog?: Backlog;
  readonly #activator?: Activator;
  /** Cached by the number of pods. Absent if a queue or a schedule can also change that number. */
  readonly #restingRanges?: Map<number, readonly RestingRange[]>;

  constructor(input: Replay, stretch: Stretch) {
    const { settings, serverMinor, limits, startupMs, sampleWindowMs, burn, activation } = input;
    const syncsIn = (ms: number): number => Math.ceil(ms / settings.syncPeriodMs);
    const { upMs, downMs } = windowsOf(limits, settings);
    this.asked = this.#started = stretch.replicas;
    this.tolerance = toleranceOf(limits, settings, featuresOf(serverMinor));
    this.#input = input;
    this.#readyPods = new SlidingMin(syncsIn(startupMs));
    this.#ready = this.#readyPods.push(this.asked);
    this.#earlyShare = syncsIn(startupMs) - startupMs / settings.syncPeriodMs;
    this.#countedPods = new SlidingMin(syncsIn(startupMs + sampleWindowMs));
    this.#warmPods = burn && new SlidingMin(syncsIn(startupMs + burn.ms));
    if (burn && stretch.isRolledOut) {
      // They were created one start-up ago, and none is older.
      this.#warmPods?.push(0);
      for (let sync = 1; sync < syncsIn(startupMs); sync++) this.#warmPods?.push(this.asked);
    }
    this.#lows = new SlidingMin(syncsIn(upMs));
    this.#highs = new SlidingMax(syncsIn(downMs));
    if (input.startsInTurn)
      this.#orderedStarts = new OrderedStarts(this.asked, startupMs, syncsIn(startupMs) * settings.syncPeriodMs);
    this.#backlog = input.queue && new Backlog(input, input.queue, stretch.backlog ?? 0);
    this.#activator = activation && new Activator(activation, limits.min, stretch.from * settings.syncPeriodMs);
    this.#restingRanges = input.queue || input.scheduled ? undefined : new Map();
    // At its first sync the controller also records the present count as a proposal.
    if (upMs > 0) this.#lows.include(this.asked);
    if (downMs > 0) this.#highs.include(this.asked);
  }

  step(sync: number, run: Run): void {
    const { settings, startupMs, scheduled } = this.#input;
    this.#counted = this.#countedPods.push(this.#started);
    if (this.#warmPods) this.#burning = Math.max(0, this.#counted - this.#warmPods.push(this.#started));
    if (this.#activator && this.#backlog) {
      const now = sync * settings.syncPeriodMs;
      this.asked = this.#activator.poll(now, this.asked, this.#backlog.length(this.#ready), scheduled?.[sync] ?? 0);
    }
    this.#scale(sync);
    const ready = startupMs === 0 ? this.asked : Math.min(this.#ready, this.asked);
    run.replicas[sync] = this.asked;
    run.ready[sync] = ready;
    this.#started = this.#orderedStarts?.started(sync * settings.syncPeriodMs, this.asked) ?? this.asked;
    this.#ready = this.#readyPods.push(this.#started);
    if (this.#backlog && run.waiting) {
      run.waiting[sync] = this.#backlog.waiting(ready);
      this.#backlog.advance(sync, ready + this.#earlyShare * (this.#ready - ready));
    }
  }

  /**
   * Most syncs change nothing. This fills in the unchanged ones starting at `from`, and returns the first that may
   * change something.
   */
  skipRest(from: number, to: number, run: Run): number {
    const { asked } = this;
    if (!this.#restingRanges || !this.#isAtRest()) return from;
    const ranges = remembered(this.#restingRanges, asked, () =>
      this.#input.metrics.map((metric) =>
        restingRange(metric, asked, (load) => this.#withinBounds(this.#proposalOf(metric, load))),
      ),
    );
    const end = endOfRest(ranges, from, to);
    run.replicas.fill(asked, from, end);
    run.ready.fill(asked, from, end);
    return end;
  }

  /** Whether every window holds only the present count, so that proposing it again leaves no trace. */
  #isAtRest(): boolean {
    const { asked } = this;
    return (
      this.#highs.restsAt(asked) &&
      this.#lows.restsAt(asked) &&
      this.#readyPods.restsAt(asked) &&
      this.#countedPods.restsAt(asked) &&
      this.#warmPods?.restsAt(asked) !== false &&
      asked >= this.#input.limits.min
    );
  }

  /** One sync of the HPA controller. */
  #scale(sync: number): void {
    const { limits, settings } = this.#input;
    const { min, max } = limits;
    const { asked } = this;
    if (asked === 0 && min > 0) {
      // The HPA is off and proposes nothing, while time passes in its windows.
      this.#lows.push(max);
      this.#highs.push(0);
      return;
    }
    const proposal = asked >= min && asked <= max ? this.#proposal(sync) : asked;
    const stable = Math.max(min, stabilize(limits, asked, this.#lows.push(proposal), this.#highs.push(proposal)));
    if (stable === asked && asked <= max) return;
    const state = { now: sync * settings.syncPeriodMs, settings, asked, memory: this.#memory };
    ({ replicas: this.asked, memory: this.#memory } =
      enforceBounds(limits, state) ?? moveTowards(limits, state, stable));
  }

  #proposal(sync: number): number {
    const { metrics, scheduled } = this.#input;
    let proposal = scheduled?.[sync] ?? 0;
    // This is the innermost loop, where an iterator is slow.
    for (let index = 0, metric = metrics[0]; metric; metric = metrics[++index]) {
      proposal = Math.max(proposal, this.#proposalOf(metric, metric.load[sync] ?? 0));
    }
    return this.#withinBounds(proposal);
  }

  /** The controller applies the bounds last, with the same result. */
  #withinBounds(proposal: number): number {
    const { min, max } = this.#input.limits;
    return Math.min(max, Math.max(min, proposal));
  }

  /** A metric of the pods fails while there are none to measure, and that holds the count. */
  #proposalOf(metric: ReplayedMetric, load: number): number {
    const { asked } = this;
    const { response, cpu, target } = metric;
    if (response === "backlog") return this.#proposalOfBacklog(target);
    if (response === "perPod") return asked === 0 ? asked : proposeForAlikePods(metric, load, asked, this);
    if (!cpu) return asked === 0 ? Math.ceil(load / target) : proposeForAlikePods(metric, load / asked, asked, this);
    if (this.#counted === 0) return asked;
    const total = cpu.perMessage === undefined ? load : cpu.perMessage * (this.#backlog?.throughput ?? 0);
    return proposeForAlikePods(metric, this.#meanCpu(cpu, total / this.#ready), this.#counted, this);
  }

  /** The mean CPU usage of the pods whose sample counts. */
  #meanCpu({ limit, seesBurn }: NonNullable<ReplayedMetric["cpu"]>, share: number): number {
    const { burn, mostCpuMilli = Infinity } = this.#input;
    const warm = Math.min(limit, mostCpuMilli, share);
    if (!burn || !seesBurn || this.#burning === 0) return warm;
    return warm + ((Math.min(limit, warm + burn.extraMilli) - warm) * this.#burning) / this.#counted;
  }

  #proposalOfBacklog(target: number): number {
    const { asked } = this;
    const multiple = (this.#backlog?.reading(this.#ready, target) ?? 0) / target;
    if (asked === 0) return Math.ceil(multiple);
    if (this.#input.queue?.hasValueTarget) {
      return isWithinTolerance(this.tolerance, multiple) ? asked : Math.ceil(multiple * this.#ready);
    }
    return isWithinTolerance(this.tolerance, multiple / asked) ? asked : Math.ceil(multiple);
  }
}
