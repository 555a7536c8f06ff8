// What the schemas of the JSON reports share. A report is written through its schema and `fix` reads it through the same
// one, so a field is public only once it is listed.
import * as v from "valibot";
import { PATCH_TYPES } from "../hpa-health.ts";

/** JSON has neither NaN nor Infinity, and gets null for them. */
export const FIGURE = v.nullable(v.union([v.number(), v.nan()]));
export const TEXTS = v.array(v.string());

/** For the fields that only people and their scripts read, and that `fix` does not need. */
export function allOptional<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.SchemaWithPartial<v.ObjectSchema<Entries, undefined>, undefined>["entries"] {
  return v.partial(v.object(entries)).entries;
}

export const IDENTITY = { namespace: v.string(), name: v.string() };

/** The kubeconfig's context of the cluster that was read. A report of files has none. */
export const CONTEXT = { context: v.optional(v.string()) };

/** The file that the HPA was read from. */
export const FILE = { file: v.optional(v.string()) };

const OBJECT = v.object({ apiVersion: v.string(), kind: v.string(), name: v.string() });

export const PATCH = v.object({ ...OBJECT.entries, type: v.picklist(PATCH_TYPES), body: v.string() });

const ITEM = v.object({
  index: v.pipe(v.number(), v.integer(), v.minValue(0)),
  match: v.record(v.string(), v.unknown()),
});

const FIELD = v.pipe(
  v.array(v.union([v.string(), ITEM])),
  v.check(
    // Our changes only touch a spec or an annotation, and never rename an object.
    ([first, second, third]) =>
      first === "spec" ? second !== undefined : first === "metadata" && second === "annotations" && third !== undefined,
    "it is neither a field of a spec nor an annotation",
  ),
);

const VALUE = v.optional(v.nonNullable(v.unknown()));

export const CHANGE_SET = v.object({
  changes: v.array(v.object({ object: OBJECT, field: FIELD, from: v.optional(v.unknown()), to: VALUE })),
  restsOn: v.array(v.object({ object: OBJECT, field: FIELD, value: v.optional(v.unknown()) })),
});
