import packageJson from "../../package.json" with { type: "json" };
import { type Command, Option } from "commander";
import { SEVERITIES } from "../api/reasons.ts";
import type { Selector } from "../autoscaling/objects.ts";
import { DOCUMENT_FORMATS, type DocumentFormat } from "../report/blocks/render.ts";
import { checkReport } from "../report/check-report.ts";
import { formatGithub } from "../report/github.ts";
import { formatList } from "../report/object-list.ts";
import { formatSarif, sarifNotes } from "../report/sarif.ts";
import { readBaseline, withBaseline } from "../commands/check/baseline.ts";
import { type CheckResult, withOnlyProblems } from "../commands/check/check.ts";
import { exitCodeOf, type Gate } from "../commands/check/gate.ts";
import { checkFleet } from "../commands/check/check-fleet.ts";
import { addCommonOptions, parseLabelSelector } from "./options.ts";
import { printAside, printError } from "./print.ts";
import { printReport } from "./print-report.ts";
import { addSourceOptions, runCheck, type SourceOptions } from "./source-options.ts";

/** The pages of docs/reasons, by reason. scripts/build.mjs puts them in. */
declare const RUNBOOKS: Readonly<Record<string, string>>;

/** The formats for programs. */
const FORMATS = {
  json: { format: (result) => formatList(result, "json") },
  yaml: { format: (result) => formatList(result, "yaml") },
  sarif: {
    format: (result, file) => formatSarif(result, { version: packageJson.version, runbooks: RUNBOOKS }, file),
    notes: sarifNotes,
  },
  github: { format: formatGithub, hasNotesAndErrors: true },
} as const satisfies Record<string, Format>;

interface Format {
  readonly format: (result: CheckResult, attributeTo?: string) => string;
  /** Notes about the output itself. */
  readonly notes?: (result: CheckResult, attributeTo?: string) => string[];
  /** Otherwise they go to standard error. */
  readonly hasNotesAndErrors?: boolean;
}

interface CheckOptions extends Omit<SourceOptions, "context">, Gate {
  readonly context?: readonly string[];
  readonly selector?: Selector;
  readonly onlyProblems?: boolean;
  readonly output?: keyof typeof FORMATS | DocumentFormat;
  readonly baseline?: string;
  readonly attributeTo?: string;
  readonly requireHpa?: boolean;
}

const HELP = `
Exit code: 1 if an HPA has a fault; else 2 if one could not be judged or the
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
    .option("-l, --selector <labels>", "only the HPAs with these labels", parseLabelSelector)
    .option("--only-problems", "leave out the HPAs that have nothing to report")
    .addOption(
      new Option("-o, --output <format>", "json and yaml are a List of HpaHealth objects").choices([
        ...Object.keys(FORMATS),
        ...DOCUMENT_FORMATS,
      ]),
    )
    .addOption(
      new Option("--fail-on <severity>", "the least severity that exits with 1").choices(SEVERITIES).default("warning"),
    )
    .option("--baseline <file>", "an earlier -o json; the findings in it are shown, but do not fail the check")
    .option("--attribute-to <file>", "with -o sarif or github: the file to point at for a result that has none")
    .option("--require-hpa", "exit with 2 where no autoscaler is found");
  addCommonOptions(command, { manyContexts: true }).addHelpText("after", HELP).action(check);
}

async function check(name: string | undefined, options: CheckOptions): Promise<void> {
  const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
  const contexts = [...new Set(options.context)];
  const checkIn = (context?: string): Promise<CheckResult> =>
    runCheck({ ...options, context }, { name, selector: options.selector, withSamples: false });
  const { context, results, notes, errors } = await (contexts.length > 1 && !options.filename
    ? checkFleet(contexts, checkIn)
    : checkIn(contexts[0]));
  const lacksHpa = options.requireHpa && results.length === 0;
  const result = {
    context,
    results: baseline ? withBaseline(results, baseline) : results,
    notes,
    errors: lacksHpa ? [...errors, { message: "no autoscaler was found, and --require-hpa asks for one" }] : errors,
  };
  process.exitCode = exitCodeOf(result, options);

  const { output, attributeTo, onlyProblems } = options;
  const shown = onlyProblems ? withOnlyProblems(result) : result;
  if (output === undefined || output === "markdown" || output === "html")
    return printReport(checkReport(shown), output);
  const { format, hasNotesAndErrors, notes: notesOn }: Format = FORMATS[output];
  const aside = hasNotesAndErrors ? [] : [...notes, ...(notesOn?.(result, attributeTo) ?? [])];
  for (const note of aside) printAside(`Note: ${note}`);
  process.stdout.write(format(shown, attributeTo));
  if (!hasNotesAndErrors) for (const { message } of result.errors) printError(message);
}
