import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { fileNameOf, runbookOf } from "../../scripts/from-reasons.ts";
import { ALL_REASONS, FINDING_REASONS } from "../../src/api/reasons.ts";

const headingsOf = (page) => readFileSync(`docs/reasons/${page}`, "utf8").match(/^#+ .*/gm);
const HEALTHY = ALL_REASONS.filter((reason) => runbookOf(reason).startsWith("Healthy.md"));

it("has a file of tests for each rule", () => {
  const expected = FINDING_REASONS.map((reason) => `${fileNameOf(reason)}.test.ts`);
  expect(readdirSync("test/diagnosis/rules").sort()).toEqual(expected.sort());
});

it.each(ALL_REASONS.filter((reason) => !HEALTHY.includes(reason)))("%s has a runbook", (reason) => {
  expect(headingsOf(`${reason}.md`)).toEqual([`# ${reason}`, "## Meaning", "## Impact", "## Confirm", "## Fix"]);
});

it("has a section for each Healthy reason on their shared page", () => {
  expect(headingsOf("Healthy.md").sort()).toEqual(["# Healthy", ...HEALTHY.map((reason) => `## ${reason}`)].sort());
});

it("has no runbook without a reason", () => {
  const expected = ["README", "Healthy", ...ALL_REASONS.filter((reason) => !HEALTHY.includes(reason))].map(
    (name) => `${name}.md`,
  );
  expect(readdirSync("docs/reasons").sort()).toEqual(expected.sort());
});
