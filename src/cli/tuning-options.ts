// The flags of `replay` and `tune`, some of which `plan` takes too.
import { type Command, InvalidArgumentError, Option } from "commander";
import { ADVICE_SETTINGS, type Setting, TUNABLE_FIELDS } from "../autoscaling/annotations.ts";
import type { Selector } from "../autoscaling/objects.ts";
import type { ProposedSettings } from "../commands/tuning/proposal.ts";
import { parseMilli } from "../common/quantity.ts";
import type { TimeRange } from "../history/period.ts";
import { DOCUMENT_FORMATS, type DocumentFormat } from "../report/blocks/render.ts";
import type { Price } from "../tuning/model/saving.ts";
import type { TuneOptions } from "../tuning/search/constraints.ts";
import { parseMoment } from "./moment.ts";
import {
  addCommonOptions,
  collect,
  durationOption,
  parseDurationFlag,
  parseFactor,
  parseLabelSelector,
  parserOf,
  parseText,
} from "./options.ts";
import { addPrometheusOptions, type PrometheusOptions } from "./prometheus-options.ts";
import { addSourceOptions, type SourceOptions } from "./source-options.ts";

export interface TuningOptions extends SourceOptions, PrometheusOptions, TimeRange, ProposedSettings, TuneOptions {
  readonly selector?: Selector;
  readonly groupBy?: string;
  readonly price?: Price;
  readonly publish?: boolean;
  readonly verbose?: boolean;
  readonly load?: string;
  readonly rate?: readonly string[];
  readonly serviceTime?: number;
  readonly maxWait?: number;
  readonly arrivals?: string;
  readonly partitions?: number;
  readonly startup?: number;
  readonly sampleWindow: number;
  readonly ceiling?: readonly string[];
  readonly output?: "json" | DocumentFormat;
}

const { ceilings, maxCap, minFloor, only, serviceMs } = ADVICE_SETTINGS;
const [parseFloor, parseCount, parseSpan] = [parserOf(minFloor), parserOf(maxCap), parserOf(serviceMs)];
const addAmount = adderOf(ceilings);

export function addReplayOptions(command: Command): Command {
  return command
    .option("--min <count>", "minReplicas to try", parseFloor)
    .option("--max <count>", "maxReplicas to try", parseCount)
    .option("--target <value>", "target to try; with several metrics, METRIC=VALUE for each", addAmount)
    .option("--request <resource=quantity>", "request of the main container to try, such as cpu=250m", addRequests)
    .option("--patch <file>", "merge patch of the HPA to try, in YAML or JSON")
    .option("--factor <number>", "replay this many times the load", parseFactor);
}

export function addTuneOptions(command: Command): Command {
  return command
    .option("-A, --all-namespaces", "review every namespace: the risks first, then the savings")
    .option("-l, --selector <labels>", "only the HPAs with these labels", parseLabelSelector)
    .option("--group-by <label>", "add up and list the HPAs for each value of this label", parseText)
    .addOption(priceOption())
    .addOption(new Option("--publish", "write an HpaReview for each HPA").conflicts("filename"))
    .option("--verbose", "show every option with both forms of its patch, the chart, the scores and the notes")
    .option(
      "--only <fields>",
      `the settings that may change: some of ${TUNABLE_FIELDS.join(", ")}, or none`,
      adderOf(only),
    )
    .option(
      "--min-floor <count>",
      "how far minReplicas may be lowered (default: to 2, by rightsized only)",
      parseFloor,
    );
}

export function priceOption(): Option {
  return new Option("--price <prices>", "the monthly prices of a core and a GiB, such as cpu=25,memory=3.4").argParser(
    parsePrice,
  );
}

export function addHistoryOptions(command: Command): Command {
  return addPastOptions(addSourceOptions(command), ["json", ...DOCUMENT_FORMATS]);
}

/** The flags that say where the history is and what is known of the pods, followed by the common ones. */
export function addPastOptions(command: Command, formats: readonly string[]): Command {
  addPrometheusOptions(command)
    .addOption(
      new Option(
        "--load <file>",
        "read the history from a CSV of time,load; the load is the total over all pods",
      ).conflicts(["prometheus", "arrivals"]),
    )
    .option("--rate <metric>", "this Object or External metric is a rate of incoming work, not a backlog", collect)
    .option("--service-time <duration>", "the metric is a backlog, and a pod takes this long for a message", parseSpan)
    .option("--max-wait <duration>", "how long 95% of the messages may wait (default: as today)", parseSpan)
    .option(
      "--arrivals <promql>",
      "a query for the messages that arrive each second (default: estimated from the backlog)",
      parseText,
    )
    .option("--partitions <count>", "the partitions of a Kafka topic; pods beyond that number do no work", parseCount)
    .option(
      "--since <when>",
      "where the history starts: a duration or a time (default: 14d, or the whole CSV)",
      parseMoment,
    )
    .option("--until <when>", "where it ends: a duration or a time (default: now, or the CSV's end)", parseMoment)
    .option(
      "--startup <duration>",
      "the time from a pod's creation to Ready (default: measured, else 60s)",
      parseDurationFlag,
    )
    .addOption(durationOption("--sample-window", "the time from Ready until the HPA sees a pod's metrics", 15_000))
    .option("--ceiling <value>", "the load that a pod can handle, in the target's unit; or METRIC=VALUE", addAmount)
    .addOption(new Option("-o, --output <format>", "the format, instead of text").choices(formats));
  return addCommonOptions(command, { diagnoses: false });
}

function parsePrice(text: string): Price {
  const pairs = text.split(",").map((pair) => /^\s*(cpu|memory)=(\d{1,12}(?:\.\d+)?)\s*$/.exec(pair) ?? []);
  const [cpu, memory] = ["cpu", "memory"].map((name) => pairs.find(([, resource]) => resource === name)?.[2]);
  if (cpu && memory && pairs.length === 2) return { cpu: Number(cpu), memory: Number(memory) };
  throw new InvalidArgumentError("Give both prices, with a decimal point and no currency, such as cpu=25,memory=3.4.");
}

function addRequests(text: string, earlier: ProposedSettings["request"] = {}): ProposedSettings["request"] {
  const requests = text.split(",").map((one) => {
    const [, resource = "", quantity = ""] = /^(cpu|memory)=(.*)$/.exec(one.trim()) ?? [];
    const milli = Number(parseMilli(quantity));
    if (!(milli > 0 && milli < 2 ** 63))
      throw new InvalidArgumentError("Give cpu or memory with a quantity above zero, such as cpu=250m.");
    return [resource, milli] as const;
  });
  return { ...earlier, ...Object.fromEntries(requests) };
}

/** For a flag that may be repeated. */
function adderOf<Item>(setting: Setting<readonly Item[]>): (text: string, earlier?: readonly Item[]) => Item[] {
  return (text, earlier = []) => [...earlier, ...parserOf(setting)(text)];
}
