// Holds an object from a file against the schema of its kind, and puts what is wrong into words.
import * as v from "valibot";
import { UsageError } from "../../common/errors.ts";
import { plainText } from "../../common/plain-text.ts";
import { isMapping, isTemplateHole, type Mapping, RENDER_FIRST } from "./documents.ts";
import { formatPlace, type Manifest } from "./manifests.ts";

/** The object lacks a field that it must have, as a kustomize patch does. */
export class IncompleteObject extends UsageError {}

type Issue = v.BaseIssue<unknown>;

/** Returns the object as the API server would store it. */
export function conform({ body, kind, name, place }: Manifest, schema: v.GenericSchema<unknown, Mapping>): Mapping {
  const { success, output, issues } = v.safeParse(schema, body, { abortPipeEarly: true });
  if (success) return output;
  const issue = issues.find((candidate) => !isMissing(candidate)) ?? issues[0];
  const message = `${formatPlace(place)}: ${kind}${name && ` "${plainText(name)}"`}: ${pathOf(issue)} ${problemOf(issue)}`;
  throw isMissing(issue) ? new IncompleteObject(message) : new UsageError(message);
}

function isMissing({ input }: Issue): boolean {
  return input === undefined;
}

function pathOf({ path }: Issue): string {
  const steps = path?.map(({ key }) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)) ?? [];
  return steps.join("").slice(1);
}

/** The message of a rule that spans fields is a whole sentence. Any other says what the value should be. */
function problemOf(issue: Issue): string {
  const { input, message, type } = issue;
  if (isMissing(issue)) return "is missing. Add it or, if this is a patch, check the output of kustomize build.";
  if (isTemplateHole(input)) return `is {{ … }}. ${RENDER_FIRST}`;
  if (type === "check" && isMapping(input)) return message;
  const found = Array.isArray(input) ? "a list" : isMapping(input) ? "a mapping" : plainText(JSON.stringify(input), 60);
  return `is ${found}, which Kubernetes refuses. Make it ${message}.`;
}
