// `check -o json`: a List of HpaHealth objects, whose CRD is the schema of their status.
import * as v from "valibot";
import { CHANGE_SET, CONTEXT, IDENTITY, PATCH } from "./parts.ts";

/** With `.Reason` appended, it holds that finding's change set as JSON. */
export const CHANGES_ANNOTATION = "hpahealth.dev/changes";

export const ANNOTATED_CHANGE_SET = v.pipe(v.string(), v.parseJson(), CHANGE_SET);

const FINDING = v.looseObject({ reason: v.string(), severity: v.string(), patch: v.optional(PATCH) });

export const CHECK_REPORT = v.object({
  apiVersion: v.literal("v1"),
  kind: v.literal("List"),
  ...CONTEXT,
  items: v.array(
    v.object({
      apiVersion: v.string(),
      kind: v.literal("HpaHealth"),
      metadata: v.object({ ...IDENTITY, annotations: v.optional(v.record(v.string(), v.string())) }),
      status: v.looseObject({
        state: v.string(),
        reason: v.string(),
        message: v.optional(v.string()),
        findings: v.array(FINDING),
      }),
    }),
  ),
});
