// Which HPAs hold under a multiple of their load, and with some nodes lost.
import type { Pod } from "../autoscaling/objects.ts";
import type { NodeView } from "../autoscaling/scheduling.ts";
import { groupBy } from "../common/group-by.ts";
import { count, list } from "../common/phrases.ts";
import { Cluster, type Loss } from "./cluster.ts";
import { factorAt, mayHoldBack } from "./demand.ts";
import { nodesText } from "./node-choice.ts";
import {
  admissionCap,
  type Limit,
  neededBy,
  ownCap,
  reachOf,
  refusalCaps,
  stateOf,
  type GrowingWorkload,
} from "./reach.ts";
import {
  type Evictions,
  mergeShortages,
  quotaShortages,
  shareNodes,
  type Shortage,
  type WorkloadDemand,
} from "./shortages.ts";

export interface Scenario {
  readonly factor: number;
  /** Each loss is simulated separately, and the worst result counts. */
  readonly losses: readonly Loss[];
  readonly fixedNodes: boolean;
}

export interface Result {
  readonly workload: GrowingWorkload;
  /** Only a lower bound if the workload's demand has a `doubt`. */
  readonly needed: number;
  readonly reachable: number;
  readonly isUpperBound: boolean;
  readonly limit: Limit;
  readonly factor?: number;
  /** Undefined where it cannot be told. */
  readonly holds?: boolean;
  /** Why it does not hold, or why that cannot be told. */
  readonly message?: string;
  /** The message without the shortages, which the report lists separately. */
  readonly ownMessage?: string;
  /**
   * The bounds of the HPA that are too low. The minimum is too low if the scale-up rules do not reach `needed` in time.
   */
  readonly lacks: readonly ("min" | "max")[];
  /** Why raising those bounds would not be enough. */
  readonly obstacle?: string;
  /** The pods that would be preempted for it. */
  readonly evicts: readonly Pod[];
  /** Its only failure is that its pods become Ready too late. */
  readonly isOnlySlow: boolean;
  /** Some of its pods are on the lost nodes. */
  readonly isHit: boolean;
  readonly loss?: Loss;
}

export interface Forecast {
  readonly results: readonly Result[];
  readonly shortages: readonly Shortage[];
}

/** Without a view of the nodes, only maxReplicas and quotas are checked. The results are sorted worst first. */
export function forecast(
  workloads: readonly GrowingWorkload[],
  view: NodeView | undefined,
  scenario: Scenario,
): Forecast {
  const worst = new Map<GrowingWorkload, Result>();
  const shortages: Shortage[] = [];
  for (const loss of view && scenario.losses.length > 0 ? scenario.losses : [undefined]) {
    const one = forecastAt(workloads, view && new Cluster(view, loss), scenario);
    shortages.push(...one.shortages);
    for (const result of one.results) {
      const before = worst.get(result.workload);
      if (!before || compare(result, before) < 0) worst.set(result.workload, result);
    }
  }
  return { results: [...worst.values()].sort(byHoldingAndMargin), shortages: mergeShortages(shortages) };
}

/** What the others' growth means for one workload. */
interface Competition {
  /** The shortages under today's settings, where each HPA stops at its own limits. */
  readonly today: readonly Shortage[];
  /** The shortages if every HPA got all the replicas that it needs. */
  readonly unlimited: readonly Shortage[];
  readonly evictions?: Evictions;
}

function forecastAt(workloads: readonly GrowingWorkload[], cluster: Cluster | undefined, scenario: Scenario): Forecast {
  const needs = workloads.map((workload): WorkloadDemand => ({
    ...stateOf(workload, cluster),
    replicas: neededBy(workload, scenario.factor),
  }));
  const upTo = (cap: typeof ownCap): WorkloadDemand[] =>
    needs.map((need) => ({ ...need, replicas: Math.min(need.replicas, cap(need).replicas) }));
  const heldBack = new Set(
    needs.filter((need) => need.replicas > admissionCap(need).replicas).map(({ workload }) => workload),
  );
  const onNodes = cluster && shareNodes(cluster, upTo(admissionCap));
  const today = [...quotaShortages(upTo(ownCap)), ...(onNodes?.shortages ?? [])];
  const unlimited =
    heldBack.size > 0 ? [...quotaShortages(needs), ...(cluster ? shareNodes(cluster, needs).shortages : [])] : today;
  const [todayOf, unlimitedOf] = [byWorkload(today), byWorkload(unlimited)];
  const competitionOf = ({ workload }: WorkloadDemand): Competition => ({
    today: todayOf(workload),
    unlimited: unlimitedOf(workload),
    evictions: onNodes?.evictions.get(workload),
  });

  // The amounts are those that let every HPA have what it needs, so that one change of each quota is enough.
  const onceRaised = unlimited
    .map((shortage) => ({ ...shortage, workloads: shortage.workloads.filter((workload) => heldBack.has(workload)) }))
    .filter((shortage) => shortage.workloads.length > 0);
  return {
    results: needs.map((need) => ({ ...resultOf(need, competitionOf(need), scenario), loss: cluster?.loss })),
    shortages: [...today, ...onceRaised],
  };
}

function byWorkload(shortages: readonly Shortage[]): (workload: GrowingWorkload) => Shortage[] {
  const pairs = shortages.flatMap((shortage) => shortage.workloads.map((workload) => ({ workload, shortage })));
  const groups = groupBy(pairs, ({ workload }) => workload);
  return (workload) => (groups.get(workload) ?? []).map(({ shortage }) => shortage);
}

/** A shortage that a workload shares with others, or a sentence about the workload alone. */
type Cause = Shortage | string;

function resultOf(need: WorkloadDemand, { today, unlimited, evictions }: Competition, scenario: Scenario): Result {
  const { workload, replicas: needed } = need;
  const { demand, tooSlow } = workload;
  const { replicas: reachable, limit } = reachOf(need);
  const isFinal = ({ kind }: Shortage): boolean => kind === "Quota" || scenario.fixedNodes;

  const own = ownCap(need);
  const { lost, mayLose } = preemptionOf(need, evictions);
  const lasting = [...lastingLimits(need).map(({ message }) => message), ...lost];
  const failures: Cause[] = [
    ...(needed > own.replicas ? [own.limit.message] : []),
    ...(tooSlow ? [tooSlow.limit.message] : []),
    ...lasting,
    ...today.filter(isFinal),
  ];
  const bounds = boundsOf(need);
  const doubts: Cause[] = [...doubtOf(need, scenario), ...mayLose, ...today, ...(mustAddPods(need) ? bounds : [])];
  const ofNewPods: Cause[] = mustAddPods(need) && workload.newPodsDoubt ? [workload.newPodsDoubt] : [];
  const causes = [failures, doubts, ofNewPods].find(({ length }) => length > 0);
  return {
    workload,
    needed,
    reachable,
    isUpperBound: bounds.length > 0,
    limit,
    factor: demand.doubt === undefined ? factorAt(demand, reachable) : undefined,
    holds: failures.length > 0 ? false : !causes || undefined,
    message: causes?.map((cause) => (typeof cause === "string" ? cause : shortageMessage(cause))).join("; "),
    ownMessage: causes?.filter((cause) => typeof cause === "string").join("; "),
    lacks: lackingBounds(workload, needed),
    obstacle: obstacleOf(workload, [...lasting, ...unlimited.filter(isFinal).map(shortageMessage)]),
    evicts: evictions?.victims ?? [],
    isOnlySlow: tooSlow !== undefined && failures.length === 1 && doubts.length === 0,
    isHit: need.evicted > 0,
  };
}

function doubtOf({ workload, replicas }: WorkloadDemand, { factor }: Scenario): string[] {
  const { doubt, loads, sidecars = [] } = workload.demand;
  if (doubt) return [doubt];
  if (factor <= 1) return [];
  if (loads.length === 0) return ["none of its metrics follows traffic, so more traffic would not add pods"];
  return sidecars
    .filter((sidecar) => mayHoldBack(workload.demand, sidecar, factor, replicas))
    .map(({ name }) => `container "${name}" would be throttled at its cpu limit if its use grows with traffic`);
}

function lackingBounds({ max, freeze, tooSlow }: GrowingWorkload, needed: number): Result["lacks"] {
  const lacksMin = tooSlow !== undefined || (freeze?.limit.kind === "Behavior" && needed > freeze.replicas);
  return [...(lacksMin ? ["min" as const] : []), ...(needed > max ? ["max" as const] : [])];
}

function obstacleOf({ demand, freeze, max }: GrowingWorkload, [otherLimit]: readonly string[]): string | undefined {
  if (freeze && freeze.limit.kind !== "Behavior") return freeze.limit.message;
  if (demand.doubt) return demand.doubt;
  if ((demand.unmoved ?? 0) > max)
    return "a metric that does not follow traffic is what asks for more pods, and more pods would not lower it";
  return otherLimit && `even with a higher minReplicas or maxReplicas, ${otherLimit}`;
}

/** Preemption is a failure only if it leaves the workload with fewer pods than it needs. */
function preemptionOf(
  { replicas, placed }: WorkloadDemand,
  evictions: Evictions | undefined,
): Record<"lost" | "mayLose", string[]> {
  const { lost = 0, exposed = 0, preemptors = [] } = evictions ?? {};
  const isShortWithout = (pods: number): boolean => pods > 0 && placed - pods < replicas;
  const cause = `preempted for ${list(preemptors)}, whose priority is higher`;
  return {
    lost: isShortWithout(lost) ? [`${lost} of its ${count(placed, "pod")} would be ${cause}`] : [],
    mayLose: isShortWithout(lost + exposed) ? [`its pods may be ${cause}`] : [],
  };
}

/** The limits that remain however much quota and however many nodes are added. */
function lastingLimits(need: WorkloadDemand): Limit[] {
  const { simulation, replicas, placed } = need;
  const refusals = refusalCaps(need).filter((cap) => replicas > cap.replicas);
  const fit = replicas > placed ? simulation?.fitWithNewNodes(replicas - placed) : undefined;
  return [refusals.map(({ limit }) => limit), fit?.limit ?? []].flat();
}

function mustAddPods({ workload, replicas, placed }: WorkloadDemand): boolean {
  return replicas > Math.min(placed, workload.existing);
}

function boundsOf({ workload, unmodelled }: WorkloadDemand): string[] {
  const leftOut =
    unmodelled.length > 0 ? [`the count is an upper bound, since it does not account for ${list(unmodelled)}`] : [];
  return [...workload.unknowns, ...leftOut];
}

function shortageMessage({ kind, name }: Shortage): string {
  return kind === "Quota" ? `quota "${name}" is too small` : `it needs more of ${nodesText(name)}`;
}

const WORST_FIRST = [false, undefined, true];

function byHoldingAndMargin(a: Result, b: Result): number {
  const share = ({ reachable, needed }: Result): number => reachable / Math.max(1, needed);
  return WORST_FIRST.indexOf(a.holds) - WORST_FIRST.indexOf(b.holds) || share(a) - share(b);
}

/** Orders two results of one HPA, worst first. */
function compare(a: Result, b: Result): number {
  return byHoldingAndMargin(a, b) || Number(!a.obstacle) - Number(!b.obstacle) || b.evicts.length - a.evicts.length;
}
