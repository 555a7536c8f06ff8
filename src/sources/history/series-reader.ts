// The series of one HPA and its target. Copies of one, as from an HA pair, are merged with `max`.
import type { Hpa, Metric } from "../../autoscaling/objects.ts";
import { namesKind } from "../../cluster/target-ref.ts";
import { latest } from "../../common/times.ts";
import { HPA_SERIES, type Location } from "./locate.ts";
import { type Grid, type Matchers, promDuration, Queries, series } from "./promql.ts";

/** The letters of the hashes in pod names. */
const HASH = "[bcdfghjklmnpqrstvwxz2456789]";

export class SeriesReader {
  readonly #queries: Queries;
  readonly #hpa: Hpa;
  readonly #location: Location;
  readonly #grid: Grid;

  constructor(queries: Queries, hpa: Hpa, location: Location, grid: Grid) {
    this.#queries = queries;
    this.#hpa = hpa;
    this.#location = location;
    this.#grid = grid;
  }

  replicas(): Promise<Float64Array> {
    return this.#values(this.#latest(this.#ofHpa("status_desired_replicas")));
  }

  replicasBeforeSync(recorded: Float64Array): Promise<Float64Array | undefined> {
    return this.#fullest([this.#latest(this.#ofHpa("status_current_replicas"))], recorded);
  }

  /** 1 where a condition was false. The reading then keeps its last value, or is absent. */
  blindness(): Promise<Float64Array> {
    const failing = this.#ofHpa("status_condition", { status: "false" }, 'condition=~"AbleToScale|ScalingActive"');
    return this.#values(`${this.#latest(failing)} == 1`);
  }

  /** To the nearest hour or so, which is enough to say. */
  async lastEdit(): Promise<number | undefined> {
    const { start, stepMs, length } = this.#grid;
    const coarse = {
      start,
      stepMs: stepMs * Math.ceil(length / 500),
      length: Math.ceil(length / Math.ceil(length / 500)),
    };
    const specs = ["spec_min_replicas", "spec_max_replicas", "spec_target_metric"].map(
      (name) => `max by (metric_name) (${this.#ofHpa(name)})`,
    );
    const found = (await Promise.all(specs.map((query) => this.#queries.range(query, coarse)))).flat();
    const edits = found.map(
      ({ values }) => values.findLast(([, value], index) => index > 0 && value !== values[index - 1]?.[1])?.[0],
    );
    const seconds = latest(edits);
    return seconds && seconds * 1000;
  }

  /** The mean over pods, in the metric's own unit. */
  reading({ name }: Metric, recorded: Float64Array): Promise<Float64Array | undefined> {
    return this.#fullest(
      [this.#latest(this.#ofHpa("status_target_metric", { metric_name: name, metric_target_type: "average" }))],
      recorded,
    );
  }

  readyPods(recorded: Float64Array): Promise<Float64Array | undefined> {
    return this.#fullest(
      ["status_replicas_ready", "status_replicas_available"].flatMap((name) => this.#ofTarget(name)),
      recorded,
    );
  }

  existingPods(recorded: Float64Array): Promise<Float64Array | undefined> {
    return this.#fullest(this.#ofTarget("status_replicas"), recorded);
  }

  /** In cores. The pods are found by their owners or, where those series are dropped too, by their names. */
  cpuUsage({ container }: Metric, recorded: Float64Array): Promise<Float64Array | undefined> {
    const { state, kubelet, prefix, scrapeMs } = this.#location;
    const { kind, name } = this.#hpa.targetRef;
    const isDirect = /^(statefulset|replicaset)$/i.test(kind);
    const owned = { ...state, owner_kind: this.#kind, owner_name: name };
    const owners = isDirect
      ? series("kube_pod_owner", owned)
      : `label_replace(${series("kube_pod_owner", { ...state, owner_kind: "ReplicaSet" })}, "replicaset", "$1", "owner_name", "(.+)") and on (replicaset) ${series("kube_replicaset_owner", owned)}`;
    const pods = prefix ? `label_replace(${owners}, "pod", "$1", "exported_pod", "(.+)")` : owners;
    const usage = (windowMs: number, ...more: string[]): string => {
      const counters = series(
        "container_cpu_usage_seconds_total",
        { ...kubelet, ...(container && { container }) },
        'container!=""',
        'container!="POD"',
        ...more,
      );
      return `max by (pod, container) (rate(${counters}[${promDuration(windowMs)}]))`;
    };
    const ending = kind.toLowerCase() === "statefulset" ? "[0-9]+" : `${isDirect ? "" : `${HASH}{5,10}-`}${HASH}{5}`;
    const byName = `pod=~${JSON.stringify(`${name.replace(/[^\w-]/g, "\\$&")}-${ending}`)}`;
    // cAdvisor may be scraped less often than kube-state-metrics.
    const windows = [Math.max(3 * scrapeMs, this.#grid.stepMs), Math.max(4 * scrapeMs, 180_000)];
    return this.#fullest(
      windows.flatMap((ms) => [`sum(${usage(ms)} and on (pod) (${pods}))`, `sum(${usage(ms, byName)})`]),
      recorded,
    );
  }

  /** A reference may spell it in lower case. */
  get #kind(): string {
    const { kind } = this.#hpa.targetRef;
    return ["Deployment", "StatefulSet", "ReplicaSet", "Rollout"].find((known) => namesKind(kind, known)) ?? kind;
  }

  #ofHpa(suffix: string, matchers: Matchers = {}, ...more: string[]): string {
    return series(
      HPA_SERIES + suffix,
      { ...this.#location.state, horizontalpodautoscaler: this.#hpa.name, ...matchers },
      ...more,
    );
  }

  #ofTarget(suffix: string): string[] {
    const { group, kind, name } = this.#hpa.targetRef;
    const label = kind.toLowerCase();
    if (group !== "apps" || (label !== "deployment" && label !== "statefulset")) return [];
    return [this.#latest(series(`kube_${label}_${suffix}`, { ...this.#location.state, [label]: name }))];
  }

  /** A plain selector would repeat the last sample for five minutes of a gap. */
  #latest(selector: string): string {
    return `max(last_over_time(${selector}[${promDuration(Math.max(2.5 * this.#location.scrapeMs, this.#grid.stepMs))}]))`;
  }

  #values(query: string): Promise<Float64Array> {
    return this.#queries.values(query, this.#grid);
  }

  /** Of the first query that covers most of the recording, or else of the one that covers the most. */
  async #fullest(queries: readonly string[], recorded: Float64Array): Promise<Float64Array | undefined> {
    const covered = (values?: Float64Array): number => values?.filter(Number.isFinite).length ?? 0;
    let best: Float64Array | undefined;
    for (const query of queries) {
      if (covered(best) > 0.8 * covered(recorded)) break;
      const values = await this.#values(query);
      if (covered(values) > covered(best)) best = values;
    }
    return best;
  }
}
