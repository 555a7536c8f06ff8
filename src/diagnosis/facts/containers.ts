import type { Container, PodSpec } from "../../autoscaling/objects.ts";

export interface Injector {
  readonly product: string;
  /** The pod annotation that sets the injected container's request, by resource. */
  readonly annotations: Readonly<Record<string, string>>;
}

const INJECTORS = new Map<string, Injector>([
  [
    "istio-proxy",
    { product: "Istio", annotations: { cpu: "sidecar.istio.io/proxyCPU", memory: "sidecar.istio.io/proxyMemory" } },
  ],
  [
    "linkerd-proxy",
    {
      product: "Linkerd",
      annotations: { cpu: "config.linkerd.io/proxy-cpu-request", memory: "config.linkerd.io/proxy-memory-request" },
    },
  ],
  [
    "daprd",
    { product: "Dapr", annotations: { cpu: "dapr.io/sidecar-cpu-request", memory: "dapr.io/sidecar-memory-request" } },
  ],
  [
    "vault-agent",
    {
      product: "Vault",
      annotations: { cpu: "vault.hashicorp.com/agent-requests-cpu", memory: "vault.hashicorp.com/agent-requests-mem" },
    },
  ],
]);

export function injectorOf(containerName: string): Injector | undefined {
  return INJECTORS.get(containerName);
}

/** Common names of sidecars, injected or not. */
const HELPER_NAME = /(^|-)(proxy|sidecar|agent|exporter|collector|reloader|envoy|fluent-?bit|fluentd|filebeat)$/;

/**
 * The workload's main container, if something identifies it. The order of the containers does not: a proxy is often
 * listed first, so that it starts first.
 */
export function mainContainer({ containers, defaultContainer }: PodSpec, workloadName: string): Container | undefined {
  const regular = containers.filter(({ role, name }) => role === "regular" && !injectorOf(name));
  const others = regular.filter(({ name }) => !HELPER_NAME.test(name));
  const candidates = [
    regular.length === 1 ? regular : [],
    regular.filter(({ name }) => name === workloadName),
    others.length === 1 ? others : [],
    // Istio sets this annotation to the first container, so it counts only where that is no known helper.
    others.filter(({ name }) => name === defaultContainer),
    // Helm names a workload RELEASE-CHART, and its container CHART.
    others.filter(({ name }) => `-${workloadName}-`.includes(`-${name}-`)),
  ];
  return candidates.find((found) => found.length === 1)?.[0];
}

/** The main container or, if nothing identifies it, every container that is not a known sidecar. */
export function possibleMainContainers(spec: PodSpec, workloadName: string): Container[] {
  const main = mainContainer(spec, workloadName);
  if (main) return [main];
  return spec.containers.filter(({ role, name }) => role === "regular" && !injectorOf(name) && !HELPER_NAME.test(name));
}

/** Whether the name is that of a proxy for the workload's traffic. kube-rbac-proxy only guards its metrics. */
export function carriesTraffic({ name, role }: Container): boolean {
  return role !== "init" && /(^|-)(proxy|envoy|daprd)$/.test(name) && !name.endsWith("rbac-proxy");
}
