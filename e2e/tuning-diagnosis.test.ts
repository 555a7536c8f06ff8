// `tune` and `check` are one product: on the real control plane they see the same faults, owners and quotas.
import { afterAll, beforeAll, expect, test } from "vitest";
import { dailyLoad, MINUTE } from "../test/tuning/loads.ts";
import type { Cluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { averageValue, cpu, deployment, externalMetric, hpa, quota } from "./harness/manifests.ts";
import { startScenarioCluster } from "./scenarios/index.ts";
import { OWNERS } from "./scenarios/owners.ts";
import { KEDA_HPA, kedaHpa, READY, ACTIVE, reports, scaledObject } from "./scenarios/scaled-objects.ts";
import type { Scenario } from "./scenarios/scenario.ts";
import { type Stage, stage } from "./scenarios/stage.ts";
import { adviceFor, applyPatch, json, pastFlag } from "./tuning/commands.ts";

/** Nothing here is held against the controller's timing, and a long period makes a search quick. */
const QUICKLY = "--sync-period=60s";
const CAPPED = { state: "Degraded", reason: "CappedAtMax" } as const;
const daily = dailyLoad(5);

let cluster: Cluster;
/** A daily peak of about a core, which three pods of 100m cannot bear. */
let past: string;

beforeAll(async () => {
  cluster = await startScenarioCluster({ install: false, graceSeconds: 1 });
  past = pastFlag(cluster, (ms) => daily(ms) / 10, 5 * MINUTE);
});
afterAll(() => cluster?.stop());

const about = ({ hpaName, namespace }: Stage) => [hpaName, `-n=${namespace}`];
const tune = (s: Stage, ...flags: string[]) => adviceFor(cluster, ...about(s), QUICKLY, ...flags);

/** Stages it, and waits until `check` gives the expected reason. */
async function checked(scenario: Scenario) {
  const s = await stage(cluster, scenario);
  await s.hpaShows(scenario.hpaShows ?? "TooManyReplicas");
  const status = await eventually(
    async () => {
      const { items } = JSON.parse((await cluster.hpaHealth(["check", `-n=${s.namespace}`, "-o=json"])).stdout);
      const { status: found } = items.find(({ metadata }: any) => metadata.name === s.hpaName);
      expect(found.reason, found.message).toBe(scenario.expected.reason);
      return found;
    },
    { intervalMs: 1000 },
  );
  return { s, status };
}

test.concurrent("an HPA that conflicts with another gets no tuning, and hears why", async () => {
  const { s, status } = await checked({
    name: "conflicting",
    objects: [deployment(), hpa({ max: 3 }), hpa({ name: "other" })],
    hpaShows: "AmbiguousSelector",
    expected: { state: "Failing", reason: "ConflictingAutoscalers" },
  });
  const { outcome, options, health, message } = await tune(s, past);
  expect({ outcome, options, health }).toEqual({ outcome: "CannotTell", options: [], health: s.scenario.expected });
  expect(message).toContain(`ConflictingAutoscalers: ${status.message}`);
});

test.concurrent("a capped HPA is tuned, and the patch lifts the cap", async () => {
  const { s } = await checked({ name: "capped", objects: [deployment(), hpa({ max: 3 })], expected: CAPPED });
  const { outcome, atRisk, health, options } = await tune(s, past);
  expect({ outcome, atRisk, health }).toEqual({ outcome: "Improvable", atRisk: true, health: CAPPED });
  expect(options.map(({ goal }: any) => goal)).toEqual(["safer"]);
  await applyPatch(cluster, s.namespace, options[0].patches[0]);
  await eventually(async () => expect((await s.get("Deployment", "web")).status.readyReplicas).toBeGreaterThan(3));
});

test.concurrent.for([
  ["capped-under-keda", "ScaledObject", "web"],
  ["capped-under-flagger", "HorizontalPodAutoscaler", "original"],
  ["capped-by-canary", "Canary", "web"],
  ["capped-under-knative", "Service", "shop"],
])("%s: tune and check patch the %s", async ([scenario, kind, name]) => {
  const { s, status } = await checked(OWNERS.find((one) => one.name === scenario)!);
  const { options, message } = await tune(s, past);
  expect(options, message).toHaveLength(1);
  const [ofCheck, ofTune] = [status.findings[0].patch, options[0].patches[0]];
  const withoutCount = (patch: any) => ({ ...patch, body: patch.body.replace(/\d+/, "N") });
  expect(ofCheck).toMatchObject({ kind, name });
  expect(withoutCount(ofTune)).toEqual(withoutCount(ofCheck));
  expect(await applyPatch(cluster, s.namespace, ofTune)).toMatch(/ patched\n$/);
});

test.concurrent.for([
  ["small", "500m", /^The quota allows only 5 of these \d+ replicas: .*"compute"/],
  ["large", "100", /^$/],
] as const)("a higher maximum beside a %s quota", async ([size, cores, note]) => {
  const objects = [quota({ "requests.cpu": cores }), deployment(), hpa({ max: 3 })];
  const { s } = await checked({ name: `${size}-quota`, objects, expected: CAPPED });
  await eventually(async () =>
    expect((await s.get("ResourceQuota", "compute")).status.used["requests.cpu"]).toBe("300m"),
  );
  const { options } = await tune(s, past);
  const replayed = await json(cluster, "replay", ...about(s), QUICKLY, past, "--max=20");
  const onQuota = ({ notes }: any) => notes.filter((one: string) => /quota/i.test(one)).join();
  expect(options[0].changes.join()).toContain("maxReplicas 3 → ");
  expect(onQuota(options[0])).toMatch(note);
  expect(onQuota(replayed)).toMatch(note);
});

test.concurrent("a queue's patch changes its own trigger, and leaves the others and all authentication", async () => {
  const triggers: object[] = [
    { type: "cpu", metricType: "Utilization", metadata: { value: "150" } },
    {
      type: "aws-sqs-queue",
      metadata: { queueURL: "orders", queueLength: "5" },
      authenticationRef: { name: "orders" },
    },
    {
      type: "cron",
      metadata: { timezone: "Etc/UTC", start: "0 8 * * *", end: "0 9 * * *", desiredReplicas: "2" },
      authenticationRef: { name: "office", kind: "ClusterTriggerAuthentication" },
    },
  ];
  const series = { "s1-aws-sqs-orders": 10, "s2-cron-etc-utc": 1 };
  const [queue, cron] = Object.keys(series) as [string, string];
  const metrics = [externalMetric(queue, averageValue("5")), externalMetric(cron, averageValue("1")), cpu(150)];
  const s = await stage(cluster, {
    name: "queue",
    hpaName: KEDA_HPA,
    objects: [
      deployment(),
      scaledObject({ triggers, minReplicaCount: 1, maxReplicaCount: 100 }, { "hpahealth.dev/service-time": "1s" }),
      kedaHpa({ max: 100, metrics }),
    ],
    metrics: series,
    prepare: reports(READY, ACTIVE),
    expected: { state: "Healthy" },
  });
  await s.hpaShows("ScalingActive=True");
  const arrivals = pastFlag(cluster, daily, 5 * MINUTE);
  const { options, message } = await tune(s, arrivals, "--startup=60s", "--max-wait=5m", "--only=target");
  expect(options[0]?.patches[0], message).toMatchObject({ kind: "ScaledObject", type: "json" });
  const {
    patches: [patch],
    changes,
  } = options[0];
  const [, queueLength] = /queueLength 5 → (\d+) messages per pod$/.exec(changes.join())!;

  const { spec } = await s.get("ScaledObject", "web");
  await applyPatch(cluster, s.namespace, patch);
  const retargeted = { ...triggers[1], metadata: { queueURL: "orders", queueLength } };
  expect((await s.get("ScaledObject", "web")).spec).toEqual({ ...spec, triggers: triggers.with(1, retargeted) });

  await s.patch("ScaledObject", "web", { spec: { triggers: triggers.slice(1) } });
  await expect(applyPatch(cluster, s.namespace, patch), "once the triggers have moved").rejects.toThrow(
    "kubectl patch",
  );
});
