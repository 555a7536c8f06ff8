import { type ClusterOptions, startCluster } from "../harness/cluster.ts";
import { ADVICE } from "./advice.ts";
import { AGREEMENT } from "./agreement.ts";
import { CAPACITY } from "./capacity.ts";
import { COPING } from "./coping.ts";
import { CORE } from "./core.ts";
import { CRDS } from "./custom-resources.ts";
import { KEDA } from "./keda.ts";
import { METRICS } from "./metrics.ts";
import { OWNERS } from "./owners.ts";
import { QUOTING } from "./quoting.ts";
import { REQUESTS } from "./requests.ts";
import { SELECTORS } from "./selectors.ts";
import { TARGETS } from "./targets.ts";

export { CORE };

/** Every scenario that one check can judge and that leaves its neighbours alone, the slow ones first. */
export const SCENARIOS = [
  ...CORE,
  ...ADVICE,
  ...COPING,
  ...OWNERS,
  ...KEDA,
  ...AGREEMENT,
  ...QUOTING,
  ...CAPACITY,
  ...METRICS,
  ...SELECTORS,
  ...TARGETS,
  ...REQUESTS,
];

/** A cluster with the custom kinds and the short scale-down window that the scenarios count on. */
export const startScenarioCluster = (options: ClusterOptions = {}) =>
  startCluster({ crds: CRDS, ...options, periods: { downscaleStabilization: 8, ...options.periods } });
