// Which autoscalers will not hold under more load, or with some nodes lost.
import type { Patch } from "../../api/hpa-health.ts";
import { adviceSettingsOf, whyFixed } from "../../autoscaling/annotations.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import type { NodeView } from "../../autoscaling/scheduling.ts";
import { amountText, quantityOf } from "../../capacity/amounts.ts";
import { forecast, type Result } from "../../capacity/forecast.ts";
import { advisedMaximum } from "../../capacity/maximum.ts";
import { nodesText } from "../../capacity/node-choice.ts";
import type { Limit } from "../../capacity/reach.ts";
import type { Shortage } from "../../capacity/shortages.ts";
import { labelOf, type Loss } from "../../capacity/cluster.ts";
import type { ChangeSet } from "../../changes/change.ts";
import type { Destination } from "../../changes/destination.ts";
import { quotaPatch } from "../../changes/quota.ts";
import { changeSetOf, remedyOf } from "../../changes/remedy.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, distinct, list } from "../../common/phrases.ts";
import type { Problem } from "../../common/place.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import { demandOf, type LoadRequest, type Peaks } from "./demand.ts";
import type { Fleet, Member } from "./fleet.ts";
import { workloadOf } from "./workload.ts";

export interface HeadroomRequest extends LoadRequest {
  /** Without a value, each in turn. */
  readonly lose?: { readonly label: string; readonly value?: string };
  readonly fixedNodes: boolean;
}

/** Null stands for what cannot be told. */
export interface HeadroomItem {
  readonly namespace: string;
  readonly name: string;
  readonly holds: boolean | null;
  readonly message?: string;
  /** The part of that which no shortage says. */
  readonly ownMessage?: string;
  /** What the load that was multiplied is. */
  readonly basis: "present" | "peak" | "minReplicas";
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
  /** Where a higher maximum is all that it lacks, and may be advised. */
  readonly advisedMax?: number;
  readonly patch?: Patch;
  /** Where the higher maximum belongs, if not in the HPA. */
  readonly note?: string;
  readonly changeSet?: ChangeSet;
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
  /** Of the cluster that was read, if it was one. */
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
      const demand = demandOf(facts, verdict, request, peaks?.get(snapshot.hpa));
      const doubt = demand.doubt ?? (lose && !view ? "which of its pods are lost is not known" : undefined);
      return [workloadOf(facts, verdict, { ...demand, doubt }, member), member];
    }),
  );
  const losses = lose && view ? lossesOf(view, lose) : [];
  const { results, shortages } = forecast([...members.keys()], view, { factor, losses, fixedNodes });
  const items = results.flatMap((result) => {
    const member = members.get(result.workload);
    return member ? itemOf(result, member, request, Array.isArray(peaks?.get(member.snapshot.hpa))) : [];
  });
  const mayGetNodes = !fixedNodes && shortages.some(({ kind }) => kind === "Nodes");
  return {
    context: fleet.context,
    title: titleOf(request, items),
    items,
    shortages: shortages.map(describe),
    notes: [...basisNotes(items), ...(mayGetNodes ? [NODE_AUTOSCALER_NOTE] : []), ...fleet.notes],
    errors: fleet.errors,
  };
}

export function exitCodeOf({ items, errors }: Headroom): number {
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

function itemOf(result: Result, member: Member, request: LoadRequest, hasPeak: boolean): HeadroomItem {
  const { workload, needed, loss } = result;
  const { loads, unmoved, doubt, asked } = workload.demand;
  const isUnknown = doubt !== undefined && loads.length === 0 && unmoved === undefined;
  return {
    namespace: workload.namespace,
    name: workload.name,
    holds: result.holds ?? null,
    message: result.message,
    ownMessage: result.ownMessage,
    basis: hasPeak ? "peak" : member.facts.deployed ? "present" : "minReplicas",
    replicas: asked,
    maxReplicas: workload.max,
    needed: isUnknown ? null : needed,
    neededIsLowerBound: doubt !== undefined && !isUnknown,
    reachable: result.reachable,
    reachableIsUpperBound: result.isUpperBound,
    factor: result.factor ?? null,
    limit: result.limit,
    lost: loss && `${loss.label}=${loss.value}`,
    ...(result.lacksOnlyMax && raisedMax(member.facts, needed, request)),
    destination: member.destination,
  };
}

function raisedMax(
  facts: Facts,
  needed: number,
  { rates }: LoadRequest,
): Pick<HeadroomItem, "advisedMax" | "patch" | "changeSet" | "note"> {
  const obstacle = whyFixed(adviceSettingsOf(facts, { rates }), "max");
  if (obstacle) return { note: `No patch is offered: ${obstacle}.` };
  const { max } = facts.hpa;
  const { replicas, capNote } = advisedMaximum({ needed, max, maxCap: facts.declared.maxCap });
  if (replicas === max) return { note: capNote };
  const edit = { field: "maxReplicas", to: replicas } as const;
  const { patch, note } = remedyOf(facts, edit);
  return {
    advisedMax: replicas,
    patch,
    note: [capNote, note].filter(Boolean).join(" ") || undefined,
    changeSet: changeSetOf(facts, edit),
  };
}

function describe({ kind, name, quota, lacks, workloads }: Shortage): HeadroomShortage {
  const all = Object.entries(lacks);
  const subject = quota ? `quota ${keyOf(quota)} lacks` : `${nodesText(name)} lack`;
  const amounts = list(all.map(([resource, short]) => amountText(short, resource)));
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
  const [basis = "present", another] = new Set(items.map((item) => item.basis));
  const load = another ? "the load" : BASES[basis];
  const lost = lose && (lose.value === undefined ? `any one ${lose.label}` : `${lose.label}=${lose.value}`);
  return `At ${factor === 1 ? "" : `${factor} × `}${load}${lost ? `, with ${lost} lost` : ""}`;
}

/** Where the title cannot say it for all. */
function basisNotes(items: readonly HeadroomItem[]): string[] {
  const each = Object.entries(BASES).flatMap(([basis, words]) => {
    const { length } = items.filter((item) => item.basis === basis);
    return length > 0 ? `${words} for ${count(length, "HPA")}` : [];
  });
  return each.length > 1 ? [`It starts from ${list(each)}.`] : [];
}
