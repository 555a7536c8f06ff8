import type { AsWritten } from "../../autoscaling/as-written.ts";
import { mappingOf } from "../../common/mapping.ts";
import type { KubeObject } from "../../kube/resource.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export function projectAsWritten({ metadata, spec }: KubeObject & { readonly spec?: AsWritten["spec"] }): AsWritten {
  const { [LAST_APPLIED]: _copy, ...annotations } = metadata?.annotations ?? {};
  const { template, ...rest } = spec ?? {};
  const ofSpec = metadata?.managedFields?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]) ?? [];
  const ofReplicas = ofSpec.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:replicas"]);
  return {
    labels: metadata?.labels ?? {},
    annotations,
    managers: ofSpec.flatMap(({ manager }) => manager ?? []),
    replicasManagers: ofReplicas.flatMap(({ manager }) => manager ?? []),
    spec: template ? { ...rest, template: { metadata: mappingOf(template).metadata } } : rest,
  };
}
