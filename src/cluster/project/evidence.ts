import type { CoreV1Event, PodMetric } from "@kubernetes/client-node";
import type { ClusterEvent, PodSample } from "../../autoscaling/objects.ts";
import { parseDuration } from "../../common/duration.ts";
import { projectMessage, projectResources, projectTime } from "./common.ts";
import { internText } from "./pool.ts";
import type { Raw } from "../../kube/raw.ts";

export type RawPodMetrics = Raw<PodMetric>;

/** A core/v1 Event. That API also shows the Events written through events.k8s.io. */
export type RawEvent = Raw<CoreV1Event>;

export function projectSample({ metadata, timestamp, window, containers }: RawPodMetrics): PodSample {
  return {
    pod: metadata?.name ?? "",
    timestamp: projectTime(timestamp) ?? 0,
    windowMs: parseDuration(window ?? "") ?? 0,
    containers: (containers ?? []).map(({ name, usage }) => ({
      name: internText(name ?? ""),
      usage: projectResources(usage),
    })),
  };
}

export function projectEvent(raw: RawEvent): ClusterEvent {
  const firstAt = projectTime(raw.firstTimestamp ?? raw.eventTime ?? raw.metadata?.creationTimestamp) ?? 0;
  return {
    about: raw.involvedObject?.uid,
    aboutName: raw.involvedObject?.name,
    reason: raw.reason ?? "",
    message: projectMessage(raw.message),
    firstAt,
    lastAt: projectTime(raw.series?.lastObservedTime ?? raw.lastTimestamp) ?? firstAt,
  };
}
