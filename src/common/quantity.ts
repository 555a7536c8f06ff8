const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_PREFIXES = "KMGTPE";
const MAX_INT64 = 2n ** 63n - 1n;

/** Far past what 64 bits hold either way. The bound keeps `1e999999999` from exhausting memory. */
const MAX_EXPONENT = 1000;

/**
 * A Kubernetes quantity in milli-units, rounded away from zero as the controller does; undefined if it is not valid.
 */
export function parseMilli(quantity: string | number): bigint | undefined {
  const match = QUANTITY.exec(String(quantity).trim());
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = match;
  if (whole === "" && fraction === "") return undefined;

  const suffixPower = exponent === undefined ? (DECIMAL_SUFFIXES.indexOf(decimal) - 3) * 3 : Number(exponent);
  const power = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, suffixPower)) + 3 - fraction.length;
  const digits = BigInt(whole + fraction) * (binary ? 1024n ** BigInt(BINARY_PREFIXES.indexOf(binary) + 1) : 1n);
  const scale = 10n ** BigInt(Math.abs(power));
  const milli = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  const capped = binary && milli > MAX_INT64 * 1000n ? MAX_INT64 * 1000n : milli;
  return sign === "-" ? -capped : capped;
}

/** For people to read: memory in the largest binary unit that fits, to one decimal; anything else exactly. */
export function formatMilli(milli: bigint, resource?: string): string {
  const whole = String(milli / 1000n);
  const [, lead, rest = ""] = /^(-?\d)(\d{21,})$/.exec(whole) ?? [];
  if (lead) return `${lead}${`.${rest.slice(0, 3)}`.replace(/\.?0*$/, "")}e${rest.length}`;
  if (resource === "memory") {
    const bytes = Number(milli / 1000n);
    const unit = Math.min(Math.floor(Math.log2(bytes) / 10), BINARY_PREFIXES.length);
    if (unit >= 1) return `${Number((bytes / 1024 ** unit).toFixed(1))}${BINARY_PREFIXES[unit - 1]}i`;
  }
  return milli % 1000n === 0n ? whole : `${milli}m`;
}

/** For a manifest: exact, and memory in the largest binary unit that divides it. */
export function exactQuantity(milli: bigint, resource: string): string {
  const bytes = resource === "memory" && milli > 0n && milli % 1000n === 0n ? milli / 1000n : undefined;
  for (let unit = BINARY_PREFIXES.length; bytes !== undefined && unit >= 1; unit--) {
    const size = 1024n ** BigInt(unit);
    if (bytes % size === 0n) return `${bytes / size}${BINARY_PREFIXES[unit - 1]}i`;
  }
  return formatMilli(milli);
}
