import type { Overshoot } from "../../api/hpa-health.ts";
import type { Workload } from "../../autoscaling/objects.ts";
import { overshootOf } from "../history/scale-up-series.ts";
import { BEHAVIOR_NOTE } from "../wording.ts";
import { fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

interface Subject extends Pick<Overshoot, "mechanism"> {
  /** In seconds. Absent without `behavior`. */
  readonly scaleUpWindow?: number;
  /** The settings of a gentle rolling update that the Deployment does not have yet. */
  readonly gentler: readonly string[];
}

const MECHANISMS: Record<Overshoot["mechanism"], { cause: string; evidence: string }> = {
  StartupCPU: {
    cause: "start-up CPU after Ready",
    evidence: "young pods were far above target while the older ones were not",
  },
  StartupMemory: {
    cause: "start-up memory",
    evidence: "starting pods used more memory than the older ones, and memory counts whether or not a pod is Ready",
  },
  Rollout: {
    cause: "surge or unready pods in a rollout",
    evidence: "the scale-ups came during a rollout, with no more load than the replicas before it could carry",
  },
  ReplayedSpike: {
    cause: "an earlier spike, which an HPA without behavior keeps acting on,",
    evidence: "the HPA went on scaling up while its metrics were no longer above target",
  },
};

export const overshoot: Rule<Subject, Omit<Overshoot, "mechanism">> = {
  check({ hpa, target }, { recorded, scaleUps }) {
    const found = overshootOf(scaleUps);
    if (!found) return recorded ? PASS : NO_HISTORY;
    const { mechanism, ...numbers } = found;
    const scaleUpWindow = hpa.behavior && (hpa.behavior.scaleUp.stabilizationWindowSeconds ?? 0);
    return fault({
      subject: { mechanism, scaleUpWindow, gentler: gentlerUpdate(target?.rollingUpdate, found.before) },
      numbers,
      edit: { field: "behavior" },
    });
  },

  describe(subject, { before, peak, justified }) {
    const { cause, evidence } = MECHANISMS[subject.mechanism];
    const addsBehavior = subject.scaleUpWindow === undefined && subject.mechanism !== "ReplayedSpike";
    return {
      message: `${cause} took ${before} replicas to ${peak}; the load called for ${justified}`,
      fix: addsBehavior ? `${fixFor(subject)} ${BEHAVIOR_NOTE}` : fixFor(subject),
      evidence: [evidence],
    };
  },
};

function gentlerUpdate(update: Workload["rollingUpdate"], replicas: number): string[] {
  if (!update) return [];
  const pods = (amount: string): number =>
    Math.ceil(amount.endsWith("%") ? (Number.parseFloat(amount) * replicas) / 100 : Number(amount));
  return [
    ...(pods(update.maxSurge) > pods("25%") ? ["a smaller maxSurge"] : []),
    ...(pods(update.maxUnavailable) > 0 ? ["maxUnavailable: 0"] : []),
  ];
}

function fixFor({ mechanism, scaleUpWindow, gentler }: Subject): string {
  const present = scaleUpWindow ? `, now ${scaleUpWindow},` : "";
  const window = `behavior.scaleUp.stabilizationWindowSeconds${present} longer than`;
  switch (mechanism) {
    case "StartupCPU":
      return `Hold readiness until the start-up spike is over, with a startup or readiness probe; minReadySeconds does not do that. Or set ${window} the spike, which also delays real scale-ups.`;
    case "StartupMemory":
      return `Remove the memory metric, or set ${window} a pod's start-up. Then scale the workload back by hand: memory within tolerance will not bring it down.`;
    case "Rollout":
      return `${gentler.length > 0 ? `Roll out with ${gentler.join(" and ")}, or set` : "Set"} ${window} a pod's start-up.`;
    case "ReplayedSpike":
      return scaleUpWindow === undefined
        ? "Add spec.behavior, even an empty one: with it, a past proposal can hold replicas up but never raise them."
        : "Nothing more to do: the HPA has a behavior now, and the extra replicas go with the scale-down window.";
  }
}
