import { type Command, Option } from "commander";
import { writeCheckReport } from "../report/check-report.ts";
import { formatList, LIST_FORMATS, type ListFormat } from "../report/object-list.ts";
import { displayOf, Page } from "../report/terminal.ts";
import type { HpaResult } from "../sources/check.ts";
import { addCommonOptions } from "./options.ts";
import { addSourceOptions, printAside, runCheck, type SourceOptions } from "./source-options.ts";

interface CheckOptions extends SourceOptions {
  readonly output?: ListFormat;
}

const HELP = `
Exit code: 1 if an HPA is Degraded or Failing; else 2 if one is Unknown or the
call was wrong; else 0.

Examples:
  hpa-health check                  the HPAs of the context's namespace
  hpa-health check -A -o json       every HPA, as a List of HpaHealth objects
  hpa-health check -f manifests/    files, with no cluster
  helm template ./chart | hpa-health check -f -`;

export function registerCheck(program: Command): void {
  const command = program
    .command("check")
    .description("Diagnose HPAs once, in a cluster or in files. It only reads.")
    .argument("[name]", "one HPA, instead of all");
  addSourceOptions(command)
    .option("-A, --all-namespaces", "check every namespace")
    .addOption(new Option("-o, --output <format>", "print a List of HpaHealth objects").choices(LIST_FORMATS));
  addCommonOptions(command).addHelpText("after", HELP).action(check);
}

async function check(name: string | undefined, options: CheckOptions): Promise<void> {
  const result = await runCheck(options, { name, withSamples: false });
  process.exitCode = exitCodeOf(result.results);
  if (options.output) {
    for (const note of result.notes) printAside(`Note: ${note}`);
    process.stdout.write(formatList(result.results, options.output));
    return;
  }
  // Off a terminal each statement stays on one line, for grep.
  const page = new Page(displayOf(process.stdout, process.env, Infinity));
  writeCheckReport(page, result);
  process.stdout.write(page.toString());
}

function exitCodeOf(results: readonly HpaResult[]): number {
  const states = new Set(results.map(({ verdict }) => verdict.status.state));
  if (states.has("Failing") || states.has("Degraded")) return 1;
  return states.has("Unknown") ? 2 : 0;
}
