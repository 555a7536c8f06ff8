// Holds what we make of manifests against the real API server: which HPAs are valid, and what a pod is given.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import {
  averageValue,
  containerCpu,
  externalMetric,
  hpa,
  inNamespace,
  namespace,
  objectMetric,
  podsMetric,
  value,
} from "./harness/manifests.ts";
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { projectLimitRange } from "../src/cluster/project/companions.ts";
import { projectTemplate } from "../src/cluster/project/pod-spec.ts";
import { projectPod } from "../src/cluster/project/pod.ts";
import { withDefaults } from "../src/autoscaling/pod-defaults.ts";
import { ApiError, type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { KUBERNETES_MINOR } from "./harness/control-plane.ts";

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

const LIMIT_RANGES = [
  undefined,
  { defaultRequest: { cpu: "30m" } },
  { default: { cpu: "700m", memory: "700Mi" } },
  { max: { cpu: "900m" } },
  { min: { memory: "10Mi" } },
  { min: { cpu: "10m" }, max: { cpu: "900m" }, default: { cpu: "600m" } },
];

const someOf = (cpu: string, memory: string) =>
  fc.record({ cpu: fc.constant(cpu), memory: fc.constant(memory) }, { requiredKeys: [] });
const containersOf = (prefix: string, minLength: number, restartPolicy: fc.Arbitrary<string | undefined>) =>
  fc
    .array(
      fc.record({
        restartPolicy,
        resources: fc.record({ requests: someOf("100m", "100Mi"), limits: someOf("500m", "500Mi") }),
      }),
      { minLength, maxLength: 2 },
    )
    .map((all) => all.map((one, n) => ({ ...one, name: `${prefix}${n}`, image: "app" })));
const podLevel = fc.record({ requests: someOf("4", "4Gi"), limits: someOf("8", "8Gi") }, { requiredKeys: [] });
const aPodSpec = fc.record({
  containers: containersOf("app", 1, fc.constant(undefined)),
  initContainers: containersOf("init", 0, fc.constantFrom(undefined, "Always")),
  resources: KUBERNETES_MINOR >= 34 ? fc.option(podLevel, { nil: undefined, freq: 4 }) : fc.constant(undefined),
});

it.each([...LIMIT_RANGES.entries()])(
  "gives a template the requests and limits that its pod gets: %i",
  async (n, item) => {
    const home = `defaults-${n}`;
    const create = (kind: string, name: string, spec?: object) =>
      cluster.api.create(inNamespace(home, { apiVersion: "v1", kind, metadata: { name }, spec }));
    const limitRange = { spec: { limits: item ? [{ type: "Container", ...item }] : [] } };
    await cluster.api.create(namespace(home));
    await create("ServiceAccount", "default");
    if (item) await create("LimitRange", "defaults", limitRange.spec);

    let compared = 0;
    for (const spec of fc.sample(aPodSpec, { seed: n, numRuns: 100 })) {
      const pod = await cluster.api
        .send("POST", `${pathOf("Pod", home)}?dryRun=All`, { metadata: { name: "web" }, spec })
        .catch((error) => {
          // A default may contradict what the pod says itself, and then there is no pod.
          if (!(error instanceof ApiError && /"code":4(03|22)/.test(error.message))) throw error;
        });
      if (!pod) continue;
      const ours = withDefaults(projectTemplate({ spec }).spec, projectLimitRange(limitRange).defaults);
      const real = projectPod(pod).spec;
      expect(
        { ...ours, podRequests: { ...ours.podRequests }, podLimits: { ...ours.podLimits } },
        JSON.stringify(spec),
      ).toEqual({ ...real, podRequests: { ...real.podRequests }, podLimits: { ...real.podLimits } });
      compared++;
    }
    expect(compared).toBeGreaterThan(50);
  },
);
