import type { Replicas } from "../api/hpa-health.ts";
import { keyOf } from "../common/object-key.ts";
import type { HpaResult } from "../commands/check/check.ts";

export function replicasText({ ready, asked, needed, min, max }: Replicas): string {
  return Object.entries({ ready, asked, needed, min, max })
    .flatMap(([name, amount]) => (amount === undefined ? [] : `${name} ${amount}`))
    .join(", ");
}

/** As namespace/name, after its context where several were checked. */
export function titleOf({ cluster, snapshot, environment }: HpaResult): string {
  const name = `${cluster === undefined ? "" : `${cluster}:`}${keyOf(snapshot.hpa)}`;
  return environment === undefined ? name : `${name} in ${environment}`;
}
