import type { Overshoot } from "../../api/hpa-health.ts";
import { overshootOf } from "../history/scale-up-series.ts";
import { BEHAVIOR_NOTE } from "../wording.ts";
import { fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

const MECHANISMS: Record<Overshoot["mechanism"], { cause: string; evidence: string; fix: string }> = {
  StartupCPU: {
    cause: "start-up CPU after Ready",
    evidence: "young pods were far above target while the older ones were not",
    fix: "Hold readiness until the start-up spike is over, with a startup or readiness probe; minReadySeconds does not do that. Or set behavior.scaleUp.stabilizationWindowSeconds longer than the spike, which also delays real scale-ups.",
  },
  StartupMemory: {
    cause: "start-up memory",
    evidence: "starting pods used more memory than the older ones, and memory counts whether or not a pod is Ready",
    fix: "Remove the memory metric, or set behavior.scaleUp.stabilizationWindowSeconds longer than a pod's start-up. Then scale the workload back by hand: memory within tolerance will not bring it down.",
  },
  Rollout: {
    cause: "surge or unready pods in a rollout",
    evidence: "the scale-ups came during a rollout, with no more load than the replicas before it could carry",
    fix: "Roll out with a small maxSurge and maxUnavailable: 0, or set behavior.scaleUp.stabilizationWindowSeconds longer than a pod's start-up.",
  },
  ReplayedSpike: {
    cause: "a spike replayed without behavior",
    evidence: "the HPA went on scaling up while its metrics were no longer above target",
    fix: "Add spec.behavior, even an empty one: with it, a past proposal can hold replicas up but never raise them.",
  },
};

export const overshoot: Rule<Pick<Overshoot, "mechanism"> & { hasBehavior: boolean }, Omit<Overshoot, "mechanism">> = {
  check({ hpa }, { recorded, scaleUps }) {
    const found = overshootOf(scaleUps);
    if (!found) return recorded ? PASS : NO_HISTORY;
    const { mechanism, ...numbers } = found;
    return fault({
      subject: { mechanism, hasBehavior: hpa.behavior !== undefined },
      numbers,
      edit: { field: "behavior" },
    });
  },
  describe({ mechanism, hasBehavior }, { before, peak, justified }) {
    const { cause, evidence, fix } = MECHANISMS[mechanism];
    return {
      message: `${cause} took ${before} replicas to ${peak}; the load called for ${justified}`,
      fix: hasBehavior || mechanism === "ReplayedSpike" ? fix : `${fix} ${BEHAVIOR_NOTE}`,
      evidence: [evidence],
    };
  },
};
