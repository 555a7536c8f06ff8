import type { KubeObject } from "../harness/api.ts";
import { type Load, shared } from "../harness/load.ts";
import type { Series } from "../harness/metrics-apis.ts";
import type { Expectation } from "./expectation.ts";
import type { Stage } from "./stage.ts";

type Step = (stage: Stage) => unknown;

/** One situation, in a namespace of its own, and the verdict that it must get. */
export interface Scenario {
  /** Also the namespace. */
  name: string;
  /** The HPA that the verdict is about, if it is not `web`. */
  hpaName?: string;
  /** Created in this order, except that HPAs wait until `prepare` is done and the samples that they read are there. */
  objects: KubeObject[];
  /** `BUSY` by default. */
  load?: Load;
  metrics?: Record<string, number | Series>;
  prepare?: Step;
  /** What happens once the HPAs exist. */
  story?: Step;
  /** What the HPA's own conditions end up saying, which proves that the situation is the intended one. */
  hpaShows?: string | RegExp;
  expected: Expectation;
  /** Faults that the story really brings about and then ends. No other finding may be a warning at any time. */
  earlierFaults?: string[];
  /** Its story needs a sync and a write within the grace period. Both can take longer while all the others are set up. */
  hurried?: true;
  /** Its replica count never comes to rest. */
  restless?: true;
  /** Does what the verdict's fix says. */
  fix?: Step;
  /** What the verdict asks for once `fix` is done. */
  afterFix?: Step;
  /** The replicas that the HPA must reach after the fix: 4 by default, as `BUSY` needs. */
  recoversTo?: number;
}

/** In the order in which they are to be played, each wave at once. */
export const wavesOf = (scenarios: Scenario[]) =>
  [scenarios.filter(({ hurried }) => !hurried), scenarios.filter(({ hurried }) => hurried)].filter(
    (wave) => wave.length > 0,
  );

/** With requests of 100m to 110m and a target of 70%, the HPA ends at 4 replicas wherever it starts. */
export const BUSY = shared(260);
export const NO_SAMPLES: Load = () => undefined;

/** The verdict on an HPA that has followed `BUSY`. */
export const FOLLOWS_LOAD: Expectation = {
  state: "Healthy",
  reason: "OnTarget",
  replicas: { ready: 4, asked: 4, needed: 4 },
};

/** A scenario's fix: the root cause's own patch, applied with kubectl. */
export const byItsPatch: Step = (stage) => stage.applyPatch();
