// More nodes or more quota are no remedy for a pod that asks for more than a machine has.
import type { PodSpec } from "../../autoscaling/objects.ts";
import { podSize } from "../../capacity/pod-size.ts";
import { formatMilli } from "../../common/quantity.ts";

/** Only a few special machines are larger. */
const LARGE_NODE: Readonly<Record<string, bigint>> = { cpu: 256_000n, memory: 4n * 2n ** 40n * 1000n };

/** Such as "500 of cpu". Undefined where a common machine could grant all that the pod requests. */
export function oversizedRequest(spec: PodSpec): string | undefined {
  const { requests } = podSize(spec);
  const [resource] = Object.entries(LARGE_NODE).find(([name, most]) => (requests[name] ?? 0n) > most) ?? [];
  return resource && requestText(spec, resource);
}

export function requestText(spec: PodSpec, resource: string): string {
  const milli = podSize(spec).requests[resource] ?? 0n;
  const amount = formatMilli(milli, resource);
  return resource === "cpu" && milli % 1000n === 0n && milli > 1000n ? `${amount} cores` : `${amount} of ${resource}`;
}

export function oversizedFix(request: string): string {
  return `Correct the pods' request: each asks for ${request}, more than nearly any machine has, so its unit is probably wrong.`;
}
