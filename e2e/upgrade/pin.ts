// Records what this checkout offers and stores, in test/releases/COMMIT. Run it once, on the released commit:
//   make build control-plane test-programs && npx tsx e2e/upgrade/pin.ts
// Then name it in test/releases/releases.ts, and keep only stored.json and cluster.json of the release before.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import packageJson from "../../package.json" with { type: "json" };
import { ALL_REASONS } from "../../src/api/reasons.ts";
import { EVERY_OPTION, ofKind, renderChart } from "../../test/deploy/render.ts";
import { fieldsOf, LATEST_RELEASE } from "../../test/releases/releases.ts";
import { webDeployment } from "../../test/tuning/example.ts";
import { csvOf, dailyLoad, DAY, MINUTE } from "../../test/tuning/loads.ts";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { perPod, shared } from "../harness/load.ts";
import { container, containerCpu, cpu, deployment, hpa, memory } from "../harness/manifests.ts";
import { BUNDLE } from "../harness/operator.ts";
import { SCENARIOS, startScenarioCluster } from "../scenarios/index.ts";
import { scaledObject } from "../scenarios/scaled-objects.ts";
import type { Scenario } from "../scenarios/scenario.ts";
import { Stage } from "../scenarios/stage.ts";

const commit = execFileSync("git", ["rev-parse", "--short=7", "HEAD"], { encoding: "utf8" }).trim();
const folder = join("test", "releases", commit);
const write = (file: string, data: unknown) => writeFileSync(join(folder, file), `${JSON.stringify(data, null, 1)}\n`);
const writeRows = (file: string, rows: unknown[]) =>
  writeFileSync(join(folder, file), `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`);

function run(args: string[], objects: object[] = []) {
  const input = objects.map((object) => JSON.stringify(object)).join("\n---\n");
  return spawnSync(process.execPath, [BUNDLE, ...args], { input, cwd: folder, encoding: "utf8", env: {} });
}

const known = (name: string) => SCENARIOS.find((scenario) => scenario.name === name)!;
const STORIES: Scenario[] = [
  { ...known("no-requests"), name: "blind" },
  known("capped"),
  known("stuck-consumer"),
  { ...known("scale-up-disabled"), name: "in-grace", expected: { state: "Pending", reason: "ScaleUpBlocked" } },
  {
    name: "overshoot",
    objects: [
      deployment({
        replicas: 4,
        containers: [{ name: "web", image: "web", resources: { requests: { memory: "100Mi" } } }],
        spec: { strategy: { rollingUpdate: { maxSurge: "100%", maxUnavailable: 0 } } },
      }),
      hpa({ max: 8, metrics: [memory(70)] }),
    ],
    load: perPod(0, 60),
    async story(s) {
      await s.reaches({ state: "Healthy" });
      const { template } = deployment({ pods: { readyAfterSeconds: 8 } }).spec;
      await s.patch("Deployment", "web", { spec: { template: { metadata: template.metadata } } });
      await eventually(() => assert.equal(s.pods().length, 8));
      await s.reaches({ state: "Degraded", replicas: { ready: 8, asked: 8 } });
    },
    expected: { state: "Degraded", reason: "Overshoot" },
  },
  {
    name: "overwritten",
    objects: [deployment(), hpa()],
    async story(s) {
      for (let count = 1; count <= 4; count++) {
        await eventually(() => assert.equal(s.status()!.history.length, 2 * count - 1));
        await s.podsReady(4);
        if (count < 4) await s.kubectl("scale", "deployment/web", "--replicas=2");
      }
    },
    expected: { state: "Degraded", reason: "ReplicasOverwritten" },
  },
  {
    name: "mended",
    objects: [deployment({ replicas: 1 }), hpa({ metrics: [containerCpu("absent", 70)] })],
    load: shared(130),
    async story(s) {
      await s.reaches({ state: "Failing", replicas: { ready: 2 } });
      await s.edit(hpa());
    },
    expected: { state: "Healthy" },
  },
];

async function pinStored() {
  const cluster = await startScenarioCluster({ graceSeconds: 600, periods: { downscaleStabilization: 300 } });
  try {
    const operator = await cluster.startOperator(["--leader-elect"]);
    const stages = STORIES.map((story) => new Stage(cluster, story));
    await Promise.all(stages.map((stage) => stage.play().then(() => stage.settles())));
    await Promise.all(stages.map((stage) => stage.settles()));
    const listed = async (kind: string, apiVersion: string) =>
      (await cluster.api.list(pathOf(kind)))
        .filter(({ metadata }: KubeObject) => STORIES.some(({ name }) => name === metadata.namespace))
        .map((object: KubeObject) => ({ apiVersion, kind, ...object }));
    const { samples } = await operator.scrape();
    const healths = await listed("HpaHealth", "hpahealth.dev/v1alpha1");
    for (const { metadata } of healths) delete metadata.managedFields;
    write("stored.json", { takenAt: new Date().toISOString(), healths });
    const kinds = { HorizontalPodAutoscaler: "autoscaling/v2", Deployment: "apps/v1", Pod: "v1" };
    const objects = await Promise.all(Object.entries(kinds).map(([kind, version]) => listed(kind, version)));
    writeRows("cluster.json", objects.flat());
    const ours = samples.filter(({ name }) => name.startsWith("hpa_health_"));
    return Object.fromEntries(ours.map(({ name, labels }) => [name, Object.keys(labels)]));
  } finally {
    await cluster.stop();
  }
}

function pinOffered(series: object) {
  const helpOf = (command: string) => run(command ? [command, "--help-all"] : ["--help"]).stdout;
  const commands = [...helpOf("").matchAll(/^ {2}(\w+) \[options\]/gm)].map(([, command]) => command!);
  const flagsOf = (command: string) =>
    [...helpOf(command).matchAll(/^ {2}((?:-\w, )?--[\w-]+(?: [<[]\S+)?)/gm)].map(([, flag]) => flag);
  const { rules } = ofKind(renderChart(EVERY_OPTION), "PrometheusRule")[0].spec.groups[0];
  write("offered.json", {
    programs: Object.keys(packageJson.bin),
    flags: Object.fromEntries(["", ...commands].map((command) => [command, flagsOf(command)])),
    reasons: ALL_REASONS,
    series,
    alerts: rules.flatMap(({ alert, for: wait, labels }: KubeObject) => (alert ? { alert, for: wait, labels } : [])),
    records: rules.flatMap(({ record }: KubeObject) => record ?? []),
  });
}

function pinCalls() {
  writeFileSync(join(folder, "cores.csv"), csvOf(dailyLoad(7), 7 * DAY, 10 * MINUTE));
  const cautious = [webDeployment(), hpa({ max: 60, metrics: [cpu(50)] })];
  const onLoad = (line: string) => `${line} -f - --load cores.csv`.split(" ");
  const blind = known("no-requests").objects;
  const oversized = [
    deployment({ containers: [container("web", { cpu: "16", memory: "1Gi" })] }),
    hpa({ min: 12, max: 60 }),
  ];
  const quota = {
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "compute" },
    spec: { hard: { pods: "5" } },
  };
  const worker = [
    deployment(),
    scaledObject({ triggers: [{ type: "redis", metadata: { listName: "jobs", listLength: "5" } }] }),
  ];
  const added = [
    {
      name: "a replay of another size",
      args: onLoad("replay web --request cpu=250m --factor 2 -o json"),
      input: cautious,
    },
    { name: "a tuning of sizes, by team", args: onLoad("tune --group-by team -o json"), input: oversized },
    { name: "a tuning of a queue", args: onLoad("tune web --service-time 1s --max-wait 2m -o json"), input: worker },
    { name: "a tuning as Markdown", args: onLoad("tune web --only max,target -o markdown"), input: cautious },
    { name: "a forecast that holds", args: "headroom -f - --factor 2".split(" "), input: cautious },
    { name: "a forecast of a cap", args: "headroom -f - --factor 9 -o json".split(" "), input: [deployment(), hpa()] },
    { name: "a forecast of a quota", args: "headroom -f - --factor 4 -o json".split(" "), input: [...cautious, quota] },
    { name: "a fix without a place", args: ["fix"], input: [] },
    { name: "code scanning of a stream", args: "check -f - -o sarif --attribute-to k.yaml".split(" "), input: blind },
  ];
  const earlier = LATEST_RELEASE.calls;
  const calls = [...new Map([...earlier, ...added].map((call) => [call.name, call])).values()];
  writeRows(
    "calls.json",
    calls.map(({ name, args, input }) => {
      const { status: code, stdout } = run(args, input);
      const fields = args.includes("json") ? [...new Set(fieldsOf(JSON.parse(stdout)))] : [];
      return { name, args, input, code, fields };
    }),
  );
}

mkdirSync(folder);
copyFileSync("crds/hpahealths.hpahealth.dev.yaml", join(folder, "crd.yaml"));
copyFileSync("config/chart/values.yaml", join(folder, "values.yaml"));
pinCalls();
pinOffered(await pinStored());
