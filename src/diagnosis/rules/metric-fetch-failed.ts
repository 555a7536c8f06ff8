import { isErrorOf } from "../../autoscaling/messages.ts";
import { earliest, latest } from "../../common/times.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { apiBackAt, indexesOf, isApiJustBack, type MetricFacts } from "../facts/metrics.ts";
import { metricName, quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly failures: readonly { readonly metric: string; readonly error?: string }[];
  /** The controller names a cause that has a rule of its own, and that rule no longer finds it. */
  readonly causeGone: boolean;
}

/** The controller may send only one Event in five minutes for an object that has had many. */
const EVENT_DELAY_MS = 5 * 60_000;

export const metricFetchFailed: Rule<Subject> = {
  // Only Events describe the failure of a metric that the ScalingActive condition is not about.
  requires(facts) {
    const { metrics, report, snapshot } = facts;
    const condition = report.scalingActive;
    const undescribed = metrics
      .filter(({ state }) => state === "failed")
      .filter(({ metric, apiDown }, nth) => !apiDown && (nth > 0 || !condition || !isErrorOf(metric, condition)));
    if (undescribed.length === 0) return [];
    const unconfirmed = previousFinding(facts, "MetricFetchFailed")?.severity === "info";
    const awaited =
      (unconfirmed || undescribed.some(({ error }) => !error)) && snapshot.evidence.hpaEvents?.state !== "unreadable";
    const maxAgeMs = awaited ? quickRefreshMs(snapshot.settings) : SLOW_REFRESH_MS;
    return [{ kind: "hpaEvents", essential: true, maxAgeMs }];
  },
  check(facts) {
    const blind = facts.metrics.filter(({ state, error }) => state === "failed" && error?.kind !== "no-recommendation");
    if (blind.length === 0) return PASS;
    const causeGone = blind.every((metric) => isCauseGone(facts, metric));
    const failures = blind.map(({ metric, error }) => ({
      metric: metricName(metric),
      error: error && quote(error.text),
    }));
    const common = { subject: { failures, causeGone }, numbers: {}, blinds: indexesOf(blind) };
    if (!causeGone) {
      // The Event that is still to come may name a cause that has a better fix.
      const awaitsEvent = blind.every(({ error }) => !error) && facts.snapshot.evidence.hpaEvents?.state === "found";
      const began = earliest(blind.map(({ failingSince }) => failingSince));
      return fault({ ...common, began, extraGraceMs: awaitsEvent ? EVENT_DELAY_MS : 0, meanwhile: "Pending" });
    }
    // The condition's time is when the old cause began. No object records when it ended, so the grace starts afresh.
    const graceFrom = latest([...blind.map(apiBackAt), ...facts.pods.live.map(({ createdAt }) => createdAt)]);
    return fault({ ...common, began: facts.now, graceFrom, meanwhile: "WarmingUp" });
  },
  describe: ({ failures, causeGone }) => ({
    message: failures.map(failureText).join("; "),
    fix: "Read the log of the adapter or metrics-server that serves the metric, and kubectl describe hpa for the controller's latest error.",
    evidence: causeGone ? ["nothing in the pods or the APIServices explains it, so the next sync may clear it"] : [],
  }),
};

function failureText({ metric, error }: Subject["failures"][number]): string {
  return `metric ${metric} fails${error === undefined ? ", and we cannot tell why: no event describes it" : `: ${error}`}`;
}

function isCauseGone(facts: Facts, metric: MetricFacts): boolean {
  const { error } = metric;
  if (!error || error.kind === "other" || error.kind === "no-scaled-object") return false;
  if (error.kind !== "api-missing" && error.kind !== "api-unavailable") return facts.pods.known;
  // An APIService says Available for up to half a minute after its backend has begun to fail.
  return isApiJustBack(facts, metric);
}
