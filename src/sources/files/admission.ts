// The requests and limits that a pod gets on its way in, beyond those that its template spells out.
import type { Container, PodSpec, PodTemplate, Resources } from "../../autoscaling/objects.ts";
import { asPodSpec } from "../../autoscaling/requests.ts";
import { parseMilli } from "../../common/quantity.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import type { Mapping } from "./documents.ts";
import { valueAt } from "./manifests.ts";

export type ContainerDefaults = Pick<Container, "requests" | "limits">;

type Quantities = Readonly<Record<string, string>>;
type LimitRangeItem = { readonly type?: string } & Partial<
  Record<"default" | "defaultRequest" | "min" | "max", Quantities>
>;

/** From a LimitRange that conforms to its schema. One that sets only a bound still hands that out as a default. */
export function defaultsOf(limitRange: Mapping): ContainerDefaults[] {
  const items = (valueAt(limitRange, "spec", "limits") ?? []) as readonly LimitRangeItem[];
  return items
    .filter(({ type }) => type === "Container")
    .map((item) => {
      const limits = { ...item.max, ...item.default };
      return { limits: inMilli(limits), requests: inMilli({ ...item.min, ...limits, ...item.defaultRequest }) };
    });
}

function inMilli(quantities: Quantities): Resources {
  return Object.fromEntries(Object.entries(quantities).map(([name, amount]) => [name, parseMilli(amount) ?? 0n]));
}

/** The snapshot with the pod templates of its target and of Jobs as their pods would have them. */
export function admitted(snapshot: Snapshot, defaults: readonly ContainerDefaults[]): Snapshot {
  const filled = <T extends { readonly template?: PodTemplate }>(holder: T): T =>
    holder.template
      ? { ...holder, template: { ...holder.template, spec: withDefaults(holder.template.spec, defaults) } }
      : holder;
  const { target, companions } = snapshot;
  return {
    ...snapshot,
    target: target.state === "found" ? { ...target, value: filled(target.value) } : target,
    companions: companions?.map((companion) => ("template" in companion ? filled(companion) : companion)),
  };
}

export function withDefaults(template: PodSpec, defaults: readonly ContainerDefaults[]): PodSpec {
  // A container's own limit becomes its request before any LimitRange is consulted.
  const spec = asPodSpec(template);
  const filled = (container: Container, { requests, limits }: ContainerDefaults): Container => ({
    ...container,
    requests: { ...requests, ...container.requests },
    limits: { ...limits, ...container.limits },
  });
  return { ...spec, containers: spec.containers.map((container) => defaults.reduce(filled, container)) };
}
