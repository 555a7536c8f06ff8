import { describe, expect, it } from "vitest";
import {
  aPod,
  container,
  fixOf,
  FORBIDDEN,
  headline,
  MINUTE,
  NOW,
  pods,
  QUEUE,
  reasonsOf,
  resources,
  samplesOf,
  SECOND,
  statusOf,
  underKeda,
  utilization,
  valueMetric,
  watch,
  watchEach,
  WEB,
} from "../fixtures.ts";
import { aScaledObject } from "../keda-fixtures.ts";

const limited = (name, request, limit) =>
  container(name, { cpu: request, memory: "100Mi" }, { limits: { cpu: limit } });
const APP = limited("web", "100m", "200m");
const ON_MEMORY = { metrics: [utilization(70, "memory")], levels: [30] };
const THROTTLED = "Degraded/ThrottledNotScaling";

/** `usage` is the cpu of each container, or a function of the pod's index that gives it. */
function using(
  usage,
  { containers = [APP], asked = 2, selected = pods(asked, { containers }), now = NOW, ...rest } = {},
) {
  const usageOf = (pod) => {
    const own = typeof usage === "function" ? usage(selected.indexOf(pod)) : usage;
    return Object.fromEntries(Object.entries(own).map(([name, cpu]) => [name, { cpu, memory: "30Mi" }]));
  };
  return {
    ...ON_MEMORY,
    containers,
    asked,
    selected,
    now,
    evidence: { samples: samplesOf(selected, usageOf, now) },
    ...rest,
  };
}
const FULL = { web: "193m" };
const at = (seconds, usage, options) => using(usage, { ...options, now: NOW + seconds * SECOND });
const DILUTED = { containers: [APP, container("agent", { cpu: "900m" })], metrics: [utilization(70)], levels: [19] };

describe("pods at their cpu limit", () => {
  it.each([
    ["memory alone", {}],
    ["memory that is on target", { metrics: [utilization(30, "memory")] }],
    ["a Pods metric on target", { metrics: [valueMetric("Pods", "sessions", "AverageValue", "10")], levels: ["10"] }],
    ["an External metric far below target", { metrics: [QUEUE], levels: ["1"] }],
    ["a rate on target", { metrics: [valueMetric("External", "http_rps", "AverageValue", "10")], levels: ["10"] }],
    [
      "a declared rate",
      { metrics: [QUEUE], levels: ["10"], hpa: { adviceAnnotations: { "hpahealth.dev/rate": "queue" } } },
    ],
  ])("are reported under %s", (_, options) => {
    expect(headline(statusOf(using(FULL, options)))).toBe(THROTTLED);
  });

  it("are reported under a sidecar's cpu, with the container to scale on", () => {
    const options = { ...DILUTED, metrics: [utilization(70, "cpu", "agent")], levels: [0] };
    const status = statusOf(using({ ...FULL, agent: "5m" }, options));
    expect(status.message).toMatch(/"web" runs at its cpu limit of 200m.*"cpu" of container "agent"/);
    expect(fixOf(status)).toMatch(/^Add a ContainerResource metric on the cpu of "web"/);
  });

  it("come before the sidecar that dilutes their average", () => {
    const status = statusOf(using({ ...FULL, agent: "5m" }, DILUTED));
    expect(reasonsOf(status)).toEqual(["ThrottledNotScaling:warning", "SidecarSkew:warning"]);
  });

  it("are reported where ThresholdUnreachable sees only the limit of the whole pod", () => {
    const options = { ...DILUTED, containers: [APP, limited("agent", "900m", "900m")], metrics: [utilization(120)] };
    expect(headline(statusOf(using({ ...FULL, agent: "5m" }, options)))).toBe(THROTTLED);
  });

  it("are reported at a limit of the whole pod", () => {
    const selected = pods(2, { spec: { podLimits: resources({ cpu: "200m" }) } });
    expect(statusOf(using(FULL, { selected })).message).toContain("most pods run at their cpu limit of 200m");
  });

  it("are reported where it is that of a proxy, which their traffic passes through", () => {
    const containers = [APP, limited("istio-proxy", "50m", "50m")];
    const status = statusOf(using({ web: "60m", "istio-proxy": "49m" }, { containers }));
    expect(headline(status)).toBe(THROTTLED);
    expect(fixOf(status)).toMatch(/^Raise or remove the cpu limit of "istio-proxy"/);
  });

  it("are told that a metric is not enough at maxReplicas", () => {
    const options = { hpa: { min: 1, max: 2 }, metrics: [utilization(30, "memory")] };
    expect(fixOf(statusOf(using(FULL, options)))).toContain("raise maxReplicas");
  });

  it("are left to ThresholdUnreachable where the cpu target is the cause", () => {
    const status = statusOf(using(FULL, { metrics: [utilization(190)], levels: [193] }));
    expect(reasonsOf(status)).toEqual(["ThresholdUnreachable:warning"]);
  });

  it("stay one finding through a busy node's low readings and a restart, and clear when they cope", () => {
    const moments = [
      at(0, FULL),
      at(90, { web: "170m" }),
      at(180, FULL),
      { ...at(200, { web: "170m" }), restart: true },
      at(210, { web: "90m" }),
      at(280, { web: "90m" }),
    ];
    expect(
      watchEach(moments)
        .map(({ status }) => status.state)
        .join(),
    ).toBe("Pending,Pending,Degraded,Degraded,Degraded,Healthy");
  });
});

describe("look-alikes", () => {
  const NEW = pods(2, { containers: [APP], born: NOW - 30 * SECOND });
  const RABBIT = { ...QUEUE, name: "s0-rabbitmq-orders" };
  const onRabbit = (metadata) =>
    underKeda(aScaledObject([], { spec: { triggers: [{ type: "rabbitmq", metadata }] } }), {
      metrics: [RABBIT],
      levels: ["1"],
    });

  it.each([
    ["pods that are busy under their limit", using({ web: "180m" })],
    ["pods without a limit", using({ web: "900m" }, { containers: [WEB] })],
    ["a start-up burn", using(FULL, { selected: NEW })],
    ["one hot pod of two", using((index) => (index === 0 ? FULL : { web: "40m" }))],
    ["a throttled sidecar", using({ web: "20m", agent: "50m" }, { containers: [APP, limited("agent", "50m", "50m")] })],
    ["a pinned HPA", using(FULL, { hpa: { max: 2 } })],
    ["a metric that asks for more", using(FULL, { metrics: [QUEUE], levels: ["30"] })],
    [
      "a status that trails the samples",
      using(FULL, { metrics: [utilization(70)], levels: [70], hpa: { changedAt: NOW } }),
    ],
    ["workers on a KEDA queue", using(FULL, onRabbit({}))],
    [
      "declared workers",
      using(FULL, {
        metrics: [QUEUE],
        levels: ["1"],
        hpa: { adviceAnnotations: { "hpahealth.dev/service-time": "2m" } },
      }),
    ],
  ])("stays quiet about %s", (_, options) => {
    expect(reasonsOf(statusOf(options))).toEqual([]);
  });

  it("does not call workers at their limit idle", () => {
    expect(headline(statusOf(using(FULL, onRabbit({}))))).toBe("Healthy/OnTarget");
  });

  it("does not take a queue's rate of messages for its backlog", () => {
    expect(headline(statusOf(using(FULL, onRabbit({ mode: "MessageRate" }))))).toBe(THROTTLED);
  });

  it("only notes pods whose metric is on target and may be a backlog", () => {
    const status = statusOf(using(FULL, { metrics: [QUEUE], levels: ["10"] }));
    expect([status.state, ...reasonsOf(status)]).toEqual(["Healthy", "ThrottledNotScaling:info"]);
  });

  it.each([
    ["traffic", "Unknown/InputUnreadable"],
    ["flagged", "Unknown/InputUnreadable"],
    ["orders_queue_length", "Healthy/OnTarget"],
    ["kafka_consumergroup_lag", "Healthy/OnTarget"],
  ])("calls such pods Healthy only where the name says backlog: %s is %s", (name, expected) => {
    const metrics = [valueMetric("External", name, "AverageValue", "10")];
    expect(headline(statusOf(using(FULL, { metrics, levels: ["10"] })))).toBe(expected);
  });

  it("gives no warning for bursts that are shorter than the grace", () => {
    const calm = { web: "60m" };
    const verdicts = watchEach([at(0, FULL), at(170, FULL), at(175, calm), at(190, FULL), at(360, FULL)]);
    expect(verdicts.map(({ status }) => status.state)).not.toContain("Degraded");
  });

  it("does not count a new pod among those that are throttled", () => {
    const selected = [aPod("old", { containers: [APP] }), ...NEW];
    expect(reasonsOf(statusOf(using(FULL, { asked: 3, selected, hpa: { min: 3 } })))).toEqual([]);
  });
});

describe("the samples", () => {
  it("are not claimed to be sound where they cannot be read", () => {
    const status = statusOf({ ...using(FULL), evidence: { samples: FORBIDDEN } });
    expect(status.state).toBe("Healthy");
    expect(status.message).toContain("cannot tell whether they run at their cpu limit");
  });

  it("are read without holding up the verdict, and more often as the pods near their limit", () => {
    expect(watch({ ...using(FULL), evidence: {} }).missingEvidence).toEqual([{ kind: "samples", essential: false }]);
    expect(watch(using({ web: "20m" }))).toMatchObject({ recheckAt: NOW + 9 * MINUTE });
    expect(watch(using({ web: "100m" })).recheckAt).toBe(NOW + 3 * MINUTE);
  });

  it("are read where a sidecar's request is so large that the reading is 0% whatever the pods use", () => {
    const options = { containers: [APP, container("istio-proxy", { cpu: "64" })], levels: [0], hpa: { min: 2 } };
    expect(watch({ ...options, asked: 2 }).missingEvidence).toMatchObject([{ kind: "samples" }]);
  });

  it("are read only once a minute under a fault that explains it", () => {
    const explained = (seconds) => at(seconds, FULL, { metrics: [utilization(190)], levels: [193] });
    expect(watch(explained(0), explained(180), explained(200)).recheckAt).toBe(NOW + 260 * SECOND);
  });

  it("turn essential once a routine read is overdue", () => {
    const after = (minutes) => watch({ ...using({ web: "100m" }), now: NOW + minutes * MINUTE });
    expect(after(3)).toMatchObject({ missingEvidence: [{ essential: false }], recheckAt: NOW + 6 * MINUTE });
    expect(after(6).missingEvidence).toEqual([{ kind: "samples", essential: true }]);
  });

  it("must be fresh before they confirm the finding", () => {
    const stale = { ...using(FULL), now: NOW + 3 * MINUTE };
    expect(watch(using(FULL), stale).missingEvidence).toEqual([{ kind: "samples", essential: true }]);
  });

  it.each([
    ["without a cpu limit", { ...ON_MEMORY, containers: [WEB] }],
    ["whose cpu metric would ask for more at the limit", { containers: [APP], asked: 1, hpa: { min: 1 } }],
  ])("are not read for pods %s", (_, options) => {
    expect(watch(options).missingEvidence).toEqual([]);
  });
});
