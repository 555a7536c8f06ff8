// A real Prometheus, which scrapes whatever text a test gives it, or holds the past of a fleet.
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { ROOT } from "../../e2e/harness/control-plane.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { freePort } from "../../e2e/harness/ports.ts";
import type { Sandbox } from "../../e2e/harness/processes.ts";
import { type Past, seriesOf, type Timing } from "./past.ts";
import { remoteWrite } from "./remote-write.ts";

/** The server does not keep the process alive. */
export async function listen(listener: RequestListener, host = "127.0.0.1") {
  const server = createServer(listener).unref();
  await once(server.listen(0, host), "listening");
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}

async function start(sandbox: Sandbox, config: object, flags: string[] = []) {
  const folder = mkdtempSync(join(sandbox.dir, "prometheus-"));
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const always = [
    `--config.file=${folder}/config.json`,
    `--storage.tsdb.path=${folder}/data`,
    // With blocks this long, it takes samples of the past.
    "--storage.tsdb.min-block-duration=60d",
    "--storage.tsdb.retention.time=90d",
    `--web.listen-address=${address}`,
  ];
  sandbox.spawn(join(ROOT, ".tools/test/bin/prometheus"), [...always, ...flags], { stdio: "ignore" });
  await eventually(async () => {
    if (!(await fetch(`http://${address}/-/ready`)).ok) throw new Error("Prometheus is not ready yet");
  });
  return `http://${address}`;
}

export async function startScraping(sandbox: Sandbox, exposition: () => string, seconds: number) {
  const target = new URL(await listen((_, response) => response.end(exposition()))).host;
  const job = {
    job_name: "state",
    honor_labels: true,
    scrape_interval: `${seconds}s`,
    scrape_timeout: `${seconds}s`,
    static_configs: [{ targets: [target] }],
  };
  const url = await start(sandbox, { scrape_configs: [job] });
  await eventually(async () => {
    const { data } = (await (await fetch(`${url}/api/v1/query?query=up==1`)).json()) as any;
    if (data.result.length === 0) throw new Error("Prometheus has not scraped yet");
  });
  return url;
}

/** Ten to twenty minutes ago, on a multiple of any usual step. */
export const END = (Math.floor(Date.now() / 600_000) - 1) * 600_000;

/** Holds these pasts, of up to 30 days each. All end at `end`. */
export async function startWithFleet(
  sandbox: Sandbox,
  fleet: Iterable<Past>,
  { stepMs = 30_000, end = END, flags = [] as string[] } = {},
) {
  const url = await start(sandbox, {}, ["--web.enable-remote-write-receiver", ...flags]);
  for (const past of fleet) await writePast(url, past, { end, stepMs });
  return url;
}

/** With `after`, only what is later than the time up to which the store has it already. */
export async function writePast(url: string, past: Past, timing: Timing, after = -Infinity) {
  for (const series of seriesOf(past, timing)) {
    const known = Math.max(0, Math.floor((after - series.start) / series.stepMs) + 1);
    const values = (series.values as Float64Array).subarray(known);
    await remoteWrite(url, { ...series, start: series.start + known * series.stepMs, values });
  }
}

/** A front that gives no answer of its own calls this. */
export async function passOn(url: string, request: IncomingMessage, response: ServerResponse) {
  const answer = await fetch(url + request.url);
  response.writeHead(answer.status).end(await answer.text());
}

export const sampleOf = (name: string, labels: object, value: number, at?: number) =>
  `${name}{${Object.entries(labels)
    .map(([label, text]) => `${label}=${JSON.stringify(text)}`)
    .join(",")}} ${value}${at === undefined ? "" : ` ${at}`}`;
