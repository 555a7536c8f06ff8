import { editAutoscaler } from "./autoscaler.ts";
import type { Autoscaled, Edit, Remedy } from "./edit.ts";
import { editTemplate } from "./template.ts";

/** Puts an edit to the object that a person must change. Every command's patches come from here. */
export function remedyOf(autoscaled: Autoscaled, edit: Edit | undefined): Remedy {
  // Taking `replicas` out by a patch would drop the workload to one pod.
  if (!edit || edit.field === "replicas") return {};
  return edit.field === "resources" ? editTemplate(autoscaled, edit) : editAutoscaler(autoscaled, edit);
}
