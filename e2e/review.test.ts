// HpaReviews on the real API server: what writes them, under the shipped permissions, and what reads them.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { chartYaml } from "../test/deploy/render.ts";
import { manifestsOf } from "../test/tuning/example.ts";
import { FLEET, service } from "../test/tuning/fleet.ts";
import { listen, passOn } from "../test/tuning/prometheus.ts";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { ROOT } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { inNamespace, namespace } from "./harness/manifests.ts";
import type { Operator } from "./harness/operator.ts";
import { AS_GENERATED, stageFleet } from "./tuning/fleet.ts";

const JOB = "system:serviceaccount:hpa-health:hpa-health-review";
const SERVICES = [FLEET.capped, FLEET.cautious];
const UNRECORDED = service("unrecorded", "shop", {}, { load: () => 0 });

let cluster: Cluster;
let operator: Operator;
let prometheus: string;
let kubeconfig: string;

beforeAll(async () => {
  cluster = await startCluster({
    metricsApis: ["resource"],
    users: ["viewer"],
    graceSeconds: 60,
    apiServerFlags: ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"],
  });
  await cluster.kubectl(["apply", "-f", join(ROOT, "config/components/review/rbac.yaml")]);
  kubeconfig = cluster.writeKubeconfig({ token: await cluster.serviceAccountToken("hpa-health", "hpa-health-review") });
  prometheus = await stageFleet(cluster, SERVICES);
  for (const object of UNRECORDED.objects) await cluster.api.apply(inNamespace("default", object));
  operator = await cluster.startOperator();
  await eventually(() => {
    for (const name of ["capped", "cautious", "unrecorded"])
      assert.equal(cluster.healths.latest("default", name)?.status?.state, "Healthy");
  });
});
afterAll(() => cluster?.stop());

const tune = (args: string[], options = { kubeconfig }) =>
  cluster.hpaHealth(["tune", `--prometheus=${prometheus}`, ...AS_GENERATED, ...args], options);
const reviewOf = async (name: string): Promise<KubeObject> =>
  JSON.parse(await cluster.kubectl(["get", "hpareview", name, "-o=json"]));
const gaugesOf = async (name: string) => {
  const { text } = await operator.scrape();
  const lines = text.matchAll(new RegExp(`^hpa_health_review_(\\w+)\\{.*autoscaler="${name}"\\} (.*)$`, "gm"));
  return Object.fromEntries([...lines].map(([, gauge, value]) => [gauge, Number(value)]));
};

describe("tune --publish", () => {
  let items: Record<string, KubeObject>;

  it("exports no gauge of a review before there is one", async () => {
    expect((await operator.scrape()).text).not.toContain("hpa_health_review_");
  });

  it("writes one for each HPA, with the item of the report cut to the recommended option", async () => {
    const { code, stdout, stderr } = await tune(["-A", "--publish", "--price=cpu=25,memory=3", "-o=json"]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("Published 3 of 3 HpaReviews.")]);
    items = Object.fromEntries(JSON.parse(stdout).items.map((item: KubeObject) => [item.name, item]));
    const { namespace: _, name, options, ...item } = items.cautious!;
    const { metadata, status } = await reviewOf(name);
    expect(options.length).toBeGreaterThan(1);
    expect(status).toMatchObject(item);
    expect(status.options).toEqual(options.filter(({ goal }: KubeObject) => goal === item.recommended));
    const { uid } = (await cluster.api.get(pathOf("HorizontalPodAutoscaler", "default", name))).metadata;
    expect(metadata.ownerReferences).toMatchObject([{ kind: "HorizontalPodAutoscaler", uid, controller: true }]);
  });

  it("shows them in kubectl get, and calls one without a history neither at risk nor safe", async () => {
    expect((await cluster.kubectl(["get", "hpareview"])).trim().split("\n")).toEqual([
      expect.stringMatching(/^NAME +AT-RISK +PEAK-FACTOR +CORES +USED +SAVES +ADVICE +REVIEWED$/),
      expect.stringMatching(/^capped +true +0\.\d+ +\d\.\d +\d(\.\d)? +-0\.\d\d? +maxReplicas 9 → \d+ +\d+s$/),
      expect.stringMatching(/^cautious +false +[\d.]+ +[\d.]+ +[\d.]+ +[\d.]+ +cpu target 45% → /),
      expect.stringMatching(/^unrecorded +cannot tell: no history +\d+s$/),
    ]);
  });

  it("gives the operator its gauges, and none for what is not known", async () => {
    const { usage, peakFactor, options } = items.capped!;
    const seconds = async (name: string) => Date.parse((await reviewOf(name)).status.reviewedAt) / 1000;
    await eventually(async () => {
      expect(await gaugesOf("capped")).toEqual({
        at_risk: 1,
        change_hurt: 0,
        peak_factor: peakFactor,
        requested_cores: usage.requestedCores,
        used_cores: usage.usedCores,
        saving_cores: options[0].saving.cores,
        timestamp_seconds: await seconds("capped"),
      });
      expect(await gaugesOf("unrecorded")).toEqual({ timestamp_seconds: await seconds("unrecorded") });
    });
  });

  it("keeps the last review of an HPA whose query fails, and renews the others", async () => {
    const [capped, cautious] = [await reviewOf("capped"), await reviewOf("cautious")];
    const front = await listen((request, response) => {
      if (request.url!.includes("cautious")) response.writeHead(429, { "retry-after": "0" }).end();
      else void passOn(prometheus, request, response);
    });
    const { code, stderr } = await tune(["--publish", `--prometheus=${front}`]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("Published 2 of 3 HpaReviews.")]);
    expect(await reviewOf("cautious")).toEqual(cautious);
    const { status } = await reviewOf("capped");
    expect(status.reviewedAt > capped.status.reviewedAt).toBe(true);
    expect(status.options[0].saving).not.toHaveProperty("money");
  });

  it("lets the view role read them, names its refusal to write, and still prints the report", async () => {
    await cluster.kubectl(["create", "rolebinding", "view", "--clusterrole=view", "--user=viewer"]);
    const asViewer = { kubeconfig: cluster.writeKubeconfig({ token: cluster.tokens.viewer }) };
    await eventually(() => cluster.kubectl(["get", "hpareviews,hpa", "--as=viewer"]));
    const refused = await tune(["capped", "--publish"], asViewer);
    expect([refused.code, refused.stdout]).toEqual([2, expect.stringContaining("At risk")]);
    expect(refused.stderr).toMatch(/cannot write an HpaReview in namespace "default": .*forbidden/);
  });
});

describe("the other commands", () => {
  it("explain shows the review", async () => {
    const { stdout } = await cluster.hpaHealth(["explain", "capped"]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(/Review, \w+ old At risk: .* To end the risk, set maxReplicas 9 → /);
  });

  it("headroom starts from the reviewed peak, and says so first", async () => {
    const { code, stdout } = await cluster.hpaHealth(["headroom"]);
    expect(stdout).toMatch(/^At the reviewed peak \(the present load for 1 HPA\), of 3 HPAs: 1 will not hold/);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^default\/capped +NO /m)]);
    const present = await cluster.hpaHealth(["headroom", "--no-review"]);
    expect([present.code, present.stdout]).toEqual([0, expect.stringMatching(/^At the present load, of 3/)]);
  });

  it("fix takes one review or a list, and leaves out one that is over a week old", async () => {
    const file = join(cluster.sandbox.dir, "fleet.yaml");
    async function fixed(input: string) {
      writeFileSync(file, manifestsOf(...SERVICES.flatMap(({ objects }) => objects)));
      const { code, stderr } = await cluster.hpaHealth(["fix", "--from=-", "--write", "-n=default", `-f=${file}`], {
        input,
      });
      expect(code, stderr).toBe(0);
      const text = readFileSync(file, "utf8");
      return { capped: !text.includes("maxReplicas: 9\n"), cautious: !text.includes("averageUtilization: 45"), stderr };
    }
    const all = () => cluster.kubectl(["get", "hpareview", "-o=json"]);
    expect(await fixed(await all())).toMatchObject({ capped: true, cautious: true });
    expect(await fixed(JSON.stringify(await reviewOf("capped")))).toMatchObject({ capped: true, cautious: false });

    const reviewedAt = new Date(Date.now() - 8 * 86_400_000).toISOString();
    await cluster.kubectl([
      "patch",
      "hpareview/capped",
      "--type=merge",
      "-p",
      JSON.stringify({ status: { reviewedAt } }),
    ]);
    expect(await fixed(await all())).toEqual({
      capped: false,
      cautious: true,
      stderr: expect.stringContaining("default/capped is over a week old"),
    });
  });
});

describe("the CronJob's account", () => {
  it("may write nothing but HpaReviews", async () => {
    const rulesOf = async (user: string) =>
      (await cluster.kubectl(["auth", "can-i", "--list", "--no-headers", `--as=${user}`]))
        .replace(/ +/g, " ")
        .split("\n");
    const anyones = await rulesOf("system:serviceaccount:hpa-health:default");
    const writing = (await rulesOf(JOB)).filter((rule) => !anyones.includes(rule) && !/\[(get|list)\]$/.test(rule));
    expect(writing).toEqual(["hpareviews.hpahealth.dev [] [] [create patch delete]"]);
  });

  it("works in chosen namespaces with Roles only, and takes over the review of an HPA that was made anew", async () => {
    await cluster.api.create(namespace("addons"));
    const chart = chartYaml({ review: { enabled: true }, namespaces: ["default"], crd: { install: false } }, "addons");
    await cluster.kubectl(["apply", "-f", "-"], chart);
    const token = await cluster.serviceAccountToken("addons", "hpa-health-review");
    await cluster.kubectl(["delete", "hpa/capped", "--cascade=orphan"]);
    const { uid } = (await cluster.api.create(inNamespace("default", FLEET.capped.objects[1]))).metadata;
    const { code, stderr } = await tune(["--publish", "-n=default"], {
      kubeconfig: cluster.writeKubeconfig({ token }),
    });
    expect(code, stderr).toBe(0);
    expect((await reviewOf("capped")).metadata.ownerReferences).toMatchObject([{ uid }]);
  });
});

it("goes with its HPA, and so do its gauges", async () => {
  await cluster.kubectl(["delete", "hpa/cautious"]);
  await eventually(async () => {
    expect(await cluster.kubectl(["get", "hpareview", "-o=name"])).not.toContain("cautious");
    expect(await gaugesOf("cautious")).toEqual({});
  });
});
