// One namespace with valid but hostile objects, beside 200 ordinary HPAs of which one at a time is broken.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "../src/kube/resource.ts";
import { paced } from "./activity.ts";
import { deployment, hpa, LONG_AGO, pod, serialOf, type Workload } from "./objects.ts";
import { MeasuredOperator, secondsSince } from "./programs.ts";
import type { Run } from "./report.ts";
import { StandIn } from "./stand-in.ts";
import { allSampled, fill } from "./table.ts";

const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const tenant = (n: number, replicas = 1): Workload => ({
  namespace: "tenant",
  name: `tenant-${n}`,
  index: 1000 + n,
  replicas,
});
const containers = (count: number, prefix = "c") => times(count, (n) => ({ name: `${prefix}${n}`, image: "app" }));

function edited(object: KubeObject, spec: object) {
  return { ...object, spec: { ...object.spec, ...spec } };
}

const targeting = (n: number, reference: object) => {
  const object = hpa(tenant(n));
  return edited(object, { scaleTargetRef: { ...object.spec.scaleTargetRef, ...reference } });
};

/** Each begins its mischief, and may go on with it for the ten seconds of the measurement. */
const TENANTS: Record<string, (site: StandIn) => unknown> = {
  "no hostile tenant": () => {},
  "500 metrics on 50 pods of 100 containers"(site) {
    const workload = tenant(0, 50);
    site.put(deployment(workload));
    for (let n = 0; n < 50; n++)
      site.put(edited(pod(workload, serialOf(n), LONG_AGO), { containers: containers(100) }));
    site.put(edited(hpa(workload), { metrics: Array(500).fill(hpa(workload).spec.metrics[0]) }));
  },
  "40 metrics on 50 pods of 49 containers, within the limits"(site) {
    const workload = tenant(0, 50);
    site.put(deployment(workload));
    for (let n = 0; n < 50; n++) site.put(edited(pod(workload, serialOf(n), LONG_AGO), { containers: containers(49) }));
    site.put(edited(hpa(workload), { metrics: Array(40).fill(hpa(workload).spec.metrics[0]) }));
  },
  "a kind of 400,000 characters"(site) {
    for (const n of [0, 1]) site.put(deployment(tenant(n)));
    site.put(targeting(0, { kind: "K".repeat(400_000) }));
  },
  "100 HPAs with no target beside 400 Deployments"(site) {
    for (let n = 0; n < 400; n++) site.put(deployment(tenant(n)));
    for (let n = 0; n < 100; n++) site.put(targeting(n, { name: `absent-${n}` }));
    return paced(100, 10, async (n) => site.put(deployment(tenant(0, n))));
  },
  "100 Deployments with one selector"(site) {
    for (const workload of times(100, tenant)) {
      site.put(edited(deployment(workload), { selector: { matchLabels: { "app.kubernetes.io/part-of": "tenant" } } }));
      site.put(pod(workload, serialOf(0), LONG_AGO));
      site.put(hpa(workload));
    }
  },
  "a webhook that hangs on 40 HpaHealths"(site) {
    site.hangsIn = "tenant";
    for (let n = 0; n < 40; n++) site.put(targeting(n, {}));
  },
  "a Deployment of 1,500 containers, edited 300 times": (site) =>
    paced(300, 30, async (n) =>
      site.put(edited(deployment(tenant(0)), { template: { spec: { containers: containers(1500, `e${n}-`) } } })),
    ),
  "a metrics answer of 200 MiB"(site) {
    site.floodsIn = "tenant";
    const workload = tenant(0, 2);
    for (const object of [
      deployment(workload),
      ...times(2, (n) => pod(workload, serialOf(n), LONG_AGO)),
      hpa(workload, "faulty"),
    ])
      site.put(object);
  },
};

export async function tenants({ report, tls }: Run): Promise<undefined> {
  for (const [name, begin] of Object.entries(TENANTS)) {
    const site = await new StandIn({ hpas: 200, podsEach: 2, namespaces: 10 }, tls).start();
    await fill(site);
    const operator = new MeasuredOperator(site);
    await operator.allDiagnosed();
    await allSampled(site, site.sampleReads() - 200);
    const [cpu, start] = [operator.cpuSeconds(), performance.now()];
    const mischief = begin(site);

    const [latencies, probes] = [[] as number[], [] as number[]];
    for (const victim of site.workloads.slice(0, 10)) {
      const brokenAt = performance.now();
      const written = new Promise<void>((resolve) => {
        site.onHealth = ({ metadata, status }) =>
          metadata.name === victim.name && status?.state !== "Healthy" && resolve();
      });
      await site.setHpa(victim, "faulty");
      probes.push(await operator.timeOf("/healthz"));
      assert.equal(await Promise.race([written, sleep(60_000, "never", { ref: false })]), undefined, operator.output);
      latencies.push(performance.now() - brokenAt);
      await sleep(Math.max(0, 1000 - latencies.at(-1)!));
    }
    await mischief;
    report(`${name}: slowest fault`, Math.max(...latencies), "ms", 2000);
    report("  slowest /healthz", Math.max(...probes), "ms", 1000);
    report("  peak RSS", operator.peakMiB(), "MiB", 512);
    report("  share of a core", (100 * (operator.cpuSeconds() - cpu)) / secondsSince(start), "%");
    if (site.counts.replicaSetReads > 0) report("  reads of ReplicaSets", site.counts.replicaSetReads, "", 100);
    await site.close();
  }
}
