import { isAbove } from "../../autoscaling/tolerance.ts";
import { isAtLimit, ratioAtLimit } from "../facts/throttling.ts";
import { targetText } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

/** The numbers are multiples of the target. */
export const thresholdUnreachable: Rule<{ target: string; atLimit: boolean }, { threshold: number; ceiling: number }> =
  {
    check(facts) {
      const { context, metrics } = facts;
      for (const { metric, load } of metrics) {
        const ceiling = ratioAtLimit(facts.podSpecs, metric, context.features);
        if (ceiling === undefined || isAbove(context.tolerance, ceiling)) continue;
        // A reading above the threshold proves that the limit is not what the spec makes it seem.
        if (load && isAbove(context.tolerance, load.ratio)) continue;
        const atLimit = load !== undefined && isAtLimit(load.ratio, ceiling);
        return fault({
          subject: { target: targetText(metric), atLimit },
          numbers: { threshold: 1 + context.tolerance.up, ceiling },
          edit: { field: "metrics" },
          // If this is the only metric, the fault is certain from the manifest alone.
          severity: atLimit || (!facts.deployed && metrics.length === 1) ? undefined : "info",
        });
      }
      return PASS;
    },
    describe: ({ target, atLimit }, { threshold, ceiling }) => ({
      message: `${atLimit ? "the pods run at a cpu limit that is" : "the pods' cpu limit is"} below the scale-up threshold, so cpu can never scale them up`,
      fix: `Lower the target of ${target}, or raise or remove the cpu limit.`,
      evidence: [
        `scale-up needs more than ${Math.round(threshold * 100)}% of the target; the limit allows ${Math.round(ceiling * 100)}%`,
      ],
    }),
  };
