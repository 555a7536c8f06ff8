// The slim forms of what the scheduler considers. Only `headroom` reads them, so they are not part of a Pod.
import type { Labels, Pod, Resources, Selector } from "./objects.ts";

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: string;
}

/** A field that is absent matches every taint. */
export interface Toleration extends Partial<Taint> {
  /** Present where the taint's value must be an integer above or below `value`, and not equal to it. */
  readonly operator?: "Gt" | "Lt";
}

export interface Node {
  readonly name: string;
  readonly labels: Labels;
  /** The NoSchedule and NoExecute taints, without PreferNoSchedule. */
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  readonly ready: boolean;
  readonly allocatable: Resources;
}

/** Which nodes a pod accepts, whatever runs on them. Equal choices share one object. */
export interface NodeChoice {
  /** The nodeSelector with each term of the required node affinity. A node must meet one of them. */
  readonly terms: readonly { readonly labels: Selector; readonly fields: Selector }[];
  readonly tolerations: readonly Toleration[];
}

/** A term of required anti-affinity. */
export interface AntiAffinity {
  readonly topologyKey: string;
  readonly selector: Selector;
  /** Without either, it is about the pod's own namespace. */
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: Selector;
}

/** A topology spread constraint with DoNotSchedule. */
export interface Spread {
  readonly topologyKey: string;
  /** Absent where it counts no pod. */
  readonly selector?: Selector;
  readonly matchLabelKeys: readonly string[];
  readonly maxSkew: number;
  readonly minDomains: number;
  readonly honorsAffinity: boolean;
  readonly honorsTaints: boolean;
}

export interface Placement {
  readonly choice: NodeChoice;
  readonly antiAffinity: readonly AntiAffinity[];
  readonly spreads: readonly Spread[];
  readonly priority: number;
  readonly preempts: boolean;
  /** What else may keep it off a node, such as "volumes". */
  readonly unmodelled: readonly string[];
}

export interface PlacedPod {
  readonly pod: Pod;
  readonly placement: Placement;
}

/** Every node of a cluster, and every pod of every namespace. */
export interface NodeView {
  readonly nodes: readonly Node[];
  readonly pods: readonly PlacedPod[];
  /** The server's minor version, such as 34 for 1.34, if it is known. */
  readonly serverMinor?: number;
  /** The extended resources that a DeviceClass serves. */
  readonly deviceResources?: readonly string[];
}
