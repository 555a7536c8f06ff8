import type { Pod } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { count, distinct, list, named } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { quickRefreshMs, replicaSetRequirement, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { distortionOf, type ExtraPods, extraPodsOf, runsSeveralSets } from "../facts/extra-pods.ts";
import { isConfirmed } from "../facts/facts.ts";
import { readySince, replicaSetNames } from "../facts/pods.ts";
import { fault, LOAD_UNKNOWN, NO_SAMPLES, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Subject {
  readonly case: ExtraPods["kind"];
  readonly target: string;
  readonly owners: readonly string[];
}

type Numbers = Readonly<Record<"pods" | "withThem" | "without", number>>;

const MOST_OWNERS_READ = 5;

export const extraPodsCounted: Rule<Subject, Numbers> = {
  requires(facts) {
    const { pods, metrics, snapshot, target } = facts;
    if (!extraPodsOf(facts).some(({ kind }) => kind !== "terminating")) return [];
    // Only its ReplicaSets show whether a custom resource owns these pods, or another workload does.
    const names = target?.group === "apps" ? [] : replicaSetNames(pods.live).slice(0, MOST_OWNERS_READ);
    const owners = names.map((name) => replicaSetRequirement(facts, name));
    if (!metrics.some(({ metric, load }) => load && isResource(metric))) return owners;
    const suspect = !isConfirmed(facts, "ExtraPodsCounted") && distortionOf(facts) !== undefined;
    const maxAgeMs = suspect ? quickRefreshMs(snapshot.settings) : SLOW_REFRESH_MS;
    return [...owners, { kind: "samples", essential: true, maxAgeMs }];
  },
  check(facts) {
    const { pods, needed, hpa, snapshot, target } = facts;
    if (!pods.known || !target) return PODS_UNKNOWN;
    const hasExtras = extraPodsOf(facts).length > 0;
    if (!hasExtras && !runsSeveralSets(facts)) return PASS;
    if (needed === undefined) return LOAD_UNKNOWN;
    const found = distortionOf(facts);
    const unsampled = hpa.metrics.some((metric) => isResource(metric)) && snapshot.evidence.samples?.state !== "found";
    if (!found) return hasExtras && unsampled ? NO_SAMPLES : PASS;

    const { kind, pods: extra, withThem, without } = found;
    return fault({
      // Terminating pods come and go, and their owners with them.
      subject: { case: kind, target: named(target), owners: kind === "terminating" ? [] : ownersOf(extra) },
      numbers: { pods: extra.length, withThem, without },
      graceFrom: earliest(extra.map((pod) => pod.terminatingSince ?? readySince(pod))),
      meanwhile: "Pending",
    });
  },
  describe(subject, { pods, withThem, without }) {
    const noun = { terminating: "Terminating pod", surge: "surge pod", canary: "canary pod", "other-set": "pod" };
    const whose = subject.owners.length > 0 ? ` of ${list(subject.owners)}` : "";
    const [are, them] = pods === 1 ? ["is", "it"] : ["are", "them"];
    return {
      message: `${count(pods, noun[subject.case])}${whose} that the replica count does not govern ${are} counted, so the HPA asks for ${count(withThem, "replica")}; without ${them} it would ask for ${without}`,
      fix: fixFor(subject),
      evidence: [
        subject.case === "terminating"
          ? "with a Value target, the controller multiplies the ratio by every Ready pod, Terminating or not"
          : "the controller counts every pod that the selector matches, and uses the result as the replica count",
      ],
    };
  },
};

function ownersOf(pods: readonly Pod[]): string[] {
  return distinct(pods.flatMap(({ owner }) => (owner ? named(owner) : [])));
}

function fixFor({ case: kind, target }: Subject): string {
  switch (kind) {
    case "terminating":
      return "Make the pods fail their readiness probe once they are told to stop, or let them stop sooner. If the metric is a total that the pods share, use an AverageValue target, which leaves Terminating pods out.";
    case "surge":
      return `Finish the rollout of ${target} or undo it: while it stands still, its surge pods stay.`;
    case "canary":
      return `Promote or abort the canary of ${target}. For long pauses, keep the pods of both versions together at the replica count, as dynamicStableScale does.`;
    case "other-set":
      return `Narrow the selector that ${target} publishes in its scale subresource to the pods that its replicas govern, or remove the others if they are left from an old version.`;
  }
}
