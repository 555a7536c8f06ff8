import type { Finding, ReplicaChange } from "../api/hpa-health.ts";
import { formatDuration } from "../common/duration.ts";
import { keyOf } from "../common/object-key.ts";
import { type Facts, factsOf } from "../diagnosis/facts/facts.ts";
import { metricName, targetText } from "../diagnosis/wording.ts";
import type { HpaResult } from "../sources/check.ts";
import { type Working, workingOf } from "./arithmetic.ts";
import { replicasText } from "./phrases.ts";
import { type Mark, pipelineOf } from "./pipeline.ts";
import { podTable } from "./pod-table.ts";
import { type Colour, type Page, STATE_COLOURS } from "./terminal.ts";

const INDENT = 2;
const MOST_CHANGES = 10;
const LONGEST_BAR = 16;

const MARK_COLOURS: Readonly<Record<Mark, Colour>> = {
  ok: "green",
  BROKEN: "red",
  WARN: "yellow",
  info: "cyan",
  "?": "magenta",
  "-": "dim",
};

export function writeExplanation(page: Page, { snapshot, verdict: { status } }: HpaResult, allPods: boolean): void {
  const facts = factsOf(snapshot);
  const workings = facts.metrics.map((metric) => workingOf(facts, metric));

  const isFault = status.findings.some(({ reason }) => reason === status.reason);
  const lasted =
    isFault && snapshot.source !== "manifest" ? ` for ${formatDuration(snapshot.now - Date.parse(status.since))}` : "";
  const title = `${keyOf(snapshot.hpa)}: ${status.reason}${lasted}`;
  page.paragraph(0, title, { text: status.state, colour: STATE_COLOURS[status.state] });
  if (!isFault) page.paragraph(INDENT, status.message);
  page.paragraph(INDENT, replicasText(status.replicas), { text: "Replicas:" });
  for (const finding of status.findings) writeFinding(page, finding);

  page.heading("Pipeline");
  for (const { name, mark, text } of pipelineOf(facts, status.findings, workings)) {
    page.paragraph(INDENT, text, { text: `${mark.padEnd(7)} ${name.padEnd(12)}`, colour: MARK_COLOURS[mark] });
  }
  for (const working of workings) writeWorking(page, facts, working, allPods);
  if (snapshot.source !== "manifest") writeTimeline(page, facts, status.history);
  page.gap();
}

function writeFinding(page: Page, { reason, severity, message, evidence, fix }: Finding): void {
  page.heading(`${reason} (${severity})`);
  page.paragraph(INDENT, message);
  for (const line of evidence) page.paragraph(INDENT, line, { text: "Evidence:" });
  page.paragraph(INDENT, fix, { text: "Fix:", colour: "bold" });
}

function writeWorking(page: Page, facts: Facts, working: Working, allPods: boolean): void {
  const { metric, accounts, lines } = working;
  page.heading(`${metric.type} metric ${metricName(metric)}, target ${targetText(metric)}`);
  if (accounts.length > 0) {
    const { rows, folded } = podTable(facts, working, allPods);
    page.table(INDENT, rows);
    if (folded) page.paragraph(INDENT, "(--all-pods lists every pod)");
  }
  for (const line of lines) page.paragraph(INDENT, line);
}

function writeTimeline(page: Page, { hpa, now, snapshot }: Facts, history: readonly ReplicaChange[]): void {
  const recent = history.slice(-MOST_CHANGES);
  page.heading(`Replica changes${recent.length < history.length ? `, the last ${recent.length}` : ""}`);
  if (recent.length === 0) {
    const { lastScaleAt } = hpa.status;
    const last =
      lastScaleAt === undefined ? "has never scaled" : `last scaled ${formatDuration(now - lastScaleAt)} ago`;
    page.paragraph(INDENT, `${snapshot.previous ? "None recorded" : "No history"}. The HPA ${last}.`);
    return;
  }
  const scale = Math.min(1, LONGEST_BAR / Math.max(...recent.map(({ to }) => to)));
  page.table(INDENT, [
    ["AGO", "CHANGE", "REPLICAS", "BY"],
    ...recent.map(({ time, from, to, by, manager }) => [
      formatDuration(now - Date.parse(time)),
      `${from} → ${to}`,
      "█".repeat(Math.ceil(to * scale)),
      by === "Other" && manager ? manager : by,
    ]),
  ]);
}
