import type { History } from "../history/history.ts";
import type { RankedFinding } from "./findings.ts";
import type { Signals } from "./verdict.ts";

export function signalsOf(history: History, findings: readonly RankedFinding[]): Signals {
  const confirmed = findings.filter(({ severity }) => severity !== "info");
  return {
    capped: confirmed.some(({ reason }) => reason === "CappedAtMax"),
    flapping: confirmed.some(({ reason }) => reason === "Flapping"),
    metricsUnknown: confirmed.some(({ blinds }) => blinds?.length),
    directionChanges: history.reversals.length,
  };
}
