// Which environment a history belongs to. Environments may share an HPA's name, and the recorded settings tell them apart.
import { targetOf } from "../model/candidate.ts";
import type { LoadHistory } from "../model/history.ts";
import type { Side } from "./side.ts";

/** Whether the last settings that were recorded are this side's, as far as they were recorded. */
export function mayBePastOf({ hpa, metrics }: Side, { periods }: LoadHistory): boolean {
  const { min = hpa.min, max = hpa.max, targets = [] } = periods?.at(-1) ?? {};
  return (
    min === hpa.min &&
    max === hpa.max &&
    metrics.every((metric, index) => (targets[index] ?? targetOf(metric)) === targetOf(metric))
  );
}
