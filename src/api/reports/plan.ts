// `plan -o json`. docs/plan.md says what each field means.
import * as v from "valibot";
import { allOptional, CONTEXT, FIGURE, FILE, IDENTITY, TEXTS } from "./parts.ts";
import { FIT, SAVING, SCORE } from "./tuning.ts";

const PLAN_ITEM = v.object({
  ...IDENTITY,
  ...FILE,
  source: v.optional(v.string()),
  verdict: v.string(),
  changes: TEXTS,
  reasons: v.array(v.object({ verdict: v.string(), message: v.string() })),
  ...allOptional({ before: SCORE, after: SCORE, saving: SAVING, hours: FIGURE, atRisk: v.boolean(), fit: FIT }),
  warnings: TEXTS,
  notes: TEXTS,
});

export const PLAN_REPORT = v.object({
  kind: v.literal("PlanReport"),
  ...CONTEXT,
  items: v.array(PLAN_ITEM),
  unchanged: FIGURE,
  notes: TEXTS,
  errors: TEXTS,
});
