import type { Pod } from "../../autoscaling/objects.ts";
import { median } from "../../common/median.ts";
import { count, quotedList } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { quickRefreshMs, ROUTINE_REFRESH_MS, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import { podLoads } from "../facts/pod-loads.ts";
import { exclusiveRevision, exclusiveTrait, readySince } from "../facts/pods.ts";
import { cpuMetricsOverSeveralPods, type HotPods } from "../history/hot-pods.ts";
import { targetText } from "../wording.ts";
import { cannotTell, fault, NO_SAMPLES, PASS, type Rule } from "./rule.ts";

/** What the hot pods share with each other and with no other pod. */
type Culprit =
  | { readonly case: "revision"; readonly name: string }
  | { readonly case: "node"; readonly name: string }
  | { readonly case: "pods"; readonly names: readonly string[] };

type Subject = Culprit & { readonly target: string; readonly unproven: boolean };

/** A reading that is this far from the last samples, as a share of the target, may have a new hot pod in it. */
const READING_MOVED = 0.25;

export const unevenLoad: Rule<Subject, { hot: number; sampled: number }> = {
  requires(facts, { hotPods }) {
    if (cpuMetricsOverSeveralPods(facts).length === 0) return [];
    if (isConfirmed(facts, "UnevenLoad")) return [{ kind: "samples", essential: true, maxAgeMs: SLOW_REFRESH_MS }];
    if (hotPods) return [{ kind: "samples", essential: false, maxAgeMs: quickRefreshMs(facts.snapshot.settings) }];
    const suspect = facts.pods.rolling || readingMoved(facts);
    return [{ kind: "samples", essential: false, maxAgeMs: suspect ? SLOW_REFRESH_MS : ROUTINE_REFRESH_MS }];
  },
  check(facts, { hotPods }) {
    const { snapshot, watched, now } = facts;
    if (cpuMetricsOverSeveralPods(facts).length === 0) return PASS;
    if (snapshot.evidence.samples?.state !== "found") return NO_SAMPLES;
    if (!hotPods) return PASS;

    const lasting = hotPods.hot.filter(({ since }) => hotPods.readAt - since >= snapshot.settings.gracePeriodMs);
    const report = (hot: HotPods["hot"]): { culprit: Culprit; numbers: { hot: number; sampled: number } } => ({
      culprit: culpritOf(hot, hotPods.others),
      numbers: { hot: hot.length, sampled: hotPods.hot.length + hotPods.others.length },
    });
    const target = targetText(hotPods.metric);
    if (lasting.length > 0) {
      const { culprit, numbers } = report(lasting);
      const observedSince = earliest(lasting.map(({ since }) => since));
      // The grace period was applied here to each pod, so that load which moves between pods is never reported.
      return fault({ subject: { ...culprit, target, unproven: false }, numbers, observedSince, waitsOutGrace: false });
    }
    if (watched) return cannotTell("some pods are far busier than the rest, but not for long yet");

    // A single check has one sample of each pod. Only load that is tied to a revision cannot be a brief spike.
    const { culprit, numbers } = report(hotPods.hot);
    const unproven = culprit.case !== "revision";
    const began = unproven ? now : latest(hotPods.hot.map(({ pod }) => readySince(pod)));
    return fault({ subject: { ...culprit, target, unproven }, numbers, began, meanwhile: "Pending" });
  },
  describe(subject, { hot, sampled }) {
    const { who, fix } = explain(subject);
    const doubt = subject.unproven ? "; one check cannot tell whether that lasts" : "";
    return {
      message: `${who} far above the cpu target of ${subject.target}, and the other pods hide that in the average${doubt}`,
      fix: `${fix} More replicas will not relieve ${hot === 1 ? "that pod" : "those pods"}.`,
      evidence: [`${hot} of ${count(sampled, "Ready pod")} at more than twice the load of the typical one`],
    };
  },
};

function readingMoved(facts: Facts): boolean {
  const { hpa, snapshot, metrics } = facts;
  if ((hpa.changedAt ?? 0) <= (snapshot.evidence.samples?.readAt ?? Infinity)) return false;
  return metrics.some(({ metric, load }) => {
    const sampled = median(podLoads(facts, metric).map(({ ratio }) => ratio));
    return load !== undefined && sampled !== undefined && load.ratio - sampled >= READING_MOVED;
  });
}

function culpritOf(hot: HotPods["hot"], others: readonly Pod[]): Culprit {
  const pods = hot.map(({ pod }) => pod);
  const revision = exclusiveRevision(pods, others);
  if (revision) return { case: "revision", name: revision };
  const node = pods.length > 1 && exclusiveTrait(pods, others, (pod) => pod.node);
  return node ? { case: "node", name: node } : { case: "pods", names: pods.map(({ name }) => name) };
}

function explain(culprit: Culprit): { who: string; fix: string } {
  switch (culprit.case) {
    case "revision":
      return {
        who: `the pods of ${culprit.name} are`,
        fix: "Find why that revision uses more cpu or gets more traffic, or roll it back.",
      };
    case "node":
      return {
        who: `the pods on node "${culprit.name}" are`,
        fix: "Check that node for slow or contended cpu, and any routing that prefers its node or zone.",
      };
    case "pods":
      return {
        who:
          culprit.names.length === 1 ? `pod ${quotedList(culprit.names)} is` : `pods ${quotedList(culprit.names)} are`,
        fix: "Spread the work: look for long-lived connections, session affinity, a hot partition or a stuck loop.",
      };
  }
}
