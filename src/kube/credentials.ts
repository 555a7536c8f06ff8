import type { RequestOptions } from "node:https";
import { messageOf } from "../common/errors.ts";
import { type Connection, readNamedFile, readPem } from "./connection.ts";
import { ConfigError } from "./errors.ts";
import { type ExecCredential, runPlugin } from "./exec-plugin.ts";
import { type OidcTokens, validTokens } from "./oidc.ts";
import { trustOf } from "./proxy.ts";

/** As in client-go. The kubelet replaces a projected token long before the old one expires. */
const REREAD_AFTER_MS = 60_000;

interface Reading {
  readonly options: Promise<RequestOptions>;
  /** Infinity while it is being read, since a login may take minutes and must not be begun twice. */
  validUntil: number;
}

/** The TLS options and headers that authenticate a request, kept current as tokens and certificates rotate. */
export class Credentials {
  readonly #connection: Connection;
  #current?: Reading;
  #fromPlugin?: ExecCredential;
  #oidcTokens?: OidcTokens;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get(): Promise<RequestOptions> {
    if (this.#current && Date.now() < this.#current.validUntil) return this.#current.options;
    const reading: Reading = { options: this.#read(), validUntil: Infinity };
    this.#current = reading;
    reading.options.then(
      () => (reading.validUntil = Math.min(Date.now() + REREAD_AFTER_MS, expiryOf(this.#fromPlugin))),
      () => this.discard(reading.options),
    );
    return reading.options;
  }

  /** Makes the next `get` start afresh, unless a request that failed at the same time has already done so. */
  discard(rejected: Promise<RequestOptions>): void {
    if (this.#current?.options === rejected) this.#current = this.#fromPlugin = undefined;
  }

  async #read(): Promise<RequestOptions> {
    const { cluster, user } = this.#connection;
    const ca = readPem("certificate authority", cluster.ca);
    const trust = trustOf(new URL(cluster.server), ca, cluster.tlsServerName, cluster.skipTlsVerify);
    const { token, clientCertificateData: cert, clientKeyData: key } = await this.#identity();
    const basic =
      user.username === undefined
        ? undefined
        : Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
    const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;
    return {
      ...trust,
      cert,
      key,
      headers: { ...user.impersonation, ...(authorization && { Authorization: authorization }) },
    };
  }

  /** As in kubectl, a plugin runs only for a user who has no credential of another kind. */
  async #identity(): Promise<ExecCredential> {
    const { cluster, user } = this.#connection;
    const written = {
      token: user.tokenFile === undefined ? user.token : readNamedFile("token file", user.tokenFile).trim(),
      clientCertificateData: readPem("client certificate", user.cert),
      clientKeyData: readPem("client key", user.key),
    };
    try {
      if (user.oidc && !written.token) {
        this.#oidcTokens = await validTokens(user.oidc, this.#oidcTokens ?? user.oidc);
        return { ...written, token: this.#oidcTokens.idToken };
      }
      if (!user.exec || written.token || written.clientCertificateData || user.username) return written;
      if (!this.#fromPlugin || expiryOf(this.#fromPlugin) <= Date.now())
        this.#fromPlugin = await runPlugin(user.exec, cluster);
      return this.#fromPlugin;
    } catch (error) {
      throw new ConfigError(
        `cannot get the credentials of user "${user.name}": ${messageOf(error)}; log in again or fix the kubeconfig`,
      );
    }
  }
}

function expiryOf(credential: ExecCredential | undefined): number {
  return Date.parse(credential?.expirationTimestamp ?? "") || Infinity;
}
