import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { ConfigError } from "./errors.ts";
import { type Connection, readNamedFile } from "./kubeconfig.ts";

/** As in client-go. The kubelet replaces a projected token long before the old one expires. */
const REREAD_AFTER_MS = 60_000;

/** The TLS options and headers that authenticate a request, kept current as tokens and certificates rotate. */
export class Credentials {
  readonly #connection: Connection;
  #config: KubeConfig;
  #current?: { readonly options: Promise<RequestOptions>; readonly readAt: number };

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#config = configFor(connection);
  }

  get(): Promise<RequestOptions> {
    if (!this.#current || performance.now() - this.#current.readAt > REREAD_AFTER_MS) {
      const options = this.#read();
      this.#current = { options, readAt: performance.now() };
      options.catch(() => this.discard(options));
    }
    return this.#current.options;
  }

  /** Makes the next `get` start afresh, unless a request that failed at the same time has already done so. */
  discard(rejected: Promise<RequestOptions>): void {
    if (this.#current?.options !== rejected) return;
    this.#current = undefined;
    // The old one would serve a plugin's token from its cache.
    this.#config = configFor(this.#connection);
  }

  async #read(): Promise<RequestOptions> {
    const { tokenFile, user } = this.#connection;
    const headers: Record<string, string> = {};
    const options: RequestOptions = { headers };
    try {
      await this.#config.applyToHTTPSOptions(options);
    } catch (error) {
      // A JSON error quotes the plugin's output, which may be the token.
      const cause = error instanceof SyntaxError ? "its plugin printed no ExecCredential" : (error as Error).message;
      throw new ConfigError(
        `cannot get the credentials of user "${user.name}": ${cause.trim() || "its plugin failed"}; ` +
          "log in again or fix the kubeconfig",
      );
    }
    if (tokenFile) headers.Authorization = `Bearer ${readNamedFile("token file", tokenFile).trim()}`;
    return options;
  }
}

function configFor({ cluster, user }: Connection): KubeConfig {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  return config;
}
