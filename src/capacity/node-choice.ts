// Which nodes a pod accepts, and what to call them.
import type { Node, NodeChoice, Taint, Toleration } from "../autoscaling/scheduling.ts";
import { formatSelector, matches } from "../autoscaling/selector.ts";

const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", value: "", effect: "NoSchedule" };

/** What the node controller puts on a node that has stopped answering. */
export const UNREACHABLE: readonly Taint[] = ["NoSchedule", "NoExecute"].map((effect) => ({
  key: "node.kubernetes.io/unreachable",
  value: "",
  effect,
}));

/**
 * Prefixes of the taints that mark one node as unhealthy, starting or leaving. A replacement node would not have them.
 */
const TRANSIENT_TAINTS = [
  "node.kubernetes.io/",
  "node.cloudprovider.kubernetes.io/",
  "karpenter.sh/disrupt",
  "karpenter.sh/unregistered",
  "karpenter.sh/rebooting",
  "ToBeDeletedByClusterAutoscaler",
  ...["startup", "status", "ignore"].map((kind) => `${kind}-taint.cluster-autoscaler.kubernetes.io/`),
];

export function selects({ terms }: NodeChoice, node: Node): boolean {
  return terms.some(
    ({ labels, fields }) => matches(labels, node.labels) && matches(fields, { "metadata.name": node.name }),
  );
}

export function tolerates({ tolerations }: NodeChoice, taints: readonly Taint[]): boolean {
  return taints.every((taint) =>
    tolerations.some(
      ({ key = taint.key, effect = taint.effect, ...wanted }) =>
        key === taint.key && effect === taint.effect && toleratesValue(wanted, taint.value),
    ),
  );
}

function toleratesValue({ value, operator }: Toleration, taints: string): boolean {
  if (!operator) return value === undefined || value === taints;
  const [own, other] = [value ?? "", taints].map((text) => (/^(0|-?[1-9]\d*)$/.test(text) ? BigInt(text) : undefined));
  return own !== undefined && other !== undefined && (operator === "Gt" ? other > own : other < own);
}

/** Whether the pod could run there today, given free capacity. */
export function accepts(choice: NodeChoice, node: Node): boolean {
  const taints = node.cordoned ? [...node.taints, CORDON] : node.taints;
  return node.ready && selects(choice, node) && tolerates(choice, taints);
}

/** Whether the pod could run on a new node of the same kind, which has no cordon and no transient taint. */
export function acceptsNew(choice: NodeChoice, node: Node): boolean {
  const lasting = node.taints.filter(({ key }) => !TRANSIENT_TAINTS.some((prefix) => key.startsWith(prefix)));
  return node.ready && selects(choice, node) && tolerates(choice, lasting);
}

/** The nodes' label selector as `kubectl get nodes -l` takes it, or "*" for any node. */
export function nodesName({ terms }: NodeChoice): string {
  return terms.map(({ labels, fields }) => formatSelector([...labels, ...fields]) || "*").join(" or ");
}

export function nodesText(name: string): string {
  return name === "*" ? "the nodes" : `the nodes with ${name}`;
}
