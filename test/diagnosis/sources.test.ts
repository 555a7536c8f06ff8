// Files, a single check and the operator run the same rules, on the same kinds.
import { describe, expect, it } from "vitest";
import { FINDING_REASONS } from "../../src/api/reasons.ts";
import { CACHED_KINDS, INGESTED_KINDS, KINDS } from "../../src/cluster/kinds.ts";
import { ofKind, renderChart } from "../deploy/render.ts";
import { anHpa, behavior, container, MANIFEST, QUEUE, statusOf, utilization, valueMetric, WEB } from "./fixtures.ts";

const WRITTEN = { apiVersion: "autoscaling/v2", targetSetsReplicas: false };
const beside = (companion) => ({ companions: [{ name: "one", ...companion }] });

/** Faults that are there before any load comes. */
const AT_REST = {
  TargetNotFound: { target: { state: "absent" } },
  TargetNotScalable: { target: { state: "not-scalable" } },
  ConflictingAutoscalers: { rivals: [{ hpa: anHpa({ name: "other" }), sameTarget: true, asked: 2 }] },
  MissingRequest: { containers: [WEB, container("proxy")] },
  ZeroRequest: { containers: [container("web", { cpu: "0" })] },
  ContainerNotFound: { metrics: [utilization(70, "cpu", "api")] },
  ImplausibleTarget: { metrics: [valueMetric("Resource", "cpu", "AverageValue", "700")], levels: ["70m"] },
  ScaleUpBlocked: { hpa: { behavior: behavior({ selectPolicy: "Disabled" }) } },
  ThresholdUnreachable: {
    containers: [container("web", { cpu: "100m" }, { limits: { cpu: "100m" } })],
    metrics: [utilization(100)],
  },
  DisruptionBlockedAtMin: beside({ kind: "PodDisruptionBudget", minAvailable: "2" }),
  VerticalConflict: beside({ kind: "VerticalPodAutoscaler", rewrites: new Map([["*", ["cpu"]]]) }),
  SingleNodeVolume: beside({ kind: "PersistentVolumeClaim", accessModes: ["ReadWriteOnce"] }),
};

/** The rules that never find anything in a cluster, each with why. */
const MANIFESTS_ONLY = {
  RemovedAPIVersion: {
    because: "a cluster serves every HPA as autoscaling/v2",
    written: { ...WRITTEN, apiVersion: "autoscaling/v2beta2" },
  },
  ReplicasInManifest: {
    because: "a cluster always has a count, and an apply that resets it is ReplicasOverwritten",
    written: { ...WRITTEN, targetSetsReplicas: true },
  },
  FeatureGateNeeded: {
    because: "a cluster that has stored the setting has the gate",
    hpa: { min: 0 },
    metrics: [QUEUE],
    levels: ["10"],
  },
};

/** The rules that look at what a manifest cannot have. A dump has it, as a check and the operator do. */
const NEED_A_CLUSTER = {
  "the status of the HPA or its ScaledObject": [
    "ControllerStalled",
    "ScalerRefused",
    "ScalerOutOfSync",
    "ScalerFailing",
    "StuckAtZero",
    "ScaleWriteRejected",
    "MetricsAPIMissing",
    "MetricsAPIUnavailable",
    "MetricsAPIForbidden",
    "MetricNotFound",
    "MetricFetchFailed",
    "ImplausibleReading",
    "HeldByMemory",
    "CappedAtMax",
  ],
  "pods or their samples": [
    "PodCreationRefused",
    "PodsUnschedulable",
    "PodsRestarting",
    "NoReadyPods",
    "HeldByNonServingPods",
    "ForeignPods",
    "PodMetricsMissing",
    "ExtraPodsCounted",
    "ResizePending",
    "SidecarSkew",
    "UnevenLoad",
    "ThrottledNotScaling",
  ],
  "the replicas' history": ["ReplicasOverwritten", "Overshoot", "Flapping", "CooldownTooShort"],
};

function sourcesFinding(reason, { written = WRITTEN, ...world }) {
  const sources = { files: { ...MANIFEST, written }, check: { source: "once" }, operator: { source: "watch" } };
  return Object.entries(sources).flatMap(([name, source]) =>
    statusOf({ ...world, ...source }).findings.some((finding) => finding.reason === reason) ? name : [],
  );
}

it("says of every rule where it runs", () => {
  const listed = [Object.keys(AT_REST), Object.keys(MANIFESTS_ONLY), ...Object.values(NEED_A_CLUSTER)].flat();
  expect(listed.sort()).toEqual([...FINDING_REASONS].sort());
});

it.each(Object.entries(AT_REST))("finds %s in every source", (reason, world) => {
  expect(sourcesFinding(reason, world)).toEqual(["files", "check", "operator"]);
});

it.each(Object.entries(MANIFESTS_ONLY).map(([reason, { because, ...world }]) => [reason, because, world]))(
  "finds %s in manifests alone, since %s",
  (reason, _, world) => expect(sourcesFinding(reason, world)).toEqual(["files"]),
);

describe("the kinds that rules see", () => {
  it("are read from a cluster too, but for Jobs, whose pods are there to be seen", () => {
    expect(INGESTED_KINDS.filter((kind) => !CACHED_KINDS.includes(kind))).toEqual(["Job", "CronJob"]);
  });

  it.each([
    ["ClusterRole", {}],
    ["ClusterRole", { rbac: { narrow: true } }],
    ["Role", { namespaces: ["shop"] }],
    ["Role", { namespaces: ["shop"], rbac: { narrow: true } }],
  ])("may be watched under the chart's %s with %j", (role, values) => {
    const { rules } = ofKind(renderChart(values), role).find(({ metadata }) => metadata.name === "hpa-health");
    const isGranted = ({ group, plural }) =>
      rules.some(
        ({ apiGroups, resources, verbs }) =>
          apiGroups.includes(group) && resources.includes(plural) && verbs.includes("list") && verbs.includes("watch"),
      );
    expect(CACHED_KINDS.filter((kind) => !isGranted(KINDS[kind]))).toEqual(role === "Role" ? ["APIService"] : []);
  });
});
