// The PromQL that picks out one HPA, its target and their pods. Copies, as from an HA pair, are merged with `max`.
import type { Hpa, Metric } from "../autoscaling/objects.ts";
import { namesKind } from "../cluster/target-ref.ts";
import { HPA_SERIES, type Location, probeOfWorkload } from "./locate.ts";
import { type Matchers, series } from "./promql.ts";

/** The letters of the hashes in pod names. */
const HASH = "[bcdfghjklmnpqrstvwxz2456789]";
/** What comes before a pod's five random letters is cut to this length. */
const LONGEST_POD_PREFIX = 58;

const TARGET_TYPES = { Utilization: "utilization", AverageValue: "average", Value: "value" } as const;

/** Puts a function around a selector, as in `rate(SELECTOR[5m])`. */
type Wrap = (selector: string) => string;

export class Selectors {
  readonly #hpa: Hpa;
  readonly #location: Location;

  constructor(hpa: Hpa, location: Location) {
    this.#hpa = hpa;
    this.#location = location;
  }

  ofHpa(suffix: string, matchers: Matchers = {}, ...more: string[]): string {
    const labels = { ...this.#location.state, horizontalpodautoscaler: this.#hpa.name, ...matchers };
    return series(HPA_SERIES + suffix, labels, ...more);
  }

  target(metric: Metric): string {
    return this.#ofMetric("spec_target_metric", metric, TARGET_TYPES[metric.target.type]);
  }

  reading(metric: Metric, type: "average" | "utilization" | "value"): string {
    return this.#ofMetric("status_target_metric", metric, type);
  }

  /** None for a kind that kube-state-metrics does not count. */
  ofWorkload(suffix: string): string[] {
    const probe = probeOfWorkload(this.#hpa, suffix);
    return probe ? [series(probe.series, { ...this.#location.state, [probe.label]: probe.name })] : [];
  }

  /** KEDA is scraped apart, so its namespace may be under either label. Before 2.13 the index was `scalerIndex`. */
  ofTrigger(scaledObject: string, index: number | undefined, { name }: Metric): string[] {
    const { namespace } = this.#hpa;
    // The result of a formula is no trigger's, and has only its name.
    const ways: Matchers[] =
      index === undefined ? [{ metric: name }] : [{ triggerIndex: String(index) }, { scalerIndex: String(index) }];
    return [{ namespace, exported_namespace: "" }, { exported_namespace: namespace } as Matchers].flatMap((place) =>
      ways.map((way) =>
        series(
          "keda_scaler_metrics_value",
          { ...place, ...this.#location.cluster, scaledObject, ...way },
          'type!="scaledjob"',
        ),
      ),
    );
  }

  /** A series of cAdvisor, for each container of the pods whose names are those of the target's. */
  usage(metric: string, wrap: Wrap, container?: string): string {
    return this.#usage(metric, wrap, container, `pod=~${this.#podNames}`);
  }

  /** The same for the pods that the target owned, whatever their names. It reads the whole namespace's series. */
  usageByOwner(metric: string, wrap: Wrap, container?: string): string {
    const { state } = this.#location;
    const owned = { ...state, owner_kind: this.#kind, owner_name: this.#hpa.targetRef.name };
    const ofReplicaSets = series("kube_pod_owner", { ...state, owner_kind: "ReplicaSet" });
    const owners = /^(StatefulSet|ReplicaSet)$/.test(this.#kind)
      ? series("kube_pod_owner", owned)
      : `label_replace(${ofReplicaSets}, "replicaset", "$1", "owner_name", "(.+)") and on (replicaset) ${series("kube_replicaset_owner", owned)}`;
    return `${this.#usage(metric, wrap, container)} and on (pod) (${this.#location.prefix ? unprefixed(owners, "pod") : owners})`;
  }

  /** A series of kube-state-metrics, for each container that runs for a pod's whole life. */
  ofContainers(suffix: string, matchers: Matchers, wrap: Wrap = String, container?: string): string {
    const of = (metric: string, labels: Matchers): string => this.#ofPods(metric, labels, wrap, container);
    const sidecars = of("kube_pod_init_container_info", { restart_policy: "Always" });
    const ofSidecars = `${of(`kube_pod_init_container_${suffix}`, matchers)} and ${sidecars}`;
    return `(${of(`kube_pod_container_${suffix}`, matchers)} or ${ofSidecars})`;
  }

  /** A series of kube-state-metrics, for each pod. */
  ofPods(metric: string, matchers: Matchers = {}, wrap: Wrap = String): string {
    return `max by (pod) (${this.#ofPods(metric, matchers, wrap)})`;
  }

  #ofMetric(suffix: string, { name, container }: Metric, type: string): string {
    const labels = { metric_name: name, metric_target_type: type };
    const { containerLabel: label } = this.#location;
    if (label === undefined) return this.ofHpa(suffix, labels);
    if (container !== undefined) return this.ofHpa(suffix, { ...labels, [label]: container });
    // The whole pod's series may have got the scrape's own container in place of its empty one.
    const others = this.#hpa.metrics.flatMap((other) => other.container ?? []);
    return this.ofHpa(suffix, labels, ...others.map((other) => `${label}!=${JSON.stringify(other)}`));
  }

  #usage(metric: string, wrap: Wrap, container: string | undefined, ...more: string[]): string {
    const labels = { namespace: this.#hpa.namespace, ...this.#location.cluster, ...(container && { container }) };
    return `max by (pod, container) (${wrap(series(metric, labels, 'container!=""', 'container!="POD"', ...more))})`;
  }

  /** A scrape that renames `namespace` may or may not have a `pod` and a `container` of its own. */
  #ofPods(metric: string, matchers: Matchers, wrap: Wrap, container?: string): string {
    const { state, prefix } = this.#location;
    const under = (before: string, labels: Matchers): string => {
      const all = { ...state, ...matchers, ...labels, ...(container && { [`${before}container`]: container }) };
      return wrap(series(metric, all, `${before}pod=~${this.#podNames}`));
    };
    const found = prefix
      ? `${unprefixed(unprefixed(under(prefix, {}), "pod"), "container")} or ${under("", { exported_pod: "" })}`
      : under("", {});
    return `max by (pod, container) (${found})`;
  }

  /** A quoted regular expression. */
  get #podNames(): string {
    const { name } = this.#hpa.targetRef;
    const stem = `${name.replace(/[^\w-]/g, "\\$&")}-`;
    if (this.#kind === "StatefulSet") return JSON.stringify(`${stem}[0-9]+`);
    if (this.#kind === "ReplicaSet") return JSON.stringify(`${stem}${HASH}{5}`);
    // A long name leaves no room for the dash after the ReplicaSet's hash, nor for all of that hash.
    const room = LONGEST_POD_PREFIX - name.length - 1;
    const cut = room >= 0 && room <= 10 ? `|${HASH}{${room}}` : "";
    return JSON.stringify(`${stem}(${HASH}{5,10}-${cut})${HASH}{5}`);
  }

  /** A reference may spell it in lower case. */
  get #kind(): string {
    const { kind } = this.#hpa.targetRef;
    return ["Deployment", "StatefulSet", "ReplicaSet", "Rollout"].find((known) => namesKind(kind, known)) ?? kind;
  }
}

function unprefixed(query: string, label: string): string {
  return `label_replace(${query}, "${label}", "$1", "exported_${label}", "(.+)")`;
}
