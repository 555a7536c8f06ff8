// What needs more than one verdict: a ScaledObject's HPA that goes and returns, and an outage of keda-operator.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { type Prometheus, startPrometheus } from "./alerts/prometheus.ts";
import { type KubeObject, pathOf } from "./harness/api.ts";
import type { Cluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { deployment, inNamespace, namespace } from "./harness/manifests.ts";
import { apiServicePath } from "./harness/metrics-apis.ts";
import type { Operator } from "./harness/operator.ts";
import { customObject, SCALED_JOB } from "./scenarios/custom-resources.ts";
import { startScenarioCluster } from "./scenarios/index.ts";
import {
  accepts,
  ACTIVE,
  IDLE,
  KEDA_HPA,
  kedaHpa,
  METRIC,
  PAUSED,
  READY,
  refuses,
  reports,
  scaledObject,
  scalesTo,
} from "./scenarios/scaled-objects.ts";
import { FOLLOWS_LOAD, type Scenario } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const HPA = "HorizontalPodAutoscaler";
const PAUSE = "autoscaling.keda.sh/paused-replicas";
const IS_PAUSED = { state: "Inactive", reason: "Paused" } as const;

let cluster: Cluster;
let operator: Operator;

beforeAll(async () => {
  cluster = await startScenarioCluster({ graceSeconds: 6, users: ["tenant"] });
  const service = { namespace: "keda", name: "keda-operator-metrics-apiserver" };
  await cluster.api.create(namespace(service.namespace));
  const spec = { type: "ExternalName", externalName: "localhost" };
  await cluster.api.create({ apiVersion: "v1", kind: "Service", metadata: service, spec });
  await cluster.api.patch(apiServicePath("external"), { spec: { service } });
  await cluster.metrics.setOutage("external", false);
  operator = await cluster.startOperator();
});
afterAll(() => cluster?.stop());

async function settled(name: string, scenario: Partial<Scenario> = {}) {
  const stage = new Stage(cluster, {
    name,
    hpaName: KEDA_HPA,
    objects: [deployment(), scaledObject(), kedaHpa()],
    metrics: { [METRIC]: 40 },
    prepare: reports(READY, ACTIVE),
    expected: FOLLOWS_LOAD,
    ...scenario,
  });
  await stage.play();
  await stage.settles();
  return stage;
}

const ownersOf = (s: Stage) =>
  cluster.healths.latest(s.namespace, KEDA_HPA)?.metadata.ownerReferences.map(({ kind }: KubeObject) => kind);
const isOwnedBy = (s: Stage, ...kinds: string[]) => eventually(() => expect(ownersOf(s)).toEqual(kinds));
const namesIn = async (s: Stage) => (await s.list("HpaHealth")).map(({ metadata }) => metadata.name);

async function pause(s: Stage) {
  await s.patch("ScaledObject", "web", { metadata: { annotations: { [PAUSE]: "1" } } });
  await s.delete(HPA, KEDA_HPA);
  await scalesTo(s, 1);
  await reports(READY, ACTIVE, PAUSED)(s);
}

async function resume(s: Stage) {
  await s.patch("ScaledObject", "web", { metadata: { annotations: { [PAUSE]: null } } });
  await accepts(s);
}

const end = (s: Stage) =>
  cluster.api.delete(pathOf("ScaledObject", s.namespace, "web"), { propagationPolicy: "Background" });

describe.concurrent("a ScaledObject", () => {
  it("keeps its HpaHealth, its history and its series through a pause, and takes them along when it goes", async () => {
    const s = await settled("pauses");
    await isOwnedBy(s, HPA, "ScaledObject");
    const { uid } = cluster.healths.latest(s.namespace, KEDA_HPA)!.metadata;
    const series = async () => (await operator.scrape()).find("hpa_health_state", { namespace: s.namespace });

    await pause(s);
    await s.reaches({ ...IS_PAUSED, replicas: { asked: 1 } });
    // The garbage collector has seen that the HPA is gone.
    await isOwnedBy(s, "ScaledObject");
    expect(await series()).toMatchObject([{ labels: { horizontalpodautoscaler: KEDA_HPA, state: "Inactive" } }]);

    await resume(s);
    await s.reaches(FOLLOWS_LOAD);
    await isOwnedBy(s, HPA, "ScaledObject");
    expect(cluster.healths.latest(s.namespace, KEDA_HPA)!.metadata.uid).toBe(uid);
    expect(s.status()!.history).toMatchObject([
      { from: 2, to: 4, by: "Autoscaler" },
      { from: 4, to: 1, by: "Other", manager: "keda" },
      { from: 1, to: 4, by: "Autoscaler" },
    ]);
    expect(s.alarms()).toEqual([]);

    await end(s);
    await eventually(async () => expect([await namesIn(s), await series()]).toEqual([[], []]));
  });

  it("leaves no HpaHealth under its HPA's old name", async () => {
    const s = await settled("renames");
    await isOwnedBy(s, HPA, "ScaledObject");
    await s.patch("ScaledObject", "web", { spec: { advanced: { horizontalPodAutoscalerConfig: { name: "shop" } } } });
    await s.delete(HPA, KEDA_HPA);
    await accepts(s, { name: "shop" });
    await eventually(async () => expect(await namesIn(s)).toEqual(["shop"]));
    await end(s);
  });

  it("whose refusal each poll overwrites for a moment is Degraded throughout", async () => {
    const s = await settled("flickers");
    const poll = async () => {
      await reports(READY, ACTIVE)(s);
      await sleep(300);
      await refuses("IdleReplicaCount=2 must be less than MinReplicaCount=1")(s);
    };
    const states = () => s.statuses().map(({ state }) => state);
    await eventually(() => poll().then(() => expect(states()).toContain("Degraded")), { intervalMs: 1500 });
    await consistently(poll, 6000, 1500);
    expect(new Set(states().slice(states().indexOf("Degraded"))), s.timeline()).toEqual(new Set(["Degraded"]));
    await end(s);
  });

  it("that KEDA refuses gets an Event, and explain finds it by either name", async () => {
    const says = "failed to ensure HPA is correctly created for ScaledObject: no scaler found for type: rabitmq";
    const s = await settled("refused", {
      objects: [deployment(), scaledObject()],
      prepare: refuses(says),
      expected: { state: "Failing", reason: "ScalerRefused" },
    });
    await eventually(async () =>
      expect(await cluster.api.list(`${pathOf("Event", s.namespace)}?fieldSelector=source=hpa-health`)).toMatchObject([
        { reason: "ScalerRefused", involvedObject: { kind: "ScaledObject", name: "web" } },
      ]),
    );
    for (const name of ["web", KEDA_HPA]) {
      const { stdout, stderr } = await cluster.hpaHealth(["explain", name, "-n", s.namespace]);
      expect(stdout, stderr).toMatch(/^Failing +refused\/keda-hpa-web: ScalerRefused[^]*rabitmq/);
    }
    await end(s);
  });
});

it("says that ScaledJobs are there, and are not judged", async () => {
  await cluster.api.create(namespace("batch"));
  await cluster.api.create(inNamespace("batch", customObject(SCALED_JOB, "encode")));
  const note = 'Not judged: 1 ScaledJob ("encode")';
  const check = (...args: string[]) => cluster.hpaHealth(["check", ...args]);
  expect(await check("-n", "batch")).toMatchObject({ code: 0, stdout: expect.stringContaining(note) });
  expect(await check("-n", "batch", "encode")).toMatchObject({ code: 2, stderr: expect.stringContaining(note) });
  expect((await check("-n", "default")).stdout).not.toContain("ScaledJob");

  const input = await cluster.kubectl(["get", "scaledjobs", "-A", "-o", "yaml"]);
  expect((await cluster.hpaHealth(["check", "-f", "-"], { input })).stdout).toContain(note);
});

it("carries on an HpaHealth that only the HPA owned, and one whose HPA was replaced while no operator ran", async () => {
  const [released, replaced] = await Promise.all([settled("released"), settled("replaced")]);
  await Promise.all([released, replaced].map((s) => isOwnedBy(s, HPA, "ScaledObject")));
  await operator.stop();
  const [ofHpa] = cluster.healths.latest(released.namespace, KEDA_HPA)!.metadata.ownerReferences;
  await released.patch("HpaHealth", KEDA_HPA, { metadata: { ownerReferences: [ofHpa] } });
  await isOwnedBy(released, HPA);
  await replaced.delete(HPA, KEDA_HPA);
  await isOwnedBy(replaced, "ScaledObject");
  await accepts(replaced);

  operator = await cluster.startOperator();
  for (const s of [released, replaced]) {
    await isOwnedBy(s, HPA, "ScaledObject");
    await pause(s);
    await s.reaches({ ...IS_PAUSED, replicas: { asked: 1 } });
    expect(s.status()!.history).toMatchObject([{ from: 2, to: 4, by: "Autoscaler" }, { to: 1 }]);
  }
});

describe("requests to KEDA's adapter that time out", () => {
  const IDLES = { state: "Healthy", reason: "IdleAtZero" } as const;
  let prometheus: Prometheus;
  let awake: Stage[];
  let asleep: Stage;
  const checkOf = (s: Stage, kubeconfig?: string) => cluster.hpaHealth(["check", "-n", s.namespace], { kubeconfig });
  const hangs = (s: Stage, does: boolean) =>
    cluster.metrics.fail("external", does ? { code: 504 } : undefined, s.namespace);

  beforeAll(async () => {
    [prometheus, awake, asleep] = await Promise.all([
      startPrometheus(cluster.sandbox, operator.url),
      Promise.all([settled("first"), settled("second")]),
      settled("asleep", {
        objects: [deployment({ replicas: 0 }), scaledObject(), kedaHpa()],
        prepare: reports(READY, IDLE),
        expected: IDLES,
      }),
    ]);
  });

  it("are one cause and one alert where all of them do, and those at zero are Unknown", async () => {
    for (const s of awake) hangs(s, true);
    for (const s of awake) {
      await s.hpaShows("unable to return a response in the time allotted");
      await s.reaches({ state: "Failing", reason: "MetricsAPIUnavailable", names: ["keda-operator"] });
    }
    await asleep.reaches({ state: "Unknown", reason: "InputUnreadable", names: ["keda-operator"] });
    await eventually(async () => expect(await prometheus.firing()).toEqual(["HpaMetricsAPIDown"]));
    // Longer than the shortened wait of HpaFailing.
    await consistently(async () => expect(await prometheus.firing()).toEqual(["HpaMetricsAPIDown"]), 8000, 1000);

    const { stdout } = await cluster.hpaHealth(["check", "-A"]);
    expect(stdout).toContain("2 HPAs: MetricsAPIUnavailable");
    expect(stdout).toMatch(/Unknown +asleep\/keda-hpa-web/);
    expect((await checkOf(asleep)).stdout).toMatch(/^Unknown +asleep\/keda-hpa-web[^]*keda-operator/);
  });

  it("are said to be out of sight for a user who may read only one namespace", async () => {
    await asleep.kubectl(
      "create",
      "role",
      "tenant",
      "--verb=get,list",
      "--resource=hpa,deployments,pods,scaledobjects",
    );
    await asleep.kubectl("create", "rolebinding", "tenant", "--role=tenant", "--user=tenant");
    await eventually(() => asleep.kubectl("auth", "can-i", "list", "pods", "--as=tenant"));
    const { stdout } = await checkOf(asleep, cluster.writeKubeconfig({ token: cluster.tokens.tenant }));
    expect(stdout).toContain("Could not read the HPAs of other namespaces, which show whether keda-operator runs");
  });

  it("are an HPA's own fault where another gets an answer", async () => {
    const [slow, served] = awake as [Stage, Stage];
    hangs(served, false);
    await served.reaches(FOLLOWS_LOAD);
    await asleep.reaches(IDLES);
    await slow.reaches({ state: "Failing", reason: "MetricFetchFailed", omits: ["keda-operator"] });
    expect((await checkOf(slow)).stdout).toMatch(/^Failing +first\/keda-hpa-web: MetricFetchFailed/);
    expect((await checkOf(asleep)).stdout).toContain("IdleAtZero");
    await eventually(async () => expect(await prometheus.firing()).not.toContain("HpaMetricsAPIDown"));
  });
});
