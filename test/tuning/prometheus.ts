// A real Prometheus, which scrapes whatever text a test gives it.
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { ROOT } from "../../e2e/harness/control-plane.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { freePort } from "../../e2e/harness/ports.ts";
import type { Sandbox } from "../../e2e/harness/processes.ts";

/** The server does not keep the process alive. */
export async function listen(listener: RequestListener) {
  const server = createServer(listener).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function startScraping(sandbox: Sandbox, exposition: () => string, seconds: number) {
  const target = new URL(await listen((_, response) => response.end(exposition()))).host;
  const folder = mkdtempSync(join(sandbox.dir, "prometheus-"));
  const job = {
    job_name: "state",
    honor_labels: true,
    scrape_interval: `${seconds}s`,
    scrape_timeout: `${seconds}s`,
    static_configs: [{ targets: [target] }],
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify({ scrape_configs: [job] }));
  const address = `127.0.0.1:${await freePort()}`;
  // With blocks this long, it takes samples of the past.
  const flags = [
    `--config.file=${folder}/config.json`,
    `--storage.tsdb.path=${folder}/data`,
    "--storage.tsdb.min-block-duration=60d",
    "--storage.tsdb.retention.time=90d",
  ];
  sandbox.spawn(join(ROOT, ".tools/test/bin/prometheus"), [...flags, `--web.listen-address=${address}`], {
    stdio: "ignore",
  });
  await eventually(async () => {
    const { data } = (await (await fetch(`http://${address}/api/v1/query?query=up==1`)).json()) as any;
    if (data.result.length === 0) throw new Error("Prometheus has not scraped yet");
  });
  return `http://${address}`;
}

/** `lines` have timestamps, and each series' are in order. */
export function startWithPast(sandbox: Sandbox, lines: string[]) {
  let served = false;
  return startScraping(sandbox, () => (served ? "" : ((served = true), `${lines.join("\n")}\n`)), 8);
}

export const sampleOf = (name: string, labels: object, value: number, at?: number) =>
  `${name}{${Object.entries(labels)
    .map(([label, text]) => `${label}=${JSON.stringify(text)}`)
    .join(",")}} ${value}${at === undefined ? "" : ` ${at}`}`;
