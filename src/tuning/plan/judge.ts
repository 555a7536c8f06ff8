// Replays a change on its autoscaler's history, and gives the two scores and the objections to it.
import type { Score } from "../../simulation/score.ts";
import { type Chart, chartOf } from "../chart.ts";
import { type Contrast, contrastOf } from "../contrast.ts";
import { isAtRisk, kindOf } from "../kinds.ts";
import { replayOf, type TuningInput } from "../model/input.ts";
import { recordedOf } from "../model/recording.ts";
import { type Saving, savingOf } from "../model/saving.ts";
import { spanOf } from "../model/spans.ts";
import type { Worker } from "../model/worker.ts";
import type { ChangeParts } from "./change.ts";
import { evidenceReasons } from "./rules/evidence.ts";
import { overloadReasons } from "./rules/overload.ts";
import { quotaReasons } from "./rules/quota.ts";
import { resourceReasons } from "./rules/resources.ts";
import { untriedReasons } from "./rules/untried.ts";
import { runsOf } from "./runs.ts";
import type { PlanReason } from "./verdict.ts";

export interface ReplayComparison {
  readonly before: Score;
  readonly after: Score;
  readonly saving: Saving;
  readonly contrast: Contrast;
  /** After the change. */
  readonly atRisk: boolean;
  /** Of the settings before the change. Absent where nothing recorded an autoscaler. */
  readonly fit?: { readonly meanError: number };
  readonly chart: Chart;
}

/** `read` has the `metricsToRead`, and `worker` is the one after the change. */
export function judge(
  parts: ChangeParts,
  read: TuningInput,
  worker: Worker | undefined,
): { outcome: ReplayComparison; reasons: PlanReason[] } {
  const runs = runsOf(parts, read, worker);
  const { input, base, asItWas, before, after } = runs;
  const past = replayOf(asItWas);
  const recorded = parts.isNew ? undefined : recordedOf(asItWas, past);
  const span = spanOf(base);
  return {
    reasons: [
      ...overloadReasons(runs),
      ...quotaReasons(runs, parts),
      ...resourceReasons(runs, parts),
      ...untriedReasons(runs, parts),
      ...evidenceReasons(runs, parts, recorded && kindOf(asItWas).doubtOf(asItWas, past, recorded)),
    ],
    outcome: {
      before: before.score,
      after: after.score,
      saving: savingOf(before.score, after.score, span.hours),
      contrast: contrastOf(span, before.score, after.score),
      atRisk: isAtRisk(input, base, after.score),
      fit: recorded?.fit,
      chart: chartOf(input, base, [
        { name: "before", ...before },
        { name: "after", ...after },
      ]),
    },
  };
}
