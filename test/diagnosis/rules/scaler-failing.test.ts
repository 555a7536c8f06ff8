import { describe, expect, it } from "vitest";
import {
  aWarning,
  blind,
  CAPPED,
  condition,
  FAILED,
  fetched,
  FORBIDDEN,
  headline,
  LONG_AGO,
  MINUTE,
  NOW,
  reasonsOf,
  statusOf,
  storedHistory,
  underKeda,
  valueMetric,
  watch,
} from "../fixtures.ts";
import { aScaledObject, warned, ZERO } from "../keda-fixtures.ts";

const TRIGGER_ERROR = aScaledObject([["Ready", "False", "TriggerError", "Triggers are not working correctly"]]);
const IN_FALLBACK = [["Fallback", "True", "FallbackExists"]];
const FALLBACK = aScaledObject(IN_FALLBACK);
const FALLBACK_SPEC = { failureThreshold: 3, replicas: 2 };
/** The conditions have no times, so a single check needs the Event to know that the grace is over. */
const FAILING_LONG = warned(["KEDAScalerFailed", "connection refused"]);
const OPAQUE = "rpc error: code = Unknown desc = error when getting metric values metric:queue encountered error";

it("is critical at zero, where nothing can wake the target", () => {
  expect(headline(statusOf(underKeda(TRIGGER_ERROR, { ...ZERO, ...FAILING_LONG })))).toBe("Failing/ScalerFailing");
  expect(headline(statusOf(underKeda(TRIGGER_ERROR, ZERO)))).toBe("Pending/ScalerFailing");
  expect(headline(watch(underKeda({}, ZERO), underKeda(TRIGGER_ERROR, ZERO)).status)).toBe("Pending/ScalerFailing");
});

it("is the one cause of the metric's failure above zero", () => {
  const status = statusOf(
    underKeda(TRIGGER_ERROR, { status: blind("rpc error: code = Unknown", { type: "External" }) }),
  );
  expect(reasonsOf(status)).toEqual(["ScalerFailing:warning"]);
  expect(status.findings[0].evidence.join()).toContain("rpc error");
});

it("stays one finding while the Ready condition changes its reason", () => {
  const degraded =
    "Not ready because HPA is not healthy: FailedGetExternalMetric and SO is not healthy: TriggerError - x";
  const moments = [
    ["False", "TriggerError"],
    ["False", "ScalingDegraded", degraded],
    ["True", "ScaledObjectReady"],
  ].map((ready, step) =>
    underKeda(aScaledObject([["Ready", ...ready]]), {
      status: blind(OPAQUE, { type: "External" }),
      now: NOW + step * MINUTE,
    }),
  );
  const statuses = moments.map((_, step) => watch(...moments.slice(0, step + 1)).status);
  expect(statuses.map(reasonsOf)).toEqual(moments.map(() => ["ScalerFailing:warning"]));
  expect(new Set(statuses.map(({ since }) => since)).size).toBe(1);
});

it("quotes the source's error, and not that of an earlier fault", () => {
  const events = warned(
    ["KEDAScalerFailed", "connection refused"],
    ["KEDAScalerFailed", "no such queue", LONG_AGO, LONG_AGO],
  );
  expect(statusOf(underKeda(TRIGGER_ERROR, { ...ZERO, ...events })).message).toBe(
    `trigger "rabbitmq" of ScaledObject "web" fails, so KEDA cannot wake the target from zero; KEDA's Event KEDAScalerFailed: connection refused`,
  );
});

it("keeps its text while the source's error only changes its request id", () => {
  const failing = (id) =>
    underKeda(TRIGGER_ERROR, { ...ZERO, ...warned(["KEDAScalerFailed", `denied, request ${id}`]) });
  expect(watch(failing("a1"), failing("b2")).status.message).toMatch(/denied, request a1$/);
});

describe("of several triggers", () => {
  const spec = { triggers: [{ type: "kafka" }, { type: "redis", name: "jobs" }] };
  const partial = aScaledObject([["Ready", "Unknown", "PartialTriggerError"]], { spec });
  const metrics = ["s0-kafka-orders", "s1-redis-jobs"].map((name) =>
    valueMetric("External", name, "AverageValue", "10"),
  );

  it.each([
    ["the one whose metric fails", underKeda(partial, { metrics, levels: ["10"] }), 'trigger "jobs" (redis) of'],
    [
      "the one that status.health blames",
      underKeda(
        aScaledObject(IN_FALLBACK, {
          spec: { ...spec, fallback: FALLBACK_SPEC },
          health: { "s0-kafka-orders": { status: "Failing" }, "s1-redis-jobs": { status: "Happy" } },
        }),
        {},
      ),
      'trigger "kafka" fails',
    ],
    ["none where nothing shows which", underKeda(partial, ZERO), "a trigger of"],
  ])("names %s", (_, options, words) => {
    expect(statusOf(options).message).toContain(words);
  });
});

describe("a source that its scaler cannot connect to", () => {
  const READY = [
    ["Ready", "True", "ScaledObjectReady"],
    ["Fallback", "False", "NoFallbackFound"],
  ];
  const REFUSED = "connection to redis failed: dial tcp 192.0.2.7:6379: connect: connection refused";
  const KEDA_SAYS = "rpc error: code = Unknown desc = error when getting metric values";
  const SETUP = `${KEDA_SAYS} error getting scalers ${REFUSED}`;
  const health = { "s0-rabbitmq": { numberOfFailures: 1, status: "Failing" } };
  const failedOnce = aScaledObject(READY, { spec: { fallback: FALLBACK_SPEC }, health });

  it.each([
    ["with KEDA's Event", warned(["KEDAScalerFailed", REFUSED])],
    ["where Events cannot be read", { evidence: { ownerEvents: { ...FORBIDDEN, readAt: NOW } } }],
  ])("is critical at zero by status.health, %s, although the fallback never starts", (_, evidence) => {
    const later = (now) => underKeda(failedOnce, { ...ZERO, ...evidence, now });
    const { status } = watch(later(NOW), later(NOW + 3 * MINUTE));
    expect(headline(status)).toBe("Failing/ScalerFailing");
    expect(status.findings[0].evidence.join()).toContain("spec.fallback is not in force");
  });

  it.each([
    ["no Event confirms status.health", failedOnce, "Unknown/InputUnreadable"],
    [
      "status.health is left over from a fallback that was removed",
      aScaledObject(READY, { health }),
      "Healthy/IdleAtZero",
    ],
  ])("is no finding where %s", (_, scaledObject, expected) => {
    const status = statusOf(underKeda(scaledObject, { ...ZERO, ...warned() }));
    expect([headline(status), status.findings]).toEqual([expected, []]);
  });

  it("is over once a poll succeeds, although its Event stays", () => {
    const happy = aScaledObject(READY, {
      spec: { fallback: FALLBACK_SPEC },
      health: { "s0-rabbitmq": { status: "Happy" } },
    });
    expect(headline(statusOf(underKeda(happy, { ...ZERO, ...warned(["KEDAScalerFailed", REFUSED]) })))).toBe(
      "Healthy/IdleAtZero",
    );
  });

  it("is the one cause above zero, although the ScaledObject stays Ready", () => {
    const status = statusOf(underKeda(aScaledObject(READY), { status: blind(SETUP, { type: "External" }) }));
    expect(reasonsOf(status)).toEqual(["ScalerFailing:warning"]);
  });

  const blames = (metric, secondsAgo) =>
    aWarning("hpa", "FailedGetExternalMetric", `${KEDA_SAYS} metric:${metric} encountered error`, secondsAgo);
  it.each([
    ["the one that has a source", ["cron", "mysql"], [], {}, 'trigger "t1" (mysql) of'],
    ["the one that the error mentions", ["kafka", "redis"], [], {}, 'trigger "t1" (redis) of'],
    ["the one that failed first", ["redis", "redis"], [blames("s1-redis", 600)], {}, 'trigger "t1" (redis) of'],
    [
      "the one in status.health",
      ["redis", "redis"],
      [],
      { "s0-redis": { status: "Failing" } },
      'trigger "t0" (redis) of',
    ],
    ["none for the Event of an earlier outage", ["redis", "redis"], [blames("s1-redis", 1800)], {}, "a trigger of"],
    ["none of two that the error may mean", ["redis", "redis-streams"], [], {}, "a trigger of"],
  ])("fails every metric, and of their triggers it names %s", (_, types, events, blamed, words) => {
    const triggers = types.map((type, at) => ({ type, name: `t${at}` }));
    const scaledObject = aScaledObject(READY, { spec: { triggers, fallback: FALLBACK_SPEC }, health: blamed });
    const status = statusOf(
      underKeda(scaledObject, {
        metrics: types.map((type, at) => valueMetric("External", `s${at}-${type}`, "AverageValue", "10")),
        status: blind(SETUP, { type: "External", readings: [FAILED, FAILED], since: NOW - 10 * MINUTE }),
        evidence: { hpaEvents: fetched(events) },
      }),
    );
    expect(reasonsOf(status)).toEqual(["ScalerFailing:warning"]);
    expect(status.message).toMatch(new RegExp(`^${words.replace(/[()]/g, "\\$&")}`));
  });
});

it("says fallback, and draws nothing from the reading that KEDA makes up", () => {
  const status = statusOf(underKeda(FALLBACK, { asked: 10, levels: ["30"], status: CAPPED, ...FAILING_LONG }));
  expect([reasonsOf(status), status.replicas.needed]).toEqual([["ScalerFailing:warning"], undefined]);
  expect(status.message).toContain("is in fallback");
});

it("never says to stop KEDA from writing the count, during a fallback or after it", () => {
  const fight = storedHistory(
    4,
    [600, 400, 200].flatMap((ago) => [
      [ago, 6, "Other", "keda"],
      [ago - 15, 4],
    ]),
  );
  expect(reasonsOf(statusOf(underKeda(FALLBACK, { ...fight, ...FAILING_LONG })))).toEqual(["ScalerFailing:warning"]);
  expect(reasonsOf(statusOf(underKeda({}, fight)))).toEqual([]);
});

it.each([
  ["works", { ready: condition("True", "ScaledObjectReady"), fallback: condition("False", "NoFallbackFound") }],
  ["is not Ready for a reason of the HPA's", { ready: condition("False", "HPAMetricsUnavailable") }],
])("is idle as intended where the ScaledObject %s", (_, scaledObject) => {
  expect(statusOf(underKeda(scaledObject, ZERO))).toMatchObject({ reason: "IdleAtZero", findings: [] });
});

it("says what it cannot tell where the ScaledObject is unreadable", () => {
  const status = statusOf({ ...underKeda({}, ZERO), owners: { scaledObject: FORBIDDEN } });
  expect(status).toMatchObject({
    reason: "IdleAtZero",
    message: expect.stringContaining("cannot read the ScaledObject"),
  });
});
