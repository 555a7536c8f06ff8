// The one state, reason and message of a verdict.
import { QUIET_REASONS, type QuietReason, type State } from "../../api/reasons.ts";
import { isAbove, isBelow } from "../../autoscaling/tolerance.ts";
import { count, list, named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { quote } from "../wording.ts";
import { isKeda, type Ranked } from "./findings.ts";

export interface Headline {
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  /** Where the reason is a finding's. */
  readonly since?: number;
}

export function headlineOf(facts: Facts, findings: readonly Ranked[]): Headline {
  const root = findings[0];
  if (root && root.severity !== "info") {
    const failing = root.reason === "ControllerStalled" ? "Unknown" : "Failing";
    return fromFinding(root.severity === "critical" ? failing : "Degraded", root);
  }
  const headline = atZero(facts) ?? unreadable(facts) ?? pending(facts, findings) ?? healthy(facts);
  const ignored = findings.filter(({ muted }) => muted === "ignored").map(({ reason }) => reason);
  return ignored.length > 0 ? { ...headline, message: `${headline.message}; ignoring ${list(ignored)}` } : headline;
}

function fromFinding(state: State, { reason, detection, timer }: Ranked): Headline {
  return { state, reason, message: detection.message, since: timer.since };
}

function quiet(reason: QuietReason, message: string): Headline {
  return { state: QUIET_REASONS[reason], reason, message };
}

function atZero({ switchedOff, hpa, target, snapshot }: Facts): Headline | undefined {
  if (!switchedOff || !target) return undefined;
  if (isKeda(hpa)) return quiet("IdleAtZero", "idle at zero replicas, as intended: KEDA wakes it when there is work");
  const canary = snapshot.neighbours.find(
    ({ name, owner }) => name === `${target.name}-primary` && owner?.kind === "Canary",
  );
  return quiet(
    "ScaledToZero",
    canary
      ? `at zero replicas, as intended: Flagger serves from ${named(canary)} until the next release`
      : "the target is at zero replicas and the HPA will not wake it; scale it to 1 or more to resume",
  );
}

/** No fault was found, but the worst ones show only in the target and its pods. */
function unreadable({ snapshot: { target, pods, source }, hpa }: Facts): Headline | undefined {
  if (target.state === "unreadable") {
    return quiet("InputUnreadable", `cannot tell: could not read ${named(hpa.targetRef)}: ${quote(target.cause)}`);
  }
  if (target.state === "found" && pods.state === "unreadable" && source !== "manifest") {
    return quiet("InputUnreadable", `cannot tell: could not read the pods: ${quote(pods.cause)}`);
  }
  return undefined;
}

function pending(facts: Facts, findings: readonly Ranked[]): Headline | undefined {
  if (facts.snapshot.source === "manifest") return undefined;
  const waiting = findings.filter(({ inGrace, muted, detection }) => inGrace && !muted && detection.meanwhile);
  const suspect = waiting.find(({ detection }) => detection.meanwhile === "Pending");
  if (suspect) return fromFinding("Pending", suspect);
  if (waiting[0]) return quiet("WarmingUp", waiting[0].detection.message);

  const { hpa, metrics, context, report } = facts;
  const awaitsSync = metrics.some(({ state }) => state === "unreported") && report.outcome !== "bounds-enforced";
  const excused = hpa.min === hpa.max || context.asked === 0 || findings.some(({ muted }) => muted === "ignored");
  // A metric type that we do not know can never be matched with its reading.
  const known = hpa.metrics.every(({ type }) => type !== "Unrecognized");
  return awaitsSync && known && !excused ? quiet("WarmingUp", "waiting for the HPA controller's next sync") : undefined;
}

function healthy(facts: Facts): Headline {
  const { hpa, context, pods, needed, demand, report, snapshot } = facts;
  const { asked, tolerance } = context;
  if (hpa.min === hpa.max) {
    const busy = demand !== undefined && isAbove(tolerance, demand / asked) ? ", and the load is above target" : "";
    return quiet("Pinned", `pinned at ${count(hpa.min, "replica")}: minReplicas equals maxReplicas${busy}`);
  }
  if (snapshot.source === "manifest") return quiet("NoFaultInManifest", "the manifests show no fault");
  if (asked === 0) return quiet("IdleAtZero", "idle at zero replicas; the HPA wakes it when its metric rises");

  const short = needed !== undefined && needed > asked && asked < hpa.max;
  if (pods.known && pods.ready.length < asked) {
    const damping = facts.damped ? "; unready pods count as idle, which damps further scale-up" : "";
    return quiet("ScalingUp", `${pods.ready.length} of ${count(asked, "pod")} Ready, the rest are starting${damping}`);
  }
  if (report.ableToScale?.reason === "ScaleUpStabilized")
    return quiet("Stabilizing", "waiting out the scale-up window");
  if (short) return quiet("ScalingUp", "the load is above target and more replicas will follow");
  if (needed !== undefined && Math.max(needed, hpa.min) < asked) {
    const disabled = hpa.behavior?.scaleDown.selectPolicy === "Disabled";
    const held = disabled ? "behavior disables scale-down" : "waiting out the scale-down window";
    return quiet("Stabilizing", `the load needs fewer replicas; ${held}`);
  }
  if (asked >= hpa.max) return quiet("AtMax", "at maxReplicas, with no room to grow");
  if (asked <= hpa.min && demand !== undefined && isBelow(tolerance, demand / asked)) {
    return quiet("IdleAtMin", "idle at minReplicas");
  }
  return quiet("OnTarget", needed === undefined ? "no fault is reported" : "following its load");
}
