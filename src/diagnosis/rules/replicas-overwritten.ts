import type { ReplicaChange } from "../../api/hpa-health.ts";
import type { Owner, Workload } from "../../autoscaling/objects.ts";
import { isKeda } from "../../autoscaling/owners.ts";
import { formatDuration } from "../../common/duration.ts";
import { commonest, count, named } from "../../common/phrases.ts";
import type { OwnerFacts } from "../facts/owners.ts";
import { quote } from "../wording.ts";
import { fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

type Subject = { readonly case: "owned"; readonly owner: Owner; readonly target: string } | Idle | Conflict;

interface Idle {
  readonly case: "idle";
  readonly scaledObject: string;
  readonly idle: number;
  readonly min: number;
}

interface Conflict {
  readonly case: "fight";
  readonly manager?: string;
  readonly owner?: Owner;
  readonly replicasInLastApplied: boolean;
  /** What the writer sends: a count alone, a manifest that has none, one that may have none, or one that has. */
  readonly sends: "scale" | "no-replicas" | "one-or-none" | "replicas";
  readonly flapWindowMs: number;
}

/** One or two overwrites may be a person scaling by hand. */
const OVERWRITES_TO_REPORT = 3;

const REMOVE = "Remove replicas from the manifest";

interface Tool {
  readonly manager: RegExp;
  readonly tool: string;
  readonly fix: string;
  /** The option that makes it replace an object instead of patching it. */
  readonly replaces?: string;
}

/** By the name that each tool writes into managedFields. */
const TOOLS: readonly Tool[] = [
  {
    manager: /^argocd/,
    tool: "Argo CD",
    replaces: "the sync option Replace=true",
    fix: `${REMOVE} in Git, or list /spec/replicas under the Application's ignoreDifferences together with the sync option RespectIgnoreDifferences=true.`,
  },
  { manager: /^kustomize-controller/, tool: "Flux", fix: `${REMOVE} that the Kustomization applies.` },
  {
    manager: /^helm-controller/,
    tool: "Flux",
    replaces: "the HelmRelease's upgrade.force",
    fix: "Have the chart leave replicas out when autoscaling is on, or list /spec/replicas under the HelmRelease's driftDetection.ignore.",
  },
  {
    manager: /^helm/i,
    tool: "Helm",
    replaces: "--force",
    fix: "Have the chart leave replicas out when autoscaling is on.",
  },
  {
    manager: /^kubectl/,
    tool: "kubectl",
    replaces: "kubectl replace",
    fix: `${REMOVE} that is applied.`,
  },
];

export const replicasOverwritten: Rule<Subject, { times: number; sizes: readonly number[] }> = {
  check({ target, snapshot, hpa, owners }, history) {
    // KEDA itself sets the count of its own HPA's target, in a fallback or a pause.
    const overwrites = history.overwrites.filter(({ manager }) => !(isKeda(hpa) && manager?.startsWith("keda")));
    const numbers = { times: overwrites.length, sizes: [...new Set(overwrites.map(({ to }) => to))] };
    if (target?.kind === "ReplicaSet" && target.owner) {
      // The owner puts the count back within milliseconds, so this needs no history.
      const subject = { case: "owned", owner: target.owner, target: named(target) } as const;
      return fault({ subject, numbers, edit: { field: "scaleTargetRef", to: target.owner } });
    }
    const idle = idleCountConflict(owners);
    // KEDA and the HPA do not conflict while the ScaledObject is active.
    const isActive = owners.scaledObject?.active?.status === "True";
    if (idle) return fault({ subject: idle, numbers, severity: isActive ? "info" : undefined });
    if (!history.recorded) return NO_HISTORY;
    const third = overwrites[OVERWRITES_TO_REPORT - 1];
    if (!target || !third) return PASS;
    return fault({
      subject: {
        case: "fight",
        manager: commonest(overwrites.flatMap((change) => change.manager ?? [])),
        owner: target.owner,
        replicasInLastApplied: target.replicasInLastApplied ?? false,
        sends: whatIsSent(overwrites, target),
        flapWindowMs: snapshot.settings.flapWindowMs,
      },
      numbers,
      began: Date.parse(third.time),
    });
  },
  describe(subject, { times, sizes }) {
    if (subject.case === "owned") {
      return {
        message: `${named(subject.owner)} owns ${subject.target} and undoes every change that the HPA makes`,
        fix: `Point spec.scaleTargetRef at ${named(subject.owner)}.`,
        evidence: [],
      };
    }
    if (subject.case === "idle") {
      return {
        message: `${subject.scaledObject} has idleReplicaCount ${subject.idle}, below the HPA's minimum of ${subject.min}: while it is idle, KEDA and the HPA undo each other's count`,
        fix: "Remove idleReplicaCount and set minReplicaCount to the count that you want when idle, or set idleReplicaCount to 0, the only value that the HPA leaves alone.",
        evidence: [],
      };
    }
    const { writer, fix } = identify(subject);
    const often = `${count(times, "time")} in ${formatDuration(subject.flapWindowMs)}`;
    return {
      message: `${writer} set the replicas${sizes.length === 1 ? ` to ${sizes[0]},` : ""} ${often}, and the HPA undid it`,
      fix,
      evidence: ["status.history lists each change and its writer"],
    };
  },
};

function idleCountConflict({ scaledObject, pausedBy }: OwnerFacts): Idle | undefined {
  if (!scaledObject || pausedBy) return undefined;
  const { idleReplicas: idle = 0, minReplicas: min } = scaledObject;
  return idle > 0 && idle < min ? { case: "idle", scaledObject: named(scaledObject), idle, min } : undefined;
}

/** Names the writer, with a fix for that tool alone. */
function identify(writeConflict: Conflict): { writer: string; fix: string } {
  const { manager, owner } = writeConflict;
  const known = TOOLS.find((tool) => tool.manager.test(manager ?? ""));
  const name = manager === undefined ? "another writer" : `"${quote(manager)}"`;
  if (known) return { writer: `${known.tool} (${name})`, fix: fixFor(writeConflict, known) };
  if (!owner) {
    const fix = `Stop ${manager === undefined ? "that writer" : name} from setting spec.replicas.`;
    return { writer: name, fix: fixFor(writeConflict, { fix }) };
  }
  return {
    writer: `the operator of ${named(owner)} (${name})`,
    fix: `Point the HPA at ${named(owner)} if it has a scale subresource; otherwise unset the replica count there, or use that operator's own autoscaling.`,
  };
}

function whatIsSent(overwrites: readonly ReplicaChange[], { replicasInLastApplied }: Workload): Conflict["sends"] {
  if (overwrites.every(({ viaScale }) => viaScale)) return "scale";
  // A manifest without replicas that replaces the whole object gets the default, which is one.
  if (replicasInLastApplied || overwrites.some(({ to }) => to !== 1)) return "replicas";
  return replicasInLastApplied === false ? "no-replicas" : "one-or-none";
}

function fixFor(writeConflict: Conflict, { fix: writersFix, replaces }: Pick<Tool, "fix" | "replaces">): string {
  const apply = `replacing the whole object resets the count to one: apply or patch it${replaces ? `, without ${replaces}` : ""}.`;
  switch (writeConflict.sends) {
    case "scale":
      return `Stop the job or tool that scales the workload${writeConflict.manager === "kubectl" ? " with kubectl scale" : ""}; to hold a size, change the HPA's minReplicas.`;
    case "no-replicas":
      return `The manifest sets no replicas, so ${apply}`;
    case "one-or-none":
      return `If the manifest sets no replicas, ${apply} If it does: ${writersFix} ${removalWarning(writeConflict)}`;
    case "replicas":
      return `${writersFix} ${removalWarning(writeConflict)}`;
  }
}

function removalWarning({ replicasInLastApplied }: Conflict): string {
  return replicasInLastApplied
    ? "Take care: removing replicas from the manifest now will drop the workload to one pod. First take it out of the last-applied annotation, with kubectl apply edit-last-applied."
    : "Take care: removing replicas from a manifest can drop the workload to one pod, unless the HPA was the last to write the field.";
}
