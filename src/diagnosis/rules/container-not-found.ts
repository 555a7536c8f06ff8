import { nearest } from "../../common/nearest.ts";
import { distinct, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { injectorOf, mainContainer } from "../facts/containers.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { failsOnContainer, lacksContainer } from "../facts/spec-faults.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "in-no-pod" | "in-some-pods";
  readonly missing: readonly string[];
  readonly present: readonly string[];
  /** The container that the one missing name probably means. */
  readonly meant?: string;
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
    const to = correction(facts, missing, present);
    return nowhere.length > 0
      ? fault({
          ...common,
          subject: { case: "in-no-pod", missing, present, meant: to?.container },
          edit: { field: "metrics", to },
        })
      : fault({
          ...common,
          subject: { case: "in-some-pods", missing, present },
          waitsOutGrace: true,
          meanwhile: "Pending",
        });
  },
  describe({ case: where, missing, present, meant }) {
    if (where === "in-some-pods") {
      return {
        message: `some pods have no container ${quotedList(missing)}, which makes the metric fail for all pods`,
        fix: "Finish the rollout that adds or renames the container, and delete finished pods that lack it.",
        evidence: [],
      };
    }
    return {
      message: `there is no container ${quotedList(missing)}${present.length > 0 ? `; the pods have ${quotedList(present)}` : ""}`,
      fix: `Correct containerResource.container in the HPA's metric${meant === undefined ? "" : `, to "${meant}"`}.`,
      evidence: [],
    };
  },
};

function isInNoPod({ pods, podSpecs, deployed }: Facts, { metric, error }: MetricFacts): boolean {
  // An injected container does not appear in a manifest.
  if (!deployed && injectorOf(metric.container ?? "")) return false;
  if (podSpecs.length === 0) return !pods.known && error?.kind === "container-not-found";
  return podSpecs.every((spec) => lacksContainer(spec, metric));
}

function correction(
  { podSpecs: [spec], hpa }: Facts,
  missing: readonly string[],
  present: readonly string[],
): { container: string; insteadOf: string } | undefined {
  const [insteadOf, another] = missing;
  // The name of an injected sidecar is probably right, with its injection switched off.
  if (!spec || insteadOf === undefined || another !== undefined || injectorOf(insteadOf)) return undefined;
  const container = nearest(insteadOf, present, (name) => name)[0] ?? mainContainer(spec, hpa.targetRef.name)?.name;
  const isMeasuredAlready = hpa.metrics.some((metric) => metric.container === container);
  return container === undefined || isMeasuredAlready ? undefined : { container, insteadOf };
}
