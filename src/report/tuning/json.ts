// The reports of `replay` and `tune` for programs. Their schemas decide which fields are public.
import { toTimestamp } from "../../api/hpa-health.ts";
import { type HpaReviewStatus, REVIEW_STATUS } from "../../api/hpa-review.ts";
import { REPLAY_REPORT, TUNE_REPORT } from "../../api/reports/tuning.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import type { AdvisedOption } from "../../commands/tuning/advice.ts";
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import type { Review, Reviewed } from "../../commands/tuning/review.ts";
import { formatJson } from "../object-list.ts";
import { asShown } from "../amounts.ts";
import { adviceText } from "./columns.ts";
import { adviceWords, optionWords } from "./sentences/advice.ts";
import { replayWords } from "./sentences/replay.ts";

export function replayJson(replayed: Replayed, context: string | undefined): string {
  // A program may take the presence of this field for the alarm, so it leaves out overloads that raise none.
  const overloads = replayed.atRisk || replayed.isHarmful ? replayed.overloads : undefined;
  return formatJson(REPLAY_REPORT, { kind: "ReplayReport", context, ...replayed, ...replayWords(replayed), overloads });
}

export function tuneJson(review: Review, context: string | undefined): string {
  const items = review.items.map((item) => itemOf(item, item.options));
  return formatJson(TUNE_REPORT, { kind: "TuneReport", context, ...review, items });
}

/** The item of the report, with only the recommended option. */
export function reviewStatusOf(item: Reviewed, { kind, name }: Hpa["targetRef"], now: number): HpaReviewStatus {
  const { atRisk, review, usage, recommendedOption } = item;
  const status = {
    ...itemOf(item, recommendedOption ? [recommendedOption] : []),
    // Without a replay it is not known to be safe either.
    atRisk: review && atRisk,
    reviewedAt: toTimestamp(now),
    target: { kind, name },
    summary: {
      advice: adviceText(item),
      requestedCores: asShown(usage?.requestedCores),
      usedCores: asShown(usage?.usedCores),
      savedCores: asShown(recommendedOption?.saving.cores),
    },
  };
  return JSON.parse(formatJson(REVIEW_STATUS, status)) as HpaReviewStatus;
}

function itemOf(item: Reviewed, options: readonly AdvisedOption[]): object {
  return {
    ...item,
    ...item.review,
    ...adviceWords(item),
    file: item.destination.file,
    cause: item.obstacle?.cause,
    pastChanges: item.review?.pastChanges.map((change) => ({ ...change, time: toTimestamp(change.time) })),
    options: options.map((option) => ({ ...option, ...optionWords(item, option) })),
  };
}
