import { expect, it } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS } from "../../src/autoscaling/controller.ts";
import { decide, EMPTY_MEMORY, enforceBounds, firstMemory } from "../../src/autoscaling/sync.ts";
import { timeOfReaching } from "../../src/simulation/forecast.ts";
import { anHpa, behavior } from "../diagnosis/fixtures.ts";

const pace = (type, value, periodSeconds) => ({ type, value, periodSeconds });
const stateAt = (asked, memory = EMPTY_MEMORY) => ({ now: 0, settings: DEFAULT_CONTROLLER_SETTINGS, asked, memory });

it.each([
  ["to 4 from 1 without behavior", {}, 1, 9, 4],
  ["to 5 from 1 with it", { behavior: behavior() }, 1, 9, 5],
  ["no further than the maximum", {}, 8, 50, 10],
  ["no lower than the minimum", {}, 8, 0, 2],
  ["nowhere when disabled", { behavior: behavior({ selectPolicy: "Disabled" }) }, 3, 9, 3],
  ["by the smaller policy with Min", { behavior: behavior({ selectPolicy: "Min" }) }, 2, 9, 4],
  ["down by a truncated percentage", { behavior: behavior({}, { policies: [pace("Percent", 25, 15)] }) }, 9, 2, 6],
])("steps %s", (_, hpa, asked, proposal, expected) => {
  expect(decide(anHpa(hpa), stateAt(asked), proposal).replicas).toBe(expected);
});

/** The replicas after each sync, 15 seconds apart, of a controller that has just seen the HPA for the first time. */
function syncs(hpa, start, proposals) {
  let state = stateAt(start, firstMemory(-15_000, start));
  return proposals.map((proposal) => {
    const { replicas, memory } = decide(anHpa({ min: 1, max: 30, ...hpa }), state, proposal);
    state = { ...state, now: state.now + 15_000, asked: replicas, memory };
    return replicas;
  });
}

const window = (stabilizationWindowSeconds) => ({ stabilizationWindowSeconds });

it.each([
  ["replays one spike without behavior", {}, 2, [20, 1, 1, 1, 1], [4, 8, 16, 20, 20]],
  ["does not replay it with behavior", { behavior: behavior() }, 2, [20, 1, 1], [6, 6, 6]],
  [
    "goes down to the highest proposal in the window",
    { behavior: behavior({}, window(40)) },
    9,
    [5, 7, 2, 2, 2],
    [9, 9, 7, 7, 2],
  ],
  ["goes up to the lowest proposal in the window", { behavior: behavior(window(30)) }, 2, [5, 4, 6, 6], [2, 4, 4, 6]],
  [
    "counts a policy from the start of its period",
    { behavior: behavior({ policies: [pace("Pods", 3, 45)] }) },
    2,
    [3, 9, 9, 9, 9],
    [3, 5, 5, 6, 8],
  ],
  [
    "gives back within a period what it removed",
    { behavior: behavior({ policies: [pace("Pods", 1, 60)] }, window(0)) },
    6,
    [2, 9],
    [2, 7],
  ],
  [
    "never goes the wrong way for a policy",
    { behavior: behavior({}, { ...window(0), policies: [pace("Pods", 1, 60)] }) },
    2,
    [6, 1, 1],
    [6, 1, 1],
  ],
])("%s", (_, hpa, start, proposals, expected) => {
  expect(syncs(hpa, start, proposals)).toEqual(expected);
});

it.each([
  [{}, 5, 50, { replicas: 10, limited: "TooManyReplicas" }],
  [{}, 4, 50, { replicas: 8, limited: "ScaleUpLimit" }],
  [{}, 4, 8, { replicas: 8, limited: undefined }],
  [{}, 4, 2, { replicas: 2, limited: undefined }],
  [{ behavior: behavior({}, { policies: [pace("Pods", 2, 60)] }) }, 4, 1, { replicas: 2, limited: "TooFewReplicas" }],
  [{ behavior: behavior({}, { policies: [pace("Pods", 1, 60)] }) }, 4, 1, { replicas: 3, limited: "ScaleDownLimit" }],
])("names the limit as the ScalingLimited condition does (case %#)", (hpa, asked, proposal, expected) => {
  const { replicas, limited } = decide(anHpa(hpa), stateAt(asked), proposal);
  expect({ replicas, limited }).toEqual(expected);
});

it("goes straight to a bound that the count is outside of, and counts that towards the policies", () => {
  const hpa = anHpa({ min: 5, behavior: behavior({ policies: [pace("Pods", 2, 60)] }) });
  const { replicas, memory } = enforceBounds(hpa, stateAt(1));
  expect([replicas, decide(hpa, stateAt(5, memory), 9).replicas]).toEqual([5, 5]);
  expect([enforceBounds(hpa, stateAt(12)).replicas, enforceBounds(hpa, stateAt(7))]).toEqual([10, undefined]);
});

it.each([
  [{ policies: [pace("Pods", 1, 600), pace("Percent", 100, 60)] }, 2, 60],
  [{ selectPolicy: "Min", policies: [pace("Pods", 1, 600), pace("Percent", 100, 60)] }, 2, 3000],
  [{ policies: [pace("Percent", 100, 60)] }, 0, Infinity],
  [{ selectPolicy: "Disabled" }, 2, Infinity],
])("forecasts the way to 8 replicas (case %#)", (scaleUp, asked, seconds) => {
  expect(timeOfReaching(anHpa({ min: 0, behavior: behavior(scaleUp) }), stateAt(asked), 8)).toBe(seconds * 1000);
});
