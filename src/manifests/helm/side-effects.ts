// What a chart may change along with a value, without a reason to refuse the edit.
import { type Assignment, fieldAt } from "../../changes/fields.ts";
import { type Manifest, textOf } from "../files/manifests.ts";

export function sideEffectOf({ kind, body }: Manifest, { path, to }: Assignment): "reported" | undefined {
  const field = path.join(".");
  // An init container has ended before the pod serves. One that keeps running is a sidecar, which the HPA measures.
  const isInitResources =
    /^spec\.template\.spec\.initContainers\.\d+\.resources\b/.test(field) &&
    fieldAt(body, [...path.slice(0, 5), "restartPolicy"]) !== "Always";
  // Charts pass their values on to the application, and put a checksum of that on the pods.
  const isEcho = (kind === "ConfigMap" || kind === "Secret") && /^(data|stringData)\./.test(field);
  const isChecksum = field.startsWith("spec.template.metadata.annotations.") && /^[\da-f]{32,}$/.test(textOf(to));
  return isInitResources || isEcho || isChecksum ? "reported" : undefined;
}
