// The commands of a page of the manual, and the output that it shows for them.
import assert from "node:assert/strict";

export interface Block {
  /** The heading that it stands under. */
  section: string;
  script: string;
  /** The block without a language that follows it. */
  sample?: string;
}

export function blocksOf(markdown: string): Block[] {
  const blocks: Block[] = [];
  let section = "";
  for (const [, heading, language, text] of markdown.matchAll(/^#+ (.*)$|^ *```(.*)\n([^]*?)^ *```$/gm)) {
    const last = blocks.at(-1);
    if (heading !== undefined) section = heading;
    else if (language === "sh") blocks.push({ section, script: text! });
    else {
      assert(language === "" && last && !last.sample, `this block is neither a command nor its output:\n${text}`);
      last.sample = text;
    }
  }
  return blocks;
}

/** Dates and ages differ from run to run, and with them the width of a column. */
const timeless = (text: string) =>
  text
    .replace(/\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?/g, "DATE")
    .replace(/(?<= for |  )(\d+[smh])+\b/g, "AGE")
    .split("\n")
    .map((line) => line.replace(/ +/g, " ").trim())
    .join("\n");

/** Every line of the sample must be in the output, in that order. Only a line `...` stands for lines that are left out. */
export function assertShows(output: string, sample: string) {
  const pattern = timeless(sample.trimEnd())
    .split("\n")
    .map((line) => (line === "..." ? "(.*\n)*" : `${line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}\n`));
  const matches = new RegExp(`^${pattern.join("")}$`).test(`${timeless(output.trimEnd())}\n`);
  assert(matches, `The guide shows:\n${sample}\nThe commands print:\n${output}`);
}
