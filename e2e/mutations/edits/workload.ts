// Edits of the workload, and of what else writes to it.
import { pathOf } from "../../harness/api.ts";
import { container } from "../../harness/manifests.ts";
import type { Stage } from "../../scenarios/stage.ts";
import { editsOf, type Service } from "../service.ts";

export function becomes(s: Service, kind: string, spec: object = {}) {
  s.workload.kind = s.hpa.spec.scaleTargetRef.kind = kind;
  Object.assign(s.workload.spec, kind === "StatefulSet" && { serviceName: "web" }, spec);
}

export const scaleTo = (s: Service, replicas: number, manager: string) => (stage: Stage) =>
  stage.cluster.api.patch(`${pathOf(s.workload.kind, s.name, "web")}/scale?fieldManager=${manager}`, {
    spec: { replicas },
  });

/** Applies these fields of the workload's spec again and again, as Flux does. */
const syncedFromGit = (spec: object) => (s: Service) =>
  s.controllers.push(({ cluster }) => {
    const { apiVersion, kind } = s.workload;
    const manifest = { apiVersion, kind, metadata: { namespace: s.name, name: "web" }, spec };
    return cluster.api.apply(manifest, "kustomize-controller");
  });

const later = (s: Service, patch: object) => s.afterStart.push((stage) => stage.patch(s.workload.kind, "web", patch));

/** Changes the template of a workload that keeps its pods, so that only those to come are made from it. */
export function nextPods(s: Service, spec: object, kind = "StatefulSet") {
  becomes(s, kind, kind === "StatefulSet" ? { updateStrategy: { type: "OnDelete" } } : {});
  later(s, { spec: { template: { spec } } });
}

export const withCpu = (cpu: string) => ({ containers: [container("web", { cpu }, { cpu })] });

export const WORKLOAD = [
  ...editsOf(["workload"], {
    "stateful-set": (s) => becomes(s, "StatefulSet"),
    "parallel-stateful-set": (s) => becomes(s, "StatefulSet", { podManagementPolicy: "Parallel" }),
    "stateful-set-min-ready-1h": (s) => {
      becomes(s, "StatefulSet");
      later(s, { spec: { minReadySeconds: 3600 } });
    },
    "replica-set": (s) => becomes(s, "ReplicaSet"),
    "min-ready-1h": (s) => Object.assign(s.workload.spec, { minReadySeconds: 3600, progressDeadlineSeconds: 7200 }),
    recreate: (s) => Object.assign(s.workload.spec, { strategy: { type: "Recreate" } }),
    "short-deadline": (s) => Object.assign(s.workload.spec, { progressDeadlineSeconds: 1 }),
    paused: (s) => later(s, { spec: { paused: true } }),
    "paused-with-new-template": (s) => later(s, { spec: { paused: true, template: { spec: withCpu("500") } } }),
    restarted: (s) => later(s, { spec: { template: { metadata: { annotations: { restartedAt: "now" } } } } }),
    "scaled-to-zero": (s) => s.afterStart.push(scaleTo(s, 0, "kubectl")),
    "replicas-in-git": syncedFromGit({ replicas: 2 }),
    "no-replicas-in-git": syncedFromGit({ revisionHistoryLimit: 3 }),
    "being-deleted": (s) => {
      s.workload.metadata.finalizers = ["example.com/backup"];
      s.afterStart.push((stage) => stage.delete("Deployment", "web"));
    },
  }),
  ...editsOf(["workload", "resources", "sidecars"], {
    "next-pods-too-large": (s) => nextPods(s, withCpu("500")),
    "next-replicas-too-large": (s) => nextPods(s, withCpu("500"), "ReplicaSet"),
    "next-pods-without-request": (s) => nextPods(s, { containers: [container("web")] }),
    "rollout-too-large": (s) => later(s, { spec: { template: { spec: withCpu("500") } } }),
  }),
  ...editsOf(["workload", "placement"], {
    "next-pods-for-no-node": (s) => nextPods(s, { nodeSelector: { disk: "ssd" } }),
    "next-pods-for-no-scheduler": (s) => nextPods(s, { schedulerName: "uninstalled" }),
    "next-pods-gated": (s) => nextPods(s, { schedulingGates: [{ name: "example.com/queue" }] }),
  }),
];
