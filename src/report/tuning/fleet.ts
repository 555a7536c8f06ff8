// The overview of several HPAs: the totals, those that need attention, and one row for each.
import type { Review, Reviewed } from "../../commands/tuning/review.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, formatShare } from "../../common/phrases.ts";
import { amountText, moneyText } from "../amounts.ts";
import {
  type Block,
  callout,
  type Cell,
  fold,
  GAP,
  type List,
  onlyIn,
  paragraph,
  section,
  type Table,
  type Tiles,
} from "../blocks/block.ts";
import { amountCell, columnsFor, faultText, savingCell } from "./columns.ts";
import { adviceWords } from "./sentences/advice.ts";
import { present } from "./sentences/consequences.ts";
import { type ShownTotals, shownTotals, totalsText } from "./totals.ts";

/** The HPAs with one value of the label of --group-by. */
interface Group {
  readonly id: string;
  readonly title: string;
  readonly totals: ShownTotals;
  readonly members: readonly Reviewed[];
}

/** More would push the table off the first screen of a page. */
const MOST_URGENT = 5;

const NOTHING_SELECTED =
  "No HPA was selected, so there is nothing to tune. Check the namespace and the selector, or pass -A.";
const TERMINAL_LEGEND =
  "RISK is the time above the ceiling, which is the most load that a pod can handle; ? means that it is not known. CORES are the requested cores, and SAVES is how many of them the advice saves. GIB and MONEY are saved too, the money each month. For the details, run hpa-health tune NAME.";
const DOCUMENT_LEGEND =
  "At risk is the share of the time in which the pods are above their ceiling, which is the most load that a pod can handle, or in which a queue's messages are late; ? means that it is not known. Cores are averages. The advice is the one change that is recommended, and the savings are those of that change.";

export function subpageId(index: number): string {
  return `hpa-${index + 1}`;
}

export function fleetBlocks(review: Review): Block[] {
  const { items } = review;
  if (items.length === 0) return [callout([paragraph(NOTHING_SELECTED)])];
  const [totals, groups, urgent] = [shownTotals(review.totals, items), groupsOf(review), urgentOf(review)];
  const answer = paragraph([totalsText(totals), ...caveatsOf(items)].join(" "));
  const tableOf = hpaTables(items);
  const label = review.groups?.[0]?.label;
  const byGroup = groups.map(({ id, title, totals: own, members }) => ({
    ...section(title, [paragraph(totalsText(own)), tableOf(members)]),
    id,
  }));
  return [
    onlyIn("terminal", answer, GAP),
    onlyIn("document", tilesOf(totals, urgent.length), callout([answer]), ...urgentBlocks(urgent)),
    ...(label === undefined ? [tableOf(items)] : [onlyIn("document", groupTable(label, groups)), ...byGroup]),
    onlyIn("terminal", paragraph(TERMINAL_LEGEND)),
    onlyIn("document", paragraph(DOCUMENT_LEGEND)),
  ];
}

function groupsOf({ items, groups = [] }: Review): Group[] {
  return groups.map(({ label, value, ...totals }, index) => {
    const members = items.filter(({ group }) => group === value);
    return { id: `group-${index + 1}`, title: groupTitle(label, value), totals: shownTotals(totals, members), members };
  });
}

function groupTitle(label: string, value: string | undefined): string {
  return value === undefined ? `No label ${label}` : `${label}=${value}`;
}

/** Gives the function that makes the table of some of the HPAs. All such tables have the same columns. */
function hpaTables(all: readonly Reviewed[]): (members: readonly Reviewed[]) => Table {
  const columns = columnsFor(all);
  const links = new Map(all.map((item, index) => [item, subpageId(index)]));
  return (members) => ({
    kind: "table",
    isSortable: true,
    columns: [{ title: "HPA" }, ...columns],
    rows: members.map((item) => [
      { text: keyOf(item), link: links.get(item) },
      ...columns.map(({ cellOf }) => cellOf(item)),
    ]),
  });
}

function groupTable(label: string, groups: readonly Group[]): Table {
  const countCell = (amount: number, isBad = false): Cell => ({
    text: String(amount),
    amount,
    isAlarming: isBad && amount > 0,
  });
  return {
    kind: "table",
    isSortable: true,
    caption: `By ${label}`,
    columns: [
      { title: label },
      { title: "HPAs", isNumber: true, isMinor: true },
      { title: "At risk", isNumber: true },
      { title: "Faulty", isNumber: true },
      { title: "Cannot tell", isNumber: true },
      { title: "Cores requested", isNumber: true, isMinor: true },
      { title: "Cores used", isNumber: true, isMinor: true },
      { title: "Cores to save", isNumber: true },
    ],
    rows: groups.map(({ id, title, totals }) => [
      { text: title, link: id },
      countCell(totals.hpas),
      totals.isRiskKnown ? countCell(totals.atRisk, true) : { text: "?" },
      countCell(totals.faulty, true),
      countCell(totals.cannotTell),
      amountCell(totals.requestedCores),
      amountCell(totals.usedCores),
      hasAdvice(totals) ? savingCell(totals.savedCores) : { text: "?" },
    ]),
  };
}

/** Where no HPA could be tuned, the saving is not zero but unknown. */
function hasAdvice({ hpas, cannotTell }: ShownTotals): boolean {
  return cannotTell < hpas;
}

function tilesOf(totals: ShownTotals, urgent: number): Tiles {
  const { hpas, cannotTell, requestedCores = 0, savedCores, savedMemoryGib, savedMoney } = totals;
  const [cores, requested] = [amountText(Math.abs(savedCores)), amountText(requestedCores)];
  const savings = [
    {
      figure: cores,
      meaning: savedCores < 0 ? `more cores are needed, on top of ${requested}` : `of ${requested} cores can be saved`,
    },
    ...(savedMemoryGib > 0 ? [{ figure: amountText(savedMemoryGib), meaning: "GiB of memory can be saved" }] : []),
    ...(savedMoney
      ? [{ figure: moneyText(Math.abs(savedMoney)), meaning: `a month ${savedMoney < 0 ? "more" : "can be saved"}` }]
      : []),
  ];
  return {
    kind: "tiles",
    tiles: [
      { figure: String(urgent), meaning: `of ${hpas} at risk or faulty`, isAlarming: urgent > 0 },
      ...(cannotTell > 0 ? [{ figure: String(cannotTell), meaning: "could not be tuned" }] : []),
      ...(requestedCores > 0 && hasAdvice(totals) ? savings : []),
    ],
  };
}

/** Those that are at risk, were hurt by a change, or have a fault. */
function urgentOf({ items, groups }: Review): List["items"] {
  const label = groups?.[0]?.label;
  return items.flatMap((item, index) => {
    const text = present(riskText(item), adviceWords(item).harm, faultText(item)).join(" ");
    const name = label === undefined ? keyOf(item) : `${keyOf(item)} (${groupTitle(label, item.group)})`;
    return text ? { name, text, link: subpageId(index) } : [];
  });
}

function urgentBlocks(urgent: List["items"]): Block[] {
  if (urgent.length === 0) return [];
  const [first, rest] = [urgent.slice(0, MOST_URGENT), urgent.slice(MOST_URGENT)];
  const more = rest.length > 0 ? [fold(`${rest.length} more`, [{ kind: "list", items: rest }])] : [];
  return [section("At risk or faulty", [{ kind: "list", items: first }, ...more])];
}

function riskText({ atRisk, shareAboveCeiling = 0, review, recommendedOption: option }: Reviewed): string | undefined {
  if (!atRisk) return undefined;
  const state = review?.current.waitP95Seconds === undefined ? "Its pods are overloaded" : "Its messages are late";
  const advice = option ? ` Set ${option.changes.join("; ")}.` : "";
  return `${state} ${formatShare(shareAboveCeiling)} of the time.${advice}`;
}

function caveatsOf(items: readonly Reviewed[]): string[] {
  const coarse = items.filter(({ search, options }) => search?.coarseRows && options.length > 0).length;
  return [
    ...(items.some(({ options }) => options.length > 1)
      ? ["An HPA's options are alternatives, and the recommended one is counted."]
      : []),
    ...(items.some(({ atRisk }) => atRisk) ? ["What it costs to end a risk is counted too."] : []),
    ...(coarse > 0
      ? [`The advice for ${count(coarse, "HPA")} is based on a history that is too coarse to show short bursts.`]
      : []),
  ];
}
