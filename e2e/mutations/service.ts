// The sound service, and what an edit may change of it.
import type { KubeObject } from "../harness/api.ts";
import { container, cpu, deployment, hpa } from "../harness/manifests.ts";
import { node, ZONE } from "../harness/nodes.ts";
import type { Stage } from "../scenarios/stage.ts";

export type Step = (stage: Stage) => unknown;

/** What the code in the pods does with its requests. Its Ready pods always share them evenly. */
export interface Program {
  requestsAtRest: number;
  /** Millicores for each request in a second, by container. One that is left out is idle. */
  cpuPerRequest: Record<string, number>;
  /** The most requests in a second that a pod takes, whatever its CPU. */
  maxRequests: number;
  memoryMiB: number;
}

/** Two pods that request 100m and are limited to it, at 55% under a target of 60%. Three times the load takes six. */
export class Service {
  readonly workload: KubeObject;
  readonly hpa = hpa({ metrics: [cpu(60)] });
  readonly program: Program = { requestsAtRest: 110, cpuPerRequest: { web: 1 }, maxRequests: Infinity, memoryMiB: 40 };
  /** A pool that no other service uses, with a node in each of three zones. */
  readonly nodes: KubeObject[];
  /** Objects without a namespace. Their names begin with the service's. */
  readonly clusterObjects: KubeObject[] = [];
  /** Created in the namespace before the workload. */
  readonly neighbours: KubeObject[] = [];
  /** Done once the first pods are there, and before the HPA is. */
  readonly afterStart: Step[] = [];
  /** What other controllers do. Each is called again and again until the test ends. */
  readonly controllers: Step[] = [];
  /** Puts the HPA under KEDA. It goes into the spec of a ScaledObject that otherwise agrees with the HPA. */
  scaledObject?: object;
  hasNodeAutoscaler = false;

  /** The name is that of its namespace and of its pool. */
  constructor(readonly name: string) {
    const containers = [container("web", { cpu: "100m", memory: "64Mi" }, { cpu: "100m", memory: "128Mi" })];
    this.workload = deployment({ containers, podSpec: { nodeSelector: { pool: name } } });
    this.nodes = ["a", "b", "c"].map((zone) => this.node(zone));
  }

  get template(): KubeObject {
    return this.workload.spec.template;
  }

  get pod(): KubeObject {
    return this.template.spec;
  }

  get resources(): KubeObject {
    return this.pod.containers[0].resources;
  }

  node(zone: string, pool = this.name) {
    return node(`${pool}-${zone}`, { pool, [ZONE]: zone }, {});
  }
}

/** Two edits of one part would undo each other, or make an object that the API server refuses, so they are never paired. */
export type Part =
  | "range"
  | "metrics"
  | "behavior"
  | "reference"
  | "workload"
  | "resources"
  | "sidecars"
  | "process"
  | "placement"
  | "priority"
  | "quota"
  | "admission"
  | "nodes"
  | "neighbours";

export interface Edit {
  name: string;
  parts: Part[];
  apply: (service: Service) => unknown;
}

export const editsOf = (parts: Part[], edits: Record<string, Edit["apply"]>): Edit[] =>
  Object.entries(edits).map(([name, apply]) => ({ name, parts, apply }));
