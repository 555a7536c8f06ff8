import { isUnjudged } from "../api/hpa-health.ts";
import { formatPlace } from "../common/place.ts";
import type { CheckResult, HpaResult } from "../commands/check/check.ts";
import { summaryOf, worstFirst } from "./check-report.ts";
import { contextBlocks, escaped, patchBlocks, table } from "./markdown.ts";
import { titleOf } from "./phrases.ts";

export function formatCheckMarkdown(check: CheckResult): string {
  const { results, notes, errors } = check;
  const sorted = worstFirst(results);
  const rows = sorted.map((result) => {
    const { verdict, places } = result;
    return [titleOf(result), verdict.status.state, verdict.status.reason, ...(places ? [formatPlace(places.hpa)] : [])];
  });
  const header = ["HPA", "State", "Reason", ...(results[0]?.places ? ["Source"] : [])];
  const blocks = [
    `## ${summaryOf(check) ?? "No HPA was checked"}`,
    ...contextBlocks(check.context),
    ...(rows.length > 0 ? [table([header, ...rows])] : []),
    ...sorted.flatMap(detailsOf),
    ...errors.map(({ message }) => `**Error:** ${escaped(message)}`),
    ...notes.map((note) => `**Note:** ${escaped(note)}`),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function detailsOf(result: HpaResult): string[] {
  const {
    verdict: { status },
    places,
    inBaseline,
    shared,
  } = result;
  if (!isUnjudged(status) && status.findings.length === 0) return [];
  // A quota's patch must be for all that are short of it, whichever of them it is read under.
  const findings = status.findings.map((finding) =>
    finding.reason === shared?.reason ? { ...finding, ...shared } : finding,
  );
  const lead = (reason: string, kind: string): string => {
    const place = places?.findings[reason] ?? places?.hpa;
    const remarks = [kind, place && escaped(formatPlace(place)), inBaseline?.includes(reason) && "in the baseline"];
    return `**${escaped(reason)}** (${remarks.filter(Boolean).join(", ")}):`;
  };
  return [
    `### ${escaped(titleOf(result))}`,
    ...(isUnjudged(status) ? [`${lead(status.reason, "Unknown")} ${escaped(status.message)}`] : []),
    ...findings.flatMap(({ reason, severity, message, fix, patch }) => [
      `${lead(reason, severity)} ${escaped(message)}`,
      `Fix: ${escaped(fix)}`,
      ...(patch && severity !== "info" ? patchBlocks(patch, result.destination) : []),
    ]),
  ];
}
