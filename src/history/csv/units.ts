// A unit in a load's header is read or refused, never dropped.
import type { Metric } from "../../autoscaling/objects.ts";
import { UsageError } from "../../common/errors.ts";
import { type CsvColumn, quoted } from "./column.ts";
import { bracketedIn, isQuery, withoutBrackets, wordsOf } from "./header.ts";

export interface Unit {
  readonly name: string;
  /** One of it, in milli-units. */
  readonly milli: number;
  /** Its spellings, as `wordsOf` gives them. */
  readonly written: RegExp;
}

const OWN_UNIT: Unit = { name: "the metric's unit", milli: 1000, written: /^$/ };
/** The first of each is what a number means where the header says nothing. */
const CPU_UNITS: readonly Unit[] = [
  { name: "cores", milli: 1000, written: /^(cores?|v?cpus?)$/ },
  { name: "millicores", milli: 1, written: /^(m|(m|milli ?)(cores?|cpus?))$/ },
  { name: "nanocores", milli: 1e-6, written: /^nano ?cores?$/ },
];
const MEMORY_UNITS: readonly Unit[] = [
  { name: "bytes", milli: 1000, written: /^(b|bytes?)$/ },
  ...["K", "M", "G", "T"].flatMap((prefix, index) => [
    { name: `${prefix}iB`, milli: 1000 * 1024 ** (index + 1), written: new RegExp(`^${prefix}ib?$`, "i") },
    { name: `${prefix}B`, milli: 1000 * 1000 ** (index + 1), written: new RegExp(`^${prefix}b$`, "i") },
  ]),
];
const PER_SECOND: Unit = {
  name: "units a second",
  milli: 1000,
  written: /^([rq]ps|([a-z]+ |1 )?(\/|per) (s|sec|second))$/,
};

/** Whatever stands in brackets is a unit. Outside them, these words are. */
const UNIT_WORDS = new RegExp(
  [
    String.raw`%|percent(age)?|utili[sz]ation`,
    String.raw`\b(milli|micro|nano|kilo|mega|giga) ?(core|cpu|byte|second)s?\b`,
    String.raw`\b(m?cores|mcpu|bytes|[kmgt](ib?|b)|[mk]|ms|millis?|pct|[rq]p[smh]|thousands|millions|x ?1000)\b`,
    String.raw`\bper \w+|\/ (\d* ?(s|sec|second|m|min|minute|h|hr|hour|day)s?|pod)\b`,
  ].join("|"),
  "g",
);

/** The header as `wordsOf` gives it, less its unit. */
export function nameIn(header: string): string {
  return wordsOf(wordsOf(withoutBrackets(header)).replace(UNIT_WORDS, ""));
}

export function unitOf({ header = "", label }: CsvColumn, { name }: Metric, file: string): Unit {
  const units = unitsOf(name);
  const [usual = OWN_UNIT] = units;
  if (isQuery(header)) return usual;
  const stated = [...bracketedIn(header).map(wordsOf), ...(wordsOf(withoutBrackets(header)).match(UNIT_WORDS) ?? [])];
  // A unit that is part of the metric's name, as in requests_per_minute, is the metric's own.
  const foreign = stated.filter((words) => words !== "" && !` ${wordsOf(name)} `.includes(` ${words} `));
  const known = foreign.map((words) => units.find(({ written }) => written.test(words)));
  const unread = foreign.find((_, index) => known[index] === undefined || known[index] !== known[0]);
  if (unread === undefined) return known[0] ?? usual;
  throw new UsageError(
    `${file} has the column ${label}, and ${quoted(unread)} is not a unit that ${quoted(name)} can be read in. Give the total over all pods in ${usual.name}, under the header ${quoted(name)}.`,
  );
}

function unitsOf(metric: string): readonly Unit[] {
  if (metric === "cpu") return CPU_UNITS;
  if (metric === "memory") return MEMORY_UNITS;
  return /\b(min|minute|hour|[rq]p[mh])\b/.test(wordsOf(metric)) ? [OWN_UNIT] : [OWN_UNIT, PER_SECOND];
}
