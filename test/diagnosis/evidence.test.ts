// Which evidence a verdict asks for, and when. Each read costs a request, and each one left out can cost a verdict.
import { describe, expect, it } from "vitest";
import {
  API_DOWN,
  apiService,
  aPod,
  blind,
  CAPPED,
  condition,
  container,
  FAILED,
  fetched,
  FORBIDDEN,
  found,
  MINUTE,
  NOW,
  pods,
  QUEUE,
  rescaled,
  samplesOf,
  SECOND,
  UNREADY,
  utilization,
  watch,
  WEB,
} from "./fixtures.ts";

const samplesAt = (at, selected = pods(2), cpu = "70m") => ({
  samples: samplesOf(selected, () => ({ web: { cpu } }), at),
});
const awaited = (...moments) =>
  watch(...moments).missingEvidence.flatMap(({ kind, essential }) => (essential ? kind : []));
const LIMITED = { scalingLimited: condition("True", "ScaleUpLimit") };
const WITH_AGENT = [WEB, container("agent", { cpu: "10m" })];

describe("the verdict waits for samples", () => {
  it.each([
    ["the load needs more than was asked for", { levels: [140], status: LIMITED }],
    ["the controller is damped", { asked: 10, levels: [90], selected: [...pods(5), ...pods(5, UNREADY, "new")] }],
    ["nothing explains why it does not scale down", { asked: 8, levels: [5] }],
    ["it has just scaled up", { asked: 4, levels: [140], status: rescaled(2, 4), selected: pods(2) }],
  ])("where %s", (_, options) => {
    expect(awaited(options)).toEqual(["samples"]);
  });

  it.each([
    ["the HPA is pinned", { levels: [140], hpa: { max: 2 }, status: CAPPED }],
    ["a window holds it", { asked: 8, levels: [5], status: { ableToScale: condition("True", "ScaleDownStabilized") } }],
    ["a policy holds it", { asked: 8, levels: [5], status: { scalingLimited: condition("True", "ScaleDownLimit") } }],
    ["the metric is External", { metrics: [QUEUE], levels: ["90"], hpa: { min: 1, max: 2 }, status: CAPPED }],
    ["an External metric has scaled it up", { asked: 4, metrics: [QUEUE], levels: ["20"], status: rescaled(2, 4) }],
    ["the metrics API is down", { ...API_DOWN, levels: [140], status: LIMITED }],
  ])("but not where %s", (_, options) => {
    expect(awaited(options)).toEqual([]);
  });

  it("that are newer than the HPA's status while it is damped, unless that status is from the future", () => {
    const changedAt = (at) => awaited({ levels: [140], hpa: { changedAt: at }, evidence: samplesAt(NOW - 5 * SECOND) });
    expect([NOW - 9 * SECOND, NOW, NOW + MINUTE].map(changedAt)).toEqual([[], ["samples"], []]);
  });

  it("every sync while a pod has none or is newer than they are, and else every minute", () => {
    const at = NOW - 20 * SECOND;
    const behind = { levels: [140], status: LIMITED };
    expect(awaited({ ...behind, evidence: samplesAt(at) })).toEqual([]);
    expect(awaited({ evidence: samplesAt(at, pods(1)) })).toEqual(["samples"]);
    const selected = [aPod("web-0"), aPod("new", { born: NOW - 18 * SECOND })];
    expect(awaited({ ...behind, levels: [280], selected, evidence: samplesAt(at, pods(1)) })).toEqual(["samples"]);
  });

  it("before it clears PodMetricsMissing after a restart", () => {
    const { status } = watch({ evidence: samplesAt(NOW, pods(1)) });
    expect(awaited({ previous: { status } })).toEqual(["samples"]);
  });
});

it.each([
  ["is pinned", { hpa: { max: 2 }, containers: WITH_AGENT }],
  ["scales on memory", { metrics: [utilization(70, "memory")] }],
  ["is blind", { status: blind("timeout"), containers: WITH_AGENT }],
  ["has lost its metrics API", { ...API_DOWN, containers: WITH_AGENT }],
  [
    "scales one pod on one container",
    { asked: 1, hpa: { min: 1 }, containers: WITH_AGENT, metrics: [utilization(70, "cpu", "web")] },
  ],
  [
    "is short of pods that its Deployment would tell of",
    { asked: 2, metrics: [QUEUE], levels: ["10"], selected: pods(1) },
  ],
  [
    "has every pod of a StatefulSet",
    {
      metrics: [QUEUE],
      levels: ["10"],
      workload: { kind: "StatefulSet" },
      selected: pods(2, { owner: { kind: "StatefulSet", name: "web" } }),
    },
  ],
  [
    "lacks a request in pods that are not Ready",
    {
      containers: [container("web")],
      selected: pods(2, { ...UNREADY, containers: [container("web")] }),
      status: blind("missing request for cpu"),
    },
  ],
  [
    "has an injected container that needs no request",
    { metrics: [QUEUE], levels: ["10"], selected: pods(2, { containers: WITH_AGENT }) },
  ],
])("reads nothing for an HPA that %s", (_, options) => {
  expect(watch(options).missingEvidence).toEqual([]);
});

it("looks for a hot pod every minute during a rollout, and once the reading has risen", () => {
  const evidence = samplesAt(NOW - 2 * MINUTE, pods(2), "30m");
  const reads = (options) => watch({ evidence, levels: [30], ...options }).missingEvidence.length;
  expect(reads({ hpa: { changedAt: NOW } })).toBe(0);
  expect(reads({ levels: [70] })).toBe(0);
  expect(reads({ levels: [70], hpa: { changedAt: NOW } })).toBe(1);
  expect(reads({ selected: [aPod("web-0"), aPod("web-1", { revision: "v2" })] })).toBe(1);
});

describe("the HPA's Events", () => {
  const metrics = [utilization(70), utilization(70, "memory")];
  const second = { metrics: [utilization(70), QUEUE], levels: [70, undefined] };

  it("are read only for a failure that the condition does not describe", () => {
    expect(awaited({ status: blind("timeout") })).toEqual([]);
    expect(awaited({ metrics, status: blind("timeout", { readings: [FAILED, FAILED] }) })).toEqual(["hpaEvents"]);
    expect(awaited({ ...second, apiServices: found([apiService("metrics.k8s.io")]) })).toEqual([]);
  });

  it("are read every sync while one is awaited, but not where they are refused", () => {
    const readAt = NOW - 20 * SECOND;
    expect(awaited({ ...second, evidence: { hpaEvents: fetched([], readAt) } })).toEqual(["hpaEvents"]);
    expect(awaited({ ...second, evidence: { hpaEvents: { ...FORBIDDEN, readAt } } })).toEqual([]);
  });

  it("are waited for five minutes beyond the grace, where they can be read", () => {
    const stateAfter = (minutes, hpaEvents) =>
      watch({ ...second, evidence: { hpaEvents } }, { ...second, evidence: { hpaEvents }, now: NOW + minutes * MINUTE })
        .status.state;
    expect([stateAfter(7, fetched([])), stateAfter(8, fetched([])), stateAfter(3, FORBIDDEN)]).toEqual([
      "Pending",
      "Degraded",
      "Degraded",
    ]);
  });
});

it("waits for a read once, and not again after it has failed", () => {
  const failed = { samples: { ...FORBIDDEN, readAt: NOW - MINUTE } };
  expect(watch({ levels: [140], evidence: failed }).missingEvidence).toEqual([{ kind: "samples", essential: false }]);
});
