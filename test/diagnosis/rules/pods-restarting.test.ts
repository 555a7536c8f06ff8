import { describe, expect, it } from "vitest";
import {
  aPod,
  aWarning,
  container,
  fetched,
  fixOf,
  FORBIDDEN,
  headline,
  LONG_AGO,
  MINUTE,
  NOW,
  pods,
  reasonsOf,
  SECOND,
  statusOf,
  watch,
  watchEach,
  WEB,
} from "../fixtures.ts";
import { COMPLETED, crashingPod, crashState, ERROR, fieldsOf, OOM } from "../kubelet-fixtures.ts";

const GRACE = 3 * MINUTE;
const every5s = (from, to) => Array.from({ length: (to - from) / 5000 + 1 }, (_, step) => from + step * 5000);
const looping = (now, loop) => ({
  now,
  selected: ["a", "b"].map((name) => crashingPod(name, now, { born: NOW, runMs: 20 * SECOND, ...loop })),
});
const LATER = NOW + 30 * MINUTE;
const withEvents = (options, ...events) => ({ ...options, evidence: { podEvents: fetched(events, options.now) } });

describe.each([20, 100, 300])("a container that is killed %is after each start", (seconds) => {
  const runMs = seconds * SECOND;
  const due = NOW + 2 * runMs + GRACE + MINUTE;
  const times = every5s(NOW, NOW + 45 * MINUTE);

  it("is reported within the grace and a minute of its second kill, as one unbroken finding", () => {
    const verdicts = watchEach(times.map((now) => looping(now, { runMs }))).filter((_, step) => times[step] >= due);
    const seen = verdicts.map(({ status, signals }) =>
      [headline(status), status.since, status.episodes, signals.capacityShort].join(),
    );
    expect([...new Set(seen)]).toEqual([expect.stringMatching(/^Failing\/PodsRestarting,[^,]+,,true$/)]);
  });

  it("is reported by a single check at any moment after that, once the loop is as old as the grace", () => {
    const checks = times.filter((now) => now >= Math.max(due, NOW + 3 * runMs + MINUTE));
    const headlines = checks.map((now) => headline(statusOf(looping(now, { runMs }))));
    expect(new Set(headlines)).toEqual(new Set(["Failing/PodsRestarting"]));
  });
});

describe("a single check dates kills that get no back-off", () => {
  const loop = { born: NOW, runMs: 100 * SECOND, exit: COMPLETED, backsOff: false };
  const liveness = { ...aWarning("a", "Unhealthy", "Liveness probe failed"), firstAt: NOW + 90 * SECOND };
  const verdicts = (createdAt, ...events) => {
    const seen = every5s(NOW + 380 * SECOND, LATER).map((now) => {
      const selected = [crashingPod("a", now, loop, { createdAt })];
      const probes = events.map((event) => ({ ...event, lastAt: now - MINUTE }));
      const status = statusOf(withEvents({ now, asked: 1, hpa: { min: 1 }, selected }, ...probes));
      return `${status.state} ${status.since}`;
    });
    return [...new Set(seen)];
  };

  it("by the age of a pod that has done nothing else", () => {
    expect(verdicts(NOW)).toEqual(["Failing 2030-01-01T12:03:20Z"]);
  });

  it("by the probe's Event, for an old pod", () => {
    expect(verdicts(NOW - 600 * MINUTE, liveness)).toEqual(["Failing 2030-01-01T12:03:20Z"]);
  });

  it("and not by an old pod's count of restarts alone", () => {
    expect(verdicts(NOW - 600 * MINUTE).filter((verdict) => !verdict.startsWith("Pending"))).toEqual([]);
  });
});

describe("is quiet about", () => {
  it.each([
    ["one restart", { times: 1, runMs: 100 * SECOND }],
    ["two exits at the start", { times: 2, runMs: 2 * SECOND }],
    ["two kills after which the container lasts", { times: 2, runMs: 100 * SECOND }],
    ["a wait of two minutes for a database", { times: 4, runMs: 10 * SECOND }],
    ["a restart every quarter of an hour", { runMs: 15 * MINUTE }],
  ])("%s", (_, loop) => {
    const moments = every5s(NOW, NOW + 40 * MINUTE).map((now) => looping(now, loop));
    const statuses = [...watchEach(moments).map(({ status }) => status), ...moments.map(statusOf)];
    expect(statuses.flatMap(reasonsOf).filter((reason) => !reason.endsWith(":info"))).toEqual([]);
    expect(statuses.at(-1).findings).toEqual([]);
  });

  it("an old loop", () => {
    expect(statusOf(looping(NOW, { born: LONG_AGO, times: 8 })).findings).toEqual([]);
  });

  it("a long rollout in which each new pod exits twice before it starts", () => {
    const moments = every5s(NOW, NOW + 20 * MINUTE).map((now) => {
      const born = now - ((now - NOW) % (40 * SECOND));
      return {
        now,
        asked: 3,
        selected: [...pods(2), crashingPod(`new-${born}`, now, { born, runMs: 5000, times: 2 })],
      };
    });
    expect(watchEach(moments).filter(({ status }) => status.findings.some((f) => f.severity !== "info"))).toEqual([]);
  });
});

describe("names the cause:", () => {
  const probe = (kind, lastAt, firstAt = NOW) => ({
    ...aWarning("a", "Unhealthy", `${kind} probe failed: statuscode: 404`),
    firstAt,
    lastAt,
  });
  const said = (exit, ...events) => {
    const status = statusOf(withEvents(looping(LATER, { exit }), ...events));
    return `${status.message.replace("2 of 2 pods keep restarting: ", "")} / ${fixOf(status)}`;
  };

  it("memory, and not the probe that fails as the container dies", () => {
    expect(said(OOM, probe("Readiness", LATER), probe("Liveness", LATER))).toMatch(
      /^container "web" last exited with code 137 \(OOMKilled\) \/ Raise the container's memory limit/,
    );
  });

  it("a liveness probe, although the container exits with 0 and the last Event is old", () => {
    expect(said(COMPLETED, probe("Liveness", LATER - 15 * MINUTE), probe("Readiness", LATER))).toMatch(
      /^container "web" is killed by its liveness probe .*404.* \/ Correct the liveness probe/,
    );
  });

  it("the exit code, where the program ends by itself", () => {
    expect(said(ERROR, probe("Liveness", LATER))).toMatch(/^container "web" last exited with code 1 .*logs --previous/);
    expect(said(COMPLETED, probe("Liveness", NOW))).toMatch(/^container "web" last exited with code 0/);
  });

  it.each([
    ["startup probe", 20],
    ["code 0", 600],
  ])("%s, with a startup probe that allows %is", (words, budget) => {
    const spec = { startupBudgetMs: budget * SECOND };
    const selected = [crashingPod("a", LATER, { born: NOW, runMs: 20 * SECOND, exit: COMPLETED }, { spec })];
    const status = statusOf(withEvents({ now: LATER, asked: 1, hpa: { min: 1 }, selected }, probe("Startup", LATER)));
    expect(status.message).toContain(words);
  });

  it("the same after the Event has expired and the operator has restarted", () => {
    const { status } = watch(withEvents(looping(LATER, { exit: COMPLETED }), probe("Liveness", LATER)));
    const later = watch({ ...withEvents(looping(LATER + 70 * MINUTE, { exit: COMPLETED })), previous: { status } });
    expect([later.status.message, status.message]).toEqual([status.message, expect.stringContaining("liveness")]);
  });

  it.each([
    ["native-sidecar", "Always", /^Failing\/PodsRestarting.*: sidecar container "web"/],
    ["init", undefined, /^Failing\/NoReadyPods.*: init container "web" last exited with code 1/],
  ])("a container in the role %s", (role, restartPolicy, expected) => {
    const now = NOW + 10 * MINUTE;
    const { containerStatuses, ...rest } = crashState(now, { born: NOW, runMs: SECOND, exit: ERROR });
    const spec = { initContainers: [{ name: "web", restartPolicy }] };
    const fields = fieldsOf("a", { ...rest, initContainerStatuses: containerStatuses }, spec);
    const containers = [{ ...WEB, role }, container("app", { cpu: "100m" })];
    const status = statusOf({ now, selected: pods(2, { born: NOW, containers, ...fields }) });
    expect(`${headline(status)} ${status.message}`).toMatch(expected);
  });
});

it.each([
  ["warning", 30],
  ["critical", 70],
])("is %s beside a sound pod at %i percent, whether or not the other is Ready", (severity, level) => {
  const loop = { born: NOW, runMs: 100 * SECOND };
  const moments = every5s(NOW + 8 * MINUTE, LATER).map((now) => {
    const bad = crashingPod("bad", now, loop);
    const isInReading = bad.ready === "True" && now > bad.readyChangedAt + 15 * SECOND;
    return { now, selected: [aPod("good"), bad], levels: [isInReading ? level : 2 * level] };
  });
  const roots = watchEach(moments).map(({ status }) => reasonsOf(status)[0]);
  expect(new Set(roots)).toEqual(new Set([`PodsRestarting:${severity}`]));
});

it("names the release whose pods alone fail", () => {
  const bad = crashingPod("bad", LATER, { born: NOW, runMs: SECOND }, { revision: "v2" });
  expect(statusOf({ now: LATER, selected: [...pods(2), bad] })).toMatchObject({
    state: "Degraded",
    message: expect.stringMatching(/^1 of 3 pods keeps restarting.*only pods of ReplicaSet "web-v2" fail$/),
  });
});

it("is the one cause where a StatefulSet waits for such a pod before it creates the rest", () => {
  const owner = { kind: "StatefulSet", name: "web" };
  const selected = [aPod("web-0", { owner }), crashingPod("web-1", LATER, { born: NOW, runMs: SECOND }, { owner })];
  const status = statusOf({
    now: LATER,
    asked: 5,
    levels: [140],
    workload: { kind: "StatefulSet", orderedReady: true },
    selected,
  });
  expect(reasonsOf(status)).toEqual(["PodsRestarting:critical"]);
  expect(status.message).toContain('pod "web-1" holds up the rest');
});

describe("when the pods are deleted", () => {
  const after = (loop) =>
    watchEach(
      every5s(NOW, LATER + 10 * MINUTE).map((now) =>
        looping(now, { runMs: 100 * SECOND, ...(now >= LATER && { born: LATER, ...loop }) }),
      ),
    ).slice((LATER - NOW) / 5000);

  it("stays if the new ones are killed too", () => {
    expect(new Set(after({}).map(({ status }) => headline(status)))).toEqual(new Set(["Failing/PodsRestarting"]));
  });

  it("clears after a sound spell if they last", () => {
    const verdicts = after({ times: 0 });
    expect(verdicts.findIndex(({ status }) => status.state === "Healthy")).toBe(GRACE / 5000);
    expect(verdicts.at(-1).status.episodes).toMatchObject([{ reason: "PodsRestarting", end: "2030-01-01T12:30:00Z" }]);
  });
});

describe("evictions", () => {
  const WORDS = 'Usage of EmptyDir volume "v" exceeds the limit "1Mi".';
  const minutesAgo = (...minutes) => minutes.map((ago) => NOW - ago * MINUTE);
  const event = (aboutName, at) => ({ aboutName, reason: "Evicted", message: WORDS, firstAt: at, lastAt: at });
  const finished = (times, phase, eviction?) =>
    times.map((at, index) =>
      aPod(`web-v1-${index}`, {
        born: at - MINUTE,
        phase,
        ready: "False",
        readyChangedAt: at,
        ended: { at, eviction },
      }),
    );
  const check = (gone, evictions, rest = {}) =>
    statusOf({
      asked: 1,
      hpa: { min: 1 },
      levels: [5],
      selected: [...gone, aPod("web-v1-new", { born: NOW - 30 * SECOND })],
      evidence: { evictions },
      ...rest,
    });
  const EACH_MINUTE = minutesAgo(5.5, 4.5, 3.5, 2.5, 1.5, 0.5);
  const eventsOn = (name, times) => fetched(times.map((at, index) => event(name(index), at)));
  const ownEvents = (times) => eventsOn((index) => `web-v1-${index}`, times);

  it.each([
    ["the pods' status", finished(EACH_MINUTE, "Failed", WORDS), FORBIDDEN],
    ["Events, for pods that exit with 0", finished(EACH_MINUTE, "Succeeded"), ownEvents(EACH_MINUTE)],
    ["Events, for pods that are gone", [], ownEvents(EACH_MINUTE)],
  ])("each minute are known by %s", (_, gone, evictions) => {
    expect(check(gone, evictions)).toMatchObject({
      state: "Failing",
      reason: "PodsRestarting",
      since: "2030-01-01T11:55:30Z",
      message: `the pods keep being evicted; the kubelet says: ${WORDS}`,
    });
  });

  it("are looked for in a StatefulSet with a new pod, and not in a Deployment's scale-up", () => {
    const asks = (kind) => {
      const selected = pods(2, { born: NOW, owner: { kind, name: "web" } });
      return watch({ workload: { kind }, selected }).missingEvidence.some((request) => request.kind === "evictions");
    };
    expect([asks("StatefulSet"), asks("Deployment")]).toEqual([true, false]);
  });

  it.each([
    ["two, told by both status and Event", finished(minutesAgo(6, 1), "Failed", WORDS), ownEvents(minutesAgo(6, 1))],
    ["many at one time", [], ownEvents(minutesAgo(4.2, 4.1, 4, 4))],
    ["a series that has ended", [], ownEvents(minutesAgo(9, 8, 7, 6))],
    ["rare ones", [], ownEvents(minutesAgo(40, 25, 12, 1))],
    ["those of another workload", [], eventsOn((index) => `web-v1-admin-${index}`, EACH_MINUTE)],
    ["pods that nodes left when they shut down", finished(EACH_MINUTE, "Succeeded"), fetched([])],
  ])("are no finding: %s", (_, gone, evictions) => {
    expect(reasonsOf(check(gone, evictions)).join()).not.toContain("PodsRestarting");
  });
});

describe("a container that runs out of memory slowly", () => {
  const after = (minutes, loop) => statusOf({ ...looping(NOW + minutes * MINUTE, loop), levels: [10] });

  it("is no finding after one kill, and is not called idle until the flap window has passed", () => {
    const once = { runMs: 300 * MINUTE, times: 1 };
    expect(after(310, once)).toMatchObject({ state: "Healthy", reason: "OnTarget", findings: [] });
    expect(after(310, once).message).toContain('"web" was OOMKilled recently');
    expect(after(331, once)).toMatchObject({ reason: "IdleAtMin", message: "idle at minReplicas" });
  });

  it("is no finding where its kills are hours apart", () => {
    expect(after(610, { runMs: 300 * MINUTE }).findings).toEqual([]);
  });
});
