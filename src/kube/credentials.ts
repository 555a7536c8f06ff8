import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { messageOf } from "../common/errors.ts";
import { type Connection, type Issued, readAuthority, readNamedFile, unreadable, type User } from "./connection.ts";
import { ConfigError } from "./errors.ts";
import { runPlugin } from "./exec-plugin.ts";
import { Expiring } from "./expiring.ts";
import { validIdToken } from "./oidc.ts";
import { trustOf } from "./proxy.ts";

/** As in client-go. The kubelet replaces a projected token long before the old one expires. */
const REREAD_AFTER_MS = 60_000;

/**
 * All contexts of a user share one login: a second would prompt again, or reuse a refresh token that is already spent.
 */
const logins = new Map<string, Expiring<Issued>>();

export interface Authentication {
  readonly options: RequestOptions;
  readonly validUntil: number;
}

/** The TLS options and headers that authenticate a request, kept current as tokens and certificates rotate. */
export class Credentials {
  readonly #connection: Connection;
  readonly #login?: Expiring<Issued>;
  readonly #authentication = new Expiring(() => this.#read());
  #issued?: Promise<Issued>;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#login = loginOf(connection);
  }

  get(): Promise<Authentication> {
    return this.#authentication.get();
  }

  /** Makes the next `get` start afresh, unless a request that failed at the same time has already done so. */
  discard(rejected: Promise<Authentication>): void {
    if (this.#authentication.discard(rejected) && this.#issued) this.#login?.discard(this.#issued);
  }

  async #read(): Promise<Authentication> {
    const { cluster, user } = this.#connection;
    const trust = trustOf(
      new URL(cluster.server),
      readAuthority(cluster),
      cluster.tlsServerName,
      cluster.skipTLSVerify,
    );
    this.#issued = this.#login?.get();
    const issued = await this.#issued?.catch((error: unknown) => {
      if (error instanceof ConfigError) throw error;
      throw new ConfigError(
        `cannot get the credentials of user "${user.name}": ${messageOf(error)}; log in again or fix the kubeconfig`,
      );
    });
    const token = user.tokenFile === undefined ? user.token : readNamedFile("token file", user.tokenFile).trim();
    const { cert, key, auth, headers } = await optionsOf({ ...user, token: token ?? issued?.token });
    return {
      options: {
        ...trust,
        cert: issued?.cert ?? cert,
        key: issued?.key ?? key,
        auth,
        headers: Object.assign({}, user.impersonation, headers),
      },
      validUntil: Math.min(Date.now() + REREAD_AFTER_MS, issued?.validUntil ?? Infinity),
    };
  }
}

/** The client library is given only what is written in the kubeconfig, so that it runs no login of its own. */
async function optionsOf(user: User): Promise<RequestOptions> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "any", server: "", skipTLSVerify: false },
    { ...user, password: user.password ?? "", exec: undefined },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options).catch((error: NodeJS.ErrnoException) => {
    throw unreadable("client certificate or key", error);
  });
  return options;
}

/** As in kubectl, a plugin runs only for a user who has no credential of another kind. */
function loginOf({ cluster, user }: Connection): Expiring<Issued> | undefined {
  const { name, oidc, exec } = user;
  if (user.token ?? user.tokenFile) return undefined;
  if (oidc) return sharedLogin([oidc.file, name], () => validIdToken(oidc.file, name));
  if (!exec || (user.certData ?? user.certFile ?? user.username)) return undefined;
  // A plugin that is told the cluster may give a token that is good there alone.
  return sharedLogin([exec, exec.provideClusterInfo && cluster], () => runPlugin(exec, cluster));
}

function sharedLogin(identity: unknown, logIn: () => Promise<Issued>): Expiring<Issued> {
  const key = JSON.stringify(identity);
  const login = logins.get(key) ?? new Expiring(logIn);
  logins.set(key, login);
  return login;
}
