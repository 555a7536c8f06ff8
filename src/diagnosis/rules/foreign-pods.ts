import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isFinished, isPerPod, isReady } from "../../autoscaling/pod-groups.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { count, distinct, list, named } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { replicaSetRequirement } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { replicaSetNames, topOwnerOf } from "../facts/pods.ts";
import { failsOnContainer, lacksRequest } from "../facts/spec-faults.ts";
import { scaleToZero } from "../../changes/other-edits.ts";
import { fault, PASS, PODS_UNKNOWN, type Rule, type RuleResult } from "./rule.ts";

interface Subject {
  readonly case: "blinds" | "holds-back" | "skews";
  readonly target: string;
  readonly selector: string;
  readonly owners: readonly string[];
  /** The Deployment behind the Rollout's workloadRef, where the pods are its own. */
  readonly templateSource?: { readonly name: string; readonly replaced: boolean };
  readonly finished: "all" | "some" | "none";
  /** The resources for which those pods have no request. */
  readonly unrequested: readonly string[];
}

/** Absent for manifests, which have no pods yet. */
interface Numbers {
  readonly foreign?: number;
  readonly selected?: number;
}

/** A few are enough to prove the fault, however many workloads share the selector. */
const MOST_OWNERS_READ = 5;

export const foreignPods: Rule<Subject, Numbers> = {
  // A ReplicaSet's name only suggests its owner, so it is read before its pods are reported as another workload's.
  // Those whose name suggests nothing are the likeliest to be the target's own, and come first.
  requires(facts) {
    const { foreign } = facts.pods;
    const nameless = foreign.filter((pod) => topOwnerOf({ evidence: {} }, pod)?.kind === "ReplicaSet");
    return replicaSetNames([...nameless, ...foreign])
      .slice(0, MOST_OWNERS_READ)
      .map((name) => replicaSetRequirement(facts, name));
  },
  check(facts) {
    const { pods, metrics, context, target, hpa, needed, damped } = facts;
    if (!facts.deployed) return jobsInSelector(facts);
    if (!pods.known || !target || typeof target.selector === "string") return PODS_UNKNOWN;
    const blinds = (pod: Pod, metric: Metric): boolean =>
      lacksRequest(pod.spec, metric, context) || failsOnContainer(pod, metric, context);
    const harmful = pods.foreign.filter((pod) =>
      metrics.some(({ metric }) => blinds(pod, metric) || isCounted(pod, metric)),
    );
    if (harmful.length === 0) return PASS;

    const blind = metrics.filter(({ metric }) => harmful.some((pod) => blinds(pod, metric)));
    const unrequested = blind.filter(({ metric }) => harmful.some((pod) => lacksRequest(pod.spec, metric, context)));
    const holdsBack = damped && context.asked < hpa.max && (needed ?? 0) > context.asked;
    const effect = blind.length > 0 ? "blinds" : holdsBack ? "holds-back" : "skews";
    const source = templateSourceOf(facts, harmful);
    return fault({
      subject: {
        case: effect,
        target: named(target),
        selector: formatSelector(target.selector),
        owners: ownersOf(facts, harmful),
        templateSource: source,
        finished: harmful.every(isFinished) ? "all" : harmful.some(isFinished) ? "some" : "none",
        unrequested: unrequested.map(({ metric }) => metric.name),
      },
      numbers: { foreign: harmful.length, selected: pods.selected.length },
      severity: effect === "skews" ? "warning" : undefined,
      edit: source?.replaced ? scaleToZero(source.name, harmful.length) : undefined,
      blinds: indexesOf(blind),
      began: earliest(harmful.map((pod) => Math.max(pod.createdAt, hpa.createdAt))),
      meanwhile: effect === "skews" ? undefined : "Pending",
    });
  },
  describe(subject, { foreign, selected }) {
    const { target, selector, owners, finished, templateSource } = subject;
    const noun = finished === "all" ? "finished pod" : "pod";
    const caught = `${foreign === undefined ? `the ${noun}s` : count(foreign, noun)} of ${list(owners)}`;
    const cleanUp = finished === "none" ? "" : " Delete the finished pods, and set ttlSecondsAfterFinished on Jobs.";
    const trap =
      subject.case === "blinds"
        ? " Adding a request to them would only hide the fault: they would then dilute the metric."
        : "";
    return {
      message: `the selector also matches ${caught}, ${effectText(subject)}`,
      fix: templateSource
        ? `Scale Deployment "${templateSource.name}" to 0${templateSource.replaced ? ", now that" : " once"} the pods of ${target} serve. Its labels cannot differ, since the Rollout borrows its template through workloadRef.`
        : `Separate the labels: change those of the other pods so that ${selector} no longer matches them.${cleanUp}${trap}`,
      evidence:
        selected === undefined ? [] : [`${foreign} of ${count(selected, "selected pod")} not owned by ${target}`],
    };
  },
};

function ownersOf({ snapshot }: Facts, pods: readonly Pod[]): string[] {
  const ownerless = pods.filter(({ owner }) => !owner);
  const noOwner = ownerless.length === 1 ? `no owner (pod "${ownerless[0]?.name}")` : "no owner";
  return distinct(pods.map((pod) => topOwnerOf(snapshot, pod)).map((owner) => (owner ? named(owner) : noOwner)));
}

function templateSourceOf(
  { snapshot, owners, context, pods }: Facts,
  foreign: readonly Pod[],
): Subject["templateSource"] {
  const name = owners.rollout?.workloadRef;
  const workloads = foreign.map((pod) => topOwnerOf(snapshot, pod));
  if (name === undefined || !workloads.every((one) => one?.kind === "Deployment" && one.name === name))
    return undefined;
  return { name, replaced: context.asked > 0 && pods.ready.length >= context.asked };
}

function jobsInSelector({ snapshot: { companions = [] }, target, hpa, context }: Facts): RuleResult<Subject, Numbers> {
  const jobs = companions.flatMap((companion) => ("podsStay" in companion && companion.podsStay ? companion : []));
  if (jobs.length === 0 || !hpa.metrics.some(isPerPod) || !target || typeof target.selector === "string") return PASS;
  const unrequested = hpa.metrics.filter((metric) =>
    jobs.some(({ template }) => lacksRequest(template.spec, metric, context)),
  );
  return fault({
    subject: {
      case: unrequested.length > 0 ? "blinds" : "skews",
      target: named(target),
      selector: formatSelector(target.selector),
      owners: distinct(jobs.map(named)),
      finished: "all",
      unrequested: unrequested.map(({ name }) => name),
    },
    numbers: {},
    severity: "warning",
  });
}

function isCounted(pod: Pod, metric: Metric): boolean {
  if (isPerPod(metric)) return pod.terminatingSince === undefined && pod.phase !== "Failed";
  return metric.target.type === "Value" && isReady(pod);
}

function effectText({ case: effect, unrequested }: Subject): string {
  if (effect === "skews") return "which skews the metric";
  if (effect === "holds-back") return "which dilutes the metric and holds back a scale-up";
  const lack = unrequested.length > 0 ? `a ${list(unrequested)} request` : "the metric's container";
  return `whose lack of ${lack} keeps the HPA from computing the metric`;
}
