import { isSameData } from "../../common/same-data.ts";
import type { Memory } from "../memory.ts";
import type { Snapshot } from "../snapshot.ts";
import { targetText } from "../wording.ts";

/** Whether that part of the HPA's spec has changed since the previous verdict. */
export function wasEdited(
  { hpa, previous }: Pick<Snapshot, "hpa" | "previous">,
  field: keyof NonNullable<Memory["spec"]>,
): boolean {
  if (!previous) return false;
  if (previous.memory?.spec) return !isSameData(previous.memory.spec[field], hpa[field]);
  // After a restart there is only the stored status, which does not show `behavior`.
  const { replicas, metrics } = previous.status;
  if (field === "max") return replicas.max !== hpa.max;
  return field === "metrics" && metrics.map(({ target }) => target).join() !== hpa.metrics.map(targetText).join();
}

export function wasSpecEdited(snapshot: Pick<Snapshot, "hpa" | "previous">): boolean {
  return (["max", "metrics", "behavior"] as const).some((field) => wasEdited(snapshot, field));
}
