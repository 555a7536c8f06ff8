import type { KubeObject } from "../../harness/api.ts";
import type { Expectation } from "../../scenarios/expectation.ts";
import type { Stage } from "./stage.ts";

/** The operator's default. */
export const GRACE_MS = 180_000;

/** One situation, in a namespace of its own, and the verdict that it must get. */
export interface Scenario {
  /** Also the namespace. */
  name: string;
  objects: KubeObject[];
  /** Its pods run on a spare node, which is `stage.node`. */
  ownNode?: true;
  /** What happens once the objects exist. */
  story?: (stage: Stage) => Promise<unknown>;
  /** A fault must stay reported, and its alert firing, until the last scenario has ended. */
  expected: Expectation;
  /** Faults beside the expected one that the story really brings about. No other finding may ever be a warning. */
  otherFaults?: string[];
  /** What no finding's message, fix or patch may say at any time. */
  never?: RegExp;
}
