import { describe, expect, it } from "vitest";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { measuredPodSpec, nextPodSpec } from "../../src/diagnosis/facts/next-pod.ts";
import { aSnapshot, aWorkload, container, found, pods, resources } from "./fixtures.ts";

const web = (cpu) => container("web", { cpu });
const proxy = container("proxy", { cpu: "50m" });

function requests(target, podOptions = {}, companions = []) {
  const live = pods(2, { containers: [web("100m"), proxy], ...podOptions });
  const facts = factsOf({ ...aSnapshot(), target: found(aWorkload(target)), pods: found(live), companions });
  const cpuOf = (spec) => spec.containers.map((one) => Number(one.requests.cpu));
  return { measured: cpuOf(measuredPodSpec(facts)), next: cpuOf(nextPodSpec(facts)) };
}

describe("the next pod", () => {
  it("is the template with what admission adds, while the measured one is as it runs", () => {
    expect(requests({ containers: [web("1")] })).toEqual({ measured: [100, 50], next: [1000, 50] });
  });

  it.each([{ paused: true }, { kind: "StatefulSet", belowPartition: true }])(
    "is like the live ones with %j",
    (state) => {
      const owner = state.kind && { owner: { group: "apps", kind: state.kind, name: "web" } };
      expect(requests({ containers: [web("1")], ...state }, owner).next).toEqual([100, 50]);
    },
  );

  it("gets the defaults of a LimitRange that is newer than the pods", () => {
    const defaults = [{ requests: resources({ cpu: "300m" }), limits: {} }];
    const range = { kind: "LimitRange", name: "defaults", bounds: [], defaults };
    expect(requests({ containers: [web("100m"), container("added")] }, {}, [range]).next).toEqual([100, 50, 300]);
  });

  it("does not inherit a resize that is infeasible", () => {
    const resize = { state: "Infeasible", message: "", inForce: { containers: [web("100m"), proxy] } };
    const resized = { containers: [web("100m"), container("proxy", { cpu: "500" })], resize };
    expect(requests({}, resized).next).toEqual([100, 50]);
  });
});
