import type { KubeObject } from "../e2e/harness/api.ts";
import type { Sandbox } from "../e2e/harness/processes.ts";
import type { HpaCondition, Workload } from "./objects.ts";

/** A cluster to measure in: a real API server, or the stand-in. */
export interface Site {
  readonly label: string;
  readonly sandbox: Sandbox;
  readonly kubeconfig: string;
  readonly workloads: readonly Workload[];
  /** For each workload, the serials of its Ready pods, oldest first. */
  readonly serials: readonly string[][];
  createPod(workload: Workload, serial: string): Promise<unknown>;
  startPod(workload: Workload, serial: string): Promise<unknown>;
  deletePod(workload: Workload, serial: string): Promise<unknown>;
  setHpa(workload: Workload, state: HpaCondition): Promise<unknown>;
  setMetricsApi(available: boolean): Promise<unknown>;
  /** Called with each HpaHealth as it is stored. */
  onHealth?: (health: KubeObject) => void;
  /** Requests so far that wrote an HpaHealth or an Event, whether or not they changed anything. */
  writes(): Promise<number>;
  sampleReads(): number;
  /** Makes every watch expire. */
  forceRelist(): Promise<unknown>;
  close(): Promise<void>;
}
