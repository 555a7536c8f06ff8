// The HpaReview, which `tune --publish` writes. crds/ says what each field means.
import * as v from "valibot";
import { HPA_REVIEW } from "./hpa-health.ts";
import { allOptional, IDENTITY } from "./reports/parts.ts";
import { TUNE_ITEM } from "./reports/tuning.ts";

/** It is written and read through this one schema. */
export const REVIEW_STATUS = v.object({
  reviewedAt: v.pipe(v.string(), v.isoTimestamp()),
  target: v.object({ kind: v.string(), name: v.string() }),
  summary: v.object({
    advice: v.string(),
    ...allOptional({ requestedCores: v.number(), usedCores: v.number(), savedCores: v.number() }),
  }),
  ...v.omit(TUNE_ITEM, ["namespace", "name", "file"]).entries,
});

export const REVIEW_OBJECT = v.object({
  kind: v.literal(HPA_REVIEW.kind),
  metadata: v.object(IDENTITY),
  status: REVIEW_STATUS,
});

export type HpaReviewStatus = v.InferOutput<typeof REVIEW_STATUS>;

/** The highest total of a metric over all pods, in the metric's own unit. */
export type PeakLoad = NonNullable<HpaReviewStatus["peakLoads"]>[number];
