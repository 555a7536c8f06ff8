import type { ClusterEvent, PodSample } from "../../autoscaling/objects.ts";
import { parseDuration } from "../../common/duration.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { projectMessage, projectResources, projectTime, type RawResources } from "./common.ts";
import { sharedText } from "./pool.ts";

export interface RawPodMetrics extends KubeObject {
  readonly timestamp?: string;
  readonly window?: string;
  readonly containers?: readonly { readonly name?: string; readonly usage?: RawResources }[];
}

/** In core v1, which also shows those written through events.k8s.io. */
export interface RawEvent extends KubeObject {
  readonly involvedObject?: { readonly uid?: string };
  readonly reason?: string;
  readonly message?: string;
  readonly firstTimestamp?: string;
  readonly lastTimestamp?: string;
  readonly eventTime?: string;
  readonly series?: { readonly lastObservedTime?: string };
}

export function projectSample({ metadata, timestamp, window, containers }: RawPodMetrics): PodSample {
  return {
    pod: metadata?.name ?? "",
    timestamp: projectTime(timestamp) ?? 0,
    windowMs: parseDuration(window ?? "") ?? 0,
    containers: (containers ?? []).map(({ name, usage }) => ({
      name: sharedText(name ?? ""),
      usage: projectResources(usage),
    })),
  };
}

export function projectEvent(raw: RawEvent): ClusterEvent {
  const firstAt = projectTime(raw.firstTimestamp ?? raw.eventTime ?? raw.metadata?.creationTimestamp) ?? 0;
  return {
    about: raw.involvedObject?.uid,
    reason: raw.reason ?? "",
    message: projectMessage(raw.message),
    firstAt,
    lastAt: projectTime(raw.series?.lastObservedTime ?? raw.lastTimestamp) ?? firstAt,
  };
}
