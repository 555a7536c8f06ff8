// Blocks as HTML. Text from a cluster or a file enters the page only through `text` and `escaped`.
import { plainText } from "../../common/plain-text.ts";
import type { Label } from "../terminal.ts";
import type { Block, Cell, Code, Column, List, Section, Table, Tiles } from "./block.ts";

/** `level` is that of the next heading. */
export function blocksHtml(blocks: readonly Block[], level: number): string {
  return blocks.map((block) => blockHtml(block, level)).join("\n");
}

export function htmlText(words: string): string {
  return escaped(plainText(words, Infinity));
}

/** The id of the table cell that links to `id`, to which a subpage leads back. */
export function rowId(id: string): string {
  return `row-${id}`;
}

function blockHtml(block: Block, level: number): string {
  switch (block.kind) {
    case "section":
      return sectionHtml(block, level);
    case "paragraph":
      return `<p>${labelled(block.text, block.label)}</p>`;
    case "callout":
      return `<div class="answer${block.isAlarming ? " alarming" : ""}">${blocksHtml(block.blocks, level)}</div>`;
    case "list":
      return listHtml(block);
    case "table":
      return tableHtml(block);
    case "code":
      return codeHtml(block);
    case "figure":
      return `<figure data-chart="${escaped(JSON.stringify(block.chart))}"></figure>`;
    case "tiles":
      return tilesHtml(block);
    case "fold":
      return `<details><summary>${htmlText(block.summary)}</summary>${blocksHtml(block.blocks, level)}</details>`;
    case "gap":
      return "";
    case "only":
      return block.medium === "document" ? blocksHtml(block.blocks, level) : "";
  }
}

function sectionHtml({ title, label, id, blocks }: Section, level: number): string {
  const heading = `<h${level}>${labelled(title, label)}</h${level}>`;
  return `<div class="section"${id ? ` id="${htmlText(id)}"` : ""}>${heading}\n${blocksHtml(blocks, level + 1)}</div>`;
}

function labelled(words: string, label: Label | undefined): string {
  return label
    ? `<b class="label ${label.colour ?? ""}">${htmlText(label.text)}</b> ${htmlText(words)}`
    : htmlText(words);
}

function listHtml({ items }: List): string {
  const nameOf = ({ name, link }: List["items"][number]): string =>
    link ? `<a href="#${htmlText(link)}">${htmlText(name)}</a>` : `<b>${htmlText(name)}</b>`;
  return `<ul class="list">${items.map((item) => `<li>${nameOf(item)}: ${htmlText(item.text)}</li>`).join("")}</ul>`;
}

function tableHtml({ caption, columns, rows, legend, isSortable }: Table): string {
  const head = columns.map((column) => {
    const title = isSortable ? `<button class="sort">${htmlText(column.title)}</button>` : htmlText(column.title);
    return column.title ? `<th scope="col"${classOf(column)}>${title}</th>` : "<td></td>";
  });
  const body = rows.map((row) => `<tr>${row.map((cell, at) => cellHtml(cell, columns[at], at === 0)).join("")}</tr>`);
  // A table that is too wide scrolls, which a keyboard can do only where it has the focus.
  return `<div class="table${isSortable ? " sortable" : ""}" role="group" aria-label="${htmlText(caption ?? "Table")}" tabindex="0"><table>
${caption ? `<caption>${htmlText(caption)}</caption>` : ""}<thead><tr>${head.join("")}</tr></thead>
<tbody>${body.join("\n")}</tbody>
</table></div>${legend ? `<p class="legend">${htmlText(legend)}</p>` : ""}`;
}

function cellHtml(cell: Cell, column: Column | undefined, namesRow: boolean): string {
  const { amount, isAlarming, link } = cell;
  const words = htmlText(cell.text).replace(/[/=]/, "$&<wbr>");
  const linked = link ? `<a id="${htmlText(rowId(link))}" href="#${htmlText(link)}">${words}</a>` : words;
  const content = isAlarming ? `<strong>${linked}</strong>` : linked;
  if (namesRow) return `<th scope="row">${content}</th>`;
  return `<td${classOf(column)}${amount === undefined ? "" : ` data-amount="${amount.toPrecision(5)}"`}>${content}</td>`;
}

function classOf(column: Column | undefined): string {
  return ` class="${column?.isNumber ? "number" : "words"}${column?.isMinor ? " minor" : ""}"`;
}

function codeHtml({ label, note, lines }: Code): string {
  const bar = `<div><span>${htmlText(label)}</span><button aria-live="polite">Copy</button></div>`;
  return `${note ? `<p>${htmlText(note)}</p>` : ""}<div class="code">${bar}<pre>${escaped(lines.join("\n"))}</pre></div>`;
}

function tilesHtml({ tiles }: Tiles): string {
  const each = tiles.map(
    ({ figure, meaning, isAlarming }) =>
      `<p${isAlarming ? ' class="alarming"' : ""}><b>${htmlText(figure)}</b> ${htmlText(meaning)}</p>`,
  );
  return `<div class="tiles">${each.join("")}</div>`;
}

function escaped(raw: string): string {
  return raw.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
