import { groupBy } from "../../common/group-by.ts";
import { count, list, quotedList } from "../../common/phrases.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Input } from "../../diagnosis/snapshot.ts";
import type { HpaResult } from "./check.ts";

/** One note for each cause that kept something from these diagnoses. A manifest's lack of runtime data is none. */
export function unreadNotes(results: readonly HpaResult[]): string[] {
  const unread = results.flatMap(({ snapshot: { hpa, target, pods, apiServices, evidence, owners }, verdict }) => {
    const inputs: (readonly [string, Input<unknown> | undefined])[] = [
      [`${hpa.targetRef.kind}s`, target.state === "unreadable" ? target : undefined],
      ["Pods", pods],
      ["APIServices", apiServices],
      ["ScaledObjects", owners?.scaledObject],
      ["Rollouts", owners?.rollout],
      ["Canaries", owners?.canary],
      ["PodMetrics", evidence.samples],
      ["Events", evidence.hpaEvents],
      ["Events", evidence.targetEvents],
      ["Events", evidence.ownerEvents],
      ["Events", evidence.nodeAnnouncements],
      ["Events", evidence.evictions],
      ...[...(evidence.replicaSets?.values() ?? [])].map((read) => ["ReplicaSets", read] as const),
    ];
    if (!verdict.deployed) return [];
    return inputs.flatMap(([kind, input]) => (input?.state === "unreadable" ? { kind, cause: input.cause } : []));
  });
  return [...groupBy(unread, ({ cause }) => cause)].map(
    ([cause, inputs]) => `Could not read ${list(inputs.map(({ kind }) => kind))}: ${cause}.`,
  );
}

export function kedaOperatorNotes(silence: Input<boolean>): string[] {
  return silence.state === "unreadable"
    ? [`Could not read the HPAs of other namespaces, which show whether keda-operator runs: ${silence.cause}.`]
    : [];
}

/** Of the ScaledJobs with these names: all, or the one that was asked for. */
export function scaledJobNotes(names: readonly string[], asked?: string): string[] {
  const meant = names.filter((name) => asked === undefined || name === asked).map((name) => plainText(name));
  if (meant.length === 0) return [];
  return [
    `Not judged: ${count(meant.length, "ScaledJob")} (${quotedList(meant)}). KEDA starts a ScaledJob's Jobs without an HPA.`,
  ];
}
