import type { V1ContainerStatus, V1Pod, V1PodStatus, V1ResourceRequirements } from "@kubernetes/client-node";
import type { Pod, Resize, Unreadiness } from "../../autoscaling/objects.ts";
import { latest } from "../../common/times.ts";
import {
  findCondition,
  namespaceOf,
  projectCondition,
  projectMessage,
  projectName,
  projectOwner,
  projectTime,
} from "./common.ts";
import { crashOf, exitOf } from "./pod-exits.ts";
import { projectPodSpec } from "./pod-spec.ts";
import { internText } from "./pool.ts";
import type { Raw } from "../../kube/raw.ts";

/** The client library does not know a pod's `status.resources` yet. */
export type RawPod = Raw<V1Pod & { status?: { resources?: V1ResourceRequirements } }>;
type RawStatus = Raw<V1PodStatus>;
type RawContainerStatus = Raw<V1ContainerStatus>;

const ROUTINE_WAITS = new Set(["ContainerCreating", "PodInitializing"]);
const RESIZE_CONDITIONS = ["PodResizePending", "PodResizeInProgress"] as const;

export function projectPod(raw: RawPod): Pod {
  const { metadata, spec } = raw;
  const status = raw.status ?? {};
  const ready = findCondition(status.conditions, "Ready");
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const trouble = troubleOf(raw, status, containers);
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    labels: metadata?.labels ?? {},
    owner: projectOwner(metadata),
    spec: projectPodSpec({ metadata, spec }),
    node: spec?.nodeName ? internText(spec.nodeName) : undefined,
    phase: status.phase ?? "Pending",
    createdAt: projectTime(metadata?.creationTimestamp) ?? 0,
    startedAt: projectTime(status.startTime),
    ready: ready?.status,
    readyChangedAt: projectTime(ready?.lastTransitionTime),
    restarted: containers.some(({ restartCount }) => (restartCount ?? 0) > 0),
    // Most pods have none of these, and even an undefined field takes memory.
    ...(Object.values(trouble).some((value) => value !== undefined) && trouble),
  };
}

function troubleOf(raw: RawPod, status: RawStatus, containers: readonly RawContainerStatus[]): Partial<Pod> {
  const { uid = "", deletionTimestamp, deletionGracePeriodSeconds } = raw.metadata ?? {};
  const scheduled = findCondition(status.conditions, "PodScheduled");
  const unscheduled = scheduled?.status === "False" ? projectCondition(scheduled) : undefined;
  const deadline = projectTime(deletionTimestamp);
  const finished = status.phase === "Succeeded" || status.phase === "Failed";
  const meantToRun = !unscheduled && !deadline && !finished;
  return {
    terminatingSince: deadline && deadline - (deletionGracePeriodSeconds ?? 0) * 1000,
    waitingReason: containers.map(unusualWaitOf).find(Boolean),
    crash: meantToRun ? crashOf(raw, containers) : undefined,
    ended: finished && !deadline ? endOf(raw, status, containers) : undefined,
    unscheduled: unscheduled && { ...unscheduled, uid },
    unready: meantToRun && !isTrue(status, "Ready") ? unreadinessOf(raw, status, containers) : undefined,
    resize: resizeOf(raw, status, containers),
  };
}

function isTrue({ conditions }: RawStatus, type: string): boolean {
  return findCondition(conditions, type)?.status === "True";
}

function unusualWaitOf({ state }: RawContainerStatus): string | undefined {
  const reason = state?.waiting?.reason;
  return reason && !ROUTINE_WAITS.has(reason) ? reason : undefined;
}

function endOf({ metadata }: RawPod, status: RawStatus, containers: readonly RawContainerStatus[]): Pod["ended"] {
  const times = [
    metadata?.creationTimestamp,
    findCondition(status.conditions, "Ready")?.lastTransitionTime,
    ...containers.map(({ state }) => state?.terminated?.finishedAt),
  ];
  return {
    at: latest(times.map(projectTime)) ?? 0,
    eviction: status.reason === "Evicted" ? internText(projectMessage(status.message)) : undefined,
  };
}

function unreadinessOf(raw: RawPod, status: RawStatus, containers: readonly RawContainerStatus[]): Unreadiness {
  const holding = containers.find(unusualWaitOf) ?? containers.find(({ ready }) => !ready);
  const gate = holding ? undefined : closedGateOf(raw, status);
  const milestones = ["PodReadyToStartContainers", "ContainersReady"].filter((type) => isTrue(status, type));
  return {
    uid: raw.metadata?.uid ?? "",
    stage: gate ? "gated" : stageOf(status, containers),
    progressedAt: latest(
      milestones.map((type) => projectTime(findCondition(status.conditions, type)?.lastTransitionTime)),
    ),
    container: holding && {
      name: internText(projectName(holding.name)),
      image: internText(projectName(holding.image)),
      message: projectMessage(holding.state?.waiting?.message),
    },
    exit: holding && exitOf(holding),
    gate,
    message: internText(projectMessage(status.message ?? findCondition(status.conditions, "Ready")?.message)),
  };
}

function stageOf(status: RawStatus, containers: readonly RawContainerStatus[]): Unreadiness["stage"] {
  if (status.phase === "Running") return hasLostNode(status) ? "node-lost" : "running";
  const hasRun = containers.some(({ state, restartCount }) => state?.running ?? state?.terminated ?? restartCount);
  return hasRun && findCondition(status.conditions, "Initialized")?.status === "False" ? "initializing" : "creating";
}

/**
 * When a node stops reporting, the node controller sets its pods' Ready condition to False and leaves the rest of their
 * status.
 */
function hasLostNode(status: RawStatus): boolean {
  const ready = findCondition(status.conditions, "Ready");
  return ready?.status === "False" && ready.reason !== "ReadinessGatesNotReady" && isTrue(status, "ContainersReady");
}

function closedGateOf({ spec }: RawPod, status: RawStatus): Unreadiness["gate"] {
  const types = spec?.readinessGates?.map(({ conditionType }) => projectName(conditionType)) ?? [];
  const type = status.phase === "Running" ? types.find((gate) => !isTrue(status, gate)) : undefined;
  if (type === undefined) return undefined;
  const { reason, message } = findCondition(status.conditions, type) ?? {};
  return { type: internText(type), message: projectMessage([reason, message].filter(Boolean).join(": ")) };
}

/** Up to Kubernetes 1.32 the state is in `status.resize`, and since then in two conditions. */
function resizeOf(raw: RawPod, status: RawStatus, containers: readonly RawContainerStatus[]): Resize | undefined {
  const type = RESIZE_CONDITIONS.find((candidate) => isTrue(status, candidate));
  if (!type && !status.resize) return undefined;
  const condition = type && findCondition(status.conditions, type);
  const granted = <T extends { readonly name?: string; readonly resources?: object }>(container: T): T => ({
    ...container,
    resources: containers.find(({ name }) => name === container.name)?.resources ?? container.resources,
  });
  const { metadata, spec } = raw;
  return {
    state: projectName(condition?.reason ?? status.resize) || "InProgress",
    message: projectMessage(condition?.message),
    since: projectTime(condition?.lastTransitionTime),
    inForce: projectPodSpec({
      metadata,
      spec: {
        ...spec,
        initContainers: spec?.initContainers?.map(granted),
        containers: spec?.containers?.map(granted),
        resources: podLevelInForce(raw),
      },
    }),
  };
}

/** The status has a total for every pod, also one without pod-level resources, and that may include the overhead. */
function podLevelInForce({ spec, status }: RawPod): NonNullable<RawPod["spec"]>["resources"] {
  if (!spec?.resources || spec.overhead) return spec?.resources;
  const { requests, limits } = spec.resources;
  return {
    requests: requests && { ...requests, ...status?.resources?.requests },
    limits: limits && { ...limits, ...status?.resources?.limits },
  };
}
