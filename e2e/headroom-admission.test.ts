// The dry runs of `headroom`, against the real admission chain.
import assert from "node:assert/strict";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type KubeObject, pathOf } from "./harness/api.ts";
import { isWrite } from "./harness/audit.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { INJECT_LABEL, PROXY_CPU_ANNOTATION } from "./harness/injector.ts";
import { isReady } from "./harness/kubelet.ts";
import * as build from "./harness/manifests.ts";
import { node } from "./harness/nodes.ts";

let cluster: Cluster;

beforeAll(async () => {
  const periods = { cpuInitialization: 1, initialReadinessDelay: 1 };
  cluster = await startCluster({ metricsApis: ["resource"], periods, graceSeconds: 2, audit: true });
});
afterAll(() => cluster?.stop());

const SLOWLY = { timeoutMs: 120_000, intervalMs: 1500 };
const containers = [build.container("web", { cpu: "1" }, { cpu: "2" })];

/** Two pods whose load fills them to their target, under an HPA of 2 to 10. */
async function stage(namespace: string, workload = build.deployment({ containers })) {
  await cluster.api.apply(build.namespace(namespace));
  cluster.metrics.setLoad(namespace, (_, pods) => ({ web: { cpu: 1000 / Math.max(1, pods.filter(isReady).length) } }));
  await put(namespace, workload);
  await eventually(() => expect(cluster.kubelet.pods(namespace).filter(isReady)).toHaveLength(2), SLOWLY);
  await put(namespace, build.hpa({ target: { kind: workload.kind }, metrics: [build.cpu(50)] }));
  await foretells(namespace, { needed: 6, neededIsLowerBound: false });
}

const put = (namespace: string, object: KubeObject) => cluster.api.apply(build.inNamespace(namespace, object));

async function ask(namespace: string, args: string[] = [], kubeconfig?: string) {
  const all = ["headroom", "-n", namespace, "--factor=3", "--fixed-nodes", "-o=json", ...args];
  const { stdout, stderr } = await cluster.hpaHealth(all, { kubeconfig });
  assert(stdout, stderr);
  const { items, ...report } = JSON.parse(stdout);
  return { ...items[0], ...report };
}

/** Admission learns of a new object a moment after it is stored. */
const foretells = (namespace: string, expected: object, args?: string[], kubeconfig?: string) =>
  eventually(async () => expect(await ask(namespace, args, kubeconfig)).toMatchObject(expected), SLOWLY);

const refused = (name: string, words: string, reachable = 2) => ({
  holds: false,
  admission: "Refused",
  reachable,
  secondsToHold: null,
  limit: { kind: "Admission", name, message: expect.stringContaining(words) },
});

async function enforce(namespace: string, rule: object, expression: string) {
  const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: namespace }];
  const resourceRules = [{ apiVersions: ["v1"], ...rule }];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
  await cluster.api.apply({
    apiVersion,
    kind: "ValidatingAdmissionPolicy",
    metadata,
    spec: {
      matchConstraints: { resourceRules, namespaceSelector },
      validations: [{ expression, message: "not here" }],
    },
  });
  const spec = { policyName: namespace, validationActions: ["Deny"] };
  await cluster.api.apply({ apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata, spec });
}

const limitRange = (max: string) => ({
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "bounds" },
  spec: { limits: [{ type: "Container", max: { cpu: max } }] },
});

test.concurrent("a Pod Security level refuses the next pod only where it is enforced", async () => {
  await stage("secure");
  const label = (mode: string) =>
    cluster.kubectl(["label", "ns/secure", `pod-security.kubernetes.io/${mode}=restricted`]);
  await label("warn");
  await foretells("secure", { holds: true, admission: "Admitted", reachable: 10, evicts: [] });
  await label("enforce");
  await foretells("secure", refused("pod", 'violates PodSecurity "restricted:latest"'));
  expect(await ask("secure", ["--no-dry-run"])).toMatchObject({
    admission: "NotTried",
    notes: ["Admission was not tried for 1 HPA, since --no-dry-run was given."],
  });
});

test.concurrent("a LimitRange refuses the next pod, which is seen without a dry run too", async () => {
  await stage("ranged");
  await put("ranged", limitRange("1500m"));
  await foretells("ranged", refused("pod", "maximum cpu usage per Container is 1500m"));
  await foretells("ranged", { ...refused("pod", 'LimitRange "bounds"'), admission: "NotTried" }, ["--no-dry-run"]);
  await put("ranged", limitRange("2"));
  await foretells("ranged", { holds: true, admission: "Admitted" });
  await foretells("ranged", { holds: true }, ["--no-dry-run"]);
});

test.concurrent("a PriorityClass that is gone refuses the next pod", async () => {
  await cluster.kubectl(["create", "priorityclass", "gone", "--value=10"]);
  await stage("classed", build.deployment({ containers, podSpec: { priorityClassName: "gone" } }));
  await cluster.kubectl(["delete", "priorityclass", "gone"]);
  await foretells("classed", refused("pod", "no PriorityClass with name gone"));
});

test.concurrent("a policy sees the whole pod, and its owner", async () => {
  await stage(
    "policed",
    build.deployment({ containers: [{ ...containers[0], env: [{ name: "DEBUG", value: "1" }] }] }),
  );
  const pods = { apiGroups: [""], resources: ["pods"], operations: ["CREATE"] };
  await enforce("policed", pods, "!has(object.spec.containers[0].env)");
  await foretells("policed", refused("pod", "not here"));
  await enforce("policed", pods, "object.metadata.ownerReferences[0].kind == 'ReplicaSet'");
  await foretells("policed", { holds: true, admission: "Admitted" });
});

test.concurrent("a policy on the scale fails an HPA only where it needs more than that allows", async () => {
  await stage("scaled");
  const scale = { apiGroups: ["apps"], resources: ["deployments/scale"], operations: ["UPDATE"] };
  await enforce("scaled", scale, "object.spec.replicas <= 4");
  await foretells("scaled", refused("scale", "not here", 4));
  await enforce("scaled", scale, "object.spec.replicas <= 7");
  await foretells("scaled", { holds: true, admission: "Admitted", reachable: 7, limit: { kind: "Admission" } });
});

test.concurrent("a refusal that the controller or the scheduler may not meet leaves it unknown", async () => {
  await stage("personal");
  const unknown = (words: string) => ({ holds: null, message: expect.stringContaining(words) });
  const pods = { apiGroups: [""], resources: ["pods"], operations: ["CREATE"] };
  await enforce("personal", pods, "request.userInfo.username.endsWith('-controller')");
  await foretells("personal", { ...unknown("may allow the controller"), admission: "NotTried" });
  await enforce("personal", { ...pods, resources: ["pods/binding"] }, "false");
  await foretells("personal", unknown("admission may refuse to let the scheduler bind its pods"));
});

test.concurrent("a StatefulSet under OnDelete grows by its template, with what is injected into that", async () => {
  const claims = [{ metadata: { name: "data" }, spec: build.claim("ReadWriteOnce").spec }];
  const set = (options: build.WorkloadOptions) =>
    build.statefulSet({ containers, ...options, spec: { updateStrategy: { type: "OnDelete" }, ...options.spec } });
  await stage("stateful", set({}));
  await put("stateful", build.quota({ "requests.cpu": "8" }));
  await foretells("stateful", { holds: true, reachable: 8 });

  await put(
    "stateful",
    set({ extraLabels: { [INJECT_LABEL]: "proxy" }, annotations: { [PROXY_CPU_ANNOTATION]: "1" } }),
  );
  await foretells("stateful", { holds: false, admission: "Admitted", reachable: 5, shortages: [{ short: "2" }] });

  await put("stateful", set({ containers: [build.container("web", { cpu: "100m" })] }));
  await foretells("stateful", { holds: null, message: expect.stringContaining("its next pod has other requests") });

  await put("stateful", set({ podSpec: { nodeSelector: { pool: "none" } } }));
  for (const args of [[], ["--no-dry-run"]]) {
    await foretells("stateful", { holds: false, reachable: 2, limit: { kind: "Nodes", name: "pool=none" } }, args);
  }

  // No volume is ever bound here, so this one has no pod, and only the dry run shows its size.
  const mounting = [{ ...containers[0], volumeMounts: [{ name: "data", mountPath: "/data" }] }];
  await cluster.api.apply(build.namespace("claiming"));
  await put("claiming", set({ containers: mounting, spec: { volumeClaimTemplates: claims } }));
  await put("claiming", build.hpa({ target: { kind: "StatefulSet" } }));
  await foretells("claiming", { admission: "Admitted" });
});

test.concurrent("the samples show which container meets its cpu limit first", async () => {
  const proxy = build.container("proxy", { cpu: "0" }, { cpu: "100m" });
  await stage("throttled", build.deployment({ containers }));
  await put("throttled", build.hpa({ metrics: [build.resourceMetric("memory", build.averageValue("10Gi"))] }));
  await foretells("throttled", { holds: null, message: expect.stringContaining("none of its metrics follows") });
  const never = { holds: false, needed: 50, limit: { kind: "Behavior", name: "metrics" } };
  await foretells("throttled", never, ["--factor=100"]);

  await cluster.api.apply(build.namespace("proxied"));
  const uses = (cpu: number) => cluster.metrics.setLoad("proxied", () => ({ web: { cpu: 100 }, proxy: { cpu } }));
  uses(10);
  await put("proxied", build.deployment({ containers: [...containers, proxy] }));
  await put("proxied", build.hpa({ metrics: [build.cpu(80)] }));
  await foretells("proxied", { holds: true, needed: 2 });
  uses(50);
  await foretells("proxied", { holds: null, message: expect.stringContaining('container "proxy" would be throttled') });
});

test.concurrent("a full quota is named with what it lacks", async () => {
  await stage("full");
  await put("full", build.quota({ pods: "2" }));
  await foretells("full", {
    holds: false,
    admission: "Refused",
    limit: { kind: "Quota" },
    shortages: [{ short: "4" }],
  });
});

test.concurrent("a Deployment that is being deleted does not hold", async () => {
  await stage("leaving");
  const path = pathOf("Deployment", "leaving", "web");
  await cluster.api.patch(path, { metadata: { finalizers: ["e2e.hpahealth.dev/hold"] } });
  await foretells("leaving", { holds: true });
  await cluster.api.delete(path);
  await foretells("leaving", { holds: false, message: expect.stringContaining("is being deleted") });
});

test.concurrent("the evictions that are foretold are those that the scheduler makes", async () => {
  const taints = [{ key: "tight", effect: "NoSchedule" }];
  await cluster.api.create(node("tight", { pool: "tight" }, { cpu: "7" }, { taints }));
  await cluster.kubectl(["create", "priorityclass", "urgent", "--value=100"]);
  const podSpec = { nodeSelector: { pool: "tight" }, tolerations: [{ key: "tight", operator: "Exists" }] };
  await stage("evicting", build.deployment({ containers, podSpec: { ...podSpec, priorityClassName: "urgent" } }));
  await cluster.api.apply(build.namespace("evicted"));
  await put("evicted", build.deployment({ name: "db", replicas: 4, containers, podSpec }));
  const databases = () => cluster.kubelet.pods("evicted").filter(isReady);
  await eventually(() => expect(databases()).toHaveLength(4));

  const evicts = [{ namespace: "evicted", kind: "Deployment", name: "db", pods: 3 }];
  await foretells("evicting", { holds: true, evicts });
  const { stdout } = await cluster.hpaHealth(["headroom", "-n", "evicting", "--factor=3"]);
  expect(stdout).toContain("evicting/web gets its pods by evicting 3 pods of Deployment evicted/db");

  await cluster.api.patch(pathOf("HorizontalPodAutoscaler", "evicting", "web"), { spec: { minReplicas: 6 } });
  await eventually(() => {
    expect([cluster.kubelet.pods("evicting").filter(isReady).length, databases().length]).toEqual([6, 1]);
  }, SLOWLY);
});

// The audit log is of the operator's account, which is given more for this test alone.
test.concurrent("the operator's account may try nothing, and one that may stores nothing", async () => {
  await stage("audited");
  const kubeconfig = cluster.writeKubeconfig({ token: await cluster.serviceAccountToken() });
  const writes = () => cluster.operatorRequests().filter(isWrite);
  const written = () => new Set(writes().map(({ objectRef }) => objectRef!.resource));
  expect(await ask("audited", [], kubeconfig)).toMatchObject({
    admission: "NotTried",
    notes: expect.arrayContaining([
      "Admission was not tried for 1 HPA, since you may not create pods.",
      "Admission was not tried for 1 HPA, since you may not patch deployments/scale.",
    ]),
  });
  expect(written()).toEqual(new Set(["selfsubjectaccessreviews"]));

  const account = "--serviceaccount=hpa-health:hpa-health";
  await cluster.kubectl(["-n", "audited", "create", "rolebinding", "edit", "--clusterrole=edit", account]);
  const versions = async () => {
    const objects = await Promise.all(["Deployment", "Pod"].map((kind) => cluster.api.list(pathOf(kind, "audited"))));
    return objects.flat().map(({ metadata }) => [metadata.name, metadata.generation]);
  };
  const before = await versions();
  await foretells("audited", { admission: "Admitted" }, [], kubeconfig);
  expect(await versions()).toEqual(before);
  await eventually(() => expect(written()).toEqual(new Set(["selfsubjectaccessreviews", "pods", "deployments"])));
  expect(writes().filter(({ requestURI }) => !requestURI.endsWith("?dryRun=All"))).toEqual([]);
});

test.concurrent.for([
  { namespace: "replicas-in-git", spec: { replicas: 2 }, holds: null },
  { namespace: "no-replicas-in-git", spec: { revisionHistoryLimit: 3 }, holds: true },
])("answers $holds where Flux applies $spec", async ({ namespace, spec, holds }) => {
  await stage(namespace);
  const manifest = { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name: "web" }, spec };
  await cluster.api.apply(manifest, "kustomize-controller");
  await foretells(namespace, { holds });
});
