// The flags that say where the history is.
import { type Command, InvalidArgumentError } from "commander";
import type { KubeClient } from "../kube/client.ts";
import { connect } from "../history/connect.ts";
import { PrometheusServer } from "../history/prometheus-server.ts";
import type { Matchers } from "../history/promql.ts";
import { printAside } from "./print.ts";

export interface PrometheusOptions {
  readonly prometheus?: string;
  readonly prometheusHeaders?: string;
  readonly prometheusMatch?: Matchers;
}

export function addPrometheusOptions(command: Command): Command {
  return command
    .option("--prometheus <address>", "URL, or NAMESPACE/SERVICE:PORT (default: a well-known Service)")
    .option("--prometheus-headers <file>", "headers to send it, one on each line")
    .option("--prometheus-match <label=value>", "one cluster of a shared store; may be repeated", addMatcher);
}

export async function prometheusFrom(
  options: PrometheusOptions,
  api: () => KubeClient,
): Promise<{ server: PrometheusServer; match: Matchers }> {
  const connection = await connect(options.prometheus, options.prometheusHeaders, api);
  return { server: new PrometheusServer(connection, printAside), match: options.prometheusMatch ?? {} };
}

function addMatcher(text: string, earlier: Matchers = {}): Matchers {
  const [, label, , value = ""] = /^([a-zA-Z_]\w*)=("?)(.*)\2$/s.exec(text) ?? [];
  if (!label) throw new InvalidArgumentError("Give a label and its value, such as cluster=prod.");
  return { ...earlier, [label]: value };
}
