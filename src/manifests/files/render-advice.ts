// How to turn what we cannot read into manifests. A tool is named only where the files show that it is the one.
import { enclosingChart } from "./helm-sources.ts";
import { isTemplateHole, looksLikeTemplate } from "./placeholders.ts";
import { STANDARD_INPUT } from "../../disk/read-files.ts";

const CHECK = "hpa-health check -f -";

export function howToRender(file: string): string {
  const chart = file === STANDARD_INPUT ? undefined : enclosingChart(file);
  return chart ? `as in helm template ${asWord(chart, "CHART")} | ${CHECK}` : `and pipe the result to ${CHECK}`;
}

export function renderFirst(file: string): string {
  return `This is a template: render it first, ${howToRender(file)}`;
}

/** For a value that is still a variable or a piece of template. */
export function fillInFirst(origin: { readonly file: string; readonly inTemplate?: boolean }, value: unknown): string {
  if (origin.inTemplate) {
    return `Fill in the Template first: oc process --local -f ${asWord(origin.file, "FILE")} | ${CHECK}`;
  }
  return isTemplateHole(value) || (typeof value === "string" && looksLikeTemplate(value))
    ? renderFirst(origin.file)
    : `Substitute it first, as in envsubst < FILE | ${CHECK}`;
}

/** People paste these lines, so a path is in them only if no shell would read anything into it. */
function asWord(path: string, otherwise: string): string {
  return /^[\w./][\w./-]*$/.test(path) ? path : otherwise;
}
