// Dates as exports and spreadsheets write them. This puts their parts in ISO order, and date-fns does the calendar.
import { parseISO } from "date-fns/parseISO";
import { FileError } from "../../common/place.ts";
import { type Cells, findCell, mapCells, quoted } from "./column.ts";

const DAY = String.raw`(?<first>\d{4}|\d\d?)(?<mark>[-/. ]) ?(?<second>\d\d?|[a-z]{3,9})[-/., ] ?(?<third>\d{4}|\d\d?)\.?`;
const CLOCK = String.raw`(?:T|,? )(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<seconds>\d\d(?:[.,]\d+)?))? ?(?<half>[AP]M)?`;
const ZONE = String.raw`(?<zone>Z|UTC|GMT|(?:UTC|GMT)?(?<offset>[+-]\d\d(?::?\d\d)?)(?: \(.*\))?)`;
const DATE = new RegExp(`^${DAY}(?:${CLOCK})? ?${ZONE}?$`, "i");
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const MONTH_NAME_FIRST = /^([a-z]{3,9})\.? (\d\d?),? /i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** The groups of DATE. */
type Parts = Readonly<Record<"first" | "mark" | "second" | "third", string>> &
  Readonly<Partial<Record<"hour" | "minute" | "seconds" | "half" | "zone" | "offset", string>>>;

export function looksLikeDate(text: string): boolean {
  return partsOf(text) !== undefined;
}

/** In epoch milliseconds. A time without a zone is read as UTC, and `zoneless` says that there was one. */
export function readDates(cells: Cells): { times: Float64Array; zoneless: boolean } {
  const dayFirst = isDayFirst(cells);
  let zoneless = false;
  const times = mapCells(cells, ({ text, place }) => {
    const parts = partsOf(text);
    const time = parts ? parseISO(`${isoDay(parts, dayFirst)}T${isoClock(parts)}`).getTime() : NaN;
    if (Number.isNaN(time))
      throw new FileError(
        place,
        `${quoted(text)} is not a time. Write it as 2030-01-31T12:00:00Z, or in epoch seconds.`,
      );
    zoneless ||= parts?.zone === undefined;
    return time;
  });
  return { times, zoneless };
}

function partsOf(text: string): Parts | undefined {
  return DATE.exec(text.replace(WEEKDAY, "").replace(MONTH_NAME_FIRST, "$2 $1 "))?.groups as Parts | undefined;
}

/**
 * Whether the day or the month may come first, as in 01/02/2030. With dots, or with the month's name, the day comes
 * first.
 */
function hasEitherOrder({ first, mark, second }: Parts): boolean {
  return first.length < 4 && mark !== "." && /^\d/.test(second);
}

/** The order is settled for the whole column, by any date in it that has a day past the twelfth. */
function isDayFirst(cells: Cells): boolean {
  const leadingPair = (text: string): number[] => {
    const parts = partsOf(text);
    return parts && hasEitherOrder(parts) ? [Number(parts.first), Number(parts.second)] : [];
  };
  const unclear = findCell(cells, (text) => new Set(leadingPair(text)).size > 1);
  if (!unclear) return true;
  const decisive = findCell(cells, (text) => leadingPair(text).some((part) => part > 12));
  if (decisive) return (leadingPair(decisive.text)[0] ?? 0) > 12;
  throw new FileError(
    unclear.place,
    `the date in ${quoted(unclear.text)} is ambiguous: day or month may come first. Save dates as 2030-01-31.`,
  );
}

function isoDay(parts: Parts, dayFirst: boolean): string {
  const { first, second, third } = parts;
  const middle = /^\d/.test(second) ? second : String(MONTHS.indexOf(second.slice(0, 3).toLowerCase()) + 1);
  if (first.length === 4) return `${first}-${twoDigits(middle)}-${twoDigits(third)}`;
  const [day, month] = hasEitherOrder(parts) && !dayFirst ? [middle, first] : [first, middle];
  const century = third.length === 4 ? "" : Number(third) < 70 ? "20" : "19";
  return `${century}${twoDigits(third)}-${twoDigits(month)}-${twoDigits(day)}`;
}

function isoClock({ hour = "0", minute = "00", seconds = "00", half, offset = "Z" }: Parts): string {
  const hourOfDay = half ? (Number(hour) % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : hour;
  return `${twoDigits(String(hourOfDay))}:${minute}:${seconds}${offset}`;
}

function twoDigits(digits: string): string {
  return digits.padStart(2, "0");
}
