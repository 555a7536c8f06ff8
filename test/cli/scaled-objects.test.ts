import { beforeAll, describe, expect, it } from "vitest";
import { averageValue, container, deployment, externalMetric, hpa, inNamespace } from "../../e2e/harness/manifests.ts";
import { bare, checkFolder, CPU_TRIGGER, findingsOf, scaledObject, sound, yaml } from "./objects.ts";

const QUEUE = { type: "aws-sqs-queue", name: "jobs", metadata: { queueURL: "jobs" } };
const onCpu = (fields: object) => scaledObject({ triggers: [{ ...CPU_TRIGGER, ...fields }] });
const onQueue = (spec: object = {}, fields: object = {}) =>
  scaledObject({ minReplicaCount: undefined, triggers: [{ ...QUEUE, ...fields }], ...spec });
const modified = (scalingModifiers: object) => onQueue({ advanced: { scalingModifiers } });
const hpaConfig = (horizontalPodAutoscalerConfig: object) => ({ advanced: { horizontalPodAutoscalerConfig } });
const annotated = (name: string, value: string) =>
  scaledObject({}, { annotations: { [`autoscaling.keda.sh/${name}`]: value } });
const FALLBACK = { failureThreshold: 3, replicas: 4 };
const ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };

const REFUSED: [string, object][] = [
  ["Make it keda.sh/v1alpha1", { ...scaledObject(), apiVersion: "keda.k8s.io/v1alpha1" }],
  ["Make it keda.sh/v1alpha1", { ...scaledObject(), apiVersion: "v1alpha1" }],
  ["apiVersion is missing", { ...scaledObject(), apiVersion: undefined }],
  ["Make it ScaledObject", { ...scaledObject(), kind: "ScaleObject" }],
  ['Did you mean "minReplicaCount"? Also unknown: "maxReplicas"', onQueue({ minReplicas: 2, maxReplicas: 5 })],
  ['Did you mean "cooldownPeriod"?', onQueue({ coolDownPeriod: 60 })],
  ['Did you mean "spec.advanced.horizontalPodAutoscalerConfig.behavior"?', onQueue({ advanced: { behavior: {} } })],
  ['Did you mean "spec.maxReplicaCount"?', onQueue({ scaleTargetRef: { name: "web", maxReplicaCount: 3 } })],
  ['Did you mean "metadata.containerName"?', onCpu({ containerName: "web" })],
  ['Did you mean "authenticationRef"?', onQueue({}, { authenticationref: { name: "aws" } })],
  ["an authenticationRef without a name", onQueue({}, { authenticationRef: { kind: "TriggerAuthentication" } })],
  ['pollingInterval is "30", which KEDA refuses', onQueue({ pollingInterval: "30" })],
  ["metadata.queueLength is 5", onQueue({}, { metadata: { queueLength: 5 } })],
  ["which the kafka scaler cannot read", onQueue({}, { type: "kafka", metadata: { lagThreshold: "7.6" } })],
  ["a value without a mode", onQueue({}, { type: "rabbitmq", metadata: { value: "100" } })],
  ["triggers[0].metadata is missing", onQueue({}, { metadata: undefined })],
  ["Make it prometheus", onQueue({}, { type: "promethus" })],
  ["Make it cpu", onQueue({}, { type: "CPU" })],
  ["Make it AverageValue or Value", onQueue({}, { metricType: "Utilization" })],
  ["Make it one of Utilization, AverageValue", onCpu({ metricType: "Value" })],
  ["has no metricType", onCpu({ metricType: undefined })],
  ["since 2.18", onCpu({ metricType: undefined, metadata: { type: "Utilization", value: "60" } })],
  ["type in metadata, which KEDA refuses since 2.18", onCpu({ metadata: { type: "Utilization", value: "60" } })],
  ["is a stan trigger, which KEDA refuses since 2.19", onQueue({}, { type: "stan" })],
  ["subscriptionSize in metadata", onQueue({}, { type: "gcp-pubsub", metadata: { subscriptionSize: "5" } })],
  ["minMetricValue in metadata", onQueue({}, { type: "huawei-cloudeye", metadata: { minMetricValue: "1" } })],
  ["authToken in metadata", onQueue({}, { type: "influxdb", metadata: { authToken: "t" } })],
  ["pollingInterval is 0", onQueue({ pollingInterval: 0 })],
  ["metadata.value is missing", onCpu({ metadata: {} })],
  ["a whole percentage", onCpu({ metadata: { value: "60%" } })],
  ["a quantity such as", onCpu({ metricType: "AverageValue", metadata: { value: "1 GB" } })],
  ["useCachedMetrics, which KEDA refuses for a cron", onQueue({}, { type: "cron", useCachedMetrics: true })],
  ['two triggers called "jobs"', onQueue({ triggers: [QUEUE, CPU_TRIGGER, QUEUE] })],
  ["above its maxReplicaCount of 100", onQueue({ minReplicaCount: 101 })],
  ["idleReplicaCount that is not below", onQueue({ idleReplicaCount: 0 })],
  ["idleReplicaCount that is not below", onQueue({ idleReplicaCount: 2, minReplicaCount: 2 })],
  ["cannot wake it from zero", scaledObject({ minReplicaCount: undefined })],
  ["cannot wake it from zero", scaledObject({ minReplicaCount: 0 })],
  ["has a fallback, which KEDA refuses", scaledObject({ fallback: FALLBACK })],
  ["fallback.replicas is missing", onQueue({ fallback: { failureThreshold: 3 } })],
  ["Make it static", onQueue({ fallback: { ...FALLBACK, behavior: "Static" } })],
  ["and no formula", onQueue({ fallback: { ...FALLBACK, behavior: "scalingModifiers" } })],
  ["both a formula and a target", modified({ formula: "jobs" })],
  ["a number above zero", modified({ formula: "jobs", target: "0" })],
  ['a formula with "mails"', modified({ formula: "max(jobs, mails)", target: "2" })],
  ["periodSeconds", onQueue(hpaConfig({ behavior: { scaleUp: { policies: [{ type: "Pods", value: 1 }] } } }))],
  ["its HPA's name would be over 63", scaledObject({}, { name: "w".repeat(55) })],
  ["its name is over 63", scaledObject(hpaConfig({ name: "web" }), { name: "w".repeat(64) })],
  ["is not a number of replicas", annotated("paused-replicas", "true")],
];

const ACCEPTED: [string, object][] = [
  ["fields of a later version", onQueue({ schedule: {}, advanced: { prediction: true } }, { weight: 2 })],
  [
    "a fraction that its scaler reads",
    onQueue({}, { type: "rabbitmq", metadata: { mode: "QueueLength", value: "7.6" } }),
  ],
  ["RabbitMQ's older field, which needs no mode", onQueue({}, { type: "rabbitmq", metadata: { queueLength: "20" } })],
  ["a scaler of a later version", onQueue({}, { type: "gitlab-runner" })],
  ["empty defaults, as charts leave them", onQueue({ advanced: { scalingModifiers: {} } }, { metricType: "" })],
  ["an amount", onCpu({ metricType: "AverageValue", metadata: { value: "250m" } })],
  ["cached metrics of a queue", onQueue({}, { useCachedMetrics: true })],
  ["cpu from zero beside a queue", onQueue({ triggers: [CPU_TRIGGER, QUEUE], fallback: FALLBACK })],
  [
    "cpu alone on a kind that the webhook passes",
    scaledObject({ scaleTargetRef: { ...ROLLOUT, name: "web" }, minReplicaCount: 0 }),
  ],
  ["a fallback on a Value", onQueue({ fallback: FALLBACK }, { metricType: "Value" })],
  ["idle at zero", onQueue({ idleReplicaCount: 0, minReplicaCount: 2 })],
  ["zero to one", onQueue({ minReplicaCount: 0, maxReplicaCount: 1 })],
  ["a formula", modified({ formula: "jobs > 1e3 and not false ? ceil(jobs / 2.5) : 0", target: "0.5" })],
  ["a formula with a variable", modified({ formula: "let half = jobs / 2; half", target: "2" })],
  ["the longest name", scaledObject({}, { name: "w".repeat(54) })],
  ["a long name with a short one for its HPA", scaledObject(hpaConfig({ name: "web" }), { name: "w".repeat(63) })],
];

describe("what KEDA would say", () => {
  let statuses: Map<string, any>;
  beforeAll(async () => {
    const objects = [...REFUSED, ...ACCEPTED].flatMap(([, object], n) =>
      [object, sound(), { ...sound({ labels: { app: "rollout" } }), ...ROLLOUT }].map((one) =>
        inNamespace(`n${n}`, one),
      ),
    );
    const { items } = await checkFolder({ "all.yaml": yaml(...JSON.parse(JSON.stringify(objects))) });
    statuses = new Map(items.map(({ metadata, status }) => [metadata.namespace, status]));
  }, 60_000);

  it.each(REFUSED.map(([words], n) => [words, n] as const))("refused: %s", (words, n) => {
    expect(statuses.get(`n${n}`)).toMatchObject({ reason: "InvalidManifest", message: expect.stringContaining(words) });
  });

  it.each(ACCEPTED.map(([what], n) => [what, REFUSED.length + n] as const))("accepted: %s", (_, n) => {
    expect(statuses.get(`n${n}`)).toMatchObject({ reason: "NoFaultInManifest", findings: [] });
  });
});

describe.concurrent("a ScaledObject", () => {
  const statusOf = async (object: object) => (await checkFolder({ "a.yaml": yaml(object, sound()) })).items[0].status;

  it("is judged as its HPA, at its own place", async () => {
    const { items } = await checkFolder({ "so.yaml": yaml(scaledObject()), "a.yaml": yaml(bare()) });
    expect(items).toMatchObject([
      {
        metadata: { name: "keda-hpa-web", annotations: { "hpahealth.dev/source": "so.yaml:1" } },
        status: { reason: "MissingRequest", replicas: { min: 1, max: 100 }, metrics: [{ name: "cpu", target: "60%" }] },
      },
    ]);
  });

  it.each([
    [onQueue(), "s0-aws-sqs-queue 5 (avg)"],
    [onQueue({}, { type: "solr", metadata: { targetQueryValue: "7" } }), "s0-solr 7 (avg)"],
    [modified({ formula: "jobs", target: "9" }), "composite-metric 9 (avg)"],
  ])("has the target that KEDA would give: %#", async (object, expected) => {
    expect((await statusOf(object)).metrics.map(({ name, target }: any) => `${name} ${target}`)).toEqual([expected]);
  });

  it("needs a request for any cpu trigger, as the webhook does, and none for another", async () => {
    const byAmount = onCpu({ metricType: "AverageValue", metadata: { value: "250m" } });
    const withSidecar = sound({ podSpec: { initContainers: [{ ...container("proxy"), restartPolicy: "Always" }] } });
    expect(await findingsOf(byAmount, bare())).toEqual(["MissingRequest:warning"]);
    expect(await findingsOf(byAmount, withSidecar)).toEqual([]);
    expect(await findingsOf(onQueue(), bare())).toEqual([]);
  });

  it("needs a container's own request, where a plain HPA does with the pod's", async () => {
    const podLevel = bare();
    podLevel.spec.template.spec.resources = { requests: { cpu: "200m" } };
    expect(await findingsOf(scaledObject(), podLevel)).toEqual(["MissingRequest:warning"]);
    expect(await findingsOf(hpa(), podLevel)).toEqual([]);
  });

  it("is told of a paused scale-out as an HPA is of a disabled one", async () => {
    expect((await statusOf(annotated("paused-scale-out", "true"))).findings).toMatchObject([
      { reason: "ScaleUpBlocked", severity: "info", message: expect.stringContaining("paused-scale-out") },
    ]);
    expect((await statusOf(annotated("paused-scale-out", "false"))).findings).toEqual([]);
  });

  it("cannot be told while its target is a variable", async () => {
    expect((await statusOf(onCpu({ metadata: { value: "${CPU}" } }))).reason).toBe("InputUnreadable");
  });

  it("is the rival of a plain HPA, unless it takes that one over", async () => {
    expect(await findingsOf(scaledObject(), hpa(), sound())).toEqual(Array(2).fill("ConflictingAutoscalers:critical"));
    const annotations = { "scaledobject.keda.sh/transfer-hpa-ownership": "true" };
    const { verdicts } = await checkFolder({
      "a.yaml": yaml(scaledObject(hpaConfig({ name: "web" }), { annotations }), hpa(), sound()),
    });
    expect(verdicts).toEqual(["web Healthy NoFaultInManifest"]);
  });
});

describe.concurrent("a dumped ScaledObject", () => {
  const LONG_AGO = "2020-01-01T00:00:00Z";
  const dumped = (object: any, status: object = {}) => ({
    ...object,
    metadata: { uid: `${object.kind}-${object.metadata.name}`, creationTimestamp: LONG_AGO, ...object.metadata },
    status,
  });
  const ready = (status: string, reason: string, message = "") => ({
    conditions: [{ type: "Ready", status, reason, message }],
  });
  const REFUSAL = ready("False", "ScaledObjectCheckFailed", "no scaler found for type: qeue");
  const WORKING = { ...ready("True", "ScaledObjectReady"), hpaName: "keda-hpa-web" };
  const hpaOf = (owner: string, name: string, status?: object) => {
    const ownerReferences = [{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: owner, controller: true }];
    const metrics = [externalMetric("s0-aws-sqs-queue", averageValue("5"))];
    return dumped(
      hpa({ name, min: 1, max: 100, target: { name: owner }, metrics, metadata: { ownerReferences } }),
      status,
    );
  };
  const check = (objects: object[], ...args: string[]) => checkFolder({ "dump.yaml": yaml(...objects) }, ...args);

  it("without an HPA fails in KEDA's own words, and is nobody's rival", async () => {
    const refused = dumped(onQueue({}, { type: "qeue" }), REFUSAL);
    const { code, items } = await check([refused, sound()], "--", "web");
    expect(items).toMatchObject([
      { metadata: { name: "keda-hpa-web" }, status: { state: "Failing", reason: "ScalerRefused" } },
    ]);
    expect([code, items[0].status.message]).toEqual([1, expect.stringContaining("no scaler found for type: qeue")]);
    expect((await check([refused, dumped(hpa()), sound()])).findings.join()).not.toContain("Conflicting");
  });

  it("is Paused where KEDA has deleted its HPA for that", async () => {
    const { verdicts } = await check([dumped(annotated("paused", "true"), WORKING), sound()]);
    expect(verdicts).toEqual(["keda-hpa-web Inactive Paused"]);
  });

  it("is not called Paused where KEDA refuses the pause, although nothing dates that", async () => {
    const refusal = ready("False", "ScaledObjectCheckFailed", "failed to parse paused replica count");
    const { items } = await check([dumped(annotated("paused-replicas", "two"), refusal), sound()]);
    expect(items[0].status).toMatchObject({
      state: "Pending",
      reason: "ScalerRefused",
      message: expect.stringContaining("failed to parse paused replica count"),
    });
  });

  it("is judged as a manifest where HPAs were not dumped, and not held to a later KEDA's rules", async () => {
    const old = onCpu({ metricType: undefined, metadata: { type: "Utilization", value: "60" } });
    expect((await check([dumped(old, WORKING), sound()])).verdicts).toEqual(["keda-hpa-web Healthy NoFaultInManifest"]);
  });

  it("adds nothing to the HPA that it owns, which answers to its name", async () => {
    const objects = [dumped(onQueue(), WORKING), hpaOf("web", "renamed"), sound()];
    for (const args of [[], ["--", "web"]])
      expect((await check(objects, ...args)).items).toMatchObject([{ metadata: { name: "renamed" } }]);
  });

  it("conflicts with another that names its HPA, though not with one of another namespace", async () => {
    const other = (namespace?: string) =>
      dumped(scaledObject(hpaConfig({ name: "keda-hpa-web" }), { name: "mail", namespace }), WORKING);
    const objects = [dumped(onQueue(), WORKING), hpaOf("web", "keda-hpa-web"), sound()];
    expect((await check([...objects, other()])).verdicts).toEqual(["keda-hpa-web Failing ConflictingAutoscalers"]);
    const apart = objects.map((object) => inNamespace("shop", object));
    expect((await check([...apart, other("post")])).findings.join()).not.toContain("Conflicting");
  });

  it("is passed over while it is being deleted", async () => {
    const deleted = dumped(scaledObject({}, { deletionTimestamp: LONG_AGO }));
    expect((await check([deleted, sound()])).items).toEqual([]);
  });

  it("at zero is not called idle while the other HPAs show that KEDA does not answer", async () => {
    const scalingActive = (reason: string, message: string) => ({
      conditions: [{ type: "ScalingActive", status: "False", reason, message, lastTransitionTime: LONG_AGO }],
    });
    const hung = scalingActive("FailedGetExternalMetric", "unable to return a response in the time allotted");
    const atZero = [
      dumped(onQueue(), WORKING),
      hpaOf("web", "keda-hpa-web", scalingActive("ScalingDisabled", "")),
      dumped(deployment({ replicas: 0 })),
      dumped({ apiVersion: "v1", kind: "Pod", metadata: { name: "other" } }),
    ];
    const stateBeside = async (...others: object[]) =>
      (await check([...atZero, ...others], "--", "web")).items[0].status.state;
    expect([await stateBeside(), await stateBeside(hpaOf("api", "keda-hpa-api", hung))]).toEqual([
      "Healthy",
      "Unknown",
    ]);
  });
});
