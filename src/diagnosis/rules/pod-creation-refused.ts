import { classifyRefusal, type RefusalCause, steadyWords } from "../../autoscaling/messages.ts";
import type { Workload } from "../../autoscaling/objects.ts";
import type { ResourceQuota } from "../../autoscaling/quota.ts";
import { freeQuotaFor, type QuotaShortfall, quotaShortfalls, shortfallText } from "../../capacity/quota.ts";
import { count, list } from "../../common/phrases.ts";
import { latest } from "../../common/times.ts";
import { raiseQuota } from "../../changes/quota.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { nextPodSpec } from "../facts/next-pod.ts";
import { oversizedFix, oversizedRequest } from "../facts/oversized.ts";
import { replicaSetNames } from "../facts/pods.ts";
import { isMildShortage } from "../facts/serving.ts";
import { steadyQuote } from "../quotation.ts";
import { valueOf } from "../snapshot.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

type QuotaFull = Extract<RefusalCause, { case: "quota-full" }>;

type Cause =
  | Exclude<RefusalCause, QuotaFull>
  | { readonly case: "quota-full"; readonly quota: string; readonly resources: readonly string[] }
  | { readonly case: "oversized"; readonly request: string }
  /** The refusal is older than the change that freed the quota. */
  | { readonly case: "room-now"; readonly quota: string };

type Subject = Cause & {
  /** The API server's words. */
  readonly refusal: string;
  /** The kind that creates the pods. */
  readonly creator: string;
};

interface Numbers {
  readonly asked: number;
  readonly existing: number;
  /** What the quotas lack for all the pods that were asked for. Empty where they cannot be read. */
  readonly shortfalls: readonly QuotaShortfall[];
}

const LABEL = "the API server says: ";

export const podCreationRefused: Rule<Subject, Numbers> = {
  // A Deployment shows the refusal itself. For other kinds it is in their Events or their ReplicaSets.
  requires({ target, pods, snapshot, refusal }) {
    if (!target || !pods.known || pods.existing >= target.asked) return [];
    const maxAgeMs = refusal ? SLOW_REFRESH_MS : quickRefreshMs(snapshot.settings);
    if (target.kind === "StatefulSet") {
      const notBefore = latest(pods.own.map((pod) => pod.createdAt));
      // While a pod is starting, a StatefulSet holds the next ones back by design.
      return pods.ready.length < pods.existing ? [] : [{ kind: "targetEvents", essential: true, maxAgeMs, notBefore }];
    }
    if (target.group === "apps") return [];
    return replicaSetNames(pods.live).map((name) => ({ kind: "replicaSet", name, essential: true, maxAgeMs }));
  },
  check(facts) {
    const { refusal, target, pods, context, metrics } = facts;
    if (!refusal || !target) return PASS;
    const words = steadyWords(refusal.message);
    const quoted = steadyQuote(LABEL, [{ lead: "", words }], previousFinding(facts, "PodCreationRefused")) ?? "";
    const refused = classifyRefusal(quote(words));
    const { cause, shortfalls } =
      refused.case === "quota-full" ? byQuotas(facts, refused) : { cause: refused, shortfalls: [] };
    return fault({
      subject: { ...cause, refusal: quoted, creator: creatorOf(target) },
      numbers: { asked: context.asked, existing: pods.existing, shortfalls },
      edit: "quota" in cause ? raiseQuota(cause.quota, shortfalls) : undefined,
      severity: isMildShortage(facts, "PodCreationRefused") ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      // A terminating pod still counts against a quota, which happens in any rollout under a tight quota.
      waitsOutGrace: pods.own.some(({ terminatingSince }) => terminatingSince !== undefined),
      warmUp: true,
      began: refusal.since,
      meanwhile: "Pending",
    });
  },
  describe(subject, numbers) {
    const { message, fix } = explain(subject, numbers);
    return {
      message,
      fix: [fix, "A higher maxReplicas will not help.", "quota" in subject ? retryText(subject) : ""]
        .filter(Boolean)
        .join(" "),
      evidence: [`${numbers.asked} replicas were asked for and ${numbers.existing} exist`, LABEL + subject.refusal],
    };
  },
};

/** A refusal stays in a ReplicaSet's status as it first was, so the quotas themselves say what is lacking now. */
function byQuotas(facts: Facts, refused: QuotaFull): { cause: Cause; shortfalls: QuotaShortfall[] } {
  const { quota, requested } = refused;
  const asRefused = { case: "quota-full", quota, resources: Object.keys(requested) } as const;
  const quotas = valueOf(facts.snapshot.quotas);
  const spec = nextPodSpec(facts);
  const oversized = spec && oversizedRequest(spec);
  const hasRun = facts.pods.ready.some((pod) => oversizedRequest(pod.spec) === oversized);
  if (oversized && !hasRun) return { cause: { case: "oversized", request: oversized }, shortfalls: [] };
  if (!quotas || !spec) return { cause: asRefused, shortfalls: [] };

  const shortfalls = quotaShortfalls(quotas, [{ spec, more: facts.context.asked - facts.pods.existing }]);
  if (quotas.some((each) => stillRefuses(each, refused))) return { cause: asRefused, shortfalls };
  const free = freeQuotaFor(quotas, spec);
  if (free?.more !== 0) return { cause: { case: "room-now", quota }, shortfalls };
  return { cause: { case: "quota-full", quota: free.quota, resources: [free.resource] }, shortfalls };
}

/** This uses the amounts in the refusal, which also cover more than the pod, such as a StatefulSet's claims. */
function stillRefuses({ name, hard, used }: ResourceQuota, { quota, requested }: QuotaFull): boolean {
  const exceeds = ([resource, amount]: [string, bigint]): boolean =>
    hard[resource] !== undefined && (used?.[resource] ?? 0n) + amount > hard[resource];
  return name === quota && (!used || Object.entries(requested).some(exceeds));
}

function creatorOf({ kind }: Workload): string {
  return kind === "StatefulSet" ? kind : "ReplicaSet";
}

/** The text has no kubectl command, since a stored text cannot know which context the reader's kubectl uses. */
function retryText({ creator }: Subject): string {
  return `The ${creator} waits up to 17 minutes between tries, and any change to it, such as a new annotation, makes it try at once.`;
}

function explain(subject: Subject, { asked, existing, shortfalls }: Numbers): { message: string; fix: string } {
  const amount = `another ${shortfallText(shortfalls)}`;
  switch (subject.case) {
    case "room-now":
      return {
        message: `quota "${subject.quota}" has free capacity now, and the ${subject.creator} has yet to try again`,
        fix:
          shortfalls.length > 0
            ? `That is enough for only some of them: all ${asked} replicas need ${amount}.`
            : "The quota does not need to be raised.",
      };
    case "quota-full": {
      const raise =
        shortfalls.length > 0
          ? `Raise the quota, or free some of it: for the ${count(asked - existing, "missing pod")} it takes ${amount}.`
          : `Raise ${list(subject.resources)} in ResourceQuota "${subject.quota}", or free some of it.`;
      return { message: `quota "${subject.quota}" is out of ${list(subject.resources)}`, fix: raise };
    }
    case "oversized":
      return { message: `a quota refuses pods that ask for ${subject.request}`, fix: oversizedFix(subject.request) };
    case "quota-demands":
      return {
        message: `quota "${subject.quota}" refuses pods that do not specify ${subject.demanded}`,
        fix: "Set those resources in the pod template, or give the namespace a LimitRange with defaults.",
      };
    case "other":
      return {
        message: `new pods are refused: ${subject.refusal}`,
        fix: "Change the pod template so that admission accepts it, or change the policy that refuses it.",
      };
  }
}
