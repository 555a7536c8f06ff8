// Validates an object from a file against the schema of its kind, and describes what is wrong.
import * as v from "valibot";
import type { Path } from "../../changes/fields.ts";
import { FileError, type Place } from "../../common/place.ts";
import { plainText } from "../../common/plain-text.ts";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { isLive, isScaledObject, type Manifest } from "../files/manifests.ts";
import { hasPlaceholder, isTemplateHole } from "../files/placeholders.ts";
import { fillInFirst } from "../files/render-advice.ts";

/** A field is still a template or a variable, so whether the object is valid cannot be told. */
export class Unrendered extends FileError {}

/** A field that its schema refuses. */
export class Refused extends FileError {
  readonly field: Path;

  constructor(place: Place, problem: string, field: Path) {
    super(place, problem);
    this.field = field;
  }
}

type Issue = v.BaseIssue<unknown>;

/** Returns the object as the API server would store it. */
export function conform(manifest: Manifest, schema: v.GenericSchema<unknown, Mapping>): Mapping {
  const { body, kind, name, place } = manifest;
  const { output, issues: all = [] } = v.safeParse(schema, body, { abortPipeEarly: true });
  // A dump may come from a server that knows more fields than we do.
  const issues = isLive(manifest) ? all.filter((issue) => !isUnknownField(issue)) : all;
  // A misspelt field explains a missing one.
  const issue = issues.find(isUnrendered) ?? issues.find((candidate) => candidate.input !== undefined) ?? issues[0];
  if (!issue) return output as Mapping;
  const problem = `${kind}${name && ` "${plainText(name)}"`}: ${[pathOf(issue), problemOf(issue, manifest)].join(" ").trim()}`;
  if (isUnrendered(issue)) throw new Unrendered(place, problem);
  throw new Refused(place, problem, issue.path?.map(({ key }) => key as string | number) ?? []);
}

function isUnrendered({ input }: Issue): boolean {
  return isTemplateHole(input) || hasPlaceholder(input);
}

function isUnknownField({ type }: Issue): boolean {
  return type === "raw_check";
}

function pathOf({ path }: Issue): string {
  const steps = path?.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)) ?? [];
  return steps.join("").slice(1);
}

/** The message of a rule that spans fields is a whole sentence. Any other says what the value should be. */
function problemOf(issue: Issue, manifest: Manifest): string {
  const { input, message, type } = issue;
  if (input === undefined) return "is missing. Add it or, if this is a patch, check the output of kustomize build.";
  if (isTemplateHole(input)) return `is {{ … }}. ${fillInFirst(manifest, input)}`;
  if (isUnknownField(issue) || (type === "check" && isMapping(input))) return message;
  const found = Array.isArray(input) ? "a list" : isMapping(input) ? "a mapping" : plainText(JSON.stringify(input), 60);
  if (isUnrendered(issue)) return `is ${found}. ${fillInFirst(manifest, input)}`;
  return `is ${found}, which ${isScaledObject(manifest) ? "KEDA" : "Kubernetes"} refuses. Make it ${message}.`;
}
