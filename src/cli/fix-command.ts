import { type Command, InvalidArgumentError, Option } from "commander";
import { fix, type FixRequest } from "../commands/fix/fix.ts";
import { UsageError } from "../common/errors.ts";
import { formatDiff, writeFixReport } from "../report/fix-report.ts";
import { displayOf, Page } from "../report/terminal.ts";
import { GOALS } from "../tuning/search/goals.ts";
import { addCommonOptions, type CommonOptions, parseNamespace, settingsFrom } from "./options.ts";

interface FixOptions extends CommonOptions {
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
be; 2 if the call was wrong.

Examples:
  hpa-health fix -f manifests/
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
    .option("--write", "change the files")
    .addOption(
      new Option("-f, --filename <path...>", "files, folders and kustomizations").conflicts([
        "chart",
        "release",
        "values",
      ]),
    )
    .option("--chart <dir>", "the folder of a Helm chart, which is never changed")
    .option("--release <name>", "with --chart: the name of the release", parseRelease)
    .option("--values <file...>", "with --chart: its values files, in Helm's order; only the last is changed");
  addCommonOptions(command, { diagnoses: false }).addHelpText("after", HELP).action(run);
}

async function run(options: FixOptions): Promise<void> {
  const { from: report, goal, namespace, write = false } = options;
  if (goal !== undefined && report === undefined) throw new UsageError("--goal needs --from, with a report of tune.");
  const result = await fix({
    source: sourceOf(options),
    report,
    goal,
    namespace,
    write,
    settings: settingsFrom(options),
  });
  process.exitCode = result.placements.some(({ outcome }) => outcome.state === "refused") ? 1 : 0;
  process.stdout.write(formatDiff(result, process.stdout.isTTY));
  const page = new Page(displayOf(process.stderr, process.env, Infinity));
  writeFixReport(page, result);
  process.stderr.write(page.toString());
}

function sourceOf({ filename, chart, release, values }: FixOptions): FixRequest["source"] {
  if (filename) return { paths: filename };
  if (chart && release && values) return { chart, release, values };
  throw new UsageError("say where the objects come from: -f PATH, or all of --chart, --release and --values.");
}

function parseRelease(text: string): string {
  if (/^[a-z0-9]([a-z0-9.-]{0,51}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("A release's name has up to 53 lower-case letters, digits, hyphens and dots.");
}
