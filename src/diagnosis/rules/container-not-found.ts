import { distinct, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { injectorOf } from "../facts/containers.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { failsOnContainer, lacksContainer } from "../facts/spec-faults.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "in-no-pod" | "in-some-pods";
  readonly missing: readonly string[];
  readonly present: readonly string[];
}

export const containerNotFound: Rule<Subject> = {
  check(facts) {
    const { metrics, pods, podSpecs, context } = facts;
    const nowhere = metrics.filter((metric) => isInNoPod(facts, metric));
    const inPart = metrics.filter(({ metric }) => pods.own.some((pod) => failsOnContainer(pod, metric, context)));
    const blind = [...new Set([...nowhere, ...inPart])];
    if (blind.length === 0) return PASS;

    const missing = distinct(blind.flatMap(({ metric }) => metric.container ?? []));
    const running = podSpecs.flatMap(({ containers }) => containers.filter(({ role }) => role !== "init"));
    const present = distinct(running.map(({ name }) => name));
    const common = { numbers: {}, blinds: indexesOf(blind), began: earliest(blind.map((m) => m.failingSince)) };
    return nowhere.length > 0
      ? fault({ ...common, subject: { case: "in-no-pod", missing, present }, edit: { field: "metrics" } })
      : fault({
          ...common,
          subject: { case: "in-some-pods", missing, present },
          waitsOutGrace: true,
          meanwhile: "Pending",
        });
  },
  describe({ case: where, missing, present }) {
    if (where === "in-some-pods") {
      return {
        message: `some pods have no container ${quotedList(missing)}, which fails the metric for all`,
        fix: "Finish the rollout that adds or renames the container, and delete finished pods that lack it.",
        evidence: [],
      };
    }
    return {
      message: `there is no container ${quotedList(missing)}${present.length > 0 ? `; the pods have ${quotedList(present)}` : ""}`,
      fix: "Correct containerResource.container in the HPA's metric.",
      evidence: [],
    };
  },
};

function isInNoPod({ pods, podSpecs, deployed }: Facts, { metric, error }: MetricFacts): boolean {
  // An injected container is in no manifest.
  if (!deployed && injectorOf(metric.container ?? "")) return false;
  if (podSpecs.length === 0) return !pods.known && error?.kind === "container-not-found";
  return podSpecs.every((spec) => lacksContainer(spec, metric));
}
