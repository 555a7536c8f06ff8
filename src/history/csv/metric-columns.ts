// Which column holds which metric's load.
import type { Metric } from "../../autoscaling/objects.ts";
import { UsageError } from "../../common/errors.ts";
import { list } from "../../common/phrases.ts";
import type { CsvColumn } from "./column.ts";
import { withoutBrackets, wordsOf } from "./header.ts";
import { isMissing, startsAsNumber } from "./numbers.ts";
import type { CsvTable } from "./table.ts";
import { nameIn } from "./units.ts";

/** Undefined for a metric that may do without a column, and has none. */
export function columnsOf(metrics: readonly Metric[], { file, others }: CsvTable): (CsvColumn | undefined)[] {
  const needed = metrics.filter((metric) => !isOptional(metric, metrics));
  const taken = ["cpu", "memory", ...metrics.flatMap((metric) => namesOf(metric, metrics))];
  // A column with an empty header is an index.
  const candidates = others.filter(({ header }) => header !== "");
  const called = (names: readonly string[]): CsvColumn[] => candidates.filter((column) => isCalled(column, names));
  const unnamed = candidates.filter((column) => !isCalled(column, taken));
  const numeric = unnamed.filter(({ sample }) => isMissing(sample) || startsAsNumber(sample));

  return metrics.map((metric) => {
    const names = namesOf(metric, metrics);
    const isOnly = needed.length === 1 && needed[0] === metric;
    const choices = isOnly ? [called(names), called(["load"]), numeric, unnamed] : [called(names)];
    const [column, rival] = choices.find(({ length }) => length > 0) ?? [];
    if (!rival && (column || !needed.includes(metric))) return column;
    const found = candidates.length > 0 ? `; it has ${list(candidates.map(({ label }) => label))}` : "";
    throw new UsageError(`${file} needs one column named "${names[0]}" with that metric's total${found}.`);
  });
}

/** An Object or External metric may be a queue, whose arrivals are the load. */
export function mayBeQueue({ type }: Metric): boolean {
  return type === "Object" || type === "External";
}

/** Memory does not follow the load, and a queue's workers use what its messages cost them. */
function isOptional({ type, name }: Metric, all: readonly Metric[]): boolean {
  if (type !== "Resource" && type !== "ContainerResource") return false;
  return all.some(mayBeQueue) || (name === "memory" && all.some((other) => other.name !== "memory"));
}

/** Two containers' metrics of one resource go by CONTAINER/NAME. */
function namesOf({ name, container }: Metric, all: readonly Metric[]): string[] {
  const isShared = all.filter((other) => other.name === name).length > 1;
  return container === undefined ? [name] : [...(isShared ? [] : [name]), `${container}/${name}`];
}

function isCalled({ header = "" }: CsvColumn, names: readonly string[]): boolean {
  const spellings = [wordsOf(withoutBrackets(header)), nameIn(header)];
  return names.some((name) => name.toLowerCase() === header.toLowerCase() || spellings.includes(wordsOf(name)));
}
