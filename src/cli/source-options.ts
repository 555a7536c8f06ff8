// What `check` and `explain` share: the flags that say where to look, and the look itself.
import { type Command, InvalidArgumentError } from "commander";
import { plainText } from "../common/plain-text.ts";
import { loadConnection } from "../kube/kubeconfig.ts";
import type { CheckRequest, CheckResult } from "../sources/check.ts";
import { checkFiles } from "../sources/files/check-files.ts";
import { checkCluster } from "../sources/live/check-cluster.ts";
import { type CommonOptions, settingsFrom } from "./options.ts";

export interface SourceOptions extends CommonOptions {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly filename?: readonly string[];
}

export function addSourceOptions(command: Command): Command {
  return command
    .option("-n, --namespace <name>", "namespace to look at (default: the context's)", parseNamespace)
    .option("-f, --filename <path...>", "read files, folders or - (standard input), and no cluster");
}

function parseNamespace(name: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) return name;
  throw new InvalidArgumentError("A namespace's name has lower-case letters, digits and hyphens.");
}

export function look(
  options: SourceOptions,
  { name, withSamples }: Omit<CheckRequest, "settings">,
): Promise<CheckResult> {
  // `kubectl get hpa -o name` prints names with their kind.
  const bareName = name?.replace(/^(hpa|horizontalpodautoscalers?(\.autoscaling)?)\//i, "");
  const request = { name: bareName, withSamples, settings: settingsFrom(options) };
  const { filename, allNamespaces, namespace } = options;
  if (filename) return checkFiles(filename, namespace, request, printAside);
  const connection = loadConnection(options);
  return checkCluster(connection, allNamespaces ? undefined : (namespace ?? connection.namespace), request, printAside);
}

/** For what must stay out of the output that a program reads. */
export function printAside(text: string): void {
  process.stderr.write(`${plainText(text, Infinity)}\n`);
}
