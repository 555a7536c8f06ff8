import type { ControllerFeatures, ControllerSettings } from "./controller.ts";
import type { Hpa } from "./objects.ts";

export interface Tolerance {
  readonly up: number;
  readonly down: number;
  readonly asRange: boolean;
}

export function toleranceOf(
  { behavior }: Pick<Hpa, "behavior">,
  settings: ControllerSettings,
  features: ControllerFeatures,
): Tolerance {
  return {
    up: behavior?.scaleUp.tolerance ?? settings.tolerance,
    down: behavior?.scaleDown.tolerance ?? settings.tolerance,
    asRange: features.toleranceAsRange,
  };
}

export function isWithinTolerance({ up, down, asRange }: Tolerance, ratio: number): boolean {
  return asRange ? 1 - down <= ratio && ratio <= 1 + up : Math.abs(1 - ratio) <= (ratio > 1 ? up : down);
}

export function isAbove(tolerance: Tolerance, ratio: number): boolean {
  return ratio > 1 && !isWithinTolerance(tolerance, ratio);
}

export function isBelow(tolerance: Tolerance, ratio: number): boolean {
  return ratio < 1 && !isWithinTolerance(tolerance, ratio);
}

/** The tolerance on that side of the target, as a percentage. */
export function toleranceText({ up, down }: Tolerance, ratio: number): string {
  return `${Number((100 * (ratio > 1 ? up : down)).toFixed(2))}%`;
}
