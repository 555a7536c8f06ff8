// The slim forms of objects that relate to an HPA's target and can interfere with the HPA.
import type { Container, Hpa, PodTemplate, Resources, Selector } from "./objects.ts";

export type Companion = DisruptionBudget | VerticalAutoscaler | VolumeClaim | LimitRange | Job;

interface Identity {
  readonly name: string;
}

export interface DisruptionBudget extends Identity {
  readonly kind: "PodDisruptionBudget";
  /** A budget without a selector covers no pod. */
  readonly selector?: Selector;
  /** Each is a number or a percentage. */
  readonly minAvailable?: string;
  readonly maxUnavailable?: string;
  /** Whether it covers another workload's pods too, which then count as available. */
  readonly shared?: boolean;
}

export interface VerticalAutoscaler extends Identity {
  readonly kind: "VerticalPodAutoscaler";
  readonly targetRef: Hpa["targetRef"];
  /** The resources whose requests it rewrites, by container. `*` stands for those without an entry. */
  readonly rewrites: ReadonlyMap<string, readonly string[]>;
}

export function rewrittenBy({ rewrites }: VerticalAutoscaler, container: string): readonly string[] {
  return rewrites.get(container) ?? rewrites.get("*") ?? [];
}

export interface VolumeClaim extends Identity {
  readonly kind: "PersistentVolumeClaim";
  readonly accessModes: readonly string[];
}

export interface LimitRange extends Identity {
  readonly kind: "LimitRange";
  /** What admission demands of each container, or of the pod's sum. */
  readonly bounds: readonly {
    readonly type: string;
    readonly min: Resources;
    readonly max: Resources;
    readonly maxLimitRequestRatio: Resources;
  }[];
  /** The defaults for a container that sets none. */
  readonly defaults: readonly Pick<Container, "requests" | "limits">[];
}

export interface Job extends Identity {
  readonly kind: "Job" | "CronJob";
  readonly template: PodTemplate;
  /** Whether its finished pods stay around, instead of being deleted soon. */
  readonly podsStay: boolean;
}
