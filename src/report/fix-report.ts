import { sep } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { FixResult } from "../commands/fix/fix.ts";
import { keyOf } from "../common/object-key.ts";
import { count, list, named } from "../common/phrases.ts";
import { writePatch } from "./patch.ts";
import { type Page, writeContext, writeNotes } from "./terminal.ts";

/** For `git apply`. On a terminal, nothing in it that a terminal acts on is left. */
export function formatDiff({ changed }: FixResult, isForTerminal: boolean): string {
  const diffs = changed.map(({ file, text, original, mark }) => {
    const name = file.replaceAll(sep, "/");
    const [from, before] = original ? [`a/${name}`, mark + original.text] : ["/dev/null", ""];
    const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
    return createTwoFilesPatch(from, `b/${name}`, before, mark + text, undefined, undefined, options);
  });
  return isForTerminal ? diffs.join("").replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, "") : diffs.join("");
}

export function writeFixReport(page: Page, result: FixResult): void {
  const { placements, quotas, context, notes } = result;
  for (const { proposal, outcome } of placements) {
    const title = `${keyOf(proposal)}: ${proposal.label}`;
    if (outcome.state === "placed") {
      const besides = outcome.sideEffects.length > 0 ? `. That also changes ${list(outcome.sideEffects)}.` : "";
      page.paragraph(0, `${title}, in ${list(outcome.files)}${besides}`, PLACED);
    }
    if (outcome.state === "already") page.paragraph(0, `${title}, which the files have already`, PLACED);
    if (outcome.state === "refused")
      page.paragraph(0, `${title}. ${outcome.why}`, { text: "Not placed", colour: "red" });
  }
  for (const { namespace, patch } of quotas) {
    page.paragraph(0, `${named(patch)} in ${namespace} is short, which is for its owner to decide.`, {
      text: "Quota     ",
      colour: "yellow",
    });
    writePatch(page, 2, patch, { namespace, context });
  }
  const elsewhere = placements.flatMap(({ proposal, outcome }) =>
    outcome.state === "elsewhere" ? keyOf(proposal) : [],
  );
  writeNotes(page, [
    ...(elsewhere.length > 0 ? [`Left out, since these files do not define their objects: ${list(elsewhere)}.`] : []),
    ...notes,
  ]);
  writeContext(page, context);
  page.paragraph(0, summaryOf(result));
}

const PLACED = { text: "Placed    ", colour: "green" } as const;

function summaryOf({ changed, isWritten, isIncomplete, placements }: FixResult): string {
  if (changed.length === 0 && isIncomplete)
    return "Cannot tell what to change, since not everything could be rendered.";
  if (changed.length === 0) return placements.length > 0 ? "No file changes." : "There is no patch to place.";
  const files = count(changed.length, "file");
  return isWritten
    ? `Changed ${files}.`
    : `${files} would change. Add --write to change ${changed.length > 1 ? "them" : "it"}.`;
}
