// A cluster and a user, as a kubeconfig or a pod's service account gives them. They hold credentials: never log them.

import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { ConfigError } from "./errors.ts";

export interface Connection {
  readonly cluster: Cluster;
  readonly user: User;
  /** The context's namespace, or the pod's own. */
  readonly namespace: string;
}

/** PEM text, given in base64 or as a file. */
export interface Pem {
  readonly data?: string;
  readonly file?: string;
}

export interface Cluster {
  readonly server: string;
  readonly ca?: Pem;
  readonly skipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly proxyUrl?: string;
  readonly disableCompression?: boolean;
  /** What the kubeconfig holds for credential plugins under this cluster. */
  readonly pluginConfig?: unknown;
}

export interface User {
  readonly name: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly cert?: Pem;
  readonly key?: Pem;
  readonly username?: string;
  readonly password?: string;
  /** The Impersonate-* headers. */
  readonly impersonation?: Readonly<Record<string, string | string[]>>;
  readonly exec?: ExecPlugin;
  readonly oidc?: OidcLogin;
}

export interface ExecPlugin {
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly apiVersion?: string;
  readonly interactiveMode?: string;
  readonly provideClusterInfo?: boolean;
  readonly installHint?: string;
}

export interface OidcLogin {
  readonly idToken?: string;
  readonly refreshToken?: string;
  readonly issuer?: string;
  readonly clientId?: string;
  readonly clientSecret?: string;
  readonly ca?: Pem;
  /** The kubeconfig that holds the tokens. */
  readonly file: string;
}

export function readPem(what: string, pem: Pem | undefined): string | undefined {
  if (pem?.data !== undefined) return Buffer.from(pem.data, "base64").toString();
  return pem?.file === undefined ? undefined : readNamedFile(what, pem.file);
}

export function readNamedFile(what: string, path: string): string {
  try {
    return legacyHookDecode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "no such file" : code;
    throw new ConfigError(`cannot read the ${what} ${path} (${cause}); check the path and its permissions`);
  }
}
