import { type ControllerSettings, DEFAULT_CONTROLLER_SETTINGS } from "../autoscaling/controller.ts";

export interface Settings {
  /** How long a finding that often heals by itself stays `info`. */
  readonly gracePeriodMs: number;
  /** How far back replica changes count towards Flapping and ReplicasOverwritten. */
  readonly flapWindowMs: number;
  /** How long a finding that depends on load must be absent before it clears. */
  readonly clearAfterMs: number;
  readonly controller: ControllerSettings;
}

export const DEFAULT_SETTINGS: Settings = {
  gracePeriodMs: 3 * 60_000,
  flapWindowMs: 30 * 60_000,
  clearAfterMs: 60_000,
  controller: DEFAULT_CONTROLLER_SETTINGS,
};

/** A scale-up that `behavior` holds back for longer than this is reported as blocked. */
export const LONGEST_SCALE_UP_SECONDS = 300;

/** How long after a pod has turned Ready, or has gone, the reading can be relied on to show it. */
export function settlingMs({ syncPeriodMs }: ControllerSettings): number {
  return 4 * syncPeriodMs;
}
