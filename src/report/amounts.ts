// Cores, GiB and money as the reports print them.

export function amountText(value: number): string {
  const text = value.toFixed(Math.abs(value) < 1 ? 2 : 1);
  return text === "-0.00" ? "0.00" : text;
}

/** It has no currency, since the prices have none. */
export function moneyText(value: number): string {
  return value.toFixed(2);
}

/** Rounded as it is printed. */
export function asShown(value: number | undefined, textOf = amountText): number | undefined {
  return value === undefined ? undefined : Number(textOf(value));
}
