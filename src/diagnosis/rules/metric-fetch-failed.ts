import { isErrorOf } from "../../autoscaling/messages.ts";
import { earliest, latest } from "../../common/times.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { metricName, quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const metricFetchFailed: Rule = {
  reason: "MetricFetchFailed",
  lastResort: true,
  // Events hold the only words on a metric that the condition does not describe.
  needs(facts) {
    const { metrics, report, snapshot } = facts;
    const condition = report.scalingActive;
    const undescribed = metrics
      .filter(({ state }) => state === "failed")
      .filter(({ metric, apiDown }, nth) => !apiDown && (nth > 0 || !condition || !isErrorOf(metric, condition)));
    if (undescribed.length === 0) return [];
    const unconfirmed = previousFinding(facts, "MetricFetchFailed")?.severity === "info";
    const awaited =
      (unconfirmed || undescribed.some(({ error }) => !error)) && snapshot.evidence.hpaEvents?.state !== "unreadable";
    return [
      { kind: "hpaEvents", essential: true, maxAgeMs: awaited ? quickRefreshMs(snapshot.settings) : SLOW_REFRESH_MS },
    ];
  },
  check(facts) {
    const blind = facts.metrics.filter(({ state }) => state === "failed");
    if (blind.length === 0) return undefined;
    const mended = blind.every((metric) => looksMended(facts, metric));
    const apiBackAt = latest(
      blind.map(({ api }) => (api?.state === "available" ? api.apiService.available?.changedAt : undefined)),
    );
    return {
      message: blind.map(describe).join("; "),
      fix: "Read the log of the adapter or metrics-server that serves the metric, and kubectl describe hpa for the controller's latest words.",
      evidence: mended ? ["nothing in the pods or the APIServices explains it, so the next sync may clear it"] : [],
      blinds: indexesOf(blind),
      // The condition dates the cause that has gone, and nothing dates its going.
      began: mended ? facts.now : earliest(blind.map(({ failingSince }) => failingSince)),
      graceFrom: mended ? latest([apiBackAt, ...facts.pods.live.map(({ createdAt }) => createdAt)]) : undefined,
      meanwhile: mended ? "WarmingUp" : "Pending",
    };
  },
};

function describe({ metric, error }: MetricFacts): string {
  return `metric ${metricName(metric)} fails${error ? `: ${quote(error.text)}` : ", and we cannot tell why: no event describes it"}`;
}

/** The controller names a cause that has a rule of its own, and that rule no longer finds it. */
function looksMended({ pods, now, snapshot }: Facts, { error, api }: MetricFacts): boolean {
  if (!error || error.kind === "other") return false;
  if (error.kind !== "api-missing" && error.kind !== "api-unavailable") return pods.known;
  // An APIService says Available for up to half a minute after its backend has begun to fail.
  const backAt = api?.state === "available" ? api.apiService.available?.changedAt : undefined;
  return backAt !== undefined && now < backAt + snapshot.settings.gracePeriodMs;
}
