// The first screen of a fleet. Its links show one HPA in its place, which needs no script.
import { amountText, moneyText } from "../../amounts.ts";
import { amountCell, type Cell, type Column, savingCell } from "../columns.ts";
import { type Fleet, type Group, totalsText } from "../fleet.ts";
import { paragraph, table, text } from "./markup.ts";

type Heading = Pick<Column, "title" | "isNumber" | "isMinor">;

/** More would push the table off the first screen. */
const MOST_URGENT = 5;
const LEGEND =
  "At risk is the share of the time in which the pods are above their ceiling, the most load that a pod can bear, or in which a queue's messages are late. Cores are averages. The advice is the one change that is recommended, and the cores to save are its own.";
const GROUP_HEADINGS: readonly Heading[] = [
  { title: "HPAs", isNumber: true },
  { title: "HPAs at risk", isNumber: true },
  { title: "Cores requested", isNumber: true, isMinor: true },
  { title: "Cores used", isNumber: true, isMinor: true },
  { title: "Cores to save", isNumber: true },
];

export function overviewHtml(fleet: Fleet): string {
  const { answer, label, columns, groups } = fleet;
  const lead = `<div class="answer">${paragraph(answer)}</div>`;
  if (groups.length === 0) return lead;
  return [
    tilesHtml(fleet),
    lead,
    urgentHtml(fleet),
    label === undefined ? "" : groupsHtml(label, groups),
    table("Every HPA", headHtml(columns), groups.map((group, index) => membersHtml(columns, group, index)).join("")),
    paragraph(LEGEND, "legend"),
  ].join("\n");
}

export function sectionId(section: number): string {
  return `hpa-${section + 1}`;
}

export function rowId(section: number): string {
  return `row-${section + 1}`;
}

function tilesHtml({ urgent, totals }: Fleet): string {
  const { hpas, requestedCores = 0, savedCores, savedMemoryGib, savedMoney } = totals;
  const tile = (figure: string, meaning: string, isAlarming = false): string =>
    `<p${isAlarming ? ' class="alarming"' : ""}><b>${figure}</b> ${meaning}</p>`;
  const ofCores = [
    savedCores < 0
      ? tile(amountText(-savedCores), `more cores are needed, beside ${amountText(requestedCores)}`)
      : tile(amountText(savedCores), `of ${amountText(requestedCores)} cores can be saved`),
    savedMemoryGib > 0 ? tile(amountText(savedMemoryGib), "GiB of memory can be saved") : "",
    savedMoney ? tile(moneyText(Math.abs(savedMoney)), `a month ${savedMoney < 0 ? "more" : "can be saved"}`) : "",
  ];
  const ofRisk = tile(String(urgent.length), `of ${hpas} at risk or faulty`, urgent.length > 0);
  return `<div class="tiles">${ofRisk}${requestedCores > 0 ? ofCores.join("") : ""}</div>`;
}

function urgentHtml({ urgent }: Fleet): string {
  if (urgent.length === 0) return "";
  const items = urgent.map(
    (one) => `<li><a href="#${sectionId(one.section)}">${text(one.name)}</a>: ${text(one.text)}</li>`,
  );
  const [first, rest] = [items.slice(0, MOST_URGENT), items.slice(MOST_URGENT)];
  const more = `<details><summary>${rest.length} more</summary><ul>${rest.join("")}</ul></details>`;
  return `<div class="urgent"><h2>At risk or faulty</h2><ul>${first.join("")}</ul>${rest.length > 0 ? more : ""}</div>`;
}

function groupsHtml(label: string, groups: readonly Group[]): string {
  const headings = [{ title: label }, ...GROUP_HEADINGS];
  const rows = groups.map(({ title = "", totals: { hpas, atRisk, requestedCores, usedCores, savedCores } }, index) => {
    const counts = [
      { text: String(hpas), amount: hpas },
      { text: String(atRisk), amount: atRisk, isAlarming: atRisk > 0 },
    ];
    const cells = [{ text: title }, ...counts, ...[requestedCores, usedCores].map(amountCell), savingCell(savedCores)];
    return rowHtml(headings, cells, `href="#group-${index + 1}"`);
  });
  return table(`By ${label}`, headHtml(headings), `<tbody>${rows.join("")}</tbody>`);
}

function membersHtml(columns: readonly Column[], { title, totals, rows }: Group, index: number): string {
  const heading = `<tr class="group" id="group-${index + 1}"><th scope="rowgroup" colspan="${columns.length}"><b>${text(title ?? "")}</b> ${text(totalsText(totals))}</th></tr>`;
  const members = rows.map(({ section, cells }) =>
    rowHtml(columns, cells, `id="${rowId(section)}" href="#${sectionId(section)}"`),
  );
  return `<tbody>${title === undefined ? "" : heading}${members.join("\n")}</tbody>`;
}

function headHtml(headings: readonly Heading[]): string {
  return headings
    .map((one) => `<th scope="col"${classOf(one)}><button class="sort">${text(one.title)}</button></th>`)
    .join("");
}

function rowHtml(headings: readonly Heading[], [name, ...cells]: readonly Cell[], link: string): string {
  const rest = cells.map((cell, index) => {
    const amount = cell.amount === undefined ? "" : ` data-amount="${cell.amount.toPrecision(5)}"`;
    return `<td${classOf(headings[index + 1])}${amount}>${cell.isAlarming ? `<strong>${text(cell.text)}</strong>` : text(cell.text)}</td>`;
  });
  return `<tr><th scope="row"><a ${link}>${text(name?.text ?? "").replace("/", "/<wbr>")}</a></th>${rest.join("")}</tr>`;
}

function classOf(heading: Heading | undefined): string {
  return ` class="${heading?.isNumber ? "number" : "words"}${heading?.isMinor ? " minor" : ""}"`;
}
