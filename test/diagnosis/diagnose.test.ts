import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import {
  anHpa,
  aPod,
  aSnapshot,
  aWorkload,
  behavior,
  blind,
  CAPPED,
  condition,
  container,
  FAILED,
  fetched,
  FORBIDDEN,
  found,
  headline,
  MANIFEST,
  MINUTE,
  NEVER_SYNCED,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  samplesOf,
  statusOf,
  UNREADY,
  unschedulable,
  utilization,
  valueMetric,
  watch,
  WEB,
} from "./fixtures.ts";

const BARE = { containers: [container("web")] };
const ZERO = { asked: 0, status: { readings: [], scalingActive: condition("False", "ScalingDisabled") } };

describe("with no fault", () => {
  it.each([
    ["Healthy/OnTarget", {}],
    ["Healthy/IdleAtMin", { levels: [2] }],
    ["Healthy/IdleAtMin", { asked: 1, hpa: { min: 1 }, levels: [2] }],
    ["Healthy/Stabilizing", { asked: 8, levels: [5] }],
    ["Healthy/AtMax", { asked: 10 }],
    ["Healthy/Pinned", { hpa: { max: 2 }, levels: [300], status: CAPPED }],
    ["Healthy/Pinned", { hpa: { max: 2 }, ...BARE }],
    ["Inactive/ScaledToZero", ZERO],
    ["Inactive/ScaledToZero", { ...ZERO, apiServices: found([]), pods: FORBIDDEN }],
    ["Healthy/IdleAtZero", { ...ZERO, hpa: { owner: { kind: "ScaledObject", name: "web" } } }],
    ["Healthy/IdleAtZero", { asked: 0, hpa: { min: 0 }, metrics: [QUEUE], levels: ["-9223372036854775808m"] }],
    ["Healthy/NoFaultInManifest", MANIFEST],
    ["Unknown/InputUnreadable", { pods: FORBIDDEN }],
    ["Pending/WarmingUp", { metrics: [utilization(70, "memory")], status: anHpa().status, hpa: { changedAt: NOW } }],
  ])("says %s (case %#)", (expected, options) => {
    expect(headline(statusOf(options))).toBe(expected);
  });

  it("says whether zero replicas are intended", () => {
    expect(statusOf(ZERO).message).toContain("will not wake it");
    const primary = aWorkload({ name: "web-primary", owner: { kind: "Canary", name: "web" } });
    expect(statusOf({ ...ZERO, neighbours: [primary] }).message).toContain("as intended: Flagger");
  });

  it("asks for nothing and sets no timer where one pod cannot hide among others", () => {
    expect(watch({ asked: 1, hpa: { min: 1 } })).toMatchObject({ missingEvidence: [], recheckAt: undefined });
  });

  it("reads the samples of several pods at first sight and every ten minutes, without waiting for them", () => {
    expect(watch({}).missingEvidence).toEqual([{ kind: "samples", essential: false }]);
    const evidence = { samples: samplesOf(pods(2), () => ({ web: { cpu: "70m" } })) };
    expect(watch({ evidence })).toMatchObject({ missingEvidence: [], recheckAt: NOW + 10 * MINUTE });
  });

  it("awaits only samples while nothing else is timed and they are routine", () => {
    const evidence = { samples: samplesOf(pods(2), () => ({ web: { cpu: "70m" } })) };
    expect(watch({ evidence }).awaitsOnlySamples).toBe(true);
    expect(watch({}).awaitsOnlySamples).toBe(false);
    const inGrace = watch({ evidence }, { evidence, status: blind("query timed out") });
    expect(inGrace).toMatchObject({ recheckAt: NOW + 3 * MINUTE, awaitsOnlySamples: false });
  });

  it("gives the same status as time passes and after a restart", () => {
    const { status } = watch({ ...BARE });
    expect(watch({ ...BARE }, { ...BARE, now: NOW + 60 * MINUTE }).status).toEqual(status);
    expect(watch({ ...BARE, now: NOW + 60 * MINUTE, previous: { status } }).status).toEqual(status);
  });
});

describe("needed", () => {
  it.each([
    ["the largest metric", { metrics: [utilization(70), utilization(70, "memory")], levels: [140, 210] }, 6],
    ["what was asked, within tolerance", { asked: 10, levels: [76] }, 10],
    ["an External average, not rounded up twice", { asked: 3, metrics: [QUEUE], levels: ["33334m"] }, 10],
    [
      "an Object value times the Ready pods",
      { metrics: [valueMetric("Object", "hits", "Value", "10")], levels: ["25"] },
      5,
    ],
    ["absent while any metric fails", { metrics: [utilization(70), QUEUE], levels: [140, undefined] }, undefined],
    ["absent while the status is behind", { asked: 6, status: { currentReplicas: 2 } }, undefined],
  ])("is %s", (_, options, needed) => {
    expect(statusOf(options).replicas.needed).toBe(needed);
  });
});

describe("grace", () => {
  const failing = (minutes) => ({ status: blind("query timed out"), now: NOW + minutes * MINUTE });

  it("runs from when the finding began, not from the HPA's age or an older condition", () => {
    expect(watch({}, failing(0), failing(2.9))).toMatchObject({
      status: { state: "Pending" },
      signals: { metricsUnknown: false },
      recheckAt: NOW + 3 * MINUTE,
    });
    expect(watch({}, failing(0), failing(3))).toMatchObject({
      status: { state: "Failing", since: "2030-01-01T12:00:00Z" },
      signals: { metricsUnknown: true },
    });
  });

  it("starts again after a sound spell", () => {
    expect(watch({}, failing(0), { now: NOW + MINUTE }, failing(2), failing(4)).status.state).toBe("Pending");
  });

  it("carries on through a restart", () => {
    const { status } = watch({}, failing(0));
    expect(watch({ ...failing(2), previous: { status } }).status.state).toBe("Pending");
    expect(watch({ ...failing(3), previous: { status } }).status.state).toBe("Failing");
  });
});

describe("the ignore annotations", () => {
  const ignoring = (hpa) => watch({ ...BARE, hpa: { ignoreReasons: "Flapping, MissingRequest", ...hpa } });

  it("lower a finding to info, and say so", () => {
    const verdict = ignoring({});
    expect(reasonsOf(verdict.status)).toEqual(["MissingRequest:info"]);
    expect(verdict).toMatchObject({
      signals: { metricsUnknown: false },
      status: { state: "Healthy", message: expect.stringContaining("ignoring MissingRequest") },
    });
  });

  it.each([
    [
      "ScaleUpBlocked: needs about 6 replicas and has 2: behavior disables scale-up",
      {
        levels: [200],
        status: { scalingLimited: condition("True", "ScaleUpLimit") },
        hpa: { ignoreReasons: "ScaleUpBlocked", behavior: behavior({ selectPolicy: "Disabled" }) },
      },
    ],
    [
      "NoReadyPods: 1 of 2 pods Ready (CrashLoopBackOff)",
      {
        selected: [aPod("good"), aPod("bad", { ...UNREADY, waitingReason: "CrashLoopBackOff" })],
        hpa: { ignoreReasons: "NoReadyPods" },
      },
    ],
  ])("say nothing but what is ignored: %s", (fault, options) => {
    expect(statusOf(options)).toMatchObject({ state: "Healthy", message: `ignoring ${fault}` });
  });

  it.each(["MisingRequest", "missingrequest"])("point out the misspelt name %s", (ignoreReasons) => {
    const { status } = ignoring({ ignoreReasons });
    expect(status.state).toBe("Failing");
    for (const text of [status.message, status.findings[0].fix]) expect(text).toContain("did you mean MissingRequest?");
  });

  it("point out a name that is not a reason, also on a healthy HPA", () => {
    expect(statusOf({ hpa: { ignoreReasons: "Everything" } }).message).toMatch(/"Everything" in .* is not a reason/);
  });

  it("set no signal", () => {
    const capped = (hpa) => watch({ asked: 10, levels: [140], status: CAPPED, hpa }).signals.capped;
    expect([capped({}), capped({ ignoreReasons: "CappedAtMax" })]).toEqual([true, false]);
  });

  it("end at the given time", () => {
    expect(ignoring({ ignoreUntil: "2030-01-01T14:00:00+01:00" })).toMatchObject({
      status: { state: "Healthy" },
      recheckAt: NOW + 60 * MINUTE,
    });
    expect(ignoring({ ignoreUntil: "2030-01-01T11:00:00Z" }).status.state).toBe("Failing");
  });

  it("ignore nothing where the time is malformed, and name the mistake", () => {
    const { status } = ignoring({ ignoreUntil: "01/02/2040" });
    expect(status.state).toBe("Failing");
    expect(status.findings[0].evidence.join()).toContain("not an RFC 3339 time");
  });
});

it("gives one verdict whatever the order of the pods", () => {
  const podOptions = fc.constantFrom(
    {},
    UNREADY,
    BARE,
    unschedulable("Insufficient cpu"),
    unschedulable("Too many pods"),
    { ...UNREADY, waitingReason: "ImagePullBackOff", revision: "v2", born: NOW - 10 * MINUTE },
    { containers: [WEB, container("istio-proxy")] },
    { containers: [WEB, container("agent", { cpu: "1" })] },
    { containers: [container("web", { cpu: "10m" })] },
    { owner: { kind: "Job", name: "migrate" }, phase: "Succeeded" },
    { terminatingSince: NOW },
  );
  const world = fc.record({
    asked: fc.integer({ min: 0, max: 10 }),
    levels: fc.tuple(fc.integer({ min: 0, max: 400 })),
    status: fc.constantFrom(
      {},
      CAPPED,
      NEVER_SYNCED,
      blind("no metrics returned from resource metrics API"),
      blind("timeout"),
    ),
    selected: fc
      .array(podOptions, { maxLength: 8 })
      .map((all) => all.map((options, index) => aPod(`pod-${index}`, options))),
  });
  fc.assert(
    fc.property(world, (options) => {
      const { status } = diagnose(aSnapshot({ ...options, selected: options.selected.toReversed() }));
      expect(status).toEqual(statusOf(options));
      expect(JSON.stringify(status)).not.toMatch(/undefined|NaN|Infinity|null/);
    }),
    { seed: 7, numRuns: 1000 },
  );
});

it("does not count a failed metric as one that still works", () => {
  const metrics = [utilization(70, "memory"), utilization(70)];
  const status = blind("No recommendation", { readings: [FAILED, FAILED] });
  const hpaEvents = fetched([]);
  expect(
    statusOf({ containers: [container("web", { memory: "1" })], metrics, status, evidence: { hpaEvents } }).findings[0],
  ).toMatchObject({ reason: "MissingRequest", severity: "critical" });
});

it("reports an unknown error beside a cause that would blind the metric too", () => {
  expect(reasonsOf(statusOf({ ...BARE, status: blind("timeout") }))).toEqual([
    "MissingRequest:critical",
    "MetricFetchFailed:critical",
  ]);
  expect(reasonsOf(statusOf({ apiServices: found([]), status: blind("timeout") }))).toEqual([
    "MetricsAPIMissing:critical",
  ]);
});

it("still reports a pinned HPA's pods, and is not Pending for what cannot matter to it", () => {
  expect(headline(statusOf({ hpa: { max: 2 }, selected: pods(2, UNREADY) }))).toBe("Failing/NoReadyPods");
  expect(headline(statusOf({ hpa: { max: 2 }, status: blind("timeout", { since: NOW }) }))).toBe("Healthy/Pinned");
});

it.each([{ name: "api-primary", owner: { kind: "Canary", name: "api" } }, { name: "web-primary" }])(
  "does not take %o for Flagger's copy",
  (neighbour) => {
    expect(statusOf({ ...ZERO, neighbours: [aWorkload(neighbour)] }).message).toContain("will not wake it");
  },
);

it("has no grace for a manifest, which time does not heal", () => {
  expect(headline(statusOf({ ...MANIFEST, target: { state: "absent" }, hpa: { createdAt: NOW } }))).toBe(
    "Failing/TargetNotFound",
  );
});

it("notes the annotation only on the finding that it names", () => {
  expect(statusOf({ ...BARE, hpa: { ignoreReasons: "Flapping" } }).findings[0].evidence.join()).not.toContain("ignore");
});
