// What a load does to the pods. This is the test's truth, and it knows nothing of HPAs or of the product.
import type { KubeObject } from "../harness/api.ts";
import { isReady } from "../harness/kubelet.ts";
import type { Load } from "../harness/load.ts";
import type { Program } from "./service.ts";

/** A pod that uses more than this part of its request has little left for a burst. */
const COMFORTABLE = 0.7;
/** Stands in for the request of a container that has none. */
const USUAL_REQUEST = 100;

export type Coping = "short" | "strained" | "followed";

const millicores = (text?: string) => (text ? parseFloat(text) * (text.endsWith("m") ? 1 : 1000) : undefined);

const containersOf = ({ spec }: KubeObject): KubeObject[] => [...spec.containers, ...(spec.initContainers ?? [])];

/** The pods that run the program, whoever owns them. */
export const runsProgram = (pod: KubeObject) => containersOf(pod).some(({ name }) => name === "web");
export const servingOf = (pods: KubeObject[]) => pods.filter((pod) => runsProgram(pod) && isReady(pod));

/** The requests in a second that a pod takes within its CPU requests, or within its limits. */
function capacityOf({ cpuPerRequest, maxRequests }: Program, pod: KubeObject, bound: "requests" | "limits") {
  const statuses: KubeObject[] = pod.status.containerStatuses ?? [];
  const each = containersOf(pod).map(({ name, resources }) => {
    const inForce = statuses.find((status) => status.name === name)?.resources ?? resources;
    const cpu = millicores(inForce?.[bound]?.cpu ?? pod.spec.resources?.[bound]?.cpu);
    return (cpu || (bound === "limits" ? Infinity : USUAL_REQUEST)) / (cpuPerRequest[name] ?? 0);
  });
  return Math.min(maxRequests, ...each);
}

export function copingOf(program: Program, requests: number, pods: KubeObject[]): Coping {
  if (requests === 0) return "followed";
  const serving = servingOf(pods);
  const share = requests / serving.length;
  if (serving.length === 0 || serving.some((pod) => share > capacityOf(program, pod, "limits"))) return "short";
  return serving.some((pod) => share > COMFORTABLE * capacityOf(program, pod, "requests")) ? "strained" : "followed";
}

/** Whether half of the pods would have followed the load too. */
export function isOversupplied(program: Program, requests: number, pods: KubeObject[]) {
  const serving = servingOf(pods);
  return copingOf(program, requests, serving.slice(0, Math.floor(serving.length / 2))) === "followed";
}

/** A container named `rival` runs a second service, under as many requests as the first. */
export const usageOf =
  (program: Program, requests: () => number): Load =>
  (pod, pods) => {
    const [{ name }] = pod.spec.containers;
    const peers = pods.filter((other) => isReady(other) && other.spec.containers[0].name === name);
    const share = isReady(pod) ? requests() / peers.length : 0;
    if (name === "rival") return { rival: { cpu: Math.min(share, USUAL_REQUEST) } };
    const served = Math.min(share, capacityOf(program, pod, "limits"));
    const costs = Object.entries(program.cpuPerRequest);
    return Object.fromEntries(
      costs.map(([container, cost]) => [container, { cpu: served * cost, memory: program.memoryMiB }]),
    );
  };
