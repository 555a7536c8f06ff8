// HPAs that are short of the same quota or the same nodes have one fault between them, and one fix.
import { classifyRefusal, classifyUnschedulable } from "../../autoscaling/messages.ts";
import { quotaShortfalls, shortfallText } from "../../capacity/quota.ts";
import { groupBy } from "../../common/group-by.ts";
import { commonest, count } from "../../common/phrases.ts";
import { type Facts, factsOf } from "../../diagnosis/facts/facts.ts";
import { nextPodSpec } from "../../diagnosis/facts/next-pod.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import { quote } from "../../diagnosis/wording.ts";
import { quotaPatch } from "../../changes/quota.ts";

import type { CheckResult, HpaResult } from "./check.ts";

interface Short {
  readonly result: HpaResult;
  readonly facts: Facts;
  /** The quota's name, or the scheduler's words. They count the nodes by what rules each out, and so tell pools apart. */
  readonly of: string;
}

export function withSharedShortages(check: CheckResult): CheckResult {
  const shared = new Map<HpaResult, HpaResult["shared"]>();
  const share = (groups: Iterable<Short[]>, describe: (first: Short, all: Short[]) => HpaResult["shared"]): void => {
    for (const group of groups) {
      const finding = group[0] && group.length > 1 ? describe(group[0], group) : undefined;
      for (const { result } of group) shared.set(result, finding);
    }
  };
  const refused = shortOf(check, "PodCreationRefused", fullQuotaOf);
  share(groupBy(refused, ({ facts, of }) => `${facts.hpa.namespace}/${of}`).values(), ofQuota);
  const unscheduled = shortOf(check, "PodsUnschedulable", fullNodesOf);
  share(groupBy(unscheduled, ({ result, of }) => `${of} ${result.verdict.status.findings[0]?.fix}`).values(), ofNodes);
  return { ...check, results: check.results.map((result) => ({ ...result, shared: shared.get(result) })) };
}

function shortOf({ results }: CheckResult, reason: string, lackOf: (facts: Facts) => string | undefined): Short[] {
  return results
    .filter(({ verdict: { status } }) => status.reason === reason && status.state !== "Pending")
    .flatMap((result) => {
      const facts = factsOf(result.snapshot);
      const of = lackOf(facts);
      return of === undefined ? [] : { result, facts, of };
    });
}

function fullQuotaOf({ refusal }: Facts): string | undefined {
  const cause = refusal && classifyRefusal(quote(refusal.message));
  return cause?.case === "quota-full" ? cause.quota : undefined;
}

function fullNodesOf({ pods }: Facts): string | undefined {
  const { obstacle, words } = classifyUnschedulable(
    commonest(pods.live.flatMap(({ unscheduled }) => unscheduled?.message ?? [])) ?? "",
  );
  return obstacle === "capacity" ? quote(words) : undefined;
}

/** Each HPA's own patch would raise the quota for its pods alone, and undo the one before. */
function ofQuota({ facts: { snapshot }, of: name }: Short, all: readonly Short[]): HpaResult["shared"] {
  const growths = all.flatMap(({ facts }) => {
    const spec = nextPodSpec(facts);
    return spec ? { spec, more: facts.context.asked - facts.pods.existing } : [];
  });
  const shortfalls = quotaShortfalls(valueOf(snapshot.quotas) ?? [], growths);
  const patch = quotaPatch(name, shortfalls);
  const refused = growths.reduce((sum, { more }) => sum + more, 0);
  return (
    patch && {
      reason: "PodCreationRefused",
      message: `quota "${name}" is too small for the ${count(refused, "pod")} that they are missing`,
      fix: `They need another ${shortfallText(shortfalls)}: raise it, or free that much. A higher maxReplicas will not help. A controller that was refused tries again within 17 minutes, and hpa-health explain NAME says how to hasten that.`,
      patch,
    }
  );
}

function ofNodes({ result, of: words }: Short, all: readonly Short[]): HpaResult["shared"] {
  const stuck = all.flatMap(({ facts }) => facts.pods.live.filter(({ unscheduled }) => unscheduled));
  return {
    reason: "PodsUnschedulable",
    message: `${count(stuck.length, "pod")} cannot be scheduled: ${words}`,
    fix: `${result.verdict.status.findings[0]?.fix} hpa-health headroom -A says how much the nodes lack.`,
  };
}
