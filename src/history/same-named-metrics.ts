// Two metrics of one name, such as the CPU of the pod and that of a container.
import type { Hpa, Metric } from "../autoscaling/objects.ts";
import { earliest } from "../common/times.ts";
import { type Location, probeGrid } from "./locate.ts";
import { NoHistory } from "./period.ts";
import { type Queries, timesOf } from "./promql.ts";
import { Selectors } from "./selectors.ts";

/** The label is renamed where the scrape has a `container` of its own. */
const CONTAINER_LABELS = ["container", "exported_container"];

/**
 * Adds the label that tells such metrics apart, and starts the history when that label appears. kube-state-metrics has
 * it since 2.19.
 */
export async function withContainerLabel(queries: Queries, hpa: Hpa, location: Location): Promise<Location> {
  const sameNamed = hpa.metrics.filter((metric) => hpa.metrics.some((other) => hasSameName(metric, other)));
  const [first] = sameNamed;
  if (!first) return location;
  const refusal = (why: string): NoHistory =>
    new NoHistory(`two of its metrics are called "${first.name}", and ${why}`, { loadFileHelps: true });
  const named = sameNamed.find(({ container }) => container !== undefined);
  const isAmbiguous = (one: Metric): boolean =>
    sameNamed.some((other) => hasSameName(one, other) && one.container === other.container);
  if (!named || sameNamed.some(isAmbiguous)) throw refusal("kube-state-metrics records only one");

  const grid = probeGrid(location.start, location.end);
  const found = await queries.several(
    CONTAINER_LABELS.map((containerLabel) => new Selectors(hpa, { ...location, containerLabel }).target(named)),
    grid,
  );
  const index = found.findIndex((series) => series.length > 0);
  const start = earliest(timesOf(found[index] ?? []));
  if (start === undefined) throw refusal("kube-state-metrics tells containers apart only from version 2.19");
  return { ...location, containerLabel: CONTAINER_LABELS[index], start: Math.max(location.start, start - grid.stepMs) };
}

function hasSameName(one: Metric, other: Metric): boolean {
  return one !== other && one.name === other.name;
}
