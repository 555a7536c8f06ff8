// The answer of `headroom`: one table, then each shortage once, then what is said of single HPAs.
import { HEADROOM_REPORT } from "../api/reports/headroom.ts";
import type { Headroom, HeadroomItem } from "../commands/headroom/headroom.ts";
import { groupBy } from "../common/group-by.ts";
import { keyOf } from "../common/object-key.ts";
import { count, list } from "../common/phrases.ts";
import { type Block, GAP, onlyIn, paragraph, patchBlocks, type Report, section, table } from "./blocks/block.ts";
import { formatJson } from "./object-list.ts";

export function headroomReport(headroom: Headroom): Report {
  const { items, context, notes, errors } = headroom;
  const title = items.length > 0 ? summaryOf(headroom) : "No HPA was checked";
  const overview = items.length > 0 ? [onlyIn("terminal", section(title), GAP), table(rowsOf(headroom))] : [];
  return {
    title,
    context,
    blocks: [...overview, ...remarksOf(headroom).flatMap((remark) => [...remark, GAP])],
    notes,
    errors: errors.map(({ message }) => message),
  };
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

/** Each is a paragraph, with its patch if it has one. */
function remarksOf({ items, shortages }: Headroom): Block[][] {
  const shared = shortages.map(({ message, hpas, patch, namespace }) => {
    const to = items.find((item) => item.namespace === namespace)?.destination;
    return [paragraph(`${message}: ${list(hpas)}`), ...(patch && to ? patchBlocks(patch, to) : [])];
  });
  const withOwn = items.filter(({ ownMessage }) => ownMessage);
  const alike = groupBy(withOwn, (item) => ((item.patch ?? item.note) ? item : item.ownMessage));
  return [...shared, ...[...alike.values()].map(remarkOn), ...items.map(evictionRemark)];
}

function evictionRemark(item: HeadroomItem): Block[] {
  const victims = item.evicts.map((one) => `${count(one.pods, "pod")} of ${one.kind} ${keyOf(one)}`);
  return victims.length > 0 ? [paragraph(`${keyOf(item)} gets its pods by evicting ${list(victims)}`)] : [];
}

function remarkOn(items: readonly HeadroomItem[]): Block[] {
  const [first] = items;
  if (!first) return [];
  const { ownMessage, note, patch, advisedMin, advisedMax, destination } = first;
  const steps = [
    advisedMax && `raise the maximum to ${advisedMax}`,
    advisedMin && `set the minimum to ${advisedMin} before the load comes`,
  ].filter(Boolean);
  const advice = steps.length > 0 ? `; ${steps.join(", and ")}` : "";
  const text = `${list(items.map(keyOf))}: ${ownMessage}${advice}${note ? `. ${note}` : ""}`;
  return [paragraph(text), ...(patch ? patchBlocks(patch, destination) : [])];
}
