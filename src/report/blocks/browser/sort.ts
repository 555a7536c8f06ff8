/** The first click puts the largest number first, or words in their order. */
export function sortOnClick(button: Element): void {
  const [heading, table] = [button.closest("th"), button.closest("table")];
  if (!heading || !table) return;
  const isNumber = heading.classList.contains("number");
  button.addEventListener("click", () => {
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
    for (const other of table.querySelectorAll("[aria-sort]")) other.ariaSort = null;
    heading.ariaSort = descends ? "descending" : "ascending";
    const order = ({ cells: a }: HTMLTableRowElement, { cells: b }: HTMLTableRowElement): number =>
      compare(a[heading.cellIndex], b[heading.cellIndex], isNumber, descends ? -1 : 1);
    for (const body of table.tBodies) body.append(...[...body.rows].sort(order));
  });
}

function compare(a: HTMLElement | undefined, b: HTMLElement | undefined, isNumber: boolean, sign: number): number {
  if (!a || !b) return 0;
  if (!isNumber) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const [first, second] = [a.dataset.amount, b.dataset.amount];
  // A cell without a number comes last either way.
  return first && second ? sign * (Number(first) - Number(second)) : Number(!first) - Number(!second);
}
