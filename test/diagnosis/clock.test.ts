// The one clock of an autoscaler: what resets the grace, and what does not.
import { describe, expect, it } from "vitest";
import { toTimestamp } from "../../src/api/hpa-health.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { compareStatus } from "../../src/operator/status-change.ts";
import {
  API_DOWN,
  apiService,
  aPod,
  aSnapshot,
  blind,
  CAPPED,
  condition,
  found,
  headline,
  NOW,
  pods,
  reasonsOf,
  samplesOf,
  SECOND,
  statusOf,
  underKeda,
  UNREADY,
  unschedulable,
  watchEach,
} from "./fixtures.ts";
import { aScaledObject } from "./keda-fixtures.ts";

const at = (seconds) => NOW + seconds * SECOND;
const SOUND = {};
const TIMEOUT = { status: blind("query timed out") };

/** Watches `worldAt` each second, after a first sound moment. The verdict at second n has the index n. */
function run(seconds, worldAt, { restartsAt = [], first = SOUND }: any = {}) {
  const moments = Array.from({ length: seconds + 1 }, (_, second) => ({
    ...worldAt(second),
    now: at(second),
    restart: restartsAt.includes(second),
  }));
  return watchEach([{ ...first, now: at(-1) }, ...moments])
    .slice(1)
    .map(({ status }) => status);
}

/** Each change of the headline, or of what else `of` gives, with its second. */
const story = (statuses, of = headline) =>
  statuses.flatMap((status, second) =>
    second > 0 && of(status) === of(statuses[second - 1]) ? [] : `${second} ${of(status)}`,
  );
const during =
  (fault, ...spans) =>
  (second) =>
    spans.some(([from, to]) => second >= from && second < to) ? fault : SOUND;
const alarms = (statuses) => statuses.flatMap(reasonsOf).filter((reason) => !reason.endsWith(":info"));

describe("a failure that flickers", () => {
  const flicker = (second) => (second % 40 < 25 ? TIMEOUT : SOUND);

  it.each([[[]], [[30, 100, 150, 270, 300]]])(
    "has one grace and stays, with restarts of the operator at %j",
    (restartsAt) => {
      const statuses = run(600, flicker, { restartsAt });
      expect(story(statuses)).toEqual(["0 Pending/MetricFetchFailed", "180 Failing/MetricFetchFailed"]);
      expect(statuses.at(-1)).toMatchObject({ since: toTimestamp(NOW), findings: [{ since: toTimestamp(NOW) }] });
      expect(statuses.at(-1).episodes).toBeUndefined();
    },
  );

  it("is not confirmed while it is away", () => {
    expect(story(run(400, during(TIMEOUT, [0, 170])))).toEqual(["0 Pending/MetricFetchFailed", "340 Healthy/OnTarget"]);
  });

  it("starts anew after a sound spell as long as itself, and of a minute at least", () => {
    expect(alarms(run(900, (second) => (second % 75 < 10 ? TIMEOUT : SOUND)))).toEqual([]);
    expect(alarms(run(900, (second) => (second % 210 < 100 ? TIMEOUT : SOUND)))).toEqual([]);
    expect(story(run(300, during(TIMEOUT, [0, 120], [210, 301]))).at(-1)).toBe("210 Failing/MetricFetchFailed");
  });
});

describe("a confirmed failure", () => {
  it("clears after a minute, and its episode ends when it did", () => {
    const statuses = run(400, during(TIMEOUT, [0, 300]));
    expect(story(statuses).at(-1)).toBe("360 Healthy/OnTarget");
    expect(statuses[359].message).toBe(
      `${statuses[299].message}; it is absent for now, and clears if it does not return`,
    );
    expect(statuses.at(-1).episodes).toMatchObject([{ start: toTimestamp(NOW), end: toTimestamp(at(300)) }]);
  });

  it.each([[[]], [[380]]])(
    "that comes back is the same episode, and then outlasts such gaps; restarts at %j",
    (restartsAt) => {
      const statuses = run(900, during(TIMEOUT, [0, 300], [420, 450], [570, 600]), { restartsAt });
      expect(story(statuses, ({ state }) => state)).toEqual([
        "0 Pending",
        "180 Failing",
        "360 Healthy",
        "420 Failing",
        "780 Healthy",
      ]);
      expect(statuses.at(-1).episodes).toMatchObject([{ start: toTimestamp(NOW), end: toTimestamp(at(600)) }]);
    },
  );

  it("that has no grace clears at once, until it has come back", () => {
    const statuses = run(300, during(API_DOWN, [0, 20], [40, 60], [80, 100]));
    expect(story(statuses, ({ state }) => state)).toEqual(["0 Failing", "20 Healthy", "40 Failing", "200 Healthy"]);
    expect(statuses.at(-1).episodes).toHaveLength(1);
  });

  it("goes at once when the spec is edited, and for a single check", () => {
    const statuses = run(200, (second) => (second < 200 ? TIMEOUT : { hpa: { max: 12 } }));
    expect(statuses.at(-1).findings).toEqual([]);
    expect(statusOf({ now: at(200), previous: { status: statuses[199] } }).findings).toEqual([]);
  });

  it("causes no write while it lasts, nor once it has cleared", () => {
    const statuses = run(1200, during(TIMEOUT, [0, 600]), { restartsAt: [400, 900] });
    const writes = statuses.flatMap((status, second) =>
      compareStatus(statuses[second - 1], status) === "none" ? [] : second,
    );
    expect(writes).toEqual([0, 180, 600, 660]);
  });
});

describe("a change of reason", () => {
  const NO_SAMPLES = { status: blind("no metrics returned from resource metrics API", { since: NOW }) };

  it.each([[[]], [[100, 120, 300]]])("is no recovery; restarts at %j", (restartsAt) => {
    const statuses = run(400, (second) => (second < 100 || second >= 300 ? TIMEOUT : NO_SAMPLES), { restartsAt });
    expect(story(statuses, (status) => reasonsOf(status).join())).toEqual([
      "0 MetricFetchFailed:info",
      "100 PodMetricsMissing:info",
      "180 PodMetricsMissing:critical",
      "300 MetricFetchFailed:critical",
    ]);
  });

  it("leaves a metrics server that has just come back its time to gather samples", () => {
    const back = { apiServices: found([apiService("metrics.k8s.io", condition("True", "Passed", "", at(300)))]) };
    const statuses = run(400, (second) => (second < 300 ? API_DOWN : { ...back, ...(second < 340 && NO_SAMPLES) }));
    expect(story(statuses, ({ state }) => state)).toEqual(["0 Failing", "300 Pending", "340 Healthy"]);
  });

  it.each([
    ["a cap", { asked: 10, levels: [140], status: CAPPED }],
    [
      "a pod that never starts",
      { asked: 10, selected: [...pods(9), aPod("bad", { ...UNREADY, waitingReason: "ErrImagePull" })] },
    ],
  ])("is not what a blip beside %s is", (_, lasting) => {
    const statuses = run(500, (second) => ({ ...lasting, ...during(TIMEOUT, [400, 430])(second) }));
    expect(statuses[399].state).not.toMatch(/Healthy|Pending/);
    expect(alarms(statuses).join()).not.toContain("MetricFetchFailed");
  });
});

describe("pods", () => {
  const renewed = (period, options) => (second) =>
    pods(2, { born: at(second - (second % period)), ...options }, `at-${Math.floor(second / period)}`);

  it("that are replaced before they ever serve buy no time", () => {
    const statuses = run(400, (second) => ({ selected: renewed(100, UNREADY)(second) }));
    expect(story(statuses)).toEqual(["0 Pending/WarmingUp", "180 Failing/NoReadyPods"]);
  });

  it("that keep losing their readiness are one failure", () => {
    const statuses = run(400, (second) => {
      const down = second % 60 < 30;
      return { selected: pods(2, { ...(down && UNREADY), readyChangedAt: at(second - (second % 30)) }) };
    });
    expect(story(statuses)).toEqual(["0 Pending/NoReadyPods", "180 Failing/NoReadyPods"]);
  });

  it("that lose it now and then beside enough others are none", () => {
    const flaky = (second) =>
      aPod("flaky", { ...(second % 40 < 20 && UNREADY), readyChangedAt: at(second - (second % 20)) });
    expect(alarms(run(600, (second) => ({ asked: 10, levels: [50], selected: [...pods(9), flaky(second)] })))).toEqual(
      [],
    );
  });

  it.each([
    ["to start", () => UNREADY],
    ["for a node", (born) => unschedulable("Insufficient cpu", born)],
  ])("that wait %s for two minutes, time after time, are separate warm-ups", (_, waiting) => {
    const statuses = run(900, (second) => {
      const born = at(second - (second % 150));
      return { selected: pods(2, { born, ...(second % 150 < 120 && waiting(born)) }) };
    });
    expect(alarms(statuses)).toEqual([]);
  });

  it("that a tight quota refuses for a moment in each step of a long rollout are none", () => {
    const creationFailure = condition("True", "FailedCreate", "exceeded quota: compute", NOW);
    const refused = { workload: { creationFailure }, selected: [aPod("new"), aPod("old", { terminatingSince: NOW })] };
    const statuses = run(600, (second) => (second % 50 < 30 ? refused : SOUND));
    expect([headline(statuses[510]), alarms(statuses)]).toEqual(["Pending/PodCreationRefused", []]);
  });

  it("that start in the rollout of a fix do not keep the failure alive", () => {
    const statuses = run(900, (second) => {
      const starting = aPod(`new-${Math.floor(second / 50)}`, { ...UNREADY, born: at(second - (second % 50)) });
      if (second < 300) return { selected: pods(2, { ...UNREADY, readyChangedAt: NOW }) };
      return second < 310 ? SOUND : { asked: 3, selected: [...pods(2), starting] };
    });
    expect(story(statuses, ({ state }) => state)).toEqual(["0 Pending", "180 Failing", "360 Healthy"]);
  });

  it("that fail for a moment late in a long rollout get a grace of their own", () => {
    const statuses = run(600, (second) => {
      const waitingReason = second >= 500 && second < 520 ? "ErrImagePull" : undefined;
      const starting = aPod(`new-${Math.floor(second / 50)}`, {
        ...UNREADY,
        born: at(second - (second % 50)),
        waitingReason,
      });
      return { asked: 3, levels: [100], selected: [...pods(2), starting] };
    });
    expect([statuses[510].state, alarms(statuses)]).toEqual(["Pending", []]);
  });
});

describe("under KEDA", () => {
  const keda = (ready, options = {}) => underKeda(aScaledObject([["Ready", ...ready]]), options);
  const READY = ["True", "ScaledObjectReady"];
  const first = keda(READY);

  it("a refused edit is Degraded throughout, although each poll writes Ready", () => {
    const refused = keda([
      "False",
      "ScaledObjectCheckFailed",
      "IdleReplicaCount=3 must be less than MinReplicaCount=1",
    ]);
    const statuses = run(600, (second) => (second % 30 === 29 ? first : refused), { first, restartsAt: [89, 299] });
    expect(story(statuses)).toEqual(["0 Pending/ScalerRefused", "180 Degraded/ScalerRefused"]);
  });

  it("an outage has one grace while keda-operator stops and comes back", () => {
    const external = (words) => ({ status: blind(words, { type: "External" }) });
    const hangs = external("the server was unable to return a response in the time allotted");
    const statuses = run(
      500,
      (second) => {
        if (second >= 60 && second < 100) return keda(READY, hangs);
        if (second >= 100 && second < 240) return keda(READY, { ...hangs, kedaSilent: true });
        if (second >= 240 && second < 250) return first;
        return keda(["False", "TriggerError"], external("rpc error: code = Unknown"));
      },
      { first },
    );
    const isFault = ({ state }) => ["Failing", "Degraded"].includes(state);
    expect(story(statuses, isFault)).toEqual(["0 false", "180 true"]);
    expect([statuses[200].reason, reasonsOf(statuses[500])]).toEqual([
      "MetricsAPIUnavailable",
      ["ScalerFailing:warning"],
    ]);
  });
});

describe("a single check invents no age", () => {
  const check = (options) => diagnose(aSnapshot(options));

  it("for old pods whose samples have just gone", () => {
    const samples = samplesOf(pods(1), () => ({ web: { cpu: "140m" } }));
    const { status, dated } = check({ levels: [140], evidence: { samples } });
    expect([headline(status), status.since, dated]).toEqual(["Pending/PodMetricsMissing", toTimestamp(NOW), false]);
    expect(status.message).toContain("nothing shows when this began");
  });

  it("for a cap, which it reports all the same", () => {
    const { status, dated } = check({ asked: 10, levels: [140], status: CAPPED });
    expect([headline(status), status.since, dated]).toEqual(["Degraded/CappedAtMax", toTimestamp(NOW), false]);
  });

  it("and gives the one that a condition has", () => {
    const { status, dated } = check({ status: blind("query timed out", { since: at(-400) }) });
    expect([headline(status), status.since, dated]).toEqual(["Failing/MetricFetchFailed", toTimestamp(at(-400)), true]);
  });
});
