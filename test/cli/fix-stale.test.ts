// Real reports, placed in files that are not the ones they were made of.
import { beforeAll, describe, expect, it } from "vitest";
import { container, cpu, deployment, hpa } from "../../e2e/harness/manifests.ts";
import { manifestsOf } from "../tuning/example.ts";
import { csvOf, dailyLoad, DAY } from "../tuning/loads.ts";
import { capped, checkReport, DEPLOYMENT, fix, health, HPA, misnamed, ofMax, SCALED_OBJECT } from "./fixing.ts";
import { folderWith, hpaHealth } from "./program.ts";

const WRITE = ["--write", "-f", "."];

async function reportOf(command: string, files: Record<string, string>, ...args: string[]) {
  const { stdout } = await hpaHealth([command, "-f", "web.yaml", "-o", "json", ...args], { cwd: folderWith(files) });
  return JSON.parse(stdout);
}

async function expectRefused(files: string | Record<string, string>, report: object, why: string, args = WRITE) {
  const { code, stderr, changed } = await fix(files, report, args);
  expect(stderr).toContain(why);
  expect({ code, changed }).toEqual({ code: 1, changed: {} });
}

describe.concurrent("a report of tune", () => {
  const workload = (requests = {}, limits?: object) =>
    deployment({ containers: [container("web", { cpu: "16", memory: "1Gi", ...requests }, limits)] });
  const AUTOSCALER = hpa({ min: 12, max: 60 });
  const autoscaler = (spec: object) => ({ ...AUTOSCALER, spec: { ...AUTOSCALER.spec, ...spec } });
  const SIZED = [...WRITE, "--goal", "rightsized"];
  let report: any;
  beforeAll(async () => {
    const files = { "web.yaml": manifestsOf(workload(), AUTOSCALER), "cores.csv": csvOf(dailyLoad(7), 7 * DAY) };
    report = await reportOf("tune", files, "--load", "cores.csv");
  });

  it.each<[string, any[], string]>([
    ["a newer request", [workload({ cpu: "3" }), AUTOSCALER], 'requests.cpu of Deployment "web" is "3" in the files'],
    ["a new limit", [workload({}, { cpu: "20" }), AUTOSCALER], 'limits.cpu of Deployment "web" is "20" in the files'],
    [
      "another target",
      [workload(), autoscaler({ scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web-v2" } })],
      'scaleTargetRef.name of HorizontalPodAutoscaler "web" is "web-v2"',
    ],
    ["another metric", [workload(), hpa({ min: 12, max: 60, metrics: [] })], "spec.metrics[0]"],
    [
      "a new behavior",
      [workload(), autoscaler({ behavior: { scaleUp: { stabilizationWindowSeconds: 900 } } })],
      "spec.behavior.scaleUp.stabilizationWindowSeconds",
    ],
  ])("is refused where Git has %s", async (_, objects, why) => {
    await expectRefused({ "web.yaml": manifestsOf(...objects) }, report, why, SIZED);
  });

  it("is placed where Git differs only in spelling, defaults and fields that it does not rest on", async () => {
    const respelt = workload({ cpu: "16000m", memory: "1024Mi" });
    respelt.spec.template.spec.containers[0].image = "web:2";
    const spelledOut = autoscaler({ behavior: { scaleDown: { selectPolicy: "Max" } } });
    const { code, stderr, changed } = await fix({ "web.yaml": manifestsOf(respelt, spelledOut) }, report, SIZED);
    expect([code, Object.keys(changed)], stderr).toEqual([0, ["web.yaml"]]);
  });
});

it.concurrent("places one option of a report, and then refuses its alternative", async () => {
  const large = deployment({ containers: [container("web", { cpu: "4" })] });
  const files = {
    "web.yaml": manifestsOf(large, hpa({ min: 3, max: 60, metrics: [cpu(30)] })),
    "cores.csv": csvOf(dailyLoad(7), 7 * DAY),
  };
  const report = await reportOf("tune", files, "--load", "cores.csv");
  const { options } = report.items[0];
  // The second has to ask for something that the first does not bring.
  const [first, second] = options
    .flatMap((one: any) => options.map((other: any) => [one, other]))
    .find(([one, other]: any) => other.changes.some((change: string) => !one.changes.includes(change)))
    .map(({ goal }: any) => [...WRITE, "--goal", goal]);
  const { code, cwd } = await fix(files, report, first);
  expect(code).toBe(0);
  await expectRefused(cwd, report, "another of its options was placed", second);
});

describe.concurrent("a report of headroom or check", () => {
  it("is refused where Git has another target for the metric that the maximum was worked out from", async () => {
    const text = `${DEPLOYMENT}---\n${HPA}`;
    const report = await reportOf("headroom", { "web.yaml": text }, "--factor", "4");
    await expectRefused({ "web.yaml": text.replace("70", "35") }, report, "is 35 in the files, and was 70");
  });

  it("is refused where a ScaledObject has gained a trigger, and holds none of their settings", async () => {
    const scaledObject = `${SCALED_OBJECT.replace("type: memory", "type: cpu\n      metricType: Utilization")}  minReplicaCount: 2\n  maxReplicaCount: 4\n`;
    const text = `${DEPLOYMENT}---\n${scaledObject.replace("query: up", "password: s3cret")}`;
    const report = await reportOf("headroom", { "web.yaml": text }, "--factor", "4", "--rate", "s0-prometheus");
    expect(JSON.stringify(report)).not.toContain("s3cret");
    expect(await fix({ "web.yaml": text }, report, WRITE)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("maxReplicaCount: 10"),
    });
    const more = text.replace("  minReplicaCount", "    - { type: cron, metadata: {} }\n$&");
    await expectRefused({ "web.yaml": more }, report, "triggers.length of ScaledObject");
  });

  it("is refused where a colleague has corrected the target otherwise", async () => {
    const text = misnamed(`${DEPLOYMENT}---\n${HPA}`);
    const report = await reportOf("check", { "web.yaml": text });
    expect(await fix({ "web.yaml": text }, report, WRITE)).toMatchObject({ code: 0 });
    await expectRefused({ "web.yaml": text.replace("wbe", "api") }, report, 'is "api" in the files, and was "wbe"');
  });
});

describe.concurrent("a report of namespace shop, on files that name none", () => {
  const service = (namespace: string) =>
    `{apiVersion: v1, kind: Service, metadata: {name: s, namespace: ${namespace}}}`;

  it.each<[string, Record<string, string>]>([
    ["no sign", { "k8s/hpa.yaml": HPA }],
    ["a neighbour of another namespace", { "shop/hpa.yaml": HPA, "shop/s.yaml": service("staging") }],
    ["a sign in another folder", { "prod/hpa.yaml": HPA, "other/s.yaml": service("shop") }],
    ["a kustomization without one", { "k8s/hpa.yaml": HPA, "k8s/kustomization.yaml": "resources: [hpa.yaml]" }],
  ])("asks for -n where there is %s", async (_, files) => {
    await expectRefused(files, capped(), "Use -n");
    expect(await fix(files, capped(), [...WRITE, "-n", "shop"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("maxReplicas: 12"),
    });
    expect(await fix(files, capped(), [...WRITE, "-n", "prod"])).toMatchObject({ code: 0, stdout: "", changed: {} });
  });

  it.each<[string, Record<string, string>]>([
    ["a neighbour of that namespace", { "k8s/hpa.yaml": HPA, "k8s/s.yaml": service("shop") }],
    ["its Namespace", { "k8s/hpa.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n---\n${HPA}` }],
    ["a folder of its name", { "shop/hpa.yaml": HPA }],
  ])("is placed on the sign of %s", async (_, files) => {
    const { code, changed } = await fix(files, capped(), WRITE);
    expect([code, Object.keys(changed)]).toEqual([0, [Object.keys(files)[0]]]);
  });

  it("takes a folder that is named after the app for no sign", async () => {
    await expectRefused({ "web/hpa.yaml": HPA }, checkReport(health(ofMax(5, 9), { namespace: "web" })), "Use -n");
  });

  it("does not choose between two namespaces of the report", async () => {
    const report = checkReport(health(ofMax(5, 9), { namespace: "default" }), health(ofMax(5, 7)));
    await expectRefused({ "a.yaml": HPA }, report, "Use -n");
  });
});
