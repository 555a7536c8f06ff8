// Holds the validation of HPA manifests against the real API server's.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import {
  averageValue,
  containerCpu,
  externalMetric,
  hpa,
  objectMetric,
  podsMetric,
  value,
} from "./harness/manifests.ts";
import { afterAll, beforeAll, expect, it } from "vitest";
import { ApiError, type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";

let cluster: Cluster;
beforeAll(async () => {
  const apiServerFlags = ["--feature-gates=HPAScaleToZero=true"];
  cluster = await startCluster({ install: false, controllers: false, metricsApis: [], apiServerFlags });
});
afterAll(() => cluster?.stop());

const rules = {
  stabilizationWindowSeconds: 60,
  selectPolicy: "Max",
  policies: [{ type: "Pods", value: 2, periodSeconds: 60 }],
};
const queue = externalMetric("queue", averageValue("10"));
queue.external.metric.selector = { matchLabels: { topic: "mail" } };
const V1 = {
  ...hpa(),
  apiVersion: "autoscaling/v1",
  spec: { ...hpa().spec, metrics: undefined, targetCPUUtilizationPercentage: 70 },
};
const SOUND: KubeObject[] = [
  hpa({ behavior: { scaleUp: rules }, metadata: { labels: { team: "a" }, annotations: { note: "b" } } }),
  ...[containerCpu("web", 70), podsMetric("rps", averageValue("5")), objectMetric("hits", value("9")), queue].map(
    (metric) => hpa({ metrics: [metric] }),
  ),
  V1,
].map((object) => JSON.parse(JSON.stringify(object)));

const VALUES = [
  undefined,
  null,
  "",
  "x",
  "Two Words",
  "a/b",
  "7",
  "500m",
  "Value",
  "Pods",
  "Disabled",
  0,
  -1,
  1.5,
  20,
  1801,
  3601,
  2 ** 31,
  true,
  [],
  {},
];
const EXTRAS = {
  behaviour: {},
  value: "1",
  averageValue: "1",
  averageUtilization: 1,
  pods: podsMetric("a", averageValue("1")).pods,
  metrics: [],
};

/** Each object that differs from `node` in one field: changed, removed or added. */
function* variants(node: any, path = ""): Generator<[string, unknown]> {
  if (typeof node !== "object") return;
  const replaced = (key: string, to: unknown) =>
    Array.isArray(node) ? node.with(Number(key), to) : { ...node, [key]: to };
  if (!Array.isArray(node))
    for (const [key, to] of Object.entries(EXTRAS)) yield [`${path}.${key} added`, replaced(key, to)];
  for (const [key, child] of Object.entries(node)) {
    // Those make it another object. An apiVersion without a group is refused only from 1.34, and is TargetNotFound.
    if (key === "apiVersion" || `${path}.${key}` === ".kind") continue;
    for (const to of VALUES) yield [`${path}.${key} = ${JSON.stringify(to)}`, replaced(key, to)];
    for (const [what, to] of variants(child, `${path}.${key}`)) yield [what, replaced(key, to)];
  }
}

async function isRefused(object: KubeObject) {
  const path = `${pathOf("HorizontalPodAutoscaler", "default", undefined, object.apiVersion)}?dryRun=All&fieldValidation=Strict`;
  try {
    await cluster.api.send("POST", path, object);
    return false;
  } catch (error) {
    if (error instanceof ApiError && /"code":4(00|22)/.test(error.message)) return true;
    throw error;
  }
}

it("calls invalid exactly those HPAs that the API server refuses", async () => {
  const cases = SOUND.flatMap((sound) => [...variants(sound)]) as [string, KubeObject][];
  const folder = join(cluster.sandbox.dir, "variants");
  mkdirSync(folder);
  for (const [n, [, object]] of cases.entries()) writeFileSync(join(folder, `${n}.json`), JSON.stringify(object));
  const { items } = JSON.parse((await cluster.hpaHealth(["check", "-f", folder, "-o", "json"])).stdout);
  const reasons = new Map<string, string>(
    items.map(({ metadata, status }: KubeObject) => [
      basename(metadata.annotations["hpahealth.dev/source"]),
      status.reason,
    ]),
  );

  const disagreements = [];
  let refusals = 0;
  for (const [n, [what, object]] of cases.entries()) {
    const [refused, reason] = [await isRefused(object), reasons.get(`${n}.json:1`)];
    refusals += Number(refused);
    // Beside a whole HPA of its name, one that names no target is taken for a patch, and is not reported.
    const isPatch = reason === undefined && (object.spec?.scaleTargetRef?.name ?? undefined) === undefined;
    if (refused !== (isPatch || reason === "InvalidManifest"))
      disagreements.push(`${object.apiVersion} ${what}: ${refused ? "refused" : "accepted"}, ${reason}`);
  }
  expect(disagreements).toEqual([]);
  expect(Math.min(refusals, cases.length - refusals)).toBeGreaterThan(300);
});
