// A cluster and a user, as a kubeconfig or a pod's service account gives them. They hold credentials: never log them.

import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type * as library from "@kubernetes/client-node";
import { ConfigError } from "./errors.ts";

export interface Connection {
  /** Its name in the kubeconfig. A pod's own account has none. */
  readonly context?: string;
  readonly cluster: KubeconfigCluster;
  readonly user: User;
  /** The context's namespace, or the pod's own. */
  readonly namespace: string;
}

/** The certificates to trust, given in base64 or as a file. */
export type Authority = Pick<library.Cluster, "caData" | "caFile">;

/** The client library's type, plus the fields that it leaves out. */
export interface KubeconfigCluster extends Partial<library.Cluster> {
  readonly server: string;
  readonly disableCompression?: boolean;
  /** What the kubeconfig holds for credential plugins under this cluster. */
  readonly pluginConfig?: unknown;
}

/** The client library's type, plus the fields that it leaves out or handles differently from kubectl. */
export interface User extends Omit<library.User, "exec" | "authProvider" | "impersonateUser"> {
  readonly tokenFile?: string;
  /** The Impersonate-* headers. */
  readonly impersonation?: Readonly<Record<string, string | string[]>>;
  readonly exec?: ExecPlugin;
  readonly oidc?: OidcLogin;
  /** The user has credentials, which were left out since the server is plain HTTP. */
  readonly isWithheld?: boolean;
}

export interface ExecPlugin {
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly apiVersion?: string;
  readonly interactiveMode?: string;
  readonly provideClusterInfo?: boolean;
  readonly installHint?: string;
  /** The file of kubectl's preferences, which may forbid the plugin. */
  readonly kuberc?: string;
}

export interface OidcTokens {
  readonly idToken?: string;
  readonly refreshToken?: string;
}

export interface OidcLogin extends OidcTokens, Authority {
  readonly issuer?: string;
  readonly clientId?: string;
  readonly clientSecret?: string;
  /** The kubeconfig that holds the tokens. */
  readonly file: string;
}

/** What a plugin or an identity provider gives. */
export interface Issued {
  readonly token?: string;
  /** A client certificate and its key, as PEM. */
  readonly cert?: string;
  readonly key?: string;
  readonly validUntil: number;
}

export function readAuthority({ caData, caFile }: Authority): string | undefined {
  if (caData !== undefined) return Buffer.from(caData, "base64").toString();
  return caFile === undefined ? undefined : readNamedFile("certificate authority", caFile);
}

export function readNamedFile(what: string, path: string): string {
  try {
    return legacyHookDecode(readFileSync(path));
  } catch (error) {
    throw unreadable(what, error as NodeJS.ErrnoException, path);
  }
}

export function unreadable(what: string, error: NodeJS.ErrnoException, path = error.path): ConfigError {
  const cause = error.code === "ENOENT" ? "no such file" : error.code;
  return new ConfigError(
    `cannot read the ${what}${path ? ` ${path}` : ""} (${cause}); check the path and its permissions`,
  );
}
