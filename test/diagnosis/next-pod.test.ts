import { describe, expect, it } from "vitest";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { measuredPodSpec, nextPodSpec } from "../../src/diagnosis/facts/next-pod.ts";
import { admittedOf } from "../../src/tuning/model/input.ts";
import { subjectOf } from "../../src/tuning/model/subject.ts";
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

  it("keeps the request that a VPA gives it, and not one that the VPA leaves alone", () => {
    const under = (...rewritten) => {
      const vpa = { kind: "VerticalPodAutoscaler", name: "web", rewrites: new Map([["*", rewritten]]) };
      return requests({ containers: [web("1")] }, {}, [vpa]).next;
    };
    expect([under("cpu")[0], under("memory")[0]]).toEqual([100, 1000]);
  });

  it("is the one that tune holds against a quota", () => {
    const snapshot = aSnapshot({ workload: { template: aWorkload({ containers: [web("1")] }).template } });
    const { pod, nextPod: next, existing } = subjectOf(snapshot, diagnose(snapshot), {});
    const hard = resources({ cpu: "5" });
    const quotas = [{ name: "compute", hard, used: resources({ cpu: "200m" }), scopes: [] }];
    expect(admittedOf({ pod, charged: { quotas, spec: pod, next, existing } }, {})).toBe(5);
  });

  it("does not inherit a resize that is infeasible", () => {
    const resize = { state: "Infeasible", message: "", inForce: { containers: [web("100m"), proxy] } };
    const resized = { containers: [web("100m"), container("proxy", { cpu: "500" })], resize };
    expect(requests({}, resized).next).toEqual([100, 50]);
  });
});
