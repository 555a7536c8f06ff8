// Workflow commands, which GitHub Actions shows as annotations on a pull request.
import type { Severity } from "../api/reasons.ts";
import type { Place } from "../common/place.ts";
import { plainText } from "../common/plain-text.ts";
import type { CheckResult } from "../commands/check/check.ts";
import { annotationsOf, inFile } from "./annotations.ts";
import { summaryOf } from "./check-report.ts";

const COMMANDS: Readonly<Record<Severity, string>> = { critical: "error", warning: "warning", info: "notice" };

export function formatGithub(check: CheckResult, attributeTo?: string): string {
  const { results, notes, errors } = check;
  const summary = summaryOf(check);
  return [
    ...annotationsOf(results, attributeTo).map(({ reason, severity, text, place, inBaseline }) =>
      inBaseline
        ? workflowCommand("notice", `${reason} (in the baseline)`, text, place)
        : workflowCommand(COMMANDS[severity], reason, text, place),
    ),
    ...errors.map(({ message, place }) => workflowCommand("error", "hpa-health", message, inFile(place))),
    ...notes.map((note) => workflowCommand("notice", "hpa-health", note)),
    ...(check.context === undefined ? [] : [`Context: ${plainText(check.context)}\n`]),
    ...(summary ? [`${summary}\n`] : []),
  ].join("");
}

export function workflowCommand(name: string, title: string, text: string, place?: Place): string {
  const escaped = (value: string): string => plainText(value, Infinity).replaceAll("%", "%25");
  const properties = Object.entries({ ...place, title }).map(
    ([key, value]) => `${key}=${escaped(String(value)).replaceAll(":", "%3A").replaceAll(",", "%2C")}`,
  );
  return `::${name} ${properties.join(",")}::${escaped(text)}\n`;
}
