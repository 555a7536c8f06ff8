import assert from "node:assert/strict";
import { KUBERNETES_MINOR } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { INJECT_LABEL, PROXY_CPU_ANNOTATION } from "../harness/injector.ts";
import { secondsRunning } from "../harness/kubelet.ts";
import { shareOf } from "../harness/load.ts";
import { averageValue, container, containerCpu, deployment, hpa, resourceMetric } from "../harness/manifests.ts";
import type { Expectation } from "./expectation.ts";
import { byItsPatch, FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";

const WEB = container("web", { cpu: "100m" });
const BARE = [container("web")];
const BY_AVERAGE_VALUE = [resourceMetric("cpu", averageValue("70m"))];
const ON_WEB_ALONE = hpa({ metrics: [containerCpu("web", 70)] });
const LIMIT_RANGE = {
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "defaults" },
  spec: { limits: [{ type: "Container", defaultRequest: { cpu: "100m" } }] },
};

const injecting = (name: string) => ({ extraLabels: { [INJECT_LABEL]: name } });
const nativeSidecar = (requests?: object) => ({
  podSpec: { initContainers: [{ ...container("proxy", requests), restartPolicy: "Always" }] },
});
const podLevel = (requests: object, containers: object[]) =>
  deployment({ containers, podSpec: { resources: { requests } } });
const missingRequest = (details: Partial<Expectation>) => ({
  hpaShows: /missing (pod-level )?request for cpu/,
  expected: { state: "Failing", reason: "MissingRequest", ...details } satisfies Expectation,
});

async function startStuckRollout(s: Stage, containers: object[]) {
  const old = s.pods();
  // Creation times are in whole seconds, and no two real revisions share one.
  await eventually(() =>
    assert(
      old.every((pod) => secondsRunning(pod) > 2),
      "the pods are too young",
    ),
  );
  await s.edit(deployment({ containers, pods: { state: "ImagePullBackOff" } }));
  await s.podsExist(old.length + 1);
}

// An older API server drops pod-level requests, so there the containers alone decide.
const HAS_POD_LEVEL = KUBERNETES_MINOR >= 34;

export const REQUESTS: Scenario[] = [
  {
    name: "blind-and-raised-to-min",
    objects: [deployment({ replicas: 1, containers: BARE }), hpa({ min: 3 })],
    ...missingRequest({ replicas: { asked: 3, needed: undefined }, fixNames: ["AverageValue"] }),
    fix: (s) => s.edit(hpa({ min: 3, metrics: BY_AVERAGE_VALUE })),
  },
  {
    name: "average-value-without-requests",
    objects: [deployment({ containers: BARE }), hpa({ metrics: BY_AVERAGE_VALUE })],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "two-sidecars-without-requests",
    objects: [deployment({ containers: [WEB, container("log-agent"), container("exporter")] }), hpa()],
    ...missingRequest({ names: ["log-agent", "exporter"], omits: ['"web"'], fixNames: ["ContainerResource"] }),
    fix: (s) => s.edit(ON_WEB_ALONE),
  },
  {
    name: "injected-sidecar",
    objects: [deployment(injecting("mesh-proxy")), hpa()],
    ...missingRequest({ names: ["mesh-proxy", /injected/i], fixNames: [/inject/i, "ContainerResource"] }),
    fix: (s) => s.edit(ON_WEB_ALONE),
  },
  {
    name: "injected-by-istio",
    objects: [deployment(injecting("istio-proxy")), hpa()],
    ...missingRequest({ names: ["istio-proxy", /injected/i], fixNames: [PROXY_CPU_ANNOTATION] }),
    fix: byItsPatch,
  },
  {
    name: "native-sidecar",
    objects: [deployment(nativeSidecar()), hpa()],
    ...missingRequest({ names: ["proxy", /native sidecar/i], fixNames: ["initContainers"] }),
    fix: byItsPatch,
  },
  {
    name: "ordinary-init-container",
    objects: [deployment({ podSpec: { initContainers: [container("setup")] } }), hpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "zero-request",
    objects: [deployment({ containers: [container("web", { cpu: "0" })] }), hpa()],
    hpaShows: "no metrics returned matched known pods",
    expected: { state: "Failing", reason: "ZeroRequest", fixNames: [/request/] },
    fix: byItsPatch,
    recoversTo: 2,
  },
  {
    name: "sidecar-requests-zero",
    objects: [deployment({ containers: [WEB, container("agent", { cpu: "0" })] }), hpa({ max: 4 })],
    load: () => ({ web: { cpu: 40 }, agent: { cpu: 60 } }),
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "SidecarSkew",
      names: ["agent"],
      fixNames: ["ContainerResource"],
      findings: { CappedAtMax: "warning" },
    },
  },
  {
    name: "oversized-sidecar",
    objects: [deployment({ containers: [WEB, container("agent", { cpu: "400m" })] }), hpa()],
    load: (pod, pods) => ({ web: { cpu: shareOf(400, pod, pods) }, agent: { cpu: 5 } }),
    hpaShows: "DesiredWithinRange",
    expected: { state: "Degraded", reason: "SidecarSkew", names: ['"web"'], fixNames: ["ContainerResource"] },
    fix: (s) => s.edit(ON_WEB_ALONE),
    recoversTo: 6,
  },
  {
    name: "pod-level-cpu",
    objects: [podLevel({ cpu: "100m" }, BARE), hpa()],
    ...(HAS_POD_LEVEL ? { expected: FOLLOWS_LOAD } : missingRequest({ names: ['"web"'] })),
  },
  {
    name: "pod-level-cpu-wins",
    objects: [podLevel({ cpu: "400m" }, [WEB]), hpa({ max: 3 })],
    expected: HAS_POD_LEVEL
      ? { state: "Healthy", reason: "IdleAtMin", replicas: { needed: 1 } }
      : { state: "Degraded", reason: "CappedAtMax", replicas: { needed: 4 } },
  },
  {
    name: "pod-level-memory-only",
    objects: [podLevel({ memory: "100Mi" }, BARE), hpa()],
    ...missingRequest({ names: [HAS_POD_LEVEL ? /pod-level/ : '"web"'] }),
    fix: byItsPatch,
    recoversTo: 2,
  },
  {
    name: "pod-level-memory-excuses-sidecar",
    objects: [podLevel({ memory: "100Mi" }, [WEB, container("log-agent")]), hpa()],
    ...(HAS_POD_LEVEL ? { expected: FOLLOWS_LOAD } : missingRequest({ names: ["log-agent"] })),
  },
  {
    name: "pod-level-cpu-container-metric",
    objects: [podLevel({ cpu: "100m" }, BARE), ON_WEB_ALONE],
    ...missingRequest({ names: ['"web"'] }),
    fix: (s) => s.edit(podLevel({ cpu: "100m" }, [WEB])),
  },
  {
    name: "template-fixed-rollout-paused",
    objects: [deployment({ containers: BARE }), hpa()],
    async prepare(s) {
      await s.patch("Deployment", "web", { spec: { paused: true } });
      await s.edit(deployment());
    },
    ...missingRequest({ names: [/old/i], fixNames: [/resume/i] }),
    fix: (s) => s.kubectl("rollout", "resume", "deployment/web"),
  },
  {
    name: "template-fixed-rollout-stuck",
    objects: [deployment({ containers: BARE }), hpa()],
    prepare: (s) => startStuckRollout(s, [WEB]),
    ...missingRequest({ names: [/old/i], fixNames: [/rollout/i] }),
    fix: (s) => s.edit(deployment()),
  },
  {
    name: "new-revision-drops-request",
    objects: [deployment({ replicas: 3 }), hpa()],
    prepare: (s) => startStuckRollout(s, BARE),
    ...missingRequest({ names: [/new/i], fixNames: [/roll back|rollout undo/i] }),
    fix: (s) => s.kubectl("rollout", "undo", "deployment/web"),
  },
  {
    name: "limits-only",
    objects: [deployment({ containers: [container("web", undefined, { cpu: "100m" })] }), hpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "limit-range-default",
    objects: [LIMIT_RANGE, deployment({ containers: BARE }), hpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "limit-range-after-pods",
    objects: [deployment({ containers: BARE }), hpa()],
    prepare: (s) => s.create(LIMIT_RANGE),
    ...missingRequest({ names: ['"web"'], fixNames: [/restart/i] }),
    fix: (s) => s.kubectl("rollout", "restart", "deployment/web"),
  },
];
