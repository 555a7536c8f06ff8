// The column of the time. Its form is settled for the whole column, never for one cell.
import { parseISO } from "date-fns/parseISO";
import { FileError } from "../../common/place.ts";
import { type CsvCell, type Cells, findCell, mapCells, quoted } from "./column.ts";
import { looksLikeDate, readDates } from "./dates.ts";
import { bracketedIn, wordsOf } from "./header.ts";

const NUMBER = /^\d+([.,]\d+)?(e\+?\d+)?$/i;
const TIME_NAME = /time|date|epoch|elapsed|^ts?\b/;
const DAY_MS = 86_400_000;

interface TimeUnit {
  readonly name: string;
  readonly ms: number;
  readonly written: RegExp;
}

const SECONDS: TimeUnit = { name: "seconds", ms: 1000, written: /\b(s|secs?|seconds?)\b/ };
const DAYS: TimeUnit = { name: "days", ms: DAY_MS, written: /\b(d|days?)\b/ };
const EPOCH_UNITS: readonly TimeUnit[] = [
  SECONDS,
  { name: "milliseconds", ms: 1, written: /\b(ms|msecs?|millis(econds?)?)\b/ },
  { name: "microseconds", ms: 1e-3, written: /(\bu|μ)s\b|\bmicros(econds?)?\b/ },
  { name: "nanoseconds", ms: 1e-6, written: /\b(ns|nanos(econds?)?)\b/ },
];
const UNITS: readonly TimeUnit[] = [
  ...EPOCH_UNITS,
  { name: "minutes", ms: 60_000, written: /\b(mins?|minutes?)\b/ },
  { name: "hours", ms: 3_600_000, written: /\b(h|hrs?|hours?)\b/ },
  DAYS,
];

/** A number is an epoch time only if it falls in these years, which no number does in two units. */
const ERA = { from: Date.UTC(1980, 0), to: Date.UTC(2100, 0) };
/** Spreadsheets count days, and this is their number for the first of 1970. */
const SERIAL_EPOCH = 25_569;
const FIX = "Write times as 2030-01-31T12:00:00Z";

export interface Times {
  /** In epoch milliseconds. */
  readonly times: Float64Array;
  /** How they were understood, where the file does not say so itself: "in epoch seconds". */
  readonly reading?: string;
}

export function looksLikeTime(text: string): boolean {
  return NUMBER.test(text) || looksLikeDate(text);
}

export function namesTime(header: string): boolean {
  const words = wordsOf(header);
  return TIME_NAME.test(words) || UNITS.some(({ written }) => written.exec(words)?.[0] === words);
}

export function readTimes(cells: Cells, header = ""): Times {
  const [first] = cells;
  if (first && NUMBER.test(first.text)) return fromNumbers(cells, first, header);
  const { times, zoneless } = readDates(cells);
  return { times, reading: zoneless ? "reading times without a zone as UTC" : undefined };
}

function fromNumbers(cells: Cells, first: CsvCell, header: string): Times {
  const refuse = (problem: string): FileError => new FileError(first.place, `${quoted(first.text)} ${problem}`);
  const numbers = mapCells(cells, ({ text, place }) => {
    if (NUMBER.test(text)) return numberIn(text);
    throw new FileError(place, `${quoted(text)} is not a time in the first row's format. ${FIX}, or in epoch seconds.`);
  });
  if (!findCell(cells, (text) => !isDigitsOfDate(text))) throw refuse(`looks like a date without separators. ${FIX}.`);

  const stated = UNITS.find(({ written }) => written.test(wordsOf(header)));
  const bracketed = bracketedIn(header).find((unit) => !/utc|unix|epoch/i.test(unit));
  if (!stated && bracketed) throw refuse(`is in ${quoted(bracketed)}, which is not a unit of time. ${FIX}.`);

  if ((stated ?? DAYS) === DAYS && numbers.every((days) => inEra((days - SERIAL_EPOCH) * DAY_MS))) {
    if (!stated && numbers.every(Number.isInteger))
      throw refuse(
        `is ambiguous: it may be a spreadsheet's day, or seconds. ${FIX}, or name the column "days" or "seconds".`,
      );
    const times = numbers.map((days) => Math.round((days - SERIAL_EPOCH) * 86_400) * 1000);
    return { times, reading: "as a spreadsheet's days, in UTC" };
  }

  const unit = stated ?? EPOCH_UNITS.find(({ ms }) => inEra(numberIn(first.text) * ms));
  const doubt = unit || namesTime(header) ? undefined : doubtAboutElapsed(numbers);
  if (doubt) throw refuse(`begins a column that ${doubt}. Name the column of the time "time", even if it is this one.`);
  return counted(cells, numbers, unit ?? SECONDS);
}

/** Why small numbers under an uninformative header may not be seconds from zero. */
function doubtAboutElapsed(numbers: Float64Array): string | undefined {
  const steps = numbers.subarray(1).map((number, before) => number - (numbers[before] ?? number));
  if (steps.length > 0 && steps.every((step) => Math.abs(step) === 1)) return "counts the rows";
  return steps.some((step) => step > 0) && steps.some((step) => step < 0) ? "both rises and falls" : undefined;
}

/** Times that count from the epoch, or from a zero of the file's own. All of a column do the same. */
function counted(cells: Cells, numbers: Float64Array, { name, ms }: TimeUnit): Times {
  const isEpoch = inEra((numbers[0] ?? 0) * ms);
  const reading = isEpoch ? `in epoch ${name}` : `in ${name} from zero`;
  const stray = findCell(cells, (text) => (isEpoch ? !inEra(numberIn(text) * ms) : numberIn(text) * ms >= ERA.from));
  if (stray) throw new FileError(stray.place, `${quoted(stray.text)} is not a time ${reading}. ${FIX}.`);
  return { times: numbers.map((number) => Math.round(number * ms)), reading };
}

function numberIn(text: string): number {
  return Number(text.replace(",", "."));
}

function inEra(time: number): boolean {
  return time >= ERA.from && time < ERA.to;
}

/** Such as 20300131 or 203001311200. */
function isDigitsOfDate(text: string): boolean {
  const [, day, clock = "00"] = /^((?:19|20)\d{6})((?:\d\d){1,3})?$/.exec(text) ?? [];
  return day !== undefined && !Number.isNaN(parseISO(`${day}T${clock}Z`).getTime());
}
