import { describe, expect, it } from "vitest";
import type { V1PodSpec, V1ResourceQuotaSpec } from "@kubernetes/client-node";
import type { PodSpec } from "../../src/autoscaling/objects.ts";
import { quotaNote, freeQuotaFor, quotaShortfalls } from "../../src/capacity/quota.ts";
import { projectPod } from "../../src/cluster/project/pod.ts";
import { projectQuota } from "../../src/cluster/project/quota.ts";
import type { Raw } from "../../src/kube/raw.ts";
import { quotaPatch } from "../../src/changes/quota.ts";

type Amounts = Record<string, string>;

const container = (requests: Amounts, limits: Amounts = {}) => ({ name: "c", resources: { requests, limits } });
const podWith = (spec: V1PodSpec): PodSpec => projectPod({ spec }).spec;
const WEB = podWith({ containers: [container({ cpu: "500m", memory: "1Gi" }, { cpu: "2" })] });

const quota = (hard: Amounts, used: Amounts = {}, rest: Raw<V1ResourceQuotaSpec> = {}, name = "compute") =>
  projectQuota({ metadata: { name }, spec: { hard, ...rest }, status: { used } });

describe("the room in a quota", () => {
  it.each<[string, Amounts, Amounts, number]>([
    ["requests.cpu", { "requests.cpu": "10", memory: "1Ti" }, { "requests.cpu": "8100m" }, 3],
    ["cpu", { cpu: "1" }, {}, 2],
    ["limits.cpu", { "requests.cpu": "10", "limits.cpu": "10" }, { "limits.cpu": "4" }, 3],
    ["memory", { memory: "2560Mi" }, {}, 2],
    ["pods", { pods: "10" }, { pods: "9" }, 1],
    ["count/pods", { "count/pods": "10" }, { "count/pods": "12" }, 0],
  ])("is bound by %s", (resource, hard, used, more) => {
    expect(freeQuotaFor([quota(hard, used)], WEB)).toEqual({ more, quota: "compute", resource });
  });

  it("is not bound by a key that the pod adds nothing to, though it is overdrawn", () => {
    const hard = { "requests.example.com/gpu": "1", services: "0", "requests.storage": "0" };
    expect(freeQuotaFor([quota(hard, { "requests.example.com/gpu": "2" })], WEB)).toBeUndefined();
  });

  it("counts an extended resource only under requests.", () => {
    const pod = podWith({ containers: [container({ "example.com/gpu": "2" })] });
    expect(freeQuotaFor([quota({ "requests.example.com/gpu": "5", "example.com/gpu": "0" })], pod)?.more).toBe(2);
  });

  it("passes over a quota whose usage is not known", () => {
    expect(freeQuotaFor([projectQuota({ spec: { hard: { pods: "1" } } })], WEB)).toBeUndefined();
  });

  it.each<[string, Partial<V1PodSpec>, number]>([
    ["a native sidecar", { initContainers: [{ ...container({ cpu: "1" }), restartPolicy: "Always" }] }, 6],
    ["an init container that is smaller than the rest", { initContainers: [container({ cpu: "500m" })] }, 12],
    [
      "an init container with the sidecar before it",
      { initContainers: [{ ...container({ cpu: "1" }), restartPolicy: "Always" }, container({ cpu: "3" })] },
      3,
    ],
    [
      "an init container without the sidecar after it",
      { initContainers: [container({ cpu: "3" }), { ...container({ cpu: "1" }), restartPolicy: "Always" }] },
      4,
    ],
    ["overhead", { overhead: { cpu: "200m" } }, 10],
    ["a pod-level request", { resources: { requests: { cpu: "6" } } }, 2],
  ])("counts %s", (_, more, fit) => {
    const pod = podWith({ containers: [container({ cpu: "1" })], ...more });
    expect(freeQuotaFor([quota({ cpu: "12" })], pod)?.more).toBe(fit);
  });

  const byClass = (operator: string, ...values: string[]): V1ResourceQuotaSpec => ({
    scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator, values }] },
  });
  it.each<[V1ResourceQuotaSpec, PodSpec, boolean]>([
    [{ scopes: ["Terminating"] }, WEB, false],
    [{ scopes: ["NotTerminating", "NotBestEffort"] }, WEB, true],
    [{ scopes: ["BestEffort"] }, WEB, false],
    [{ scopes: ["BestEffort"] }, podWith({ containers: [container({})] }), true],
    [{ scopes: ["CrossNamespacePodAffinity"] }, WEB, false],
    [{ scopes: ["CrossNamespacePodAffinity"] }, { ...WEB, crossNamespaceAffinity: true }, true],
    [byClass("In", "high"), WEB, false],
    [byClass("In", "high"), { ...WEB, priorityClass: "high" }, true],
    [byClass("NotIn", "high"), WEB, true],
    [byClass("Exists"), WEB, false],
  ])("goes by the scopes %j (%#)", (scopes, pod, covered) => {
    expect(freeQuotaFor([quota({ pods: "3" }, {}, scopes)], pod)?.more).toBe(covered ? 3 : undefined);
  });
});

describe("what a quota lacks", () => {
  const quotas = [
    quota({ "requests.cpu": "40", "requests.memory": "100G" }, { "requests.cpu": "39", "requests.memory": "95G" }),
    quota({ pods: "20" }, { pods: "12" }, {}, "objects"),
  ];

  it("is said with a higher maximum", () => {
    expect(quotaNote(quotas, WEB, { existing: 4, max: 15 })).toBe(
      'The quota allows only 6 of these 15 replicas: the rest need another 4.5 cores and 6496Mi of memory in ResourceQuota "compute", and 3 pods in ResourceQuota "objects".',
    );
  });

  it("is not mentioned where the maximum just fits", () => {
    expect(quotaNote(quotas, WEB, { existing: 4, max: 6 })).toBeUndefined();
  });

  it("is summed over all that grow, and the patch rounds it up", () => {
    const shortfalls = quotaShortfalls(quotas, [
      { spec: WEB, more: 2 },
      { spec: WEB, more: 3 },
      { spec: WEB, more: -4 },
    ]);
    expect(quotaPatch("compute", shortfalls)?.body).toBe(
      '{"spec":{"hard":{"requests.cpu":"41500m","requests.memory":"95720Mi"}}}',
    );
    expect(quotaPatch("objects", shortfalls)).toBeUndefined();
  });
});
