// What else in the files may make an HPA's manifests other than they seem.
import type { Finding } from "../../api/hpa-health.ts";
import type { Doubt } from "../../diagnosis/written.ts";
import type { Autoscaler } from "./autoscalers.ts";
import type { FileCluster } from "./file-cluster.ts";
import { overlayDoubt, referenceDoubt } from "./overlays.ts";
import type { FileInput } from "./read-input.ts";

/** `findings` are those of the manifests as they stand. */
export function doubtAbout(
  input: FileInput,
  cluster: FileCluster,
  own: Autoscaler,
  findings: readonly Finding[],
): Doubt | undefined {
  const isBuilt = input.kustomizations.buildsOf(own.manifest.file).length > 0;
  const around = isBuilt && findings.length > 0 ? cluster.objectsAround(own) : [];
  const doubted = findings.flatMap(({ reason, severity }) => {
    const unread = reason === "MissingRequest" ? cluster.defaultsFor(own).doubt : undefined;
    const cause = unread
      ? `a LimitRange may give the request, and ${unread}`
      : overlayDoubt(input, own, around, reason);
    return cause ? { reason, severity, cause } : [];
  });
  const fault = doubted.find(({ severity }) => severity !== "info");
  const message = fault
    ? `it seems to have ${fault.reason}, but ${fault.cause}`
    : own.target.manifest && referenceDoubt(input, own.manifest, own.target.manifest);
  return message || doubted.length > 0 ? { reasons: doubted.map(({ reason }) => reason), message } : undefined;
}
