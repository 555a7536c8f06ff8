import type { V1Affinity, V1Container, V1PodSpec, V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Container, PodSpec, PodTemplate } from "../../autoscaling/objects.ts";
import { projectResources } from "./common.ts";
import { Pool } from "./pool.ts";
import type { Raw } from "../../kube/raw.ts";

export type RawPodTemplate = Raw<V1PodTemplateSpec>;
type RawContainer = Raw<V1Container>;

export function projectTemplate(template: RawPodTemplate | undefined): PodTemplate {
  return { labels: template?.metadata?.labels ?? {}, spec: projectPodSpec(template ?? {}) };
}

const specs = new Pool<PodSpec>();

export function projectPodSpec(template: RawPodTemplate): PodSpec {
  const spec = template.spec ?? {};
  const containers = [
    ...(spec.initContainers ?? []).map((init) => essentials(init, isNativeSidecar(init) ? "native-sidecar" : "init")),
    ...(spec.containers ?? []).map((container) => essentials(container, "regular")),
  ];
  const { resources: podLevel, overhead } = spec;
  const traits = {
    defaultContainer: template.metadata?.annotations?.["kubectl.kubernetes.io/default-container"],
    priorityClass: spec.priorityClassName || undefined,
    crossNamespaceAffinity: (spec.affinity && namesNamespaces(spec.affinity)) || undefined,
    startupBudgetMs: startupBudgetMs(spec) || undefined,
    readinessDelayMs: readinessDelayMs(spec) || undefined,
  };
  return specs.share(JSON.stringify([containers, podLevel, overhead, traits]), () => ({
    containers: containers.map(([name, role, resources]) => ({
      name,
      role,
      requests: projectResources(resources?.requests),
      limits: projectResources(resources?.limits),
    })),
    podRequests: podLevel?.requests ? projectResources(podLevel.requests) : undefined,
    podLimits: podLevel?.limits ? projectResources(podLevel.limits) : undefined,
    overhead: overhead ? projectResources(overhead) : undefined,
    ...traits,
  }));
}

/** What tells one container from another, before any quantity is parsed. */
function essentials(
  { name, resources }: RawContainer,
  role: Container["role"],
): [string, Container["role"], RawContainer["resources"]] {
  return [name ?? "", role, resources];
}

function isNativeSidecar({ restartPolicy }: RawContainer): boolean {
  return restartPolicy === "Always";
}

function namesNamespaces({ podAffinity, podAntiAffinity }: Raw<V1Affinity>): boolean {
  const terms = [podAffinity, podAntiAffinity].flatMap((affinity) => [
    ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((weighted) => weighted.podAffinityTerm),
  ]);
  return terms.some((term) => Boolean(term?.namespaces?.length) || Boolean(term?.namespaceSelector));
}

/** Native sidecars start one after another, and then the regular containers all at once. */
function startupBudgetMs({ initContainers, containers }: Raw<V1PodSpec>): number {
  const sidecars = (initContainers ?? []).reduce((total, init) => total + startupSeconds(init), 0);
  const slowest = (containers ?? []).reduce((most, container) => Math.max(most, startupSeconds(container)), 0);
  return (sidecars + slowest) * 1000;
}

function readinessDelayMs({ containers }: Raw<V1PodSpec>): number {
  const probes = (containers ?? []).flatMap(({ startupProbe, readinessProbe }) => [startupProbe, readinessProbe]);
  return 1000 * probes.reduce((most, probe) => Math.max(most, probe?.initialDelaySeconds ?? 0), 0);
}

function startupSeconds({ startupProbe: probe }: RawContainer): number {
  return probe ? (probe.initialDelaySeconds ?? 0) + (probe.failureThreshold ?? 3) * (probe.periodSeconds ?? 10) : 0;
}
