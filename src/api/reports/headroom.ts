// `headroom -o json`. docs/headroom.md says what each field means.
import * as v from "valibot";
import { allOptional, CHANGE_SET, CONTEXT, FIGURE, FILE, IDENTITY, PATCH, TEXTS } from "./parts.ts";

const ITEM = v.object({
  ...IDENTITY,
  ...FILE,
  ...allOptional({
    holds: v.nullable(v.boolean()),
    message: v.string(),
    basis: v.string(),
    reviewedAt: v.string(),
    replicas: FIGURE,
    maxReplicas: FIGURE,
    needed: FIGURE,
    neededIsLowerBound: v.boolean(),
    reachable: FIGURE,
    reachableIsUpperBound: v.boolean(),
    factor: FIGURE,
    limit: v.object({ kind: v.string(), name: v.string(), message: v.string() }),
    lost: v.string(),
    admission: v.string(),
    secondsToHold: FIGURE,
    evicts: v.array(v.object({ ...IDENTITY, kind: v.string(), pods: v.number() })),
    note: v.string(),
    patch: PATCH,
    changeSet: CHANGE_SET,
  }),
});

const SHORTAGE = v.object(
  allOptional({ kind: v.string(), ...IDENTITY, hpas: TEXTS, resource: v.string(), short: v.string(), patch: PATCH }),
);

export const HEADROOM_REPORT = v.object({
  kind: v.literal("HeadroomReport"),
  ...CONTEXT,
  items: v.array(ITEM),
  shortages: v.array(SHORTAGE),
  notes: v.optional(TEXTS),
});
