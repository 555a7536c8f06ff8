// What a report of `replay` or `tune` holds, whatever its format.
import type { Patch } from "../../api/hpa-health.ts";
import type { Destination } from "../../changes/destination.ts";
import type { Advice, AdvisedOption } from "../../commands/tuning/advice.ts";
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import type { Review } from "../../commands/tuning/review.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, formatShare } from "../../common/phrases.ts";
import type { Chart } from "../../tuning/chart.ts";
import { faultText } from "./columns.ts";
import { type Fleet, fleetOf } from "./fleet.ts";
import { adviceWords, optionWords, type OptionWords } from "./sentences/advice.ts";
import { present } from "./sentences/consequences.ts";
import { peakText, usageText } from "../figures.ts";
import { replayWords } from "./sentences/replay.ts";
import { overloadTable, replayTable, type Table, tuneTables } from "./tables.ts";

export interface TuningDocument {
  readonly title: string;
  /** Of the cluster that was read, if it was one. */
  readonly context?: string;
  /** Present unless the report is of one HPA. */
  readonly fleet?: Fleet;
  readonly sections: readonly Section[];
}

/** Its parts are in the order of reading. */
export interface Section {
  readonly destination: Destination;
  readonly title: string;
  /** It is at risk, or what is proposed would do harm. */
  readonly isAlarming: boolean;
  readonly warnings: readonly string[];
  /** What to change, and what that saves or costs. A statement of one option has that option's name. */
  readonly answer: readonly { readonly option?: string; readonly text: string }[];
  /** Whole sentences on what the pods requested, and on how well the replay fits. */
  readonly background: readonly string[];
  readonly chart?: Chart;
  readonly overloads?: Table;
  readonly tables: readonly Table[];
  /** They are alternatives. */
  readonly edits: readonly Edit[];
  readonly notes: readonly string[];
}

export interface Edit {
  readonly title: string;
  readonly text: readonly string[];
  /** They are applied in order. */
  readonly patches: readonly Patch[];
  readonly isHarmful?: boolean;
}

export function replayDocument(replayed: Replayed): TuningDocument {
  const { isHarmful, overloads, fit, proposed } = replayed;
  const words = replayWords(replayed);
  const title = `${isHarmful ? "not advised" : "proposed"}: ${proposed?.changes.join("; ") || "the same as today"}`;
  const section = {
    ...commonOf({ ...replayed, ...words }),
    isAlarming: overloads !== undefined,
    answer: words.summary.map((text) => ({ text })),
    background: fitText(fit),
    overloads: overloadTable(replayed),
    tables: [replayTable(replayed)],
    edits: proposed ? [{ title, text: orderText(proposed.patches), patches: proposed.patches, isHarmful }] : [],
  };
  return { title: `Replay of ${section.title}`, sections: [section] };
}

export function tuneDocument(review: Review): TuningDocument {
  const { items, groups } = review;
  const [only] = items;
  if (only && items.length === 1 && !groups) return { title: `Tuning of ${keyOf(only)}`, sections: [sectionOf(only)] };
  return { title: `Tuning of ${count(items.length, "HPA")}`, fleet: fleetOf(review), sections: items.map(sectionOf) };
}

function commonOf(result: Advice | Replayed): Pick<Section, "destination" | "title" | "warnings" | "chart" | "notes"> {
  const { destination, warnings, chart, notes } = result;
  const others = notes.filter((note) => !warnings.includes(note));
  return { destination, title: keyOf(result), warnings, chart, notes: others };
}

function sectionOf(advice: Advice): Section {
  const { obstacle, atRisk, recommended, review, usage } = advice;
  const { risk, harm, remarks, coarseness, notes } = adviceWords(advice);
  const options = distinctOptions(advice);
  const plain = (...texts: (string | false | undefined)[]): Section["answer"] =>
    present(...texts).map((text) => ({ text }));
  const choice = recommended ? `apply only one. We recommend ${recommended}` : "apply only one";
  return {
    ...commonOf({ ...advice, notes }),
    isAlarming: atRisk || harm !== undefined || faultText(advice) !== undefined,
    answer: [
      ...plain(risk, harm, obstacle && `We cannot tell what to set: ${obstacle.reason}.`),
      ...options.map(({ name, promise }) => ({ option: name, text: promise })),
      ...plain(options.length > 1 && `These options are alternatives: ${choice}.`, ...remarks, coarseness),
    ],
    background: [
      ...stateText(advice),
      ...usageText(usage?.requestedCores, usage?.usedCores),
      ...peakText(review?.peakFactor),
      ...fitText(review?.fit),
    ],
    tables: tuneTables(advice),
    edits: options.map(({ name, changes, basis, effect, notes: ofPatches, patches }) => ({
      title: `${name}: ${changes.join("; ")}`,
      text: [basis, effect, ...ofPatches, ...orderText(patches)],
      patches,
    })),
  };
}

/** One change may serve several goals. */
function distinctOptions(advice: Advice): (Omit<AdvisedOption, "basis"> & OptionWords & { readonly name: string })[] {
  return [...groupBy(advice.options, ({ changes }) => changes.join()).values()].flatMap((same) =>
    same
      .slice(0, 1)
      .map((first) => ({ ...first, ...optionWords(advice, first), name: same.map(({ goal }) => goal).join(" and ") })),
  );
}

function stateText(advice: Advice): string[] {
  const fault = faultText(advice);
  // A fault that stands in the way of tuning is the answer already.
  return fault && advice.obstacle?.cause !== advice.health.reason ? [fault] : [];
}

function orderText(patches: readonly Patch[]): string[] {
  return patches.length > 1 ? ["Apply both patches, in this order. The first is harmless alone."] : [];
}

function fitText(fit: Replayed["fit"]): string[] {
  return fit ? [`The replay differs from the recorded replicas by ${formatShare(fit.meanError)}.`] : [];
}
