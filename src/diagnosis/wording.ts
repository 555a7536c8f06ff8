import { steadyWords } from "../autoscaling/messages.ts";
import type { Metric, ScalingRules } from "../autoscaling/objects.ts";
import type { TriggerSummary } from "../autoscaling/owners.ts";
import { plainText } from "../common/plain-text.ts";
import { formatMilli } from "../common/quantity.ts";

/** The cluster's own words: bounded, safe to print, and the same for as long as the fault is. */
export function quote(text: string): string {
  return plainText(steadyWords(plainText(text, 4000)));
}

export function metricName({ name, container }: Metric): string {
  return container === undefined ? `"${name}"` : `"${name}" of container "${container}"`;
}

export function targetText({ name, target }: Metric): string {
  if (target.type === "Utilization") return `${target.percent}%`;
  return formatMilli(target.milli, name) + (target.type === "AverageValue" ? " (avg)" : "");
}

export function triggerText({ type, name }: TriggerSummary): string {
  return plainText(name === undefined ? `"${type}"` : `"${name}" (${type})`);
}

export const BEHAVIOR_NOTE =
  "Adding any behavior also changes the scale-up algorithm: it then adds up to 4 pods or 100% every 15s, and no longer replays past spikes.";

export function controllerSays(words: readonly string[]): string[] {
  return words.map((text) => `the controller says: ${text}`);
}

export function needText(needed: number, isLowerBound: boolean): string {
  return `needs ${isLowerBound ? "at least" : "about"} ${needed} replicas`;
}

export const THROTTLED_NOTE = "the pods run at their cpu limit, which hides how much more they would use";

export function policiesText({ policies, selectPolicy }: ScalingRules): string {
  const each = policies.map(({ type, value, periodSeconds }) => `${value} ${type} per ${periodSeconds}s`);
  return each.length > 1
    ? `${each.join(" or ")}, whichever is ${selectPolicy === "Max" ? "more" : "less"}`
    : each.join();
}

export function holdsUpText(pod: string | undefined): string {
  return pod === undefined ? "" : `; pod "${pod}" holds up the rest, since podManagementPolicy is OrderedReady`;
}

export const TUNE_NOTE = "hpa-health tune tests other settings against this HPA's history.";
