import { type Command, InvalidArgumentError, Option } from "commander";
import type { Selector } from "../autoscaling/objects.ts";
import { fix, type FixRequest } from "../commands/fix/fix.ts";
import { UsageError } from "../common/errors.ts";
import type { RenderOptions } from "../manifests/programs.ts";
import { formatDiff, writeFixReport } from "../report/fix-report.ts";
import { displayOf, Page } from "../report/terminal.ts";
import { GOALS } from "../tuning/search/goals.ts";
import { addCommonOptions, type CommonOptions, parseLabelSelector, parseNamespace, settingsFrom } from "./options.ts";
import { addFileOptions, fileRequestOf } from "./source-options.ts";

interface FixOptions extends CommonOptions, RenderOptions {
  readonly exclude?: readonly string[];
  readonly selector?: Selector;
  readonly from?: string;
  readonly goal?: string;
  readonly namespace?: string;
  readonly write?: boolean;
  readonly filename?: readonly string[];
  readonly chart?: string;
  readonly release?: string;
  readonly values?: readonly string[];
}

const HELP = `
It prints a unified diff, and on standard error what became of each patch.

Exit code: 0 if every patch for these objects was placed; 1 if one could not
be; 2 if the call was wrong, or if something that may hold their objects
could not be rendered.

Examples:
  hpa-health fix -f manifests/
  hpa-health fix --from tune.json -f . -l team=shop --write
  hpa-health check -o json | hpa-health fix --from - --write -f overlays/prod
  hpa-health fix --from tune.json --goal cheaper \\
    --chart charts/web --release web --values prod.yaml -n shop`;

export function registerFix(program: Command): void {
  const command = program
    .command("fix")
    .description("Put patches where they belong in a repository: in manifests, a kustomization or a chart's values.")
    .option(
      "--from <report>",
      "the -o json of check, tune, headroom or kubectl get hpareview, or - (default: what check -f finds)",
    )
    .addOption(
      new Option("--goal <goal>", "which option of a tune report (default: the recommended one)").choices(GOALS),
    )
    .option("-n, --namespace <name>", "where the objects that name no namespace are deployed", parseNamespace)
    .option("-l, --selector <labels>", "only the HPAs that have these labels in the files", parseLabelSelector)
    .option("--write", "change the files")
    .addOption(
      new Option("-f, --filename <path...>", "files and folders, with all that they deploy").conflicts([
        "chart",
        "release",
        "values",
      ]),
    )
    .option("--chart <dir>", "the folder of a Helm chart, which is never changed")
    .option("--release <name>", "with --chart: the name of the release", parseRelease)
    .option("--values <file...>", "with --chart: its values files, in Helm's order; only the last is changed");
  addCommonOptions(addFileOptions(command), { diagnoses: false }).addHelpText("after", HELP).action(run);
}

async function run(options: FixOptions): Promise<void> {
  const { from: report, goal, namespace, selector, filename = [], write = false } = options;
  if (goal !== undefined && report === undefined) throw new UsageError("--goal needs --from, with a report of tune.");
  const result = await fix({
    files: fileRequestOf(filename, { ...options, namespace: namespace === undefined ? [] : [namespace] }),
    chart: chartOf(options),
    report,
    goal,
    selector,
    write,
    settings: settingsFrom(options),
  });
  const isSomeRefused = result.placements.some(({ outcome }) => outcome.state === "refused");
  process.exitCode = result.isIncomplete ? 2 : isSomeRefused ? 1 : 0;
  process.stdout.write(formatDiff(result, process.stdout.isTTY));
  const page = new Page(displayOf(process.stderr, process.env, Infinity));
  writeFixReport(page, result);
  process.stderr.write(page.toString());
}

function chartOf({ filename, chart, release, values }: FixOptions): FixRequest["chart"] {
  if (filename) return undefined;
  if (chart && release && values) return { chart, release, values };
  throw new UsageError("say where the objects come from: -f PATH, or all of --chart, --release and --values.");
}

function parseRelease(text: string): string {
  if (/^[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("A release's name has up to 53 lower-case letters, digits, hyphens and dots.");
}
