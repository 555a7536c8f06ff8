// The pod that a workload's controller would send to the API server next.
import { KINDS } from "../kinds.ts";
import type { RawPod } from "../project/pod.ts";
import type { RawWorkload } from "../project/workload.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { growsByTemplate } from "../../diagnosis/facts/next-pod.ts";
import type { Api } from "../../kube/client.ts";
import { apiPathOf } from "../../kube/resource.ts";

const TEMPLATE_KINDS = ["Deployment", "StatefulSet", "ReplicaSet"] as const;

/** The object whose template the next pod is made from. */
export interface TemplateHolder {
  readonly kind: (typeof TEMPLATE_KINDS)[number];
  readonly name: string;
}

/** The target, or for a paused one and a custom resource, what owns its newest pod. Undefined where none has that template. */
export function nextPodTemplateHolder(facts: Pick<Facts, "target" | "pods">): TemplateHolder | undefined {
  const { target, pods } = facts;
  const holder = target?.group === "apps" && growsByTemplate(facts) ? target : pods.newest?.owner;
  const kind = TEMPLATE_KINDS.find((known) => known === holder?.kind);
  return kind && holder?.group === "apps" && !target?.belowPartition ? { kind, name: holder.name } : undefined;
}

/** The cache keeps no whole template, and a policy may look at any part of one. */
export async function readNextPod(api: Api, { hpa, pods }: Facts, { kind, name }: TemplateHolder): Promise<RawPod> {
  const { namespace } = hpa;
  const { metadata, spec } = await api.request<RawWorkload>({ path: apiPathOf(KINDS[kind], { namespace, name }) });
  const { template, volumeClaimTemplates = [] } = spec ?? {};
  // A policy may refuse pods that no controller owns, and a Deployment owns its pods through a ReplicaSet.
  const owner = kind === "Deployment" ? { kind: "ReplicaSet", name: pods.newest?.owner?.name ?? name } : { kind, name };
  const podName = `${name}-dry-run`;
  const claims = volumeClaimTemplates.map((claim) => ({
    name: claim.metadata?.name,
    persistentVolumeClaim: { claimName: `${claim.metadata?.name}-${podName}` },
  }));
  const volumes = (template?.spec?.volumes ?? []).filter((volume) => !claims.some((one) => one.name === volume.name));
  const revision = Object.entries(pods.newest?.labels ?? {}).filter(([key]) => REVISION_LABELS.includes(key));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      namespace,
      name: podName,
      generateName: `${owner.name}-`,
      labels: { ...Object.fromEntries(revision), ...template?.metadata?.labels },
      annotations: template?.metadata?.annotations,
      ownerReferences: [{ apiVersion: "apps/v1", ...owner, uid: metadata?.uid, controller: true }],
    },
    spec: { ...template?.spec, volumes: [...claims, ...volumes] },
  };
}

/** The controllers add these, and a placement rule may go by them. */
const REVISION_LABELS = ["pod-template-hash", "controller-revision-hash"];
