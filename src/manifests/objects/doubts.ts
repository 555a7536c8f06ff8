// Other things in the files that may change an HPA's manifests before they are applied.
import type { Finding } from "../../api/hpa-health.ts";
import type { Doubt } from "../../diagnosis/written.ts";
import type { Autoscaler } from "./autoscalers.ts";
import type { FileCluster } from "./file-cluster.ts";

/** `findings` are those of the manifests as they stand. */
export function doubtAbout(cluster: FileCluster, own: Autoscaler, findings: readonly Finding[]): Doubt | undefined {
  const finding = findings.find(({ reason }) => reason === "MissingRequest");
  const unread = finding && cluster.defaultsFor(own).doubt;
  if (!finding || !unread) return undefined;
  const message = `it seems to have ${finding.reason}, but a LimitRange may give the request, and ${unread}`;
  return { reasons: [finding.reason], message: finding.severity === "info" ? undefined : message };
}
