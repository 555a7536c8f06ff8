// Edits of the pod's template.
import { pathOf } from "../../harness/api.ts";
import { KUBERNETES_MINOR } from "../../harness/control-plane.ts";
import { INJECT_LABEL, PROXY_CPU_ANNOTATION } from "../../harness/injector.ts";
import { behaviorAnnotation, type PodBehavior } from "../../harness/kubelet.ts";
import { container, containerCpu, verticalAutoscaler } from "../../harness/manifests.ts";
import { HOSTNAME, ZONE } from "../../harness/nodes.ts";
import { VPA_CPU } from "../admission.ts";
import { editsOf, type Service } from "../service.ts";
import { servingOf } from "../traffic.ts";
import { metrics } from "./autoscaler.ts";

const sized = (request?: string, limit?: string) => (s: Service) => {
  s.resources.requests.cpu = request;
  s.resources.limits.cpu = limit;
};

const sidecar = (cpu?: string, limit?: string) =>
  container("proxy", cpu ? { cpu, memory: "16Mi" } : undefined, limit ? { cpu: limit } : undefined);

function inject(s: Service, cpu?: string) {
  s.template.metadata.labels[INJECT_LABEL] = "proxy";
  s.template.metadata.annotations[PROXY_CPU_ANNOTATION] = cpu;
}

export const behaves = (behavior: PodBehavior) => (s: Service) =>
  Object.assign(s.template.metadata.annotations, behaviorAnnotation(behavior));

const set = (fields: object) => (s: Service) => Object.assign(s.pod, fields);
const labelSelector = { matchLabels: { app: "web" } };
const required = (term: object) => ({ requiredDuringSchedulingIgnoredDuringExecution: [term] });
const spread = (fields: object) =>
  set({
    topologySpreadConstraints: [
      { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule", labelSelector, ...fields },
    ],
  });

const withVpa = (s: Service, updateMode: string) =>
  s.afterStart.push(async (stage) => {
    const vpa = verticalAutoscaler({ targetRef: s.hpa.spec.scaleTargetRef, updatePolicy: { updateMode } });
    await stage.create(vpa);
    const containerRecommendations = [{ containerName: "web", target: { cpu: VPA_CPU } }];
    await stage.cluster.api.patch(`${pathOf(vpa.kind, s.name, "web", vpa.apiVersion)}/status`, {
      status: { recommendation: { containerRecommendations } },
    });
  });

function resizeInVain(s: Service) {
  behaves({ resize: "Infeasible" })(s);
  s.afterStart.push(async ({ cluster, pods }) => {
    const resources = { requests: { cpu: "500" }, limits: { cpu: "500" } };
    for (const { metadata } of servingOf(pods()).slice(0, 1)) {
      const patch = { spec: { containers: [{ name: "web", resources }] } };
      const path = `${pathOf("Pod", s.name, metadata.name)}/resize`;
      await cluster.api.send("PATCH", path, patch, "application/strategic-merge-patch+json");
    }
  });
}

export const POD = [
  ...editsOf(["resources"], {
    "no-limit": sized("100m"),
    "wide-limit": sized("100m", "1"),
    "limit-alone": sized(undefined, "100m"),
    "no-cpu": sized(),
    "zero-request": sized("0", "100m"),
    "small-pods": sized("25m", "25m"),
    "large-pods": sized("400m", "400m"),
    "request-of-500-cores": sized("500", "500"),
    "memory-of-a-node": (s) => {
      s.resources.requests.memory = s.resources.limits.memory = "12Gi";
    },
    "large-init-container": set({ initContainers: [container("migrate", { cpu: "3" }, { cpu: "3" })] }),
    "init-container-without-request": set({ initContainers: [container("migrate")] }),
    "vpa-recommends": (s) => withVpa(s, "Off"),
    "vpa-cut-the-request": (s) => {
      sized("1", "1")(s);
      s.template.metadata.labels.vpa = "on";
      withVpa(s, "Initial");
    },
  }),
  ...editsOf(["resources", "nodes"], {
    "gpu-for-each-node": (s) => {
      s.resources.limits["example.com/gpu"] = "1";
      for (const { status } of s.nodes) status.allocatable["example.com/gpu"] = "1";
    },
  }),
  ...editsOf(["resources", "sidecars", "process"], {
    ...(KUBERNETES_MINOR >= 33 && { "infeasible-resize": resizeInVain }),
    ...(KUBERNETES_MINOR >= 34 && {
      "pod-level-resources": (s) => set({ resources: s.resources, containers: [container("web")] })(s),
    }),
  }),
  ...editsOf(["sidecars"], {
    "small-sidecar": (s) => s.pod.containers.push(sidecar("5m", "50m")),
    "large-idle-sidecar": (s) => s.pod.containers.push(sidecar("500m", "500m")),
    "sidecar-without-request": (s) => s.pod.containers.push(sidecar()),
    "throttled-sidecar": (s) => {
      s.pod.containers.push(sidecar("10m", "10m"));
      s.program.cpuPerRequest.proxy = 0.17;
    },
    "injected-sidecar": (s) => inject(s, "5m"),
    "large-injected-sidecar": (s) => inject(s, "2500m"),
    "injected-without-request": (s) => inject(s),
  }),
  ...editsOf(["sidecars", "resources"], {
    "large-native-sidecar": set({ initContainers: [{ ...sidecar("500m"), restartPolicy: "Always" }] }),
  }),
  ...editsOf(["sidecars", "metrics"], {
    "hpa-on-the-sidecar": (s) => {
      s.pod.containers.push(sidecar("100m", "100m"));
      s.program.cpuPerRequest.proxy = 0.05;
      metrics(containerCpu("proxy", 60))(s);
    },
    "hpa-beside-a-large-sidecar": (s) => {
      s.pod.containers.push(sidecar("500m", "500m"));
      metrics(containerCpu("web", 60))(s);
    },
  }),
  ...editsOf(["process"], {
    "ready-after-3s": behaves({ readyAfterSeconds: 3 }),
    "never-ready": behaves({ state: "unready" }),
    "readiness-gate": (s) => {
      s.pod.readinessGates = [{ conditionType: "example.com/registered" }];
      behaves({ state: "gated" })(s);
    },
    "missing-image": behaves({ state: "ImagePullBackOff" }),
    "crash-loop": behaves({ state: "CrashLoopBackOff" }),
    "oom-killed": behaves({ crashes: { afterSeconds: 4, of: "memory" } }),
  }),
  ...editsOf(["placement"], {
    "host-port": (s) => Object.assign(s.pod.containers[0], { ports: [{ containerPort: 80, hostPort: 80 }] }),
    "one-for-each-node": set({ affinity: { podAntiAffinity: required({ topologyKey: HOSTNAME, labelSelector }) } }),
    "rather-apart": set({
      affinity: {
        podAntiAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 100, podAffinityTerm: { topologyKey: HOSTNAME, labelSelector } },
          ],
        },
      },
    }),
    "all-in-one-zone": set({ affinity: { podAffinity: required({ topologyKey: ZONE, labelSelector }) } }),
    "spread-over-zones": spread({}),
    "spread-over-4-zones": spread({ minDomains: 4 }),
    "spread-over-other-pools": spread({ topologyKey: HOSTNAME, nodeAffinityPolicy: "Ignore" }),
    "misspelt-node-selector": (s) => Object.assign(s.pod.nodeSelector, { disk: "sdd" }),
  }),
];
