// Whether the recording contradicts the service time that was declared.
import { formatSpan } from "../../common/duration.ts";
import type { TuningInput } from "../model/input.ts";
import { recordedQueueOf, type Spell } from "./spells.ts";

/** Ready pods and a backlog are measured at different moments, so a smaller difference says nothing. */
const CLEARLY = 1.2;
const LEAST_MESSAGES = 100;

/** A clause on the service time, where that can be why a replay misses the recording. */
export function serviceTimeDoubt(input: TuningInput): string | undefined {
  const { worker, history } = input;
  const [recorded, arrivals] = [recordedQueueOf(input), history.loads[worker?.metric ?? -1]];
  if (!worker || !recorded || !arrivals) return undefined;
  const { workers, growth, spells, syncMs } = recorded;
  const podMsPerMessage = (state: Spell["state"]): number => {
    let [podMs, messages] = [0, 0];
    for (const { from, to } of spells.filter((spell) => spell.state === state)) {
      for (let sync = from; sync < to; sync++) {
        const done = ((arrivals[sync] ?? NaN) * syncMs) / 1e6 - (growth[sync] ?? NaN);
        if (!Number.isNaN(done)) [podMs, messages] = [podMs + (workers[sync] ?? 0) * syncMs, messages + done];
      }
    }
    return messages >= LEAST_MESSAGES ? podMs / messages : NaN;
  };

  const declared = worker.queue.serviceMs;
  const blame = (shown: string, ms: number): string =>
    `The service time of ${formatSpan(declared)} is the likely cause: the recording shows ${shown} ${formatSpan(Number(ms.toPrecision(2)))} for each message of a busy pod`;
  const whileBusy = podMsPerMessage("waiting");
  if (whileBusy > CLEARLY * declared || whileBusy < declared / CLEARLY) return blame("about", whileBusy);
  // Pods that are partly idle show only how long a message takes at most.
  const atMost = podMsPerMessage("empty");
  return Number.isNaN(whileBusy) && atMost < declared / CLEARLY ? blame("at most", atMost) : undefined;
}
