import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { KubeClient } from "../../src/kube/client.ts";
import type { KubeconfigCluster, Connection } from "../../src/kube/connection.ts";

export type Answer = (response: ServerResponse, request: IncomingMessage) => void;

export const json =
  (body: unknown, code = 200, headers = {}): Answer =>
  (response) =>
    response.writeHead(code, headers).end(JSON.stringify(body));

export const silence: Answer = () => {};

/** A loopback server that gives these answers in turn and then none, for faults that a real one shows only by chance. */
export async function stubServer(
  answers: Answer[],
  connection: Partial<Connection> = {},
  settings: Partial<KubeconfigCluster> = {},
) {
  const requests: { url: URL; authorization?: string; at: number }[] = [];
  let connections = 0;
  const server = createServer((request, response) => {
    const url = new URL(request.url!, "http://127.0.0.1");
    requests.push({ url, authorization: request.headers.authorization, at: performance.now() });
    answers.shift()?.(response, request);
  }).on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const cluster = { server: address, ...settings };
  const client = new KubeClient({ cluster, user: { name: "tester" }, namespace: "default", ...connection });
  onTestFinished(() => {
    client.close();
    server.close();
    server.closeAllConnections();
  });
  return { client, requests, connections: () => connections };
}
