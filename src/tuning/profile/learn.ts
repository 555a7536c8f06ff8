// Learns from the history, once, how a service's pods use CPU and memory. Every goal uses the result.
import { replay } from "../../simulation/replay.ts";
import { replayOf, type TuningInput, withEnoughPods } from "../model/input.ts";
import { burnOf } from "./burn.ts";
import { memoryUseOf } from "./memory.ts";
import { mostCpuOf } from "./threads.ts";

export function withProfile(input: TuningInput): TuningInput {
  const { history, main, worker } = input;
  const use = history.containers?.find(({ name }) => name === main);
  // A worker is judged by its waits, so none of this applies to it.
  if (worker) return input;
  const burn = burnOf(history.podStarts ?? []);
  const base = replayOf({ ...input, profile: { burn } });
  // A manifest may have too few replicas to begin with, and no real pod had that load.
  const ready = history.recording?.ready ?? replay(withEnoughPods(input, base)).ready;
  const profile = {
    mostCpuMilli: mostCpuOf(input, base, ready, use),
    burn,
    memory: use && memoryUseOf(base, ready, use),
    oomKilled: use?.oomKilled,
  };
  return { ...input, profile };
}
