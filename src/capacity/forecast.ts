// Which HPAs hold under a multiple of their load, and with some nodes lost.
import type { NodeView } from "../autoscaling/scheduling.ts";
import { groupBy } from "../common/group-by.ts";
import { list } from "../common/phrases.ts";
import { factorAt, replicasForLoad } from "./demand.ts";
import { nodesText } from "./node-choice.ts";
import { admissionCap, type Workload, type Limit, ownCap, reachOf, refusalCap, stateOf } from "./reach.ts";
import { type WorkloadDemand, commonRank, merged, nodeShortages, quotaShortages, type Shortage } from "./shortages.ts";
import { type Loss, Cluster } from "./cluster.ts";

export interface Scenario {
  readonly factor: number;
  /** Each in turn, and the worst counts. */
  readonly losses: readonly Loss[];
  readonly fixedNodes: boolean;
}

export interface Result {
  readonly workload: Workload;
  /** A lower bound where its demand has a doubt. */
  readonly needed: number;
  readonly reachable: number;
  readonly isUpperBound: boolean;
  readonly limit: Limit;
  readonly factor?: number;
  /** Undefined where it cannot be told. */
  readonly holds?: boolean;
  /** Why it does not hold, or why that cannot be told. */
  readonly message?: string;
  /** The part of that which no shortage says. */
  readonly ownMessage?: string;
  /** A maximum of `needed` would lift all that is known to stop it. */
  readonly lacksOnlyMax: boolean;
  readonly loss?: Loss;
}

export interface Forecast {
  readonly results: readonly Result[];
  readonly shortages: readonly Shortage[];
}

/** Without a view of the nodes, it goes by maxima and quotas alone. The results come worst first. */
export function forecast(workloads: readonly Workload[], view: NodeView | undefined, scenario: Scenario): Forecast {
  const worst = new Map<Workload, Result>();
  const shortages: Shortage[] = [];
  for (const loss of view && scenario.losses.length > 0 ? scenario.losses : [undefined]) {
    const one = forecastAt(workloads, view && new Cluster(view, loss), scenario);
    shortages.push(...one.shortages);
    for (const result of one.results) {
      const before = worst.get(result.workload);
      if (!before || compare(result, before) < 0) worst.set(result.workload, result);
    }
  }
  return { results: [...worst.values()].sort(byHoldingAndRoom), shortages: merged(shortages) };
}

/** The shortages that each workload is in. */
type ShortOf = ReadonlyMap<Workload, readonly { readonly shortage: Shortage }[]>;

interface Competition {
  /** As the HPAs are set, so that none asks for more than it can be given pods. */
  readonly today: ShortOf;
  /** If each asked for all that it needs. */
  readonly unlimited: ShortOf;
  readonly rank: number;
}

function forecastAt(workloads: readonly Workload[], cluster: Cluster | undefined, scenario: Scenario): Forecast {
  const needs = workloads.map((workload): WorkloadDemand => ({
    ...stateOf(workload, cluster),
    replicas: neededBy(workload, scenario),
  }));
  const upTo = (cap: typeof ownCap): WorkloadDemand[] =>
    needs.map((demand) => ({ ...demand, replicas: Math.min(demand.replicas, cap(demand).replicas) }));
  const shortagesOf = (created: readonly WorkloadDemand[], scheduled: readonly WorkloadDemand[]): Shortage[] => [
    ...quotaShortages(created),
    ...(cluster ? nodeShortages(cluster, scheduled) : []),
  ];
  const heldBack = new Set(
    needs.filter((need) => need.replicas > admissionCap(need).replicas).map(({ workload }) => workload),
  );
  const today = shortagesOf(upTo(ownCap), upTo(admissionCap));
  const unlimited = heldBack.size > 0 ? shortagesOf(needs, needs) : today;
  const competition = { today: byWorkload(today), unlimited: byWorkload(unlimited), rank: commonRank(needs) };

  // The amounts are those that let every HPA have what it needs, so that one change of each quota is enough.
  const onceRaised = unlimited
    .map((shortage) => ({ ...shortage, workloads: shortage.workloads.filter((workload) => heldBack.has(workload)) }))
    .filter((shortage) => shortage.workloads.length > 0);
  return {
    results: needs.map((need) => ({ ...resultOf(need, competition, scenario), loss: cluster?.loss })),
    shortages: [...today, ...onceRaised],
  };
}

function neededBy({ demand, min, max }: Workload, { factor }: Scenario): number {
  return Math.max(min, demand.unmoved ?? 0, replicasForLoad(demand, factor, max));
}

function byWorkload(shortages: readonly Shortage[]): ShortOf {
  const pairs = shortages.flatMap((shortage) => shortage.workloads.map((workload) => ({ workload, shortage })));
  return groupBy(pairs, ({ workload }) => workload);
}

function resultOf(need: WorkloadDemand, competition: Competition, scenario: Scenario): Result {
  const { workload, replicas: needed } = need;
  const { demand, max, freeze } = workload;
  const { replicas: reachable, limit } = reachOf(need);
  const [today, unlimited] = [competition.today, competition.unlimited].map((shortOf) =>
    (shortOf.get(workload) ?? []).map(({ shortage }) => shortage),
  ) as [Shortage[], Shortage[]];
  const isFinal = ({ kind }: Shortage): boolean =>
    kind === "Quota" || (scenario.fixedNodes && !mayPreempt(need, competition, reachable));

  const own = ownCap(need);
  const lasting = lastingLimits(need);
  const failures = [
    ...(needed > own.replicas ? [own.limit.message] : []),
    ...lasting.map(({ message }) => message),
    ...today.filter(isFinal).map(shortageMessage),
  ];
  const bounds = boundsOf(need);
  const shared = today.map(shortageMessage);
  const doubts = [demand.doubt ?? [], shared, mustAddPods(need) ? bounds : []].flat();
  const reasons = [failures, doubts, mustAddPods(need) && workload.stuck ? [workload.stuck] : []].find(
    ({ length }) => length > 0,
  );
  const isOtherwiseShort = lasting.length > 0 || unlimited.some(isFinal);
  return {
    workload,
    needed,
    reachable,
    isUpperBound: bounds.length > 0,
    limit,
    factor: demand.doubt === undefined ? factorAt(demand, reachable) : undefined,
    holds: failures.length > 0 ? false : !reasons || undefined,
    message: reasons?.join("; "),
    ownMessage: reasons?.filter((reason) => !shared.includes(reason)).join("; "),
    // More pods do not lower a metric that does not follow traffic.
    lacksOnlyMax: needed > max && (demand.unmoved ?? 0) <= max && !freeze && !demand.doubt && !isOtherwiseShort,
  };
}

/** What keeps it from its need whatever is added to the quotas and the nodes. */
function lastingLimits(need: WorkloadDemand): Limit[] {
  const { workload, simulation, replicas, placed, evicted } = need;
  const refusal = replicas > workload.existing - evicted ? refusalCap(need) : undefined;
  const fit = replicas > placed ? simulation?.fitWithNewNodes(replicas - placed) : undefined;
  return [refusal?.limit ?? [], fit?.limit ?? []].flat();
}

/** It fits alone, and may evict the pods of another HPA to get there. */
function mayPreempt({ simulation, replicas }: WorkloadDemand, { rank }: Competition, reachable: number): boolean {
  return simulation !== undefined && simulation.rank > rank && reachable >= replicas;
}

function mustAddPods({ workload, replicas, placed }: WorkloadDemand): boolean {
  return replicas > Math.min(placed, workload.existing);
}

function boundsOf({ workload, unmodelled }: WorkloadDemand): string[] {
  const leftOut = unmodelled.length > 0 ? [`the count is an upper bound, which leaves out ${list(unmodelled)}`] : [];
  return [...workload.unknowns, ...leftOut];
}

function shortageMessage({ kind, name }: Shortage): string {
  return kind === "Quota" ? `quota "${name}" is too small` : `it needs more of ${nodesText(name)}`;
}

const WORST_FIRST = [false, undefined, true];

function byHoldingAndRoom(a: Result, b: Result): number {
  const share = ({ reachable, needed }: Result): number => reachable / Math.max(1, needed);
  return WORST_FIRST.indexOf(a.holds) - WORST_FIRST.indexOf(b.holds) || share(a) - share(b);
}

/** Of two results of one HPA. */
function compare(a: Result, b: Result): number {
  return byHoldingAndRoom(a, b) || Number(a.lacksOnlyMax) - Number(b.lacksOnlyMax);
}
