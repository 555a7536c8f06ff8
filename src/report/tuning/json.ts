// The reports of `replay` and `tune` for programs. Their schemas decide which fields are public.
import { toTimestamp } from "../../api/hpa-health.ts";
import { REPLAY_REPORT, TUNE_REPORT } from "../../api/reports/tuning.ts";
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import type { Review } from "../../commands/tuning/tune-hpas.ts";
import { formatJson } from "../object-list.ts";
import { adviceWords, optionWords } from "./sentences/advice.ts";
import { replayWords } from "./sentences/replay.ts";

export function replayJson(replayed: Replayed, context: string | undefined): string {
  return formatJson(REPLAY_REPORT, { kind: "ReplayReport", context, ...replayed, ...replayWords(replayed) });
}

export function tuneJson(review: Review, context: string | undefined): string {
  const items = review.items.map((item) => ({
    ...item,
    ...item.review,
    ...adviceWords(item),
    file: item.destination.file,
    cause: item.obstacle?.cause,
    pastChanges: item.review?.pastChanges.map((change) => ({ ...change, time: toTimestamp(change.time) })),
    options: item.options.map((option) => ({ ...option, ...optionWords(item, option) })),
  }));
  return formatJson(TUNE_REPORT, { kind: "TuneReport", context, ...review, items });
}
