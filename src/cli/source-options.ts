// What `check` and `explain` share: the flags that choose the HPAs, and the check that they start.
import type { Command } from "commander";
import { plainText } from "../common/plain-text.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import type { CheckRequest, CheckResult } from "../sources/check.ts";
import { checkFiles } from "../sources/files/check-files.ts";
import { checkCluster } from "../sources/live/check-cluster.ts";
import { addNamespaces, type CommonOptions, settingsFrom } from "./options.ts";

export interface SourceOptions extends CommonOptions {
  readonly namespace?: readonly string[];
  readonly allNamespaces?: boolean;
  readonly filename?: readonly string[];
}

export function addSourceOptions(command: Command): Command {
  return command
    .option("-n, --namespace <name>", "namespace to check; may be repeated (default: the context's)", addNamespaces)
    .option("-f, --filename <path...>", "read files, folders or - (standard input), and no cluster");
}

export function runCheck(
  options: SourceOptions,
  { name, withSamples }: Omit<CheckRequest, "settings">,
): Promise<CheckResult> {
  // `kubectl get hpa -o name` prints names with their kind.
  const bareName = name?.replace(/^(hpa|horizontalpodautoscalers?(\.autoscaling)?)\//i, "");
  const request = { name: bareName, withSamples, settings: settingsFrom(options) };
  const { filename, allNamespaces, namespace: namespaces = [] } = options;
  if (filename) return checkFiles(filename, namespaces, request, printAside);
  const connection = loadConnection(options);
  return checkCluster(
    connection,
    allNamespaces ? [] : (options.namespace ?? [connection.namespace]),
    request,
    printAside,
  );
}

/** For what must stay out of the output that a program reads. */
export function printAside(text: string): void {
  process.stderr.write(`${plainText(text, Infinity)}\n`);
}
