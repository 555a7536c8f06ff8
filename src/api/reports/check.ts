// `check -o json`: a List of HpaHealth objects, whose CRD is the schema of their status.
import * as v from "valibot";
import { allOptional, CHANGE_SET, CONTEXT, IDENTITY, PATCH } from "./parts.ts";

/** With `.Reason` appended, it holds that finding's change set as JSON. */
export const CHANGES_ANNOTATION = "hpahealth.dev/changes";

export const ANNOTATED_CHANGE_SET = v.pipe(v.string(), v.parseJson(), CHANGE_SET);

// Listed fields are printed first, so those that come before one that `fix` reads are listed too.
const FINDING = v.looseObject({
  reason: v.string(),
  severity: v.string(),
  ...allOptional({ message: v.string(), fix: v.string(), patch: PATCH }),
});
const STATUS = v.looseObject({
  state: v.string(),
  reason: v.string(),
  ...allOptional({ message: v.string(), since: v.string(), replicas: v.unknown() }),
  findings: v.array(FINDING),
});

export const CHECK_REPORT = v.object({
  apiVersion: v.literal("v1"),
  kind: v.literal("List"),
  ...CONTEXT,
  items: v.array(
    v.object({
      apiVersion: v.string(),
      kind: v.literal("HpaHealth"),
      metadata: v.object({ ...IDENTITY, annotations: v.optional(v.record(v.string(), v.string())) }),
      status: STATUS,
    }),
  ),
});
