// Where and when a Prometheus has an HPA: under which labels, in which cluster, and how often it was scraped.
import type { Hpa } from "../autoscaling/objects.ts";
import { groupBy } from "../common/group-by.ts";
import { median } from "../common/median.ts";
import { distinct, quotedList } from "../common/phrases.ts";
import { plainText } from "../common/plain-text.ts";
import { earliest, latest } from "../common/times.ts";
import type { Series } from "./answer.ts";
import { NoHistory } from "./period.ts";
import { type Grid, type Matchers, promDuration, type Queries, series, timesOf } from "./promql.ts";

export interface Location {
  /** For any series of that cluster, and for those of kube-state-metrics in the HPA's namespace. */
  readonly cluster: Matchers;
  readonly state: Matchers;
  /** Without `honor_labels`, Prometheus puts this before each label that the scrape target also has. */
  readonly prefix: "" | "exported_";
  readonly start: number;
  readonly end: number;
  readonly scrapeMs: number;
  /** The HPA's series exist more than once, as from the replicas of a Prometheus. */
  readonly hasCopies: boolean;
  /** Present where two of its metrics differ only in their container. */
  readonly containerLabel?: string;
}

export const HPA_SERIES = "kube_horizontalpodautoscaler_";
const PROBE_STEPS = 1000;
const CLUSTER_LABEL = /cluster|^(env|environment|region|location|project_id|.*tenant.*)$/i;

/** A count of replicas, by whose series an object is found. */
export interface Probe {
  readonly series: string;
  /** The label that holds the object's name. */
  readonly label: string;
  readonly namespace: string;
  readonly name: string;
}

export function probeOfHpa({ namespace, name }: Hpa): Probe {
  return { series: `${HPA_SERIES}status_desired_replicas`, label: "horizontalpodautoscaler", namespace, name };
}

/** Undefined for a kind that kube-state-metrics does not count. */
export function probeOfWorkload({ namespace, targetRef }: Hpa, suffix: string): Probe | undefined {
  const { group, kind, name } = targetRef;
  const label = kind.toLowerCase();
  const isCounted = group === "apps" && (label === "deployment" || label === "statefulset");
  return isCounted ? { series: `kube_${label}_${suffix}`, label, namespace, name } : undefined;
}

export async function locate(
  queries: Queries,
  probe: Probe,
  match: Matchers,
  from: number,
  to: number,
): Promise<Location | undefined> {
  const { namespace, name } = probe;
  const grid = probeGrid(from, to);
  const { stepMs } = grid;
  const styles = [
    { prefix: "", labels: { namespace, exported_namespace: "" } },
    { prefix: "exported_", labels: { exported_namespace: namespace } },
  ] as const;
  for (const { prefix, labels } of styles) {
    const replicas = series(probe.series, { ...labels, ...match, [probe.label]: name });
    const { result: found } = await queries.range(`avg_over_time(${replicas}[${promDuration(stepMs)}])`, grid);
    const times = timesOf(found);
    const [first, last] = [earliest(times), latest(times)];
    if (first === undefined || last === undefined) continue;

    const cluster = { ...clusterOf(found, `${namespace}/${name}`), ...match };
    const raw = await queries.samples(replicas, stepMs + 600_000, last);
    const gaps = raw.flatMap(({ values }) =>
      values.slice(1).map(([seconds], before) => seconds - (values[before]?.[0] ?? seconds)),
    );
    const scrapeMs = Math.round(1000 * (median(gaps) ?? 60));
    return {
      cluster,
      state: { ...labels, ...cluster },
      prefix,
      start: Math.max(from, first - stepMs),
      end: last,
      scrapeMs,
      hasCopies: found.length > 1,
    };
  }
  return undefined;
}

/** A coarse grid that ends at `to`, to see when a series is there. */
export function probeGrid(from: number, to: number): Grid {
  const stepMs = 1000 * Math.max(5, Math.ceil((to - from) / PROBE_STEPS / 1000));
  const length = Math.max(1, Math.ceil((to - from) / stepMs));
  return { start: to - (length - 1) * stepMs, stepMs, length };
}

/** The labels that name the one cluster. Copies from an HA pair or a restart agree, and those of two clusters do not. */
function clusterOf(found: readonly Series[], hpa: string): Matchers {
  const labels = distinct(found.flatMap(({ metric }) => Object.keys(metric)));
  const valuesOf = (label: string): string[] => distinct(found.map(({ metric }) => metric[label] ?? ""));
  const differing = labels.filter((label) => valuesOf(label).length > 1);
  const decisive = differing.find((label) => CLUSTER_LABEL.test(label));
  if (decisive || disagree(found)) {
    const label = decisive ?? differing.find((other) => !/^(instance|pod)$|replica/.test(other)) ?? differing[0] ?? "";
    const values = quotedList(valuesOf(label).map((value) => plainText(value, 60)));
    throw new NoHistory(
      `Prometheus has ${hpa} from several clusters, with ${label} ${values}; choose one with --prometheus-match ${label}=VALUE`,
    );
  }
  return Object.fromEntries(
    labels.filter((label) => /^\w*cluster\w*$/i.test(label)).map((label) => [label, valuesOf(label).join()]),
  );
}

function disagree(found: readonly Series[]): boolean {
  const byTime = groupBy(
    found.flatMap(({ values }) => values),
    ([seconds]) => seconds,
  );
  const shared = [...byTime.values()]
    .filter((samples) => samples.length > 1)
    .map((samples) => samples.map(([, value]) => Number(value)));
  const apart = shared.filter((values) => Math.max(...values) > 1.15 * Math.min(...values));
  // A copy that starts or ends within a step averages another part of it.
  return apart.length > Math.max(2 * found.length, shared.length / 3);
}
