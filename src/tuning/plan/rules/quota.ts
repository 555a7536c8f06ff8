// Whether the quotas still admit the pods that the peak needs.
import { quotaShortfalls, shortfallText } from "../../../capacity/quota.ts";
import { count } from "../../../common/phrases.ts";
import type { Candidate } from "../../model/candidate.ts";
import { podsAtPeak } from "../../model/peak.ts";
import { peakOf } from "../../model/spans.ts";
import type { ChangeParts } from "../change.ts";
import type { Runs } from "../runs.ts";
import { harmful, type PlanReason } from "../verdict.ts";

export function quotaReasons({ input, base, before, after }: Runs, { quota, pod }: ChangeParts): PlanReason[] {
  const { admitted, quotas } = quota;
  // A queue has no peak that must be carried at once, so it needs the pods that it had.
  const peakFor = (settings: Candidate): number =>
    base.queue ? peakOf(base, (sync) => before.run.replicas[sync] ?? 0) : podsAtPeak(input, base, settings);
  const needed = Math.min(after.settings.max, Math.max(after.settings.min, peakFor(after.settings)));
  if (admitted.after >= needed || !pod.nextPod) return [];

  // A lower target or a higher maximum only asks for more pods. It is harmful where those that fit carry less than before.
  const carried = Math.min(1, Math.min(admitted.before, before.settings.max) / peakFor(before.settings));
  const carries = admitted.after / peakFor({ ...before.settings, pod: after.settings.pod });
  const missesFloor = admitted.after < after.settings.min && admitted.before >= before.settings.min;
  if (!(carries < carried) && !missesFloor) return [];
  const lacking = shortfallText(quotaShortfalls(quotas.after, [{ spec: pod.nextPod, more: needed }]));
  const need = missesFloor ? `minReplicas is ${after.settings.min}` : `the peak needs ${needed}`;
  return [harmful(`The quota would admit ${count(admitted.after, "pod")}, and ${need}. It lacks ${lacking}.`)];
}
