// Which credential plugins may run, as kubectl 1.35 and later read it from the user's preferences.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { configList, readDocuments, configText } from "./config-file.ts";
import type { ExecPlugin } from "./connection.ts";
import { ConfigError } from "./errors.ts";

/** `folder` is ~/.kube. A file that KUBERC names has to exist. */
export function findKuberc(env: NodeJS.ProcessEnv, folder: string): string | undefined {
  if (env.KUBERC === "off" || env.KUBECTL_KUBERC?.toLowerCase() === "false") return undefined;
  return env.KUBERC || [join(folder, "kuberc")].find((path) => existsSync(path));
}

/** The program to start. A policy that cannot be understood allows nothing. */
export function allowedProgram({ command, kuberc }: ExecPlugin, searchPath = process.env.PATH ?? ""): string {
  if (kuberc === undefined) return command;
  const preferences = readDocuments("kuberc", kuberc).find(
    (document) => document.credentialPluginPolicy ?? document.credentialPluginAllowlist,
  );
  const policy = configText(preferences?.credentialPluginPolicy) ?? "AllowAll";
  const allowlist = configList(preferences?.credentialPluginAllowlist);
  if (policy === "AllowAll" && allowlist.length === 0) return command;

  const refuse = (cause: string): ConfigError =>
    new ConfigError(`the kuberc ${kuberc} does not allow the credential plugin ${command}: ${cause}`);
  if (policy === "DenyAll") throw refuse("its credentialPluginPolicy is DenyAll");
  if (policy === "AllowAll") throw refuse("its credentialPluginAllowlist needs credentialPluginPolicy: Allowlist");
  if (policy !== "Allowlist") throw refuse("its credentialPluginPolicy must be AllowAll, DenyAll or Allowlist");

  // The path that was checked is the one to start, since the kubeconfig can give the plugin another PATH.
  const program = pathOf(command, searchPath);
  // kubectl 1.35 calls the field `name`, and later ones `command`.
  const allowed = allowlist.flatMap((entry) => configText(entry.command) ?? configText(entry.name) ?? []);
  if (program === undefined) throw refuse("it is not on the PATH");
  if (allowed.some((entry) => pathOf(entry, searchPath) === program)) return program;
  throw refuse("add it to credentialPluginAllowlist if you trust it");
}

/** As in Go, links are not followed, and the current folder is not searched. */
function pathOf(command: string, searchPath: string): string | undefined {
  if (basename(command) !== command) return command;
  const names = process.platform === "win32" ? [command, `${command}.exe`] : [command];
  return searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
