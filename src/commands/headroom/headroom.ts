// Which autoscalers will not hold under more load, or with some nodes lost.
import type { Patch } from "../../api/hpa-health.ts";
import type { Hpa, Pod } from "../../autoscaling/objects.ts";
import type { NodeView } from "../../autoscaling/scheduling.ts";
import { resourceAmountText, quantityOf } from "../../capacity/amounts.ts";
import { forecast, type Result } from "../../capacity/forecast.ts";
import { nodesText } from "../../capacity/node-choice.ts";
import type { Limit } from "../../capacity/reach.ts";
import type { Shortage } from "../../capacity/shortages.ts";
import { labelOf, type Loss } from "../../capacity/cluster.ts";
import type { Destination } from "../../changes/destination.ts";
import { quotaPatch } from "../../changes/quota.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf, kindAndName } from "../../common/object-key.ts";
import { count, distinct, list } from "../../common/phrases.ts";
import type { Problem } from "../../common/place.ts";
import { topOwnerOf } from "../../diagnosis/facts/pods.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import { type BoundsAdvice, adviceOf } from "./advice.ts";
import { type ScaleUpResponse, responseOf, type Step } from "./closed-loop.ts";
import { demandOf, type LoadRequest, type Peaks } from "./demand.ts";
import type { Fleet, Member } from "./fleet.ts";
import { reviewedPeaks } from "./peaks.ts";
import { workloadOf } from "./workload.ts";

export interface HeadroomRequest extends LoadRequest, Step {
  /** The nodes to lose. Without `value`, each value of the label is tried in turn. */
  readonly lose?: { readonly label: string; readonly value?: string };
  readonly fixedNodes: boolean;
}

/** A workload, or a pod without one, and how many of its pods are preempted. */
export interface Eviction {
  readonly namespace: string;
  readonly kind: string;
  readonly name: string;
  readonly pods: number;
}

/** A field is null where it cannot be told. */
export interface HeadroomItem extends BoundsAdvice {
  readonly namespace: string;
  readonly name: string;
  readonly holds: boolean | null;
  readonly message?: string;
  /** The message without the shortages, which the report lists separately. */
  readonly ownMessage?: string;
  /** The load that the factor was applied to. */
  readonly basis: "present" | "peak" | "minReplicas";
  /** Set if the peak comes from the HPA's HpaReview. */
  readonly reviewedAt?: string;
  readonly replicas: number;
  readonly maxReplicas: number;
  readonly needed: number | null;
  readonly neededIsLowerBound: boolean;
  readonly reachable: number;
  readonly reachableIsUpperBound: boolean;
  readonly factor: number | null;
  readonly limit: Limit;
  /** The label of the nodes whose loss is the worst for it. */
  readonly lost?: string;
  readonly admission: "Admitted" | "Refused" | "NotTried";
  /** Also null if it never gets enough pods. */
  readonly secondsToHold: number | null;
  readonly evicts: readonly Eviction[];
  readonly destination: Destination;
}

export interface HeadroomShortage {
  readonly kind: Shortage["kind"];
  readonly namespace?: string;
  readonly name: string;
  readonly message: string;
  /** Each as a Kubernetes quantity, with the patch for that key alone. */
  readonly amounts: readonly { readonly resource: string; readonly short: string; readonly patch?: Patch }[];
  readonly hpas: readonly string[];
  readonly patch?: Patch;
}

export interface Headroom {
  /** The kubeconfig context, if a cluster was read. */
  readonly context?: string;
  /** The scenario, in words. */
  readonly title: string;
  /** Worst first. */
  readonly items: readonly HeadroomItem[];
  readonly shortages: readonly HeadroomShortage[];
  readonly notes: readonly string[];
  readonly errors: readonly Problem[];
}

export function headroomOf(fleet: Fleet, request: HeadroomRequest, peaks?: ReadonlyMap<Hpa, Peaks>): Headroom {
  const { factor, lose, fixedNodes } = request;
  const view = valueOf(fleet.view);
  const inOrder = fleet.members.toSorted((a, b) => keyOf(a.snapshot.hpa).localeCompare(keyOf(b.snapshot.hpa), "en"));
  const members = new Map(
    inOrder.map((member) => {
      const { facts, verdict, snapshot } = member;
      const ownPeaks = peaks?.get(snapshot.hpa) ?? reviewedPeaks(member);
      const demand = demandOf(facts, verdict, request, ownPeaks);
      const response = responseOf(facts, demand, request);
      const doubt = demand.doubt ?? (lose && !view ? "which of its pods are lost is not known" : undefined);
      return [
        workloadOf(facts, verdict, { ...demand, doubt }, response, member),
        { ...member, response, hasPeak: Array.isArray(ownPeaks) },
      ];
    }),
  );
  const losses = lose && view ? lossesOf(view, lose) : [];
  const { results, shortages } = forecast([...members.keys()], view, { factor, losses, fixedNodes });
  const items = results.flatMap((result) => {
    const member = members.get(result.workload);
    return member ? itemOf(result, member, request) : [];
  });
  const mayGetNodes = !fixedNodes && shortages.some(({ kind }) => kind === "Nodes");
  return {
    context: fleet.context,
    title: titleOf(request, items),
    items,
    shortages: shortages.map(describe),
    notes: [...(mayGetNodes ? [NODE_AUTOSCALER_NOTE] : []), ...fleet.notes],
    errors: fleet.errors,
  };
}

export function headroomExitCode({ items, errors }: Headroom): number {
  if (items.some(({ holds }) => holds === false)) return 1;
  return errors.length > 0 || items.some(({ holds }) => holds === null) ? 2 : 0;
}

const NODE_AUTOSCALER_NOTE =
  "A node autoscaler may add the nodes that are lacking, so those HPAs count as unknown. If none will, pass --fixed-nodes.";

function lossesOf({ nodes }: NodeView, { label, value }: NonNullable<HeadroomRequest["lose"]>): Loss[] {
  const values = distinct(nodes.flatMap(({ labels }) => labelOf(labels, label) ?? []));
  if (values.length === 0)
    throw new UsageError(`no node has the label ${label}; kubectl get nodes --show-labels lists theirs`);
  if (value !== undefined && !values.includes(value)) {
    throw new UsageError(`no node has the label ${label}=${value}; its values are ${list(values)}`);
  }
  return (value === undefined ? values : [value]).map((one) => ({ label, value: one }));
}

function itemOf(
  result: Result,
  member: Member & { readonly response: ScaleUpResponse; readonly hasPeak: boolean },
  request: LoadRequest,
): HeadroomItem {
  const { workload, needed, loss } = result;
  const { loads, unmoved, doubt, asked } = workload.demand;
  const isUnknown = doubt !== undefined && loads.length === 0 && unmoved === undefined;
  const {
    response: { ms },
    hasPeak,
    review,
  } = member;
  // The simulation models only the HPA's own rules, so its time is invalid under another limit or after lost pods.
  const isTimed = ms !== undefined && !result.isHit && (result.holds === true || result.isOnlySlow);
  return {
    namespace: workload.namespace,
    name: workload.name,
    holds: result.holds ?? null,
    message: result.message,
    ownMessage: result.ownMessage,
    basis: hasPeak ? "peak" : member.facts.deployed ? "present" : "minReplicas",
    reviewedAt: hasPeak ? review?.reviewedAt : undefined,
    replicas: asked,
    maxReplicas: workload.max,
    needed: isUnknown ? null : needed,
    neededIsLowerBound: doubt !== undefined && !isUnknown,
    reachable: result.reachable,
    reachableIsUpperBound: result.isUpperBound,
    factor: result.factor ?? null,
    limit: result.limit,
    lost: loss && `${loss.label}=${loss.value}`,
    admission: admissionOf(member, needed),
    secondsToHold: isTimed ? Math.ceil(ms / 1000) : null,
    evicts: evictionsOf(result.evicts),
    ...adviceOf(member.facts, result, request),
    destination: member.destination,
  };
}

/** A write to `/scale` that is refused only above the needed count does not matter here. */
function admissionOf({ admission }: Member, needed: number): HeadroomItem["admission"] {
  const { pod, scale } = admission ?? {};
  if (pod?.state === "refused" || needed > (scale?.most ?? Infinity)) return "Refused";
  return pod?.state === "admitted" && scale?.state !== "not-tried" ? "Admitted" : "NotTried";
}

function evictionsOf(victims: readonly Pod[]): Eviction[] {
  const owned = victims.map((pod) => {
    const { kind, name } = topOwnerOf({ evidence: {} }, pod) ?? { kind: "Pod", name: pod.name };
    return { namespace: pod.namespace, kind, name };
  });
  const groups = groupBy(owned, (owner) => `${owner.namespace}/${kindAndName(owner)}`);
  return [...groups.values()].flatMap(([first, ...rest]) => (first ? { ...first, pods: 1 + rest.length } : []));
}

function describe({ kind, name, quota, lacks, workloads }: Shortage): HeadroomShortage {
  const all = Object.entries(lacks);
  const subject = quota ? `quota ${keyOf(quota)} lacks` : `${nodesText(name)} lack`;
  const amounts = list(all.map(([resource, short]) => resourceAmountText(short, resource)));
  const shortfalls = all.map(([resource, short]) => ({
    quota: name,
    resource,
    short,
    hard: quota?.hard[resource] ?? 0n,
  }));
  return {
    kind,
    namespace: quota?.namespace,
    name,
    message: `${subject} ${amounts}, for ${workloads.length === 1 ? "this HPA" : `these ${workloads.length} HPAs`}`,
    amounts: shortfalls.map((one) => ({
      resource: one.resource,
      short: quantityOf(one.short, one.resource),
      patch: quota && quotaPatch(name, [one]),
    })),
    hpas: distinct(workloads.map(keyOf)),
    patch: quota && quotaPatch(name, shortfalls),
  };
}

const BASES: Readonly<Record<HeadroomItem["basis"], string>> = {
  present: "the present load",
  peak: "the peak load",
  minReplicas: "the load that fills minReplicas",
};

function titleOf({ factor, lose }: HeadroomRequest, items: readonly HeadroomItem[]): string {
  const lost = lose && (lose.value === undefined ? `any one ${lose.label}` : `${lose.label}=${lose.value}`);
  return `At ${factor === 1 ? "" : `${factor} × `}${basisText(items)}${lost ? `, with ${lost} lost` : ""}`;
}

function basisText(items: readonly HeadroomItem[]): string {
  const bases = [...groupBy(items, ({ basis, reviewedAt }) => (reviewedAt ? "the reviewed peak" : BASES[basis]))];
  const [first, ...others] = bases.sort(([, a], [, b]) => b.length - a.length);
  const commonest = first?.[0] ?? BASES.present;
  const exceptions = others.map(([words, { length }]) => `${words} for ${count(length, "HPA")}`);
  return exceptions.length > 0 ? `${commonest} (${list(exceptions)})` : commonest;
}
