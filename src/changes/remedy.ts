import type { Patch } from "../api/hpa-health.ts";
import { editAutoscaler } from "./autoscaler.ts";
import type { ChangeSet } from "./change.ts";
import type { Autoscaled, Edit, Remedy } from "./edit.ts";
import { patchOf } from "./patch.ts";
import { ASPECTS, premisesOf } from "./premises.ts";
import { editTemplate } from "./template.ts";

/** Addresses an edit to the object that a person must change. Every command's changes and patches come from here. */
export function remedyOf(autoscaled: Autoscaled, edit: Edit | undefined): Remedy & { readonly patch?: Patch } {
  const remedy = edit ? addressed(autoscaled, edit) : {};
  return { ...remedy, patch: remedy.revision && patchOf(remedy.revision) };
}

/** The edit as a report hands it to `fix`. Undefined where it has no patch either. */
export function changeSetOf(autoscaled: Autoscaled, edit: Edit): ChangeSet | undefined {
  const { revision } = addressed(autoscaled, edit);
  return revision && { changes: revision.changes, restsOn: premisesOf(autoscaled, ASPECTS[edit.field]) };
}

function addressed(autoscaled: Autoscaled, edit: Edit): Remedy {
  switch (edit.field) {
    case "replicas":
      // Taking `replicas` out by a patch would drop the workload to one pod.
      return {};
    case "other":
      return { revision: edit.revision };
    case "resources":
      return editTemplate(autoscaled, edit);
    default:
      return editAutoscaler(autoscaled, edit);
  }
}
