import type { Hpa, Workload } from "../../autoscaling/objects.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const targetNotFound: Rule = {
  reason: "TargetNotFound",
  check(facts) {
    const { hpa, report, snapshot, metrics, now } = facts;
    const missing = whatIsMissing(facts);
    if (!missing) return undefined;
    const ref = hpa.targetRef;
    const failure = report.outcome === "target-unreadable" ? report.ableToScale : undefined;
    const near = nearMatch(ref, snapshot.neighbours);
    const problem =
      missing === "kind" ? `there is no kind "${ref.kind}" in API group "${ref.group}"` : `there is no ${named(ref)}`;
    return {
      message: near ? `${problem}; did you mean ${named(near)}?` : problem,
      fix: near
        ? `Set spec.scaleTargetRef to apiVersion ${near.group}/v1, kind ${near.kind}, name ${near.name}.`
        : `Correct spec.scaleTargetRef, ${missing === "kind" ? "install the kind's CRD" : "create the target"}, or delete the HPA if its workload is gone.`,
      evidence: failure ? [`the controller says: ${quote(failure.message)}`] : [],
      blinds: indexesOf(metrics),
      edits: "target",
      began: report.outcome === "never-synced" ? hpa.createdAt : (failure?.changedAt ?? now),
      meanwhile: "Pending",
    };
  },
};

export function whatIsMissing({ snapshot: { target }, report, hpa }: Facts): "kind" | "object" | undefined {
  if (target.state === "unknown-kind") return "kind";
  if (target.state === "absent") return "object";
  if (target.state !== "unreadable" || report.outcome !== "target-unreadable") return undefined;
  const words = report.ableToScale?.message ?? "";
  if (words.includes("no matches for kind")) return "kind";
  // A custom resource that exists and has no /scale is "not found" as well.
  return hpa.targetRef.group === "apps" && words.endsWith("not found") ? "object" : undefined;
}

function nearMatch({ kind, name }: Hpa["targetRef"], neighbours: readonly Workload[]): Workload | undefined {
  const mostEdits = Math.min(2, Math.floor(name.length / 3));
  return neighbours
    .filter((workload) => Math.abs(workload.name.length - name.length) <= mostEdits)
    .map((workload) => ({ workload, edits: editDistance(name.toLowerCase(), workload.name) }))
    .filter(({ edits }) => edits <= mostEdits)
    .sort(
      (a, b) =>
        a.edits - b.edits ||
        editDistance(kind, a.workload.kind) - editDistance(kind, b.workload.kind) ||
        a.workload.name.localeCompare(b.workload.name),
    )[0]?.workload;
}

/** Insertions, deletions, substitutions and swaps of neighbouring characters. */
function editDistance(a: string, b: string): number {
  let twoBack: number[] = [];
  let oneBack = Array.from({ length: b.length + 1 }, (_, j) => j);
  const at = (row: readonly number[], j: number): number => row[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(twoBack, j - 2) + 1 : Infinity;
      row.push(
        Math.min(at(oneBack, j) + 1, at(row, j - 1) + 1, at(oneBack, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1), swap),
      );
    }
    [twoBack, oneBack] = [oneBack, row];
  }
  return at(oneBack, b.length);
}
