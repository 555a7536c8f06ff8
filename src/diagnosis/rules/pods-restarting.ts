import { count } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type CrashingPod, loopEndsAt, loopingSince } from "../facts/crash-loops.ts";
import { type EvictionSeries, evictionSeries, evictionsRequirement } from "../facts/evictions.ts";
import { type Facts, podHoldingUp, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import {
  failureFix,
  failureLines,
  failureOf,
  failureText,
  nameRemover,
  podEventsRequirement,
  type PodFailure,
  probesFailSince,
} from "../facts/pod-failures.ts";
import { type Extent, extentOf, notesOnHpaRole, sharedBy, sharedTraitText } from "../facts/failing-pods.ts";
import { enoughServe } from "../facts/serving.ts";
import { steadyLine } from "../quotation.ts";
import { holdsUpText } from "../wording.ts";
import { fault, type Fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

type Subject =
  | {
      readonly case: "killed";
      readonly failure: PodFailure;
      readonly extent: Extent;
      readonly shared?: string;
      readonly holdsUp?: string;
    }
  | { readonly case: "evicted"; readonly says?: string };

type Numbers = Readonly<Record<"pods" | "asked", number>>;
type Cause = Pick<Fault<Subject>, "subject" | "began" | "observedSince" | "graceFrom" | "warmUp" | "endsAt">;

export const podsRestarting: Rule<Subject, Numbers> = {
  requires: (facts) => [
    ...(facts.pods.looping.length > 0 ? podEventsRequirement(facts) : []),
    ...evictionsRequirement(facts),
  ],
  check(facts) {
    const { pods, context, metrics } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const series = evictionSeries(facts);
    const cause = pods.looping.length > 0 ? killed(facts, pods.looping) : series && evicted(facts, series);
    if (!cause) return PASS;
    // Pods that will be killed again always count as lost, or the severity would change with each restart.
    const next = new Set(series?.replacements);
    const lasting = pods.serving.filter((pod) => !next.has(pod));
    const enough = lasting.length >= context.asked || enoughServe(facts, "PodsRestarting", lasting.length);
    return fault({
      ...cause,
      numbers: { pods: pods.looping.length, asked: Math.max(context.asked, pods.live.length) },
      severity: enough && lasting.length > 0 ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, lasting),
      meanwhile: "Pending",
    });
  },
  describe(subject, { pods, asked }) {
    if (subject.case === "evicted") {
      return {
        message: `the pods keep being evicted${subject.says ? `; ${subject.says}` : ""}`,
        fix: "Make the pods use less of what the kubelet names, or raise their request and limit for it. The HPA is not the cause.",
        evidence: [subject.says ?? [], "each is replaced by a new pod, so no restart count shows it"].flat(),
      };
    }
    const { failure, extent, shared, holdsUp } = subject;
    return {
      message: `${pods} of ${count(asked, "pod")} ${pods === 1 ? "keeps" : "keep"} restarting${failureText(failure)}${sharedTraitText(shared)}${holdsUpText(holdsUp)}`,
      fix: [failureFix(failure), notesOnHpaRole(extent, true)].flat().join(" "),
      evidence: failureLines(failure),
    };
  },
};

function killed(facts: Facts, looping: readonly CrashingPod[]): Cause {
  const { serving } = facts.pods;
  const awaited = podHoldingUp(facts);
  const probes = probesFailSince(facts);
  const began = earliest(looping.map((pod) => loopingSince(pod, probes.get(pod.crash.uid))));
  return {
    subject: {
      case: "killed",
      failure: failureOf(facts, "PodsRestarting", looping),
      extent: extentOf(looping, serving),
      shared: sharedBy(looping, serving),
      holdsUp: looping.find((pod) => pod === awaited)?.name,
    },
    began,
    // A program may exit twice before what it depends on is there, in each new pod of a long rollout.
    ...(looping.every(({ crash }) => crash.kills <= 2) && { warmUp: true, graceFrom: began }),
    endsAt: latest(looping.map(({ crash }) => loopEndsAt(crash, facts.snapshot.settings))),
  };
}

function evicted(facts: Facts, { evictions, since, endsAt }: EvictionSeries): Cause {
  const withoutNames = nameRemover(facts);
  const quotations = evictions.map(({ message }) => ({ lead: "the kubelet says", words: withoutNames(message) }));
  const says = steadyLine(quotations, previousFinding(facts, "PodsRestarting"));
  return { subject: { case: "evicted", says }, began: since, observedSince: since, endsAt };
}
