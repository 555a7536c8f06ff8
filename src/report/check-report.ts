// The report of `check`: the worst first, and a cause that several HPAs share only once.
import { type Finding, isUnjudged } from "../api/hpa-health.ts";
import { scopeOf, type State } from "../api/reasons.ts";
import { formatDuration } from "../common/duration.ts";
import { groupBy } from "../common/group-by.ts";
import { count } from "../common/phrases.ts";
import { formatPlace, type Place } from "../common/place.ts";
import type { CheckResult, HpaResult } from "../commands/check/check.ts";
import {
  type Block,
  GAP,
  onlyIn,
  paragraph,
  patchBlocks,
  type Report,
  section,
  table,
  type Table,
} from "./blocks/block.ts";
import { replicasText, titleOf } from "./phrases.ts";
import { type Label, STATE_COLOURS } from "./terminal.ts";

const WORST_FIRST: readonly State[] = ["Failing", "Degraded", "Unknown", "Pending", "Inactive", "Healthy"];
const STATE_WIDTH = Math.max(...WORST_FIRST.map((state) => state.length));
const MOST_NAMED = 2;

export function worstFirst(results: readonly HpaResult[]): HpaResult[] {
  const rank = ({ verdict }: HpaResult): number => WORST_FIRST.indexOf(verdict.status.state);

  return results.toSorted((a, b) => rank(a) - rank(b) || titleOf(a).localeCompare(titleOf(b), "en"));
}

export function checkReport(check: CheckResult): Report {
  const { context, notes, errors } = check;
  const results = worstFirst(check.results);
  const summary = summaryOf(check);
  const byCause = groupBy(results, (result) => sharedCause(result) ?? result);
  const details = [...byCause.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    return others.length > 0 ? sharedBlocks(first, others) : hpaBlock(first, first.verdict.status.findings);
  });
  return {
    title: summary ?? "No HPA was checked",
    context,
    // A terminal shows the end of a long output, so there the summary comes last.
    blocks: summary
      ? [onlyIn("document", ...overviewTable(results)), ...details, onlyIn("terminal", GAP, paragraph(summary))]
      : [],
    notes,
    errors: errors.map(({ message }) => message),
  };
}

function overviewTable(results: readonly HpaResult[]): Table[] {
  const header = ["HPA", "State", "Reason", ...(results[0]?.places ? ["Source"] : [])];
  const rows = results.map((result) => {
    const { verdict, places } = result;
    return [titleOf(result), verdict.status.state, verdict.status.reason, ...(places ? [formatPlace(places.hpa)] : [])];
  });
  return rows.length > 0 ? [table([header, ...rows])] : [];
}

/** The same value for the HPAs that have one cause, or undefined for an HPA that is reported alone. */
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

function sharedBlocks(first: HpaResult, others: readonly HpaResult[]): Block[] {
  const all = [first, ...others];
  const { state, reason, message, findings } = first.verdict.status;
  const names = all.slice(0, MOST_NAMED).map(titleOf);
  const more = all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : "";
  const root = first.shared ?? findings.find((finding) => finding.reason === reason);
  const cause = [
    ...(root ? findingBlocks(root) : [paragraph(message)]),
    ...(first.shared?.patch ? patchBlocks(first.shared.patch, first.destination) : []),
  ];
  return [
    section(`${all.length} HPAs: ${reason} (${names.join(", ")}${more})`, cause, stateLabel(state)),
    // What else is wrong with them will still be wrong once the shared cause is fixed.
    ...all.flatMap((result) => {
      const own = result.verdict.status.findings.filter((f) => f.reason !== reason && f.severity !== "info");
      return own.length > 0 ? hpaBlock(result, own) : [];
    }),
  ];
}

function hpaBlock(result: HpaResult, findings: readonly Finding[]): Block {
  const { verdict, places, inBaseline, destination } = result;
  const { status, deployed } = verdict;
  const [headline, label] = [headlineOf(result), stateLabel(status.state)];
  if (findings.length === 0) {
    const line = paragraph(headline, label);
    // A document's table says enough of an HPA that has nothing to report.
    return isUnjudged(status) ? line : onlyIn("terminal", line);
  }
  const replicas =
    deployed && isFinding(result) ? [paragraph(replicasText(status.replicas), { text: "Replicas:" })] : [];
  const body = findings.flatMap((finding) => {
    const { reason, severity, patch } = finding;
    const known = inBaseline?.includes(reason) ? ", in the baseline" : "";
    const title = reason === status.reason ? undefined : `${reason} (${severity}${known})`;
    return [
      ...findingBlocks(finding, places?.findings[reason], title),
      ...(patch && severity !== "info" ? patchBlocks(patch, destination) : []),
    ];
  });
  return section(headline, [...replicas, ...body], label);
}

function headlineOf(result: HpaResult): string {
  const { snapshot, verdict, places, inBaseline } = result;
  const { reason, message, since } = verdict.status;
  const age = verdict.deployed && verdict.dated ? ` for ${formatDuration(snapshot.now - Date.parse(since))}` : "";
  const place = places ? ` (${formatPlace(places.hpa)})` : "";
  const known = inBaseline?.includes(reason) ? " (in the baseline)" : "";
  return `${titleOf(result)}: ${reason}${isFinding(result) ? age : `: ${message}`}${place}${known}`;
}

/** Whether the HPA's reason is that of a finding, whose message is printed below the headline. */
function isFinding({ verdict: { status } }: HpaResult): boolean {
  return status.findings.some(({ reason }) => reason === status.reason);
}

function stateLabel(state: State): Label {
  return { text: state.padEnd(STATE_WIDTH), colour: STATE_COLOURS[state] };
}

function findingBlocks({ message, fix }: Pick<Finding, "message" | "fix">, place?: Place, title?: string): Block[] {
  return [
    paragraph([place && formatPlace(place), title, message].filter(Boolean).join(": ")),
    paragraph(fix, { text: "Fix:", colour: "bold" }),
  ];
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
