// `tune -o json` and `replay -o json`. docs/tuning.md says what each field means.
import * as v from "valibot";
import { allOptional, CHANGE_SET, CONTEXT, FIGURE, FILE, IDENTITY, PATCH, TEXTS } from "./parts.ts";

export const SCORE = v.object(
  allOptional({
    replicaHours: FIGURE,
    coreHours: FIGURE,
    memoryGibHours: FIGURE,
    hoursAboveCeiling: FIGURE,
    peakOfCeiling: FIGURE,
    hoursAtMax: FIGURE,
    reversals: FIGURE,
    waitP95Seconds: FIGURE,
    waitMedianSeconds: FIGURE,
  }),
);
export const SAVING = v.object(allOptional({ replicaHours: FIGURE, cores: FIGURE, memoryGib: FIGURE, money: FIGURE }));
export const FIT = v.object({ meanError: FIGURE });
const USAGE = v.object(
  allOptional({ hours: FIGURE, requestedCores: FIGURE, usedCores: FIGURE, hoursAtMin: FIGURE, hoursAtMax: FIGURE }),
);

const OPTION = v.object({
  goal: v.string(),
  ...allOptional({
    promise: v.string(),
    basis: v.string(),
    effect: v.string(),
    changes: TEXTS,
    score: SCORE,
    saving: SAVING,
    peakFactor: FIGURE,
    heldOut: v.object({ current: SCORE, proposed: SCORE }),
    sawHeldOut: v.boolean(),
    notes: TEXTS,
    patches: v.array(PATCH),
    before: v.array(PATCH),
    changeSet: CHANGE_SET,
  }),
});

const PAST_CHANGE = v.object({
  time: v.string(),
  changes: TEXTS,
  verdict: v.string(),
  ...allOptional({
    hours: FIGURE,
    saving: SAVING,
    hoursAboveCeiling: FIGURE,
    earlierHoursAboveCeiling: FIGURE,
    oomKills: FIGURE,
  }),
});

const PEAK_LOAD = v.object({
  type: v.string(),
  metric: v.string(),
  container: v.optional(v.string()),
  total: v.number(),
});

export const TUNE_ITEM = v.object({
  ...IDENTITY,
  ...FILE,
  ...allOptional({
    group: v.string(),
    health: v.object({ state: v.string(), reason: v.string() }),
    outcome: v.string(),
    message: v.string(),
    cause: v.string(),
    atRisk: v.boolean(),
    risk: v.string(),
    shareAboveCeiling: FIGURE,
    usage: USAGE,
    current: SCORE,
    recorded: SCORE,
    fit: FIT,
    peakFactor: FIGURE,
    peakLoads: v.array(PEAK_LOAD),
    pastChanges: v.array(PAST_CHANGE),
    recommended: v.string(),
    bestSaving: SAVING,
    remarks: TEXTS,
    coarseness: v.string(),
    warnings: TEXTS,
    notes: TEXTS,
  }),
  options: v.array(OPTION),
});

const TOTALS = allOptional({
  hpas: FIGURE,
  atRisk: FIGURE,
  cannotTell: FIGURE,
  requestedCores: FIGURE,
  usedCores: FIGURE,
  usageUnknown: FIGURE,
  savedCores: FIGURE,
  savedMemoryGib: FIGURE,
  savedMoney: FIGURE,
});

export const TUNE_REPORT = v.object({
  kind: v.literal("TuneReport"),
  ...CONTEXT,
  items: v.array(TUNE_ITEM),
  totals: v.optional(v.object(TOTALS)),
  groups: v.optional(v.array(v.object({ label: v.string(), value: v.optional(v.string()), ...TOTALS }))),
});

export const REPLAY_REPORT = v.object({
  kind: v.literal("ReplayReport"),
  ...CONTEXT,
  ...IDENTITY,
  runs: v.array(
    v.object({ name: v.string(), score: SCORE, changes: v.array(v.object({ time: v.string(), replicas: FIGURE })) }),
  ),
  fit: v.optional(FIT),
  summary: TEXTS,
  isHarmful: v.boolean(),
  overloads: v.optional(
    v.object({
      count: FIGURE,
      longest: v.array(v.object({ from: v.string(), to: v.string(), peak: v.optional(FIGURE) })),
    }),
  ),
  proposed: v.optional(v.object({ changes: TEXTS, patches: v.array(PATCH) })),
  warnings: TEXTS,
  notes: TEXTS,
});
