import { expect, it } from "vitest";
import {
  aPod,
  aQuota,
  behavior,
  CAPPED,
  container,
  fixOf,
  FORBIDDEN,
  found,
  headline,
  MINUTE,
  NOW,
  patchIn,
  PENDING,
  pods,
  reasonsOf,
  rescaled,
  samplesOf,
  SECOND,
  statusOf,
  underKeda,
  UNREADY,
  unschedulable,
  utilization,
  valueMetric,
  watch,
} from "../fixtures.ts";

const capped = (rest = {}) => ({ asked: 5, hpa: { max: 5 }, levels: [112], status: CAPPED, ...rest });

it("says how many replicas the load needs", () => {
  const status = statusOf(capped());
  expect(status).toMatchObject({
    state: "Degraded",
    message: "needs about 8 replicas, maxReplicas is 5",
    replicas: { needed: 8 },
  });
  expect(fixOf(status)).toMatch(/^Raise maxReplicas to 10/);
  expect(patchIn(status)).toEqual(["HorizontalPodAutoscaler/web", "merge", { spec: { maxReplicas: 10 } }]);
});

const annotated = (name, text) => capped({ hpa: { max: 5, adviceAnnotations: { [`hpahealth.dev/${name}`]: text } } });

it("offers a patch only where tune-only allows the maximum to change", () => {
  const [bound, free] = ["target", "max"].map((fields) => statusOf(annotated("tune-only", fields)));
  expect(fixOf(bound)).toMatch(/^Raise maxReplicas.*No patch is offered: .*tune-only leaves out max\.$/);
  expect([patchIn(bound), patchIn(free)?.[1]]).toEqual([undefined, "merge"]);
});

it.each([
  ["9", '{"spec":{"maxReplicas":9}}', /^Raise maxReplicas to 9, (?!.*annotation)/],
  ["6", '{"spec":{"maxReplicas":6}}', /^Raise maxReplicas to 6, .* needs 8 replicas, .*max-cap allows 6\./],
  ["3", undefined, /^The load needs 8 replicas, .*max-cap allows 3\. Raise the annotation/],
])("stays within a max-cap of %s, and says where the load needs more", (cap, body, fix) => {
  const status = statusOf(annotated("max-cap", cap));
  expect([status.findings[0]!.patch?.body, fixOf(status)]).toEqual([body, expect.stringMatching(fix)]);
});

it("names no number while an annotation cannot be read", () => {
  const status = statusOf(annotated("max-cap", "eight"));
  expect(status.message).toMatch(/^needs about 8 replicas.*max-cap is "eight"/);
  expect([fixOf(status), patchIn(status)]).toEqual([expect.stringMatching(/^There is no advice while/), undefined]);
});

it("does not believe TooManyReplicas once the load has gone", () => {
  expect(headline(statusOf(capped({ levels: [4] })))).toBe("Healthy/Stabilizing");
});

it("is content at max within tolerance", () => {
  expect(headline(statusOf(capped({ levels: [76], status: {} })))).toBe("Healthy/AtMax");
});

it("does not multiply a reading by pods that came after it", () => {
  const selected = [...pods(2), ...pods(2, { born: NOW }, "new")];
  const status = statusOf({
    asked: 4,
    hpa: { max: 4 },
    levels: [140],
    status: rescaled(2, 4),
    selected,
    now: NOW + 5 * SECOND,
  });
  expect(status).toMatchObject({ state: "Healthy", replicas: { needed: 4 } });
});

it("says to size a tiny request first", () => {
  expect(fixOf(statusOf(capped({ containers: [container("web", { cpu: "10m" })], levels: [300] })))).toMatch(
    /^Size the cpu request first: 10m/,
  );
});

it("does not offer a higher maximum against unschedulable pods", () => {
  const selected = [...pods(2), ...pods(3, unschedulable("Insufficient cpu"), "new")];
  expect(fixOf(statusOf(capped({ selected, levels: [280] })), "CappedAtMax")).toContain("will not help");
});

it("clears only after a minute's absence", () => {
  const calm = (seconds) => capped({ levels: [70], status: {}, now: NOW + seconds * SECOND });
  expect(watch(capped(), calm(10), calm(69))).toMatchObject({
    status: { reason: "CappedAtMax" },
    recheckAt: NOW + 70 * SECOND,
  });
  expect(watch(capped(), calm(10), calm(70)).status.reason).toBe("AtMax");
});

it("reads a new pod's sample again until it counts, although the HPA's status never changes", () => {
  const selected = [...pods(2), ...pods(1, { born: NOW }, "new")];
  const readAt = (at) => ({
    ...capped({ asked: 3, hpa: { max: 3 }, levels: [87], selected, now: NOW + 20 * SECOND }),
    evidence: { samples: samplesOf(selected, () => ({ web: { cpu: "87m" } }), at) },
  });
  expect(watch(readAt(NOW + 500)).missingEvidence).toEqual([{ kind: "samples", essential: true }]);
  expect(watch(readAt(NOW + 20 * SECOND)).status).toMatchObject({ reason: "CappedAtMax", replicas: { needed: 4 } });
});

it("drops a stored finding that the present objects contradict, and keeps the history", () => {
  const history = [{ time: "2029-01-01T00:00:00Z", from: 4, to: 5, by: "Autoscaler" }];
  const previous = { status: { ...statusOf(capped()), history } };
  for (const max of [5, 20]) {
    const status = statusOf({ asked: 5, hpa: { max }, levels: [10], previous });
    expect(status).toMatchObject({ state: "Healthy", findings: [], history });
  }
});

it("keeps a stored finding while the load cannot be known, unless the maximum has changed", () => {
  const options = { asked: 5, status: { currentReplicas: 4 }, previous: { status: statusOf(capped()) } };
  const justScaled = { changedAt: NOW };
  expect(statusOf({ ...options, hpa: { ...justScaled, max: 5 } }).reason).toBe("CappedAtMax");
  expect(statusOf({ ...options, hpa: { ...justScaled, max: 20 } }).findings).toEqual([]);
});

it("does not believe TooManyReplicas below a maximum that has been raised, nor within tolerance", () => {
  expect(reasonsOf(statusOf(capped({ hpa: { max: 7 } })))).toEqual([]);
  expect(reasonsOf(statusOf(capped({ levels: [76], selected: [...pods(5), aPod("surge", PENDING)] })))).toEqual([]);
});

it("updates its numbers while it lasts, and ends at once with an edit of the HPA", () => {
  expect(watch(capped(), capped({ levels: [140] })).status.message).toContain("about 10 replicas");
  for (const edit of [
    { hpa: { max: 8 } },
    { metrics: [utilization(112)] },
    { hpa: { max: 5, behavior: behavior() }, levels: [70] },
  ]) {
    expect(watch(capped(), capped({ status: {}, ...edit })).status.findings).toEqual([]);
  }
});

it("does not keep a finding that was still in its grace", () => {
  const starting = capped({ selected: [...pods(4), aPod("new", { born: NOW - 30 * SECOND })] });
  expect(reasonsOf(watch(starting).status)).toEqual(["CappedAtMax:info"]);
  expect(watch(starting, capped({ levels: [70], status: {} })).status.findings).toEqual([]);
});

it("waits for a cause of it that is in its grace, but not for ever, and not once it is confirmed", () => {
  const job = (minutes) => aPod("job", { owner: { kind: "Job", name: "job" }, born: NOW + minutes * MINUTE });
  const beside = (minutes) => capped({ selected: [...pods(5), job(minutes)], now: NOW + minutes * MINUTE });
  const severityAfter = (...moments) =>
    watch(...moments).status.findings.find(({ reason }) => reason === "CappedAtMax").severity;
  expect([severityAfter(beside(0)), severityAfter(beside(0), beside(3)), severityAfter(capped(), beside(0))]).toEqual([
    "info",
    "warning",
    "warning",
  ]);
});

it("reports no cap that the controller has not met, as while a surge pod damps it", () => {
  const surging = (status) =>
    statusOf(capped({ levels: [80], status, selected: [...pods(5), aPod("surge", PENDING)] }));
  expect(surging({})).toMatchObject({ findings: [], replicas: { needed: 6 } });
  expect(reasonsOf(surging(CAPPED))).toEqual(["CappedAtMax:warning"]);
});

const capOf = ({ findings }) => findings.find(({ reason }) => reason === "CappedAtMax");
const CRASHING = { ...UNREADY, waitingReason: "CrashLoopBackOff", restarted: true };

it.each([
  ["crash", pods(3, CRASHING, "new"), /^A higher maxReplicas will not help while only 2 of the 5/],
  ["never turn Ready", pods(3, UNREADY, "new"), /^A higher maxReplicas will not help/],
  ["are still starting", pods(3, { ...UNREADY, born: NOW }, "new"), /^Wait for the rest/],
  ["do not exist", [], /only 2 of the 5/],
])("offers no higher maximum while the added pods %s", (_, added, fix) => {
  const finding = capOf(statusOf(capped({ selected: [...pods(2), ...added], levels: [280] })));
  expect(finding).toMatchObject({ patch: undefined, fix: expect.stringMatching(fix) });
});

it("takes its patch back when the pods fail and the load can no longer be known", () => {
  const { status } = watch(capped(), capped({ selected: pods(5, CRASHING), now: NOW + SECOND }));
  expect(capOf(status)).toMatchObject({ severity: "warning", patch: undefined });
  expect(capOf(status).fix).not.toContain("Raise");
});

const cpuQuota = (hard) => found([aQuota({ "requests.cpu": hard }, { "requests.cpu": "500m" })]);

it.each([
  [
    "is full",
    cpuQuota("500m"),
    'allows only 5 of these 10 replicas: the rest need another 0.5 cores in ResourceQuota "compute"',
  ],
  ["has room", cpuQuota("1"), "The quota allows that many"],
  ["does not exist", found([]), "checking that nodes and the workload's dependencies have the capacity. That assumes"],
  ["cannot be read", FORBIDDEN, "checking that quota, nodes"],
])("says what it knows of a quota that %s", (_, quotas, words) => {
  expect(fixOf(statusOf(capped({ quotas })))).toContain(words);
});

it("counts injected containers and a newer template against the quota", () => {
  const selected = pods(5, { containers: [container("web", { cpu: "100m" }), container("proxy", { cpu: "50m" })] });
  const options = { selected, containers: [container("web", { cpu: "200m" })], quotas: cpuQuota("1") };
  expect(fixOf(statusOf(capped(options)), "CappedAtMax")).toContain("allows only 7 of these 10");
});

it.each([
  [9, "1500m"],
  [10, "1667m"],
  [100, "16667m"],
])("raises the maximum to the %i replicas of a cron trigger, although its pods are idle", (desired, level) => {
  const metrics = [valueMetric("External", "s0-cron-Etc-UTC-08xxx-018xxx", "AverageValue", "1")];
  const evidence = { samples: samplesOf(pods(6), () => ({ web: { cpu: "1m" } })) };
  const status = statusOf(underKeda({}, capped({ asked: 6, hpa: { max: 6 }, metrics, levels: [level], evidence })));
  expect(status.replicas.needed).toBe(desired);
  expect(patchIn(status)).toEqual(["ScaledObject/web", "merge", { spec: { maxReplicaCount: desired } }]);
});
