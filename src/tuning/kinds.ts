import type { Replay } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import type { TuningInput } from "./model/input.ts";
import { QUEUE } from "./queues/queue.ts";
import type { WorkloadKind } from "./search/workload-kind.ts";
import { SERVICE } from "./services/service.ts";

export function kindOf({ worker }: TuningInput): WorkloadKind {
  return worker ? QUEUE : SERVICE;
}

export function isAtRisk(input: TuningInput, base: Replay, score: Score): boolean {
  return kindOf(input).isAtRisk(input, base, score);
}
