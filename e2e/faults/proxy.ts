import { Readable } from "node:stream";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { Agent, createServer, request as forward } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Cluster } from "../harness/cluster.ts";

export interface Exchange {
  at: number;
  method: string;
  url: string;
  token?: string;
  code?: number;
  /** The server ended this watch with 410. */
  expired?: true;
}

/** Stands between one operator and the API server, notes every request, and breaks the way a network does. */
export class Proxy {
  readonly exchanges: Exchange[] = [];
  /** While set, every request is answered with 429 and this Retry-After. */
  retryAfterSeconds?: number;
  /** While set, reads of pod samples drip for ever, are told to come back in an hour, or get 200 MiB. */
  spoilsSamples?: "drip" | "throttle" | "flood";
  url = "";
  private connected = true;
  private readonly sockets = new Set<Socket>();
  private readonly silenced = new WeakSet<Socket>();
  private readonly agent;
  private readonly server;

  constructor(private readonly cluster: Cluster) {
    this.agent = new Agent({ ca: cluster.tls.cert, keepAlive: true });
    this.server = createServer(cluster.tls, (request, response) => {
      const { method = "GET", url = "", headers, socket } = request;
      const exchange: Exchange = { at: Date.now(), method, url, token: headers.authorization?.replace("Bearer ", "") };
      this.exchanges.push(exchange);
      if (this.silenced.has(socket)) return;
      if (this.retryAfterSeconds) this.throttle(exchange, response);
      else if (this.spoilsSamples && url.includes("/metrics.k8s.io/")) this.spoil(response);
      else request.pipe(this.relay(exchange, headers, socket, response));
    });
    this.server.keepAliveTimeout = 0;
    this.server.on("secureConnection", (socket) => {
      this.sockets.add(socket.on("close", () => this.sockets.delete(socket)));
      if (!this.connected) socket.destroy();
    });
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  /** Every write but those to the Lease. */
  writes = (since = 0) =>
    this.exchanges.filter(({ at, method, url }) => at >= since && method !== "GET" && !url.includes("/leases"));

  /** Ends the open connections. New ones work. */
  dropConnections() {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Leaves the open connections open and passes nothing through them. New ones work. */
  silenceConnections() {
    for (const socket of this.sockets) this.silenced.add(socket);
  }

  disconnect() {
    this.connected = false;
    this.dropConnections();
  }

  reconnect() {
    this.connected = true;
  }

  close() {
    this.server.close();
    this.disconnect();
    this.agent.destroy();
  }

  private spoil(response: ServerResponse) {
    if (this.spoilsSamples === "throttle") return void response.writeHead(429, { "retry-after": "3600" }).end();
    response.write('{"items":[');
    if (this.spoilsSamples === "flood") return void Readable.from(Array(200).fill(" ".repeat(2 ** 20))).pipe(response);
    const timer = setInterval(() => response.write(" "), 500);
    return void response.on("close", () => clearInterval(timer));
  }

  private throttle(exchange: Exchange, response: ServerResponse) {
    exchange.code = 429;
    response.writeHead(429, { "retry-after": String(this.retryAfterSeconds) }).end("Too many requests");
  }

  private relay(exchange: Exchange, headers: object, socket: Socket, response: ServerResponse) {
    const ifAudible = (act: () => unknown) => {
      if (!this.silenced.has(socket)) act();
    };
    const hangUp = () => ifAudible(() => response.destroy());
    const options = { method: exchange.method, path: exchange.url, headers: { ...headers }, agent: this.agent };
    const upstream = forward(this.cluster.server, options, (answer) => {
      exchange.code = answer.statusCode;
      ifAudible(() => response.writeHead(answer.statusCode!, answer.headers).flushHeaders());
      answer.on("data", (chunk: Buffer) => {
        if (chunk.includes('"code":410')) exchange.expired = true;
        ifAudible(() => response.write(chunk));
      });
      answer.on("end", () => ifAudible(() => response.end())).on("error", hangUp);
    });
    response.on("close", () => response.writableEnded || upstream.destroy());
    return upstream.on("error", hangUp);
  }
}
