import { expect, it } from "vitest";
import { aPod, container, headline, MINUTE, NOW, pods, reasonsOf, samplesOf, statusOf, watch } from "../fixtures.ts";

const FOUR = pods(4);

/** `usages` are the pods' millicores, of a request of 100m. */
function moment(usages, { minutes = 0, selected = FOUR, ...rest } = {}) {
  const now = NOW + minutes * MINUTE;
  const level = Math.floor(usages.reduce((sum, usage) => sum + usage) / usages.length);
  const samples = samplesOf(selected, (pod) => ({ web: { cpu: `${usages[selected.indexOf(pod)]}m` } }), now);
  const asked = selected.length;
  return { now, asked, hpa: { min: asked }, levels: [level], selected, evidence: { samples }, ...rest };
}
const lasting = (usages, options = {}) => watch(moment(usages, options), moment(usages, { ...options, minutes: 3 }));

it("names a pod that stays hot for the whole grace, and not before", () => {
  const hot = [200, 9, 9, 9];
  expect(watch(moment(hot), moment(hot, { minutes: 2.9 })).status.findings).toEqual([]);
  expect(lasting(hot).status).toMatchObject({
    state: "Degraded",
    message: 'pod "web-0" is far above the cpu target of 70%, and the other pods hide that in the average',
    since: "2030-01-01T12:00:00Z",
  });
});

it("is quiet where the load wanders from pod to pod", () => {
  const moments = [0, 1, 2, 3, 0].map((nth, step) => moment([9, 9, 9, 9].with(nth, 200), { minutes: 2 * step }));
  expect(watch(...moments).status.findings).toEqual([]);
});

it.each([
  ["an ordinary spread", [100, 70, 55, 45]],
  ["a busier pod that is below target", [60, 5, 5, 5]],
  ["a busier pod that is only a little above target", [85, 5, 5, 5]],
  ["pods that are all above target", [400, 100, 100, 100]],
])("is quiet about %s", (_, usages) => {
  expect(reasonsOf(lasting(usages).status)).toEqual([]);
});

it("takes a pod at its limit for hot, though the limit keeps it only a little above target", () => {
  const selected = pods(4, { containers: [container("web", { cpu: "100m" }, { limits: { cpu: "85m" } })] });
  expect(lasting([85, 5, 5, 5], { selected }).status.reason).toBe("UnevenLoad");
});

it("names the revision or the node that only the hot pods have", () => {
  const canary = [aPod("canary", { revision: "v2" }), ...pods(3)];
  expect(lasting([109, 32, 32, 32], { selected: canary }).status.message).toContain('ReplicaSet "web-v2"');
  const crowded = [...pods(2, { node: "slow" }, "a"), ...pods(4)];
  expect(lasting([150, 150, 9, 9, 9, 9], { selected: crowded }).status.message).toContain('on node "slow"');
});

it("stays while the pod cools a little, and through a restart of the operator", () => {
  const { status } = lasting([200, 9, 9, 9]);
  expect(watch(moment([85, 40, 40, 40], { minutes: 9, previous: { status } })).status.since).toBe(status.since);
});

it("says in a single check that it cannot tell whether one pod's load lasts", () => {
  const status = statusOf(moment([200, 9, 9, 9]));
  expect(headline(status)).toBe("Pending/UnevenLoad");
  expect(status.message).toContain("one check cannot tell");
  const canary = [aPod("canary", { revision: "v2" }), ...pods(3)];
  expect(headline(statusOf(moment([109, 32, 32, 32], { selected: canary })))).toBe("Degraded/UnevenLoad");
});

it("reads the samples when it first sees an HPA, every ten minutes after, and every sync while a pod is hot", () => {
  const even = moment([50, 50, 50, 50]);
  expect(watch({ ...even, evidence: {} }).missingEvidence).toEqual([{ kind: "samples", essential: false }]);
  expect(watch(even)).toMatchObject({ missingEvidence: [], recheckAt: NOW + 10 * MINUTE });
  expect(watch(moment([200, 9, 9, 9])).recheckAt).toBe(NOW + MINUTE / 4);
  expect(watch({ asked: 1, hpa: { min: 1 } }).missingEvidence).toEqual([]);
});

it("waits out the grace for another pod, although the finding is confirmed", () => {
  const moments = [
    moment([200, 9, 9, 9]),
    moment([200, 9, 9, 9], { minutes: 3 }),
    moment([200, 200, 9, 9], { minutes: 4 }),
  ];
  expect(watch(...moments).status.message).toMatch(/^pod "web-0" is/);
});

it("names no node where the hot pods are on several", () => {
  expect(lasting([150, 150, 9, 9, 9, 9], { selected: pods(6) }).status.message).toMatch(/^pods "web-0" and "web-1"/);
});

it("reads the samples anew before it goes on after a restart", () => {
  const { status } = lasting([200, 9, 9, 9]);
  expect(watch(moment([200, 9, 9, 9], { previous: { status }, evidence: {} })).missingEvidence).toEqual([
    { kind: "samples", essential: true },
  ]);
});
