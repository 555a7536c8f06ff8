import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { programPath } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { isReady } from "./harness/kubelet.ts";
import { type Load, perPod, shared } from "./harness/load.ts";
import {
  averageValue,
  budget,
  claim,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  inNamespace,
  memory,
  namespace,
  podsMetric,
  podTemplate,
  verticalAutoscaler,
} from "./harness/manifests.ts";
import { BUNDLE, type Operator } from "./harness/operator.ts";
import { freePort } from "./harness/ports.ts";
import { crd, VERTICAL_AUTOSCALER } from "./scenarios/custom-resources.ts";

let cluster: Cluster;
let operator: Operator;

beforeAll(async () => {
  // The pods are back-dated, and the reports are compared number by number.
  cluster = await startCluster({
    users: ["viewer"],
    metricsApis: ["resource", "external"],
    crds: [crd(VERTICAL_AUTOSCALER)],
    sampling: "instant",
  });
  await cluster.api.apply(namespace("watched"));
  operator = await cluster.startOperator(["--namespace=watched", "--leader-elect"]);
});
afterAll(() => cluster?.stop());

async function stage(name: string, load: Load, ...objects: KubeObject[]) {
  await cluster.api.apply(namespace(name));
  cluster.metrics.setLoad(name, load);
  for (const object of objects) await cluster.api.apply(inNamespace(name, object));
}

/** Waits on the HPA itself, which is far cheaper than running the program until it agrees. */
const hpaSays = (name: string, text: string | RegExp, hpaName = "web") =>
  eventually(async () => {
    const { status } = await cluster.api.get(pathOf("HorizontalPodAutoscaler", name, hpaName));
    expect(JSON.stringify(status)).toMatch(text);
  });

/** The first run whose output has this text. */
const prints = (text: string | RegExp, args: string[], options?: { kubeconfig: string }) =>
  eventually(
    async () => {
      const result = await cluster.hpaHealth(args, options);
      expect(result.stdout || result.stderr).toMatch(text);
      return result;
    },
    { intervalMs: 1500 },
  );

const settled = { startedSecondsAgo: 600 };
const withSidecar = (requests?: object) =>
  deployment({ containers: [container("web", { cpu: "400m" }), container("log-agent", requests)], pods: settled });
/** Holds the replicas still, so that the arithmetic can be read at leisure. */
const waiting = { scaleUp: { stabilizationWindowSeconds: 300 } };
const unwrapped = (text: string) => text.replace(/\s+/g, " ");
const widest = (text: string) => Math.max(...text.split("\n").map((line) => line.length));

describe.concurrent("check", () => {
  it("puts the worst first, with the fix under each fault, and exits by the verdicts", async () => {
    const pair = (name: string, options: object, bounds?: object) => [
      deployment({ name, pods: settled, ...options }),
      hpa({ name, target: { name }, ...bounds }),
    ];
    // The capped pods share their load, or a higher maximum would not help them.
    const isCapped = (pod: KubeObject) => pod.metadata.name.startsWith("b-capped");
    await stage(
      "mixed",
      (pod, pods) => (isCapped(pod) ? shared(560)(pod, pods.filter(isCapped)) : perPod(112)(pod, pods)),
      ...pair("a-idle", { containers: [container("web", { cpu: "1" })] }),
      ...pair("b-capped", { replicas: 5 }, { max: 5 }),
      ...pair("c-blind", { containers: [container("web")] }),
    );
    await hpaSays("mixed", "TooManyReplicas", "b-capped");
    await hpaSays("mixed", "missing request", "c-blind");
    const { code, stdout } = await prints("1 Failing, 1 Degraded, 1 Healthy", ["check", "-n", "mixed"]);
    const [blindLine = "", cappedLine = ""] = stdout.match(/(?<=^ {2}Apply:\n {4}).*/gm) ?? [];
    expect(blindLine).toMatch(
      /^kubectl --kubeconfig \S+ --context e2e -n mixed patch deployment\/c-blind --type strategic -p '.*"requests"/,
    );
    expect(cappedLine).toMatch(
      /^kubectl --kubeconfig \S+ --context e2e -n mixed patch horizontalpodautoscaler\/b-capped .*"maxReplicas":10/,
    );
    const withoutPatches = stdout.replace(/^ {2}(Apply|In Git):\n( {4}.*\n)+/gm, "");
    expect(withoutPatches.split("\n").filter(Boolean)).toEqual([
      expect.stringMatching(/^Failing {2}mixed\/c-blind: MissingRequest for \w+$/),
      "  Replicas: ready 2, asked 2, min 2, max 10",
      '  container "web" has no cpu request',
      expect.stringMatching(/^ {2}Fix: Add resources.requests.cpu to "web"/),
      "Degraded mixed/b-capped: CappedAtMax",
      "  Replicas: ready 5, asked 5, needed 8, min 2, max 5",
      expect.stringContaining("8 replicas"),
      expect.stringMatching(/^ {2}Fix: .*maxReplicas/),
      "Healthy  mixed/a-idle: IdleAtMin: idle at minReplicas",
      "3 HPAs: 1 Failing, 1 Degraded, 1 Healthy",
      "Context: e2e",
      expect.stringMatching(/^Note: Flapping cannot be judged/),
    ]);
    expect(code).toBe(1);

    const repeated = await cluster.hpaHealth(["check", "-n", "mixed", "-n", "kube-public"]);
    expect(repeated.stdout).toContain("3 HPAs: 1 Failing, 1 Degraded, 1 Healthy");

    expect(await cluster.hpaHealth(["check", "hpa/a-idle", "-n", "mixed"])).toMatchObject({ code: 0 });
    expect(await cluster.hpaHealth(["check", "nope", "-n", "mixed"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^hpa-health: no HPA "nope" in namespace "mixed".*\n$/),
    });

    // Pasted into a shell, whose kubectl is the pinned one on this cluster.
    const script = `kubectl() { "$KUBECTL" --kubeconfig="$CONFIG" --cache-dir="$CONFIG.cache" "$@"; }; ${cappedLine}`;
    const env = { KUBECTL: programPath("kubectl"), CONFIG: cluster.kubeconfig };
    expect(await cluster.sandbox.run("sh", ["-c", script], { env })).toMatchObject({ code: 0 });
    await hpaSays("mixed", '"currentReplicas":8', "b-capped");
    await prints(/^Healthy +mixed\/b-capped: OnTarget/, ["check", "b-capped", "-n", "mixed"]);
  });

  it("names a budget, a volume and a VPA that work against the HPA", async () => {
    const target = deployment({ pods: settled });
    target.spec.template.spec.volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    await stage("company", perPod(70), target, hpa());

    const objects = [budget({ minAvailable: 2 }), claim("ReadWriteOnce"), verticalAutoscaler()];
    await cluster.kubectl(
      ["apply", "-n=company", "-f=-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
    );
    const { stdout } = await prints("SingleNodeVolume", ["check", "-n=company"]);
    expect(stdout).toMatch(/DisruptionBlockedAtMin \(info\)[^]*VerticalConflict \(info\)[^]*SingleNodeVolume \(info\)/);
    expect(stdout).not.toContain("ReplicasInManifest");
  });

  it("checks several contexts, by label, and names the one that it cannot reach", async () => {
    const team = { metadata: { labels: { team: "shop" } } };
    const api = [deployment({ name: "api", pods: settled }), hpa({ name: "api", target: { name: "api" }, ...team })];
    await stage(
      "fleet",
      perPod(70),
      withSidecar(),
      hpa(team),
      ...api,
      hpa({ name: "other", target: { name: "gone" } }),
    );
    const config = parse(readFileSync(cluster.kubeconfig, "utf8"));
    const [{ context }] = config.contexts;
    config.clusters.push({ name: "down", cluster: { server: `https://127.0.0.1:${await freePort()}` } });
    config.contexts.push(
      { name: "east", context },
      { name: "west", context },
      { name: "down", context: { ...context, cluster: "down" } },
    );
    const kubeconfig = join(cluster.sandbox.dir, "fleet.json");
    writeFileSync(kubeconfig, JSON.stringify(config));

    const args = [
      "check",
      "-n=fleet",
      "-l=team=shop",
      "--only-problems",
      ...["east", "down", "west"].map((name) => `--context=${name}`),
    ];
    const { code, stdout, stderr } = await prints("4 HPAs: 2 Failing, 2 Healthy", args, { kubeconfig });
    expect(stdout.match(/^\w+ +\S+\/\w+/gm)).toEqual(["Failing  east:fleet/web", "Failing  west:fleet/web"]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^hpa-health: down: cannot list HPAs.*\n$/)]);
    for (const format of ["json", "yaml", "sarif", "github", "markdown"]) {
      expect((await cluster.hpaHealth([...args, `-o=${format}`], { kubeconfig })).stdout, format).toMatch(
        /east[^]*west/,
      );
    }
  });

  it("gives a cause that many HPAs share once, and still their own", async () => {
    const queued = podsMetric("queue", averageValue("10"));
    const pairs = ["a", "b", "c", "d", "e"].flatMap((name) => [
      deployment({ name, replicas: 1, containers: [container("web")] }),
      hpa({ name, min: 1, target: { name }, metrics: name === "e" ? [queued, cpu(70)] : [queued] }),
    ]);
    await stage("outage", perPod(1), ...pairs);
    const { stdout } = await prints(/5 HPAs: MetricsAPIMissing[^]*MissingRequest/, ["check", "-n", "outage"]);
    expect(stdout).toMatch(/^Failing {2}5 HPAs: MetricsAPIMissing \(outage\/a, outage\/b and 3 more\)\n/);
    expect(stdout.match(/Fix: /g)).toHaveLength(2);
    expect(stdout).toMatch(/outage\/e: .*\n.*\n {2}MissingRequest \(critical\): container "web"/);
  });

  it("works with the view role on the context's namespace, and says what it could not read", async () => {
    await stage("viewed", perPod(1), withSidecar(), hpa());
    await cluster.kubectl(["create", "rolebinding", "view", "-n=viewed", "--clusterrole=view", "--user=viewer"]);
    const kubeconfig = cluster.writeKubeconfig({ token: cluster.tokens.viewer }, { namespace: "viewed" });
    await hpaSays("viewed", "missing request");

    const { code, stdout } = await prints('"log-agent" has no cpu request', ["check"], { kubeconfig });
    expect(stdout).toMatch(/Note: Could not read APIServices.*: access is forbidden/);
    expect(code).toBe(1);
    const explained = await cluster.hpaHealth(["explain", "web"], { kubeconfig });
    expect(explained.stdout).toMatch(/BROKEN +requests +MissingRequest/);
    expect(explained.stdout).toMatch(/Deployment\/web +yes +missing +\? +\?/);
    expect(await cluster.hpaHealth(["check", "-A"], { kubeconfig })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^hpa-health: cannot list HPAs: .*forbidden.*-n\n$/),
    });
  });

  it("cannot tell, and exits with 2, when it may read only the HPA", async () => {
    await stage("narrow", perPod(70), deployment({ pods: settled }), hpa());
    await cluster.kubectl(["create", "role", "hpas", "-n=narrow", "--verb=list", "--resource=hpa"]);
    await cluster.kubectl(["create", "rolebinding", "hpas", "-n=narrow", "--role=hpas", "--user=viewer"]);
    await hpaSays("narrow", "ValidMetricFound");
    const kubeconfig = cluster.writeKubeconfig({ token: cluster.tokens.viewer });
    const { code } = await prints(/^Unknown .*could not read Deployment "web"/, ["check", "-n=narrow"], { kubeconfig });
    expect(code).toBe(2);
  });

  it("follows KUBECONFIG and --context, and runs an exec credential plugin", async () => {
    const status = { token: cluster.tokens.admin };
    const credential = { apiVersion: "client.authentication.k8s.io/v1", kind: "ExecCredential", status };
    const exec = { apiVersion: credential.apiVersion, command: "echo", args: [JSON.stringify(credential)] };
    const KUBECONFIG = cluster.writeKubeconfig({ exec });
    const config = JSON.parse(readFileSync(KUBECONFIG, "utf8"));
    config.contexts.push({ name: "other", context: { ...config.contexts[0].context, namespace: "kube-public" } });
    writeFileSync(KUBECONFIG, JSON.stringify(config));
    const env = { PATH: process.env.PATH, KUBECONFIG };
    const check = (...args: string[]) => cluster.sandbox.run(process.execPath, [BUNDLE, "check", ...args], { env });

    const none = (context: string, name: string) =>
      `Context: ${context}\nNote: There is no HorizontalPodAutoscaler in namespace "${name}".\n`;
    expect(await check()).toMatchObject({ code: 0, stdout: none("e2e", "default") });
    expect(await check("--context=other")).toMatchObject({ code: 0, stdout: none("other", "kube-public") });
    expect(await check("--context=nope")).toMatchObject({ code: 2, stderr: expect.stringMatching(/^.*"nope".*\n$/) });
  });

  it("uses the operator's history, and warns once its Lease is stale", async () => {
    await stage("watched", perPod(70), deployment({ pods: settled }), hpa());
    await eventually(() => expect(cluster.healths.latest("watched")?.status?.state).toBe("Healthy"));
    await cluster.kubectl(["scale", "deployment/web", "-n=watched", "--replicas=3"]);
    const fresh = await prints(/2 → 3 +███ +kubectl/, ["explain", "web", "-n=watched"]);
    expect(fresh.stdout).not.toContain("Note:");
    const input = await cluster.kubectl(["get", "hpa,deploy,hpahealth", "-n=watched", "-o=json"]);
    expect((await cluster.hpaHealth(["explain", "web", "-f", "-"], { input })).stdout).toContain("2 → 3");

    await operator.stop("SIGKILL");
    await prints("Lease is stale", ["check", "-n=watched"]);
    // What the operator left behind is no longer believed, but for its history.
    const since = "2020-01-01T00:00:00Z";
    const finding = { reason: "CappedAtMax", severity: "warning", message: "old", fix: "old", evidence: [], since };
    await cluster.api.patch(`${pathOf("HpaHealth", "watched", "web")}/status`, { status: { findings: [finding] } });
    const { stdout } = await cluster.hpaHealth(["check", "-n=watched", "-o=json"]);
    expect(JSON.parse(stdout).items[0].status).toMatchObject({ findings: [], history: [{ from: 2, to: 3 }] });
  });
});

describe.concurrent("explain", () => {
  it("shows each pod and the arithmetic", async () => {
    await stage("sums", perPod(700), withSidecar({ cpu: "100m" }), hpa({ behavior: waiting }));
    await hpaSays("sums", '"averageUtilization":140');
    const { code, stdout } = await prints("700m / 500m = 140%; ceil(2 × 140 / 70) = 4", ["explain", "web", "-n=sums"]);
    expect(stdout.match(/^ {2}web-\S+ +Deployment\/web +yes +500m +700m +counted$/gm)).toHaveLength(2);
    expect(stdout.match(/(?<=^ {2}ok +)\w+/gm)).toEqual(["target", "metrics", "pods", "requests", "ratio", "limits"]);
    expect(code).toBe(0);
  });

  it("shows the second pass that pods without a sample cause", async () => {
    const onlyOne: Load = (pod, pods) =>
      pods.every((other) => other.metadata.name >= pod.metadata.name) ? { web: { cpu: 201 } } : undefined;
    await stage("damped", onlyOne, deployment({ replicas: 5, pods: settled }), hpa({ min: 5, metrics: [cpu(50)] }));
    await hpaSays("damped", '"averageUtilization":201');
    const { stdout } = await prints("With 4 more pods taken as idle", ["explain", "web", "-n=damped"]);
    expect(stdout.match(/100m +- +no sample$/gm)).toHaveLength(4);
    expect(unwrapped(stdout)).toContain(
      "Over 1 counted pod: 201m / 100m = 201% With 4 more pods taken as idle: 40m / 100m = 40%; no clear case for a change: stays at 5",
    );
  });

  it("works out an external metric from the controller's reading", async () => {
    const metrics = [externalMetric("queue", averageValue("10"))];
    await stage("queue", perPod(1), deployment({ pods: settled }), hpa({ metrics, behavior: waiting }));
    cluster.metrics.setMetric("queue", "queue", 60);
    await hpaSays("queue", '"averageValue":"30"');
    await prints("read 30; ceil(2 × 30 / 10) = 6", ["explain", "web", "-n=queue"]);
  });

  it("fits 200 pods on a screen of 80 columns, the odd one first", async () => {
    const name = "a-workload-with-a-name-as-long-as-charts-make-them";
    const pod = (podName: string, requests?: object) => {
      const { metadata, spec } = podTemplate({ name, containers: [container("web", requests)], pods: settled });
      return {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { ...metadata, name: podName },
        spec: { ...spec, nodeName: "node-a" },
      };
    };
    await stage("many", perPod(70), deployment({ name, replicas: 1 }), hpa({ min: 1, target: { name } }));
    await eventually(() => cluster.api.create(inNamespace("many", pod("debug"))));
    // Bare pods, since the controllers' rate limits would take long over so many.
    await Promise.all(
      Array.from({ length: 198 }, (_, n) =>
        cluster.api.create(inNamespace("many", pod(`${name}-${n}`, { cpu: "100m" }))),
      ),
    );
    await eventually(() => expect(cluster.kubelet.pods("many").filter(isReady)).toHaveLength(200));
    const { stdout } = await prints(/200 selected[^]*and 195 more +none +yes +100m +≤70m/, [
      "explain",
      "web",
      "-n=many",
    ]);
    expect(stdout).toMatch(/TREATED AS\n(.*\n)? {2}debug +none +yes +missing/);
    expect(widest(stdout)).toBeLessThanOrEqual(80);
    expect(stdout.split("\n").length).toBeLessThan(60);
    const all = await cluster.hpaHealth(["explain", "web", "-n=many", "--all-pods"]);
    expect(all.stdout.match(/ yes /g)).toHaveLength(200);
  });

  it("lets no escape of an adapter's message reach the terminal", async () => {
    await stage("escapes", perPod(1), deployment(), hpa({ metrics: [externalMetric("queue", averageValue("10"))] }));
    cluster.metrics.fail("external", { code: 500, message: `\u001b[2Jboom\u009b\r\n${"x".repeat(5000)}` }, "escapes");
    await hpaSays("escapes", "boom");
    const { stdout } = await prints("boom", ["explain", "web", "-n=escapes"]);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
    expect(widest(stdout)).toBeLessThanOrEqual(80);
    expect(stdout.length).toBeLessThan(4000);
  });
});

describe.concurrent("files, against what the API server does", () => {
  const statusIn = async (args: string[], input?: string) =>
    JSON.parse((await cluster.hpaHealth(["check", "-o=json", ...args], { input })).stdout).items[0].status;

  it("reads a dump in autoscaling/v1 as it reads one in v2", async () => {
    const behavior = { scaleUp: { selectPolicy: "Disabled" } };
    const containers = [container("web", { cpu: "100m", memory: "100Mi" })];
    const objects = [deployment({ containers, pods: settled }), hpa({ metrics: [cpu(70), memory(80)], behavior })];
    await stage("versions", perPod(140, 50), ...objects);
    await hpaSays("versions", '"averageUtilization":140');
    const dumped = async (version: string) => {
      const dump = await cluster.kubectl(["get", `hpa.${version}.autoscaling,deploy,pods`, "-n=versions", "-o=yaml"]);
      const { reason, replicas, conditions } = await statusIn(["--grace-period=0", "-f", "-"], dump);
      return { reason, replicas, conditions: conditions.map(({ type, status }: KubeObject) => `${type}=${status}`) };
    };
    const v2 = await eventually(async () => {
      const status = await dumped("v2");
      expect(status).toMatchObject({ reason: "ScaleUpBlocked", replicas: { needed: 4 } });
      return status;
    });
    expect(await dumped("v1")).toEqual(v2);
  });

  it("takes samples and events from a dump that has them", async () => {
    const metrics = [cpu(70), externalMetric("absent", averageValue("10"))];
    await stage("evidence", perPod(140), deployment({ pods: settled }), hpa({ metrics, behavior: waiting }));
    await hpaSays("evidence", '"averageUtilization":140');
    const explained = async (kinds: string) => {
      const input = await cluster.kubectl(["get", `hpa,deploy,pods,${kinds}`, "-n=evidence", "-o=yaml"]);
      return unwrapped((await cluster.hpaHealth(["explain", "web", "-f", "-"], { input })).stdout);
    };
    const fromEvent = /failed on it: .*evidence\/absent/;
    await eventually(async () => expect(await explained("events")).toMatch(fromEvent), { intervalMs: 1500 });
    expect(await explained("events.events.k8s.io")).toMatch(fromEvent);
    const sampled = await explained("pods.metrics.k8s.io");
    expect(sampled).toContain("140m / 100m = 140%");
    expect(sampled).toContain("Could not read APIServices and Events: not in the input.");
  });

  it.each([
    ["empty-request", { cpu: null }, undefined, "0", "ZeroRequest"],
    ["only-max", undefined, { max: { cpu: 2 } }, "2", "NoFaultInManifest"],
    ["only-min", undefined, { min: { cpu: 0.1 } }, "100m", "NoFaultInManifest"],
  ])("foresees the request that a pod gets: %s", async (name, requests, limit, request, reason) => {
    const spec = { limits: limit ? [{ type: "Container", ...limit }] : [] };
    const limitRange = { apiVersion: "v1", kind: "LimitRange", metadata: { name }, spec };
    const items = [limitRange, deployment({ replicas: 1, containers: [container("web", requests)] }), hpa({ min: 1 })];
    const file = join(cluster.sandbox.dir, `${name}.json`);
    writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    await cluster.api.apply(namespace(name));
    await cluster.kubectl(["create", "--validate=false", "-n", name, "-f", file]);
    await eventually(() =>
      expect(cluster.kubelet.pods(name)[0]?.spec.containers[0].resources.requests.cpu).toBe(request),
    );
    expect((await statusIn(["-f", file])).reason).toBe(reason);
  });
});
