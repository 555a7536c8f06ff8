// What the nightly review costs, on a real Prometheus. Each run has another fleet unless BENCH_SEED names one.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { Sandbox } from "../e2e/harness/processes.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import { END, listen, startWithFleet } from "../test/tuning/prometheus.ts";
import { HEAP, IMAGE_ENV, NODE, PRINT_USAGE, secondsSince, usageIn } from "./programs.ts";
import type { Run } from "./report.ts";
import { HPAS_IN_A_NAMESPACE, type Member, memberOf, recordOf, SYNC_MS } from "./review-fleet.ts";

const HPAS = 200;

const adviceIn = ({ name, message, current, recommended, options }: any) => [
  name,
  message,
  current,
  recommended,
  options,
];

function* recordsOf(members: Member[]) {
  for (const member of members) yield recordOf(member);
}

async function countingFront(url: string) {
  const counts = { queries: 0, bytes: 0 };
  const address = await listen((request, response) => {
    counts.queries++;
    get(url + request.url, { headers: request.headers }, (answer) => {
      answer.on("data", (chunk: Buffer) => (counts.bytes += chunk.length));
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
  });
  return { address, counts };
}

export async function review({ report, scale }: Run): Promise<undefined> {
  const seed = process.env.BENCH_SEED ?? String(Date.now());
  const members = Array.from({ length: Math.ceil(HPAS * scale) }, (_, index) => memberOf(seed, index));
  const sandbox = new Sandbox();
  const { address, counts } = await countingFront(
    await startWithFleet(sandbox, recordsOf(members), { stepMs: SYNC_MS }),
  );

  async function tune(some: Member[], bundle = BUNDLE) {
    const file = join(sandbox.dir, "fleet.yaml");
    writeFileSync(file, manifestsOf(...some.flatMap(({ objects }) => objects)));
    const [start, before] = [performance.now(), { ...counts }];
    const source = [`-f=${file}`, `--prometheus=${address}`, `--until=${new Date(END).toISOString()}`];
    const args = [...HEAP.flags, "--import", PRINT_USAGE, bundle, "tune", "-A", ...source, "-o=json"];
    const { code, stdout, stderr } = await sandbox.run(NODE, args, { env: IMAGE_ENV });
    assert.equal(code, 0, stderr);
    const items: any[] = JSON.parse(stdout).items;
    const [queries, bytes] = [counts.queries - before.queries, counts.bytes - before.bytes];
    return { items, ...usageIn(stderr), seconds: secondsSince(start), queries, bytes };
  }

  const tenth = members.slice(0, Math.ceil(members.length / 10));
  const [few, all] = [await tune(tenth), await tune(members)];
  const { length } = members;
  const differing = (items: any[]) =>
    items.filter((item) => !all.items.some((other) => isDeepStrictEqual(adviceIn(item), adviceIn(other)))).length;
  report(`seed ${seed}: HPAs, in namespaces of ${HPAS_IN_A_NAMESPACE}`, length, "");
  report("of those, CannotTell", all.items.filter(({ outcome }) => outcome === "CannotTell").length, "");
  report("CPU for each HPA", all.cpuSeconds / length, "s", 0.6);
  report("queries for each HPA", all.queries / length, "", 8);
  report("read for each HPA", all.bytes / length / 1e6, "MB");
  report("peak RSS", all.peakMiB, "MiB", 512);
  report("time for each HPA, with Prometheus on the same cores", all.seconds / length, "s");
  report("time for ten times the HPAs", all.seconds / few.seconds, "x", 10);
  const alone = [];
  for (const member of tenth.slice(0, 5)) alone.push(...(await tune([member])).items);
  report("of five that are tuned alone, those with other advice", differing(alone), "", 0);

  if (process.env.BENCH_BASELINE) {
    const base = await tune(tenth, process.env.BENCH_BASELINE);
    report("on a tenth, against the baseline: CPU", few.cpuSeconds / base.cpuSeconds, "x");
    report("  queries", few.queries / base.queries, "x");
    report("  time", few.seconds / base.seconds, "x");
    report("  HPAs with other advice", differing(base.items), "", 0);
  }
  await sandbox.close();
}
