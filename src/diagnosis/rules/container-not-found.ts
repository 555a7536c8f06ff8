import type { PodSpec } from "../../autoscaling/objects.ts";
import { quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { injectorOf } from "../facts/sidecars.ts";
import { failsOnContainer, lacksContainer } from "../facts/spec-faults.ts";
import type { Rule } from "./rule.ts";

export const containerNotFound: Rule = {
  reason: "ContainerNotFound",
  check(facts) {
    const { metrics, pods, context } = facts;
    const specs = specsOf(facts);
    const nowhere = metrics.filter((metric) => isNowhere(facts, specs, metric));
    const inPart = metrics.filter(({ metric }) => pods.own.some((pod) => failsOnContainer(pod, metric, context)));
    const blind = [...new Set([...nowhere, ...inPart])];
    if (blind.length === 0) return undefined;

    const wanted = quotedList(blind.flatMap(({ metric }) => metric.container ?? []));
    const present = specs.flatMap(({ containers }) =>
      containers.filter(({ role }) => role !== "init").map(({ name }) => name),
    );
    const common = {
      evidence: [],
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    };
    if (nowhere.length > 0) {
      return {
        ...common,
        message: `there is no container ${wanted}${present.length > 0 ? `; the pods have ${quotedList(present)}` : ""}`,
        fix: "Correct containerResource.container in the HPA's metric.",
        edits: "metrics",
      };
    }
    return {
      ...common,
      message: `some pods have no container ${wanted}, which fails the metric for all`,
      fix: "Finish the rollout that adds or renames the container, and delete finished pods that lack it.",
      waitsOutGrace: true,
      meanwhile: "Pending",
    };
  },
};

function specsOf({ pods, target, snapshot }: Facts): PodSpec[] {
  if (snapshot.source !== "manifest") return pods.live.map(({ spec }) => spec);
  return target?.template ? [target.template.spec] : [];
}

function isNowhere({ pods, snapshot }: Facts, specs: readonly PodSpec[], { metric, error }: MetricFacts): boolean {
  if (snapshot.source === "manifest" && injectorOf(metric.container ?? "")) return false;
  if (specs.length === 0) return !pods.known && error?.kind === "container-not-found";
  return specs.every((spec) => lacksContainer(spec, metric));
}
