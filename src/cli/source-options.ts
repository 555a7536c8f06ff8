// What the commands that diagnose share: the flags that choose the HPAs, and the check that they start.
import { resolve } from "node:path";
import type { Command } from "commander";
import { loadConnection } from "../kube/kubeconfig.ts";
import type { CheckRequest, CheckResult } from "../commands/check/check.ts";
import { checkFiles } from "../commands/check/check-files.ts";
import { checkCluster } from "../commands/check/check-cluster.ts";
import { withSharedShortages } from "../commands/check/shared-shortages.ts";
import type { FileRequest } from "../manifests/repository.ts";
import type { RenderOptions } from "../manifests/programs.ts";
import { addNamespaces, collect, type CommonOptions, settingsFrom, withoutKind } from "./options.ts";
import { printAside } from "./print.ts";

export interface SourceOptions extends CommonOptions, RenderOptions {
  readonly namespace?: readonly string[];
  readonly allNamespaces?: boolean;
  readonly filename?: readonly string[];
  readonly exclude?: readonly string[];
}

export function addSourceOptions(command: Command): Command {
  return addFileOptions(
    command
      .option("-n, --namespace <name>", "namespace to check; may be repeated (default: the context's)", addNamespaces)
      .option("-f, --filename <path...>", "read files, folders or - (standard input), and no cluster"),
  );
}

/** The flags that say how the paths of -f are read. */
export function addFileOptions(command: Command): Command {
  return command
    .option("--exclude <glob>", "with -f: paths to skip; may be repeated", collect)
    .option("--pull", "with -f: let helm and kustomize fetch the charts and bases that the files name")
    .option("--api-versions <versions>", "with -f: API versions that charts may count on; may be repeated", collect)
    .option("--kube-version <version>", "with -f: the Kubernetes version to render charts for");
}

export function fileRequestOf(
  paths: readonly string[],
  options: Pick<SourceOptions, "exclude" | "namespace" | keyof RenderOptions>,
): FileRequest {
  const { exclude: excluded = [], namespace: namespaces = [], pull, apiVersions, kubeVersion } = options;
  return { paths, excluded, namespaces, pull, apiVersions, kubeVersion, onProgress: printAside };
}

export async function runCheck(
  options: SourceOptions,
  request: Omit<CheckRequest, "settings">,
  inCluster = checkCluster,
): Promise<CheckResult> {
  return withSharedShortages(await fromSource(options, request, checkFiles, inCluster));
}

/** Runs one of the two, as the flags say. The result has the context of the cluster that was read. */
export async function fromSource<Result>(
  options: SourceOptions,
  { name, ...rest }: Omit<CheckRequest, "settings">,
  inFiles: (...args: Parameters<typeof checkFiles>) => Promise<Result>,
  inCluster: (...args: Parameters<typeof checkCluster>) => Promise<Result>,
): Promise<Result & { readonly context?: string }> {
  const { filename, allNamespaces } = options;
  const requestFor = (context: string | undefined): CheckRequest => ({
    name: name && withoutKind(name),
    ...rest,
    settings: settingsFrom(options),
    // A printed line may be run from another folder, or after the current context has been switched.
    kubectl: { context, kubeconfig: options.kubeconfig && resolve(options.kubeconfig) },
  });
  if (filename) {
    const files = fileRequestOf(filename, options);
    return { ...(await inFiles(files, requestFor(options.context))), context: undefined };
  }
  const connection = loadConnection(options);
  const { context } = connection;
  const scope = allNamespaces ? [] : (options.namespace ?? [connection.namespace]);
  return { ...(await inCluster(connection, scope, requestFor(context), printAside)), context };
}
