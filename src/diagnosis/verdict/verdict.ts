import type { HpaHealthStatus } from "../../api/hpa-health.ts";
import type { EvidenceRequest } from "../evidence/requests.ts";
import type { Memory } from "../memory.ts";
import type { Edit } from "../../changes/edit.ts";
import type { Arithmetic } from "./arithmetic.ts";
import type { ApiDependency } from "./metrics-apis.ts";

/** All that is decided about one HPA. The resource, the gauges and the reports only render it. */
export interface Verdict {
  readonly status: HpaHealthStatus;
  /** What the status's messages are about. While this stays the same, the messages differ only in their numbers. */
  readonly subjects: string;
  /** By reason: where each finding is fixed. */
  readonly edits: Readonly<Record<string, Edit | undefined>>;
  /** The reasons of the findings that an annotation asks to ignore. */
  readonly ignored: readonly string[];
  /** False for manifests, whose findings have no age. */
  readonly deployed: boolean;
  /** Whether the status's `since` is known. It is not for manifests, nor where nothing dates what a single check finds. */
  readonly dated: boolean;
  readonly signals: Signals;
  readonly dependencies: readonly ApiDependency[];
  /** Present where it was asked for. It has a row for each pod, which is too much for the operator to keep. */
  readonly arithmetic?: Arithmetic;
  /** To be handed to the next diagnosis. */
  readonly memory: Memory;
  /**
   * Evidence that is missing or too old. The caller reads it and diagnoses again; while any of it is `essential`,
   * this verdict is provisional and should be neither shown nor passed on as `previous`.
   */
  readonly missingEvidence: readonly EvidenceRequest[];
  /** When the verdict may change although no object does. */
  readonly recheckAt?: number;
  /** All that a diagnosis at `recheckAt` would do is ask for new samples, which are not essential. */
  readonly awaitsOnlySamples: boolean;
}

/** What alerts are built on. Findings of severity `info` set none of them. */
export interface Signals {
  readonly capped: boolean;
  readonly flapping: boolean;
  readonly metricsUnknown: boolean;
  /** A fault leaves the load without enough Ready pods, or with none. */
  readonly capacityShort: boolean;
  /** Reversals by the HPA itself within the flap window. */
  readonly directionChanges: number;
}
