// Finds autoscalers that some tool makes out of another object or a chart's values, where we cannot judge them.
import { KINDS } from "../../cluster/kinds.ts";
import { isMapping } from "../../common/mapping.ts";
import { isHpa, isScaledObject, type Manifest, textOf, valueAt } from "./manifests.ts";

const KIND = /^(HorizontalPodAutoscaler|ScaledObject)$/;
const KIND_IN_TEXT = /\bkind"?: *"?(HorizontalPodAutoscaler|ScaledObject)\b/;
/** What most charts call the switch for their HPA. */
const SWITCH = /^(autoscaling|hpa)$/i;
/** These hold a change to an autoscaler, or a copy of one. */
const NO_DEFINITION = /^(patch|postRenderers$|annotations$)/;

/** `manifests` are those of the same documents. */
export function embedsAutoscaler(documents: readonly unknown[], manifests: readonly Manifest[]): boolean {
  const isRead = (one: Manifest): boolean => Object.hasOwn(KINDS, one.kind) || isHpa(one) || isScaledObject(one);
  const read = new Set<unknown>(manifests.filter(isRead).map(({ body }) => body));
  // A set visits what is added while it is walked, and each value once, however many aliases lead to it.
  const values = new Set(documents);
  for (const value of values) {
    if (read.has(value)) continue;
    if (isAutoscaler(value)) return true;
    for (const [key, child] of typeof value === "object" ? Object.entries(value ?? {}) : []) {
      if (SWITCH.test(key) && valueAt(child, "enabled") === true) return true;
      if (!NO_DEFINITION.test(key)) values.add(child);
    }
  }
  return false;
}

function isAutoscaler(value: unknown): boolean {
  return isMapping(value)
    ? KIND.test(textOf(value.kind)) && valueAt(value, "spec", "scaleTargetRef") !== undefined
    : textOf(value).includes("scaleTargetRef") && KIND_IN_TEXT.test(textOf(value));
}
