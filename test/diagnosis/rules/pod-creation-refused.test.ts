import { expect, it } from "vitest";
import { LONG_AGO, MINUTE, NOW, condition, fetched, pods, reasonsOf, statusOf, watch } from "../fixtures.ts";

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
