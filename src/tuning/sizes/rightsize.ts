// The option `rightsized`, whose changes need a person's judgement: the requests, a lower minReplicas, and the removal of a memory metric.
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { Candidate } from "../model/candidate.ts";
import type { TuningInput } from "../model/input.ts";
import { measuresCpuOf, MILLI_PER_MIB } from "../model/pod-size.ts";
import type { Constraints } from "../search/constraints.ts";
import { steps, wholeSteps } from "../search/grid.ts";
import type { Holdout } from "../search/holdout.ts";
import { SMALL_POD_MILLI } from "../search/step.ts";
import { expectedMemory, MEMORY_MARGIN } from "../services/guards.ts";
import { maximumFor } from "../services/maximum.ts";
import { LEAST_CHANGE, Sizing } from "./sizing.ts";

/** One pod cannot be replaced without a gap. */
const USUAL_FLOOR = 2;
const MANY_PODS = 30;
/** Larger pods are not worth it where each would be a big part of the whole. */
const FEW_PODS = 6;
/** Round requests, from 50m to 75 cores. */
const CPU_REQUESTS = [10, 100, 1000, 10_000]
  .flatMap((unit) => [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5].map((step) => unit * step))
  .filter((milli) => milli >= 50);
/** The memory metric keeps the replicas up where the HPA would use fewer replica-hours than this share without it. */
const HELD_BELOW = 0.98;
const MOST_ROUNDS = 5;

/** Undefined where no change is worth it. */
export function rightsize(holdout: Holdout, constraints: Constraints): Candidate | undefined {
  const sizing = new Sizing(holdout, constraints);
  // One change may enable another. It repeats until nothing changes, so that the next run advises keeping the result.
  let sized = sizing.today;
  for (let round = 0, before; round < MOST_ROUNDS && sized !== before; round++) {
    before = sized;
    sized = freedFromMemory(sizing, sized) ?? withMemorySized(sizing, withPodsSized(sizing, sized));
  }
  return sized === sizing.today ? undefined : sized;
}

/** Repeats until no step is left. Each step lowers the cost, so it terminates. */
function withPodsSized(sizing: Sizing, from: Candidate): Candidate {
  const next = [withLowerFloor, withSmallerPods, withLargerPods].reduce((so, step) => step(sizing, so), from);
  return next === from ? from : withPodsSized(sizing, next);
}

function lowestFloor({ constraints: { fields, minFloor = USUAL_FLOOR, leastMin } }: Sizing, from: Candidate): number {
  return fields.includes("min") ? Math.min(from.min, Math.max(minFloor, leastMin)) : from.min;
}

function withLowerFloor(sizing: Sizing, from: Candidate): Candidate {
  const [lowest, highest] = [lowestFloor(sizing, from), Math.floor((1 - LEAST_CHANGE) * from.min)];
  const mins = highest < lowest ? [] : wholeSteps(lowest, highest, 12).reverse();
  // Under a target above 100%, the ceiling lets the fewer pods use more than they request.
  const mayOvercommit = (utilizationTarget(sizing.input) ?? 0) > 100;
  return sizing.mildestWorthwhile(
    from,
    mins.map((min) => ({ ...from, min })),
    (one) => sizing.holds(one) && (!mayOvercommit || sizing.staysWithinRequest(one)),
  );
}

/** Between its bounds an HPA requests about load ÷ target whatever the pod's size, so only a floor wastes CPU. */
function withSmallerPods(sizing: Sizing, from: Candidate): Candidate {
  const { requests, fields } = sizing.constraints;
  const [range, request, target] = [requests.cpu, sizing.requestOf(from, "cpu"), utilizationTarget(sizing.input)];
  // Above 100%, pods depend on CPU that they have not requested.
  if (!range || !fields.includes("max") || (target ?? 0) > 100) return from;
  if (!sizing.isUsually(from, (replicas) => replicas <= from.min)) return from;
  const least = Math.max(range.least, SMALL_POD_MILLI);
  const smaller = CPU_REQUESTS.filter((milli) => milli >= least && milli <= (1 - LEAST_CHANGE) * request).reverse();
  return sizing.mildestWorthwhile(
    from,
    smaller.map((milli) => withCpu(sizing, from, milli)),
    // Without a Utilization target, no ceiling follows the request.
    (one) => sizing.holds(one) && (target !== undefined || sizing.staysWithinRequest(one)),
  );
}

/** Fewer pods save their memory. */
function withLargerPods(sizing: Sizing, from: Candidate): Candidate {
  const [range, request] = [sizing.constraints.requests.cpu, sizing.requestOf(from, "cpu")];
  if (!range || utilizationTarget(sizing.input) === undefined) return from;
  if (request >= SMALL_POD_MILLI && !sizing.isUsually(from, (replicas) => replicas > MANY_PODS)) return from;
  const least = Math.max(SMALL_POD_MILLI, (1 + LEAST_CHANGE) * request);
  const larger = CPU_REQUESTS.filter((milli) => milli >= least && milli <= range.most)
    .map((milli) => withCpu(sizing, from, milli))
    .filter((one, index) => index === 0 || sizing.isUsually(one, (replicas) => replicas >= FEW_PODS));
  return sizing.mildestWorthwhile(
    from,
    larger.filter((one) => sizing.holds(one)),
  );
}

/** The cores at the floor do not rise. The maximum falls for larger pods, and for smaller ones may have to rise. */
function withCpu(sizing: Sizing, from: Candidate, cpu: number): Candidate {
  const { input, base, constraints, today } = sizing;
  const resized = { ...from, requests: { ...from.requests, cpu } };
  const sameCores = (count: number, of: Candidate): number =>
    Math.ceil((count * sizing.coresOf(of)) / sizing.coresOf(resized) - 1e-9);
  const min = Math.max(lowestFloor(sizing, from), Math.min(from.min, sameCores(from.min, from)));
  if (!constraints.fields.includes("max")) return { ...resized, min };
  const capacity = sameCores(today.max, today);
  const max = Math.min(capacity, maximumFor(input, base, constraints, resized, capacity).replicas);
  return { ...resized, min, max: Math.max(min + 1, max) };
}

/** Of the CPU metric that divides by the main container's request. */
function utilizationTarget({ hpa, main }: TuningInput): number | undefined {
  const measuring = hpa.metrics.filter((metric) => measuresCpuOf(metric, main));
  return measuring.flatMap(({ target }) => (target.type === "Utilization" ? target.percent : []))[0];
}

function withoutMemory({ input }: Sizing, from: Candidate): Candidate {
  const without = input.hpa.metrics.flatMap((metric, index) => (isResource(metric, "memory") ? index : []));
  return without.length > 0 ? { ...from, without } : from;
}

/** Undefined where the memory metric does not keep the replicas up, or nothing can be done about it. */
function freedFromMemory(sizing: Sizing, from: Candidate): Candidate | undefined {
  const { constraints } = sizing;
  const bare = withoutMemory(sizing, from);
  if (bare === from || from.without) return undefined;
  // The pods that the memory metric kept running may have served the peaks, and minReplicas must then do that.
  const mins = constraints.fields.includes("min") ? wholeSteps(from.min, from.max - 1, 8) : [from.min];
  const start = mins.map((min) => ({ ...bare, min })).find((one) => sizing.holds(one));
  const freed = start && withPodsSized(sizing, start);
  if (!freed || !sizing.saves({ ...freed, without: undefined }, freed) || !sizing.saves(from, freed)) return undefined;

  const kept = { ...freed, without: undefined };
  const request = sizing.requestOf(from, "memory");
  const ample = withAmpleMemory(sizing, kept, Math.max(neededMemory(sizing, kept) ?? 0, (1 + LEAST_CHANGE) * request));
  if (ample && sizing.saves(from, ample)) return ample;
  return constraints.fields.includes("target") ? withMemorySized(sizing, freed) : undefined;
}

/** At the load that a pod will then get. */
function neededMemory({ input, base }: Sizing, candidate: Candidate): number | undefined {
  const bytes = expectedMemory(input, base, candidate);
  return bytes && MEMORY_MARGIN * 1000 * bytes;
}

function withMemorySized(sizing: Sizing, from: Candidate): Candidate {
  const [needed, request] = [neededMemory(sizing, from), sizing.requestOf(from, "memory")];
  const sized =
    needed && withAmpleMemory(sizing, from, Math.min(needed, sizing.constraints.requests.memory?.most ?? 0));
  if (!needed || !sized) return from;
  const change = sizing.requestOf(sized, "memory") / request - 1;
  const isWanted = change < 0 ? sizing.input.profile?.oomKilled === false : needed >= (1 + LEAST_CHANGE) * request;
  return isWanted && Math.abs(change) >= LEAST_CHANGE && sizing.holds(sized) ? sized : from;
}

/** With the smallest request from `least` up under which memory does not keep the replicas up, if one is permitted. */
function withAmpleMemory(sizing: Sizing, from: Candidate, least: number): Candidate | undefined {
  const range = sizing.constraints.requests.memory;
  if (!range) return undefined;
  const lowest = Math.max(least, range.least);
  const requests = steps(lowest, 4 * lowest, 14).map((milli) => Math.min(range.most, roundedUp(milli)));
  const unheld = sizing.replicaHoursOf(withoutMemory(sizing, from));
  return requests
    .filter((memory) => memory >= lowest)
    .map((memory) => ({ ...from, requests: { ...from.requests, memory } }))
    .find((one) => unheld >= HELD_BELOW * sizing.replicaHoursOf(one));
}

/** To two digits of MiB. */
function roundedUp(milli: number): number {
  const mib = Math.ceil(milli / MILLI_PER_MIB);
  const unit = 10 ** Math.max(0, String(mib).length - 2);
  return Math.ceil(mib / unit) * unit * MILLI_PER_MIB;
}
