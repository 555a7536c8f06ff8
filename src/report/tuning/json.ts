// The reports of `replay` and `tune` for programs. Their schemas decide which fields are public.
import { REPLAY_REPORT, TUNE_REPORT } from "../../api/reports/tuning.ts";
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import type { Review } from "../../commands/tuning/tune-hpas.ts";
import { formatJson } from "../object-list.ts";

export function replayJson(replayed: Replayed, context: string | undefined): string {
  return formatJson(REPLAY_REPORT, { kind: "ReplayReport", context, ...replayed });
}

export function tuneJson(review: Review, context: string | undefined): string {
  const items = review.items.map((item) => ({ ...item, file: item.destination.file }));
  return formatJson(TUNE_REPORT, { kind: "TuneReport", context, ...review, items });
}
