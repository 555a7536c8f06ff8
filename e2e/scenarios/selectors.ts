import { shared, type Load } from "../harness/load.ts";
import { container, deployment, hpa, job, podTemplate } from "../harness/manifests.ts";
import { customObject, ownedBy, SCALED_OBJECT } from "./custom-resources.ts";
import type { Scenario } from "./scenario.ts";

const WORKER = deployment({ name: "worker", replicas: 4, labels: { app: "web", role: "worker" } });

const migration = (state: "Succeeded" | "Failed", requests?: object) =>
  job({ name: "migrate", labels: { app: "web" }, containers: [container("migrate", requests)], pods: { state } });

/** Only the pods of `web` get traffic. */
const onWebOnly = (total: number): Load => {
  const isWeb = (pod: Parameters<Load>[0]) => pod.metadata.name.startsWith("web-");
  return (pod, pods) => (isWeb(pod) ? shared(total)(pod, pods.filter(isWeb)) : { web: { cpu: 2 } });
};

export const SELECTORS: Scenario[] = [
  ...(["Succeeded", "Failed"] as const).map((state): Scenario => ({
    name: `${state.toLowerCase()}-job-without-request`,
    objects: [deployment(), migration(state), hpa()],
    hpaShows: "missing request for cpu",
    expected: { state: "Failing", reason: "ForeignPods", names: ["Job", "migrate"], fixNames: [/label/] },
    fix: (s) => s.delete("Job", "migrate"),
  })),
  {
    name: "finished-job-dilutes",
    objects: [deployment(), migration("Succeeded", { cpu: "100m" }), hpa()],
    load: shared(200),
    hpaShows: "DesiredWithinRange",
    expected: {
      state: "Failing",
      reason: "ForeignPods",
      names: ["Job", "migrate"],
      fixNames: [/label/],
      replicas: { ready: 2, asked: 2, needed: 3 },
    },
    fix: (s) => s.delete("Job", "migrate"),
    recoversTo: 3,
  },
  {
    name: "debug-pod-without-request",
    objects: [
      deployment(),
      {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "debug", labels: { app: "web" } },
        spec: podTemplate({ containers: [container("shell")] }).spec,
      },
      hpa(),
    ],
    load: onWebOnly(260),
    hpaShows: "missing request for cpu",
    expected: {
      state: "Failing",
      reason: "ForeignPods",
      names: ['pod "debug"'],
      fixNames: [/label/],
      replicas: { ready: 2 },
    },
    fix: (s) => s.patch("Pod", "debug", { metadata: { labels: { app: "debug" } } }),
  },
  {
    name: "other-deployment-selected",
    objects: [deployment({ replicas: 3 }), WORKER, hpa()],
    load: onWebOnly(300),
    expected: {
      state: "Degraded",
      reason: "ForeignPods",
      names: ["Deployment", "worker"],
      fixNames: [/label/],
      replicas: { ready: 5, asked: 5 },
    },
    async fix(s) {
      await s.delete("Deployment", "worker");
      await s.create(deployment({ name: "background", replicas: 4 }));
    },
    recoversTo: 5,
  },
  {
    name: "two-hpas-one-target",
    objects: [deployment(), hpa(), hpa({ name: "web-2" })],
    hpaShows: "AmbiguousSelector",
    expected: { state: "Failing", reason: "ConflictingAutoscalers", names: ["web-2"], replicas: { needed: undefined } },
    fix: (s) => s.delete("HorizontalPodAutoscaler", "web-2"),
  },
  {
    name: "two-hpas-overlapping-selectors",
    objects: [deployment(), WORKER, hpa(), hpa({ name: "worker", min: 4, target: { name: "worker" } })],
    load: onWebOnly(130),
    hpaShows: "AmbiguousSelector",
    expected: {
      state: "Failing",
      reason: "ConflictingAutoscalers",
      names: ["worker"],
      fixNames: [/selector|label/],
      findings: { ForeignPods: "warning" },
    },
  },
  {
    name: "two-hpas-disjoint-ranges",
    objects: [deployment(), hpa({ max: 3 }), hpa({ name: "web-2", min: 4, max: 8 })],
    expected: { state: "Failing", reason: "ConflictingAutoscalers", names: ["web-2"] },
    restless: true,
  },
  {
    name: "rival-of-keda",
    objects: [
      deployment(),
      customObject(SCALED_OBJECT),
      hpa(),
      hpa({ name: "keda-hpa-web", metadata: ownedBy(SCALED_OBJECT) }),
    ],
    hpaName: "keda-hpa-web",
    hpaShows: "AmbiguousSelector",
    expected: { state: "Failing", reason: "ConflictingAutoscalers", fixNames: ["ScaledObject", /delete[^.]*"web"/i] },
    fix: (s) => s.delete("HorizontalPodAutoscaler", "web"),
  },
];
