// Numbers as exports and spreadsheets write them. The decimal mark is settled for a whole column.
import { FileError } from "../../common/place.ts";
import { parseMilli } from "../../common/quantity.ts";
import { type Cells, findCell, mapCells, quoted } from "./column.ts";
import type { Unit } from "./units.ts";

const MISSING = /^(|nan|null|none|undefined|n\/?a|#n\/a|[-–—])$/i;
const PLAIN_NUMBER = /^[+-]?[\d.]+(e[+-]?\d+)?$/i;
const SPACED_THOUSANDS = /(?<=\d)[ '’](?=\d{3})/g;
/** 1,234 and 1.234, in which the mark may be either kind. */
const EITHER = /^[1-9]\d{0,2}[.,]\d{3}$/;

interface Notation {
  readonly decimal: string;
  readonly thousands: string;
  /** The whole part of a number that has marks for thousands. India puts them two digits apart. */
  readonly grouped: RegExp;
}

const POINT: Notation = { decimal: ".", thousands: ",", grouped: /^-?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(?!\d)/ };
const COMMA: Notation = { decimal: ",", thousands: ".", grouped: /^-?[1-9]\d{0,2}(\.\d{2,3})*\.\d{3}(?!\d)/ };
/** Spreadsheets write semicolons where the comma is the decimal mark. Tabs and bars say nothing. */
const NOTATION_BY_DELIMITER: Readonly<Record<string, Notation>> = { ",": POINT, ";": COMMA };

export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

export function startsAsNumber(text: string): boolean {
  return /^[+-]?[\d.,]/.test(text);
}

/** In milli-units, and NaN for a cell that is empty. `wanted` says what the column should hold. */
export function readLoads(cells: Cells, delimiter: string, unit: Unit, wanted: string): Float64Array {
  const notation = notationOf(cells, delimiter);
  return mapCells(cells, ({ text, place }) => {
    if (isMissing(text)) return NaN;
    const milli = milliOf(plainNumber(text, notation), unit);
    if (milli < 0) throw new FileError(place, `${quoted(text)} is negative, which a load cannot be. Give ${wanted}.`);
    if (milli < Number.MAX_VALUE) return milli;
    throw new FileError(
      place,
      `${quoted(text)} is not a load. Give ${wanted} as a plain number; in Grafana, export without formatted data.`,
    );
  });
}

/** With a decimal point and no other mark. Empty if a mark is out of place. */
function plainNumber(text: string, { decimal, thousands, grouped }: Notation): string {
  const ungrouped = text.replace(SPACED_THOUSANDS, "").replace(grouped, (whole) => whole.replaceAll(thousands, ""));
  return ungrouped.includes(thousands) ? "" : ungrouped.replace(decimal, ".");
}

/** A quantity such as 250m or 1Gi is a number too, unless the header has scaled the column already. */
function milliOf(number: string, unit: Unit): number {
  if (PLAIN_NUMBER.test(number)) return unit.milli * Number(number);
  return unit.milli === 1000 ? Number(parseMilli(number) ?? NaN) : NaN;
}

function notationOf(cells: Cells, delimiter: string): Notation {
  const decisive = findCell(cells, (text) => /\d[.,]\d/.test(text) && !EITHER.test(text));
  if (decisive) return notationShownBy(decisive.text);
  const either = findCell(cells, (text) => EITHER.test(text));
  if (!either) return POINT;

  const usual = NOTATION_BY_DELIMITER[delimiter];
  // A program that pads 3.51 to 3.510 would also write 890 as 890.000.
  const looksGrouped =
    findCell(cells, (text) => /^[1-9]\d{0,2}$/.test(text)) &&
    findCell(cells, (text) => EITHER.test(text) && text.endsWith("0"));
  if (usual && either.text.includes(usual.decimal) && !looksGrouped) return usual;
  throw new FileError(
    either.place,
    `${quoted(either.text)} is ambiguous: its ${either.text.includes(",") ? "comma" : "point"} may mark decimals or thousands. Save the file with commas between the cells, a decimal point, and no separator for thousands.`,
  );
}

/** A number's last mark is the decimal one, as in 1.234,5, unless it is repeated, as in 1.234.567. */
function notationShownBy(text: string): Notation {
  const [last, before] = (text.match(/[.,]/g) ?? []).reverse();
  if (last === before) return last === COMMA.thousands ? COMMA : POINT;
  return last === COMMA.decimal ? COMMA : POINT;
}
