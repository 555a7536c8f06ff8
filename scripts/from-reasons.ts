// The files that follow from the table of reasons, so that a new reason needs only its row, rule, test and page.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { FINDING_REASONS, type FindingReason, QUIET_REASONS, type Reason, traitsOf } from "../src/api/reasons.ts";

/** MetricsAPIMissing has its rule and its test in files named metrics-api-missing. */
export function fileNameOf(reason: FindingReason): string {
  return reason.replace(/(?<=[a-z])[A-Z]|(?<=[A-Z])[A-Z](?=[a-z])/g, "-$&").toLowerCase();
}

export function runbookOf(reason: Reason): string {
  const isHealthy = QUIET_REASONS.some((quiet) => quiet === reason && traitsOf(quiet).state === "Healthy");
  return isHealthy ? `Healthy.md#${reason.toLowerCase()}` : `${reason}.md`;
}

export function rulesIndex(): string {
  const reasons = FINDING_REASONS.toSorted();
  const ruleOf = (reason: FindingReason): string =>
    fileNameOf(reason).replace(/-./g, ([, initial = ""]) => initial.toUpperCase());
  return [
    "// Generated from src/api/reasons.ts by `make generate`. Do not edit.",
    'import type { FindingReason } from "../../api/reasons.ts";',
    ...reasons.map((reason) => `import { ${ruleOf(reason)} } from "./${fileNameOf(reason)}.ts";`),
    'import type { Rule } from "./rule.ts";',
    "",
    "export const RULES: Readonly<Record<FindingReason, Rule>> = {",
    ...reasons.map((reason) => `  ${reason}: ${ruleOf(reason)},`),
    "};\n",
  ].join("\n");
}

export function runbookIndex(): string {
  const row = (reason: Reason, second: string, means: string): string =>
    `| [${reason}](${runbookOf(reason)}) | ${second} | ${means} |`;
  const tables: Readonly<Record<string, readonly string[]>> = {
    findings: [
      "| Reason | Severity | Means |\n|---|---|---|",
      ...FINDING_REASONS.map((reason) => {
        const { state, severity, waitsOutGrace, means } = traitsOf(reason);
        return row(reason, `${state ?? severity}${waitsOutGrace ? "†" : ""}`, means);
      }),
    ],
    others: [
      "| Reason | State | Means |\n|---|---|---|",
      ...QUIET_REASONS.map((reason) => row(reason, traitsOf(reason).state, traitsOf(reason).means)),
    ],
  };
  const input = readFileSync("docs/reasons/README.md", "utf8").replace(
    /(<!-- (\w+): .*? -->).*?(<!-- end -->)/gs,
    (_, start: string, name: string, end: string) => [start, tables[name]?.join("\n"), end].join("\n\n"),
  );
  return execFileSync("node_modules/.bin/prettier", ["--parser=markdown"], { input, encoding: "utf8" });
}
