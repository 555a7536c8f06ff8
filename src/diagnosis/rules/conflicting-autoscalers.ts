import { hpasNamedAsAmbiguous } from "../../autoscaling/messages.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { distinct, named, quotedList } from "../../common/phrases.ts";
import { indexesOf } from "../facts/metrics.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

type Competitor = Pick<Hpa, "name" | "owner" | "targetRef">;

type Subject =
  | {
      readonly case: "seen";
      readonly rivals: readonly Competitor[];
      /** This HPA and the rivals that have its very target. */
      readonly sharing: readonly Competitor[];
    }
  | { readonly case: "reported"; readonly names: readonly string[] }
  | { readonly case: "one-name"; readonly hpa: string; readonly scaledObjects: readonly string[] };

export const conflictingAutoscalers: Rule<Subject> = {
  check({ snapshot, hpa, report, metrics, switchedOff, rivals }) {
    if (hpa.claimedBy) {
      return fault({ subject: { case: "one-name", hpa: hpa.name, scaledObjects: hpa.claimedBy }, numbers: {} });
    }
    const refusal = report.scalingActive?.reason === "AmbiguousSelector" ? report.scalingActive : undefined;
    const common = { numbers: {}, blinds: indexesOf(metrics), began: refusal?.changedAt };
    if (rivals.length > 0) {
      const sharing = [hpa, ...rivals.filter(({ sameTarget }) => sameTarget).map((rival) => rival.hpa)];
      return fault({
        ...common,
        subject: {
          case: "seen",
          rivals: rivals.map((rival) => competitor(rival.hpa)),
          sharing: sharing.map(competitor),
        },
        severity: switchedOff ? "info" : undefined,
      });
    }
    const { state } = snapshot.target;
    if (!refusal) return state === "unreadable" ? cannotTell("the target's selector is not known") : PASS;
    if (state !== "found" && state !== "unreadable") return PASS;
    return fault({
      ...common,
      subject: { case: "reported", names: hpasNamedAsAmbiguous(refusal.message).filter((name) => name !== hpa.name) },
      // The rival may just have been deleted.
      waitsOutGrace: true,
      meanwhile: "Pending",
    });
  },
  describe(subject) {
    if (subject.case === "one-name") {
      return {
        message: `ScaledObjects ${quotedList(subject.scaledObjects)} each name their HPA "${subject.hpa}", so KEDA rewrites it for each of them in turn, and a target may be scaled on the wrong triggers`,
        fix: "Give each ScaledObject its own spec.advanced.horizontalPodAutoscalerConfig.name, or remove that field. If they have one target, keep one ScaledObject with all the triggers.",
        evidence: [],
      };
    }
    if (subject.case === "reported") {
      return {
        message: `the controller says that ${subject.names.length > 0 ? controls(subject.names) : "another HPA controls"} the same pods`,
        fix: "Delete the other HPA. The controller remembers its selector until then, even if its target is gone.",
        evidence: [],
      };
    }
    const { rivals, sharing } = subject;
    return {
      message: `${controls(rivals.map(({ name }) => name))} the same pods, so the controller scales on none of their metrics`,
      fix: fixFor(sharing),
      evidence: distinct(rivals.map(({ name, targetRef }) => `HPA "${name}" targets ${named(targetRef)}`)),
    };
  },
};

function competitor({ name, owner, targetRef }: Hpa): Competitor {
  return { name, owner, targetRef };
}

function controls(names: readonly string[]): string {
  return names.length === 1 ? `HPA ${quotedList(names)} controls` : `HPAs ${quotedList(names)} control`;
}

function fixFor(sharing: readonly Competitor[]): string {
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
