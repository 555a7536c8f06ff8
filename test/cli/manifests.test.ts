import { describe, expect, it } from "vitest";
import {
  container,
  containerCpu,
  deployment,
  hpa,
  inNamespace,
  replicaSet,
  statefulSet,
  workload,
} from "../../e2e/harness/manifests.ts";
import { asDocuments, checkInput } from "./program.ts";

const bare = deployment({ containers: [container("web")] });
const limitRange = (item: object) => ({
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "defaults" },
  spec: { limits: [{ type: "Container", ...item }] },
});
const ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
const rollout = (options: object) => workload(ROLLOUT.apiVersion, ROLLOUT.kind, options);
const withSpec = (apiVersion: string, spec: object, annotations?: object) => ({
  ...hpa({ metadata: { annotations } }),
  apiVersion,
  spec: { scaleTargetRef: hpa().spec.scaleTargetRef, maxReplicas: 5, ...spec },
});

const SOUND = "Healthy NoFaultInManifest";
const LACKING = "Degraded MissingRequest";

describe.concurrent("manifests that were never applied", () => {
  it.each<[string, object[], string]>([
    ["a request", [hpa(), deployment()], SOUND],
    ["no request", [hpa(), bare], LACKING],
    ["only a limit", [hpa(), deployment({ containers: [container("web", undefined, { cpu: 1 })] })], SOUND],
    [
      "a request without a value",
      [hpa(), deployment({ containers: [container("web", { cpu: null })] })],
      "Failing ZeroRequest",
    ],
    ["a LimitRange's default request", [hpa(), bare, limitRange({ defaultRequest: { cpu: 0.1 } })], SOUND],
    ["a LimitRange's default limit", [hpa(), bare, limitRange({ default: { cpu: 1 } })], SOUND],
    ["a LimitRange's maximum", [hpa(), bare, limitRange({ max: { cpu: 1 } })], SOUND],
    ["a LimitRange for memory", [hpa(), bare, limitRange({ default: { memory: "1Gi" } })], LACKING],
    ["a LimitRange for whole pods", [hpa(), bare, limitRange({ type: "Pod", max: { cpu: 1 } })], LACKING],
    ["another namespace's LimitRange", [hpa(), bare, inNamespace("b", limitRange({ max: { cpu: 1 } }))], LACKING],
    [
      "the output of a dry run",
      [{ ...hpa({ metadata: { creationTimestamp: null } }), status: { desiredReplicas: 0 } }, deployment()],
      SOUND,
    ],
    ["a wrong container", [hpa({ metrics: [containerCpu("app", 70)] }), deployment()], "Failing ContainerNotFound"],
    ["a misspelt target", [hpa({ target: { name: "wbe" } }), deployment()], "Failing TargetNotFound"],
    ["a kind in lower case", [hpa({ target: { kind: "deployment" } }), deployment()], SOUND],
    [
      "a target of the wrong group",
      [hpa({ target: { apiVersion: "extensions/v1beta1" } }), deployment()],
      "Failing TargetNotFound",
    ],
    ["a target without a group", [hpa({ target: { apiVersion: undefined } }), deployment()], "Failing TargetNotFound"],
    ["no workload at all", [hpa()], "Unknown InputUnreadable"],
    [
      "a StatefulSet",
      [hpa({ target: { kind: "StatefulSet" } }), statefulSet({ containers: [container("web")] })],
      LACKING,
    ],
    [
      "a ReplicaSet",
      [hpa({ target: { kind: "ReplicaSet" } }), replicaSet({ containers: [container("web")] })],
      LACKING,
    ],
    ["a Rollout", [hpa({ target: ROLLOUT }), rollout({ containers: [container("web")] })], LACKING],
    [
      "a Rollout that borrows a Deployment's template",
      [hpa({ target: ROLLOUT }), { ...rollout({}), spec: { workloadRef: hpa().spec.scaleTargetRef } }, bare],
      LACKING,
    ],
    [
      "a custom resource that shows no pods",
      [hpa({ target: ROLLOUT }), { ...rollout({}), spec: { size: 3 } }],
      "Unknown InputUnreadable",
    ],
    [
      "a DaemonSet",
      [hpa({ target: { kind: "DaemonSet" } }), workload("apps/v1", "DaemonSet")],
      "Failing TargetNotScalable",
    ],
    ["zero replicas", [hpa(), deployment({ replicas: 0 })], "Inactive ScaledToZero"],
    [
      "an ignored reason",
      [hpa({ metadata: { annotations: { "hpahealth.dev/ignore-reasons": "MissingRequest" } } }), bare],
      SOUND,
    ],
  ])("%s", async (_, objects, expected) => {
    const { code, verdicts } = await checkInput(asDocuments(...objects));
    expect(verdicts).toEqual([`default/web ${expected}`]);
    expect(code).toBe({ Failing: 1, Degraded: 1, Unknown: 2 }[expected.split(" ")[0]!] ?? 0);
  });

  it.each([
    ["one target", [hpa({ name: "other" })]],
    [
      "a selector that matches another template",
      [
        hpa({ name: "other", target: { name: "canary" } }),
        deployment({ name: "canary", labels: { app: "web", track: "canary" } }),
      ],
    ],
  ])("two HPAs with %s conflict", async (_, others) => {
    expect((await checkInput(asDocuments(hpa(), deployment(), ...others))).verdicts).toEqual([
      "default/other Failing ConflictingAutoscalers",
      "default/web Failing ConflictingAutoscalers",
    ]);
  });

  it("passes over an HPA that is being deleted, also as a rival", async () => {
    const deleted = hpa({ name: "old", metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } });
    expect((await checkInput(asDocuments(deleted, hpa(), deployment()))).verdicts).toEqual([`default/web ${SOUND}`]);
  });

  it("reads an owner reference whose name is null", async () => {
    const ownerReferences = [{ apiVersion: "example.com/v1", kind: "App", name: null, controller: true }];
    const { verdicts } = await checkInput(asDocuments(hpa({ metadata: { ownerReferences } }), deployment()));
    expect(verdicts).toEqual([`default/web ${SOUND}`]);
  });

  it("keeps a label that is called constructor", async () => {
    const { verdicts } = await checkInput(asDocuments(hpa(), deployment({ labels: { constructor: "web" } })));
    expect(verdicts).toEqual([`default/web ${SOUND}`]);
  });

  it("exits with 1, not 2, when one HPA is faulty and another unknown", async () => {
    const { code, verdicts } = await checkInput(asDocuments(hpa({ name: "a", target: ROLLOUT }), hpa(), bare));
    expect(verdicts).toEqual([`default/web ${LACKING}`, "default/a Unknown InputUnreadable"]);
    expect(code).toBe(1);
  });
});

describe.concurrent("versions and defaults", () => {
  const queue = { type: "External", external: { metricName: "queue", targetAverageValue: "30" } };
  it.each([
    ["v2 without metrics", withSpec("autoscaling/v2", {}), ["cpu 80%"]],
    ["v1 without a target", withSpec("autoscaling/v1", {}), ["cpu 80%"]],
    ["v1", withSpec("autoscaling/v1", { targetCPUUtilizationPercentage: 60 }), ["cpu 60%"]],
    [
      "v1 with further metrics in its annotation",
      withSpec(
        "autoscaling/v1",
        { targetCPUUtilizationPercentage: 60 },
        { "autoscaling.alpha.kubernetes.io/metrics": JSON.stringify([queue]) },
      ),
      ["queue 30 (avg)", "cpu 60%"],
    ],
    [
      "v2beta1",
      withSpec("autoscaling/v2beta1", {
        metrics: [{ type: "Resource", resource: { name: "cpu", targetAverageUtilization: 50 } }],
      }),
      ["cpu 50%"],
    ],
  ])("%s", async (_, object, metrics) => {
    const { items } = await checkInput(asDocuments(object, deployment({ spec: { replicas: undefined } })));
    expect(items[0]!.status.metrics.map(({ name, target }: any) => `${name} ${target}`)).toEqual(metrics);
    expect(items[0]!.status.replicas).toEqual({ asked: 1, min: 1, max: 5 });
    expect(items[0]!.status.reason).toBe(
      object.apiVersion.includes("beta") ? "RemovedAPIVersion" : "NoFaultInManifest",
    );
  });
});

describe.concurrent("namespaces", () => {
  it.each<[string, object[], string[], string[]]>([
    ["-n fills in omitted ones", [hpa(), bare], ["-n", "shop"], [`shop/web ${LACKING}`]],
    ["a chart names it on the HPA only", [inNamespace("shop", hpa()), bare], [], [`shop/web ${LACKING}`]],
    ["a chart names it on the target only", [hpa(), inNamespace("shop", bare)], [], [`shop/web ${LACKING}`]],
    [
      "two that differ stay apart",
      [inNamespace("a", hpa()), inNamespace("b", bare)],
      [],
      ["a/web Unknown InputUnreadable"],
    ],
    [
      "all are checked without -n",
      [inNamespace("a", hpa()), inNamespace("a", deployment()), inNamespace("b", hpa()), inNamespace("b", bare)],
      [],
      [`b/web ${LACKING}`, `a/web ${SOUND}`],
    ],
    [
      "-n may be repeated",
      ["a", "b", "c"].flatMap((name) => [inNamespace(name, hpa()), inNamespace(name, bare)]),
      ["-n", "a", "-n", "c"],
      [`a/web ${LACKING}`, `c/web ${LACKING}`],
    ],
    [
      "a name picks one HPA",
      [hpa(), hpa({ name: "x", target: { name: "x" } }), bare],
      ["web"],
      [`default/web ${LACKING}`],
    ],
  ])("%s", async (_, objects, args, expected) => {
    expect((await checkInput(asDocuments(...objects), ...args)).verdicts).toEqual(expected);
  });

  it("says what -n leaves out", async () => {
    const { verdicts, stderr } = await checkInput(asDocuments(hpa(), bare, inNamespace("b", hpa())), "-n", "a");
    expect(verdicts).toEqual([`a/web ${LACKING}`]);
    expect(stderr).toContain("Left out 1 HPA of other namespaces");
  });
});
