import type {
  V1Node,
  V1NodeSelectorRequirement,
  V1PodAffinityTerm,
  V1PodSpec,
  V1TopologySpreadConstraint,
} from "@kubernetes/client-node";
import type { Requirement, Selector } from "../../autoscaling/objects.ts";
import type { AntiAffinity, Node, NodeChoice, Placement, Spread } from "../../autoscaling/scheduling.ts";
import { findCondition, projectResources } from "./common.ts";
import { Pool } from "./pool.ts";
import type { Raw } from "../../kube/raw.ts";
import { projectLabelSelector } from "./companions.ts";

export function projectNode({ metadata, spec, status }: Raw<V1Node>): Node {
  return {
    name: metadata?.name ?? "",
    labels: metadata?.labels ?? {},
    taints: (spec?.taints ?? [])
      .filter(({ effect }) => effect !== "PreferNoSchedule")
      .map(({ key = "", value = "", effect = "" }) => ({ key, value, effect })),
    cordoned: spec?.unschedulable === true,
    ready: (findCondition(status?.conditions, "Ready")?.status ?? "True") === "True",
    allocatable: projectResources(status?.allocatable),
  };
}

/** The arrays of a pod that only its placement needs. */
export const READ_FOR_PLACEMENT = ["tolerations", "volumes"];

const choices = new Pool<NodeChoice>();
const placements = new Pool<Placement>();

export function projectPlacement(spec: Raw<V1PodSpec> = {}): Placement {
  const { nodeSelector, affinity, tolerations, topologySpreadConstraints: spreads = [], priority = 0 } = spec;
  const terms = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const preempts = spec.preemptionPolicy !== "Never";
  const unmodelled = unmodelledIn(spec);
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const choiceKey = JSON.stringify([nodeSelector, required, tolerations]);
  return placements.share(choiceKey + JSON.stringify([terms, spreads, priority, preempts, unmodelled]), () => ({
    choice: choices.share(choiceKey, () => projectChoice(spec)),
    antiAffinity: terms.flatMap(projectAntiAffinity),
    spreads: spreads.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule").map(projectSpread),
    priority,
    preempts,
    unmodelled,
  }));
}

function unmodelledIn(spec: Raw<V1PodSpec>): string[] {
  const { affinity, volumes = [], containers = [], initContainers = [], schedulerName = "default-scheduler" } = spec;
  const present = {
    "affinity to other pods": affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length,
    volumes: volumes.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral),
    "host ports": [...containers, ...initContainers].some(({ ports }) => ports?.some(({ hostPort }) => hostPort)),
    "resource claims": spec.resourceClaims?.length,
    "scheduling gates": spec.schedulingGates?.length,
    "another scheduler": schedulerName !== "default-scheduler",
  };
  return Object.entries(present).flatMap(([what, isThere]) => (isThere ? what : []));
}

function projectChoice({ nodeSelector, affinity, tolerations = [] }: Raw<V1PodSpec>): NodeChoice {
  const always = projectLabelSelector({ matchLabels: nodeSelector }) ?? [];
  const written = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const terms = written
    ?.map((term) => ({
      labels: projectRequirements(term.matchExpressions),
      fields: projectRequirements(term.matchFields),
    }))
    // Unlike an empty selector, an empty term matches no node.
    .filter(({ labels, fields }) => labels.length + fields.length > 0);
  return {
    terms: (terms ?? [{ labels: [], fields: [] }]).map(({ labels, fields }) => ({
      labels: [...always, ...labels],
      fields,
    })),
    tolerations: tolerations.map(({ key, operator, value = "", effect }) => ({
      key: key || undefined,
      value: operator === "Exists" ? undefined : value,
      effect: effect || undefined,
      operator: operator === "Gt" || operator === "Lt" ? operator : undefined,
    })),
  };
}

/** The API server has checked the operators, since these come only from live pods. */
function projectRequirements(raw: readonly Raw<V1NodeSelectorRequirement>[] = []): Selector {
  return raw.map(({ key = "", operator, values = [] }) => ({
    key,
    operator: operator as Requirement["operator"],
    values,
  }));
}

function projectAntiAffinity(term: Raw<V1PodAffinityTerm>): AntiAffinity[] {
  const { topologyKey = "", namespaces = [] } = term;
  // The API server has merged matchLabelKeys into the selector.
  const selector = projectLabelSelector(term.labelSelector);
  return selector
    ? [{ topologyKey, selector, namespaces, namespaceSelector: projectLabelSelector(term.namespaceSelector) }]
    : [];
}

function projectSpread(constraint: Raw<V1TopologySpreadConstraint>): Spread {
  const { topologyKey = "", matchLabelKeys = [], maxSkew = 1, minDomains = 1 } = constraint;
  return {
    topologyKey,
    selector: projectLabelSelector(constraint.labelSelector),
    matchLabelKeys,
    maxSkew,
    minDomains,
    honorsAffinity: constraint.nodeAffinityPolicy !== "Ignore",
    honorsTaints: constraint.nodeTaintsPolicy === "Honor",
  };
}
