import type { Container, Pod, PodSpec, PodTemplate } from "../../autoscaling/objects.ts";
import { parseDuration } from "../../common/duration.ts";
import type { KubeObject } from "../../kube/resource.ts";
import {
  findCondition,
  namespaceOf,
  projectCondition,
  projectOwner,
  projectResources,
  projectTime,
  type RawCondition,
  type RawResources,
} from "./common.ts";
import { Pool, sharedText } from "./pool.ts";

interface RawRequirements {
  readonly requests?: RawResources;
  readonly limits?: RawResources;
}

interface RawContainer {
  readonly name?: string;
  readonly restartPolicy?: string;
  readonly resources?: RawRequirements;
}

interface RawPodSpec {
  readonly nodeName?: string;
  readonly volumes?: unknown;
  readonly initContainers?: readonly RawContainer[];
  readonly containers?: readonly RawContainer[];
  readonly resources?: RawRequirements;
  readonly overhead?: RawResources;
}

interface RawContainerStatus {
  readonly restartCount?: number;
  readonly state?: { readonly waiting?: { readonly reason?: string; readonly message?: string } };
}

export interface RawPodTemplate extends KubeObject {
  readonly spec?: RawPodSpec;
}

export interface RawPod extends RawPodTemplate {
  readonly status?: {
    readonly phase?: string;
    readonly startTime?: string;
    readonly conditions?: readonly RawCondition[];
    readonly initContainerStatuses?: readonly RawContainerStatus[];
    readonly containerStatuses?: readonly RawContainerStatus[];
  };
}

const ROUTINE_WAITS = new Set(["ContainerCreating", "PodInitializing"]);

export function projectPod({ metadata, spec, status }: RawPod): Pod {
  const ready = findCondition(status?.conditions, "Ready");
  const scheduled = findCondition(status?.conditions, "PodScheduled");
  const unscheduled = scheduled?.status === "False" ? projectCondition(scheduled) : undefined;
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const deadline = projectTime(metadata?.deletionTimestamp);
  const trouble = {
    terminatingSince: deadline && deadline - (metadata?.deletionGracePeriodSeconds ?? 0) * 1000,
    waitingReason: containers
      .map(({ state }) => state?.waiting?.reason)
      .find((reason) => reason && !ROUTINE_WAITS.has(reason)),
    backOffMs: containers.map(backOffOf).find(Boolean),
    unscheduled: unscheduled && { ...unscheduled, uid: metadata?.uid ?? "" },
  };
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    labels: metadata?.labels ?? {},
    owner: projectOwner(metadata),
    spec: projectPodSpec({ metadata, spec }),
    node: spec?.nodeName ? sharedText(spec.nodeName) : undefined,
    phase: status?.phase ?? "Pending",
    createdAt: projectTime(metadata?.creationTimestamp) ?? 0,
    startedAt: projectTime(status?.startTime),
    ready: ready?.status,
    readyChangedAt: projectTime(ready?.lastTransitionTime),
    restarted: containers.some(({ restartCount }) => (restartCount ?? 0) > 0),
    // Most pods have none of these, and even an undefined field takes memory.
    ...(Object.values(trouble).some((value) => value !== undefined) && trouble),
  };
}

/** The kubelet writes it only into the message: "back-off 5m0s restarting failed container=...". */
function backOffOf({ state }: RawContainerStatus): number | undefined {
  const [, duration] = /^back-off (\S+) restarting/i.exec(state?.waiting?.message ?? "") ?? [];
  return duration === undefined ? undefined : parseDuration(duration);
}

export function projectTemplate(template: RawPodTemplate | undefined): PodTemplate {
  return { labels: template?.metadata?.labels ?? {}, spec: projectPodSpec(template ?? {}) };
}

const specs = new Pool<PodSpec>();

function projectPodSpec({ metadata, spec }: RawPodTemplate): PodSpec {
  const containers = [
    ...(spec?.initContainers ?? []).map(({ name, restartPolicy, resources }) =>
      essentials(name, restartPolicy === "Always" ? "native-sidecar" : "init", resources),
    ),
    ...(spec?.containers ?? []).map(({ name, resources }) => essentials(name, "regular", resources)),
  ];
  const { resources: podLevel, overhead } = spec ?? {};
  const defaultContainer = metadata?.annotations?.["kubectl.kubernetes.io/default-container"];
  return specs.share(JSON.stringify([containers, podLevel, overhead, defaultContainer]), () => ({
    containers: containers.map(([name, role, resources]) => ({
      name,
      role,
      requests: projectResources(resources?.requests),
      limits: projectResources(resources?.limits),
    })),
    podRequests: podLevel?.requests ? projectResources(podLevel.requests) : undefined,
    podLimits: podLevel?.limits ? projectResources(podLevel.limits) : undefined,
    overhead: overhead ? projectResources(overhead) : undefined,
    defaultContainer,
  }));
}

/** What tells one container from another, before any quantity is parsed. */
function essentials(
  name: string | undefined,
  role: Container["role"],
  resources: RawRequirements | undefined,
): [string, Container["role"], RawRequirements | undefined] {
  return [name ?? "", role, resources];
}
