// docs/week.md, followed from top to bottom. Its commands run as they are written, and must print what it shows.
// The test plays the rest of the world: the load, the passing days, and the kubelet that runs the chart's two pods.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { manifestsOf } from "../test/tuning/example.ts";
import { pastOf, type Service, service } from "../test/tuning/fleet.ts";
import { dailyLoad, DAY, MINUTE } from "../test/tuning/loads.ts";
import { listen, passOn, startWithFleet } from "../test/tuning/prometheus.ts";
import { MONITORING_CRDS, type Prometheus, startPrometheus } from "./alerts/prometheus.ts";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { ROOT } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { shareOf } from "./harness/load.ts";
import { cpu, inNamespace, namespace } from "./harness/manifests.ts";
import { assertShows, blocksOf } from "./week/guide.ts";
import { terminalFor } from "./week/terminal.ts";

const HPA = "HorizontalPodAutoscaler";
/** The guide's commands assume the controller's default sync period, so the past has it. */
const STEP_MS = 15_000;
const [DAYS_BEFORE, DAYS_AFTER] = [7, 4];

const daily = dailyLoad(DAYS_BEFORE + DAYS_AFTER, 1, 0.1);
const PEAK_CORES = 4;
/** The page is in cart's history too: half an hour, shortly before the review. */
const cartLoad = (ms: number) =>
  Math.abs(ms - (DAYS_BEFORE * DAY - 120 * MINUTE)) < 15 * MINUTE ? PEAK_CORES : 0.15 * daily(ms);
// Simulated pods start at once, and those of the generated past in a minute.
const metadata = { annotations: { "hpahealth.dev/startup": "60s" } };
const SERVICES = {
  cart: service("cart", "shop", { max: 5, metrics: [cpu(80)], metadata }, { load: cartLoad }),
  search: service("search", "shop", { metrics: [cpu(45)], metadata }, { load: (ms) => 0.4 * daily(ms) }),
};

const blocks = blocksOf(readFileSync(join(ROOT, "docs/week.md"), "utf8"));
let cluster: Cluster;
let terminal: ReturnType<typeof terminalFor>;
let [release, repository] = ["", ""];
let alerting: Prometheus;
/** The Prometheus that answers at $PROMETHEUS. */
let store: string;

/** Runs the guide's next block, which must be in this section, and compares its output with any that the guide shows. */
async function next(section: string, folder = repository) {
  const block = blocks.shift();
  assert(block && block.section.startsWith(section), `the guide's next block is not under "${section}"`);
  const output = await terminal.run(folder, block.script);
  if (block.sample) assertShows(output, block.sample);
  return output;
}

const live = (kind: string, name: string, inside = "shop") => cluster.api.get(pathOf(kind, inside, name));
const statusOf = (name: string) => cluster.healths.latest("shop", name)?.status;
const targetOf = ({ spec }: KubeObject): number => spec.metrics[0].resource.target.averageUtilization;
async function committedHpa(branch: string, name: string): Promise<KubeObject> {
  const text = await terminal.run(repository, `git show ${branch}:k8s/${name}.yaml`);
  return parseAllDocuments(text)[1]!.toJS();
}

function setCartLoad(millicores: number) {
  cluster.metrics.setLoad(
    "shop",
    (pod, pods) => {
      const { app } = pod.metadata.labels;
      const siblings = pods.filter((other) => other.metadata.labels.app === app);
      return { app: { cpu: shareOf(app === "cart" ? millicores : 300, pod, siblings), memory: 800 } };
    },
    "instant",
  );
}

async function recordPast(services: Service[], days: number) {
  const options = { days, stepMs: STEP_MS, earlierDays: DAYS_BEFORE };
  const pasts = services.map((one) => ({ ...pastOf(one, options), namespace: "shop" }));
  store = await startWithFleet(cluster.sandbox, pasts, { stepMs: STEP_MS });
}

/** Runs the installed CronJob's container, as its ServiceAccount. */
async function runNightlyReview() {
  const { spec } = (await cluster.api.get("/apis/batch/v1/namespaces/hpa-health/cronjobs/hpa-health-review")).spec
    .jobTemplate.spec.template;
  const token = await cluster.serviceAccountToken("hpa-health", spec.serviceAccountName);
  const args = [...spec.containers[0].args, `--kubeconfig=${cluster.writeKubeconfig({ token })}`];
  await terminal.run(terminal.home, `hpa-health ${args.map((arg) => `'${arg}'`).join(" ")}`);
}

beforeAll(async () => {
  cluster = await startCluster({ install: false, metricsApis: ["resource"], crds: MONITORING_CRDS });
  terminal = terminalFor(cluster, {
    PROMETHEUS: await listen((request, response) => void passOn(store, request, response)),
  });
  repository = join(terminal.home, "shop");
  mkdirSync(join(repository, "k8s"), { recursive: true });
  for (const [name, { objects }] of Object.entries(SERVICES)) {
    const [workload, autoscaler] = objects.map((object) => inNamespace("shop", object));
    const unpinned = { ...workload, spec: { ...workload!.spec, replicas: undefined } };
    writeFileSync(join(repository, "k8s", `${name}.yaml`), manifestsOf(unpinned, autoscaler!));
  }
  await cluster.api.create(namespace("shop"));
  setCartLoad(300);
  await terminal.run(repository, "git init -b main; git add .; git commit -m 'Add the shop'; kubectl apply -f k8s/");
  [release] = await Promise.all([terminal.release(), recordPast(Object.values(SERVICES), DAYS_BEFORE)]);
});
afterAll(() => cluster?.stop());

// Each day builds on the one before, so after a failure the others would only wait for their deadlines.
let hasFailed = false;
beforeEach(({ skip, onTestFailed }) => {
  skip(hasFailed);
  onTestFailed(() => void (hasFailed = true));
});

it("installs the command and the operator from a release", async () => {
  expect(await next("Monday", release)).toContain("STATUS: deployed");
  const { args } = (await live("Deployment", "hpa-health", "hpa-health")).spec.template.spec.containers[0];
  const operator = await cluster.startOperator(args.slice(1), { bundle: join(terminal.home, "bin/hpa-health") });
  const rules = await live("PrometheusRule", "hpa-health", "hpa-health");
  alerting = await startPrometheus(cluster.sandbox, operator.url, { rules: rules.spec });

  await eventually(() => {
    for (const name of Object.keys(SERVICES))
      expect(statusOf(name)).toMatchObject({
        reason: "IdleAtMin",
        replicas: { ready: 2, asked: 2, needed: expect.any(Number) },
      });
  });
  expect((await next("Monday")).match(/^\w+(?= +Healthy )/gm)).toEqual(["cart", "search"]);
});

it("pages for a capped HPA, names the fault and its fix, and recovers with the fix from Git", async () => {
  setCartLoad(1000 * PEAK_CORES);
  const page = await eventually(async () => {
    const alerts: KubeObject[] = (await alerting.get("alerts")).alerts;
    const firing = alerts.find(({ labels, state }) => labels.alertname === "HpaCapacityShort" && state === "firing");
    expect(firing?.annotations.description).toContain("CappedAtMax. Ready 5, needed 10, max 5");
    return firing!;
  });
  expect(page.annotations.description).toContain(blocks[0]!.script.trim());

  const explained = await next("Tuesday");
  expect(explained).toContain("Degraded shop/cart: CappedAtMax");
  const advised = Number(/Fix: Raise maxReplicas to (\d+)/.exec(explained)?.[1]);
  expect(advised).toBeGreaterThanOrEqual(10);

  await next("Tuesday");
  expect((await committedHpa("main", "cart")).spec.maxReplicas).toBe(advised);
  await eventually(async () => {
    expect(statusOf("cart")).toMatchObject({ state: "Healthy", replicas: { ready: 10 } });
    expect(await alerting.firing()).not.toContain("HpaCapacityShort shop");
  });
});

it("has a review of each HPA after the night", async () => {
  await runNightlyReview();
  expect((await next("Wednesday")).match(/^\w+(?= +false )/gm)).toEqual(["cart", "search"]);
  const { status } = await cluster.api.get("/apis/hpahealth.dev/v1alpha1/namespaces/shop/hpareviews/search");
  expect(status).toMatchObject({ outcome: "Improvable", recommended: "cheaper" });
});

it("commits the review's advice on a branch, and leaves the cluster as it is", async () => {
  const advice = await cluster.kubectl(["get", "hpareview/search", "-n=shop", "-o=jsonpath={.status.summary.advice}"]);
  await next("Thursday");
  expect(advice).toContain(`cpu target 45% → ${targetOf(await committedHpa("HEAD", "search"))}%`);
  expect(await terminal.run(repository, "git diff --name-only main HEAD")).toBe("k8s/search.yaml\n");
  expect(targetOf(await live(HPA, "search"))).toBe(45);
});

it("plans the branch, and deploys it", async () => {
  const target = targetOf(await committedHpa("HEAD", "search"));
  const plan = await next("Friday");
  expect(plan).toMatch(/^Untried shop\/search/m);
  expect(plan).toContain(`Change: cpu target 45% → ${target}%`);

  await next("Friday");
  expect(targetOf(await committedHpa("main", "search"))).toBe(target);
  expect(targetOf(await live(HPA, "search"))).toBe(target);
});

it("says some days later that the change helped", async () => {
  // The days since then run under whatever the guide's commands have deployed.
  const deployed = await live(HPA, "search");
  const { search } = SERVICES;
  await recordPast([{ ...search, objects: [search.objects[0], deployed] }], DAYS_BEFORE + DAYS_AFTER);
  expect(await next("The next week")).toContain(`(cpu target 45% → ${targetOf(deployed)}%) helped`);
});

it("has run every block of the guide", () => {
  expect(blocks).toEqual([]);
});
