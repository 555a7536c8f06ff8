// The runtime data of a dump, served as a cluster would serve it.
import { LEASE_NAME } from "../../api/hpa-health.ts";
import { NODE_ANNOUNCERS } from "../../autoscaling/messages.ts";
import type { ClusterEvent } from "../../autoscaling/objects.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { projectEvent, projectSample } from "../../cluster/project/evidence.ts";
import { projectStoredStatus } from "../../cluster/project/stored-status.ts";
import { projectReplicaSet } from "../../cluster/project/workload.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { type Fetched, type Input, valueOf } from "../../diagnosis/snapshot.ts";
import { LEASES } from "../../kube/lease.ts";
import { type EvidenceReader, samplesOf } from "../../cluster/evidence-reader.ts";
import type { OperatorRecords } from "../../cluster/operator-records.ts";
import { type ManifestIndex, NOT_IN_INPUT, projectAll } from "./manifest-index.ts";
import type { NamespacedManifest } from "./namespaces.ts";

export function dumpedRecords(index: ManifestIndex, now: number): OperatorRecords {
  const leases = index.all(LEASES.group, "Lease").filter(({ name }) => name === LEASE_NAME);
  return {
    statuses: projectAll(index.all(KINDS.HpaHealth.group, "HpaHealth"), ({ body }) => projectStoredStatus(body)),
    leases: leases.length > 0 ? { state: "found", value: leases.map(({ body }) => body) } : NOT_IN_INPUT,
    readAt: now,
  };
}

export function dumpedEvidence(index: ManifestIndex, now: number): EvidenceReader {
  const samples = projectAll(index.all(KINDS.PodMetrics.group, "PodMetrics"), ({ body }) => projectSample(body));
  const replicaSets = projectAll(index.live("apps", "ReplicaSet"), ({ body }) => projectReplicaSet(body));
  const events = projectAll([...index.all("", "Event"), ...index.all("events.k8s.io", "Event")], eventOf);
  const allEvents = events.state === "found" ? [...events.value.values()] : [];
  const warnings = groupBy(
    allEvents.filter(({ isWarning }) => isWarning),
    ({ about }) => about,
  );
  const evictions = groupBy(
    allEvents.filter(({ isWarning, reason }) => isWarning && reason === "Evicted"),
    ({ namespace }) => namespace,
  );
  const announcements = allEvents.filter(({ reason }) => Object.hasOwn(NODE_ANNOUNCERS, reason));

  const fetched = <T, U>(input: Input<T>, pick: (all: T) => U | undefined): Fetched<U> => {
    const value = input.state === "found" ? pick(input.value) : undefined;
    return { ...(value === undefined ? NOT_IN_INPUT : { state: "found", value }), readAt: now };
  };
  const warningsOn = (uid?: string): ClusterEvent[] => (uid ? (warnings.get(uid) ?? []) : []);

  return (snapshot, request) => {
    const { hpa, target, owners } = snapshot;
    switch (request.kind) {
      case "samples":
        return { samples: fetched(samples, (all) => samplesOf(snapshot, all)) };
      case "hpaEvents":
        return { hpaEvents: fetched(events, () => warningsOn(hpa.uid)) };
      case "targetEvents":
        return { targetEvents: fetched(events, () => warningsOn(valueOf(target)?.uid)) };
      case "ownerEvents":
        return { ownerEvents: fetched(events, () => warningsOn(valueOf(owners?.scaledObject)?.uid)) };
      case "podEvents":
        return { podEvents: fetched(events, () => request.uids.flatMap(warningsOn)) };
      case "evictions":
        return { evictions: fetched(events, () => evictions.get(hpa.namespace) ?? []) };
      case "metricListings":
        return { metricListings: { ...NOT_IN_INPUT, readAt: now } };
      case "nodeAnnouncements":
        return { nodeAnnouncements: fetched(events, () => announcements) };
      case "replicaSet": {
        const key = keyOf({ namespace: hpa.namespace, name: request.name });
        return { replicaSets: new Map([[request.name, fetched(replicaSets, (all) => all.get(key))]]) };
      }
    }
  };
}

/** events.k8s.io has other names for core's fields. */
function eventOf({
  body,
  namespace,
}: NamespacedManifest): ClusterEvent & { readonly isWarning: boolean; readonly namespace: string } {
  const { note, regarding, deprecatedFirstTimestamp, deprecatedLastTimestamp } = body;
  const renamed = {
    message: note,
    involvedObject: regarding,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
  };
  return { ...projectEvent({ ...renamed, ...body } as object), isWarning: body.type === "Warning", namespace };
}
