import type { Command } from "commander";
import { checkCluster } from "../commands/check/check-cluster.ts";
import { checkWithQuotas } from "../commands/tuning/check-files.ts";
import type { InputRequest } from "../commands/tuning/inputs.ts";
import { Publisher } from "../commands/tuning/publish.ts";
import { replayHpa } from "../commands/tuning/replay-hpa.ts";
import type { Review, Reviewed } from "../commands/tuning/review.ts";
import { hasFailed, tuneHpas } from "../commands/tuning/tune-hpas.ts";
import { UsageError } from "../common/errors.ts";
import { count } from "../common/phrases.ts";
import type { KubeClient } from "../kube/client.ts";
import { replayJson, reviewStatusOf, tuneJson } from "../report/tuning/json.ts";
import { replayReport } from "../report/tuning/replay-report.ts";
import { tuneReport } from "../report/tuning/tune-report.ts";
import { type Subject, subjectOf } from "../tuning/model/subject.ts";
import { flagForOne, inputRequestOf, withClient } from "./history-request.ts";
import { withoutKind } from "./options.ts";
import { printAside, printError } from "./print.ts";
import { printReport } from "./print-report.ts";
import { progressPrinter } from "./progress.ts";
import { fromSource } from "./source-options.ts";
import { addHistoryOptions, addReplayOptions, addTuneOptions, type TuningOptions } from "./tuning-options.ts";

/** Off a terminal, the report of one HPA is wrapped to this. */
const PROSE_WIDTH = 80;

const HELP = `
Examples:
  hpa-health replay web -n shop --target 60 --max 20
  hpa-health tune web -n shop -o html > web.html
  hpa-health tune -A --group-by team --price cpu=25,memory=3.4
  hpa-health tune -A --publish
  hpa-health tune worker -n shop --service-time 200ms --max-wait 2m
  hpa-health tune web -f manifests/ --load cores.csv`;

export function registerTuning(program: Command): void {
  const replay = program
    .command("replay")
    .description("Show what an HPA did, and what other settings would have done. It only reads.")
    .argument("<name>", "the HPA", withoutKind);
  addHistoryOptions(addReplayOptions(replay)).addHelpText("after", HELP).action(runReplay);

  const tune = program
    .command("tune")
    .description("Find what is at risk, what is wasted, and the settings that would have done better.")
    .argument("[name]", "one HPA, instead of all", withoutKind);
  addHistoryOptions(addTuneOptions(tune)).addHelpText("after", HELP).action(runTune);
}

function runReplay(name: string, options: TuningOptions): Promise<void> {
  return withSubjects(name, options, async ({ subjects: [subject, sameNamed], request, context }) => {
    if (!subject || sameNamed) throw new UsageError(`several HPAs are called "${name}"; narrow it with -n or -f`);
    const replayed = await replayHpa(subject, request, options);
    if (options.output === "json") process.stdout.write(replayJson(replayed, context));
    else printReport({ ...replayReport(replayed), context }, options.output, PROSE_WIDTH);
  });
}

function runTune(name: string | undefined, options: TuningOptions): Promise<void> {
  return withSubjects(name, options, async ({ subjects, request, context, api }) => {
    const ofOne = flagForOne(options);
    if (ofOne && subjects.length > 1)
      throw new UsageError(`${ofOne} is the load of one HPA; name it, and narrow it with -n or -f`);
    const { only, minFloor, groupBy, price } = options;
    const publisher = options.publish ? new Publisher(api(), printError) : undefined;
    const printProgress = progressPrinter();
    let done = 0;
    async function onReviewed(item: Reviewed, subject: Subject): Promise<void> {
      await publisher?.publish(subject, reviewStatusOf(item, subject.hpa.targetRef, api().clock.now()), item.obstacle);
      printProgress(`Tuned ${++done} of ${subjects.length} HPAs`);
    }
    const isNamed = name !== undefined;
    const review = await tuneHpas(subjects, {
      ...request,
      only,
      minFloor,
      groupBy,
      price,
      isNamed,
      onReviewed,
    }).finally(() => printProgress(""));
    printReview(review, context, options);
    if (publisher) printAside(`Published ${publisher.published} of ${count(subjects.length, "HpaReview")}.`);
    if (hasFailed(review) || publisher?.failures.size) process.exitCode = 2;
  });
}

function printReview(review: Review, context: string | undefined, { output, verbose }: TuningOptions): void {
  if (output === "json") return void process.stdout.write(tuneJson(review, context));
  // A page has room for everything, and its charts compare the options.
  const report = tuneReport(review, verbose || output === "html" ? "full" : "brief");
  // Off a terminal a fleet's table keeps its names whole.
  printReport({ ...report, context }, output, report.subpages ? Infinity : PROSE_WIDTH);
}

interface Session {
  readonly subjects: readonly Subject[];
  readonly request: InputRequest;
  readonly context?: string;
  /** The kubeconfig is read only once this is called. */
  readonly api: () => KubeClient;
}

async function withSubjects(
  name: string | undefined,
  options: TuningOptions,
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const { subjects, context } = await subjectsOf(name, options);
  await withClient(options, async (api) =>
    work({ subjects, context, api, request: await inputRequestOf(options, api) }),
  );
}

/** They are diagnosed as `check` would. Only what tuning needs of that is kept, and so no pod. */
async function subjectsOf(
  name: string | undefined,
  options: TuningOptions,
): Promise<{ subjects: Subject[]; context?: string }> {
  const { context, results, errors } = await fromSource(
    options,
    { name, selector: options.selector, withSamples: false },
    checkWithQuotas,
    checkCluster,
  );
  // A file that was skipped may hold an HPA that was asked for.
  if (errors[0] && (results.length === 0 || name === undefined)) throw new UsageError(errors[0].message);
  for (const { message } of errors) printAside(`Skipped: ${message}`);
  return { subjects: results.map((one) => subjectOf(one.snapshot, one.verdict, one.destination)), context };
}
