// The replica count that the metrics ask for, before stabilization and limits. Sums are exact integers and ratios are
// doubles, in the controller's own order of operations: its rounding artefacts are real behaviour.
import type { ControllerFeatures, ControllerSettings } from "./controller.ts";
import type { Metric, Pod, PodSample } from "./objects.ts";
import { groupOf, isReady, type PodGroup, type PodUsage, usageByPod } from "./pod-groups.ts";
import { type PodRequest, requestOf, sum } from "./requests.ts";
import { isWithinTolerance, type Tolerance } from "./tolerance.ts";

export interface ScalingContext {
  readonly now: number;
  readonly settings: ControllerSettings;
  readonly features: ControllerFeatures;
  readonly tolerance: Tolerance;
  /** The target's `spec.replicas`. */
  readonly asked: number;
  readonly statusReplicas: number;
}

export interface PodAccount {
  readonly pod: Pod;
  readonly group: PodGroup;
  readonly usage?: bigint;
  /** For Utilization targets only. */
  readonly request?: PodRequest;
}

export interface Pass {
  /** The number that the ratio is multiplied by. */
  readonly pods: number;
  readonly usage: bigint;
  /** Zero for an AverageValue target. */
  readonly requests: bigint;
  /** What is compared with the target: a whole percentage, or milli-units per pod. */
  readonly level: number;
  readonly ratio: number;
}

export type ProposalFailure =
  "no-samples" | "no-pods" | "no-usable-samples" | "missing-request" | "container-not-found" | "zero-request";

export type PodProposal = { readonly accounts: readonly PodAccount[] } & (
  | { readonly failure: ProposalFailure }
  | {
      readonly failure?: undefined;
      readonly replicas: number;
      /** The first pass, over the counted pods. It is what the HPA's status shows. */
      readonly first: Pass;
      /** The second pass, with assumed usage for missing and unready pods. If present, it made the decision. */
      readonly second?: Pass;
    }
);

/** For Resource and ContainerResource metrics, from the answer of metrics.k8s.io. */
export function proposeFromSamples(
  metric: Metric,
  pods: readonly Pod[],
  samples: readonly PodSample[],
  context: ScalingContext,
): PodProposal {
  const proposal = proposeFromUsage(metric, pods, usageByPod(samples, metric), context);
  if (samples.length === 0) return { accounts: proposal.accounts, failure: "no-samples" };
  const lacksContainer = ({ containers }: PodSample): boolean => !containers.some((c) => c.name === metric.container);
  if (metric.container !== undefined && context.features.absentContainerFailsSample && samples.some(lacksContainer)) {
    return { accounts: proposal.accounts, failure: "container-not-found" };
  }
  return proposal;
}

/** For any per-pod metric, from each pod's usage by pod name. */
export function proposeFromUsage(
  metric: Metric,
  pods: readonly Pod[],
  usage: ReadonlyMap<string, PodUsage>,
  context: ScalingContext,
): PodProposal {
  const accounts = pods.map((pod): PodAccount => ({
    pod,
    group: groupOf(pod, usage.get(pod.name), metric, context),
    usage: usage.get(pod.name)?.milli,
    request: metric.target.type === "Utilization" ? requestOf(pod.spec, metric, context.features) : undefined,
  }));
  if (pods.length === 0) return { accounts, failure: "no-pods" };

  const selected = new Set(pods.map(({ name }) => name));
  const ofUnselectedPods = [...usage]
    .filter(([name]) => !selected.has(name))
    .map(([, { milli }]): Share => ({ usage: milli }));
  const counted = sharesOf(accounts, "counted", (account) => account.usage ?? 0n);
  if (counted.length + ofUnselectedPods.length === 0) return { accounts, failure: "no-usable-samples" };

  const failure = requestFailure(accounts, context.features);
  if (failure) return { accounts, failure };
  const measured = passOver(metric, [...counted, ...ofUnselectedPods]);
  if (!measured) return { accounts, failure: "zero-request" };

  const first = { ...measured, pods: counted.length };
  const assumed = assumedShares(metric, accounts, first.ratio);
  const second = assumed && passOver(metric, [...counted, ...ofUnselectedPods, ...assumed]);
  return {
    accounts,
    first,
    second,
    replicas: second ? dampedReplicas(first, second, context) : replicasFor(first, context),
  };
}

/** One pod's part in a pass. A sample of a pod that is not selected has no request. */
interface Share {
  readonly usage: bigint;
  readonly request?: bigint;
}

function sharesOf(accounts: readonly PodAccount[], group: PodGroup, usageOf: (account: PodAccount) => bigint): Share[] {
  return accounts
    .filter((account) => account.group === group)
    .map((account) => ({ usage: usageOf(account), request: requestedMilli(account) }));
}

function requestedMilli({ request }: PodAccount): bigint {
  return request?.state === "found" ? request.milli : 0n;
}

/** Every selected pod is checked, even one that is ignored or finished. */
function requestFailure(accounts: readonly PodAccount[], features: ControllerFeatures): ProposalFailure | undefined {
  for (const { request } of accounts) {
    if (request?.state === "containers-lack-it" || request?.state === "pod-lacks-it") return "missing-request";
    if (request?.state === "no-such-container" && features.absentContainerFailsRequest) return "container-not-found";
  }
  return undefined;
}

function passOver({ target }: Metric, shares: readonly Share[]): Pass | undefined {
  if (target.type !== "Utilization") {
    const usage = sum(shares.map((share) => share.usage));
    const level = Number(usage / BigInt(shares.length));
    return { pods: shares.length, usage, requests: 0n, level, ratio: level / Number(target.milli) };
  }
  const known = shares.filter(({ request }) => request !== undefined);
  const usage = sum(known.map((share) => share.usage));
  const requests = sum(known.map((share) => share.request ?? 0n));
  if (requests === 0n) return undefined;
  const level = Number((usage * 100n) / requests);
  return { pods: shares.length, usage, requests, level, ratio: level / target.percent };
}

/** The controller always assumes the usage that works against the change. Undefined if no second pass is needed. */
function assumedShares({ target }: Metric, accounts: readonly PodAccount[], ratio: number): Share[] | undefined {
  const idle = (): bigint => 0n;
  const busy = (account: PodAccount): bigint =>
    target.type === "Utilization"
      ? (requestedMilli(account) * BigInt(Math.max(100, target.percent))) / 100n
      : target.milli;
  const missing = sharesOf(accounts, "missing", ratio < 1 ? busy : idle);
  const unready = ratio > 1 ? sharesOf(accounts, "unready", idle) : [];
  if (missing.length + unready.length === 0) return undefined;
  return ratio === 1 ? [] : [...missing, ...unready];
}

/** A per-pod target in plain numbers: a percentage of `request`, or milli-units where there is none. */
export interface PlainTarget {
  readonly target: number;
  readonly request?: number;
}

type Ratio = Pick<Pass, "ratio" | "pods">;
type ReplicaContext = Pick<ScalingContext, "tolerance" | "asked">;

/** As `proposeFromUsage`, where `counted` pods each use the same and the rest of those asked for are unready. */
export function proposeForAlikePods(
  metric: PlainTarget,
  usage: number,
  counted: number,
  context: ReplicaContext,
): number {
  const first = { ratio: ratioOf(metric, usage), pods: counted };
  if (first.ratio <= 1 || counted === context.asked) return replicasFor(first, context);
  return dampedReplicas(
    first,
    { ratio: ratioOf(metric, (usage * counted) / context.asked), pods: context.asked },
    context,
  );
}

function ratioOf({ target, request }: PlainTarget, usage: number): number {
  return Math.floor(request === undefined ? usage : (usage * 100) / request) / target;
}

export function replicasFor({ ratio, pods }: Ratio, { tolerance, asked }: ReplicaContext): number {
  return isWithinTolerance(tolerance, ratio) ? asked : Math.ceil(ratio * pods);
}

function dampedReplicas(first: Ratio, second: Ratio, context: ReplicaContext): number {
  const { asked } = context;
  if ((first.ratio < 1 && second.ratio > 1) || (first.ratio > 1 && second.ratio < 1)) return asked;
  const replicas = replicasFor(second, context);
  return (second.ratio < 1 && replicas > asked) || (second.ratio > 1 && replicas < asked) ? asked : replicas;
}

export interface ValueProposal {
  readonly ratio: number;
  readonly replicas: number;
}

/** For Object and External metrics, from the metric's total. Undefined where the controller fails because there are no pods. */
export function proposeFromValue(
  { target }: Metric,
  milli: bigint,
  pods: readonly Pod[],
  { tolerance, asked, statusReplicas }: ScalingContext,
): ValueProposal | undefined {
  if (target.type === "Utilization") return undefined;
  const multiple = Number(milli) / Number(target.milli);
  if (target.type === "AverageValue") {
    const ratio = Number(milli) / (Number(target.milli) * statusReplicas);
    return { ratio, replicas: isWithinTolerance(tolerance, ratio) ? statusReplicas : Math.ceil(multiple) };
  }
  if (asked === 0) return { ratio: multiple, replicas: Math.ceil(multiple) };
  if (isWithinTolerance(tolerance, multiple)) return { ratio: multiple, replicas: asked };
  if (pods.length === 0) return undefined;
  return { ratio: multiple, replicas: Math.ceil(multiple * pods.filter(isReady).length) };
}

/** The largest proposal wins, but a failed metric (undefined) blocks any scale-down: then there is no proposal. */
export function combineProposals(proposals: readonly (number | undefined)[], asked: number): number | undefined {
  const working = proposals.filter((replicas) => replicas !== undefined);
  const largest = Math.max(...working);
  return working.length === 0 || (working.length < proposals.length && largest < asked) ? undefined : largest;
}
