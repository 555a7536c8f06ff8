import type { Command } from "commander";
import { checkWithReviews } from "../commands/check/check-cluster.ts";
import { writeExplanation } from "../report/explanation.ts";
import { displayOf, Page, writeContext, writeNotes } from "../report/terminal.ts";
import { addCommonOptions } from "./options.ts";
import { printError } from "./print.ts";
import { addSourceOptions, runCheck, type SourceOptions } from "./source-options.ts";

interface ExplainOptions extends SourceOptions {
  readonly allPods?: boolean;
}

const HELP = `
Examples:
  hpa-health explain web -n shop
  hpa-health explain web -f dump.yaml    from the output of kubectl get -o yaml`;

export function registerExplain(program: Command): void {
  const command = program
    .command("explain")
    .description("Show one HPA's verdict, evidence and fix, then its arithmetic, pod by pod.")
    .argument("<name>", "the HPA");
  addSourceOptions(command).option("--all-pods", "list every pod, however many are alike");
  addCommonOptions(command).addHelpText("after", HELP).action(explain);
}

async function explain(name: string, options: ExplainOptions): Promise<void> {
  const { context, results, notes, errors } = await runCheck(options, { name, withSamples: true }, checkWithReviews);
  const page = new Page(displayOf(process.stdout, process.env, 80));
  // Files may hold one name in several namespaces.
  for (const result of results) writeExplanation(page, result, options.allPods === true);
  writeContext(page, context);
  writeNotes(page, notes);
  process.stdout.write(page.toString());
  for (const { message } of errors) printError(message);
  if (errors.length > 0) process.exitCode = 2;
}
