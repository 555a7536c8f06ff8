import { randomFrom } from "../../../test/simulation/random.ts";
import type { Edit } from "../service.ts";
import { AUTOSCALER } from "./autoscaler.ts";
import { CLUSTER } from "./cluster.ts";
import { KEDA } from "./keda.ts";
import { NAMESPACE } from "./namespace.ts";
import { POD } from "./pod.ts";
import { WORKLOAD } from "./workload.ts";

export const EDITS = [...AUTOSCALER, ...WORKLOAD, ...POD, ...NAMESPACE, ...CLUSTER, ...KEDA];

export function editNamed(name: string): Edit {
  const edit = EDITS.find((one) => one.name === name);
  if (!edit) throw new Error(`there is no edit "${name}" in e2e/mutations/edits/`);
  return edit;
}

/** No edit is in two of them. */
export function pairsOf(seed: number, count: number): Edit[][] {
  const { pick } = randomFrom(seed);
  const pairs: Edit[][] = [];
  while (pairs.length < count) {
    const unused = EDITS.filter((edit) => !pairs.flat().includes(edit));
    const first = pick(unused);
    pairs.push([first, pick(unused.filter(({ parts }) => !parts.some((part) => first.parts.includes(part))))]);
  }
  return pairs;
}
