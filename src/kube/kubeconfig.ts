// The client library reads each cluster and user. Finding them is ours: its loader falls back to localhost:8080,
// fails on a name that two files share, and quotes the file, tokens included, in a syntax error.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { newClusters, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { type Fields, configFields, configList, readDocuments, configText, configTexts } from "./config-file.ts";
import type { KubeconfigCluster, Connection, ExecPlugin, OidcLogin, User } from "./connection.ts";
import { ConfigError } from "./errors.ts";
import { findKuberc } from "./kuberc.ts";

export interface ConnectionChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** Finds the cluster as kubectl does: the flag, then KUBECONFIG, then ~/.kube/config, then the pod's own account. */
export function loadConnection(choice: ConnectionChoice, env = process.env): Connection {
  const folder = join(env.HOME ?? homedir(), ".kube");
  const kuberc = findKuberc(env, folder);
  if (choice.kubeconfig) return fromFiles([choice.kubeconfig], choice.context, kuberc);
  const listed = env.KUBECONFIG?.split(delimiter).filter((path) => path !== "") ?? [];
  const candidates = listed.length > 0 ? listed : [join(folder, "config")];
  const present = candidates.filter((path) => existsSync(path));
  if (present.length > 0) return fromFiles(present, choice.context, kuberc);

  const isInPod = env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT;
  if (isInPod && listed.length === 0 && !choice.context) return inCluster();
  throw new ConfigError(`no kubeconfig at ${candidates.join(" or ")}; name one with --kubeconfig or KUBECONFIG`);
}

/** The pod's service account, from the process's environment and the files that the kubelet mounts under `root`. */
export function inCluster(root = ""): Connection {
  const config = new KubeConfig();
  config.loadFromCluster(root);
  const [cluster] = config.getClusters();
  const provider = configFields(config.getCurrentUser()?.authProvider);
  return {
    // The library takes ports 80, 8001 and 8080 for plain HTTP, and would send the token there.
    cluster: { ...cluster, server: cluster?.server.replace(/^http:/, "https:") ?? "" },
    user: { name: "service-account", tokenFile: configText(configFields(provider.config).tokenFile) },
    namespace: config.getContexts()[0]?.namespace?.trim() ?? "default",
  };
}

/** Reads the login from the file again, since kubectl may have changed it. */
export function readOidcLogin(file: string, userName: string): OidcLogin {
  return toOidc(findEntry([readKubeconfig(file)], "user", userName));
}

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

function fromFiles(
  paths: readonly string[],
  chosenContext: string | undefined,
  kuberc: string | undefined,
): Connection {
  const files = paths.map(readKubeconfig);
  const contextName = chosenContext ?? files.map(({ content }) => configText(content["current-context"])).find(Boolean);
  if (!contextName) {
    throw new ConfigError(`the kubeconfig ${paths.join(", ")} has no current context; choose one with --context`);
  }
  const context = findEntry(files, "context", contextName).fields;
  const userName = configText(context.user);
  const user = userName ? findEntry(files, "user", userName) : { name: "anonymous", fields: {}, file: "" };
  const cluster = toCluster(findEntry(files, "cluster", configText(context.cluster) ?? ""));
  return {
    context: contextName,
    cluster,
    user: cluster.server.startsWith("https:") ? toUser(user, kuberc) : withoutCredentials(user),
    namespace: configText(context.namespace) ?? "default",
  };
}

function readKubeconfig(path: string): File {
  return { path, content: readDocuments("kubeconfig", path)[0] ?? {} };
}

function findEntry(files: readonly File[], type: "context" | "cluster" | "user", name: string): Entry {
  for (const { path, content } of files) {
    const entry = configList(content[`${type}s`]).find((candidate) => configText(candidate.name) === name);
    if (entry) return { name, fields: configFields(entry[type]), file: path };
  }
  const paths = files.map(({ path }) => path).join(", ");
  throw new ConfigError(`the kubeconfig ${paths} has no ${type} "${name}"; see kubectl config get-${type}s`);
}

/** The library's reading of one entry. It is given the plain values, with an empty one left out as kubectl does. */
function parsed(type: "cluster" | "user", { name, fields, file }: Entry): KubeConfig {
  const plain = Object.entries(fields).map(([key, value]) => [key, value === true || configText(value)] as const);
  // The library would read a `token-file`, which kubectl does not know.
  const entry = { name: name || type, [type]: { ...Object.fromEntries(plain), "token-file": undefined } };
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: type === "cluster" ? newClusters([entry]) : [],
    users: type === "user" ? newUsers([entry]) : [],
    contexts: [],
    currentContext: "",
  });
  config.makePathsAbsolute(resolve(dirname(file)));
  return config;
}

function toCluster(entry: Entry): KubeconfigCluster {
  const { name, fields } = entry;
  const [cluster] = configText(fields.server) ? parsed("cluster", entry).getClusters() : [];
  const written = cluster?.server ?? "";
  const scheme = (cluster?.caData ?? cluster?.caFile ?? cluster?.skipTLSVerify) ? "https" : "http";
  // kubectl takes HOST:PORT too.
  const server = /^[\w.-]+(:\d+)?$/.test(written) ? `${scheme}://${written}` : written;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new ConfigError(`the kubeconfig's cluster "${name}" has no valid server; give it an https:// address`);
  }
  return {
    ...cluster,
    server,
    disableCompression: fields["disable-compression"] === true,
    pluginConfig: configList(fields.extensions).find((one) => one.name === "client.authentication.k8s.io/exec")
      ?.extension,
  };
}

function toUser(entry: Entry, kuberc: string | undefined): User {
  const { name, fields } = entry;
  const [user] = parsed("user", entry).getUsers();
  return {
    ...user,
    name,
    token: user?.token?.trim(),
    tokenFile: filePath(entry, "tokenFile"),
    impersonation: impersonationOf(entry),
    exec: fields.exec ? { ...toExec({ ...entry, fields: configFields(fields.exec) }), kuberc } : undefined,
    oidc: fields["auth-provider"] ? toOidc(entry) : undefined,
  };
}

/** Over plain HTTP kubectl sends no credential and runs no plugin. It still impersonates, as behind `kubectl proxy`. */
function withoutCredentials(entry: Entry): User {
  const isWithheld = Object.keys(entry.fields).length > 0;
  return { name: entry.name, impersonation: impersonationOf(entry), isWithheld };
}

function impersonationOf({ name, fields }: Entry): User["impersonation"] {
  const extras = Object.entries(configFields(fields["as-user-extra"]));
  const headers = [
    ["Impersonate-User", configTexts([fields.as])],
    ["Impersonate-Uid", configTexts([fields["as-uid"]])],
    ["Impersonate-Group", configTexts(fields["as-groups"])],
    ...extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, configTexts(values)] as const),
  ] as const;
  const given = headers.filter(([, values]) => values.length > 0);
  if (given.length > 0 && configText(fields.as) === undefined) {
    throw new ConfigError(`the kubeconfig's user "${name}" impersonates groups or a UID without a user; add "as"`);
  }
  return Object.fromEntries(given);
}

function toExec({ fields, file }: Entry): ExecPlugin {
  const command = configText(fields.command) ?? "";
  return {
    command: basename(command) === command ? command : resolve(dirname(file), command),
    args: Array.isArray(fields.args) ? fields.args.map(String) : [],
    env: Object.fromEntries(
      configList(fields.env).map(({ name, value }) => [configText(name) ?? "", configText(value) ?? ""]),
    ),
    apiVersion: configText(fields.apiVersion),
    interactiveMode: configText(fields.interactiveMode),
    provideClusterInfo: fields.provideClusterInfo === true,
    installHint: configText(fields.installHint),
  };
}

function toOidc(entry: Entry): OidcLogin {
  const provider = configFields(entry.fields["auth-provider"]);
  if (provider.name !== "oidc") {
    throw new ConfigError(
      `the kubeconfig's user "${entry.name}" has auth-provider "${configText(provider.name)}", which kubectl has removed too; use your cloud's exec plugin`,
    );
  }
  const fields = configFields(provider.config);
  return {
    idToken: configText(fields["id-token"]),
    refreshToken: configText(fields["refresh-token"]),
    issuer: configText(fields["idp-issuer-url"]),
    clientId: configText(fields["client-id"]),
    clientSecret: configText(fields["client-secret"]),
    caData: configText(fields["idp-certificate-authority-data"]),
    caFile: filePath({ ...entry, fields }, "idp-certificate-authority"),
    file: entry.file,
  };
}

function filePath({ fields, file }: Entry, key: string): string | undefined {
  const path = configText(fields[key]);
  return path && resolve(dirname(file), path);
}
