// What a namespace can hold against a workload. Most of it comes once the first pods run, as it does in life.
import { type KubeObject, pathOf } from "../../harness/api.ts";
import { budget, container, job, quota } from "../../harness/manifests.ts";
import { editsOf, type Service } from "../service.ts";
import { nextPods, withCpu } from "./workload.ts";

const adds = (object: KubeObject) => (s: Service) => s.afterStart.push((stage) => stage.create(object));

const labelled = (labels: object) => (s: Service) =>
  s.afterStart.push(({ cluster }) =>
    cluster.api.patch(pathOf("Namespace", undefined, s.name), { metadata: { labels } }),
  );

/** Those of admission.ts. */
const under = (rule: string) => labelled({ [rule]: "on" });

const limitRange = (limit: object) =>
  adds({
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "limits" },
    spec: { limits: [{ type: "Container", ...limit }] },
  });

const scoped = (scopes: string[]) => adds({ ...quota({}), spec: { hard: { pods: "2" }, scopes } });

/** A Job whose pod has the workload's labels. */
const lookalike = (s: Service, request?: object) => {
  const podSpec = { nodeSelector: { pool: s.name }, restartPolicy: "Never" };
  const report = job({ name: "report", labels: { app: "web" }, containers: [container("report", request)] });
  Object.assign(report.spec.template.spec, podSpec);
  s.neighbours.push(report);
};

export const NAMESPACE = [
  ...editsOf(["quota"], {
    "quota-of-3-pods": adds(quota({ pods: "3" })),
    "quota-of-6-pods": adds(quota({ pods: "6" })),
    "quota-of-pod-objects": adds(quota({ "count/pods": "3" })),
    "quota-of-cpu": adds(quota({ "requests.cpu": "350m" })),
    "quota-of-memory-limits": adds(quota({ "limits.memory": "400Mi" })),
    "quota-of-unset-storage": adds(quota({ "requests.ephemeral-storage": "1Gi" })),
    "quota-of-replica-sets": adds(quota({ "count/replicasets.apps": "1" })),
    "ample-quota": adds(quota({ "requests.cpu": "20", pods: "50" })),
    "quota-in-scope": scoped(["NotTerminating"]),
    "quota-out-of-scope": scoped(["Terminating"]),
  }),
  ...editsOf(["quota", "resources"], {
    "quota-of-unset-limit": (s) => {
      delete s.resources.limits.memory;
      adds(quota({ "limits.memory": "20Gi" }))(s);
    },
  }),
  ...editsOf(["quota", "workload", "resources", "sidecars"], {
    "next-pods-over-quota": (s) => {
      nextPods(s, withCpu("2"));
      adds(quota({ "requests.cpu": "2" }))(s);
    },
  }),
  ...editsOf(["admission"], {
    "pod-security-restricted": labelled({ "pod-security.kubernetes.io/enforce": "restricted" }),
    "pod-security-baseline": labelled({ "pod-security.kubernetes.io/enforce": "baseline" }),
    "pod-security-warns": labelled({ "pod-security.kubernetes.io/warn": "restricted" }),
    "limit-range-max": limitRange({ max: { cpu: "50m" } }),
    "limit-range-min": limitRange({ min: { memory: "100Mi" } }),
    "limit-range-ratio": limitRange({ maxLimitRequestRatio: { memory: "1.5" } }),
    "limit-range-defaults": limitRange({ default: { cpu: "200m" }, defaultRequest: { cpu: "10m" } }),
    "policy-refuses-pods": under("require-team"),
    "policy-warns": under("warn-of-team"),
    "policy-refuses-scale": under("freeze-scale"),
    "policy-caps-scale": under("cap-scale-at-3"),
    "policy-caps-scale-high": under("cap-scale-at-20"),
    "policy-lets-only-the-hpa-scale": under("only-hpa-scales"),
    "policy-refuses-bare-pods": under("only-controllers-make-pods"),
    "policy-refuses-binding": under("refuse-binding"),
    "dead-webhook": under("dead-webhook"),
    "dead-optional-webhook": under("dead-optional-webhook"),
    "dead-scale-webhook": under("dead-scale-webhook"),
  }),
  ...editsOf(["neighbours"], {
    "strict-budget": adds(budget({ maxUnavailable: 0 })),
    "idle-job-in-selector": (s) => lookalike(s, { cpu: "1" }),
    "job-without-request-in-selector": (s) => lookalike(s),
  }),
];
