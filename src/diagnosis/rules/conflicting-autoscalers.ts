import { hpasNamedAsAmbiguous } from "../../autoscaling/messages.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { distinct, named, quotedList } from "../../common/phrases.ts";
import { indexesOf } from "../facts/metrics.ts";
import type { Rival } from "../snapshot.ts";
import type { Rule } from "./rule.ts";

export const conflictingAutoscalers: Rule = {
  reason: "ConflictingAutoscalers",
  check({ snapshot, hpa, report, metrics, switchedOff }) {
    const refusal = report.scalingActive?.reason === "AmbiguousSelector" ? report.scalingActive : undefined;
    const accused = hpasNamedAsAmbiguous(refusal?.message ?? "").filter((name) => name !== hpa.name);
    // Two HPAs that name the same missing target have no pods to fight over.
    if (snapshot.target.state !== "found" && snapshot.target.state !== "unreadable") return undefined;
    // An HPA whose target is at zero stops before the controller learns its selector.
    const rivals = snapshot.rivals.filter((r) => r.sameTarget || r.asked !== 0 || accused.includes(r.hpa.name));
    const common = { blinds: indexesOf(metrics), began: refusal?.changedAt };

    if (rivals.length > 0) {
      const names = rivals.map((rival) => rival.hpa.name);
      return {
        ...common,
        message: `${subject(names)} the same pods, so the controller scales on none of their metrics`,
        fix: fixFor(hpa, rivals),
        evidence: distinct(rivals.map((rival) => `HPA "${rival.hpa.name}" targets ${named(rival.hpa.targetRef)}`)),
        severity: switchedOff ? "info" : undefined,
      };
    }
    if (!refusal) return undefined;
    return {
      ...common,
      message: `the controller says that ${accused.length > 0 ? subject(accused) : "another HPA controls"} the same pods`,
      fix: "Delete the other HPA. The controller remembers its selector until then, even if its target is gone.",
      evidence: [],
      // The rival may just have been deleted.
      waitsOutGrace: true,
      meanwhile: "Pending",
    };
  },
};

function subject(names: readonly string[]): string {
  return names.length === 1 ? `HPA ${quotedList(names)} controls` : `HPAs ${quotedList(names)} control`;
}

function fixFor(hpa: Hpa, rivals: readonly Rival[]): string {
  const sharing = [hpa, ...rivals.filter(({ sameTarget }) => sameTarget).map((rival) => rival.hpa)];
  if (sharing.length === 1) {
    return "Separate the workloads' labels so that neither selector matches the other's pods. Selectors are immutable: relabel one pod template where that is enough, or re-create the workload.";
  }
  const [keep, ...others] = sharing.toSorted(
    (a, b) => Number(!a.owner) - Number(!b.owner) || a.name.localeCompare(b.name),
  );
  if (!keep?.owner) return "Keep one HPA with all the metrics in it, and delete the rest.";
  const removals = others.map(({ name, owner }) => (owner ? named(owner) : `HPA "${name}"`));
  return `Keep HPA "${keep.name}", which ${named(keep.owner)} generates and would re-create. Move the metrics into that ${keep.owner.kind} and delete ${removals.join(", ")}.`;
}
