import type { Replicas } from "../api/hpa-health.ts";

export function replicasText({ ready, asked, needed, min, max }: Replicas): string {
  return Object.entries({ ready, asked, needed, min, max })
    .flatMap(([name, amount]) => (amount === undefined ? [] : `${name} ${amount}`))
    .join(", ");
}
