// Two real API servers behind one kubeconfig, whose current context is production.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { manifestsOf, webDeployment } from "../test/tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../test/tuning/loads.ts";
import { pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { programPath } from "./harness/control-plane.ts";
import { cpu, hpa, namespace } from "./harness/manifests.ts";
import { BUNDLE } from "./harness/operator.ts";

/** It leaves out what the API server fills in. */
const AUTOSCALER = hpa({ max: 60, metrics: [cpu(50)] });
AUTOSCALER.spec.behavior = { scaleUp: { stabilizationWindowSeconds: 0 } };
const MANIFESTS = manifestsOf(webDeployment(), AUTOSCALER);
const MISNAMED = manifestsOf(webDeployment(), hpa({ target: { name: "wbe" } }));

let clusters: Record<"production" | "staging", Cluster>;
const fileCalled = (name: string) => join(clusters.staging.sandbox.dir, name);

beforeAll(async () => {
  const start = () => startCluster({ install: false, controllers: false, metricsApis: ["resource"] });
  const [production, staging] = await Promise.all([start(), start()]);
  clusters = { production, staging };
  const entries = Object.entries(clusters).map(([name, { kubeconfig }]) => {
    const config = JSON.parse(readFileSync(kubeconfig, "utf8"));
    return {
      cluster: { ...config.clusters[0], name },
      user: { ...config.users[0], name },
      context: { name, context: { cluster: name, user: name } },
    };
  });
  const both = {
    "current-context": "production",
    clusters: entries.map(({ cluster }) => cluster),
    users: entries.map(({ user }) => user),
    contexts: entries.map(({ context }) => context),
  };
  writeFileSync(fileCalled("both.json"), JSON.stringify(both));
  writeFileSync(fileCalled("both-at-staging.json"), JSON.stringify({ ...both, "current-context": "staging" }));
  writeFileSync(fileCalled("cores.csv"), csvOf(dailyLoad(7), 7 * DAY));
  for (const { api } of Object.values(clusters)) await api.apply(namespace("shop"));
});
afterAll(() => Promise.all(Object.values(clusters ?? {}).map((cluster) => cluster.stop())));

async function deploy(manifests: string) {
  for (const cluster of Object.values(clusters)) {
    await cluster.kubectl(["-n=shop", "delete", "hpa,deployment", "--all"]);
    await cluster.kubectl(["-n=shop", "apply", "-f", "-"], manifests);
  }
}

function shell(line: string, kubeconfig = fileCalled("both.json")) {
  const { sandbox } = clusters.staging;
  const env = { PATH: `${dirname(programPath("kubectl"))}:/bin:/usr/bin`, HOME: sandbox.dir, KUBECONFIG: kubeconfig };
  return sandbox.run("sh", ["-c", `hpa_health() { '${process.execPath}' '${BUNDLE}' "$@"; }; cd; ${line}`], { env });
}

/** The clusters in which the report's first printed line changes an object, when it is run with production current. */
async function changedByLineIn(report: string) {
  const specsIn = ({ api }: Cluster) =>
    Promise.all(
      ["HorizontalPodAutoscaler", "Deployment"].map(async (kind) => (await api.get(pathOf(kind, "shop", "web"))).spec),
    ).then(JSON.stringify);
  const before = await Promise.all(Object.values(clusters).map(specsIn));
  const { code, stderr } = await shell(`cd /; ${/^ *(kubectl .*)/m.exec(report)?.[1]}`);
  expect(code, report + stderr).toBe(0);
  const after = await Promise.all(Object.values(clusters).map(specsIn));
  return Object.keys(clusters).filter((_, index) => before[index] !== after[index]);
}

describe.each([
  ["tune", MANIFESTS, "tune web --load cores.csv"],
  ["replay", MANIFESTS, "replay web --load cores.csv --max 70"],
  ["check", MISNAMED, "check --grace-period 0s"],
  ["explain", MISNAMED, "explain web"],
])("the printed line of %s", (command, manifests, call) => {
  beforeEach(() => deploy(manifests));

  it("changes the cluster of --context, which the report names", async () => {
    const { stdout, stderr } = await shell(`hpa_health ${call} -n shop --context staging`);
    expect(stdout, stderr).toMatch(/^Context: staging$/m);
    expect(await changedByLineIn(stdout)).toEqual(["staging"]);
  });

  if (command !== "tune") return;

  it("changes the cluster of --kubeconfig, from another folder too", async () => {
    writeFileSync(fileCalled("staging.json"), readFileSync(clusters.staging.kubeconfig));
    const { stdout } = await shell(`hpa_health ${call} -n shop --kubeconfig staging.json -o markdown`);
    expect(await changedByLineIn(stdout)).toEqual(["staging"]);
  });

  it("changes the cluster that was read, after the current context has been switched", async () => {
    const { stdout } = await shell(`hpa_health ${call} -n shop`, fileCalled("both-at-staging.json"));
    expect(await changedByLineIn(stdout)).toEqual(["staging"]);
  });
});

it("names the context in each JSON report, and fix takes the cluster's defaults for the file's", async () => {
  await deploy(MANIFESTS);
  for (const [call, kind] of [
    ["check", "List"],
    ["headroom", "HeadroomReport"],
    ["replay web --load cores.csv", "ReplayReport"],
    ["tune web --load cores.csv", "TuneReport"],
  ]) {
    await shell(`hpa_health ${call} -n shop --context staging -o json > report.json`);
    expect(JSON.parse(readFileSync(fileCalled("report.json"), "utf8"))).toMatchObject({ kind, context: "staging" });
  }
  writeFileSync(fileCalled("web.yaml"), MANIFESTS);
  const { code, stdout, stderr } = await shell("hpa_health fix --from report.json --goal cheaper -n shop -f web.yaml");
  expect([code, stderr]).toEqual([0, expect.stringContaining("Context: staging")]);
  expect(stdout).toMatch(/^\+ +averageUtilization: \d+$/m);
});
