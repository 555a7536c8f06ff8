// Markdown in which text from a cluster or a file stays text: it makes no link, mention, markup or table cell.
import type { Patch } from "../api/hpa-health.ts";
import { plainText } from "../common/plain-text.ts";
import type { Destination } from "../changes/destination.ts";
import { waysOf } from "./patch.ts";

export function escaped(text: string): string {
  return (
    plainText(text, Infinity)
      .replace(/[\\`*_[\]<>#|~&$]|:(?=\S)|(?<=www)\./gi, "\\$&")
      // GitHub finds mentions in the rendered text, where no backslash is left.
      .replaceAll("@", "@<!-- -->")
  );
}

export function table([header = [], ...rows]: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(header.map(escaped)), line(header.map(() => "---")), ...rows.map((row) => line(row.map(escaped)))].join(
    "\n",
  );
}

export function contextBlocks(context: string | undefined): string[] {
  return context === undefined ? [] : [`**Context:** ${escaped(context)}`];
}

function codeBlock(language: string, lines: readonly string[]): string {
  const code = lines.map((line) => line.replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, " ")).join("\n");
  const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function patchBlocks(patch: Patch, to: Destination): string[] {
  return waysOf(patch, to).flatMap(({ note, language, lines }) => [
    ...(note === undefined ? [] : [escaped(note)]),
    codeBlock(language, lines),
  ]);
}
