import type { Hpa, PodSample } from "../../autoscaling/objects.ts";
import { projectSample, type RawPodMetrics } from "../project/evidence.ts";
import { fetched, listPodMetrics, READ_TIMEOUT_MS, readEvidence, SharedReads } from "../read-evidence.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Fetched } from "../../diagnosis/snapshot.ts";
import type { Api } from "../../kube/client.ts";
import { type EvidenceReader, samplesOf } from "../evidence-reader.ts";

/** Past this many, one list of the whole cluster's samples is quicker than one for each namespace. */
const MOST_NAMESPACES_LISTED_APART = 200;

const OF_A_NAMESPACE = { timeoutMs: READ_TIMEOUT_MS, maxBytes: 64 * 2 ** 20 };
const OF_THE_CLUSTER = { maxBytes: 256 * 2 ** 20 };

type Samples = Fetched<ReadonlyMap<string, PodSample>>;

/** Several HPAs share their lists of samples. */
export function evidenceReader(api: Api, now: () => number, hpas: readonly Hpa[]): EvidenceReader {
  const reader = { api, now, shared: new SharedReads() };
  const clusterWide = new Set(hpas.map(({ namespace }) => namespace)).size > MOST_NAMESPACES_LISTED_APART;
  const lists = new Map<string | undefined, Promise<Samples>>();
  return async (snapshot, request) => {
    if (request.kind !== "samples" || hpas.length === 1) return readEvidence(reader, snapshot, request);
    const namespace = clusterWide ? undefined : snapshot.hpa.namespace;
    const list = lists.get(namespace) ?? fetched(reader, listSamples(api, namespace));
    lists.set(namespace, list);
    const all = await list;
    return { samples: all.state === "found" ? { ...all, value: samplesOf(snapshot, all.value) } : all };
  };
}

async function listSamples(api: Api, namespace: string | undefined): Promise<Map<string, PodSample>> {
  const samples = new Map<string, PodSample>();
  await listPodMetrics(api, namespace, {
    ...(namespace === undefined ? OF_THE_CLUSTER : OF_A_NAMESPACE),
    onItem: (item) => samples.set(keyOf((item as RawPodMetrics).metadata ?? {}), projectSample(item as RawPodMetrics)),
  });
  return samples;
}
