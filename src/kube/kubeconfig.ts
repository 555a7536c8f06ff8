// The client library's own loader falls back to localhost:8080, ignores `tokenFile`, lets the last of several files
// win, and quotes the file, tokens included, in a syntax error.
import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { loadAll, YAMLException } from "js-yaml";
import { KUBERNETES_SCHEMA } from "../common/yaml-schema.ts";
import {
  type Cluster,
  type Connection,
  type ExecPlugin,
  type OidcLogin,
  type Pem,
  readNamedFile,
  type User,
} from "./connection.ts";
import { ConfigError } from "./errors.ts";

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

function inCluster(host: string, port: string): Connection {
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      ca: { file: `${SERVICE_ACCOUNT}/ca.crt` },
    },
    user: { name: "service-account", tokenFile: `${SERVICE_ACCOUNT}/token` },
    namespace: readNamedFile("service account's file", `${SERVICE_ACCOUNT}/namespace`).trim(),
  };
}

type Fields = Readonly<Record<string, unknown>>;

interface File {
  readonly path: string;
  readonly content: Fields;
}

/** A context, cluster or user, with the file that its relative paths start from. */
interface Entry {
  readonly name: string;
  readonly fields: Fields;
  readonly file: string;
}

function fromFiles(paths: readonly string[], chosenContext: string | undefined): Connection {
  const files = paths.map(readKubeconfig);
  const contextName = chosenContext ?? files.map(({ content }) => text(content["current-context"])).find(Boolean);
  if (!contextName) {
    throw new ConfigError(`the kubeconfig ${paths.join(", ")} has no current context; choose one with --context`);
  }
  const context = findEntry(files, "context", contextName).fields;
  const userName = text(context.user);
  const user = userName ? findEntry(files, "user", userName) : { name: "anonymous", fields: {}, file: "" };
  return {
    cluster: toCluster(findEntry(files, "cluster", text(context.cluster) ?? "")),
    user: toUser(user),
    namespace: text(context.namespace) ?? "default",
  };
}

function readKubeconfig(path: string): File {
  const written = readNamedFile("kubeconfig", path);
  try {
    return { path, content: fieldsOf(loadAll(written, null, { schema: KUBERNETES_SCHEMA, json: true }).find(Boolean)) };
  } catch (error) {
    // Only the position is told, since the parser's message quotes the line.
    const position = error instanceof YAMLException ? ` at line ${error.mark.line + 1}` : "";
    throw new ConfigError(`the kubeconfig ${path} is not valid YAML${position}; fix it or name another`);
  }
}

function findEntry(files: readonly File[], type: "context" | "cluster" | "user", name: string): Entry {
  for (const { path, content } of files) {
    const entry = listOf(content[`${type}s`]).find((candidate) => text(candidate.name) === name);
    if (entry) return { name, fields: fieldsOf(entry[type]), file: path };
  }
  const paths = files.map(({ path }) => path).join(", ");
  throw new ConfigError(`the kubeconfig ${paths} has no ${type} "${name}"; see kubectl config get-${type}s`);
}

function toCluster(entry: Entry): Cluster {
  const { name, fields } = entry;
  const written = text(fields.server) ?? "";
  const ca = pemOf(entry, "certificate-authority");
  const skipTlsVerify = fields["insecure-skip-tls-verify"] === true;
  // kubectl takes HOST:PORT too.
  const server = /^[\w.-]+(:\d+)?$/.test(written) ? `${ca || skipTlsVerify ? "https" : "http"}://${written}` : written;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new ConfigError(`the kubeconfig's cluster "${name}" has no valid server; give it an https:// address`);
  }
  return {
    server,
    ca,
    skipTlsVerify,
    tlsServerName: text(fields["tls-server-name"]),
    proxyUrl: text(fields["proxy-url"]),
    disableCompression: fields["disable-compression"] === true,
    pluginConfig: listOf(fields.extensions).find((one) => one.name === "client.authentication.k8s.io/exec")?.extension,
  };
}

function toUser(entry: Entry): User {
  const { name, fields } = entry;
  return {
    name,
    token: text(fields.token)?.trim(),
    tokenFile: filePath(entry, "tokenFile"),
    cert: pemOf(entry, "client-certificate"),
    key: pemOf(entry, "client-key"),
    username: text(fields.username),
    password: text(fields.password),
    impersonation: impersonationOf(entry),
    exec: fields.exec ? toExec({ ...entry, fields: fieldsOf(fields.exec) }) : undefined,
    oidc: fields["auth-provider"] ? toOidc(entry) : undefined,
  };
}

function impersonationOf({ name, fields }: Entry): User["impersonation"] {
  const extras = Object.entries(fieldsOf(fields["as-user-extra"]));
  const headers = [
    ["Impersonate-User", textsOf([fields.as])],
    ["Impersonate-Uid", textsOf([fields["as-uid"]])],
    ["Impersonate-Group", textsOf(fields["as-groups"])],
    ...extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, textsOf(values)] as const),
  ] as const;
  const given = headers.filter(([, values]) => values.length > 0);
  if (given.length > 0 && text(fields.as) === undefined) {
    throw new ConfigError(`the kubeconfig's user "${name}" impersonates groups or a UID without a user; add "as"`);
  }
  return Object.fromEntries(given);
}

function toExec({ fields, file }: Entry): ExecPlugin {
  const command = text(fields.command) ?? "";
  return {
    command: basename(command) === command ? command : resolve(dirname(file), command),
    args: Array.isArray(fields.args) ? fields.args.map(String) : [],
    env: Object.fromEntries(listOf(fields.env).map(({ name, value }) => [text(name) ?? "", text(value) ?? ""])),
    apiVersion: text(fields.apiVersion),
    interactiveMode: text(fields.interactiveMode),
    provideClusterInfo: fields.provideClusterInfo === true,
    installHint: text(fields.installHint),
  };
}

function toOidc(entry: Entry): OidcLogin {
  const provider = fieldsOf(entry.fields["auth-provider"]);
  if (provider.name !== "oidc") {
    throw new ConfigError(
      `the kubeconfig's user "${entry.name}" has auth-provider "${text(provider.name)}", which kubectl has removed too; use your cloud's exec plugin`,
    );
  }
  const fields = fieldsOf(provider.config);
  return {
    idToken: text(fields["id-token"]),
    refreshToken: text(fields["refresh-token"]),
    issuer: text(fields["idp-issuer-url"]),
    clientId: text(fields["client-id"]),
    clientSecret: text(fields["client-secret"]),
    ca: pemOf({ ...entry, fields }, "idp-certificate-authority"),
    file: entry.file,
  };
}

function pemOf(entry: Entry, key: string): Pem | undefined {
  const pem = { data: text(entry.fields[`${key}-data`]), file: filePath(entry, key) };
  return (pem.data ?? pem.file) ? pem : undefined;
}

function filePath({ fields, file }: Entry, key: string): string | undefined {
  const path = text(fields[key]);
  return path && resolve(dirname(file), path);
}

function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => text(item) ?? []) : [];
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
