import { describe, expect, it } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS, featuresOf } from "../../src/autoscaling/controller.ts";
import { usageByPod } from "../../src/autoscaling/pod-groups.ts";
import { combineProposals, proposeFromSamples, proposeFromValue } from "../../src/autoscaling/proposal.ts";
import { toleranceOf } from "../../src/autoscaling/tolerance.ts";
import {
  anHpa,
  behavior,
  container,
  NOW,
  PENDING,
  pods,
  QUEUE,
  SECOND,
  UNREADY,
  utilization,
  valueMetric,
} from "../diagnosis/fixtures.ts";
import fc from "fast-check";

const containers = [container("web", { cpu: "100m", memory: "100m" })];
const ago = (seconds) => NOW - seconds * SECOND;

function contextOf(asked, { minor = 34, hpa = {}, statusReplicas = asked } = {}) {
  const settings = DEFAULT_CONTROLLER_SETTINGS;
  const features = featuresOf(minor);
  return {
    now: NOW,
    settings,
    features,
    tolerance: toleranceOf(anHpa(hpa), settings, features),
    asked,
    statusReplicas,
  };
}

/** Each group is [how many pods, usage in milli-units or none, how the pods differ from long-Ready ones]. */
function propose(asked, groups, { metric = utilization(50), ...options } = {}) {
  const all = groups.flatMap(([amount, usage, pod], index) =>
    pods(amount, { containers, ...pod }, `g${index}`).map((p) => [p, usage]),
  );
  const samples = all
    .filter(([, usage]) => usage !== undefined)
    .map(([pod, usage]) => ({
      pod: pod.name,
      timestamp: NOW,
      windowMs: 15 * SECOND,
      containers: [{ name: pod.spec.containers[0].name, usage: { cpu: BigInt(usage), memory: BigInt(usage) } }],
    }));
  return proposeFromSamples(
    metric,
    all.map(([pod]) => pod),
    samples,
    contextOf(asked, options),
  );
}

const STARTING = { ...UNREADY, born: ago(20) };

describe("vectors observed on the real controller", () => {
  it.each([
    ["the lower edge of tolerance", 10, [[10, 45]], 45, 10],
    ["the upper edge", 10, [[10, 55]], 55, 10],
    ["the upper edge before 1.33", 10, [[10, 55]], 55, 11, { minor: 32 }],
    ["just outside", 10, [[10, 56]], 56, 12],
    ["a rounding artefact", 25, [[25, 14]], 14, 8],
    ["one hot pod", 1, [[1, 201]], 201, 5],
    ["one measured of five", 5, [[1, 201], [4]], 201, 5],
    [
      "unready pods on cpu",
      10,
      [
        [5, 100],
        [5, 300, STARTING],
      ],
      100,
      10,
    ],
    [
      "unready pods on memory",
      10,
      [
        [5, 100],
        [5, 300, STARTING],
      ],
      200,
      40,
      { metric: utilization(50, "memory") },
    ],
    [
      "young pods Ready for two windows",
      10,
      [
        [5, 100],
        [5, 300, { born: ago(40), readyChangedAt: ago(30) }],
      ],
      200,
      40,
    ],
    [
      "young pods Ready for less than one",
      10,
      [
        [5, 100],
        [5, 300, { born: ago(40), readyChangedAt: ago(10) }],
      ],
      100,
      10,
    ],
    [
      "old pods that never were Ready",
      10,
      [
        [5, 100],
        [5, 300, { ...UNREADY, born: ago(400) }],
      ],
      100,
      10,
    ],
    [
      "old pods that lost readiness",
      10,
      [
        [5, 100],
        [5, 300, { ...UNREADY, born: ago(1000), readyChangedAt: ago(20) }],
      ],
      200,
      40,
    ],
    [
      "Pending pods on the way up",
      10,
      [
        [5, 150],
        [5, undefined, PENDING],
      ],
      150,
      15,
    ],
    [
      "Pending pods on the way down",
      10,
      [
        [5, 40],
        [5, undefined, PENDING],
      ],
      40,
      4,
    ],
    ["missing pods on the way down", 10, [[8, 10], [2]], 10, 6],
    ["pods that were never created", 10, [[4, 60]], 60, 5],
    ["a surge pod", 4, [[5, 70]], 70, 7],
  ])("%s", (_, asked, groups, level, replicas, options = {}) => {
    expect(propose(asked, groups, options)).toMatchObject({ first: { level }, replicas });
  });

  it("adopts a surge pod on an External average", () => {
    expect(proposeFromValue(QUEUE, 50_000n, pods(5), contextOf(4, { statusReplicas: 5 })).replicas).toBe(5);
  });

  it("asks for nothing on an External value with no Ready pod", () => {
    expect(
      proposeFromValue(valueMetric("External", "queue", "Value", "10"), 500_000n, pods(6, UNREADY), contextOf(6))
        .replicas,
    ).toBe(0);
  });
});

it("takes each direction's tolerance from the HPA", () => {
  const hpa = { behavior: behavior({ tolerance: 0.01 }, { tolerance: 0.5 }) };
  expect([propose(10, [[10, 52]], { hpa }).replicas, propose(10, [[10, 30]], { hpa }).replicas]).toEqual([11, 10]);
});

it("stays exact where memory in milli-bytes passes 2^53", () => {
  const huge = { containers: [container("web", { memory: "100000000000000001m" })] };
  expect(propose(1, [[1, 70_000_000_000_000_000n, huge]], { metric: utilization(50, "memory") }).first.level).toBe(69);
});

const OTHER = { containers: [container("other", { cpu: "100m" })] };
const ON_WEB = utilization(50, "cpu", "web");

it.each([
  ["no-samples", [[2]]],
  ["no-usable-samples", [[2, 50, STARTING]]],
  [
    "missing-request",
    [
      [2, 50],
      [1, undefined, { phase: "Failed", containers: [container("web")] }],
    ],
  ],
  ["zero-request", [[2, 50, { containers: [container("web", { cpu: "0" })] }]]],
  [
    "container-not-found",
    [
      [1, 50],
      [1, 50, OTHER],
    ],
    { metric: ON_WEB, minor: 32 },
  ],
  [
    undefined,
    [
      [1, 50],
      [1, 50, OTHER],
    ],
    { metric: ON_WEB, minor: 34 },
  ],
  [
    "container-not-found",
    [
      [1, 50],
      [1, 50, OTHER],
    ],
    { metric: ON_WEB, minor: 35 },
  ],
])("fails with %s (case %#)", (failure, groups, options = {}) => {
  expect(propose(2, groups, options).failure).toBe(failure);
});

it("lets a failed metric block a scale-down but not a scale-up", () => {
  expect([[3, 7], [undefined, 5], [undefined, 4], [undefined]].map((each) => combineProposals(each, 5))).toEqual([
    7,
    5,
    undefined,
    undefined,
  ]);
});

describe("properties", () => {
  const usage = fc.integer({ min: 0, max: 400 });
  const amount = fc.integer({ min: 1, max: 20 });
  const holds = (...args) => fc.assert(fc.property(...args), { seed: 3, numRuns: 300 });

  it("more usage never asks for fewer replicas", () => {
    holds(amount, usage, usage, (n, a, b) => {
      expect(propose(n, [[n, Math.max(a, b)]]).replicas).toBeGreaterThanOrEqual(
        propose(n, [[n, Math.min(a, b)]]).replicas,
      );
    });
  });

  it("missing pods never turn a change round", () => {
    holds(amount, amount, usage, (measured, missing, level) => {
      const asked = measured + missing;
      expect(
        Math.sign(propose(asked, [[measured, level], [missing]]).replicas - asked) * Math.sign(level - 50),
      ).not.toBe(-1);
    });
  });

  it("terminating and failed pods that have requests change nothing", () => {
    holds(amount, usage, usage, (n, level, other) => {
      const departing = [
        [2, other, { terminatingSince: NOW }],
        [1, other, { phase: "Failed" }],
      ];
      expect(propose(n, [[n, level], ...departing]).replicas).toBe(propose(n, [[n, level]]).replicas);
    });
  });
});

it("takes a pod without a Ready condition or a start time for unready", () => {
  for (const pod of [{ ready: undefined }, { startedAt: undefined }]) {
    expect(
      propose(4, [
        [2, 50],
        [2, 300, pod],
      ]).first.level,
    ).toBe(50);
  }
});

it("takes a sample in which a container lacks the resource for none", () => {
  const sample = {
    pod: "web",
    containers: [
      { name: "web", usage: { cpu: 5n } },
      { name: "agent", usage: {} },
    ],
  };
  expect(usageByPod([sample], utilization(50)).size).toBe(0);
});

it("averages an AverageValue target over the pods, with no requests", () => {
  const metric = valueMetric("Resource", "cpu", "AverageValue", "40m");
  expect(propose(2, [[2, 100, { containers: [container("web")] }]], { metric }).replicas).toBe(5);
});

it("never moves against the ratio where invented samples change the number of pods", () => {
  expect(propose(2, [[7, 30], [1]]).replicas).toBe(2);
  expect(propose(10, [[3, 100], [1]]).replicas).toBe(10);
});

it("fails on a pod whose pod-level requests lack the resource, and on no sound pod before 1.33", () => {
  const pod = { containers: [container("web")], spec: { podRequests: { memory: 1n } } };
  expect(propose(1, [[1, 50, pod]]).failure).toBe("missing-request");
  expect(propose(1, [[1, 50]], { metric: ON_WEB, minor: 32 }).failure).toBeUndefined();
});

it.each([
  ["wakes from zero without pods", 25_000n, 0, 0, 3],
  ["stays within tolerance", 10_900n, 4, 4, 4],
  ["fails without pods", 25_000n, 0, 4, undefined],
])("on a Value target, %s", (_, milli, ready, asked, replicas) => {
  const metric = valueMetric("External", "queue", "Value", "10");
  expect(proposeFromValue(metric, milli, pods(ready), contextOf(asked))?.replicas).toBe(replicas);
});

it("scales down where every metric works", () => {
  expect(combineProposals([2, 3], 5)).toBe(3);
});
