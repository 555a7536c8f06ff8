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

/** The container that does the workload's job: its namesake, or else the first that no known injector added. */
export function mainContainer({ containers }: PodSpec, workloadName: string): Container | undefined {
  const candidates = containers.filter(({ role, name }) => role === "regular" && !injectorOf(name));
  return candidates.find(({ name }) => name === workloadName) ?? candidates[0];
}
