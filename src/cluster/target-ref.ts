import type { Hpa } from "../autoscaling/objects.ts";
import { CACHED_KINDS, type CachedKind, isWorkloadKind, KINDS } from "./kinds.ts";

export type TargetRef = Hpa["targetRef"];

const WORKLOAD_KINDS = CACHED_KINDS.filter(isWorkloadKind);

/** The controller's mapper knows each kind as it is spelled and in all lower case, and in no other way. */
export function namesKind(written: string, kind: string): boolean {
  return written === kind || written === kind.toLowerCase();
}

/** The cached kind that a reference means. Any other target is read through its `/scale`. */
export function workloadKindOf({ group, kind }: TargetRef): CachedKind | undefined {
  return WORKLOAD_KINDS.find((candidate) => KINDS[candidate].group === group && namesKind(kind, candidate));
}

/** Equal for references to one object of a namespace. */
export function targetKey({ group, kind, name }: TargetRef): string {
  return `${group}/${kind.toLowerCase()}/${name}`;
}
