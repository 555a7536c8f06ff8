import http, { type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { pipeline, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";
import { createGunzip } from "node:zlib";
import { type Connection, readAuthority } from "./connection.ts";
import { Credentials } from "./credentials.ts";
import {
  ApiError,
  ConfigError,
  ConnectionError,
  type FailureStatus,
  hasCode,
  retryAfterMs,
  TooLargeError,
} from "./errors.ts";
import { ListSplitter } from "./list-splitter.ts";
import { agentFor, proxyFromEnvironment, trustOf } from "./proxy.ts";
import { ServerClock } from "./server-clock.ts";

export interface Request {
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** From `pathOf`, which encodes it. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  /** For a Service behind the API server's proxy. */
  readonly headers?: Readonly<Record<string, string>>;
  /** For a request, its deadline, retries included. For a stream, the longest silence. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** A longer response is aborted. */
  readonly maxBytes?: number;
  /** Called at the last moment before each attempt. It stops the request by throwing. */
  readonly beforeSend?: () => void;
  /** For a list: gets each item as it arrives. The answer then has none. */
  readonly onItem?: (item: unknown) => void;
  /** For a list: names of arrays that need not be parsed, at any depth of an item. */
  readonly unread?: readonly string[];
}

/** What most code needs of a client, so that a rate limit can be put in between. */
export interface Api {
  request<T>(request: Request): Promise<T>;
}

/** The API server's own limit for a request. */
const DEFAULT_TIMEOUT_MS = 60_000;
const LONGEST_SILENCE_MS = 30_000;
/** etcd holds no object of over a few MiB. Lists are read item by item, and have no limit unless they give one. */
const DEFAULT_MAX_BYTES = 8 * 2 ** 20;
const THROTTLED_READ_RETRIES = 3;

interface Patience {
  readonly silenceMs: number;
  readonly totalMs?: number;
}

/** JSON over kept-alive connections. The client library's generated clients open a TLS connection for each request. */
export class KubeClient implements Api {
  /** The server's address without any credentials, for messages. */
  readonly server: string;
  readonly clock = new ServerClock();
  readonly #url: URL;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #credentials: Credentials;
  readonly #areCredentialsWithheld: boolean;
  readonly #headers: http.OutgoingHttpHeaders;

  constructor(connection: Connection, userAgent = "hpa-health") {
    this.#url = new URL(connection.cluster.server);
    this.server = this.#url.origin;
    this.#transport = this.#url.protocol === "http:" ? http : https;
    const { proxyUrl = proxyFromEnvironment(this.#url, process.env), skipTLSVerify } = connection.cluster;
    const proxyCa = proxyUrl?.startsWith("https:") ? readAuthority(connection.cluster) : undefined;
    this.#agent = agentFor(this.#url, proxyUrl, trustOf(this.#url, proxyCa, undefined, skipTLSVerify));
    this.#credentials = new Credentials(connection);
    this.#areCredentialsWithheld = connection.user.isWithheld === true;
    this.#headers = {
      Accept: "application/json",
      "User-Agent": userAgent,
      // It saves most of the bytes of a list, and on balance costs neither side any CPU.
      ...(!connection.cluster.disableCompression && { "Accept-Encoding": "gzip" }),
    };
  }

  async request<T>(request: Request): Promise<T> {
    // The deadline does not run during a login, which may wait for a person.
    await this.#credentials.get();
    const deadline = performance.now() + (request.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    for (let retries = request.method ? 0 : THROTTLED_READ_RETRIES; ; retries--) {
      try {
        const response = await this.#open(request, {
          silenceMs: LONGEST_SILENCE_MS,
          totalMs: deadline - performance.now(),
        });
        return await (request.onItem
          ? this.#readList<T>(response, request)
          : this.#readText(response, request.maxBytes).then((text) => this.#parse<T>(text)));
      } catch (error) {
        const waitMs = retryAfterMs(error) || 1000;
        if (retries === 0 || !hasCode(error, 429) || performance.now() + waitMs > deadline) throw error;
        await sleep(waitMs, undefined, { signal: request.signal });
      }
    }
  }

  /** Hands over each line of the answer as it arrives, until the server ends it or `onLine` throws. */
  async stream(request: Request, onLine: (line: string) => void): Promise<void> {
    const response = await this.#open(request, { silenceMs: request.timeoutMs ?? LONGEST_SILENCE_MS });
    let unfinished = "";
    await this.#read<string>(response.setEncoding("utf8"), Infinity, (chunk) => {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) if (line !== "") onLine(line);
    });
  }

  close(): void {
    this.#agent.destroy();
  }

  async #open(request: Request, patience: Patience, mayRenewCredentials = true): Promise<Readable> {
    const credentials = this.#credentials.get();
    const response = await this.#send(request, (await credentials).options, patience);
    const code = response.statusCode ?? 0;
    const body = bodyOf(response);
    if (code >= 200 && code < 300) return body;

    const text = await this.#readText(body).catch(() => "");
    if (code === 401 && this.#areCredentialsWithheld)
      throw new ConfigError(
        `${this.server} wants credentials, and none are sent over plain HTTP; give the kubeconfig's cluster an https:// server`,
      );
    if (code === 401 && mayRenewCredentials) {
      this.#credentials.discard(credentials);
      return this.#open(request, patience, false);
    }
    throw new ApiError({ ...statusIn(text), code }, { headers: response.headers, text });
  }

  #send(request: Request, credentials: RequestOptions, patience: Patience): Promise<IncomingMessage> {
    const { method, body, contentType = "application/json", signal } = request;
    const { silenceMs, totalMs = Infinity } = patience;
    const json = body === undefined ? undefined : JSON.stringify(body);
    const sentAt = Date.now();
    const { hostname, port } = urlToHttpOptions(this.#url);
    request.beforeSend?.();
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const outgoing = this.#transport.request({
        ...credentials,
        agent: this.#agent,
        hostname,
        port,
        method,
        path: this.#url.pathname.replace(/\/$/, "") + request.path + queryString(request.query),
        headers: {
          ...request.headers,
          ...(credentials.headers as http.OutgoingHttpHeaders),
          ...this.#headers,
          // Node gives the body of a DELETE no length by itself, and the server would then not read it.
          ...(json !== undefined && { "Content-Type": contentType, "Content-Length": Buffer.byteLength(json) }),
        },
        timeout: silenceMs,
        signal,
      });
      const giveUp = (afterMs: number): void => {
        const error = Object.assign(new Error(`no answer for ${Math.round(afterMs / 1000)} s`), { code: "ETIMEDOUT" });
        (response ?? outgoing).destroy(error);
        // A request that still waits for its proxy has no socket, and so would report nothing.
        reject(this.#unreachable(error));
        this.#dropIdleConnections();
      };
      // The socket's own timeout lets a TLS handshake hang for twice as long, and an answer drip for ever.
      const firstAnswer = setTimeout(giveUp, silenceMs, silenceMs);
      const deadline = totalMs < Infinity ? setTimeout(giveUp, Math.max(0, totalMs), totalMs) : undefined;
      outgoing.on("timeout", () => giveUp(silenceMs));
      outgoing.on("close", () => [firstAnswer, deadline].forEach(clearTimeout));
      outgoing.on("response", (incoming) => {
        clearTimeout(firstAnswer);
        // An aggregated API or a proxied Service answers with its own clock.
        if (!/metrics\.k8s\.io|\/proxy\//.test(request.path))
          this.clock.observe(incoming.headers.date, sentAt, Date.now());
        resolve((response = incoming));
      });
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        if (response) return;
        // The server may close an idle connection just as it is used again.
        const raced = outgoing.reusedSocket && error.code === "ECONNRESET";
        if (raced) resolve(Promise.resolve().then(() => this.#send(request, credentials, patience)));
        else reject(this.#unreachable(error));
      });
      outgoing.end(json);
    });
  }

  /** When one connection has gone silent, the others to the same peer have probably died with it. */
  #dropIdleConnections(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }

  async #readText(response: Readable, maxBytes = DEFAULT_MAX_BYTES): Promise<string> {
    const chunks: Buffer[] = [];
    await this.#read<Buffer>(response, maxBytes, (chunk) => chunks.push(chunk));
    return Buffer.concat(chunks).toString();
  }

  async #readList<T>(response: Readable, { onItem, unread, maxBytes = Infinity }: Request): Promise<T> {
    const splitter = new ListSplitter((json) => onItem?.(this.#parse(json)), unread);
    await this.#read<Buffer>(response, maxBytes, (chunk) => splitter.write(chunk));
    return this.#parse(splitter.end());
  }

  #parse<T>(json: string): T {
    try {
      return JSON.parse(json) as T;
    } catch {
      throw new ConnectionError(`${this.server} did not answer in JSON; check that it is a Kubernetes API server`);
    }
  }

  #read<Chunk extends Buffer | string>(
    response: Readable,
    maxBytes: number,
    onChunk: (chunk: Chunk) => void,
  ): Promise<void> {
    let size = 0;
    return new Promise((resolve, reject) => {
      response.on("data", (chunk: Chunk) => {
        try {
          size += chunk.length;
          if (size > maxBytes) throw new TooLargeError(maxBytes);
          if (!response.errored) onChunk(chunk);
        } catch (error) {
          reject(error as Error);
          response.destroy(error as Error);
        }
      });
      response.on("end", resolve);
      response.on("error", (error) => reject(this.#unreachable(error)));
    });
  }

  #unreachable({ message, code }: NodeJS.ErrnoException): ConnectionError {
    const advice = /CERT|SIGNATURE/.test(code ?? "")
      ? "check the kubeconfig's certificate authority"
      : "check that the cluster is up and the kubeconfig's server is right";
    return new ConnectionError(`cannot reach the API server at ${this.server} (${message || code}); ${advice}`, code);
  }
}

/** An error on either side of the pipeline ends both, and reaches the reader of the body. */
function bodyOf(response: IncomingMessage): Readable {
  return response.headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => {}) : response;
}

/** A proxy or an aggregated API may answer in plain text or HTML. */
function statusIn(text: string): FailureStatus | undefined {
  try {
    return JSON.parse(text) as FailureStatus;
  } catch {
    return undefined;
  }
}

function queryString(query: Request["query"] = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
}
