// A service that lives through weeks, pod by pod, with habits that the product is not told of. Of the product it takes
// only the controller's windows and rate limits, which are held against the real controller elsewhere.
import { DEFAULT_CONTROLLER_SETTINGS } from "../../src/autoscaling/controller.ts";
import { decide, enforceBounds, firstMemory } from "../../src/autoscaling/sync.ts";
import { DAY, MINUTE } from "./loads.ts";

export const CONTROLLER = { ...DEFAULT_CONTROLLER_SETTINGS, syncPeriodMs: MINUTE };
export const WEEK = (7 * DAY) / MINUTE;
const WATCHED_MINUTES = 15;
/** On Tuesday and Thursday mornings, in minutes of the week. */
const RELEASES = [1.4, 3.4].map((day) => Math.round(day * 1440));

export interface Habits {
  /** In millicores, for each minute. */
  demand: (minute: number) => number;
  threads: number;
  /** The requests a second that one core serves, where the HPA scales on those. */
  rpsPerCore?: number;
  burn?: { milli: number; minutes: number };
  memoryMib: (milli: number) => number;
  memoryLimitMib: number;
}

export interface Settings {
  min: number;
  max: number;
  /** A percentage of the request, or requests a second. */
  target: number;
  behavior?: any;
  cpu: number;
  memoryMib: number;
}

interface Pod {
  readyAt: number;
  cpu: number;
  release: number;
  start?: { readyAt: number; stepMs: number; cpu: number[]; cpuOfOlderPods: number[] };
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const onTarget = ({ rpsPerCore }: Habits, { target, cpu }: Settings) =>
  rpsPerCore ? (1000 * target) / rpsPerCore : (cpu * target) / 100;

export class Lived {
  /** What a Prometheus would have, for each minute. */
  readonly recorded = { replicas: [], ready: [], cpu: [], rps: [], memoryBytes: [] } as Record<string, number[]>;
  readonly podStarts: NonNullable<Pod["start"]>[] = [];
  readonly oomKills: number[] = [];
  readonly changes: { minute: number; settings: Settings }[] = [];
  readonly #habits: Habits;
  #pods: Pod[];
  #asked: number;
  #release = 0;
  #releasedAt = -Infinity;
  #memory;

  constructor(habits: Habits, settings: Settings) {
    this.#habits = habits;
    const needed = Math.ceil(habits.demand(0) / onTarget(habits, settings));
    this.#asked = Math.min(settings.max, Math.max(settings.min, needed));
    this.#pods = Array.from({ length: this.#asked }, () => ({ readyAt: -Infinity, cpu: settings.cpu, release: 0 }));
    this.#memory = firstMemory(0, this.#asked);
    this.changes.push({ minute: 0, settings });
  }

  get now() {
    return this.recorded.ready!.length;
  }

  get settings() {
    return this.changes.at(-1)!.settings;
  }

  apply(settings: Settings) {
    if (settings.cpu !== this.settings.cpu || settings.memoryMib !== this.settings.memoryMib) this.#rollOut();
    this.changes.push({ minute: this.now, settings });
  }

  /** What its users and its owners went through. The depth is the most demand on a pod, over what it can serve. */
  liveWeek() {
    const week = { overloadedMinutes: 0, depth: 0, kills: 0, rolloutsToMax: 0, meanCores: 0 };
    for (let minute = 0; minute < WEEK; minute++) {
      if (RELEASES.includes(minute)) this.#rollOut();
      const before = this.#asked;
      const { depth, isKilled, neededPods } = this.#liveMinute();
      week.overloadedMinutes += Number(depth > 1);
      week.depth = Math.max(week.depth, depth);
      week.kills += Number(isKilled);
      week.meanCores += sum(this.#pods.map(({ cpu }) => cpu)) / 1000 / WEEK;
      const { max } = this.settings;
      if (this.now - this.#releasedAt < 30 && before < max && this.#asked === max && neededPods < max / 2)
        week.rolloutsToMax++;
    }
    return week;
  }

  #rollOut() {
    this.#release++;
    this.#releasedAt = this.now;
  }

  #liveMinute() {
    const { demand, threads, rpsPerCore, burn, memoryMib, memoryLimitMib } = this.#habits;
    const { now, settings, recorded } = this;
    const ready = this.#pods.filter(({ readyAt }) => readyAt <= now);
    const share = demand(now) / ready.length;
    const used = ready.map(
      ({ readyAt }) => Math.min(1000 * threads, share) + (burn && now - readyAt < burn.minutes ? burn.milli : 0),
    );
    const rps = (demand(now) / 1000) * (rpsPerCore ?? 0);
    const isKilled = memoryMib(share) > memoryLimitMib;
    if (isKilled) this.oomKills.push(now);
    this.#watchStarts(ready, used);

    const requested = sum(ready.map(({ cpu }) => cpu));
    const ratio = (rpsPerCore ? rps / ready.length : Math.floor((100 * sum(used)) / requested)) / settings.target;
    this.#scale(ratio, ready.length);
    recorded.replicas!.push(this.#asked);
    recorded.ready!.push(ready.length);
    recorded.cpu!.push(sum(used));
    recorded.rps!.push(1000 * rps);
    recorded.memoryBytes!.push(Math.min(memoryLimitMib, memoryMib(share)) * 2 ** 20);
    // On a full node a pod gets what it requests and no more.
    const depth = share / Math.min(1000 * threads, requested / ready.length);
    return { depth, isKilled, neededPods: demand(now) / onTarget(this.#habits, settings) };
  }

  #watchStarts(ready: Pod[], used: number[]) {
    const isNew = ({ readyAt }: Pod) => this.now - readyAt < WATCHED_MINUTES;
    if (!ready.some(isNew)) return;
    const older = used.filter((_, index) => !isNew(ready[index]!));
    for (const [index, pod] of ready.entries()) {
      if (!isNew(pod)) continue;
      if (!pod.start) {
        pod.start = { readyAt: pod.readyAt * MINUTE, stepMs: MINUTE, cpu: [], cpuOfOlderPods: [] };
        this.podStarts.push(pod.start);
      }
      pod.start.cpu.push(used[index]!);
      pod.start.cpuOfOlderPods.push(sum(older) / older.length);
    }
  }

  /** A pod takes a minute to start, and a rollout replaces a quarter at a time without losing any. */
  #scale(ratio: number, ready: number) {
    const { now, settings } = this;
    const proposal = Math.abs(ratio - 1) <= 0.1 ? this.#asked : Math.ceil(ratio * ready);
    const state = { now: now * MINUTE, settings: CONTROLLER, asked: this.#asked, memory: this.#memory };
    ({ replicas: this.#asked, memory: this.#memory } =
      enforceBounds(settings, state) ?? decide(settings, state, proposal));

    const current = this.#pods.filter(({ release }) => release === this.#release).slice(0, this.#asked);
    const old = this.#pods.filter(({ release }) => release !== this.#release).slice(0, this.#asked - current.length);
    const room = old.length > 0 ? Math.ceil(1.25 * this.#asked) - old.length : this.#asked;
    while (current.length < Math.min(this.#asked, room))
      current.push({ readyAt: now + 1, cpu: settings.cpu, release: this.#release });
    this.#pods = [...old, ...current];
  }
}
