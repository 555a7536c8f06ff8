import { containerNamedAsLacking } from "../../autoscaling/messages.ts";
import { isFinished } from "../../autoscaling/pod-groups.ts";
import { asPodSpec } from "../../autoscaling/requests.ts";
import { count, distinct, list, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { replicaSetNeed } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { replicaSetNames } from "../facts/pods.ts";
import { type Gap, gapsInPods, gapsInSpec, type Origin } from "../facts/request-gaps.ts";
import { injectorOf, mainContainer } from "../facts/sidecars.ts";
import { lacksRequest } from "../facts/spec-faults.ts";
import type { Rule } from "./rule.ts";

export const missingRequest: Rule = {
  reason: "MissingRequest",
  // Only the pod's own ReplicaSet tells an injected container from one that the template has since dropped.
  needs({ pods, metrics, context, target, snapshot }) {
    const declared = new Set(target?.template?.spec.containers.map(({ name }) => name));
    const puzzling = pods.own.filter(
      ({ spec }) =>
        metrics.some(({ metric }) => lacksRequest(spec, metric, context)) &&
        spec.containers.some(({ name }) => !declared.has(name)),
    );
    return replicaSetNames(puzzling).map((name) => replicaSetNeed(snapshot, name));
  },
  check(facts) {
    const { pods, snapshot, hpa } = facts;
    const found = facts.metrics
      .map((metric) => ({ metric, gaps: gapsOf(facts, metric) }))
      .filter(({ gaps }) => gaps.length > 0);
    const gaps = found.flatMap((entry) => entry.gaps);
    if (gaps.length === 0) return undefined;

    const groups = groupGaps(gaps);
    const lacking = [...new Set(gaps.flatMap(({ pod }) => pod ?? []))];
    const manifest = snapshot.source === "manifest";
    return {
      message: groups.map(describe).join("; "),
      fix: [...distinct(groups.map((group) => remedy(facts, group))), alternative(facts, gaps)].join(" "),
      evidence: [
        pods.known
          ? `lacking in ${lacking.length} of ${count(pods.own.length, "pod")}; one is enough to blind the HPA`
          : manifest
            ? "read from the pod template; admission may still add a request"
            : "from the HPA's message: the pods could not be read, so the pod that it names may be another workload's",
      ],
      severity: manifest ? "warning" : undefined,
      blinds: indexesOf(found.map(({ metric }) => metric)),
      edits: "metrics",
      waitsOutGrace: gaps.every((gap) => isDeparting(facts, gap)),
      began: earliest(lacking.map((pod) => Math.max(pod.createdAt, hpa.createdAt))),
      meanwhile: "Pending",
    };
  },
};

function gapsOf(facts: Facts, { metric, error }: MetricFacts): Gap[] {
  if (facts.pods.known) return gapsInPods(facts, metric);
  const template = facts.target?.template?.spec;
  const inTemplate = template ? gapsInSpec(facts, asPodSpec(template), metric) : [];
  if (facts.snapshot.source === "manifest") return inTemplate;
  if (error?.kind !== "missing-request") return [];
  const name = containerNamedAsLacking(error.text);
  if (inTemplate.some(({ container }) => container?.name === name)) return inTemplate;
  const container = name === undefined ? undefined : ({ name, role: "regular" } as const);
  return [{ resource: metric.name, container, origin: injectorOf(name ?? "") ? "injected" : "undetermined" }];
}

function isDeparting({ target, pods }: Facts, { pod, origin }: Gap): boolean {
  if (pod?.terminatingSince !== undefined) return true;
  const replaced = origin === "old-revision" || (pods.rolling && origin === "predates-default");
  return replaced && pod !== undefined && !isFinished(pod) && !target?.paused && !target?.rolloutStuck;
}

/** The gaps that one sentence and one remedy cover. */
interface Group {
  readonly origin: Origin;
  readonly role: "container" | "native sidecar" | "pod";
  readonly gaps: Gap[];
}

function groupGaps(gaps: readonly Gap[]): Group[] {
  const groups = new Map<string, Group>();
  for (const gap of gaps) {
    const { origin, container } = gap;
    const role = !container ? "pod" : container.role === "native-sidecar" ? "native sidecar" : "container";
    const key = `${origin}/${role}/${gap.resource}`;
    const group = groups.get(key) ?? { origin, role, gaps: [] };
    group.gaps.push(gap);
    groups.set(key, group);
  }
  return distinct([...groups.keys()]).flatMap((key) => groups.get(key) ?? []);
}

function namesIn({ gaps }: Group): string[] {
  return distinct(gaps.flatMap(({ container }) => container?.name ?? []));
}

function resourceOf({ gaps }: Group): string {
  return list(gaps.map(({ resource }) => resource));
}

const WHERE: Record<Origin, string> = {
  template: "",
  injected: "",
  undetermined: "",
  "old-revision": " in pods of an old revision",
  "new-revision": " in the new revision",
  "predates-default": " in older pods",
};

function describe(group: Group): string {
  const { origin, role } = group;
  const resource = resourceOf(group);
  if (role === "pod") return `the pods have pod-level requests, but none for ${resource}${WHERE[origin]}`;
  const names = namesIn(group);
  const subject = names.length === 1 ? `${role} ${quotedList(names)} has` : `${role}s ${quotedList(names)} have`;
  return `${origin === "injected" ? "injected " : ""}${subject} no ${resource} request${WHERE[origin]}`;
}

function remedy({ target }: Facts, group: Group): string {
  const { origin, role, gaps } = group;
  const resource = resourceOf(group);
  const names = namesIn(group);
  const add =
    role === "pod"
      ? `${resource} to spec.resources.requests in the pod template`
      : `resources.requests.${resource} to ${quotedList(names)}${role === "native sidecar" ? " under initContainers" : ""} in the pod template`;
  if (gaps.every(({ pod }) => pod && isFinished(pod)))
    return "Delete the finished pods: the controller checks them too.";
  switch (origin) {
    case "template":
      return `Add ${add}; if a LimitRange has come to supply it, restart the pods instead.`;
    case "new-revision":
      return `Roll back, or add ${add}.`;
    case "old-revision":
      return `The template is already right: ${target?.paused ? "resume the paused rollout" : "let the rollout finish, or unblock it,"} so that the old pods go.`;
    case "predates-default":
      return "Newer pods get the request at admission: restart the older ones.";
    case "injected":
      return names.map((name) => injectorRemedy(name, resource)).join(" ");
    case "undetermined":
      return `Add ${add}, or in its injector if the container is not in your manifest, and replace the pods that lack it.`;
  }
}

function injectorRemedy(name: string, resource: string): string {
  const injector = injectorOf(name);
  const annotation = injector?.annotations[resource];
  return injector && annotation
    ? `${injector.product} injects "${name}": set the annotation ${annotation} on the pod template.`
    : `"${name}" is not in your manifest: set its ${resource} request in the webhook that injects it, then restart the pods.`;
}

function alternative({ pods, target }: Facts, gaps: readonly Gap[]): string {
  const spec = pods.newest?.spec ?? target?.template?.spec;
  const main = spec && target && mainContainer(spec, target.name);
  return main && gaps.every(({ container }) => container && container.name !== main.name)
    ? `Or scale on "${main.name}" alone, with a ContainerResource metric.`
    : "Or use an AverageValue target, which needs no request.";
}
