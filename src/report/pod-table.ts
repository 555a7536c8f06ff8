import { isReady } from "../autoscaling/pod-groups.ts";
import type { PodAccount } from "../autoscaling/proposal.ts";
import { groupBy } from "../common/group-by.ts";
import { formatMilli } from "../common/quantity.ts";
import type { Facts } from "../diagnosis/facts/facts.ts";
import { workloadOf } from "../diagnosis/facts/pods.ts";
import type { Working } from "./arithmetic.ts";

/** With more pods than this, those that the controller treats alike are folded. */
const MOST_UNFOLDED = 20;
const SHOWN_OF_A_FOLD = 3;

export interface PodTable {
  readonly rows: readonly (readonly string[])[];
  readonly folded: boolean;
}

/** Pods that are treated alike stay together, the busiest first. The rarer kinds lead, since they tend to be the cause. */
export function podTable(facts: Facts, { metric, accounts, sampled }: Working, allPods: boolean): PodTable {
  const amount = (milli: bigint): string => formatMilli(milli, metric.name);
  const described = accounts
    .toSorted(busiestFirst)
    .map((account) => ({ ...account, traits: traitsOf(facts, account, sampled, amount) }));
  const alike = [...groupBy(described, ({ traits }) => JSON.stringify(traits)).values()];

  const rows = [["POD", "OWNER", "READY", "REQUEST", "USAGE", "TREATED AS"]];
  for (const members of alike.sort((a, b) => a.length - b.length)) {
    const folds = !allPods && accounts.length > MOST_UNFOLDED && members.length > SHOWN_OF_A_FOLD + 1;
    for (const [index, { pod, usage, traits }] of members.slice(0, folds ? SHOWN_OF_A_FOLD + 1 : Infinity).entries()) {
      const standsForRest = folds && index === SHOWN_OF_A_FOLD;
      const name = standsForRest ? `and ${members.length - index} more` : pod.name;
      const used = usage === undefined ? (sampled ? "-" : "?") : `${standsForRest ? "≤" : ""}${amount(usage)}`;
      rows.push([name, traits.owner, traits.ready, traits.request, used, traits.treatment]);
    }
  }
  return { rows, folded: rows.length <= accounts.length };
}

function busiestFirst(a: PodAccount, b: PodAccount): number {
  return Number((b.usage ?? -1n) - (a.usage ?? -1n)) || a.pod.name.localeCompare(b.pod.name, "en");
}

type Traits = Readonly<Record<"owner" | "ready" | "request" | "treatment", string>>;

function traitsOf(facts: Facts, account: PodAccount, sampled: boolean, amount: (milli: bigint) => string): Traits {
  const { pod, request } = account;
  const owner = workloadOf(facts.snapshot, pod);
  return {
    owner: owner ? `${owner.kind}/${owner.name}` : "none",
    ready: isReady(pod) ? "yes" : "no",
    request: request === undefined ? "-" : request.state === "found" ? amount(request.milli) : "missing",
    treatment: treatmentOf(account, sampled),
  };
}

function treatmentOf({ group }: PodAccount, sampled: boolean): string {
  if (group !== "missing") return group;
  return sampled ? "no sample" : "?";
}
