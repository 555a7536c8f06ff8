import { type Command, InvalidArgumentError, Option } from "commander";
import type { Hpa, Selector } from "../autoscaling/objects.ts";
import { isLabelKey, isLabelValue } from "../autoscaling/selector.ts";
import { hasSharedLoad, type Peaks } from "../commands/headroom/demand.ts";
import { type Fleet, fleetInCluster, fleetInFiles } from "../commands/headroom/fleet.ts";
import { headroomExitCode, headroomOf, type HeadroomRequest } from "../commands/headroom/headroom.ts";
import { readPeaks } from "../commands/headroom/peaks.ts";
import { UsageError } from "../common/errors.ts";
import { KubeClient } from "../kube/client.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import { DOCUMENT_FORMATS, type DocumentFormat } from "../report/blocks/render.ts";
import { headroomJson, headroomReport } from "../report/headroom.ts";
import type { Moment } from "../history/period.ts";
import { parseMoment } from "./moment.ts";
import { addCommonOptions, collect, durationOption, parseFactor, parseLabelSelector } from "./options.ts";
import { printAside, printError } from "./print.ts";
import { printReport } from "./print-report.ts";
import { addPrometheusOptions, prometheusFrom, type PrometheusOptions } from "./prometheus-options.ts";
import { addSourceOptions, fromSource, type SourceOptions } from "./source-options.ts";

interface HeadroomOptions extends SourceOptions, PrometheusOptions {
  readonly selector?: Selector;
  readonly factor: number;
  readonly within: number;
  readonly dryRun: boolean;
  readonly review: boolean;
  readonly lose?: HeadroomRequest["lose"];
  readonly since?: Moment;
  readonly fixedNodes?: boolean;
  readonly rate?: readonly string[];
  readonly output?: "json" | DocumentFormat;
}

const DEFAULT_WITHIN_MS = 10 * 60_000;

const HELP = `
Exit code: 1 if an HPA does not hold; else 2 if one is unknown or the call was
wrong; else 0.

Examples:
  hpa-health headroom -A --factor 3
  hpa-health headroom -A --lose topology.kubernetes.io/zone --fixed-nodes
  hpa-health headroom -n shop --factor 2 --since 7d
  hpa-health headroom -f manifests/ --factor 2`;

export function registerHeadroom(program: Command): void {
  const command = program
    .command("headroom")
    .description("Say which HPAs will not hold under more load, or with a zone lost. It stores nothing.")
    .argument("[name]", "one HPA, instead of all");
  addSourceOptions(command)
    .option("-A, --all-namespaces", "check every namespace")
    .option("-l, --selector <labels>", "only the HPAs with these labels", parseLabelSelector)
    .option("--factor <number>", "multiply the load of every HPA by this, all at the same time", parseFactor, 1)
    .addOption(
      new Option("--lose <label[=value]>", "the nodes with this label are unreachable; without a value, each in turn")
        .argParser(parseLoss)
        .conflicts("filename"),
    )
    .addOption(new Option("--fixed-nodes", "assume that no node will be added").conflicts("filename"))
    .addOption(durationOption("--within", "the time in which the pods must be Ready", DEFAULT_WITHIN_MS))
    .option("--no-dry-run", "only read: send no dry run of the next pod, or of the write to /scale")
    .option("--since <when>", "start from the peak since then, read from Prometheus", parseMoment)
    .option("--no-review", "start from the present load, and not from the peak in each HpaReview")
    .option("--rate <metric>", "this Object or External metric is a rate of incoming work, not a backlog", collect)
    .addOption(
      new Option("-o, --output <format>", "the format, instead of text").choices(["json", ...DOCUMENT_FORMATS]),
    );
  addCommonOptions(addPrometheusOptions(command)).addHelpText("after", HELP).action(run);
}

async function run(name: string | undefined, options: HeadroomOptions): Promise<void> {
  const { selector, factor, lose, since, fixedNodes = false, rate: rates, within: withinMs, dryRun, output } = options;
  if (options.prometheus !== undefined && !since)
    throw new UsageError("--prometheus is only read with --since, such as --since 7d");
  const asking = {
    dryRun,
    changesDemand: factor > 1 || lose !== undefined || since !== undefined,
    readsReviews: options.review && !since,
  };
  const fleet = await fromSource(options, { name, selector, withSamples: true }, fleetInFiles, (...args) =>
    fleetInCluster(...args, asking),
  );
  const headroom = headroomOf(
    fleet,
    { factor, lose, fixedNodes, rates, withinMs },
    since && (await peaksSince(since, fleet, options)),
  );
  process.exitCode = headroomExitCode(headroom);

  if (output !== "json") return printReport(headroomReport(headroom), output);
  for (const note of headroom.notes) printAside(`Note: ${note}`);
  process.stdout.write(headroomJson(headroom));
  for (const { message } of headroom.errors) printError(message);
}

async function peaksSince(since: Moment, { members }: Fleet, options: HeadroomOptions): Promise<Map<Hpa, Peaks>> {
  const hpas = members
    .filter(({ facts }) => hasSharedLoad(facts, { rates: options.rate }))
    .map(({ snapshot }) => snapshot.hpa);
  let client: KubeClient | undefined;
  try {
    const store = await prometheusFrom(options, () => (client ??= new KubeClient(loadConnection(options))));
    return await readPeaks(hpas, { ...store, period: { since }, syncPeriodMs: options.syncPeriod });
  } finally {
    client?.close();
  }
}

function parseLoss(text: string, earlier: unknown): HeadroomOptions["lose"] {
  if (earlier) throw new InvalidArgumentError("Give it once.");
  const [label = "", value, more] = text.split("=");
  if (isLabelKey(label) && isLabelValue(value ?? "") && more === undefined) return { label, value };
  throw new InvalidArgumentError("Give a label of nodes, such as topology.kubernetes.io/zone, with or without =VALUE.");
}
