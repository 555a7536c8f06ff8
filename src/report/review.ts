// The part of `explain` that shows an HPA's HpaReview.
import type { HpaReviewStatus } from "../api/hpa-review.ts";
import type { HpaResult } from "../commands/check/check.ts";
import { formatDuration } from "../common/duration.ts";
import { keyOf } from "../common/object-key.ts";
import { momentText } from "../common/time-text.ts";
import type { Page } from "./terminal.ts";
import { peakText, usageText } from "./figures.ts";

const INDENT = 2;

/** It prints no patch. The HPA may have been edited since, and only `fix` and `tune` would notice. */
export function writeReview(page: Page, review: HpaReviewStatus, { snapshot }: HpaResult): void {
  const { reviewedAt, message = "", risk, remarks = [], usage, peakFactor, pastChanges, options } = review;
  const [option] = options;
  page.heading(`Review, ${formatDuration(Math.max(0, snapshot.now - Date.parse(reviewedAt)))} old`);
  const answer = review.outcome === "CannotTell" ? [`We ${message}.`] : [risk, option?.promise, ...remarks];
  for (const sentence of answer) if (sentence) page.paragraph(INDENT, sentence);
  const figures = [...usageText(usage?.requestedCores, usage?.usedCores), ...peakText(peakFactor)];
  if (figures.length > 0) page.paragraph(INDENT, figures.join(" "));
  const last = pastChanges?.at(-1);
  if (last) {
    const text = `${last.changes.join("; ")}, at ${momentText(Date.parse(last.time))} UTC: ${last.verdict}`;
    page.paragraph(INDENT, text, { text: "Last change:" });
  }
  if (option) page.paragraph(INDENT, `hpa-health tune has the patch for ${keyOf(snapshot.hpa)} as it is now.`);
}
