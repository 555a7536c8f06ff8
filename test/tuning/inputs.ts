// Inputs from manifests and generated loads, for tests of the pure code.
import { TUNABLE_FIELDS } from "../../src/autoscaling/annotations.ts";
import { DEFAULT_CONTROLLER_SETTINGS } from "../../src/autoscaling/controller.ts";
import { asPodSpec } from "../../src/autoscaling/requests.ts";
import { projectHpa } from "../../src/cluster/project/hpa.ts";
import { projectTemplate } from "../../src/cluster/project/pod-spec.ts";
import { withProfile } from "../../src/tuning/profile/learn.ts";
import { replay } from "../../src/simulation/replay.ts";
import { scoreOf } from "../../src/simulation/score.ts";
import { replayOf, withCandidate } from "../../src/tuning/model/input.ts";
import { DAY } from "./loads.ts";

/** Every metric but memory gets the load, which is in cores or messages a second. */
export function inputOf([workload, autoscaler]: any[], load: (elapsedMs: number) => number, options: any = {}) {
  const { days = 4.5, syncMs = 30_000, history, ...rest } = options;
  const hpa = projectHpa(autoscaler);
  const pod = asPodSpec(projectTemplate(workload.spec.template).spec);
  const milli = new Float64Array(Math.round((days * DAY) / syncMs)).map((_, sync) => 1000 * load(sync * syncMs));
  const loads = hpa.metrics.map(({ name }) => (name === "memory" ? milli.map(() => NaN) : milli));
  return withProfile({
    hpa,
    pod,
    main: pod.containers[0]!.name,
    history: { start: 0, loads, ...history },
    initial: workload.spec.replicas,
    settings: { ...DEFAULT_CONTROLLER_SETTINGS, syncPeriodMs: syncMs },
    startupMs: 60_000,
    sampleWindowMs: 15_000,
    ceilings: [],
    ...rest,
  });
}

export function hoursOverloaded(input, candidate) {
  const setup = withCandidate(input, replayOf(input), candidate);
  return scoreOf(setup, replay(setup)).hoursAboveCeiling;
}

const ANY = { least: 0, most: Infinity };

export const FREE = { fields: TUNABLE_FIELDS, leastMin: 1, requests: { cpu: ANY, memory: ANY }, notes: [] };
