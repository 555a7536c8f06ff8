// The whole way from a fault in the cluster, through the repository, and back.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { programPath, ROOT } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { behaviorAnnotation } from "./harness/kubelet.ts";
import { perPod, shared } from "./harness/load.ts";
import { deployment, hpa, namespace } from "./harness/manifests.ts";
import { BUNDLE } from "./harness/operator.ts";
import { Recorder } from "./harness/recorder.ts";

let cluster: Cluster;

beforeAll(async () => {
  // New pods are back-dated here and count at once. Beside late samples of the old ones, the controller would overshoot.
  cluster = await startCluster({ install: false, metricsApis: ["resource"], graceSeconds: 2, sampling: "instant" });
});
afterAll(() => cluster?.stop());

const settled = { startedSecondsAgo: 600 };
const MANIFESTS = [deployment({ pods: settled, spec: { replicas: undefined } }), hpa({ max: 3 })]
  .map((object) => stringify(object))
  .join("---\n");

function folderWith(name: string, files: Record<string, string>) {
  for (const [file, text] of Object.entries(files)) {
    const path = join(cluster.sandbox.dir, name, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return join(cluster.sandbox.dir, name);
}

/** Runs a line as a user would, with this cluster's kubeconfig and the tools of the tests. */
async function shell(line: string) {
  const PATH = [dirname(programPath("kubectl")), join(ROOT, ".tools/test/bin"), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: cluster.sandbox.dir, KUBECONFIG: cluster.kubeconfig };
  const program = `hpa_health() { '${process.execPath}' '${BUNDLE}' "$@" ${cluster.settingsFlags.join(" ")}; }`;
  const { code, stdout, stderr } = await cluster.sandbox.run("sh", ["-c", `${program}; ${line}`], { env });
  expect(code, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

const checkSays = (name: string, text: RegExp) =>
  eventually(
    async () => {
      const { stdout } = await cluster.hpaHealth(["check", "-n", name]);
      expect(stdout).toMatch(text);
      return stdout;
    },
    { intervalMs: 3000, timeoutMs: 150_000 },
  );

async function overload(name: string, deploy: string) {
  await cluster.api.apply(namespace(name));
  // Five pods carry it on target.
  cluster.metrics.setLoad(name, shared(340));
  await shell(deploy);
  return checkSays(name, /^Degraded .*CappedAtMax[^]*Apply:/);
}

async function chartIn(name: string, values: object = {}) {
  const all = {
    podAnnotations: behaviorAnnotation(settled),
    resources: { requests: { cpu: "100m" } },
    autoscaling: { enabled: true, minReplicas: 2, maxReplicas: 3, targetCPUUtilizationPercentage: 70 },
    ...values,
  };
  const folder = folderWith(name, { "prod.yaml": stringify(all) });
  await shell(`helm create ${folder}/web`);
  return {
    deploy: `helm upgrade --install web ${folder}/web -n ${name} --values ${folder}/prod.yaml`,
    source: `--chart ${folder}/web --release web --values ${folder}/prod.yaml`,
  };
}

describe.concurrent("check | fix --write, and a new deployment, end an overload", () => {
  async function mend(name: string, { deploy, source }: { deploy: string; source: string }) {
    await overload(name, deploy);
    const diff = await shell(`hpa_health check -n ${name} -o json | hpa_health fix --from - --write ${source}`);
    expect(diff).toMatch(/^\+ +maxReplicas: \d+$/m);
    await shell(deploy);
    await checkSays(name, /^Healthy .*OnTarget/);
  }

  it("of plain manifests", async () => {
    const folder = folderWith("plain", { "web.yaml": MANIFESTS });
    await mend("plain", { deploy: `kubectl -n plain apply -f ${folder}`, source: `-f ${folder}` });
  });

  it("of an overlay", async () => {
    const folder = folderWith("overlay", {
      "base/web.yaml": MANIFESTS,
      "base/kustomization.yaml": "resources: [web.yaml]\n",
      "prod/kustomization.yaml": "namespace: overlay\nnamePrefix: prod-\nresources: [../base]\n",
    });
    await mend("overlay", { deploy: `kubectl apply -k ${folder}/prod`, source: `-f ${folder}/prod` });
  });

  it("of a chart", async () => {
    await mend("chart", await chartIn("chart"));
  });
});

describe.concurrent("the printed line for an object of a Helm release", () => {
  const lineIn = (report: string) => /^ +(kubectl .*)/m.exec(report)?.[1] ?? "false";
  const specOf = async (kind: string, name: string) => (await cluster.api.get(pathOf(kind, name, "web"))).spec;

  it("changes an HPA, and leaves the next upgrades free to set another value", async () => {
    const { deploy } = await chartIn("line");
    const report = await overload("line", deploy);
    expect(report).toContain('comes from Helm release "web"');
    // The status may change between its two halves.
    await eventually(() => shell(lineIn(report)));
    expect((await specOf("HorizontalPodAutoscaler", "line")).maxReplicas).toBeGreaterThanOrEqual(5);
    for (const max of [3, 20]) {
      await shell(`${deploy} --set autoscaling.maxReplicas=${max}`);
      expect((await specOf("HorizontalPodAutoscaler", "line")).maxReplicas).toBe(max);
    }
  });

  it.each([
    ["leaves out", "unset", "if not .Values.autoscaling.enabled"],
    ["sets", "set", "if true"],
  ])("changes a Deployment whose chart %s the replicas, and they never fall to one", async (_, name, condition) => {
    const deployments = new Recorder(cluster.api, "Deployment");
    const { deploy } = await chartIn(name, { resources: {}, replicaCount: 2 });
    const template = join(cluster.sandbox.dir, name, "web/templates/deployment.yaml");
    writeFileSync(template, readFileSync(template, "utf8").replace("if not .Values.autoscaling.enabled", condition));
    await cluster.api.apply(namespace(name));
    // The patch gives a request that fits this, so the HPA adds no pod.
    cluster.metrics.setLoad(name, perPod(50));
    await shell(deploy);
    await eventually(() => expect(deployments.latest(name)?.spec.replicas).toBe(2));
    const requested = () => deployments.latest(name)?.spec.template.spec.containers[0].resources.requests?.cpu;

    const report = await checkSays(name, /MissingRequest[^]*Apply:/);
    await eventually(() => shell(lineIn(report)));
    await eventually(() => expect(requested()).toMatch(/m$/));
    await shell(`${deploy} --set resources.requests.cpu=333m`);
    await eventually(() => expect(requested()).toBe("333m"));
    const counts = deployments.versions(name).map(({ spec }) => spec.replicas);
    expect(counts.slice(counts.indexOf(2))).not.toContain(1);
  });
});
