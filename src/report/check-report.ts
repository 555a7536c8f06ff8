import type { Finding } from "../api/hpa-health.ts";
import { scopeOf, type State } from "../api/reasons.ts";
import { formatDuration } from "../common/duration.ts";
import { groupBy } from "../common/group-by.ts";
import { count } from "../common/phrases.ts";
import { formatPlace, type Place } from "../common/place.ts";
import type { CheckResult, HpaResult } from "../commands/check/check.ts";
import { writePatch } from "./patch.ts";
import { replicasText, titleOf } from "./phrases.ts";
import { type Page, STATE_COLOURS } from "./terminal.ts";

const WORST_FIRST: readonly State[] = ["Failing", "Degraded", "Unknown", "Pending", "Inactive", "Healthy"];
const STATE_WIDTH = Math.max(...WORST_FIRST.map((state) => state.length));
const INDENT = 2;

const MOST_NAMED = 2;

export function worstFirst(results: readonly HpaResult[]): HpaResult[] {
  const rank = ({ verdict }: HpaResult): number => WORST_FIRST.indexOf(verdict.status.state);

  return results.toSorted((a, b) => rank(a) - rank(b) || titleOf(a).localeCompare(titleOf(b), "en"));
}

export function writeCheckReport(page: Page, check: CheckResult): void {
  const { results, notes } = check;
  const byCause = groupBy(worstFirst(results), (result) => sharedCause(result) ?? result);
  for (const [first, ...others] of byCause.values()) {
    if (first && others.length > 0) writeShared(page, first, others);
    else if (first) writeOne(page, first, first.verdict.status.findings);
  }
  page.gap();
  const summary = summaryOf(check);
  if (summary) page.paragraph(0, summary);
  writeContext(page, check.context);
  writeNotes(page, notes);
}

/** A report of files names none. */
export function writeContext(page: Page, context: string | undefined): void {
  if (context !== undefined) page.paragraph(0, context, { text: "Context:", colour: "dim" });
}

export function writeNotes(page: Page, notes: readonly string[]): void {
  for (const note of notes) page.paragraph(0, note, { text: "Note:", colour: "dim" });
}

function sharedCause({
  snapshot: { hpa },
  verdict: { status },
  places,
  inBaseline,
  cluster,
  shared,
}: HpaResult): string | object | undefined {
  const { state, reason, message, findings } = status;
  const scope = scopeOf(reason);
  if (places || inBaseline?.length) return undefined;
  if (shared) return shared;
  // Findings about single HPAs may read alike, yet each needs its own fix.
  if (scope === "hpa") return undefined;
  return JSON.stringify([
    cluster,
    scope === "namespace" ? hpa.namespace : "",
    state,
    reason,
    message,
    findings[0]?.fix,
  ]);
}

function writeShared(page: Page, first: HpaResult, others: readonly HpaResult[]): void {
  const all = [first, ...others];
  const { state, reason, message, findings } = first.verdict.status;
  const names = all.slice(0, MOST_NAMED).map(titleOf);
  const more = all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : "";
  page.gap();
  writeHeadline(page, state, `${all.length} HPAs: ${reason} (${names.join(", ")}${more})`);
  const root = first.shared ?? findings.find((finding) => finding.reason === reason);
  if (root) writeFinding(page, root);
  else page.paragraph(INDENT, message);
  if (first.shared?.patch) writePatch(page, INDENT, first.shared.patch, first.destination);
  page.gap();
  // What else is wrong with them will still be wrong once the shared cause is fixed.
  for (const result of all) {
    const own = result.verdict.status.findings.filter((f) => f.reason !== reason && f.severity !== "info");
    if (own.length > 0) writeOne(page, result, own);
  }
}

function writeOne(page: Page, result: HpaResult, findings: readonly Finding[]): void {
  const { snapshot, verdict, places, inBaseline } = result;
  const { state, reason, message, since, replicas } = verdict.status;
  const title = `${titleOf(result)}: ${reason}`;
  const place =
    (places ? ` (${formatPlace(places.hpa)})` : "") + (inBaseline?.includes(reason) ? " (in the baseline)" : "");
  const isFinding = verdict.status.findings.some((finding) => finding.reason === reason);
  if (findings.length > 0) page.gap();
  if (!isFinding) writeHeadline(page, state, `${title}: ${message}${place}`);
  else if (!verdict.deployed) writeHeadline(page, state, title + place);
  else {
    const age = verdict.dated ? ` for ${formatDuration(snapshot.now - Date.parse(since))}` : "";
    writeHeadline(page, state, title + age + place);
    page.paragraph(INDENT, replicasText(replicas), { text: "Replicas:" });
  }
  for (const finding of findings) {
    const known = inBaseline?.includes(finding.reason) ? ", in the baseline" : "";
    const title = finding.reason === reason ? undefined : `${finding.reason} (${finding.severity}${known})`;
    writeFinding(page, finding, places?.findings[finding.reason], title);
    if (finding.patch && finding.severity !== "info") writePatch(page, INDENT, finding.patch, result.destination);
  }
  if (findings.length > 0) page.gap();
}

function writeHeadline(page: Page, state: State, text: string): void {
  page.paragraph(0, text, { text: state.padEnd(STATE_WIDTH), colour: STATE_COLOURS[state] });
}

function writeFinding(
  page: Page,
  { message, fix }: Pick<Finding, "message" | "fix">,
  place?: Place,
  title?: string,
): void {
  page.paragraph(INDENT, [place && formatPlace(place), title, message].filter(Boolean).join(": "));
  page.paragraph(INDENT, fix, { text: "Fix:", colour: "bold" });
}

export function summaryOf(check: CheckResult): string | undefined {
  const results = [...check.results, ...(check.quiet ?? [])];
  if (results.length === 0) return undefined;
  const counts = WORST_FIRST.flatMap((state) => {
    const amount = results.filter(({ verdict }) => verdict.status.state === state).length;
    return amount > 0 ? `${amount} ${state}` : [];
  });
  return `${count(results.length, "HPA")}: ${counts.join(", ")}`;
}
