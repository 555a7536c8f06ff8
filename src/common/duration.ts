const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** Go's own limit, about 292 years. */
const MAX_DURATION_MS = 2 ** 63 / 1e6;

/** Milliseconds from a duration as Go and kubectl write it, such as 90s or 1h30m; undefined if it is not valid. */
export function parseDuration(text: string): number | undefined {
  const ms = parseExactDuration(text);
  return ms && Math.round(ms);
}

/** Keeps fractions of a millisecond, since some messages take less than one. */
export function parseExactDuration(text: string): number | undefined {
  if (text === "0") return 0;
  const parts = [...text.matchAll(DURATION_PART)];
  const total = parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? NaN), 0);
  const isWhole = text !== "" && parts.map(([part]) => part).join("") === text;
  return isWhole && total <= MAX_DURATION_MS ? total : undefined;
}

/** In one unit, rounded down, as in kubectl's AGE column. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** Also takes days and weeks first, as Prometheus does: 14d, 1w, 1d12h. */
export function parseLongDuration(text: string): number | undefined {
  const [, weeks = "0", days = "0", rest = ""] = /^(?:(\d+)w)?(?:(\d+(?:\.\d+)?)d)?(.*)$/s.exec(text) ?? [];
  const restMs = rest === "" && text !== "" ? 0 : parseDuration(rest);
  return restMs === undefined ? undefined : (7 * Number(weeks) + Number(days)) * 86_400_000 + restMs;
}

/**
 * The one way to print a length of time, in the units that flags take: 200ms, 90s, 4m30s, 16h30m or 6.6d. Only an age,
 * which is printed as kubectl prints it, uses `formatDuration`.
 */
export function formatSpan(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Number(ms.toPrecision(3))}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(2))}s`;
  const [seconds, minutes] = [Math.round(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 120) return `${seconds}s`;
  if (minutes < 60) return inTwoUnits(seconds, "m", "s");
  return minutes < 2 * 24 * 60 ? inTwoUnits(minutes, "h", "m") : `${Number((ms / 86_400_000).toFixed(1))}d`;
}

function inTwoUnits(amount: number, sixty: string, unit: string): string {
  return `${Math.floor(amount / 60)}${sixty}${amount % 60 > 0 ? `${amount % 60}${unit}` : ""}`;
}
