// How the pod's requests and limits differ, and the pod that follows from that.
import type { Container, PodSpec, Resources } from "../../autoscaling/objects.ts";
import { withDefaults } from "../../autoscaling/pod-defaults.ts";
import { overrideOf, overrideText } from "../../changes/overrides.ts";
import { distinct, named } from "../../common/phrases.ts";
import { exactQuantity } from "../../common/quantity.ts";
import type { Side } from "./side.ts";
import { cannotJudge, type Difference, notModelled } from "./verdict.ts";

export interface ResourceChange {
  /** Absent for the resources of the pod as a whole. */
  readonly container?: string;
  readonly field: "requests" | "limits";
  readonly resource: string;
  /** In milli-units. Absent where it is not set. */
  readonly from?: bigint;
  readonly to?: bigint;
}

export interface PodChange extends Difference {
  /** Those that take effect, and whose effect can be judged from a history. */
  readonly resources: readonly ResourceChange[];
  /** After the change: the one that is measured, and the one that a quota is asked to admit. */
  readonly pod?: PodSpec;
  readonly nextPod?: PodSpec;
}

export function podChangeOf(before: Side, after: Side): PodChange {
  const { from, to } = templatesOf(before, after);
  if (!from || !to) return withoutTemplate(before, after, from !== to);

  const all = resourceChanges(from, to);
  const overrides = all.map(({ container, field, resource }) =>
    field === "requests" ? overrideOf(before.overrides, container, resource) : undefined,
  );
  const effective = all.filter((_, index) => !overrides[index]);
  const others = otherChanges(from, to);
  const isJudged = ({ container, resource }: ResourceChange): boolean =>
    (resource === "cpu" || resource === "memory") && (containerIn(to, container)?.role ?? "init") !== "init";
  // A live pod has what admission gave it, which the next one will get too.
  const changed = (live: PodSpec | undefined): PodSpec => (live ? withChanges(live, from, to, effective) : to);
  const isSame = effective.length === 0 && others.length === 0;
  return {
    changes: [...all.map((one) => changeText(one, before.main)), ...others],
    reasons: [
      ...overrides.flatMap((one) =>
        one ? cannotJudge(`${overrideText(one)}, so the new one may have no effect.`) : [],
      ),
      ...effective.flatMap((one) => (isJudged(one) ? [] : notModelled(`the ${resourceName(one, before.main)}`))),
      ...others.map((change) => notModelled(`this change of the pod: ${change}`)),
    ],
    resources: effective.filter(isJudged),
    pod: isSame ? before.pod : changed(before.pod),
    nextPod: before.isLive ? changed(before.nextPod) : after.nextPod,
  };
}

/** Both with the defaults that the cluster's LimitRanges give. Where it shows no template, its pod stands in. */
function templatesOf(before: Side, after: Side): { from?: PodSpec; to?: PodSpec } {
  const defaults = before.isLive ? before.limitRanges.flatMap((range) => range.defaults) : [];
  const [from, to] = [before, after].map(
    ({ target }) => target?.template && withDefaults(target.template.spec, defaults),
  );
  if (from || !to || !before.pod) return { from, to };
  const containers = before.pod.containers.filter(({ name }) => containerIn(to, name));
  return { from: { ...before.pod, containers }, to };
}

/** Files that leave the workload out do not change the one that a cluster has. */
function withoutTemplate(before: Side, after: Side, isInOne: boolean): PodChange {
  const same = { changes: [], reasons: [], resources: [], pod: before.pod, nextPod: before.nextPod };
  if (!isInOne || before.isLive) return same;
  const change = `${named(after.hpa.targetRef)} is ${before.target?.template ? "no longer" : "now"} in the files`;
  return { ...same, changes: [change], reasons: [cannotJudge(`${change}, so the pods' sizes cannot be compared.`)] };
}

function containerIn({ containers }: PodSpec, name: string | undefined): Container | undefined {
  return containers.find((container) => container.name === name);
}

function resourceChanges(from: PodSpec, to: PodSpec): ResourceChange[] {
  const between = (
    container: string | undefined,
    field: ResourceChange["field"],
    old: Resources = {},
    now: Resources = {},
  ): ResourceChange[] =>
    distinct(Object.keys({ ...old, ...now })).flatMap((resource) =>
      old[resource] === now[resource] ? [] : { container, field, resource, from: old[resource], to: now[resource] },
    );
  return [
    ...to.containers.flatMap(({ name, requests, limits }) => {
      const old = containerIn(from, name);
      return old
        ? [...between(name, "requests", old.requests, requests), ...between(name, "limits", old.limits, limits)]
        : [];
    }),
    ...between(undefined, "requests", from.podRequests, to.podRequests),
    ...between(undefined, "limits", from.podLimits, to.podLimits),
  ];
}

/** Those that affect scaling, and of which no history tells. */
function otherChanges(from: PodSpec, to: PodSpec): string[] {
  const lacking = (pod: PodSpec, other: PodSpec): string[] =>
    pod.containers.flatMap(({ name, role }) => (containerIn(other, name)?.role === role ? [] : name));
  const [oldDelay, newDelay] = [from, to].map(({ readinessDelayMs = 0 }) => `${readinessDelayMs / 1000}s`);
  return [
    ...lacking(from, to).map((name) => `no container "${name}"`),
    ...lacking(to, from).map((name) => `new container "${name}"`),
    ...(oldDelay === newDelay ? [] : [`initial delay of the probes ${oldDelay} → ${newDelay}`]),
  ];
}

function withChanges(pod: PodSpec, from: PodSpec, to: PodSpec, changes: readonly ResourceChange[]): PodSpec {
  const changed = (container: string | undefined, field: ResourceChange["field"], old: Resources = {}): Resources => {
    const own = changes.filter((one) => one.container === container && one.field === field);
    return Object.fromEntries([
      ...Object.entries(old).filter(([name]) => !own.some(({ resource }) => resource === name)),
      ...own.flatMap(({ resource, to: amount }) => (amount === undefined ? [] : [[resource, amount] as const])),
    ]);
  };
  const kept = pod.containers
    .filter(({ name }) => containerIn(to, name) || !containerIn(from, name))
    .map((one) => ({
      ...one,
      requests: changed(one.name, "requests", one.requests),
      limits: changed(one.name, "limits", one.limits),
    }));
  return {
    ...pod,
    containers: [...kept, ...to.containers.filter(({ name }) => !containerIn(pod, name))],
    podRequests: changed(undefined, "requests", pod.podRequests),
    podLimits: changed(undefined, "limits", pod.podLimits),
  };
}

/** Such as "cpu request" for the main container, or `memory limit of "proxy"`. */
export function resourceName({ container, field, resource }: ResourceChange, main: string | undefined): string {
  const name = `${resource} ${field === "requests" ? "request" : "limit"}`;
  if (container === undefined) return `${name} of the pod`;
  return container === main ? name : `${name} of "${container}"`;
}

function changeText(change: ResourceChange, main: string | undefined): string {
  const [from, to] = [change.from, change.to].map((milli) =>
    milli === undefined ? "none" : exactQuantity(milli, change.resource),
  );
  return `${resourceName(change, main)} ${from} → ${to}`;
}

/** A missing request reserves nothing, and a missing limit allows everything. */
export function isCut({ field, from, to }: ResourceChange): boolean {
  const unset = field === "requests" ? 0 : Infinity;
  return (to ?? unset) < (from ?? unset);
}
