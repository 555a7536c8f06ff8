import { describe, expect, it } from "vitest";
import { toTimestamp } from "../../../src/api/hpa-health.ts";
import {
  aPod,
  aWarning,
  blind,
  condition,
  fetched,
  found,
  fixOf,
  headline,
  MINUTE,
  NOW,
  pods,
  reasonsOf,
  SECOND,
  statusOf,
  UNREADY,
  unschedulable,
  watch,
} from "../fixtures.ts";
import { fieldsOf } from "../kubelet-fixtures.ts";

const NO_SAMPLES = blind("no metrics returned from resource metrics API");
const CRASHING = { ...UNREADY, waitingReason: "CrashLoopBackOff", restarted: true };

it("blames the pods, not the metrics, for a crash loop", () => {
  const status = statusOf({ status: NO_SAMPLES, selected: pods(2, CRASHING) });
  expect(status).toMatchObject({
    state: "Failing",
    message: "0 of 2 pods Ready (CrashLoopBackOff)",
    metrics: [{ cause: "NoReadyPods" }],
  });
  expect(reasonsOf(status)).toEqual(["NoReadyPods:critical"]);
});

it("does not take an outage for idleness", () => {
  const status = statusOf({
    asked: 10,
    levels: [2],
    selected: pods(10, { ...UNREADY, readyChangedAt: NOW - 4 * MINUTE }),
  });
  expect(headline(status)).toBe("Failing/NoReadyPods");
  expect(status.replicas.needed).toBeUndefined();
  expect(fixOf(status)).toContain("raise minReplicas");
});

it("calls starting pods a scale-up, and says that they damp it", () => {
  const selected = [...pods(10), ...pods(10, { ...UNREADY, born: NOW - 30 * SECOND }, "new")];
  const status = statusOf({ asked: 20, levels: [136], hpa: { max: 50 }, selected });
  expect(headline(status)).toBe("Healthy/ScalingUp");
  expect(status.message).toMatch(/^10 of 20 pods Ready.*damps/);
});

it("stays quiet through a long rollout in which no one pod is stuck", () => {
  const moments = [0, 2, 4, 6].map((minutes) => {
    const now = NOW + minutes * MINUTE;
    return { now, asked: 4, selected: [...pods(3), aPod(`new-${minutes}`, { ...UNREADY, born: now - MINUTE })] };
  });
  expect(headline(watch(...moments).status)).toBe("Healthy/ScalingUp");
});

it("is not cleared by the moment of readiness between two crashes", () => {
  const blink = {
    now: NOW + MINUTE,
    status: NO_SAMPLES,
    selected: pods(2, { restarted: true, readyChangedAt: NOW + MINUTE }),
  };
  expect(headline(watch({ status: NO_SAMPLES, selected: pods(2, CRASHING) }, blink).status)).toBe(
    "Failing/NoReadyPods",
  );
});

it("is a warning while enough pods are Ready", () => {
  expect(headline(statusOf({ asked: 10, selected: [...pods(9), aPod("bad", CRASHING)] }))).toBe("Degraded/NoReadyPods");
});

it("points at the selector of a custom resource that selects nothing", () => {
  const status = statusOf({ status: NO_SAMPLES, selected: [], workload: { group: "example.com", kind: "Widget" } });
  expect(status.message).toBe('no pod matches the selector that Widget "web" publishes (app=web)');
});

it("gives pods that were asked for a moment ago time to be created", () => {
  const justScaled = { asked: 8, selected: pods(5), status: { currentReplicas: 5 }, hpa: { changedAt: NOW } };
  expect(headline(statusOf(justScaled))).toBe("Healthy/ScalingUp");
});

it("dates an old pod's failure from when it stopped being Ready", () => {
  const status = statusOf({
    selected: [aPod("good"), aPod("bad", { ...CRASHING, readyChangedAt: NOW - 10 * SECOND })],
  });
  expect(status.findings).toMatchObject([{ severity: "info", since: "2030-01-01T11:59:50Z" }]);
});

it.each([
  ["critical", "the load needs more than serve", { levels: [140] }, 9],
  ["warning", "there is no reading and nearly all serve", { status: blind("timeout") }, 10],
  ["critical", "there is no reading and many do not", { status: blind("timeout") }, 5],
])("is %s where %s", (severity, _, options, serving) => {
  const selected = [...pods(serving), aPod("bad", CRASHING)];
  expect(reasonsOf(statusOf({ asked: 11, hpa: { max: 11 }, selected, ...options }))).toContain(
    `NoReadyPods:${severity}`,
  );
});

it.each([
  ["Pending", "no pod serves yet", pods(2, { ...UNREADY, born: NOW }), 70],
  ["Pending", "a crash leaves too few", [aPod("good"), aPod("bad", { ...CRASHING, born: NOW })], 100],
  ["Healthy", "a crash leaves enough", [aPod("good"), aPod("bad", { ...CRASHING, born: NOW })], 30],
])("is %s in its grace where %s", (state, _, selected, level) => {
  expect(statusOf({ selected, levels: [level] }).state).toBe(state);
});

it("clears once the pods have stayed Ready for a minute", () => {
  const reasonsAfter = (ms) => reasonsOf(watch({ selected: pods(2, CRASHING) }, {}, { now: NOW + ms }).status);
  expect([reasonsAfter(59 * SECOND), reasonsAfter(MINUTE)]).toEqual([["NoReadyPods:critical"], []]);
});

it.each([0, 90])("advises no lower maximum for pods that have been starting for %is", (seconds) => {
  const selected = [...pods(2), ...pods(2, { ...UNREADY, born: NOW - seconds * SECOND }, "new")];
  expect(fixOf(statusOf({ asked: 4, selected }), "NoReadyPods")).not.toContain("maxReplicas");
});

describe("pods on a node that has stopped reporting", () => {
  const lost = (secondsAgo, node = "node-2", ready = {}) => {
    const conditions = [
      { type: "Ready", status: "False", lastTransitionTime: toTimestamp(NOW - secondsAgo * SECOND), ...ready },
      { type: "ContainersReady", status: "True" },
    ];
    const fields = fieldsOf("lost", {
      phase: "Running",
      conditions,
      containerStatuses: [{ name: "web", ready: true }],
    });
    return aPod(`on-${node}`, { node, ...fields });
  };

  it("have lost it from the first moment, and are not starting", () => {
    const message = (level) => statusOf({ levels: [level], selected: [aPod("good"), lost(1)] }).message;
    expect([message(20), message(100)]).toEqual([
      '1 of 2 pods Ready, others have lost their node: node "node-2" has stopped reporting',
      '1 of 2 pods Ready (NodeNotReady): node "node-2" has stopped reporting',
    ]);
  });

  it("name each node, and how to get the pods back", () => {
    const status = statusOf({ selected: [lost(200), lost(200, "node-3")] });
    expect(status.message).toContain('nodes "node-2" and "node-3" have stopped reporting');
    expect(fixOf(status)).toMatch(/^Bring the node's kubelet back/);
  });

  it("are not those that a readiness gate holds back", () => {
    const gated = lost(200, "node-2", { reason: "ReadinessGatesNotReady" });
    expect(statusOf({ selected: [aPod("good"), gated] }).message).not.toContain("node-2");
  });
});

it.each([
  ['; only pods on node "n1" fail', { node: "n1" }, {}],
  ['; only pods of ReplicaSet "web-v2" fail', { revision: "v2" }, {}],
  ["", { node: "n1" }, { node: "n1" }],
])("names what only the failing pods share%s", (words, failing, serving) => {
  const selected = [...pods(2, serving), ...pods(2, { ...CRASHING, ...failing }, "bad")];
  expect(statusOf({ asked: 4, selected }).message).toBe(`2 of 4 pods Ready (CrashLoopBackOff)${words}`);
});

it.each([
  ["never served", { selected: pods(2, UNREADY) }],
  ["are pinned", { selected: pods(2, { ...UNREADY, readyChangedAt: NOW - 9 * MINUTE }), hpa: { max: 2 } }],
  ["have one that serves", { selected: [aPod("good"), aPod("bad", { ...UNREADY, readyChangedAt: NOW - 9 * MINUTE })] }],
])("does not warn of a scale-down for pods that %s", (_, options) => {
  expect(fixOf(statusOf(options), "NoReadyPods")).not.toContain("minReplicas");
});

it.each([
  ["ImagePullBackOff", "image name"],
  ["CrashLoopBackOff", "logs --previous"],
])("has its own fix for %s", (waitingReason, words) => {
  expect(fixOf(statusOf({ selected: pods(2, { ...UNREADY, waitingReason }) }))).toContain(words);
});

it("does not blame the selector of a Deployment, or one that matches some pods", () => {
  expect(statusOf({ selected: [] }).message).toBe("only 0 of 2 pods exist");
  expect(statusOf({ selected: pods(1), workload: { group: "example.com", kind: "Widget" } }).message).toBe(
    "only 1 of 2 pods exist",
  );
});

it("reports unready pods beside unschedulable ones, and explains the metric's failure by them", () => {
  const selected = [aPod("bad", UNREADY), aPod("stuck", unschedulable("Insufficient cpu"))];
  const status = blind("did not receive metrics for targeted pods");
  expect(reasonsOf(statusOf({ selected, status }))).toEqual(["PodsUnschedulable:critical", "NoReadyPods:critical"]);
});

it("names the pod that a StatefulSet waits for, where it waits", () => {
  const owner = { kind: "StatefulSet", name: "web" };
  const message = (pod, orderedReady) =>
    statusOf({
      asked: 5,
      workload: { kind: "StatefulSet", orderedReady },
      selected: [aPod("web-0", { owner }), aPod("web-1", { owner, ...pod })],
    }).message;
  for (const pod of [UNREADY, unschedulable("Insufficient cpu")]) {
    expect(message(pod, true)).toContain('pod "web-1" holds up the rest, since podManagementPolicy is OrderedReady');
    expect(message(pod, false)).not.toContain("web-1");
  }
});

it.each([
  ["all fail", [], {}, "The HPA is not the cause."],
  ["a new release fails", pods(2), { revision: "v2" }, "The HPA is not the cause."],
  ["only the added ones fail", pods(2), {}, "lower maxReplicas to what it can support."],
  ["an old one fails", pods(2, { born: NOW - 5 * MINUTE }), {}, "shows the last one."],
])("says what part the HPA has where %s", (_, serving, options, ending) => {
  const failing = pods(2, { ...CRASHING, born: NOW - 10 * MINUTE, ...options }, "new");
  const fix = fixOf(statusOf({ asked: 4, selected: [...serving, ...failing] }), "NoReadyPods");
  expect(fix.slice(-ending.length)).toBe(ending);
});

it.each([
  ["info", "is within its budget", 5, 7, {}],
  ["critical", "has outlasted its budget and the grace", 5, 8, {}],
  ["critical", "has a budget of hours", 600, 18, {}],
  ["critical", "has been restarted", 5, 4, { restarted: true }],
  ["critical", "is still being created", 5, 4, { unready: { stage: "creating" } }],
  ["critical", "had served", 5, 4, { startedAt: NOW - 30 * MINUTE }],
])("is %s for a pod with a startupProbe that %s", (severity, _, budget, age, rest) => {
  const spec = { startupBudgetMs: budget * MINUTE };
  const selected = pods(2, { ...UNREADY, born: NOW - age * MINUTE, spec, unready: { stage: "running" }, ...rest });
  expect(reasonsOf(statusOf({ selected, status: NO_SAMPLES }))).toEqual([`NoReadyPods:${severity}`]);
});

const sixOfSeven = (level, seconds, rest = {}) => ({
  asked: 7,
  hpa: { max: 7 },
  selected: [...pods(6), aPod("bad", UNREADY)],
  levels: [level],
  now: NOW + seconds * SECOND,
  ...rest,
});

it("turns critical at once, and back into a warning only after a minute without a break", () => {
  const wandering = [sixOfSeven(74, 0), sixOfSeven(80, 10), sixOfSeven(74, 20), sixOfSeven(80, 70), sixOfSeven(74, 80)];
  const states = wandering.map((_, index) => watch(...wandering.slice(0, index + 1)).status.state);
  expect(states).toEqual(["Degraded", "Failing", "Failing", "Failing", "Failing"]);
  expect(watch(...wandering, sixOfSeven(74, 139))).toMatchObject({
    status: { state: "Failing" },
    recheckAt: NOW + 140 * SECOND,
  });
  expect(watch(...wandering, sixOfSeven(74, 140)).status.state).toBe("Degraded");
});

it("does not turn critical for the moment in which the HPA has yet to see a new count", () => {
  const rescaling = sixOfSeven(74, 10, {
    status: { currentReplicas: 6, desiredReplicas: 6 },
    hpa: { max: 7, changedAt: NOW },
  });
  expect(watch(sixOfSeven(74, 0), rescaling).status.state).toBe("Degraded");
});

const rollout = (fields, evidence = {}) =>
  statusOf({
    asked: 4,
    selected: pods(2),
    workload: { group: "argoproj.io", kind: "Rollout" },
    owners: { rollout: found({ kind: "Rollout", name: "web", containers: [], ...fields }) },
    evidence,
  });

it("quotes a target that creates no pods, but not an Event from before its last pod", () => {
  const warned = (secondsAgo) => ({ targetEvents: fetched([aWarning("web", "SyncFailed", "no licence", secondsAgo)]) });
  expect(
    [rollout({ says: "InvalidSpec: no Service" }), rollout({}, warned(5)), rollout({}, warned(4000))].map(
      ({ message }) => message,
    ),
  ).toEqual([
    'only 2 of 4 pods exist; Rollout "web" says: InvalidSpec: no Service',
    'only 2 of 4 pods exist; of Rollout "web", its newest Warning Event says: SyncFailed: no licence',
    "only 2 of 4 pods exist",
  ]);
});

it("quotes a Deployment that cannot create its ReplicaSet", () => {
  const notProgressing = condition("False", "ReplicaSetCreateError", "exceeded quota: objects");
  expect(statusOf({ selected: [], workload: { notProgressing } }).message).toBe(
    'only 0 of 2 pods exist; Deployment "web" says: ReplicaSetCreateError: exceeded quota: objects',
  );
});
