// Faults that reach every HPA of a cluster, one after another.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type KubeObject, pathOf } from "./harness/api.ts";
import type { Cluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { shared } from "./harness/load.ts";
import { container, deployment, hpa } from "./harness/manifests.ts";
import { apiServicePath } from "./harness/metrics-apis.ts";
import type { Operator } from "./harness/operator.ts";
import { ADAPTER_DOWN, NO_ADAPTER } from "./scenarios/adapters.ts";
import type { Expectation } from "./scenarios/expectation.ts";
import { expectGaugesToMatch } from "./scenarios/gauges.ts";
import { startScenarioCluster } from "./scenarios/index.ts";
import { FOLLOWS_LOAD, type Scenario } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const CONTROLLER = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";

let cluster: Cluster;
let operator: Operator;
let web: Stage;
let ownFault: Stage;

async function play(scenario: Scenario) {
  const stage = new Stage(cluster, scenario);
  await stage.play();
  return stage;
}

const playWorking = (name: string) => play({ name, objects: [deployment(), hpa()], expected: FOLLOWS_LOAD });

async function expectOutage(hpaShows: string, expected: Omit<Expectation, "state">) {
  await web.hpaShows(hpaShows);
  const conditions = { MetricsAvailable: `False/${expected.reason}` };
  await web.reaches({ state: "Failing", replicas: { needed: undefined }, conditions, ...expected });
  // The outage replaces this HPA's own message, but must not hide its own fault.
  await ownFault.reaches({ state: "Failing", reason: expected.reason, findings: { MissingRequest: "critical" } });
  await eventually(async () => expectGaugesToMatch(await operator.scrape(), web, web.status()!));
}

const expectApiGauges = (available: number) =>
  eventually(async () => {
    const scrape = await operator.scrape();
    expect(scrape.value("hpa_health_metrics_api_available", { group: "metrics.k8s.io" })).toBe(available);
    expect(scrape.value("hpa_health_metrics_api_dependents", { group: "metrics.k8s.io" })).toBe(2);
  });

const refusalEvents = async (stage: Stage) =>
  (await stage.list("Event")).filter(({ reason }) => reason === "MetricsAPIForbidden");

/** The load grows during each outage, so only an HPA that really works again passes. */
let replicas = 3;
async function expectRecoveryAfter(fix: () => Promise<unknown>) {
  replicas += 1;
  web.setLoad(shared(69 * replicas));
  await fix();
  await web.recovers(replicas);
  await ownFault.reaches({ state: "Failing", reason: "MissingRequest" });
}

beforeAll(async () => {
  cluster = await startScenarioCluster({ metricsApis: ["external"], periods: { sync: 1 }, graceSeconds: 10 });
  operator = await cluster.startOperator();
  web = await playWorking("web");
  const objects = [deployment({ containers: [container("web")] }), hpa()];
  ownFault = await play({ name: "own-fault", objects, expected: { state: "Failing", reason: "MissingRequest" } });
});
afterAll(() => cluster?.stop());

describe("the resource metrics API", () => {
  test("is not installed", async () => {
    await expectOutage("the server could not find the requested resource", {
      reason: "MetricsAPIMissing",
      names: ["metrics.k8s.io"],
      fixNames: ["metrics-server"],
    });
    await expectApiGauges(0);
    await expectRecoveryAfter(() => cluster.metrics.register("resource"));
    await expectApiGauges(1);
  });

  test("answers with errors", async () => {
    await cluster.metrics.setOutage("resource", true);
    await expectOutage("unable to handle the request", {
      reason: "MetricsAPIUnavailable",
      names: ["FailedDiscoveryCheck", "kube-system/metrics-server"],
    });
    await expectApiGauges(0);
    await expectRecoveryAfter(() => cluster.metrics.setOutage("resource", false));
  });

  test("points at a Service that is gone", async () => {
    await cluster.api.patch(apiServicePath("resource"), { spec: { service: { name: "uninstalled" } } });
    await expectOutage("unable to handle the request", {
      reason: "MetricsAPIUnavailable",
      names: ["ServiceNotFound", "kube-system/uninstalled"],
    });
    await expectRecoveryAfter(() => cluster.metrics.register("resource"));
  });

  test("has no ready backend", async () => {
    const metadata = { namespace: "kube-system", name: "no-pods" };
    await cluster.api.create({ apiVersion: "v1", kind: "Service", metadata, spec: { ports: [{ port: 443 }] } });
    await cluster.api.patch(apiServicePath("resource"), { spec: { service: { name: "no-pods", port: 443 } } });
    await expectOutage("unable to handle the request", {
      reason: "MetricsAPIUnavailable",
      names: ["EndpointsNotFound", "kube-system/no-pods"],
      fixNames: ["Ready"],
    });
    await expectRecoveryAfter(() => cluster.metrics.register("resource"));
  });

  test("refuses the controller", async () => {
    const role = pathOf("ClusterRole", undefined, "system:controller:horizontal-pod-autoscaler");
    const { rules } = await cluster.api.get(role);
    await cluster.api.patch(role, {
      rules: rules.filter((rule: KubeObject) => rule.apiGroups[0] !== "metrics.k8s.io"),
    });
    await expectOutage("is forbidden", {
      reason: "MetricsAPIForbidden",
      names: [CONTROLLER],
      fixNames: ["ClusterRole"],
    });
    await expectApiGauges(0);
    expect((await operator.scrape()).find("hpa_health_refused_with_all")).toHaveLength(2);
    await consistently(async () => expect(await refusalEvents(web)).toEqual([]), 3000);
    await expectRecoveryAfter(async () => {
      await cluster.kubectl(["create", "clusterrole", "samples", "--verb=get,list", "--resource=*.metrics.k8s.io"]);
      await cluster.kubectl([
        "create",
        "clusterrolebinding",
        "samples",
        "--clusterrole=samples",
        `--user=${CONTROLLER}`,
      ]);
    });
  });

  test("refuses one namespace, which is that HPA's own fault", async () => {
    const message = `pods.metrics.k8s.io is forbidden: User "${CONTROLLER}" cannot list resource "pods"`;
    cluster.metrics.fail("resource", { code: 403, message }, ownFault.namespace);
    await eventually(async () => expect(await refusalEvents(ownFault)).toHaveLength(1));
    await expectApiGauges(1);
    expect((await operator.scrape()).find("hpa_health_refused_with_all")).toEqual([]);
    await expectRecoveryAfter(async () => cluster.metrics.fail("resource", undefined, ownFault.namespace));
  });

  test("was never blamed on the workload", async () => {
    expect(await refusalEvents(web)).toEqual([]);
    expect(web.alarms()).toEqual(["MetricsAPIMissing", "MetricsAPIUnavailable", "MetricsAPIForbidden"]);
  });
});

describe("an adapter", () => {
  test.concurrent.for([NO_ADAPTER, ADAPTER_DOWN])("troubles only the HPAs that use it: $name", async (scenario) => {
    const stage = await play(scenario);
    await stage.settles();
    expect(web.status()!.state).toBe("Healthy");
    await scenario.fix!(stage);
    await stage.recovers();
    // A new APIService is unavailable until its first check has passed.
    expect(stage.alarms().filter((reason) => !reason.startsWith("MetricsAPI"))).toEqual([]);
  });
});

test("a stopped controller is reported wherever a status contradicts the cluster", async () => {
  const stages = await Promise.all(["min-raised", "scaled-by-hand", "new-hpa"].map(playWorking));
  const [minRaised, scaledByHand, newHpa] = stages as [Stage, Stage, Stage];
  await Promise.all(stages.map((stage) => stage.settles()));
  await newHpa.delete("HorizontalPodAutoscaler", "web");
  await eventually(() => expect(newHpa.status()).toBeUndefined());

  await cluster.controllerManager.stop();
  await minRaised.edit(hpa({ min: 5 }));
  await scaledByHand.kubectl("scale", "deployment/web", "--replicas=6");
  await newHpa.create(hpa());
  for (const stage of stages) {
    await stage.reaches({
      state: "Unknown",
      reason: "ControllerStalled",
      fixNames: ["kube-controller-manager"],
      replicas: { needed: undefined },
      conditions: { Healthy: "Unknown", ScalingActive: "Unknown" },
    });
  }
  expect(web.status()!.state).toBe("Healthy");

  await cluster.controllerManager.start();
  await Promise.all([minRaised.recovers(5), scaledByHand.recovers(4), newHpa.recovers(4)]);
  expect(stages.map((stage) => stage.alarms())).toEqual(stages.map(() => ["ControllerStalled"]));
});
