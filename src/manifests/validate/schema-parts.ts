// The parts from which the schemas of objects are built. As the API server does, they refuse a wrong type and drop a null.
import * as v from "valibot";
import { nearest } from "../../common/nearest.ts";
import { quotedList } from "../../common/phrases.ts";
import { plainText } from "../../common/plain-text.ts";
import { parseMilli } from "../../common/quantity.ts";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { hasPlaceholder, isTemplateHole } from "../files/placeholders.ts";

export type Schema<Output = unknown> = v.GenericSchema<unknown, Output>;
type Fields = Readonly<Record<string, Schema>>;

export const text = v.string("text, in quotes if it looks like a number or a boolean");
export const anything = v.unknown();
const mapping = v.custom<Mapping>((value) => isMapping(value) && !isTemplateHole(value), "a mapping");

/** A name that is still to be filled in passes, since an HPA and its target may well share it. */
export function textThat(isValid: (written: string) => boolean, what: string): Schema<string> {
  return v.pipe(
    text,
    v.check((written) => isValid(written) || hasPlaceholder(written), what),
  );
}

export function integer(least: number, most = 2 ** 31 - 1): Schema {
  const whole = v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
  return v.message(whole, `a whole number from ${least} ${most < 2 ** 31 - 1 ? `to ${most}` : "up"}, without quotes`);
}

/** Among requests and limits, a key without a value is stored as zero. */
export function quantity(leastMilli: bigint): Schema {
  return v.message(
    v.pipe(
      v.nullable(v.union([v.string(), v.number()]), "0"),
      v.check((written) => (parseMilli(written) ?? -1n) >= leastMilli),
      v.transform((written) => String(written).trim()),
    ),
    `a quantity ${leastMilli > 0n ? "above zero, " : ""}such as 250m, 0.5 or 512Mi`,
  );
}

export function oneOf(...choices: readonly string[]): Schema {
  return v.picklist(choices, `one of ${choices.join(", ")}`);
}

export function arrayOf(item: Schema, least = 0): Schema {
  return v.pipe(v.array(item, "a list"), v.minLength(least, "a list that is not empty"));
}

/** Through a Map, since the library's own record drops a key such as "constructor", which is a valid label. */
export function mapOf(entry: Schema, key: Schema<string> = text): Schema {
  return v.pipe(
    mapping,
    v.transform((written) => new Map<unknown, unknown>(Object.entries(written))),
    v.map(key, entry),
    v.transform((checked) => Object.fromEntries(checked) as Mapping),
  );
}

/** Fields that are not named pass unchecked. A required one that is empty counts as missing. */
export function fields(schemas: Fields, required: readonly string[] = []): Schema<Mapping> {
  const isSet = ([key, value]: [string, unknown]): boolean =>
    value !== null && value !== undefined && (value !== "" || !required.includes(key));
  const entries = Object.entries(schemas).map(
    ([key, schema]) => [key, required.includes(key) ? schema : v.optional(schema)] as const,
  );
  return v.pipe(
    mapping,
    v.transform((written) => Object.fromEntries(Object.entries(written).filter(isSet))),
    v.looseObject(Object.fromEntries(entries)),
  );
}

/** Any other field is an error: kubectl refuses it, and other tools drop it silently. */
export function onlyFields(schemas: Fields, required: readonly string[] = []): Schema<Mapping> {
  return refusingStrangers(schemas, required, (key) => {
    const [meant] = nearest(key, Object.keys(schemas), String);
    return meant ? `Did you mean "${meant}"?` : "Remove it, or check its indentation and the apiVersion.";
  });
}

/**
 * For another project's object, whose next version may have more fields. An unknown one is an error only as a near
 * miss: a misspelling, or one of `mistakes`, which gives the field that was meant.
 */
export function growingFields(
  schemas: Fields,
  required: readonly string[] = [],
  mistakes: Readonly<Record<string, string>> = {},
): Schema<Mapping> {
  const meantBy = (key: string): string | undefined =>
    Object.hasOwn(mistakes, key) ? mistakes[key] : nearest(key, Object.keys(schemas), String)[0];
  return refusingStrangers(schemas, required, (key) => meantBy(key) && `Did you mean "${meantBy(key)}"?`);
}

/** `fixFor` gives nothing for an unknown field that passes. */
function refusingStrangers(
  schemas: Fields,
  required: readonly string[],
  fixFor: (key: string) => string | undefined,
): Schema<Mapping> {
  return v.pipe(
    fields(schemas, required),
    v.rawCheck(({ dataset: { value }, addIssue }) => {
      const keys = isMapping(value) ? Object.keys(value) : [];
      const [stranger, ...more] = keys.filter((key) => !Object.hasOwn(schemas, key) && fixFor(key));
      if (stranger === undefined) return;
      const alike = more.length > 0 ? ` Also unknown: ${quotedList(more.map((key) => plainText(key, 60)))}.` : "";
      addIssue({
        message: `has the unknown field "${plainText(stranger, 60)}", which Kubernetes refuses or drops. ${fixFor(stranger)}${alike}`,
      });
    }),
  );
}

/** A rule that spans fields. `problem` completes a sentence that begins with the mapping's path. */
export function where(
  schema: Schema<Mapping>,
  holds: (value: Mapping) => boolean,
  problem: string | ((value: Mapping) => string),
): Schema<Mapping> {
  return v.pipe(
    schema,
    v.check(holds, ({ input }) => (typeof problem === "string" ? problem : problem(input))),
  );
}

/** Several such rules, each of which gives its problem or nothing. */
export function withRules(
  schema: Schema<Mapping>,
  ...rules: ((value: Mapping) => string | undefined)[]
): Schema<Mapping> {
  const problemOf = (value: Mapping): string => rules.map((rule) => rule(value)).find(Boolean) ?? "";
  return where(schema, (value) => problemOf(value) === "", problemOf);
}
