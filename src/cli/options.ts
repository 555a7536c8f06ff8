import { type Command, InvalidArgumentError, Option } from "commander";
import { ADVICE_SETTINGS, type Setting } from "../autoscaling/annotations.ts";
import type { Selector } from "../autoscaling/objects.ts";
import { parseSelector } from "../autoscaling/selector.ts";
import { formatSpan } from "../common/duration.ts";
import { DEFAULT_SETTINGS, type Settings } from "../diagnosis/settings.ts";

/** The flags that every command takes. Durations are in milliseconds. */
export interface CommonOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly gracePeriod: number;
  readonly tolerance: number;
  readonly syncPeriod: number;
  readonly downscaleStabilization: number;
  readonly cpuInitializationPeriod: number;
  readonly initialReadinessDelay: number;
}

const CONTROLLER_GROUP = "Settings of the cluster's HPA controller, which no API reveals:";

export function addCommonOptions(command: Command, { diagnoses = true, manyContexts = false } = {}): Command {
  const { gracePeriodMs } = DEFAULT_SETTINGS;
  command
    .option("--kubeconfig <file>", "kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)")
    .addOption(
      manyContexts
        ? new Option("--context <name>", "kubeconfig context to check; may be repeated").argParser(collect)
        : new Option("--context <name>", "kubeconfig context to use"),
    );
  // Every command takes it, so that one list of flags serves them all.
  command.addOption(
    durationOption("--grace-period", "how long a fault that often heals may last", gracePeriodMs).hideHelp(!diagnoses),
  );
  return addControllerOptions(command);
}

/** Few clusters change these settings, so only --help-all lists them. */
function addControllerOptions(command: Command): Command {
  const { controller } = DEFAULT_SETTINGS;
  const options = [
    new Option("--tolerance <ratio>", "how far from its target a metric may be without scaling")
      .argParser(parseRatio)
      .default(controller.tolerance),
    durationOption("--sync-period", "time between two syncs of an HPA", controller.syncPeriodMs).argParser(parsePeriod),
    durationOption("--downscale-stabilization", "default scale-down window", controller.downscaleStabilizationMs),
    durationOption(
      "--cpu-initialization-period",
      "how long a new pod's CPU samples may be ignored",
      controller.cpuInitializationPeriodMs,
    ),
    durationOption(
      "--initial-readiness-delay",
      "how long a new pod's readiness counts as initial",
      controller.initialReadinessDelayMs,
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup(CONTROLLER_GROUP).hideHelp());
  return command.option("--help-all", "also list the HPA controller's settings").on("option:help-all", () => {
    for (const option of options) option.hideHelp(false);
    command.help();
  });
}

export function settingsFrom(options: CommonOptions): Settings {
  return {
    ...DEFAULT_SETTINGS,
    gracePeriodMs: options.gracePeriod,
    controller: {
      tolerance: options.tolerance,
      syncPeriodMs: options.syncPeriod,
      downscaleStabilizationMs: options.downscaleStabilization,
      cpuInitializationPeriodMs: options.cpuInitializationPeriod,
      initialReadinessDelayMs: options.initialReadinessDelay,
    },
  };
}

/** A flag whose value is a duration, in milliseconds once parsed. */
export function durationOption(flag: string, description: string, defaultMs: number): Option {
  return new Option(`${flag} <duration>`, description)
    .argParser(parseDurationFlag)
    .default(defaultMs, formatSpan(defaultMs));
}

/** Makes the parser of a flag. One that is also an annotation takes that one's `Setting`, so both are written alike. */
export function parserOf<Value>({ parse, expected }: Omit<Setting<Value>, "annotation">): (text: string) => Value {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

/** Makes the parser of a flag whose value is a decimal number. */
export function numberParser(isInRange: (value: number) => boolean, expected: string): (text: string) => number {
  const parse = (text: string): number | undefined =>
    /^(\d+(\.\d*)?|\.\d+)$/.test(text) && isInRange(Number(text)) ? Number(text) : undefined;
  return parserOf({ parse, expected });
}

export const parseDurationFlag = parserOf(ADVICE_SETTINGS.startupMs);
const parsePeriod = parserOf({
  parse: (text) => parseDurationFlag(text) || undefined,
  expected: "a duration above zero, such as 15s",
});
const parseRatio = numberParser(Number.isFinite, "a number such as 0.1, which is 10%");
export const parseFactor = numberParser(
  (factor) => factor > 0 && factor <= 1000,
  "a number above 0 and up to 1000, such as 3 or 1.5",
);

export function parseText(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return text;
}

/** For a flag that may be repeated. */
export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, parseText(text)];
}

/** For a flag that may be repeated, or given a list with commas. */
export function addNamespaces(text: string, earlier: readonly string[] = []): string[] {
  return [...new Set([...earlier, ...text.split(",").map(parseNamespace)])];
}

export function parseNamespace(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("A namespace's name has up to 63 lower-case letters, digits and hyphens.");
}

export function parseLabelSelector(text: string): Selector {
  const selector = parseSelector(text);
  if (typeof selector === "string")
    throw new InvalidArgumentError("Give a selector such as team=shop or 'tier in (a,b)'.");
  return selector;
}

/** `kubectl get hpa -o name` prints names with their kind. */
export function withoutKind(name: string): string {
  return name.replace(/^(hpa|horizontalpodautoscalers?(\.autoscaling)?)\//i, "");
}
