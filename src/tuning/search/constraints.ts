// What a search may change.
import { TUNABLE_FIELDS, type TunableField } from "../../autoscaling/annotations.ts";
import { evictable } from "../../autoscaling/budgets.ts";
import type { LimitRange } from "../../autoscaling/companions.ts";
import type { Container, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { takesIntegerTarget, triggerOf } from "../../autoscaling/triggers.ts";
import type { SettingsChange } from "../../changes/edit.ts";
import { overrideOf, overrideText } from "../../changes/overrides.ts";
import { remedyOf } from "../../changes/remedy.ts";
import { named } from "../../common/phrases.ts";
import { type Candidate, type Resource, RESOURCES, targetOf } from "../model/candidate.ts";
import type { Subject } from "../model/subject.ts";
import { changesOnly } from "../model/tunables.ts";
import type { Worker } from "../model/worker.ts";

export interface Constraints {
  readonly fields: readonly TunableField[];
  /** The fields that are left alone because they are in another object, and so would need a second patch. */
  readonly elsewhere?: readonly TunableField[];
  /** From --min-floor. Without it, only `rightsized` lowers minReplicas. */
  readonly minFloor?: number;
  readonly maxCap?: number;
  /** The indexes of the metrics whose KEDA scaler reads only a whole number as its target. */
  readonly wholeTargets?: readonly number[];
  /** Below this, a node drain would be blocked, or the settings would be refused. */
  readonly leastMin: number;
  /** The range in which each request of the main container may be set, in milli-units. */
  readonly requests: Readonly<Partial<Record<Resource, { readonly least: number; readonly most: number }>>>;
  /** Whole sentences on what limits the search. */
  readonly notes: readonly string[];
}

type AutoscalerField = Exclude<TunableField, "request">;

/** Limits the work for an absurdly high minReplicas. */
const MOST_TRIED = 10_000;

export interface TuneOptions {
  readonly only?: readonly TunableField[];
  readonly minFloor?: number;
  readonly maxCap?: number;
}

/** If the settings are spread over two objects, those beside `leading` may be changed. */
export function constraintsOf(
  subject: Subject,
  worker: Worker | undefined,
  { only = TUNABLE_FIELDS, minFloor, maxCap }: TuneOptions,
  leading?: AutoscalerField,
): Constraints {
  const { fields, elsewhere, notes: ofOwners } = patchableFields(subject, worker, only, leading);
  const floor = budgetFloor(subject);
  const main = fields.includes("request") ? mainOf(subject) : undefined;
  const ranges = RESOURCES.map((resource) => [resource, main && requestRange(subject, main, resource)] as const);
  return {
    fields,
    elsewhere,
    minFloor,
    maxCap,
    wholeTargets: subject.metrics.flatMap((metric, index) => {
      const trigger = triggerOf(subject.owners.scaledObject, metric);
      return trigger && takesIntegerTarget(trigger) ? index : [];
    }),
    leastMin: Math.max(floor?.min ?? 0, (worker?.keda?.idleReplicas ?? -1) + 1, worker ? 0 : 1),
    requests: Object.fromEntries(ranges.filter(([, range]) => typeof range === "object")),
    notes: [
      ...ofOwners,
      ...(floor
        ? [`Below ${floor.min} replicas, ${floor.budget} would block node drains, so minReplicas goes no lower.`]
        : []),
      ...ranges.flatMap(([, range]) => (typeof range === "string" ? range : [])),
    ],
  };
}

export function isPermitted(today: Candidate, candidate: Candidate, { fields }: Constraints): boolean {
  return candidate.min < candidate.max && changesOnly(fields, today, candidate);
}

function mainOf({ pod, main }: Subject): Container | undefined {
  // With requests for the whole pod, a container's own decide nothing.
  return Object.keys(pod?.podRequests ?? {}).length > 0 ? undefined : pod?.containers.find(({ name }) => name === main);
}

/** The patch writer knows who owns the HPA, so it is asked about each field. All of them must go into one patch. */
function patchableFields(
  subject: Subject,
  worker: Worker | undefined,
  only: readonly TunableField[],
  leading: AutoscalerField | undefined,
): Pick<Constraints, "fields" | "elsewhere" | "notes"> {
  const { hpa, metrics, owners } = subject;
  const shared = metrics.filter((metric) => !isResource(metric, "memory"));
  const objectFor = (to: SettingsChange): string | undefined => {
    const { patch } = remedyOf(subject, { field: "settings", to });
    return patch && named(patch);
  };
  // KEDA's scaling to zero is part of a worker's replay only.
  const scalesToZero = owners.scaledObject?.minReplicas === 0;
  const objects = {
    behavior: objectFor({ behavior: {} }),
    // The threshold of a scaler that we do not know is worth printing without a patch.
    target: objectFor(worker ? { behavior: {} } : { targets: new Map(shared.map((one) => [one, targetOf(one)])) }),
    min: scalesToZero && !worker ? undefined : objectFor({ minReplicas: hpa.min }),
    max: objectFor({ maxReplicas: hpa.max }),
  };
  const wanted = (["behavior", "target", "min", "max"] as const).filter(
    (field) => only.includes(field) && objects[field],
  );
  const first = leading ?? wanted[0];
  const fields = wanted.filter((field) => first && objects[field] === objects[first]);
  const elsewhere = wanted.filter((field) => !fields.includes(field));
  const notes =
    elsewhere.length > 0
      ? [`Some settings are in another object, and were left alone; --only ${elsewhere.join(",")} tunes those.`]
      : [];
  const main = mainOf(subject);
  const requests = main && [{ container: main, resource: "cpu", quantity: "1" }];
  // This asks only whether the template can be patched. Whether something overrides a request is checked in `requestRange`.
  const canResize =
    requests && remedyOf({ ...subject, overrides: [] }, { field: "resources", containers: [], requests }).patch;
  return { fields: canResize && only.includes("request") ? [...fields, "request"] : fields, elsewhere, notes };
}

/** Where a budget already blocks drains at today's minimum, that minimum is the floor. */
function budgetFloor({ companions, hpa }: Subject): { min: number; budget: string } | undefined {
  const budgets = companions.filter((one) => one.kind === "PodDisruptionBudget");
  for (let replicas = Math.min(hpa.min - 1, MOST_TRIED); replicas >= 1; replicas--) {
    const blocking = budgets.find((budget) => evictable(budget, replicas) <= 0);
    if (blocking) return { min: replicas + 1, budget: named(blocking) };
  }
  return undefined;
}

/** A sentence where something else decides the request; undefined where there is none to size. */
function requestRange(subject: Subject, main: Container, resource: Resource): Constraints["requests"]["cpu"] | string {
  const { companions, pod } = subject;
  const override = overrideOf(subject.overrides, main.name, resource);
  if (override) return `${overrideText(override)}, so no other is offered.`;
  if (!main.requests[resource] || !pod) return undefined;
  const ranges = companions
    .flatMap((one) => (one.kind === "LimitRange" ? one.bounds : []))
    .map((bound) => rangeUnder(bound, pod, main, resource));
  return {
    least: Math.max(0, ...ranges.map(({ least }) => least)),
    most: Math.min(
      Number(main.limits[resource] ?? pod.podLimits?.[resource] ?? Infinity),
      ...ranges.map(({ most }) => most),
    ),
  };
}

function rangeUnder(
  bound: LimitRange["bounds"][number],
  pod: PodSpec,
  main: Container,
  resource: Resource,
): { least: number; most: number } {
  if (bound.type !== "Container" && bound.type !== "Pod") return { least: 0, most: Infinity };
  const others = bound.type === "Pod" ? pod.containers.filter((one) => one !== main && one.role !== "init") : [];
  const sumOf = (containers: readonly Container[], field: "requests" | "limits"): number =>
    containers.reduce((sum, container) => sum + Number(container[field][resource] ?? 0), 0);
  const ratio = Number(bound.maxLimitRequestRatio[resource] ?? Infinity) / 1000;
  const least = Math.max(Number(bound.min[resource] ?? 0), sumOf([main, ...others], "limits") / ratio);
  const taken = sumOf(others, "requests");
  return { least: least - taken, most: Number(bound.max[resource] ?? Infinity) - taken };
}
