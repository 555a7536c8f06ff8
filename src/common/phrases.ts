const MOST_LISTED = 10;

export function named({ kind, name }: { readonly kind: string; readonly name: string }): string {
  return `${kind} "${name}"`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Sorted, so that the text does not depend on the order in which objects arrived. */
export function distinct(items: readonly string[]): string[] {
  return [...new Set(items)].sort();
}

export function list(items: readonly string[]): string {
  const all = distinct(items);
  const shown = all.length > MOST_LISTED ? [...all.slice(0, MOST_LISTED), `${all.length - MOST_LISTED} more`] : all;
  return listInOrder(shown);
}

export function listInOrder(items: readonly string[]): string {
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");
}

export function quotedList(names: readonly string[]): string {
  return list(names.map((name) => `"${name}"`));
}

/** Ties go to the first in sorted order. */
export function commonest(items: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return distinct(items).sort((a, b) => (counts.get(b) ?? 0) - (counts.get(a) ?? 0))[0];
}

/** As a percentage, with a decimal where it is small. */
export function formatShare(share: number): string {
  return `${(100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0)}%`;
}
