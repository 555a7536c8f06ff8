import type { Finding, ReplicaChange } from "../api/hpa-health.ts";
import { formatDuration } from "../common/duration.ts";
import { groupBy } from "../common/group-by.ts";
import { keyOf } from "../common/object-key.ts";
import { list } from "../common/phrases.ts";
import type { Snapshot } from "../diagnosis/snapshot.ts";
import type { Arithmetic } from "../diagnosis/verdict/arithmetic.ts";
import type { MetricArithmetic } from "../diagnosis/verdict/metric-arithmetic.ts";
import type { HpaResult } from "../sources/check.ts";
import { arithmeticLines } from "./arithmetic.ts";
import { writePatch } from "./patch.ts";
import { replicasText } from "./phrases.ts";
import { type Mark, pipelineLines } from "./pipeline.ts";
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

export function writeExplanation(page: Page, { snapshot, verdict }: HpaResult, allPods: boolean): void {
  const { status, deployed, arithmetic } = verdict;
  const isFault = status.findings.some(({ reason }) => reason === status.reason);
  const lasted = isFault && deployed ? ` for ${formatDuration(snapshot.now - Date.parse(status.since))}` : "";
  const title = `${keyOf(snapshot.hpa)}: ${status.reason}${lasted}`;
  page.paragraph(0, title, { text: status.state, colour: STATE_COLOURS[status.state] });
  if (!isFault) page.paragraph(INDENT, status.message);
  page.paragraph(INDENT, replicasText(status.replicas), { text: "Replicas:" });
  for (const finding of status.findings) {
    writeFinding(page, finding);
    if (finding.patch) writePatch(page, INDENT, finding.patch, snapshot.hpa.namespace);
  }

  if (arithmetic) {
    page.heading("Pipeline");
    for (const { stage, mark, text } of pipelineLines(snapshot, arithmetic, deployed)) {
      page.paragraph(INDENT, text, { text: `${mark.padEnd(7)} ${stage.padEnd(12)}`, colour: MARK_COLOURS[mark] });
    }
    for (const metric of arithmetic.metrics) writeMetric(page, metric, allPods);
    if (deployed) writeUnchecked(page, arithmetic);
  }
  if (deployed) writeTimeline(page, snapshot, status.history);
  page.gap();
}

function writeFinding(page: Page, { reason, severity, message, evidence, fix }: Finding): void {
  page.heading(`${reason} (${severity})`);
  page.paragraph(INDENT, message);
  for (const line of evidence) page.paragraph(INDENT, line, { text: "Evidence:" });
  page.paragraph(INDENT, fix, { text: "Fix:", colour: "bold" });
}

function writeMetric(page: Page, arithmetic: MetricArithmetic, allPods: boolean): void {
  const { metric, labels, pods } = arithmetic;
  page.heading(`${metric.type} metric ${labels.name}, target ${labels.target}`);
  if (pods.length > 0) {
    const { rows, folded } = podTable(arithmetic, allPods);
    page.table(INDENT, rows);
    if (folded) page.paragraph(INDENT, "(--all-pods lists every pod)");
  }
  for (const line of arithmeticLines(arithmetic)) page.paragraph(INDENT, line);
}

function writeUnchecked(page: Page, { unchecked }: Arithmetic): void {
  if (unchecked.length > 0) page.heading("Cannot tell");
  for (const [because, rules] of groupBy(unchecked, (rule) => rule.because)) {
    page.paragraph(INDENT, `${list(rules.map(({ reason }) => reason))}: ${because}.`);
  }
}

function writeTimeline(page: Page, { hpa, now, previous }: Snapshot, history: readonly ReplicaChange[]): void {
  const recent = history.slice(-MOST_CHANGES);
  page.heading(`Replica changes${recent.length < history.length ? `, the last ${recent.length}` : ""}`);
  if (recent.length === 0) {
    const { lastScaleAt } = hpa.status;
    const last =
      lastScaleAt === undefined ? "has never scaled" : `last scaled ${formatDuration(now - lastScaleAt)} ago`;
    page.paragraph(INDENT, `${previous ? "None recorded" : "No history"}. The HPA ${last}.`);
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
