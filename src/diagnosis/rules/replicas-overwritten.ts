import type { Workload } from "../../autoscaling/objects.ts";
import { formatDuration } from "../../common/duration.ts";
import { commonest, count, distinct, named } from "../../common/phrases.ts";
import { OVERWRITES_OF_A_FIGHT } from "../history/swings.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

const REMOVE = "Remove replicas from the manifest";

/** By the name that each tool writes into managedFields. */
const TOOLS: readonly { readonly manager: RegExp; readonly tool: string; readonly fix: string }[] = [
  {
    manager: /^argocd/,
    tool: "Argo CD",
    fix: `${REMOVE} in Git, or list /spec/replicas under the Application's ignoreDifferences together with the sync option RespectIgnoreDifferences=true.`,
  },
  { manager: /^kustomize-controller/, tool: "Flux", fix: `${REMOVE} that the Kustomization applies.` },
  {
    manager: /^helm-controller/,
    tool: "Flux",
    fix: "Have the chart leave replicas out when autoscaling is on, or list /spec/replicas under the HelmRelease's driftDetection.ignore.",
  },
  { manager: /^helm/i, tool: "Helm", fix: "Have the chart leave replicas out when autoscaling is on." },
  {
    manager: /^kubectl/,
    tool: "kubectl",
    fix: `${REMOVE} that is applied, or stop the job that runs kubectl scale; to hold a size, change the HPA's minReplicas.`,
  },
];

export const replicasOverwritten: Rule = {
  reason: "ReplicasOverwritten",
  check({ target, overwrites, snapshot }) {
    if (target?.kind === "ReplicaSet" && target.owner) {
      // The owner puts the count back within milliseconds, so this needs no history.
      return {
        message: `${named(target.owner)} owns ${named(target)} and undoes every change that the HPA makes`,
        fix: `Point spec.scaleTargetRef at ${named(target.owner)}.`,
        evidence: [],
        edits: "target",
      };
    }
    // Rival HPAs undo each other too, and have a reason of their own.
    if (!target || overwrites.length < OVERWRITES_OF_A_FIGHT || snapshot.rivals.length > 0) return undefined;

    const manager = commonest(overwrites.flatMap((change) => change.manager ?? []));
    const { writer, fix } = identify(manager, target);
    const [size, otherSize] = distinct(overwrites.map(({ to }) => `${to}`));
    const times = `${count(overwrites.length, "time")} in ${formatDuration(snapshot.settings.flapWindowMs)}`;
    return {
      message: `${writer} set the replicas${otherSize ? "" : ` to ${size},`} ${times}, and the HPA undid it`,
      fix: `${fix} ${removalWarning(target)}`,
      evidence: ["status.history lists each change and its writer"],
      began: Date.parse(overwrites[OVERWRITES_OF_A_FIGHT - 1]?.time ?? ""),
    };
  },
};

function identify(manager: string | undefined, { owner }: Workload): { writer: string; fix: string } {
  const known = TOOLS.find((tool) => tool.manager.test(manager ?? ""));
  const name = manager === undefined ? "another writer" : `"${quote(manager)}"`;
  if (known) return { writer: `${known.tool} (${name})`, fix: known.fix };
  if (!owner)
    return { writer: name, fix: `Stop ${manager === undefined ? "that writer" : name} from setting spec.replicas.` };
  return {
    writer: `the operator of ${named(owner)} (${name})`,
    fix: `Point the HPA at ${named(owner)} if it has a scale subresource; otherwise unset the replica count there, or use that operator's own autoscaling.`,
  };
}

function removalWarning({ replicasInLastApplied }: Workload): string {
  return replicasInLastApplied
    ? "Take care: removing replicas from the manifest now will drop the workload to one pod. First take it out of the last-applied annotation, with kubectl apply edit-last-applied."
    : "Take care: removing replicas from a manifest can drop the workload to one pod, unless the HPA was the last to write the field.";
}
