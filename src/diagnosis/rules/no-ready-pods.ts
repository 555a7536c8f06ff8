import type { Pod } from "../../autoscaling/objects.ts";
import type { Rollout } from "../../autoscaling/owners.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { count, named } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type EvidenceRequirement, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, podHoldingUp, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { type Extent, extentOf, notesOnHpaRole, sharedBy, sharedTraitText } from "../facts/failing-pods.ts";
import { hasServed, unreadySince } from "../facts/pods.ts";
import { enoughServe, graceStartOf } from "../facts/serving.ts";
import {
  podEventsRequirement,
  type PodFailure,
  failureFix,
  failureLines,
  failureOf,
  failureText,
} from "../facts/pod-failures.ts";
import { newestWarning, steadyLine } from "../quotation.ts";
import { valueOf } from "../snapshot.ts";
import { holdsUpText } from "../wording.ts";
import { fault, type Fault, PASS, PODS_UNKNOWN, type Rule, type Sentences } from "./rule.ts";

type Subject = NotReady | NotCreated;

interface NotReady {
  readonly case: "not-ready";
  readonly failure: PodFailure;
  readonly extent: Extent;
  readonly shared?: string;
  /** Their containers have crashed, or have run for the whole grace without turning Ready. */
  readonly haveRun: boolean;
  /** No pod serves, although some did before. The HPA will read that as no load. */
  readonly readsAsIdle: boolean;
  /** The pod that a StatefulSet waits for before it creates the rest. */
  readonly holdsUp?: string;
  readonly targetStatus?: string;
}

interface NotCreated {
  readonly case: "not-created";
  readonly target: string;
  /** A custom resource's selector, where it matches no pod at all. */
  readonly emptySelector?: string;
  readonly haltedBy?: Rollout["haltedBy"];
  readonly targetStatus?: string;
  readonly targetEvent?: string;
}

type Numbers = Readonly<Record<"serving" | "unready" | "existing" | "asked", number>>;
type Cause = Pick<Fault<Subject>, "subject" | "began" | "graceFrom" | "extraGraceMs">;

const HALTS: Readonly<Record<NonNullable<Rollout["haltedBy"]>, { readonly how: string; readonly fix: string }>> = {
  "spec.paused": {
    how: "is paused",
    fix: "Resume the Rollout, with kubectl argo rollouts promote or by removing spec.paused. That also carries on any release that is under way.",
  },
  InconclusiveAnalysisRun: {
    how: "is halted by an inconclusive analysis",
    fix: "Read its AnalysisRun and decide on the release: kubectl argo rollouts promote carries it on, and abort goes back to the stable version.",
  },
};

export const noReadyPods: Rule<Subject, Numbers> = {
  requires(facts) {
    const { pods, context } = facts;
    return pods.known && pods.ready.length < context.asked
      ? [...podEventsRequirement(facts), ...targetEventsRequirement(facts)]
      : [];
  },
  check(facts) {
    const { pods, context, metrics } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    if (pods.ready.length >= context.asked) return PASS;
    const looping = new Set<Pod>(pods.looping);
    const unready = pods.live.filter((pod) => !pod.unscheduled && !isReady(pod) && !looping.has(pod));
    const cause = unready.length > 0 ? notReady(facts, unready) : notCreated(facts);
    const awaited = podHoldingUp(facts);
    if (!cause || (unready.length === 0 && awaited && looping.has(awaited))) return PASS;

    const ready = pods.ready.length;
    const enough = enoughServe(facts, "NoReadyPods", ready);
    const broken = unready.some((pod) => pod.waitingReason !== undefined || hasServed(pod, facts.snapshot.settings));
    return fault({
      ...cause,
      numbers: { serving: ready, unready: unready.length, existing: pods.existing, asked: context.asked },
      severity: enough ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      // Pods that are merely starting, beside others that serve, are an ordinary scale-up.
      meanwhile: broken && !enough ? "Pending" : ready === 0 ? "WarmingUp" : undefined,
    });
  },
  describe: (subject, numbers) =>
    subject.case === "not-ready" ? describeNotReady(subject, numbers) : describeNotCreated(subject, numbers),
};

function notReady(facts: Facts, unready: readonly Pod[]): Cause {
  const { hpa, pods, now, snapshot } = facts;
  const failure = failureOf(facts, "NoReadyPods", unready);
  const began = earliest(unready.map(unreadySince)) ?? now;
  const graceFrom = earliest(unready.map((pod) => graceStartOf(facts, pod))) ?? now;
  const isStuck = now >= graceFrom + snapshot.settings.gracePeriodMs;
  const noneReady = pods.ready.length === 0;
  return {
    subject: {
      case: "not-ready",
      failure,
      extent: extentOf(unready, pods.ready),
      shared: failure.cause && failure.cause !== "node-lost" ? sharedBy(unready, pods.ready) : undefined,
      haveRun: failure.state === "CrashLoopBackOff" || (failure.state === undefined && isStuck),
      readsAsIdle: noneReady && unready.some((pod) => hasServed(pod, snapshot.settings)) && hpa.min < hpa.max,
      holdsUp: podHoldingUp(facts)?.name,
      targetStatus: targetStatus(facts),
    },
    began,
    // While no pod is Ready, replacing them is no progress and buys no time.
    ...(noneReady ? { extraGraceMs: graceFrom - began } : { graceFrom }),
  };
}

function notCreated(facts: Facts): Cause | undefined {
  const { pods, context, target, owners, snapshot } = facts;
  if (!target || typeof target.selector === "string" || pods.existing >= context.asked) return undefined;
  const selectsNothing = pods.selected.length === 0 && target.group !== "apps";
  // Events outlive their cause: a pod created since shows that it is over.
  const lastCreation = latest(pods.own.map((pod) => pod.createdAt)) ?? 0;
  const events = (valueOf(snapshot.evidence.targetEvents) ?? []).filter(({ lastAt }) => lastAt >= lastCreation);
  return {
    subject: {
      case: "not-created",
      target: named(target),
      emptySelector: selectsNothing ? formatSelector(target.selector) : undefined,
      haltedBy: owners.rollout?.haltedBy,
      targetStatus: targetStatus(facts),
      targetEvent: newestWarning("its newest Warning Event says: ", events, previousFinding(facts, "NoReadyPods")),
    },
    began: lackingSince(facts),
    graceFrom: lackingSince(facts),
  };
}

function lackingSince({ statusIsCurrent, steadySince, target, pods, now }: Facts): number {
  // A write to /scale records no time, so one that the HPA has yet to report may be only a moment old.
  if (!statusIsCurrent) return now;
  return latest([steadySince, target?.changedAt, ...pods.own.map((pod) => pod.terminatingSince)]) ?? now;
}

/** Pods are lacking for a moment in each scale-up, so the target's Events are read only once the grace is over. */
function targetEventsRequirement(facts: Facts): EvidenceRequirement[] {
  const { target, pods, context, refusal, now, snapshot } = facts;
  // A Deployment's conditions already hold the cause.
  if (target?.group === "apps" && target.kind === "Deployment") return [];
  const unexplained = !refusal && pods.existing < context.asked && pods.ready.length === pods.existing;
  return unexplained && now >= lackingSince(facts) + snapshot.settings.gracePeriodMs
    ? [{ kind: "targetEvents", essential: true, maxAgeMs: SLOW_REFRESH_MS }]
    : [];
}

function targetStatus(facts: Facts): string | undefined {
  const { owners, target } = facts;
  const stalled = target?.notProgressing;
  const words = owners.rollout?.says ?? (stalled && `${stalled.reason}: ${stalled.message}`);
  if (!target || !words) return undefined;
  return steadyLine([{ lead: `${named(target)} says`, words }], previousFinding(facts, "NoReadyPods"));
}

function describeNotReady(subject: NotReady, { serving, unready, asked }: Numbers): Sentences {
  const { failure, extent, shared, haveRun, readsAsIdle, holdsUp } = subject;
  const state = failure.state === undefined ? "" : ` (${failure.state})`;
  const floor = readsAsIdle
    ? "Pods without traffic read as idle and the HPA scales them down, so raise minReplicas before the traffic returns."
    : [];
  return {
    message: `${serving} of ${count(asked, "pod")} Ready${state}${failureText(failure)}${sharedTraitText(shared)}${holdsUpText(holdsUp)}`,
    fix: [failureFix(failure), failure.cause ? notesOnHpaRole(extent, haveRun) : [], floor].flat().join(" "),
    evidence: [
      `${count(unready, "pod")} on a node or awaiting one, and not Ready`,
      failureLines(failure),
      subject.targetStatus ?? [],
    ].flat(),
  };
}

function describeNotCreated(subject: NotCreated, { existing, asked }: Numbers): Sentences {
  const { target, haltedBy, emptySelector, targetEvent } = subject;
  const lacking = `only ${existing} of ${count(asked, "pod")} exist`;
  const evidence = [subject.targetStatus, targetEvent].filter((line) => line !== undefined);
  if (haltedBy) {
    return {
      message: `${lacking}: ${target} ${HALTS[haltedBy].how}, and creates none`,
      fix: HALTS[haltedBy].fix,
      evidence: [`a canary Rollout ignores changes to its replicas while it ${HALTS[haltedBy].how}`, ...evidence],
    };
  }
  if (evidence.length > 0) {
    return {
      message: `${lacking}; ${targetEvent ? `of ${target}, ${targetEvent}` : evidence[0]}`,
      fix: `Fix what ${target} reports; kubectl describe shows all of it.`,
      evidence,
    };
  }
  if (emptySelector !== undefined) {
    return {
      message: `no pod matches the selector that ${target} publishes (${emptySelector})`,
      fix: "Make the selector in its scale subresource match its pods, or find why its operator creates none.",
      evidence,
    };
  }
  return {
    message: lacking,
    fix: `We cannot tell why the rest are not created: kubectl describe shows the events of ${target}.`,
    evidence,
  };
}
