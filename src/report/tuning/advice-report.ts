// What `tune` shows of one HPA.
import type { Advice, AdvisedOption } from "../../commands/tuning/advice.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { listInOrder } from "../../common/phrases.ts";
import { type Block, callout, type Content, GAP, paragraph, patchBlocks, section } from "../blocks/block.ts";
import { peakText, usageText } from "../figures.ts";
import { fittingWay } from "../patch.ts";
import { faultText } from "./columns.ts";
import { fitText, orderText, paragraphs, warningBlocks } from "./parts.ts";
import { adviceWords, lastChangeText, optionWords, type OptionWords } from "./sentences/advice.ts";
import { sideEffectsText } from "./sentences/caveats.ts";
import { present } from "./sentences/consequences.ts";
import { tuneTables } from "./tables.ts";

/** A brief report has the recommended change and what it does. A full one has every option, and the evidence. */
export type Detail = "brief" | "full";

interface NamedOption extends Omit<AdvisedOption, "basis">, OptionWords {
  /** Its goals, since one change may serve several. */
  readonly name: string;
  readonly isRecommended: boolean;
  readonly sideEffects: readonly string[];
}

export function adviceContent(advice: Advice, detail: Detail): Content {
  const options = namedOptions(advice);
  return { title: keyOf(advice), ...(detail === "full" ? fullParts(advice, options) : briefParts(advice, options)) };
}

function briefParts(advice: Advice, options: readonly NamedOption[]): Omit<Content, "title"> {
  const { usage, review, destination } = advice;
  const recommended = options.filter(({ isRecommended }) => isRecommended);
  const isOptional = recommended.length === 0 && options.length > 0;
  const edits = recommended.map((option) =>
    section(titleOf(option), [
      ...paragraphs(option.effect, ...option.sideEffects, ...option.notes, orderText(option.patches)),
      ...option.patches.map((patch): Block => ({ kind: "code", ...fittingWay(patch, destination) })),
    ]),
  );
  const others = options.filter(({ isRecommended }) => !isRecommended).map(({ name }) => `the option ${name}`);
  const rest = [...(isOptional ? ["the patches"] : others), "the chart", "the scores", "the assumptions"];
  return {
    blocks: [
      isOptional
        ? answerOf(advice, options, "We recommend no change, so this is optional.")
        : answerOf(advice, recommended),
      ...paragraphs([...stateText(advice), ...usageText(usage?.requestedCores, usage?.usedCores)].join(" ")),
      ...paragraphs(lastChangeText(advice)),
      ...edits,
      GAP,
      ...paragraphs(review && `Add --verbose for ${listInOrder(rest)}.`),
    ],
  };
}

function fullParts(advice: Advice, options: readonly NamedOption[]): Omit<Content, "title"> {
  const { recommended, review, usage, chart, warnings, destination } = advice;
  const choice = `These options are alternatives: apply only one.${recommended ? ` We recommend ${recommended}.` : ""}`;
  const background = present(
    ...stateText(advice),
    ...usageText(usage?.requestedCores, usage?.usedCores),
    ...peakText(review?.peakFactor),
    fitText(review?.fit),
  );
  const edits = options.map((option) =>
    section(titleOf(option), [
      ...paragraphs(option.basis, option.effect, ...option.notes, orderText(option.patches)),
      ...option.patches.flatMap((patch) => patchBlocks(patch, destination)),
    ]),
  );
  return {
    blocks: [
      answerOf(advice, options, options.length > 1 ? choice : undefined),
      ...paragraphs(background.join(" ")),
      ...(chart ? [{ kind: "figure", chart } as const] : []),
      ...tuneTables(advice),
      ...edits,
    ],
    notes: adviceWords(advice).notes.filter((note) => !warnings.includes(note)),
  };
}

/** `choice` is a sentence on which of the options to take. */
function answerOf(advice: Advice, options: readonly NamedOption[], choice?: string): Block {
  const { obstacle, atRisk, warnings } = advice;
  const { risk, harm, remarks, coarseness } = adviceWords(advice);
  const statements = [
    ...warningBlocks(warnings),
    ...paragraphs(risk, harm, obstacle && `We cannot tell what to set: ${obstacle.reason}.`),
    ...options.map(({ name, promise }) => paragraph(promise, { text: `${name}:`, colour: "bold" })),
    ...paragraphs(choice, ...remarks, coarseness),
  ];
  return callout(statements, atRisk || harm !== undefined || faultText(advice) !== undefined);
}

function namedOptions(advice: Advice): NamedOption[] {
  return [...groupBy(advice.options, ({ changes }) => changes.join()).values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({
      ...first,
      ...optionWords(advice, first),
      name: same.map(({ goal }) => goal).join(" and "),
      isRecommended: same.some(({ goal }) => goal === advice.recommended),
      sideEffects: sideEffectsText(first),
    })),
  );
}

function titleOf({ name, changes }: NamedOption): string {
  return `${name}: ${changes.join("; ")}`;
}

function stateText(advice: Advice): string[] {
  const fault = faultText(advice);
  // A fault that stands in the way of tuning is the answer already.
  return fault && advice.obstacle?.cause !== advice.health.reason ? [fault] : [];
}
