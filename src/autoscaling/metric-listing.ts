// What an adapter's discovery list says of one metric. The list itself may have tens of thousands of names.
import { nearest } from "../common/nearest.ts";
import { distinct } from "../common/phrases.ts";
import type { Metric } from "./objects.ts";

export interface MetricListing {
  readonly group: string;
  readonly name: string;
  /** The resources that it is listed for, such as `pods`. A listed External metric has the one resource "". */
  readonly resources: readonly string[];
  /** The listed names that may have been meant. */
  readonly near: readonly string[];
}

const MOST_SUGGESTIONS = 3;

/** An adapter serves a counter as a rate, under a name without this suffix and perhaps with another. */
const COUNTER_SUFFIX = /(_seconds)?_(total|count|sum)$/;

/** The entries are `resource/metric` for the custom API, and a bare name for the external one. */
export function listingOf(group: string, name: string, entries: readonly string[]): MetricListing {
  const isExternal = group === "external.metrics.k8s.io";
  // The controller's client puts an External metric's name into lower case.
  const asked = isExternal ? name.toLowerCase() : name;
  const listed = entries.map((entry) => {
    const slash = isExternal ? -1 : entry.indexOf("/");
    return { resource: entry.slice(0, Math.max(0, slash)), metric: entry.slice(slash + 1) };
  });
  const resources = distinct(listed.filter(({ metric }) => metric === asked).map(({ resource }) => resource));
  const others = distinct(listed.map(({ metric }) => metric).filter((metric) => metric !== asked));
  const stem = name.replace(COUNTER_SUFFIX, "");
  const renamed = others.filter((other) => other === stem || other.startsWith(`${stem}_`));
  const near = new Set([...nearest(name, others, (other) => other), ...renamed.sort((a, b) => a.length - b.length)]);
  return { group, name, resources, near: [...near].slice(0, MOST_SUGGESTIONS) };
}

/** Whether it is listed for the kind of object that this metric asks about. */
export function isListedFor({ type, describedObject }: Metric, { resources }: MetricListing): boolean {
  if (type === "External") return resources.length > 0;
  const kind = (describedObject?.kind ?? "Pod").toLowerCase();
  const plurals = new Set([kind, `${kind}s`, `${kind}es`, kind.replace(/y$/, "ies")]);
  return resources.some((resource) => plurals.has(resource.replace(/\..*/, "")));
}
