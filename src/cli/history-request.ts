// From the flags of `replay`, `tune` and `plan` to the request for a history.
import type { InputFlags, InputRequest } from "../commands/tuning/inputs.ts";
import { KubeClient } from "../kube/client.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import { type CommonOptions, settingsFrom } from "./options.ts";
import { prometheusFrom } from "./prometheus-options.ts";
import type { TuningOptions } from "./tuning-options.ts";

type HistoryOptions = Omit<TuningOptions, "output">;

/** The kubeconfig is read only once `api` is called. */
export async function withClient<Result>(
  options: CommonOptions,
  work: (api: () => KubeClient) => Promise<Result>,
): Promise<Result> {
  let client: KubeClient | undefined;
  try {
    return await work(() => (client ??= new KubeClient(loadConnection(options))));
  } finally {
    client?.close();
  }
}

export async function inputRequestOf(options: HistoryOptions, api: () => KubeClient): Promise<InputRequest> {
  const flags = inputFlagsOf(options);
  return { ...flags, history: flags.history ?? (await prometheusFrom(options, api)) };
}

export function inputFlagsOf(options: HistoryOptions): InputFlags {
  return {
    settings: settingsFrom(options).controller,
    period: options,
    history: options.load === undefined ? undefined : { file: options.load },
    rates: options.rate,
    serviceMs: options.serviceTime,
    maxWaitMs: options.maxWait,
    partitions: options.partitions,
    arrivals: options.arrivals,
    startupMs: options.startup,
    sampleWindowMs: options.sampleWindow,
    ceilings: options.ceiling,
  };
}

/** The flag that gives the load of a single HPA, if one was given. */
export function flagForOne(options: HistoryOptions): string | undefined {
  const name = (["load", "arrivals"] as const).find((flag) => options[flag] !== undefined);
  return name && `--${name}`;
}
