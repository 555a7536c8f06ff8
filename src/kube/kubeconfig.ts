import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Cluster, User } from "@kubernetes/client-node";
import { parseDocument } from "yaml";
import { ConfigError } from "./errors.ts";

// The client library's own loader falls back to localhost:8080, ignores `tokenFile`, lets the last of several files
// win, and quotes the file, tokens included, in a syntax error. So only its authentication is used.

/** Holds credentials: never log it. */
export interface Connection {
  readonly cluster: Cluster;
  readonly user: User;
  readonly tokenFile?: string;
  /** The context's namespace, or the pod's own. */
  readonly namespace: string;
}

export interface ConnectionChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds the cluster as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the pod's own account. */
export function loadConnection(choice: ConnectionChoice, env = process.env): Connection {
  if (choice.kubeconfig) return fromFiles([choice.kubeconfig], choice.context);
  const listed = env.KUBECONFIG?.split(delimiter).filter((path) => path !== "") ?? [];
  const candidates = listed.length > 0 ? listed : [join(env.HOME ?? homedir(), ".kube", "config")];
  const present = candidates.filter((path) => existsSync(path));
  if (present.length > 0) return fromFiles(present, choice.context);

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (host && port && listed.length === 0 && !choice.context) return inCluster(host, port);
  throw new ConfigError(`no kubeconfig at ${candidates.join(" or ")}; name one with --kubeconfig or KUBECONFIG`);
}

export function readNamedFile(what: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "no such file" : code;
    throw new ConfigError(`cannot read the ${what} ${path} (${cause}); check the path and its permissions`);
  }
}

function inCluster(host: string, port: string): Connection {
  return {
    cluster: {
      name: "in-cluster",
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      caFile: `${SERVICE_ACCOUNT}/ca.crt`,
      skipTLSVerify: false,
    },
    user: { name: "service-account" },
    tokenFile: `${SERVICE_ACCOUNT}/token`,
    namespace: readNamedFile("service account's file", `${SERVICE_ACCOUNT}/namespace`).trim(),
  };
}

type Fields = Readonly<Record<string, unknown>>;

interface File {
  readonly path: string;
  readonly content: Fields;
}

/** A context, cluster or user, with the folder that its relative paths start from. */
interface Entry {
  readonly name: string;
  readonly fields: Fields;
  readonly folder: string;
}

function fromFiles(paths: readonly string[], chosenContext: string | undefined): Connection {
  const files = paths.map(readKubeconfig);
  const contextName = chosenContext ?? files.map(({ content }) => text(content["current-context"])).find(Boolean);
  if (!contextName) {
    throw new ConfigError(`the kubeconfig ${paths.join(", ")} has no current context; choose one with --context`);
  }
  const context = findEntry(files, "context", contextName).fields;
  const userName = text(context.user);
  const user = userName ? findEntry(files, "user", userName) : { name: "anonymous", fields: {}, folder: "" };
  return {
    cluster: toCluster(findEntry(files, "cluster", text(context.cluster) ?? "")),
    user: toUser(user),
    tokenFile: filePath(user, "tokenFile"),
    namespace: text(context.namespace) ?? "default",
  };
}

function readKubeconfig(path: string): File {
  const document = parseDocument(readNamedFile("kubeconfig", path), { uniqueKeys: false, merge: true });
  const [error] = document.errors;
  // Only the position is told, since the parser's message quotes the line.
  const position = error?.linePos ? ` at line ${error.linePos[0].line}` : "";
  const invalid = new ConfigError(`the kubeconfig ${path} is not valid YAML${position}; fix it or name another`);
  if (error) throw invalid;
  try {
    return { path, content: fieldsOf(document.toJS()) };
  } catch {
    throw invalid;
  }
}

function findEntry(files: readonly File[], type: "context" | "cluster" | "user", name: string): Entry {
  for (const { path, content } of files) {
    const entry = listOf(content[`${type}s`]).find((candidate) => text(candidate.name) === name);
    if (entry) return { name, fields: fieldsOf(entry[type]), folder: dirname(path) };
  }
  const paths = files.map(({ path }) => path).join(", ");
  throw new ConfigError(`the kubeconfig ${paths} has no ${type} "${name}"; see kubectl config get-${type}s`);
}

function toCluster(entry: Entry): Cluster {
  const { name, fields } = entry;
  const server = text(fields.server) ?? "";
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new ConfigError(`the kubeconfig's cluster "${name}" has no valid server; give it an https:// address`);
  }
  return {
    name,
    server,
    caData: text(fields["certificate-authority-data"]),
    caFile: filePath(entry, "certificate-authority"),
    // The library takes plain HTTP, as `kubectl proxy` serves it, only with this set.
    skipTLSVerify: fields["insecure-skip-tls-verify"] === true || server.startsWith("http:"),
    tlsServerName: text(fields["tls-server-name"]),
    proxyUrl: text(fields["proxy-url"]),
  };
}

function toUser(entry: Entry): User {
  const { name, fields } = entry;
  return {
    name,
    token: text(fields.token)?.trim(),
    certData: text(fields["client-certificate-data"]),
    certFile: filePath(entry, "client-certificate"),
    keyData: text(fields["client-key-data"]),
    keyFile: filePath(entry, "client-key"),
    username: text(fields.username),
    password: text(fields.password),
    impersonateUser: text(fields.as),
    authProvider: fields["auth-provider"],
    exec: fields.exec ? toExec(fieldsOf(fields.exec), entry.folder) : undefined,
  };
}

function toExec(exec: Fields, folder: string): Fields {
  const command = text(exec.command) ?? "";
  // Plugins learn from this variable which version of ExecCredential to print. The library does not set it.
  const info = { apiVersion: exec.apiVersion, kind: "ExecCredential", spec: { interactive: false } };
  return {
    command: basename(command) === command ? command : resolve(folder, command),
    args: exec.args ?? [],
    env: [...listOf(exec.env), { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) }],
  };
}

function filePath({ fields, folder }: Entry, key: string): string | undefined {
  const path = text(fields[key]);
  return path && resolve(folder, path);
}

function text(value: unknown): string | undefined {
  return (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;
}

function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}
