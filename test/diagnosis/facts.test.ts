import { describe, expect, it } from "vitest";
import { mainContainer } from "../../src/diagnosis/facts/containers.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import {
  anHpa,
  API_DOWN,
  aPod,
  aSnapshot,
  blind,
  CAPPED,
  condition,
  container,
  FAILED,
  FORBIDDEN,
  MINUTE,
  NOW,
  PENDING,
  pods,
  QUEUE,
  rescaled,
  samplesOf,
  SECOND,
  UNREADY,
  utilization,
  valueMetric,
  watch,
} from "./fixtures.ts";

const facts = (options) => factsOf(aSnapshot(options));
const RPS = valueMetric("Pods", "rps", "AverageValue", "10");
const HITS = valueMetric("Object", "hits", "Value", "10");

describe("needed", () => {
  it.each([
    [
      "a Pods metric, over the pods that count",
      { metrics: [RPS], levels: ["20"], asked: 4, selected: [...pods(2), ...pods(2, PENDING, "new")] },
      4,
    ],
    ["a container's metric, over the pods that count", { metrics: [utilization(70, "cpu", "web")], levels: [140] }, 4],
    ["what a scale-down went to, though its pods are gone", { asked: 4, levels: [35], status: rescaled(8, 4) }, 4],
    [
      "by the counted pods where a surge pod is unready",
      { asked: 10, levels: [76], selected: [...pods(10), aPod("new", PENDING)] },
      11,
    ],
    [
      "what was asked, beside an evicted pod",
      { asked: 10, levels: [76], selected: [...pods(10), aPod("gone", { phase: "Failed" })] },
      10,
    ],
    [
      "without a pod that turned Ready after the reading",
      {
        asked: 3,
        levels: [140],
        hpa: { changedAt: NOW - 5 * SECOND },
        selected: [...pods(2), aPod("new", { born: NOW })],
      },
      4,
    ],
    [
      "without such a pod for a Value too",
      {
        asked: 3,
        metrics: [HITS],
        levels: ["20"],
        hpa: { changedAt: NOW - 5 * SECOND },
        selected: [...pods(2), aPod("new", { born: NOW })],
      },
      4,
    ],
    [
      "without a finished pod",
      {
        levels: [140],
        selected: [...pods(2), aPod("done", { ...UNREADY, phase: "Succeeded", readyChangedAt: NOW - MINUTE })],
      },
      4,
    ],
    ["absent while the metrics API is down", API_DOWN, undefined],
    ["absent where no pod can be in the reading", { selected: pods(2, { born: NOW }) }, undefined],
    [
      "absent where no pod can be in a Value's reading",
      { metrics: [HITS], levels: ["10"], selected: pods(2, { born: NOW }) },
      undefined,
    ],
    [
      "absent where the reading is of another kind of target",
      { metrics: [valueMetric("Resource", "cpu", "AverageValue", "1")], status: anHpa().status },
      undefined,
    ],
    ["absent above maxReplicas, where the controller reads no metric", { asked: 12 }, undefined],
    ["absent where samples seem to be missing", { levels: [140], evidence: { samples: FORBIDDEN } }, undefined],
  ])("is %s", (_, options, needed) => {
    expect(facts(options).needed).toBe(needed);
  });

  it("stands while a new pod blurs the reading, and follows the reading once that pod has settled", () => {
    const blurred = (seconds) => ({
      asked: 4,
      levels: [140],
      now: NOW + seconds * SECOND,
      selected: [...pods(2), ...pods(2, { born: NOW }, "new")],
    });
    const needed = (seconds) => factsOf(aSnapshot({ ...blurred(seconds), previous: watch({ levels: [140] }) })).needed;
    expect([needed(30), needed(80)]).toEqual([4, 8]);
  });

  it("stands for a while after a pod is lost, and no longer", () => {
    const lost = (seconds) => ({ asked: 4, levels: [140], selected: pods(3), now: NOW + seconds * SECOND });
    const needed = (seconds) => watch({ asked: 4, levels: [140] }, lost(0), lost(seconds)).status.replicas.needed;
    expect([needed(59), needed(60)]).toEqual([8, 6]);
  });
});

it.each([
  [true, {}],
  [false, { status: CAPPED }],
  [false, { status: { ableToScale: condition("True", "ScaleUpStabilized") } }],
  [false, { asked: 4, status: rescaled(2, 4), selected: pods(2) }],
])("calls the controller damped only where nothing else holds it above target (case %#)", (damped, options) => {
  expect(facts({ levels: [140], ...options }).damped).toBe(damped);
});

it.each([
  ["is only a little above target", { levels: [85] }],
  ["has an unready pod", { selected: [...pods(2), aPod("new", PENDING)] }],
  ["is at its maximum", { status: CAPPED }],
  ["lacks pods", { asked: 6, selected: pods(2) }],
])("infers no missing samples for an HPA that %s", (_, options) => {
  expect(facts({ levels: [140], evidence: { samples: FORBIDDEN }, ...options }).samplesSeemMissing).toBe(false);
});

it("misses no sample of a pod that is newer than the samples, or lacks the metric's container", () => {
  const others = [aPod("new", { born: NOW }), aPod("other", { containers: [container("other")] })];
  const evidence = { samples: samplesOf(pods(2), () => ({ web: { cpu: "70m" } }), NOW - SECOND) };
  const options = { metrics: [utilization(70, "cpu", "web")], evidence };
  expect(facts({ ...options, selected: [...pods(3), ...others] }).metrics[0].unsampled).toEqual([aPod("web-2")]);
});

it("gives the condition's words to the first failing metric alone, and only if they are about it", () => {
  const errors = (metrics, words) =>
    facts({ metrics, status: blind(words, { readings: [FAILED, FAILED] }) }).metrics.map(({ error }) => error?.kind);
  expect(errors([utilization(70), utilization(70, "memory")], "timeout")).toEqual(["other", undefined]);
  expect(errors([QUEUE, utilization(70)], "timeout")).toEqual([undefined, undefined]);
});

it.each([
  [true, { hpa: { min: 1 } }],
  [true, { hpa: { min: 0 }, status: { scalingActive: condition("False", "ScalingDisabled") } }],
  [false, { hpa: { min: 0 } }],
])("knows whether an HPA at zero is switched off (case %#)", (expected, options) => {
  expect(facts({ asked: 0, ...options }).switchedOff).toBe(expected);
});

it("counts a rival at zero that has the same target, or that the controller names", () => {
  const rivals = (sameTarget, options) =>
    facts({ rivals: [{ hpa: anHpa({ name: "old" }), sameTarget, asked: 0 }], ...options }).rivals.length;
  const scalingActive = condition("False", "AmbiguousSelector", "multiple HPAs: [shop/web shop/old]");
  expect([rivals(true), rivals(true, { target: FORBIDDEN }), rivals(false, { status: { scalingActive } })]).toEqual([
    1, 1, 1,
  ]);
});

describe("the pods", () => {
  it.each([
    ["of a namesake of another kind", {}, [aPod("other", { owner: { kind: "StatefulSet", name: "web" } })]],
    [
      "of another Deployment, beside a custom resource's own",
      { group: "example.com", kind: "Widget" },
      [aPod("own", { owner: { kind: "Widget", name: "web" } }), aPod("other")],
    ],
  ])("%s are foreign", (_, workload, selected) => {
    expect(facts({ workload, selected }).pods.foreign.map(({ name }) => name)).toEqual(["other"]);
  });

  it("of a ReplicaSet that is itself the target are its own", () => {
    expect(facts({ workload: { kind: "ReplicaSet", name: "web-v1" } }).pods.foreign).toEqual([]);
  });

  it("that have finished neither exist nor make a rollout", () => {
    const selected = [...pods(2), aPod("done", { phase: "Failed", revision: "v0" })];
    expect(facts({ selected }).pods).toMatchObject({ existing: 2, rolling: false });
  });

  it("are not known without a selector", () => {
    expect(facts({ workload: { selector: "missing" }, selected: [] }).pods.known).toBe(false);
  });
});

it("believes a refusal only while pods are missing", () => {
  const workload = { creationFailure: condition("True", "FailedCreate", "denied") };
  expect([2, 1].map((amount) => facts({ workload, selected: pods(amount) }).refusal?.message)).toEqual([
    undefined,
    "denied",
  ]);
});

describe("throttling", () => {
  const limited = (name, amount) =>
    container(name, { cpu: "100m", memory: "100m" }, { limits: { cpu: amount, memory: amount } });
  const usage = (web, agent) => ({
    containers: [limited("web", "200m"), limited("agent", "20m")],
    levels: [90],
    evidence: { samples: samplesOf(pods(2), () => ({ web: { cpu: web }, agent: { cpu: agent } })) },
  });

  it.each([
    [true, "the main container is at its limit beside an idle sidecar", usage("198m", "1m")],
    [false, "only a small sidecar is at its limit", usage("160m", "20m")],
    [
      true,
      "the target is an AverageValue",
      {
        containers: [limited("web", "100m")],
        metrics: [valueMetric("Resource", "cpu", "AverageValue", "50m")],
        levels: ["100m"],
      },
    ],
    [
      false,
      "the limit is below the target",
      { containers: [limited("web", "100m")], metrics: [utilization(150)], levels: [100] },
    ],
    [
      false,
      "the metric is memory",
      { containers: [limited("web", "100m")], metrics: [utilization(70, "memory")], levels: [100] },
    ],
  ])("is %s where %s", (throttled, _, options) => {
    expect(facts(options).throttled).toBe(throttled);
  });
});

it.each([
  ["the only one beside an injected and an init container", ["istio-proxy", "-setup", "my-proxy"], "my-proxy"],
  ["the workload's namesake", ["shop", "shop-web"], "shop-web"],
  ["the chart's, in a Helm release", ["tunnel", "web"], "web"],
  ["none where nothing tells", ["tunnel", "app"], undefined],
])("takes for the main container %s", (_, names, main) => {
  const containers = names.map((name) => container(name, {}, { role: name.startsWith("-") ? "init" : "regular" }));
  expect(mainContainer({ containers }, "shop-web")?.name).toBe(main);
});
