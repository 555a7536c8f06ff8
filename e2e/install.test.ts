import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { MONITORING_CRDS } from "./alerts/prometheus.ts";
import { pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { ROOT } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import { namespace } from "./harness/manifests.ts";
import { CORE } from "./scenarios/core.ts";
import { stage } from "./scenarios/stage.ts";

const CHART = join(ROOT, "config/chart");
const CRD = pathOf("CustomResourceDefinition", undefined, "hpahealths.hpahealth.dev");
const BLIND = CORE.find(({ name }) => name === "no-requests")!;

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ install: false, users: ["tenant"] });
});
afterAll(() => cluster?.stop());

/** Whether the API server lets the user do what `request` says, as `verb group/resource[/subresource] [name]`. */
async function may(user: string, request: string, namespace = "default") {
  const [verb, path, name] = request.split(" ");
  const [group, resource, subresource] = path!.split("/");
  const spec = { user, resourceAttributes: { verb, group, resource, subresource, name, namespace } };
  return (await cluster.api.send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status
    .allowed;
}

const podsAreAdmitted = (namespace: string, count: number) =>
  eventually(async () => {
    expect((await cluster.api.get(pathOf("Deployment", namespace, "hpa-health"))).status.readyReplicas).toBe(count);
  });

describe("kubectl apply -k config/default", () => {
  const account = "system:serviceaccount:hpa-health:hpa-health";

  beforeAll(() => cluster.kubectl(["apply", "-k", join(ROOT, "config/default"), "--warnings-as-errors"]));
  afterAll(() => cluster.kubectl(["delete", "-k", join(ROOT, "config/default"), "--wait=false"]));

  it("gives a pod that the restricted Pod Security level admits", async () => {
    await podsAreAdmitted("hpa-health", 1);
    const { spec } = (await cluster.api.get(pathOf("Deployment", "hpa-health", "hpa-health"))).spec.template;
    expect(spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
    const metadata = { namespace: "hpa-health", name: "unconfined" };
    const unconfined = { apiVersion: "v1", kind: "Pod", metadata, spec: { ...spec, securityContext: {} } };
    await expect(cluster.api.create(unconfined)).rejects.toThrow(/violates PodSecurity \\"restricted/);
  });

  it("lets the view role read HpaHealths, and not change them", async () => {
    await cluster.kubectl(["create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer"]);
    await eventually(async () => expect(await may("viewer", "list hpahealth.dev/hpahealths")).toBe(true));
    expect(await may("viewer", "patch hpahealth.dev/hpahealths/status")).toBe(false);
  });

  it("lets the operator write only HpaHealths, Events and its own Lease, and read no Secret", async () => {
    const names = await cluster.kubectl(["api-resources", "--verbs=create", "-o", "name"]);
    const resources = names
      .trim()
      .split("\n")
      .map((name) => name.replace(/^([^.]*)\.?(.*)$/, "$2/$1"));
    const subresources = ["apps/deployments/scale", "autoscaling/horizontalpodautoscalers/status", "/pods/exec"];
    const writes = [...resources, ...subresources].flatMap((resource) =>
      ["create", "update", "patch", "delete"].map((verb) => `${verb} ${resource}`),
    );
    const reads = ["get /secrets", "list /secrets", "get /configmaps", "get /pods/log"];
    const requests = [...writes, ...reads, "update coordination.k8s.io/leases hpa-health"];
    const answers = await Promise.all(requests.map((request) => may(account, request, "hpa-health")));
    expect(requests.filter((_, index) => answers[index]).toSorted()).toEqual([
      "create /events",
      "create coordination.k8s.io/leases",
      "create hpahealth.dev/hpahealths",
      "delete hpahealth.dev/hpahealths",
      "patch hpahealth.dev/hpahealths",
      "update coordination.k8s.io/leases hpa-health",
    ]);
    expect(await may(account, "create coordination.k8s.io/leases", "kube-system")).toBe(false);
    expect(await may(account, "get argoproj.io/rollouts/scale")).toBe(true);
    expect(await may(account, "get argoproj.io/rollouts")).toBe(false);
  });

  it("runs with the Deployment's arguments, answers its probes, and ends cleanly", async () => {
    const pod = (await cluster.api.get(pathOf("Deployment", "hpa-health", "hpa-health"))).spec.template.spec;
    const [{ args, livenessProbe, readinessProbe }] = pod.containers;
    const operator = await cluster.startOperator(args.slice(1));
    await (await stage(cluster, BLIND)).settles();
    for (const probe of [livenessProbe, readinessProbe])
      expect(await operator.httpStatus(probe.httpGet.path)).toBe(200);
    expect((await cluster.api.get(pathOf("Lease", "hpa-health", "hpa-health"))).spec.holderIdentity).toBeTruthy();

    expect(await operator.stop("SIGTERM")).toEqual({ code: 0, signal: null });
    expect(operator.output.trim().split("\n")).toHaveLength(operator.logs().length);
  });

  it("shows the columns of an HpaHealth under its short name", async () => {
    const table = await cluster.kubectl(["get", "hpah", "--all-namespaces"]);
    expect(table).toMatch(/^NAMESPACE +NAME +STATE +REASON +READY +ASKED +NEEDED +MAX +SINCE +MESSAGE\n/);
    expect(table).toMatch(/no-requests +web +Failing +MissingRequest +2 +2 +10 +\d+s +\S/);
  });

  it("takes the optional components", async () => {
    for (const crd of MONITORING_CRDS) await cluster.api.apply(crd);
    await cluster.kubectl(["wait", "crd", "--all", "--for=condition=Established"]);
    const applied = await cluster.kubectl(["apply", "-k", join(ROOT, "config/examples/kustomize"), "--dry-run=server"]);
    expect(applied.match(/^\w+(?=\S+ created)/gm)!.toSorted()).toEqual([
      "clusterrole",
      "clusterrolebinding",
      "configmap",
      "cronjob",
      "networkpolicy",
      "networkpolicy",
      "prometheusrule",
      "serviceaccount",
      "servicemonitor",
    ]);
  });
});

describe("the Helm chart", () => {
  async function helm(...args: string[]) {
    const { code, stderr } = await cluster.helm([...args, "--namespace=addons"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  }

  beforeAll(async () => {
    await eventually(() => assert.rejects(cluster.api.get(CRD), { code: 404 }));
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await cluster.api.create({ ...namespace("addons"), metadata: { name: "addons", labels } });
  });

  it("upgrades the CRD, and installs every option", async () => {
    const older = join(cluster.sandbox.dir, "older-chart");
    cpSync(CHART, older, { recursive: true });
    const crdFile = join(older, "files/crd.yaml");
    writeFileSync(crdFile, readFileSync(crdFile, "utf8").replace("[hpah]", "[older]"));
    await helm("install", "hpa-health", older);
    expect((await cluster.api.get(CRD)).spec.names.shortNames).toEqual(["older"]);

    const options = ["serviceMonitor", "prometheusRule", "dashboard", "networkPolicy"];
    await helm(
      "upgrade",
      "hpa-health",
      CHART,
      "--set=replicas=2",
      ...options.map((name) => `--set=${name}.enabled=true`),
    );
    expect((await cluster.api.get(CRD)).spec.names.shortNames).toEqual(["hpah"]);
    await podsAreAdmitted("addons", 2);
  });

  it("works in chosen namespaces with Roles only", async () => {
    const chosen = await stage(cluster, { ...BLIND, name: "chosen" });
    await helm("upgrade", "hpa-health", CHART, "--set=namespaces={chosen}");
    const labelled = "--selector=app.kubernetes.io/name=hpa-health";
    expect(await cluster.kubectl(["get", "clusterroles,clusterrolebindings", labelled, "-o", "name"])).toBe("");

    const [{ args }] = (await cluster.api.get(pathOf("Deployment", "addons", "hpa-health"))).spec.template.spec
      .containers;
    const user = { token: await cluster.serviceAccountToken("addons") };
    const kubeconfig = cluster.writeKubeconfig(user, { namespace: "addons" });
    const operator = await cluster.startOperator(args.slice(1), { kubeconfig });
    onTestFinished(async () => {
      await operator.stop();
    });
    await chosen.settles();
    await chosen.scenario.fix!(chosen);
    await chosen.recovers();
    expect(cluster.healths.latest(BLIND.name)).toBeUndefined();

    // It may not read APIServices, so it has to tell an outage from the HPA's own words.
    await cluster.metrics.setOutage("resource", true);
    await chosen.reaches({ state: "Failing", reason: "MetricsAPIUnavailable" });
    await cluster.metrics.setOutage("resource", false);
    const warnings = operator.logs().filter(({ level }) => level === "warn");
    expect(warnings).toMatchObject([
      { msg: expect.stringContaining("working without the permission to list and watch apiservices") },
    ]);
  });

  it("keeps the CRD and the HpaHealths when it is uninstalled", async () => {
    await helm("uninstall", "hpa-health");
    expect(await cluster.api.list(pathOf("Deployment", "addons"))).toEqual([]);
    expect((await cluster.api.get(CRD)).metadata.deletionTimestamp).toBeUndefined();
    expect(await cluster.api.list(pathOf("HpaHealth", "chosen"))).toHaveLength(1);
  });
});

it("lets the admin of a namespace install the narrow chart there, after one step by a cluster admin", async () => {
  const site = await stage(cluster, { ...BLIND, name: "tenant" });
  await site.kubectl("create", "rolebinding", "admin", "--clusterrole=admin", "--user=tenant");
  const kubeconfig = cluster.writeKubeconfig({ token: cluster.tokens.tenant }, { namespace: "tenant" });
  const values = ["--set=namespaces={tenant}", "--set=crd.install=false"];
  const install = (...more: string[]) =>
    cluster.helm(["upgrade", "--install", "own", CHART, ...values, ...more], kubeconfig);
  await cluster.kubectl(["apply", "-f", join(ROOT, "crds"), "-f", join(ROOT, "config/namespace-admins.yaml")]);
  await eventually(async () =>
    expect(await may("tenant", "patch hpahealth.dev/hpahealths/status", "tenant")).toBe(true),
  );
  expect((await install()).stderr).toContain("not currently held");
  expect(await install("--set=rbac.narrow=true")).toMatchObject({ code: 0 });

  const own = cluster.writeKubeconfig({ token: await cluster.serviceAccountToken("tenant") }, { namespace: "tenant" });
  const operator = await cluster.startOperator(["--leader-elect", "--namespace=tenant"], { kubeconfig: own });
  await site.settles();
  await operator.stop();
});
