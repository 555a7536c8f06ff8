// The answer of `headroom`: one table, then each shortage once, then what is said of single HPAs.
import type { Headroom, HeadroomItem } from "../commands/headroom/headroom.ts";
import { groupBy } from "../common/group-by.ts";
import { keyOf } from "../common/object-key.ts";
import { count, list } from "../common/phrases.ts";
import { writeContext, writeNotes } from "./check-report.ts";
import { contextBlocks, escaped, patchBlocks, table } from "./markdown.ts";
import { formatJson } from "./object-list.ts";
import type { Destination } from "../changes/destination.ts";
import { HEADROOM_REPORT } from "../api/reports/headroom.ts";
import { writePatch } from "./patch.ts";
import type { Patch } from "../api/hpa-health.ts";
import type { Page } from "./terminal.ts";

interface Remark {
  readonly text: string;
  readonly change?: { readonly patch: Patch; readonly to: Destination };
}

export function writeHeadroom(page: Page, headroom: Headroom): void {
  if (headroom.items.length > 0) {
    page.heading(summaryOf(headroom));
    page.gap();
    page.table(0, rowsOf(headroom));
  }
  for (const { text, change } of remarksOf(headroom)) {
    page.gap();
    page.paragraph(0, text);
    if (change) writePatch(page, 2, change.patch, change.to);
  }
  page.gap();
  writeContext(page, headroom.context);
  writeNotes(page, headroom.notes);
}

export function headroomMarkdown(headroom: Headroom): string {
  const blocks = [
    ...(headroom.items.length > 0 ? [`## ${escaped(summaryOf(headroom))}`, table(rowsOf(headroom))] : []),
    ...remarksOf(headroom).flatMap(({ text, change }) => [
      escaped(text),
      ...(change ? patchBlocks(change.patch, change.to) : []),
    ]),
    ...contextBlocks(headroom.context),
    ...headroom.errors.map(({ message }) => `**Error:** ${escaped(message)}`),
    ...headroom.notes.map((note) => `**Note:** ${escaped(note)}`),
  ];
  return `${blocks.join("\n\n")}\n`;
}

/** A shortage has an entry for each resource. */
export function headroomJson({ context, items, shortages, notes }: Headroom): string {
  return formatJson(HEADROOM_REPORT, {
    kind: "HeadroomReport",
    context,
    items: items.map((item) => ({ ...item, file: item.destination.file })),
    shortages: shortages.flatMap(({ kind, namespace, name, amounts, hpas }) =>
      amounts.map((amount) => ({ kind, namespace, name, hpas, ...amount })),
    ),
    notes,
  });
}

function summaryOf({ title, items }: Headroom): string {
  const [failing, unknown, holding] = [false, null, true].map(
    (holds) => items.filter((item) => item.holds === holds).length,
  );
  const counts = [
    failing && `${failing} will not hold`,
    unknown && `${unknown} unknown`,
    holding && `${holding} will hold`,
  ];
  return `${title}, of ${count(items.length, "HPA")}: ${counts.filter(Boolean).join(", ")}`;
}

function rowsOf({ items }: Headroom): string[][] {
  const differInLoss = new Set(items.map(({ lost }) => lost)).size > 1;
  const rows = items.map((item) => {
    const { holds, replicas, needed, reachable, factor, limit, lost = "" } = item;
    const atMost = item.reachableIsUpperBound ? "≤" : "";
    return [
      keyOf(item),
      holds === null ? "unknown" : holds ? "yes" : "NO",
      String(replicas),
      needed === null ? "?" : `${item.neededIsLowerBound ? "≥" : ""}${needed}`,
      `${atMost}${reachable}`,
      factor === null ? "-" : `${atMost}${factor}`,
      limit.kind === "MaxReplicas" ? limit.kind : `${limit.kind} ${limit.name}`,
      ...(differInLoss ? [lost.slice(lost.indexOf("=") + 1)] : []),
    ];
  });
  return [
    ["HPA", "Holds", "Now", "Needed", "Reachable", "Factor", "Limit", ...(differInLoss ? ["Worst loss"] : [])],
    ...rows,
  ];
}

function remarksOf({ items, shortages }: Headroom): Remark[] {
  const shared = shortages.map(({ message, hpas, patch, namespace }) => {
    const to = items.find((item) => item.namespace === namespace)?.destination;
    return { text: `${message}: ${list(hpas)}`, change: patch && to && { patch, to } };
  });
  const withOwn = items.filter(({ ownMessage }) => ownMessage);
  const alike = groupBy(withOwn, (item) => ((item.patch ?? item.note) ? item : item.ownMessage));
  return [...shared, ...[...alike.values()].flatMap(remarkOn), ...items.flatMap(evictionRemark)];
}

function evictionRemark(item: HeadroomItem): Remark[] {
  const victims = item.evicts.map((one) => `${count(one.pods, "pod")} of ${one.kind} ${keyOf(one)}`);
  return victims.length > 0 ? [{ text: `${keyOf(item)} gets its pods by evicting ${list(victims)}` }] : [];
}

function remarkOn(items: readonly HeadroomItem[]): Remark[] {
  const [first] = items;
  if (!first) return [];
  const { ownMessage, note, patch, advisedMin, advisedMax, destination } = first;
  const steps = [
    advisedMax && `raise the maximum to ${advisedMax}`,
    advisedMin && `set the minimum to ${advisedMin} before the load comes`,
  ].filter(Boolean);
  const advice = steps.length > 0 ? `; ${steps.join(", and ")}` : "";
  const text = `${list(items.map(keyOf))}: ${ownMessage}${advice}${note ? `. ${note}` : ""}`;
  return [{ text, change: patch && { patch, to: destination } }];
}
