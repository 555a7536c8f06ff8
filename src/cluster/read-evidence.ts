import type { V1APIResourceList } from "@kubernetes/client-node";
import { NODE_ANNOUNCERS } from "../autoscaling/messages.ts";
import { listingOf, type MetricListing } from "../autoscaling/metric-listing.ts";
import type { ClusterEvent, PodSample, ReplicaSet } from "../autoscaling/objects.ts";
import { formatSelector } from "../autoscaling/selector.ts";
import { keyOf } from "../common/object-key.ts";
import type { EvidenceRequest, SoughtMetric } from "../diagnosis/evidence/requests.ts";
import { type Evidence, type Fetched, type Snapshot, type TargetLookup, valueOf } from "../diagnosis/snapshot.ts";
import type { Api, Request } from "../kube/client.ts";
import { hasCode, stableCause } from "../kube/errors.ts";
import { joinPath, apiPathOf } from "../kube/resource.ts";
import { KINDS } from "./kinds.ts";
import { selectorOf } from "./namespace-cache.ts";
import { projectName } from "./project/common.ts";
import { projectEvent, projectSample, type RawEvent, type RawPodMetrics } from "./project/evidence.ts";
import type { Raw } from "../kube/raw.ts";
import { projectReplicaSet } from "./project/workload.ts";

export const READ_TIMEOUT_MS = 10_000;
/** Enough for the samples of 10,000 pods. */
const READ_LIMITS = { timeoutMs: READ_TIMEOUT_MS, maxBytes: 8 * 2 ** 20 };
const MOST_EVENTS = 5000;
const SHARED_FOR_MS = 1000;

export type EvidenceSubject = Pick<Snapshot, "hpa" | "target" | "owners">;

export interface Reader {
  readonly api: Api;
  /** By the API server's clock. */
  readonly now: () => number;
  readonly shared: SharedReads;
  readonly onFailure?: (error: unknown) => void;
}

/** Reads what a verdict asks for, to be added with `mergeEvidence`. It never throws: a failed read is `unreadable`. */
export async function readEvidence(
  reader: Reader,
  { hpa, target, owners }: EvidenceSubject,
  request: EvidenceRequest,
): Promise<Evidence> {
  const { api, shared } = reader;
  const { namespace } = hpa;
  const events = (fieldSelectors: readonly string[]): Promise<Fetched<ClusterEvent[]>> =>
    fetched(reader, readEvents(api, namespace, fieldSelectors));
  const warningsOn = (object?: { readonly uid: string }): Promise<Fetched<ClusterEvent[]>> =>
    events(object ? [`involvedObject.uid=${object.uid},type=Warning`] : []);
  switch (request.kind) {
    case "samples":
      return { samples: await fetched(reader, readSamples(api, namespace, target)) };
    case "hpaEvents":
      return { hpaEvents: await warningsOn(hpa) };
    case "targetEvents":
      return { targetEvents: await warningsOn(valueOf(target)) };
    case "ownerEvents":
      return { ownerEvents: await warningsOn(valueOf(owners?.scaledObject)) };
    case "podEvents":
      return { podEvents: await fetched(reader, readPodWarnings(reader, namespace, new Set(request.uids))) };
    case "evictions": {
      const read = (): Promise<ClusterEvent[]> =>
        readEvents(api, namespace, ["involvedObject.kind=Pod,type=Warning,reason=Evicted"]);
      return { evictions: await fetched(reader, shared.get(`Event ${namespace} evictions`, read)) };
    }
    case "metricListings": {
      const listings = request.metrics.map((metric) => readListing(reader, metric));
      return { metricListings: await fetched(reader, Promise.all(listings)) };
    }
    case "nodeAnnouncements":
      return {
        nodeAnnouncements: await events(
          Object.keys(NODE_ANNOUNCERS).map((reason) => `involvedObject.kind=Pod,reason=${reason}`),
        ),
      };
    case "replicaSet": {
      const { name } = request;
      const read = shared.get(`ReplicaSet ${keyOf({ namespace, name })}`, () => readReplicaSet(api, namespace, name));
      return { replicaSets: new Map([[name, await fetched(reader, read)]]) };
    }
  }
}

/** Lets the HPAs that ask for one thing at about the same time share the read. A key starts with what is read. */
export class SharedReads {
  readonly #reads = new Map<string, Promise<unknown>>();

  get<T>(key: string, read: () => Promise<T>): Promise<T> {
    const shared = (this.#reads.get(key) as Promise<T> | undefined) ?? read();
    if (!this.#reads.has(key)) {
      this.#reads.set(key, shared);
      const forgetSoon = (): unknown => setTimeout(() => this.#reads.delete(key), SHARED_FOR_MS).unref();
      shared.then(forgetSoon, forgetSoon);
    }
    return shared;
  }
}

export function mergeEvidence(older: Evidence, newer: Evidence): Evidence {
  if (!older.replicaSets || !newer.replicaSets) return { ...older, ...newer };
  return { ...older, ...newer, replicaSets: new Map([...older.replicaSets, ...newer.replicaSets]) };
}

export async function fetched<T>(
  { now, onFailure }: Pick<Reader, "now" | "onFailure">,
  read: Promise<T>,
): Promise<Fetched<T>> {
  try {
    const value = await read;
    return { state: "found", value, readAt: now() };
  } catch (error) {
    onFailure?.(error);
    return { state: "unreadable", cause: stableCause(error), readAt: now() };
  }
}

async function readSamples(api: Api, namespace: string, target: TargetLookup): Promise<PodSample[]> {
  const selector = selectorOf(target);
  if (!selector) return [];
  const samples: PodSample[] = [];
  await listPodMetrics(api, namespace, {
    ...READ_LIMITS,
    query: { labelSelector: formatSelector(selector) },
    onItem: (item) => samples.push(projectSample(item as RawPodMetrics)),
  });
  return samples;
}

/** Not in pages: a metrics server passes a limit on to its own list of pods, and returns no token to continue with. */
export async function listPodMetrics(
  api: Api,
  namespace: string | undefined,
  request: Omit<Request, "path">,
): Promise<void> {
  const list = (version: string): Promise<unknown> =>
    api.request({ ...request, path: apiPathOf({ ...KINDS.PodMetrics, version }, { namespace }) });
  // Since Kubernetes 1.37 there is also v1, of the same shape, and a server may have only that.
  await list(KINDS.PodMetrics.version).catch((error: unknown) => {
    if (!hasCode(error, 404)) throw error;
    return list("v1");
  });
}

/** One request for each field selector, since those have no "or". */
async function readEvents(api: Api, namespace: string, fieldSelectors: readonly string[]): Promise<ClusterEvent[]> {
  const events: ClusterEvent[] = [];
  for (const fieldSelector of fieldSelectors) {
    // One page, so that the read has one deadline.
    await api.request({
      ...READ_LIMITS,
      path: apiPathOf(KINDS.Event, { namespace }),
      query: { fieldSelector, limit: String(MOST_EVENTS) },
      onItem: (item) => events.push(projectEvent(item as RawEvent)),
    });
  }
  return events;
}

/** One list for the whole namespace, since a request for each pod would be many in an outage. */
async function readPodWarnings(
  { api, shared }: Reader,
  namespace: string,
  uids: ReadonlySet<string | undefined>,
): Promise<ClusterEvent[]> {
  const read = (): Promise<ClusterEvent[]> => readEvents(api, namespace, ["involvedObject.kind=Pod,type=Warning"]);
  return (await shared.get(`Event ${namespace}`, read)).filter(({ about }) => uids.has(about));
}

async function readListing({ api, shared }: Reader, { group, version, name }: SoughtMetric): Promise<MetricListing> {
  const entries = await shared.get(`APIResourceList ${group}/${version}`, async () => {
    const list = await api.request<Raw<V1APIResourceList>>({
      ...READ_LIMITS,
      path: joinPath(["apis", group, version]),
    });
    return (list.resources ?? []).map((resource) => projectName(resource.name));
  });
  return listingOf(group, name, entries);
}

async function readReplicaSet(api: Api, namespace: string, name: string): Promise<ReplicaSet> {
  const path = apiPathOf(KINDS.ReplicaSet, { namespace, name });
  return projectReplicaSet(await api.request({ path, timeoutMs: READ_TIMEOUT_MS }));
}
