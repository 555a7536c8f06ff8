// Reads a cluster once, including its Nodes and every pod's scheduling constraints.
import type { V1Node, V1Pod } from "@kubernetes/client-node";
import type { Node, NodeView, PlacedPod } from "../../autoscaling/scheduling.ts";
import { podSize } from "../../capacity/pod-size.ts";
import type { ClusterCache } from "../cache.ts";
import { KINDS, type ListScope } from "../kinds.ts";
import type { Raw } from "../../kube/raw.ts";
import { projectNode, projectPlacement, READ_FOR_PLACEMENT } from "../project/scheduling.ts";
import type { Input } from "../../diagnosis/snapshot.ts";
import type { Api } from "../../kube/client.ts";
import { readServerMinor } from "../../kube/discovery.ts";
import { hasCode, stableCause } from "../../kube/errors.ts";
import { listEach } from "../../kube/list.ts";
import { type KubeObject, apiPathOf } from "../../kube/resource.ts";
import { listKind, readCluster } from "./read-cluster.ts";

/** A node's free capacity depends on the pods of all namespaces, so those are listed in place of the HPAs' own. */
export async function readClusterWithNodes(
  api: Api,
  scopes: readonly ListScope[],
): Promise<{ cache: ClusterCache; view: Input<NodeView> }> {
  let view: Input<NodeView> = { state: "unreadable", cause: "they were not listed" };
  const cache = await readCluster(api, scopes, async (into, _, kind) => {
    if (kind === "Pod") view = await listNodesAndPods(into, api);
    if (kind !== "Pod" || view.state === "unreadable") await listKind(into, api, kind, scopes);
  });
  return { cache, view };
}

async function listNodesAndPods(cache: ClusterCache, api: Api): Promise<Input<NodeView>> {
  const nodes: Node[] = [];
  const pods: PlacedPod[] = [];
  let reading = "Nodes";
  try {
    const { Node: nodeRow, Pod: podRow } = KINDS;
    await listEach<Raw<V1Node>>(api, { path: apiPathOf(nodeRow), unread: nodeRow.unread }, (raw) =>
      nodes.push(projectNode(raw)),
    );

    reading = "the pods of all namespaces";
    const unread = podRow.unread?.filter((name) => !READ_FOR_PLACEMENT.includes(name));
    await listEach<Raw<V1Pod>>(api, { path: apiPathOf(podRow), unread }, (raw) => {
      cache.put("Pod", raw);
      const pod = cache.in(raw.metadata?.namespace ?? "").pods.get(raw.metadata?.name ?? "");
      if (pod) pods.push({ pod, placement: projectPlacement(raw.spec) });
    });
  } catch (error) {
    return { state: "unreadable", cause: `could not read ${reading}: ${stableCause(error)}` };
  }
  const [serverMinor, deviceResources] = await Promise.all([
    readServerMinor(api).catch(() => undefined),
    readDeviceResources(api, pods),
  ]);
  return { state: "found", value: { nodes, pods, serverMinor, deviceResources } };
}

const DEVICE_CLASSES = { group: "resource.k8s.io", version: "v1", plural: "deviceclasses" };

interface RawDeviceClass extends KubeObject {
  readonly spec?: { readonly extendedResourceName?: string };
}

/** Where the classes cannot be read, any extended resource that a pod requests may be one of theirs. */
async function readDeviceResources(api: Api, pods: readonly PlacedPod[]): Promise<string[]> {
  const names: string[] = [];
  try {
    await listEach<RawDeviceClass>(api, { path: apiPathOf(DEVICE_CLASSES) }, ({ metadata, spec }) =>
      names.push(`deviceclass.resource.kubernetes.io/${metadata?.name}`, ...[spec?.extendedResourceName ?? []].flat()),
    );
    return names;
  } catch (error) {
    if (hasCode(error, 404)) return [];
    const requested = new Set(pods.flatMap(({ pod }) => Object.keys(podSize(pod.spec).requests)));
    return [...requested].filter((resource) => resource.includes("/"));
  }
}
