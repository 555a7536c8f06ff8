import { expect, it } from "vitest";
import {
  aQuota,
  fixOf,
  FORBIDDEN,
  found,
  patchIn,
  LONG_AGO,
  MINUTE,
  NOW,
  condition,
  container,
  fetched,
  pods,
  reasonsOf,
  statusOf,
  watch,
} from "../fixtures.ts";

const QUOTA =
  'pods "web-x7" is forbidden: exceeded quota: compute, requested: requests.cpu=100m, used: requests.cpu=300m, limited: requests.cpu=300m';
const refused = (message, rest = {}) =>
  statusOf({
    asked: 9,
    levels: [187],
    selected: pods(3),
    workload: { creationFailure: condition("True", "FailedCreate", message) },
    ...rest,
  });

it("names the quota behind an all-green HPA", () => {
  expect(refused(QUOTA)).toMatchObject({
    state: "Failing",
    message: 'quota "compute" is out of requests.cpu',
    replicas: { ready: 3, asked: 9, needed: 9 },
  });
  expect(reasonsOf(refused(QUOTA))).toEqual(["PodCreationRefused:critical"]);
  expect(JSON.stringify(refused(QUOTA))).not.toContain("web-x7");
});

it("is a warning while the pods that exist carry the load", () => {
  expect(refused(QUOTA, { levels: [70] })).toMatchObject({ state: "Degraded", replicas: { needed: 3 } });
});

it("quotes any other admission refusal", () => {
  expect(refused('admission webhook "policy" denied the request').message).toContain('admission webhook "policy"');
});

it("passes over a quota that is still being added up", () => {
  expect(refused('pods "web-x7" is forbidden: status unknown for quota: compute').reason).not.toBe(
    "PodCreationRefused",
  );
});

it("reads a StatefulSet's events, and believes only those since its last new pod", () => {
  const statefulSet = (lastAt) => ({
    asked: 4,
    levels: [140],
    workload: { kind: "StatefulSet" },
    selected: pods(2, { owner: { group: "apps", kind: "StatefulSet", name: "web" } }),
    evidence: lastAt && {
      targetEvents: fetched([
        {
          reason: "FailedCreate",
          message: `create Pod web-2 in StatefulSet web failed error: ${QUOTA}`,
          firstAt: lastAt,
          lastAt,
        },
      ]),
    },
  });
  expect(watch({ ...statefulSet(), evidence: {} }).missingEvidence).toContainEqual({
    kind: "targetEvents",
    essential: true,
  });
  expect(statusOf(statefulSet(NOW)).message).toBe('quota "compute" is out of requests.cpu');
  expect(statusOf(statefulSet(LONG_AGO - MINUTE)).reason).not.toBe("PodCreationRefused");
});

it("waits for a terminating pod to free its share of the quota", () => {
  const workload = { creationFailure: condition("True", "FailedCreate", QUOTA, NOW) };
  const selected = [...pods(3), ...pods(1, { terminatingSince: NOW }, "old")];
  expect(refused(QUOTA, { asked: 4, workload, selected }).state).toBe("Pending");
  expect(refused(QUOTA, { asked: 4, workload }).state).toBe("Failing");
});

const cpuQuota = (hard) => aQuota({ "requests.cpu": hard }, { "requests.cpu": "300m" });
const under = (...quotas) => refused(QUOTA, { quotas: found(quotas) });
const raisedTo = (hard, name = "compute") => [`ResourceQuota/${name}`, "merge", { spec: { hard } }];

it("gives the amount, and a patch that also raises the key that would run out next", () => {
  const status = under(aQuota({ "requests.cpu": "300m", pods: "5" }, { "requests.cpu": "300m", pods: "3" }));
  expect(status.message).toBe('quota "compute" is out of requests.cpu');
  expect(fixOf(status)).toContain("for the 6 missing pods it takes another 0.6 cores and 4 pods");
  expect(patchIn(status)).toEqual(raisedTo({ pods: "9", "requests.cpu": "900m" }));
});

it.each([
  ["raised", [cpuQuota("900m")], undefined],
  ["deleted", [], undefined],
  ["raised too little", [cpuQuota("500m")], raisedTo({ "requests.cpu": "900m" })],
])("says that there is room, and how to bring the next try forward, once the quota is %s", (_, quotas, patch) => {
  const status = under(...quotas);
  expect(status.message).toBe('quota "compute" has free capacity now, and the ReplicaSet has yet to try again');
  expect(fixOf(status)).toContain("such as a new annotation, makes it try at once");
  expect(patchIn(status)).toEqual(patch);
});

it("names the next quota that is full, once the first has room", () => {
  const status = under(cpuQuota("1"), aQuota({ pods: "3" }, { pods: "3" }, "count"));
  expect(status.message).toBe('quota "count" is out of pods');
  expect(patchIn(status)).toEqual(raisedTo({ pods: "9" }, "count"));
});

it("claims no room where the quotas cannot be read, or the refused pod was larger than those that run", () => {
  const larger = QUOTA.replace("requested: requests.cpu=100m", "requested: requests.cpu=2");
  for (const status of [refused(QUOTA, { quotas: FORBIDDEN }), refused(larger, { quotas: found([cpuQuota("1")]) })]) {
    expect(status.message).toBe('quota "compute" is out of requests.cpu');
    expect(patchIn(status)).toBeUndefined();
  }
});

it("does not raise a quota for a request that no machine could grant", () => {
  const status = refused(QUOTA, {
    containers: [container("web", { cpu: "500" })],
    quotas: found([aQuota({ "requests.cpu": "300m" }, { "requests.cpu": "300m" })]),
  });
  expect(fixOf(status)).toMatch(/^Correct the pods' request: each asks for 500 cores/);
  expect(patchIn(status)).toBeUndefined();
});
