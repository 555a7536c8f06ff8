// The gauges about HPAs are rendered straight from the verdicts, so no series outlives its cause. Through prom-client,
// a large cluster's would take ten times as long and several times the memory.
import type { Hpa, Labels } from "../autoscaling/objects.ts";
import type { MetricsApiStatus } from "../diagnosis/verdict/metrics-apis.ts";
import type { Verdict } from "../diagnosis/verdict/verdict.ts";
import type { ReviewFigures } from "./stored-reviews.ts";

export interface FleetEntry {
  readonly hpa: Pick<Hpa, "namespace" | "name">;
  readonly verdict: Verdict | "stale";
  /** A metrics API refuses it, and every other HPA that uses that API. */
  readonly refusedWithAll?: boolean;
  /** Absent where the operator copies none. */
  readonly labels?: Labels;
  readonly review?: ReviewFigures;
}

export interface ScrapedFleet {
  readonly hpas: readonly FleetEntry[];
  /** Absent while nothing can be said of the cluster as a whole. */
  readonly metricsApis?: readonly MetricsApiStatus[];
  /** Each namespace that is watched, or one entry without a name for the whole cluster. */
  readonly scopes?: readonly { readonly namespace?: string; readonly allReported: boolean }[];
  /** When the verdicts were last known to be current, in epoch milliseconds. */
  readonly evaluatedAt?: number;
}

/** Further labels, each led by a comma, and the value. */
type Sample = readonly [labels: string, value: number];

interface HpaGauge {
  readonly name: string;
  readonly help: string;
  readonly samples: (verdict: Verdict, entry: FleetEntry) => readonly Sample[];
  readonly whileStale?: (entry: FleetEntry) => readonly Sample[];
}

const HPA_GAUGES: readonly HpaGauge[] = [
  {
    name: "hpa_health_state",
    help: "1 for the current state of the HPA.",
    samples: ({ status }) => [[label("state", status.state), 1]],
    whileStale: () => [[label("state", "Unknown"), 1]],
  },
  {
    name: "hpa_health_reason",
    help: "1 for the reason of the current state, which is the root cause of a fault.",
    samples: ({ status }) => [[label("reason", status.reason), 1]],
    whileStale: () => [[label("reason", "InputUnreadable"), 1]],
  },
  {
    name: "hpa_health_finding",
    help: "1 for each cause that was found.",
    samples: ({ status }) =>
      status.findings.map(({ reason, severity }) => [label("reason", reason) + label("severity", severity), 1]),
  },
  {
    name: "hpa_health_capped",
    help: "1 while the load needs more replicas than maxReplicas allows, else 0.",
    samples: ({ signals }) => plain(Number(signals.capped)),
  },
  {
    name: "hpa_health_flapping",
    help: "1 while the HPA keeps reversing its own scaling, else 0.",
    samples: ({ signals }) => plain(Number(signals.flapping)),
  },
  {
    name: "hpa_health_metrics_unknown",
    help: "1 while a fault leaves a metric of the HPA unknown, else 0.",
    samples: ({ signals }) => plain(Number(signals.metricsUnknown)),
  },
  {
    name: "hpa_health_capacity_short",
    help: "1 while a confirmed fault leaves the load without enough Ready pods, or with none, else 0.",
    samples: ({ signals }) => plain(Number(signals.capacityShort)),
  },
  {
    name: "hpa_health_refused_with_all",
    help: "1 while a metrics API refuses this HPA and every other that uses it. Absent otherwise.",
    samples: (_, { refusedWithAll }) => plain(refusedWithAll ? 1 : undefined),
  },
  {
    name: "hpa_health_ready_replicas",
    help: "Ready pods of the target.",
    samples: ({ status }) => plain(status.replicas.ready),
  },
  {
    name: "hpa_health_needed_replicas",
    help: "Replicas that the load calls for, before any limit. Absent when that cannot be known.",
    samples: ({ status }) => plain(status.replicas.needed),
  },
  {
    name: "hpa_health_asked_replicas",
    help: "The target's spec.replicas.",
    samples: ({ status }) => plain(status.replicas.asked),
  },
  {
    name: "hpa_health_min_replicas",
    help: "The HPA's minReplicas.",
    samples: ({ status }) => plain(status.replicas.min),
  },
  {
    name: "hpa_health_max_replicas",
    help: "The HPA's maxReplicas.",
    samples: ({ status }) => plain(status.replicas.max),
  },
  {
    name: "hpa_health_labels",
    help: "1, with the labels that are copied from the HPA or its target.",
    samples: (_, entry) => copied(entry),
    whileStale: copied,
  },
  {
    name: "hpa_health_direction_changes",
    help: "Reversals by the HPA itself within the flap window.",
    samples: ({ signals }) => plain(signals.directionChanges),
  },
];

const REVIEW_GAUGES = [
  reviewGauge("at_risk", "atRisk", "1 if its pods were overloaded for over 1% of the reviewed time, else 0."),
  reviewGauge("change_hurt", "changeHurt", "1 if the last change of its settings made things worse, else 0."),
  reviewGauge("peak_factor", "peakFactor", "The multiple of the reviewed peak that it carries on target."),
  reviewGauge("requested_cores", "requestedCores", "The cores that its pods requested, on average."),
  reviewGauge("used_cores", "usedCores", "The cores that its pods used, on average."),
  reviewGauge("saving_cores", "savingCores", "The cores that the recommended change saves. Negative where it costs."),
  reviewGauge("timestamp_seconds", "timestampSeconds", "When the HPA was last reviewed."),
];

/** A review describes the past, so it stays valid while the caches are stale. */
function reviewGauge(suffix: string, figure: keyof ReviewFigures, help: string): HpaGauge {
  const samplesOf = ({ review }: FleetEntry): readonly Sample[] => plain(review?.[figure]);
  return { name: `hpa_health_review_${suffix}`, help, samples: (_, entry) => samplesOf(entry), whileStale: samplesOf };
}

/** Small enough to be freed in the young generation, and not to block the event loop. */
const HPAS_PER_CHUNK = 250;

/** The Prometheus text format, in chunks. */
export function* renderFleet(fleet: ScrapedFleet): Generator<string> {
  const rows = fleet.hpas.map((entry) => ({
    // A join makes one string, where a template keeps its pieces and has them walked again for every gauge.
    identity: [`namespace="${escaped(entry.hpa.namespace)}"`, label("horizontalpodautoscaler", entry.hpa.name)].join(
      "",
    ),
    entry,
  }));
  const gauges = fleet.hpas.some(({ review }) => review) ? [...HPA_GAUGES, ...REVIEW_GAUGES] : HPA_GAUGES;
  for (const { name, help, samples, whileStale = (): Sample[] => [] } of gauges) {
    for (let start = 0; start < rows.length; start += HPAS_PER_CHUNK) {
      let text = start === 0 ? header(name, help) : "";
      for (const { identity, entry } of rows.slice(start, start + HPAS_PER_CHUNK)) {
        for (const [labels, value] of entry.verdict === "stale" ? whileStale(entry) : samples(entry.verdict, entry)) {
          text += `${name}{${identity}${labels}} ${value}\n`;
        }
      }
      yield text;
    }
  }
  yield renderCluster(fleet);
}

function renderCluster({ metricsApis, scopes, evaluatedAt }: ScrapedFleet): string {
  let text = "";
  if (metricsApis) {
    const byGroup = (name: string, help: string, field: "available" | "dependents"): string =>
      header(name, help) + metricsApis.map((api) => `${name}{group="${api.group}"} ${Number(api[field])}\n`).join("");
    text += byGroup(
      "hpa_health_metrics_api_available",
      "1 while the metrics API is available and serves at least one HPA that asks, else 0.",
      "available",
    );
    text += byGroup("hpa_health_metrics_api_dependents", "HPAs that need the metrics API.", "dependents");
  }
  if (scopes) {
    const name = "hpa_health_all_reported";
    text += header(name, "1 while every HPA of the watched namespace, or of all for *, has its series, else 0.");
    // Not in a label "namespace": for the whole cluster, Prometheus would fill that with the operator's own.
    for (const { namespace = "*", allReported } of scopes)
      text += `${name}{scope="${escaped(namespace)}"} ${Number(allReported)}\n`;
  }
  if (evaluatedAt !== undefined) {
    const name = "hpa_health_last_evaluation_timestamp_seconds";
    text += `${header(name, "When the verdicts were last known to be current.")}${name} ${evaluatedAt / 1000}\n`;
  }
  return text;
}

function header(name: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} gauge\n`;
}

/** The name that a copied label has in the gauge. */
export function gaugeLabelOf(key: string): string {
  return `label_${key.replace(/\W/g, "_")}`;
}

function copied({ labels }: FleetEntry): readonly Sample[] {
  if (!labels) return [];
  const pairs = Object.entries(labels).map(([key, value]) => label(gaugeLabelOf(key), value));
  return [[pairs.join(""), 1]];
}

function plain(value: number | undefined): readonly Sample[] {
  return value === undefined ? [] : [["", value]];
}

function label(name: string, value: string): string {
  return `,${name}="${escaped(value)}"`;
}

function escaped(value: string): string {
  return value.replace(/[\\"\n]/g, (character) => (character === "\n" ? "\\n" : `\\${character}`));
}
