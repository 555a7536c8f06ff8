// Why pods fail, by their status and their Warning Events.
import type { Finding } from "../../api/hpa-health.ts";
import type { FindingReason } from "../../api/reasons.ts";
import type { ClusterEvent, Exit, Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { CRASH_LOOP_MS, OOM_KILLED } from "../../autoscaling/restarts.ts";
import { groupBy } from "../../common/group-by.ts";
import { commonest, distinct, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { type EvidenceRequirement, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { newestWarningQuote, type Quotation, steadyQuote, storedQuotes } from "../quotation.ts";
import { settlingMs } from "../settings.ts";
import { valueOf } from "../snapshot.ts";
import { quote } from "../wording.ts";
import { type Facts, previousFinding } from "./facts.ts";
import { hasServed, unreadySince } from "./pods.ts";

export type FailureCause = keyof typeof FIXES;

export interface PodFailure {
  /** Absent if the pods are only starting. */
  readonly cause?: FailureCause;
  /** In kubectl's words, such as CrashLoopBackOff. */
  readonly state?: string;
  /** The container that ended, with its role. */
  readonly container?: string;
  /** What the pods' status says. */
  readonly status?: string;
  /** What their newest Warning Event says. */
  readonly event?: string;
}

const FIXES = {
  image: "Correct the image name or its pull credentials, or roll back.",
  "out-of-memory":
    "Raise the container's memory limit, or its request if it has no limit. Or roll back what made it need more.",
  "liveness-probe":
    "Correct the liveness probe, or find why the container fails it. If it fails only under load, give it a longer timeout.",
  "startup-probe": "Give the startup probe more time, or find why the container does not pass it.",
  exit: "Fix the crash or roll back; kubectl logs --previous shows the last one.",
  "readiness-gate":
    "Look at the controller that should open that readiness gate, or take the gate out of the pod template. The containers are ready.",
  "volume-in-use":
    "Only one node at a time can attach that volume. Give the pods a ReadWriteMany claim, or each its own through a StatefulSet.",
  "node-lost":
    "Bring the node's kubelet back, or delete the Node so that its pods are replaced. By default Kubernetes waits five minutes before it replaces them, and never replaces a StatefulSet's.",
  other: "Fix what the pods report; kubectl describe pod shows all of it.",
  unknown: "Find why the pods do not turn Ready: kubectl describe pod shows their probes and events.",
};

const STATUS = "the pods' status says: ";
const EVENT = "the pods' newest Warning Event says: ";

/**
 * A pod cycles through the states of each list while its fault stays the same, so the first state represents them all.
 */
const PULLING = ["ImagePullBackOff", "ErrImagePull"];
const CRASHING = ["CrashLoopBackOff", "RunContainerError"];
const [PULL_BACK_OFF, CRASH_BACK_OFF] = [PULLING[0], CRASHING[0]];
const NODE_LOST = "NodeNotReady";
const GATED = "ReadinessGatesNotReady";

/** The exit codes of a container that the kubelet stops: after a clean shutdown, by SIGKILL, or by SIGTERM. */
const STOPPED_CODES = new Set([0, 137, 143]);
/** The Event for what makes a pod unready may come this long before the pod is unready. */
const EVENT_LEAD_MS = 60_000;
const MOST_NODES = 3;

/**
 * The pods' Events are read only once a pod is no longer just starting, so that an ordinary scale-up costs no request.
 */
export function podEventsRequirement(facts: Facts): EvidenceRequirement[] {
  const troubled = troubledAmong(facts, facts.pods.live);
  const uids = troubled.flatMap((pod) => uidOf(pod) ?? []);
  if (uids.length === 0) return [];
  // They are read once more as the grace ends.
  const notBefore = (earliest(troubled.map(unreadySince)) ?? 0) + facts.snapshot.settings.gracePeriodMs;
  return [{ kind: "podEvents", uids, essential: true, maxAgeMs: SLOW_REFRESH_MS, notBefore }];
}

/** Why these pods fail. If they are in different states, the most common state is described. */
export function failureOf(facts: Facts, reason: FindingReason, pods: readonly Pod[]): PodFailure {
  const previous = previousFinding(facts, reason);
  const troubled = troubledAmong(facts, pods);
  if (troubled.length === 0) return {};
  const looping = new Set<Pod>(facts.pods.looping);
  const states = troubled.map((pod) => (looping.has(pod) ? CRASH_BACK_OFF : stateOf(facts, pod)));
  const state = commonest(states.filter((each) => each !== undefined));
  const alike = troubled.filter((_, index) => states[index] === state);
  if (state === NODE_LOST) return { cause: "node-lost", state, status: lostNodesText(alike) };

  // The most common kind of exit is quoted, so that the message and the fix agree.
  const exitKinds = alike.map((pod) => exitKindOf(relevantExit(pod, state)));
  const exitKind = commonest(exitKinds.filter((kind) => kind !== undefined));
  const examples = alike.filter((_, index) => exitKinds[index] === exitKind);
  const withoutNames = nameRemover(facts);
  const statuses = examples.flatMap((pod) => statusOf(pod, state) ?? []);
  const status = steadyQuote(
    STATUS,
    statuses.map(({ lead, words }) => ({ lead, words: withoutNames(words) })),
    previous,
  );
  const [first] = examples;
  const exit = first && relevantExit(first, state);
  const stored = state === undefined ? undefined : storedEvent(previous, status);
  if (exit) return { state, status, ...exitFailure(facts, examples, exit, { previous, stored, state }) };
  const event = currentWarning(facts, examples, previous) ?? stored;
  return { cause: causeOf(state, status, event), state, status, event };
}

/** An Event expires after an hour, so its quotation is kept for as long as the pods' status says the same. */
function storedEvent(previous: Finding | undefined, status: string | undefined): string | undefined {
  return storedQuotes(STATUS, previous)[0] === status ? storedQuotes(EVENT, previous)[0] : undefined;
}

function exitKindOf(exit: Exit | undefined): string | undefined {
  return exit && `${exit.container} ${exit.reason === OOM_KILLED ? exit.reason : STOPPED_CODES.has(exit.code)}`;
}

/** A container that a probe has killed may exit with 0. Only an Event names the probe. */
function exitFailure(
  facts: Facts,
  pods: readonly Pod[],
  exit: Exit,
  { previous, stored, state }: { readonly previous?: Finding; readonly stored?: string; readonly state?: string },
): PodFailure {
  const container = containerText(pods[0], exit.container);
  if (exit.reason === OOM_KILLED) return { cause: "out-of-memory", container };
  const probes = eventsOn(facts, pods, (event, pod) => mayHaveKilled(event, pod, relevantExit(pod, state)));
  const liveness = probes.filter(({ message }) => probeIn(message) === "liveness-probe");
  const event = newestWarningQuote(EVENT, liveness.length > 0 ? liveness : probes, previous) ?? stored;
  const probe = probeIn(event ?? "");
  // A program that crashes fails its probes too, and then its exit code is the cause.
  return { cause: probe && STOPPED_CODES.has(exit.code) ? probe : "exit", container, event: probe && event };
}

/** By the pod's UID: when a probe first failed, for the pods in a loop that one may have killed. */
export function probesFailSince({ pods, snapshot }: Facts): Map<string, number | undefined> {
  const events = groupBy(valueOf(snapshot.evidence.podEvents) ?? [], ({ about }) => about);
  return new Map(
    pods.looping.map((pod) => {
      const { uid, exit } = pod.crash;
      const probes = (events.get(uid) ?? []).filter((event) => mayHaveKilled(event, pod, exit));
      return [uid, earliest(probes.map(({ firstAt }) => firstAt))];
    }),
  );
}

/** Which probe failed, according to the kubelet's message. */
function probeIn(text: string): "liveness-probe" | "startup-probe" | undefined {
  if (/Liveness probe (failed|errored)/.test(text)) return "liveness-probe";
  return /Startup probe (failed|errored)/.test(text) ? "startup-probe" : undefined;
}

/**
 * In a long crash loop the kubelet rate-limits its Events, so a recurring one counts even if it predates the last run.
 */
function mayHaveKilled({ message, firstAt, lastAt }: ClusterEvent, pod: Pod, exit: Exit | undefined): boolean {
  const probe = probeIn(message);
  if (!probe || !exit) return false;
  const { startedAt = 0, at } = exit;
  // A startup probe fails in every slow start, and kills only once its time is up.
  if (probe === "startup-probe" && at - startedAt < (pod.spec.startupBudgetMs ?? 0) / 2) return false;
  return lastAt >= startedAt || (lastAt > firstAt && (pod.crash?.kills ?? 0) > 1);
}

function causeOf(state: string | undefined, status: string | undefined, event: string | undefined): FailureCause {
  if (state?.includes("Image")) return "image";
  if (state === CRASH_BACK_OFF) return "exit";
  if (state === GATED) return "readiness-gate";
  if (event?.includes("Multi-Attach")) return "volume-in-use";
  return (event ?? status) ? "other" : "unknown";
}

/** The pods' newest Warning Event that says more than their status does, as a line of evidence. */
export function warningOn(facts: Facts, pods: readonly Pod[], previous: Finding | undefined): string | undefined {
  return failureLines({ event: currentWarning(facts, pods, previous) })[0];
}

function currentWarning(facts: Facts, pods: readonly Pod[], previous: Finding | undefined): string | undefined {
  const events = eventsOn(facts, pods, (event, pod) => isCurrent(event, pod) && !repeatsStatus(event));
  return newestWarningQuote(EVENT, events, previous);
}

function eventsOn(
  facts: Facts,
  pods: readonly Pod[],
  counts: (event: ClusterEvent, pod: Pod) => boolean,
): ClusterEvent[] {
  const byUid = new Map(pods.map((pod) => [uidOf(pod), pod]));
  const events = (valueOf(facts.snapshot.evidence.podEvents) ?? []).filter((event) => {
    const pod = byUid.get(event.about);
    return pod !== undefined && counts(event, pod);
  });
  const withoutNames = nameRemover(facts);
  return events.map((event) => ({ ...event, message: withoutNames(event.message) }));
}

/** The most informative quotation, for the end of a message. */
export function failureText({ cause, container, status, event }: PodFailure): string {
  if (cause === "liveness-probe") return `: ${container} is killed by its liveness probe (${event})`;
  if (cause === "startup-probe") return `: ${container} is killed by its startup probe (${event})`;
  const words = container ? status : (event ?? status);
  return words === undefined ? "" : `: ${words}`;
}

export function failureLines({ status, event }: PodFailure): string[] {
  return [status && STATUS + status, event && EVENT + event].filter((line) => line !== undefined);
}

export function failureFix({ cause }: PodFailure): string {
  return cause ? FIXES[cause] : "Nothing to do yet: the pods are starting.";
}

/** The pods that do not serve, and are no longer just starting. */
function troubledAmong({ now, snapshot: { settings }, pods }: Facts, among: readonly Pod[]): Pod[] {
  const patienceMs = Math.min(settlingMs(settings.controller), settings.gracePeriodMs);
  const looping = new Set<Pod>(pods.looping);
  const isTroubled = (pod: Pod): boolean =>
    pod.waitingReason !== undefined ||
    pod.restarted ||
    pod.unready?.stage === "node-lost" ||
    hasServed(pod, settings) ||
    now >= unreadySince(pod) + patienceMs;
  return among.filter((pod) => looping.has(pod) || (!isReady(pod) && isTroubled(pod)));
}

function uidOf({ unready, unscheduled, crash }: Pod): string | undefined {
  return (unready ?? unscheduled ?? crash)?.uid;
}

function stateOf({ now }: Facts, pod: Pod): string | undefined {
  const { waitingReason, unready } = pod;
  if (waitingReason !== undefined) {
    return [PULLING, CRASHING].find((states) => states.includes(waitingReason))?.[0] ?? quote(waitingReason);
  }
  if (!unready) return undefined;
  const { stage, container, exit } = unready;
  if (stage === "node-lost") return NODE_LOST;
  if (stage === "gated") return GATED;
  if (stage === "creating") return container && "ContainerCreating";
  if (pod.restarted && now < (exit?.at ?? -Infinity) + CRASH_LOOP_MS) return CRASH_BACK_OFF;
  return stage === "initializing" ? "Init" : undefined;
}

export function lostNodesText(pods: readonly Pod[]): string {
  const nodes = distinct(pods.flatMap(({ node }) => node ?? []));
  if (nodes.length > MOST_NODES) return "their nodes have stopped reporting";
  return nodes.length === 1
    ? `node ${quotedList(nodes)} has stopped reporting`
    : `nodes ${quotedList(nodes)} have stopped reporting`;
}

function statusOf(pod: Pod, state: string | undefined): Quotation | undefined {
  const exit = relevantExit(pod, state);
  if (exit) {
    const how = `code ${exit.code}${exit.reason ? ` (${exit.reason})` : ""}`;
    return { lead: `${containerText(pod, exit.container)} last exited with ${how}`, words: exit.message };
  }
  if (!pod.unready) return undefined;
  const { container, gate, stage, message } = pod.unready;
  if (gate) return { lead: `readiness gate "${gate.type}" is closed`, words: gate.message };
  const ofPod = message ? { lead: "not Ready", words: message } : undefined;
  if (!container) return ofPod;
  const name = containerText(pod, container.name);
  if (state === PULL_BACK_OFF) {
    const words = container.message.replace(/^Back-off pulling image "[^"]*"(: ErrImagePull: )?/, "");
    return { lead: `${name} cannot pull image "${container.image}"`, words };
  }
  if (container.message) return { lead: `${name} waits`, words: container.message };
  if (stage === "initializing") return { lead: `${name} holds up the pod's start`, words: "" };
  return stage === "running" && pod.waitingReason === undefined ? ofPod : undefined;
}

const ROLES = { regular: "container", init: "init container", "native-sidecar": "sidecar container" };

function containerText(pod: Pod | undefined, name: string): string {
  return `${ROLES[pod?.spec.containers.find((container) => container.name === name)?.role ?? "regular"]} "${name}"`;
}

/** An exit from before the pod's present trouble says nothing of it. */
function relevantExit(pod: Pod, state: string | undefined): Exit | undefined {
  const exit = pod.unready?.exit;
  if (state === CRASH_BACK_OFF) return exit ?? pod.crash?.exit;
  return pod.waitingReason === undefined && (exit?.at ?? 0) >= unreadySince(pod) - EVENT_LEAD_MS ? exit : undefined;
}

/** Events outlive their cause: a pod that has a node was once unschedulable, and probes fail while any pod starts. */
function isCurrent({ reason, lastAt }: ClusterEvent, pod: Pod): boolean {
  if (!pod.unready) return pod.unscheduled !== undefined;
  if (reason === "FailedScheduling" || (reason === "Unhealthy" && pod.unready.stage === "gated")) return false;
  return lastAt >= Math.max(pod.unready.progressedAt ?? 0, unreadySince(pod) - EVENT_LEAD_MS);
}

function repeatsStatus({ reason, message }: ClusterEvent): boolean {
  return reason === "BackOff" || /^Error: \w+$|^0\/\d+ nodes are available/.test(message);
}

/** Each pod's message has its own name in it. Without the names, the messages of all pods are equal. */
export function nameRemover({ pods }: Facts): (text: string) => string {
  const names = new Set(pods.selected.map(({ name }) => name));
  return (text) => text.replace(/[a-z0-9-]+/g, (word) => (names.has(word) ? "<pod>" : word));
}
