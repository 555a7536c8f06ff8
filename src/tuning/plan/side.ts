// An autoscaler as it is before a change, or after it.
import type { Finding } from "../../api/hpa-health.ts";
import type { LimitRange } from "../../autoscaling/companions.ts";
import type { Destination } from "../../changes/destination.ts";
import type { Place } from "../../common/place.ts";
import { limitRangesOf } from "../../diagnosis/facts/next-pod.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import { type Subject, subjectOf } from "../model/subject.ts";

export interface Side extends Subject {
  /** What deploys it, which tells environments apart. */
  readonly source?: string;
  readonly place?: Place;
  /** It is from a cluster or a dump of one, which holds more than the files may. */
  readonly isLive: boolean;
  /** Those that fail a check. */
  readonly faults: readonly Pick<Finding, "reason" | "message">[];
  readonly unjudged?: Snapshot["unjudged"];
  /** Its workload's manifest has `spec.replicas`. */
  readonly setsReplicas: boolean;
  readonly limitRanges: readonly LimitRange[];
  /** Why its namespace's quotas could not be read. */
  readonly unreadQuotas?: string;
}

export interface Diagnosed {
  readonly snapshot: Snapshot;
  readonly verdict: Verdict;
  readonly destination: Destination;
  readonly source?: string;
  readonly places?: { readonly hpa: Place };
}

export function sideOf({ snapshot, verdict, destination, source, places }: Diagnosed): Side {
  const { unjudged, quotas } = snapshot;
  const faults = verdict.status.findings.filter(
    ({ reason, severity }) => severity !== "info" && !verdict.ignored.includes(reason),
  );
  return {
    ...subjectOf(snapshot, verdict, destination),
    source,
    place: places?.hpa,
    isLive: snapshot.source !== "manifest",
    faults: unjudged?.reason === "InvalidManifest" ? [unjudged] : faults,
    unjudged,
    setsReplicas: snapshot.written?.targetSetsReplicas ?? false,
    limitRanges: limitRangesOf({ snapshot }),
    unreadQuotas: quotas?.state === "unreadable" ? quotas.cause : undefined,
  };
}
