// What the nodes, the cluster's own objects and other workloads can hold against a workload.
import { type KubeObject, pathOf } from "../../harness/api.ts";
import { container, cpu, deployment, hpa, statefulSet } from "../../harness/manifests.ts";
import { editsOf, type Service } from "../service.ts";

const eachNode = (patch: object) => (s: Service) =>
  s.afterStart.push(({ cluster }) =>
    Promise.all(s.nodes.map(({ metadata }) => cluster.api.patch(pathOf("Node", undefined, metadata.name), patch))),
  );

const tainted = (key: string, effect = "NoSchedule") => eachNode({ spec: { taints: [{ key, effect }] } });

const nodesOf = (size: object) => (s: Service) => {
  for (const { status } of s.nodes) Object.assign(status.allocatable, size);
};

function priorityClass(s: Service, value: number, fields: object = {}) {
  const name = `${s.name}-${s.clusterObjects.length}`;
  const apiVersion = "scheduling.k8s.io/v1";
  s.clusterObjects.push({ apiVersion, kind: "PriorityClass", metadata: { name }, value, ...fields });
  return name;
}

function runtimeClass(s: Service, fields: object = {}) {
  const apiVersion = "node.k8s.io/v1";
  s.clusterObjects.push({
    apiVersion,
    kind: "RuntimeClass",
    metadata: { name: s.name },
    handler: "sandbox",
    ...fields,
  });
  s.pod.runtimeClassName = s.name;
}

const deletes = (s: Service, path: string) => s.afterStart.push(({ cluster }) => cluster.api.delete(path));

/** One pod on each node, which leaves it 150m. */
function fillNodes(s: Service, name: string, priorityClassName?: string) {
  const containers = [container(name, { cpu: "3850m" })];
  const podSpec = { nodeSelector: { pool: s.name }, priorityClassName };
  s.neighbours.push(statefulSet({ name, replicas: 3, containers, podSpec, spec: { podManagementPolicy: "Parallel" } }));
}

/** A second service that grows from two pods to six, of which two leave a node no memory. Five are outside its tolerance. */
function rival(s: Service, priorityClassName?: string, pool = s.name) {
  const containers = [container("rival", { cpu: "100m", memory: "8190Mi" }, { cpu: "100m" })];
  s.neighbours.push(
    deployment({ name: "rival", containers, podSpec: { nodeSelector: { pool }, priorityClassName } }),
    hpa({ name: "rival", target: { name: "rival" }, metrics: [cpu(55)] }),
  );
}

const isUnschedulable = ({ status }: KubeObject) => status.conditions?.[0]?.reason === "Unschedulable";

/** Adds one node once a pod finds none. */
function autoscaleNodes(s: Service) {
  s.hasNodeAutoscaler = true;
  s.controllers.push(({ cluster, pods }) => pods().some(isUnschedulable) && cluster.api.apply(s.node("d")));
}

export const CLUSTER = [
  ...editsOf(["nodes"], {
    "small-nodes": nodesOf({ cpu: "150m" }),
    "just-enough-nodes": nodesOf({ cpu: "200m" }),
    "one-pod-slot": nodesOf({ pods: "1" }),
    "full-nodes": (s) => fillNodes(s, "batch"),
    cordoned: eachNode({ spec: { unschedulable: true } }),
    tainted: tainted("dedicated"),
    "softly-tainted": tainted("dedicated", "PreferNoSchedule"),
    "taint-tolerated": (s) => {
      s.pod.tolerations = [{ key: "dedicated", operator: "Exists" }];
      tainted("dedicated")(s);
    },
    "pool-relabelled": eachNode({ metadata: { labels: { pool: "renamed" } } }),
    "nodes-autoscaled": (s) => {
      nodesOf({ cpu: "150m" })(s);
      autoscaleNodes(s);
    },
    "nodes-leaving": (s) => {
      tainted("karpenter.sh/disrupted")(s);
      autoscaleNodes(s);
    },
  }),
  ...editsOf(["priority"], {
    "high-priority": (s) => Object.assign(s.pod, { priorityClassName: priorityClass(s, 1000) }),
    "deleted-priority-class": (s) => {
      s.pod.priorityClassName = priorityClass(s, 1000);
      deletes(s, `/apis/scheduling.k8s.io/v1/priorityclasses/${s.pod.priorityClassName}`);
    },
    "deleted-runtime-class": (s) => {
      runtimeClass(s);
      deletes(s, `/apis/node.k8s.io/v1/runtimeclasses/${s.name}`);
    },
    "large-overhead": (s) => runtimeClass(s, { overhead: { podFixed: { memory: "9Gi" } } }),
  }),
  ...editsOf(["priority", "nodes", "neighbours"], {
    placeholders: (s) => fillNodes(s, "placeholder", priorityClass(s, -10)),
    "evicts-a-database": (s) => {
      fillNodes(s, "database");
      s.pod.priorityClassName = priorityClass(s, 1000);
    },
    "may-not-preempt": (s) => {
      fillNodes(s, "batch");
      s.pod.priorityClassName = priorityClass(s, 1000, { preemptionPolicy: "Never" });
    },
    "preempted-by-a-rival": (s) => rival(s, priorityClass(s, 1000)),
    "non-preempting-rival-elsewhere": (s) => {
      const pool = `${s.name}-other`;
      fillNodes(s, "placeholder", priorityClass(s, -10));
      s.nodes.push(...["a", "b", "c"].map((zone) => s.node(zone, pool)));
      rival(s, priorityClass(s, 0, { preemptionPolicy: "Never" }), pool);
    },
  }),
];
