import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { prometheusContentType } from "prom-client";

export interface Endpoints {
  metrics(): AsyncIterable<string>;
  /** Empty when ready. */
  unreadiness(): string[];
}

export interface ListenAddress {
  /** Absent for every interface. */
  readonly host?: string;
  readonly port: number;
}

/** Serves /metrics, /healthz and /readyz. Rejects if the address cannot be had. */
export async function serve(address: ListenAddress, endpoints: Endpoints): Promise<Server> {
  const server = createServer((request, response) => {
    switch (request.url?.split("?")[0]) {
      case "/metrics":
        response.setHeader("Content-Type", prometheusContentType);
        // A scraper that disconnects is not our fault, and Prometheus records the failed scrape itself.
        return void pipeline(endpoints.metrics(), response).catch(() => {});
      // A restart does not fix an outage of the API server, so this only shows that the event loop is running.
      case "/healthz":
        return answer(response, 200, "ok");
      case "/readyz": {
        const causes = endpoints.unreadiness();
        return causes.length === 0 ? answer(response, 200, "ok") : answer(response, 503, causes.join("\n"));
      }
      default:
        return answer(response, 404, "Not found. There are /metrics, /healthz and /readyz.");
    }
  });
  await once(server.listen(address), "listening");
  return server;
}

function answer(response: ServerResponse, code: number, text: string): void {
  response.writeHead(code, { "Content-Type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}
