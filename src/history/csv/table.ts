// Finds the table in a CSV file: its separator, its header, and the column of the time.
import { CsvError, parse } from "csv-parse/sync";
import { UsageError } from "../../common/errors.ts";
import { FileError, orFileError } from "../../common/place.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Source } from "../../disk/read-files.ts";
import { CsvColumn, quoted } from "./column.ts";
import { looksLikeDate } from "./dates.ts";
import { bracketedIn } from "./header.ts";
import { isMissing, startsAsNumber } from "./numbers.ts";
import { looksLikeTime, namesTime } from "./times.ts";

const DELIMITERS = [";", "\t", "|", ","];
/** Enough to get past a title, and to tell the separator. */
const SAMPLE = { rows: 200, characters: 2 ** 20 };
const SUMMARY = /^(total|sum|average|mean|min|max)\b/i;

interface Row {
  readonly cells: readonly string[];
  readonly line: number;
}

export interface CsvTable {
  readonly file: string;
  readonly delimiter: string;
  readonly time: CsvColumn;
  /** Those that hold something. */
  readonly others: readonly CsvColumn[];
}

export function readTable(source: Source): CsvTable {
  const { file } = source;
  const { delimiter, header, first, width } = layoutOf(source);
  const timeAt = timeColumnOf(header ?? [], first.cells);
  const clockAt = /^\d\d?:\d\d/.test(first.cells[timeAt + 1] ?? "") ? timeAt + 1 : undefined;

  // There are fewer rows than characters, and the part that stays unused takes no memory.
  const lines = new Uint32Array(source.text.length);
  const columnAt = (index: number): CsvColumn => new CsvColumn(file, lines, index, header?.[index]);
  const time = columnAt(timeAt);
  const otherIndexes = [...Array(width).keys()].filter((index) => index !== timeAt && index !== clockAt);
  const others = new Map(otherIndexes.map((index) => [index, columnAt(index)]));
  eachRow(source, delimiter, ({ cells, line }) => {
    const written = cells[timeAt] ?? "";
    if (line < first.line || (!looksLikeTime(written) && isHeaderOrSummary(cells, header))) return;
    if (cells.slice(width).some(Boolean))
      throw new FileError(
        { file, line },
        "this row has more cells than the table. Put a number with a comma in quotes.",
      );
    lines[time.length] = line;
    time.add(clockAt === undefined ? written : `${written} ${cells[clockAt] ?? ""}`);
    for (const [index, column] of others) column.add(cells[index] ?? "");
  });
  return { file, delimiter, time, others: [...others.values()].filter(({ sample }) => sample !== "") };
}

interface Layout {
  readonly delimiter: string;
  readonly header?: readonly string[];
  /** The first row of data. */
  readonly first: Row;
  readonly width: number;
}

function layoutOf(source: Source): Layout {
  const samples = DELIMITERS.map((delimiter) => {
    const rows: Row[] = [];
    const start = { ...source, text: source.text.slice(0, SAMPLE.characters) };
    const fault = orFileError(() => eachRow(start, delimiter, (row) => rows.push(row), SAMPLE.rows));
    return { delimiter, rows, data: rows.filter(isData), fault };
  });
  const [best] = samples.toSorted((a, b) => b.data.length - a.data.length);
  const first = best?.data[0];
  if (!first) {
    const { rows = [], fault } = samples.at(-1) ?? {};
    if (fault) throw fault;
    const last = rows.at(-1);
    const example = last ? `: line ${last.line} is ${quoted(last.cells.join())}` : "";
    throw new UsageError(
      `${source.file} has no row of a time and a load${example}. Give it rows such as 2030-01-31T12:00:00Z,2.5`,
    );
  }
  const header = headerIn(best.rows.filter(({ line }) => line < first.line));
  const width = header?.length ?? Math.max(...best.data.map(({ cells }) => cells.length));
  return { delimiter: best.delimiter, header, first, width };
}

/**
 * The header is the last row that is not a title. If that is a row of units, each is joined to the name above it: "cpu
 * (millicores)".
 */
function headerIn(above: readonly Row[]): readonly string[] | undefined {
  // A title has only its first cell filled.
  const [last, names] = above
    .map(({ cells }) => cells)
    .filter((cells) => cells.slice(1).some(Boolean))
    .reverse();
  const units = last?.map((cell) => (isMissing(cell) ? "" : (bracketedIn(cell)[0] ?? cell))) ?? [];
  const isRowOfUnits =
    names?.length === units.length && namesTime(names[0] ?? "") && /^(|utc|m?s)$/i.test(units[0] ?? "");
  return isRowOfUnits ? names.map((name, index) => (units[index] ? `${name} (${units[index]})` : name)) : last;
}

function eachRow({ file, text }: Source, delimiter: string, onRow: (row: Row) => void, lastLine?: number): void {
  try {
    parse(text, {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      ltrim: delimiter !== "\t",
      to_line: lastLine,
      on_record: (record: string[], { lines }) => {
        const cells = record.map((cell) => plainText(cell.normalize("NFKC").replace(/\p{Cf}/gu, "")));
        if (cells.some(Boolean) && !cells[0]?.startsWith("#")) onRow({ cells, line: lines });
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new FileError(
      { file, line: Number(error.lines) },
      `${plainText(error.message, 100)}. Correct the quotes at or before that line.`,
    );
  }
}

function isData({ cells }: Row): boolean {
  const filled = cells.filter(Boolean);
  const numeric = filled.filter((cell) => looksLikeTime(cell) || startsAsNumber(cell));
  // A row that begins with a time is data even if its load is not a number, which is then reported.
  return (numeric.length > 1 && filled.some(looksLikeTime)) || (filled.length > 1 && looksLikeTime(filled[0] ?? ""));
}

function isHeaderOrSummary(cells: readonly string[], header: readonly string[] | undefined): boolean {
  return cells.join() === header?.join() || SUMMARY.test(cells.find(Boolean) ?? "");
}

/**
 * The first column with a date; else the first numeric one whose header names a time; else the first that is not a row
 * index.
 */
function timeColumnOf(header: readonly string[], first: readonly string[]): number {
  const dated = first.findIndex(looksLikeDate);
  const named = first.findIndex((cell, index) => looksLikeTime(cell) && namesTime(header[index] ?? ""));
  const isIndex = header[0] === "" && first.filter(looksLikeTime).length > 2;
  const unnamed = first.findIndex((cell, index) => looksLikeTime(cell) && !(isIndex && index === 0));
  return [dated, named].find((index) => index >= 0) ?? unnamed;
}
