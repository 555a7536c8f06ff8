import type { Container, PodTemplate } from "../../autoscaling/objects.ts";
import { withDefaults } from "../../autoscaling/pod-defaults.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";

export type ContainerDefaults = Pick<Container, "requests" | "limits">;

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
