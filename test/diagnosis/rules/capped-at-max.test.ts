import { expect, it } from "vitest";
import {
  aPod,
  behavior,
  CAPPED,
  container,
  fixOf,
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
  unschedulable,
  utilization,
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
