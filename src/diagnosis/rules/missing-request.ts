import { containerNamedAsLacking } from "../../autoscaling/messages.ts";
import { isKeda } from "../../autoscaling/owners.ts";
import { isFinished, isResource } from "../../autoscaling/pod-groups.ts";
import { groupBy } from "../../common/group-by.ts";
import { count, distinct, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { replicaSetRequirement } from "../evidence/requests.ts";
import type { SizedRequest } from "../../changes/edit.ts";
import { injectorOf, mainContainer } from "../facts/containers.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { replicaSetNames } from "../facts/pods.ts";
import { type RequestGap, gapsInPods, gapsInTemplate, type GapOrigin } from "../facts/request-gaps.ts";
import { samplesForSizing, sizedText, sizeRequests } from "../facts/sizing.ts";
import { lacksRequest } from "../facts/spec-faults.ts";
import { fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Subject {
  readonly groups: readonly Group[];
  readonly readFrom: "pods" | "template" | "message";
  readonly paused: boolean;
  /** KEDA's webhook requires the request, whatever the type of the target. */
  readonly kedaAsks: boolean;
  /** The main container, where it is known and has its request. */
  readonly mainWithRequest?: string;
}

/** The missing requests that one sentence and one remedy cover. */
interface Group {
  readonly origin: GapOrigin;
  readonly role: "container" | "native sidecar" | "pod";
  readonly resource: string;
  readonly containers: readonly string[];
  readonly onlyFinishedPods: boolean;
}

export const missingRequest: Rule<Subject, { lacking: number; pods: number; requests?: readonly SizedRequest[] }> = {
  // Only the pod's own ReplicaSet tells an injected container from one that the template has since dropped.
  requires(facts) {
    const { pods, metrics, context, target } = facts;
    const declared = new Set(target?.template?.spec.containers.map(({ name }) => name));
    const lacking = pods.own.filter(({ spec }) => metrics.some(({ metric }) => lacksRequest(spec, metric, context)));
    const withUndeclaredContainers = lacking.filter(({ spec }) =>
      spec.containers.some(({ name }) => !declared.has(name)),
    );
    return [
      ...replicaSetNames(withUndeclaredContainers).map((name) => replicaSetRequirement(facts, name)),
      ...(lacking.length > 0 ? samplesForSizing(facts) : []),
    ];
  },

  check(facts) {
    const { pods, deployed, hpa, target } = facts;
    const found = facts.metrics
      .map((metric) => ({ metric, gaps: gapsOf(facts, metric) }))
      .filter(({ gaps }) => gaps.length > 0);
    const gaps = found.flatMap((entry) => entry.gaps);
    if (gaps.length === 0) return pods.known || !deployed ? PASS : PODS_UNKNOWN;

    const groups = groupGaps(gaps);
    const lacking = [...new Set(gaps.flatMap(({ pod }) => pod ?? []))];
    const requests = requestsFor(facts, gaps);
    const readFrom = pods.known ? "pods" : deployed ? "message" : "template";
    return fault({
      subject: {
        groups,
        readFrom,
        paused: target?.paused ?? false,
        kedaAsks: kedaAsks(facts),
        mainWithRequest: mainWithRequest(facts, gaps),
      },
      numbers: { lacking: lacking.length, pods: pods.own.length, requests },
      edit: { field: "resources", containers: groups.flatMap(({ containers }) => containers), requests },
      severity: deployed ? undefined : "warning",
      blinds: indexesOf(found.map(({ metric }) => metric)),
      waitsOutGrace: gaps.every((gap) => isDeparting(facts, gap)),
      began: earliest(lacking.map((pod) => Math.max(pod.createdAt, hpa.createdAt))),
      meanwhile: "Pending",
    });
  },
  describe({ groups, readFrom, paused, kedaAsks: keda, mainWithRequest: main }, { lacking, pods, requests }) {
    const otherType = keda
      ? "KEDA's webhook requires it for every metricType, even if the pod has a pod-level request."
      : "Or use an AverageValue target, which needs no request.";
    const alternative = main ? `Or scale on "${main}" alone, with a ContainerResource metric.` : otherType;
    const evidence = {
      pods: `lacking in ${lacking} of ${count(pods, "pod")}; one is enough to make the metric fail`,
      template: "read from the pod template; admission may still add a request",
      message: "from the HPA's message: the pods could not be read, so the pod that it names may be another workload's",
    };
    return {
      message: groups.map(problem).join("; "),
      fix: `${distinct(groups.map((group) => remedy(group, paused))).join(" ")}${sizedText(requests)} ${alternative}`,
      evidence: [evidence[readFrom]],
    };
  },
};

function kedaAsks({ hpa, target }: Facts): boolean {
  return isKeda(hpa) && (target?.kind === "Deployment" || target?.kind === "StatefulSet");
}

function gapsOf(facts: Facts, { metric, error }: MetricFacts): RequestGap[] {
  if (facts.pods.known) return gapsInPods(facts, metric);
  const template = facts.target?.template?.spec;
  const inTemplate = gapsInTemplate(facts, template, metric);
  if (!facts.deployed && template && kedaAsks(facts) && isResource(metric)) {
    // The webhook looks at each regular container, and neither at init containers nor at pod-level requests.
    const containers = template.containers.filter(({ role }) => role === "regular");
    const forWebhook = gapsInTemplate(
      facts,
      { containers },
      { ...metric, target: { type: "Utilization", percent: 100 } },
    );
    return [...forWebhook, ...inTemplate.filter(({ container }) => container && container.role !== "regular")];
  }
  if (!facts.deployed) return inTemplate;
  if (error?.kind !== "missing-request") return [];
  const name = containerNamedAsLacking(error.text);
  if (inTemplate.some(({ container }) => container?.name === name)) return inTemplate;
  const container = name === undefined ? undefined : ({ name, role: "regular" } as const);
  return [{ resource: metric.name, container, origin: injectorOf(name ?? "") ? "injected" : "undetermined" }];
}

/** Undefined unless one edit of the pod template closes every gap. */
function requestsFor(facts: Facts, gaps: readonly RequestGap[]): SizedRequest[] | undefined {
  const wanted = new Map<string, Omit<SizedRequest, "quantity">>();
  for (const { origin, resource, container, pod } of gaps) {
    // A finished pod stays until it is deleted, and the others of an old revision go with the rollout.
    if (pod && isFinished(pod)) return undefined;
    if (origin === "old-revision") continue;
    const annotation = origin === "injected" ? injectorOf(container?.name ?? "")?.annotations[resource] : undefined;
    if (origin !== "template" && origin !== "new-revision" && annotation === undefined) return undefined;
    wanted.set(`${container?.name}/${resource}`, {
      resource,
      container: container && { name: container.name, role: container.role },
      annotation,
    });
  }
  return sizeRequests(
    facts,
    distinct([...wanted.keys()]).flatMap((key) => wanted.get(key) ?? []),
  );
}

function isDeparting({ target, pods }: Facts, { pod, origin }: RequestGap): boolean {
  if (pod?.terminatingSince !== undefined) return true;
  const replaced = origin === "old-revision" || (pods.rolling && origin === "predates-default");
  return replaced && pod !== undefined && !isFinished(pod) && !target?.paused && !target?.rolloutStuck;
}

function mainWithRequest({ pods, target }: Facts, gaps: readonly RequestGap[]): string | undefined {
  const spec = pods.newest?.spec ?? target?.template?.spec;
  const main = spec && target && mainContainer(spec, target.name);
  return main && gaps.every(({ container }) => container && container.name !== main.name) ? main.name : undefined;
}

function groupGaps(gaps: readonly RequestGap[]): Group[] {
  const roleOf = ({ container }: RequestGap): Group["role"] =>
    !container ? "pod" : container.role === "native-sidecar" ? "native sidecar" : "container";
  const groups = groupBy(gaps, (gap) => `${gap.origin}/${roleOf(gap)}/${gap.resource}`);
  return distinct([...groups.keys()]).flatMap((key) => {
    const members = groups.get(key) ?? [];
    return members.slice(0, 1).map((first) => ({
      origin: first.origin,
      role: roleOf(first),
      resource: first.resource,
      containers: distinct(members.flatMap(({ container }) => container?.name ?? [])),
      onlyFinishedPods: members.every(({ pod }) => pod && isFinished(pod)),
    }));
  });
}

const WHERE: Record<GapOrigin, string> = {
  template: "",
  injected: "",
  undetermined: "",
  "old-revision": " in pods of an old revision",
  "new-revision": " in the new revision",
  "predates-default": " in older pods",
};

function problem({ origin, role, resource, containers }: Group): string {
  if (role === "pod") return `the pods have pod-level requests, but none for ${resource}${WHERE[origin]}`;
  const names = quotedList(containers);
  const subject = containers.length === 1 ? `${role} ${names} has` : `${role}s ${names} have`;
  return `${origin === "injected" ? "injected " : ""}${subject} no ${resource} request${WHERE[origin]}`;
}

function remedy({ origin, role, resource, containers, onlyFinishedPods }: Group, paused: boolean): string {
  if (onlyFinishedPods) return "Delete the finished pods: the controller checks them too.";
  const add =
    role === "pod"
      ? `${resource} to spec.resources.requests in the pod template`
      : `resources.requests.${resource} to ${quotedList(containers)}${role === "native sidecar" ? " under initContainers" : ""} in the pod template`;
  switch (origin) {
    case "template":
      return `Add ${add}; if a LimitRange now sets it, restart the pods instead.`;
    case "new-revision":
      return `Roll back, or add ${add}.`;
    case "old-revision":
      return `The template is already right: ${paused ? "resume the paused rollout" : "let the rollout finish, or unblock it,"} so that the old pods go.`;
    case "predates-default":
      return "Newer pods get the request at admission: restart the older ones.";
    case "injected":
      return containers.map((name) => injectorRemedy(name, resource)).join(" ");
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
