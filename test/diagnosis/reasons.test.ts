import { expect, it } from "vitest";
import { readdirSync, readFileSync } from "node:fs";
import { FINDING_REASONS, QUIET_REASONS } from "../../src/api/reasons.ts";
import { RULES } from "../../src/diagnosis/rules/index.ts";

const fileOf = (reason) =>
  reason
    .replace("API", "Api")
    .replace(/(?<!^)[A-Z]/g, "-$&")
    .toLowerCase();
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

it("has exactly one rule for each finding", () => {
  expect(Object.keys(RULES).sort()).toEqual(FINDING_REASONS.toSorted());
});

it.each(FINDING_REASONS)("%s has a rule file and a test file of its own", (reason) => {
  expect(read(`src/diagnosis/rules/${fileOf(reason)}.ts`)).toContain(": Rule<");
  expect(read(`test/diagnosis/rules/${fileOf(reason)}.test.ts`)).toContain("expect(");
});

const ALL_REASONS = [...FINDING_REASONS, ...QUIET_REASONS];

it.each(ALL_REASONS)("%s has a runbook, linked from the index", (reason) => {
  const headings = read(`docs/reasons/${reason}.md`).match(/^#+ .*/gm);
  expect(headings).toEqual([`# ${reason}`, "## Meaning", "## Impact", "## Confirm", "## Fix"]);
  expect(read("docs/reasons/README.md")).toContain(`(${reason}.md)`);
});

it("has no runbook without a reason", () => {
  const pages = readdirSync(new URL("../../docs/reasons", import.meta.url));
  expect(pages.sort()).toEqual(["README", ...ALL_REASONS].map((name) => `${name}.md`).sort());
});
