import { NODE_ANNOUNCERS } from "../autoscaling/messages.ts";
import type { ClusterEvent, Hpa, PodSample, ReplicaSet } from "../autoscaling/objects.ts";
import { formatSelector } from "../autoscaling/selector.ts";
import type { EvidenceRequest } from "../diagnosis/evidence/requests.ts";
import type { Evidence, Fetched, TargetLookup } from "../diagnosis/snapshot.ts";
import type { Api } from "../kube/client.ts";
import { stableCause } from "../kube/errors.ts";
import { listEach } from "../kube/list.ts";
import { pathOf } from "../kube/resource.ts";
import { KINDS } from "./kinds.ts";
import { selectorOf } from "./namespace-cache.ts";
import { projectEvent, projectSample, type RawEvent, type RawPodMetrics } from "./project/evidence.ts";
import { projectReplicaSet } from "./project/workload.ts";

export const READ_TIMEOUT_MS = 10_000;

/** A Snapshot will do. */
export interface Subject {
  readonly hpa: Hpa;
  readonly target: TargetLookup;
}

/** Reads what a verdict asks for, to be added with `mergeEvidence`. It never throws: a failed read is `unreadable`. */
export async function readEvidence(api: Api, { hpa, target }: Subject, request: EvidenceRequest): Promise<Evidence> {
  const { namespace } = hpa;
  switch (request.kind) {
    case "samples":
      return { samples: await fetched(readSamples(api, namespace, target)) };
    case "hpaEvents":
      return { hpaEvents: await fetched(readEvents(api, namespace, [`involvedObject.uid=${hpa.uid},type=Warning`])) };
    case "targetEvents": {
      const selectors = target.state === "found" ? [`involvedObject.uid=${target.value.uid},reason=FailedCreate`] : [];
      return { targetEvents: await fetched(readEvents(api, namespace, selectors)) };
    }
    case "nodeAnnouncements": {
      const selectors = Object.keys(NODE_ANNOUNCERS).map((reason) => `involvedObject.kind=Pod,reason=${reason}`);
      return { nodeAnnouncements: await fetched(readEvents(api, namespace, selectors)) };
    }
    case "replicaSet":
      return { replicaSets: new Map([[request.name, await fetched(readReplicaSet(api, namespace, request.name))]]) };
  }
}

export function mergeEvidence(older: Evidence, newer: Evidence): Evidence {
  if (!older.replicaSets || !newer.replicaSets) return { ...older, ...newer };
  return { ...older, ...newer, replicaSets: new Map([...older.replicaSets, ...newer.replicaSets]) };
}

async function fetched<T>(read: Promise<T>): Promise<Fetched<T>> {
  try {
    const value = await read;
    return { state: "found", value, readAt: Date.now() };
  } catch (error) {
    return { state: "unreadable", cause: stableCause(error), readAt: Date.now() };
  }
}

async function readSamples(api: Api, namespace: string, target: TargetLookup): Promise<PodSample[]> {
  const selector = selectorOf(target);
  if (!selector) return [];
  // Not in pages: a metrics server passes a limit on to its own list of pods, and returns no token to continue with.
  const { items } = await api.request<{ items?: readonly RawPodMetrics[] }>({
    path: pathOf(KINDS.PodMetrics, { namespace }),
    query: { labelSelector: formatSelector(selector) },
    timeoutMs: READ_TIMEOUT_MS,
  });
  return items?.map(projectSample) ?? [];
}

/** One request for each field selector, since those have no "or". */
async function readEvents(api: Api, namespace: string, fieldSelectors: readonly string[]): Promise<ClusterEvent[]> {
  const events: ClusterEvent[] = [];
  for (const fieldSelector of fieldSelectors) {
    const request = { path: pathOf(KINDS.Event, { namespace }), query: { fieldSelector }, timeoutMs: READ_TIMEOUT_MS };
    await listEach<RawEvent>(api, request, (event) => events.push(projectEvent(event)));
  }
  return events;
}

async function readReplicaSet(api: Api, namespace: string, name: string): Promise<ReplicaSet> {
  const path = pathOf(KINDS.ReplicaSet, { namespace, name });
  return projectReplicaSet(await api.request({ path, timeoutMs: READ_TIMEOUT_MS }));
}
