import type { Hpa, PodSample } from "../../autoscaling/objects.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { projectSample, type RawPodMetrics } from "../../cluster/project/evidence.ts";
import { readEvidence } from "../../cluster/read-evidence.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Fetched } from "../../diagnosis/snapshot.ts";
import type { Api } from "../../kube/client.ts";
import { stableCause } from "../../kube/errors.ts";
import { pathOf } from "../../kube/resource.ts";
import { type EvidenceReader, samplesOf } from "../check.ts";

/** Past this many, one list of the whole cluster's samples is quicker than one for each namespace. */
const MOST_NAMESPACES_LISTED_APART = 200;

type Samples = Fetched<ReadonlyMap<string, PodSample>>;

/** Several HPAs share their lists of samples. */
export function evidenceReader(api: Api, hpas: readonly Hpa[]): EvidenceReader {
  const clusterWide = new Set(hpas.map(({ namespace }) => namespace)).size > MOST_NAMESPACES_LISTED_APART;
  const lists = new Map<string | undefined, Promise<Samples>>();
  return async (snapshot, request) => {
    if (request.kind !== "samples" || hpas.length === 1) return readEvidence(api, snapshot, request);
    const namespace = clusterWide ? undefined : snapshot.hpa.namespace;
    const list = lists.get(namespace) ?? listSamples(api, namespace);
    lists.set(namespace, list);
    const all = await list;
    return { samples: all.state === "found" ? { ...all, value: samplesOf(snapshot, all.value) } : all };
  };
}

async function listSamples(api: Api, namespace: string | undefined): Promise<Samples> {
  try {
    const { items } = await api.request<{ items?: RawPodMetrics[] }>({ path: pathOf(KINDS.PodMetrics, { namespace }) });
    const value = new Map(items?.map((item) => [keyOf(item.metadata ?? {}), projectSample(item)]));
    return { state: "found", value, readAt: Date.now() };
  } catch (error) {
    return { state: "unreadable", cause: stableCause(error), readAt: Date.now() };
  }
}
