// The status and the Events that a kubelet gives a pod which behaves in a certain way.
import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "./api.ts";
import { cycleAt, type Run } from "./crash-cycle.ts";
import type { Pace } from "./pace.ts";

/**
 * How a simulated pod behaves. It travels in an annotation, so a new template revision can behave differently.
 * Its seconds are the test's own, while the kubelet's back-offs follow the cluster's pace.
 */
export interface PodBehavior {
  /**
   * `running` by default. An `unready` pod runs and fails its probe; setting it later makes a pod lose readiness.
   * A `gated` one has ready containers, and waits for its readiness gates. `CrashLoopBackOff` dies at each start.
   */
  state?:
    | "running"
    | "unready"
    | "gated"
    | "ContainerCreating"
    | "CrashLoopBackOff"
    | "ImagePullBackOff"
    | "Succeeded"
    | "Failed";
  /** From each start of a container. */
  readyAfterSeconds?: number;
  /** Back-dates the start, and the first readiness with it. */
  startedSecondsAgo?: number;
  /** One container, by default the first, dies this long after each start. Until then it is like any other. */
  crashes?: { afterSeconds: number; of: keyof typeof DEATHS; container?: string };
  /** The termination message of a crashing container. */
  lastWords?: string;
  evictedAfterSeconds?: number;
  /** How long it stays Terminating, and Ready, within its grace period. By default it stops promptly. */
  drainSeconds?: number;
  /** What it exits with when it is told to stop: 0 by default. */
  exitCode?: number;
  /** Makes an image pull go to and fro between ErrImagePull, with this error and a request's id, and its back-off. */
  pullError?: string;
  /** A Warning Event that is sent when the pod starts. `$POD` in it stands for the pod's name. */
  warning?: { reason: string; message: string };
  /** What becomes of a change of the pod's resources: `granted` by default. */
  resize?: keyof typeof REFUSED_RESIZES | "granted";
}

/** A program that stops cleanly when its liveness probe has failed leaves no trace of that in its status. */
const DEATHS = {
  error: { exitCode: 1, reason: "Error" },
  memory: { exitCode: 137, reason: "OOMKilled" },
  liveness: { exitCode: 0, reason: "Completed" },
};

const REFUSED_RESIZES = {
  Deferred: "Node didn't have enough resource: cpu, requested: 400, used: 3900, capacity: 4000",
  Infeasible: "Node didn't have enough capacity: cpu, requested: 400, capacity: 300",
};

const EVICTION = 'Usage of EmptyDir volume "scratch" exceeds the limit "1Mi". ';
const PULL_ROUND_MS = 2000;
const PROMPT_STOP_SECONDS = 2;

/** What the kubelet knows of a pod. */
export interface Life {
  pod: KubeObject;
  behavior: PodBehavior;
  /** When this behavior began. */
  since: number;
  /** The containers' statuses at that time. */
  before: KubeObject[];
  /** When the kubelet saw that the pod is being deleted. */
  deletedAt?: number;
  /** A kubelet that has just started takes a probed container for unready until it has probed it. */
  unprobedUntil?: number;
}

export interface PodEvent {
  type?: "Normal";
  reason: string;
  message: string;
  container?: string;
  /** How often it has happened by now. */
  count: number;
}

interface ContainerView {
  status: KubeObject;
  events?: PodEvent[];
  changesAt?: number;
}

export const timestamp = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, "");

export const conditionOf = (pod: KubeObject, type: string): KubeObject | undefined =>
  pod.status.conditions?.find((condition: KubeObject) => condition.type === type);

export const containerStatusesOf = ({ status }: KubeObject): KubeObject[] => [
  ...(status.containerStatuses ?? []),
  ...(status.initContainerStatuses ?? []),
];

/** The containers that run for the pod's whole life: the regular ones and native sidecars. */
export const runningContainers = (pod: KubeObject): KubeObject[] => [
  ...pod.spec.containers,
  ...(pod.spec.initContainers ?? []).filter(({ restartPolicy }: KubeObject) => restartPolicy === "Always"),
];

const goDuration = (seconds: number) => `${seconds >= 60 ? `${Math.floor(seconds / 60)}m` : ""}${seconds % 60}s`;

const named = (statuses: KubeObject[], name: string) => statuses.find((status) => status.name === name);

const terminated = (exitCode: number, { startedAt, finishedAt }: Run, more: object = {}) => ({
  terminated: {
    exitCode,
    reason: exitCode === 0 ? "Completed" : "Error",
    startedAt: timestamp(startedAt),
    finishedAt: timestamp(finishedAt),
    ...more,
  },
});

/** When and how the pod ends, where that is settled. */
function endOf({ pod, behavior, since, deletedAt }: Life, pace: Pace) {
  const { state, evictedAfterSeconds, drainSeconds, exitCode = 0 } = behavior;
  if (state === "Succeeded" || state === "Failed") return { at: since, exitCode: state === "Failed" ? 1 : 0 };
  if (deletedAt !== undefined) {
    const stopsInMs = drainSeconds === undefined ? pace(PROMPT_STOP_SECONDS) : 1000 * drainSeconds;
    const graceMs = 1000 * pod.metadata.deletionGracePeriodSeconds;
    return stopsInMs > graceMs ? { at: deletedAt + graceMs, exitCode: 137 } : { at: deletedAt + stopsInMs, exitCode };
  }
  if (evictedAfterSeconds === undefined) return undefined;
  return { at: since + 1000 * evictedAfterSeconds, exitCode, evicted: true };
}

function running({ behavior, unprobedUntil = 0 }: Life, container: KubeObject, startedAt: number, now: number) {
  const { state, readyAfterSeconds = 0 } = behavior;
  const isProbed = readyAfterSeconds > 0 || container.readinessProbe;
  const readyAt = Math.max(startedAt + 1000 * readyAfterSeconds, isProbed ? unprobedUntil : 0);
  const ready = state !== "unready" && now >= readyAt;
  return {
    status: { state: { running: { startedAt: timestamp(startedAt) } }, started: true, ready },
    changesAt: now < readyAt ? readyAt : undefined,
  };
}

function pulling({ pullError }: PodBehavior, image: string, now: number): ContainerView {
  const round = Math.floor(now / PULL_ROUND_MS);
  const waiting =
    pullError && round % 2 === 0
      ? { reason: "ErrImagePull", message: `${pullError} (request ${round})` }
      : { reason: "ImagePullBackOff", message: `Back-off pulling image "${image}"` };
  return { status: { state: { waiting } }, changesAt: pullError ? (round + 1) * PULL_ROUND_MS : undefined };
}

type Crashes = NonNullable<PodBehavior["crashes"]>;

function crashing(life: Life, container: KubeObject, crashes: Crashes, now: number, pace: Pace): ContainerView {
  const { pod, behavior, since, before } = life;
  const { name } = container;
  const { stage, restarts, run, previous, backOff, changesAt } = cycleAt(now, since, 1000 * crashes.afterSeconds, pace);
  const { exitCode, reason } = DEATHS[crashes.of];
  const death = (of: Run) => terminated(exitCode, of, { reason, message: behavior.lastWords });
  const podName = `${pod.metadata.name}_${pod.metadata.namespace}(${pod.metadata.uid})`;
  const message = `back-off ${goDuration(backOff)} restarting failed container=${name} pod=${podName}`;
  const up = running(life, container, run.startedAt, now);
  const status = {
    running: { ...up.status, lastState: previous && death(previous) },
    terminated: { state: death(run), lastState: previous && death(previous) },
    waiting: { state: { waiting: { reason: "CrashLoopBackOff", message } }, lastState: death(run) },
  }[stage];

  const deaths = restarts + Number(stage !== "running");
  const kills = crashes.of === "liveness" ? deaths : 0;
  const events: PodEvent[] = [
    { reason: "BackOff", message: `Back-off restarting failed container ${name} in pod ${podName}`, count: deaths - 1 },
    { reason: "Unhealthy", message: "Liveness probe failed: HTTP probe failed with statuscode: 500", count: 3 * kills },
    {
      type: "Normal",
      reason: "Killing",
      message: `Container ${name} failed liveness probe, will be restarted`,
      count: kills,
    },
  ];
  return {
    status: { ...status, restartCount: (named(before, name)?.restartCount ?? 0) + restarts },
    events: events.map((event) => ({ ...event, container: name })),
    changesAt: Math.min(changesAt, up.changesAt ?? Infinity),
  };
}

function containerView(life: Life, container: KubeObject, now: number, pace: Pace): ContainerView {
  const { pod, behavior, since, before } = life;
  const { state, crashes = state === "CrashLoopBackOff" ? { afterSeconds: 0, of: "error" } : undefined } = behavior;
  if (state === "ContainerCreating") return { status: { state: { waiting: { reason: state } } } };
  if (state === "ImagePullBackOff") return pulling(behavior, container.image, now);
  if (!runningContainers(pod).includes(container)) {
    const startedAt = Date.parse(pod.status.startTime ?? timestamp(since));
    return { status: { state: terminated(0, { startedAt, finishedAt: startedAt }), ready: true } };
  }
  if (crashes && container.name === (crashes.container ?? pod.spec.containers[0].name)) {
    return crashing(life, container, crashes, now, pace);
  }
  const earlier = named(before, container.name);
  const startedAt = Date.parse(earlier?.state.running?.startedAt ?? timestamp(since));
  const { status, changesAt } = running(life, container, startedAt, now);
  // One that was down when its behavior changed has been started once more.
  const death = earlier?.state.terminated ? earlier.state : earlier?.lastState;
  const restartCount = (earlier?.restartCount ?? 0) + Number(Boolean(death?.terminated) && !earlier?.state.running);
  return { status: { ...status, restartCount, lastState: death }, changesAt };
}

/** A condition keeps its time for as long as it keeps its status. */
function condition(pod: KubeObject, type: string, holds: boolean, at: number, why: object = {}) {
  const status = holds ? "True" : "False";
  const before = conditionOf(pod, type);
  const lastTransitionTime = before?.status === status ? before.lastTransitionTime : timestamp(at);
  return { type, status, lastTransitionTime, reason: null, message: null, ...why };
}

function readiness({ pod, behavior, since }: Life, statuses: KubeObject[], hasEnded: boolean, now: number) {
  const unready = statuses.flatMap(({ name, ready }) => (ready ? [] : name));
  const containers = hasEnded
    ? { reason: "PodCompleted" }
    : unready.length > 0
      ? { reason: "ContainersNotReady", message: `containers with unready status: [${unready.join(" ")}]` }
      : undefined;
  const whole = containers ?? (behavior.state === "gated" ? { reason: "ReadinessGatesNotReady" } : undefined);
  // The first status of a back-dated pod is back-dated too.
  const at = pod.status.startTime ? now : since + (containers ? 0 : 1000 * (behavior.readyAfterSeconds ?? 0));
  return [condition(pod, "Ready", !whole, at, whole), condition(pod, "ContainersReady", !containers, at, containers)];
}

function resourcesInForce({ pod, behavior: { resize = "granted" } }: Life, container: KubeObject) {
  const granted = named(containerStatusesOf(pod), container.name)?.resources;
  return resize === "granted" ? container.resources : (granted ?? container.resources);
}

function resizing(life: Life, now: number) {
  const { pod, behavior } = life;
  const { resize = "granted" } = behavior;
  const type = "PodResizePending";
  const isGranted = (container: KubeObject) =>
    isDeepStrictEqual(resourcesInForce(life, container), container.resources);
  if (resize !== "granted" && !runningContainers(pod).every(isGranted)) {
    return [condition(pod, type, true, now, { reason: resize, message: REFUSED_RESIZES[resize] })];
  }
  return conditionOf(pod, type) ? [{ type, $patch: "delete" }] : [];
}

type End = NonNullable<ReturnType<typeof endOf>>;

/** With all the fields that a status needs, and stopped if its pod has ended. */
function fullView(life: Life, container: KubeObject, end: End | undefined, now: number, pace: Pace): ContainerView {
  const view = containerView(life, container, end?.at ?? now, pace);
  const { name, image } = container;
  const resources = resourcesInForce(life, container);
  const down = { started: false, ready: false };
  const status: KubeObject = {
    name,
    image,
    imageID: "",
    restartCount: 0,
    resources,
    allocatedResources: resources?.requests,
    ...down,
    ...view.status,
  };
  if (!end || !status.state.running) return { ...view, status };
  const run = { startedAt: Date.parse(status.state.running.startedAt), finishedAt: end.at };
  return { ...view, status: { ...status, ...down, state: terminated(end.exitCode, run) } };
}

function phaseOf({ state }: PodBehavior, end: End | undefined) {
  const hasStarted = state !== "ContainerCreating" && state !== "ImagePullBackOff";
  if (!end) return hasStarted ? "Running" : "Pending";
  return hasStarted && end.exitCode === 0 ? "Succeeded" : "Failed";
}

function ownEvents({ pod, behavior: { warning } }: Life, end: End | undefined): PodEvent[] {
  return [
    ...(warning ? [{ ...warning, message: warning.message.replace("$POD", pod.metadata.name), count: 1 }] : []),
    ...(end?.evicted ? [{ reason: "Evicted", message: EVICTION, count: 1 }] : []),
  ];
}

/** Its `status` is a strategic merge patch. `changesAt` is when the passing of time next changes it, or Infinity. */
export function viewOf(life: Life, now: number, pace: Pace) {
  const { pod, behavior, since } = life;
  const foreseen = endOf(life, pace);
  const end = foreseen && now >= foreseen.at ? foreseen : undefined;
  const viewsOf = (list: KubeObject[] = []) => list.map((container) => fullView(life, container, end, now, pace));
  const statusesOf = (views: ContainerView[]) => views.map(({ status }) => status);
  const [regular, init] = [viewsOf(pod.spec.containers), viewsOf(pod.spec.initContainers)];
  const all = [...regular, ...init];
  return {
    changesAt: end ? Infinity : Math.min(foreseen?.at ?? Infinity, ...all.flatMap(({ changesAt }) => changesAt ?? [])),
    events: [...all.flatMap(({ events }) => events ?? []), ...ownEvents(life, end)],
    status: {
      phase: phaseOf(behavior, end),
      // An evicted pod that exits with 0 has Succeeded like any other, and only its Event tells.
      ...(end?.evicted && end.exitCode !== 0 && { reason: "Evicted", message: EVICTION }),
      startTime: pod.status.startTime ?? timestamp(since),
      containerStatuses: statusesOf(regular),
      initContainerStatuses: statusesOf(init),
      conditions: [...readiness(life, statusesOf(all), end !== undefined, now), ...resizing(life, now)],
    },
  };
}
