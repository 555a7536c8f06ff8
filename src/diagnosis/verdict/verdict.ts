import type { HpaHealthStatus } from "../../api/hpa-health.ts";
import type { MetricsApiGroup } from "../../autoscaling/metrics-api.ts";
import type { EvidenceRequest } from "../evidence/requests.ts";
import type { Climb } from "../history/scale-up-series.ts";
import type { Timer } from "./grace.ts";

export interface Verdict {
  readonly status: HpaHealthStatus;
  /** To be handed to the next diagnosis. It is not stored: a restart does without. */
  readonly memory: Memory;
  /** Whether a warning or critical finding leaves a metric unknown. */
  readonly metricsUnknown: boolean;
  /** Reversals by the HPA itself within the flap window. */
  readonly directionChanges: number;
  /** The metrics APIs that this HPA needs in order to do its job, and whether it finds them absent or unavailable. */
  readonly dependencies: readonly { readonly group: MetricsApiGroup; readonly down: boolean }[];
  /**
   * Evidence that is missing or too old. The caller reads it and diagnoses again; while any of it is `essential`,
   * this verdict is provisional and should be neither shown nor passed on as `previous`.
   */
  readonly missingEvidence: readonly EvidenceRequest[];
  /** When the verdict may change although no object does. */
  readonly recheckAt?: number;
}

export interface Memory {
  /** By finding reason. */
  readonly timers: Readonly<Record<string, Timer>>;
  /** The kind and name of the target that the history is about. */
  readonly target?: string;
  readonly climb?: Climb;
  /** The fewest Ready pods seen in the rollout that is under way. */
  readonly fewestReadyInRollout?: number;
}
