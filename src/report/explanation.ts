import type { Finding } from "../api/hpa-health.ts";
import { formatDuration } from "../common/duration.ts";
import { groupBy } from "../common/group-by.ts";
import { keyOf } from "../common/object-key.ts";
import { list } from "../common/phrases.ts";
import type { Arithmetic } from "../diagnosis/verdict/arithmetic.ts";
import type { MetricArithmetic } from "../diagnosis/verdict/metric-arithmetic.ts";
import type { HpaResult } from "../commands/check/check.ts";
import { arithmeticLines } from "./arithmetic.ts";
import { writePatch } from "./patch.ts";
import { replicasText } from "./phrases.ts";
import { type Mark, pipelineLines } from "./pipeline.ts";
import { podTable } from "./pod-table.ts";
import { writeReview } from "./review.ts";
import { type Colour, type Page, STATE_COLOURS } from "./terminal.ts";
import { writeTimeline } from "./timeline.ts";

const INDENT = 2;

const MARK_COLOURS: Readonly<Record<Mark, Colour>> = {
  ok: "green",
  BROKEN: "red",
  WARN: "yellow",
  info: "cyan",
  "?": "magenta",
  "-": "dim",
};

export function writeExplanation(page: Page, result: HpaResult, allPods: boolean): void {
  const { snapshot, verdict } = result;
  const { status, deployed, arithmetic } = verdict;
  const isFinding = status.findings.some(({ reason }) => reason === status.reason);
  const lasted = isFinding && verdict.dated ? ` for ${formatDuration(snapshot.now - Date.parse(status.since))}` : "";
  const title = `${keyOf(snapshot.hpa)}: ${status.reason}${lasted}`;
  page.paragraph(0, title, { text: status.state, colour: STATE_COLOURS[status.state] });
  if (!isFinding) page.paragraph(INDENT, status.message);
  page.paragraph(INDENT, replicasText(status.replicas), { text: "Replicas:" });
  for (const finding of status.findings) {
    writeFinding(page, finding);
    if (finding.patch) writePatch(page, INDENT, finding.patch, result.destination);
  }

  if (arithmetic) {
    page.heading("Pipeline");
    for (const { stage, mark, text } of pipelineLines(snapshot, arithmetic, deployed)) {
      page.paragraph(INDENT, text, { text: `${mark.padEnd(7)} ${stage.padEnd(12)}`, colour: MARK_COLOURS[mark] });
    }
    for (const metric of arithmetic.metrics) writeMetric(page, metric, allPods);
    if (deployed) writeUnchecked(page, arithmetic);
  }
  if (deployed) writeTimeline(page, snapshot, status);
  if (result.review) writeReview(page, result.review, result);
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
