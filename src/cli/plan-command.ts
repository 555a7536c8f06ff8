import type { Command } from "commander";
import { checkCluster } from "../commands/check/check-cluster.ts";
import type { CheckResult } from "../commands/check/check.ts";
import { planExitCode, plan } from "../commands/plan/plan.ts";
import { checkWithQuotas } from "../commands/tuning/check-files.ts";
import { UsageError } from "../common/errors.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import { DOCUMENT_FORMATS } from "../report/blocks/render.ts";
import { planDocument } from "../report/plan/document.ts";
import { planGithub } from "../report/plan/github.ts";
import { planJson } from "../report/plan/json.ts";
import { flagForOne, inputFlagsOf, withClient } from "./history-request.ts";
import { addNamespaces, parseLabelSelector, settingsFrom, withoutKind } from "./options.ts";
import { printAside, printError } from "./print.ts";
import { printReport } from "./print-report.ts";
import { prometheusFrom } from "./prometheus-options.ts";
import { addFileOptions, fileRequestOf } from "./source-options.ts";
import { addPastOptions, priceOption, type TuningOptions } from "./tuning-options.ts";

const FORMATS = ["json", ...DOCUMENT_FORMATS, "github"] as const;

interface PlanOptions extends Omit<TuningOptions, "output"> {
  readonly filename: readonly string[];
  readonly base?: readonly string[];
  readonly output?: (typeof FORMATS)[number];
}

const HELP = `
Exit code: 1 if a change is Harmful; else 2 if a file or a history could not be
read, or the call was wrong; else 0.

Examples:
  hpa-health plan -f . --base ../main -o markdown   a pull request, as a comment
  hpa-health plan -f overlays/prod                  the files against the cluster
  hpa-health plan web -f new/ --base old/ --load cores.csv`;

export function registerPlan(program: Command): void {
  const command = program
    .command("plan")
    .description("Say what a change to the files would have done on the past. It only reads.")
    .argument("[name]", "one HPA, instead of all", withoutKind)
    .requiredOption("-f, --filename <path...>", "the files, folders or - (standard input) with the change")
    .option("--base <path...>", "the same before the change (default: the cluster)")
    .option(
      "-n, --namespace <name>",
      "only this namespace, which is also that of objects without one; may be repeated",
      addNamespaces,
    )
    .option("-l, --selector <labels>", "only the HPAs with these labels", parseLabelSelector)
    .addOption(priceOption());
  addPastOptions(addFileOptions(command), FORMATS).addHelpText("after", HELP).action(runPlan);
}

async function runPlan(name: string | undefined, options: PlanOptions): Promise<void> {
  const { filename, base, selector, price, output } = options;
  if ([...filename, ...(base ?? []), options.load].filter((path) => path === "-").length > 1)
    throw new UsageError("standard input can be read only once; give - to just one of -f, --base and --load");
  // Every autoscaler is read, since a renamed one has its name on one side only, and all of them share the quotas.
  const request = { settings: settingsFrom(options), withSamples: false };
  const read = (paths: readonly string[]): Promise<CheckResult> =>
    checkWithQuotas(fileRequestOf(paths, options), request);
  async function readCluster(namespaces: readonly string[]): Promise<CheckResult> {
    const connection = loadConnection(options);
    return { ...(await checkCluster(connection, namespaces, request, printAside)), context: connection.context };
  }

  const result = await withClient(options, async (api) =>
    plan(await read(filename), {
      name,
      selector,
      price,
      base: base ? await read(base) : readCluster,
      flags: inputFlagsOf(options),
      connect: () => prometheusFrom(options, api),
      flagForOne: flagForOne(options),
    }),
  );
  process.exitCode = planExitCode(result);
  if (output === "github") process.stdout.write(planGithub(result));
  else if (output !== "json") printReport(planDocument(result), output, 80);
  else {
    process.stdout.write(planJson(result));
    for (const { message } of result.errors) printError(message);
  }
}
