// Whether each change of settings in the history worked. What followed it is compared with a replay of the earlier settings.
import { isSameData } from "../../common/same-data.ts";
import type { Replay } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import { isAtRisk } from "../kinds.ts";
import type { Candidate } from "../model/candidate.ts";
import { timeOf, todayOf, type TuningInput } from "../model/input.ts";
import { type Period, replayDuring } from "../model/periods.ts";
import type { Recorded } from "../model/recording.ts";
import { type Saving, savingOf } from "../model/saving.ts";
import { knownHours } from "../model/spans.ts";
import { changesText } from "../model/tunables.ts";

export type PastVerdict = "Helped" | "Hurt" | "NoEffect" | "TooEarly";

export interface PastChange {
  readonly time: number;
  readonly changes: readonly string[];
  /** The known hours from it until the next change. The other figures are of that time. */
  readonly hours: number;
  readonly saving: Saving;
  readonly hoursAboveCeiling: number;
  readonly earlierHoursAboveCeiling: number;
  /** Present where pods began to run out of memory after it. */
  readonly oomKills?: number;
  readonly verdict: PastVerdict;
}

export interface PastChanges {
  /** Oldest first. */
  readonly pastChanges: readonly PastChange[];
  /** The settings before the last change, where that one hurt and is still in force. */
  readonly revert?: Candidate;
  readonly lastChangeAt?: number;
}

/** Until then, a change is not known to have met the load of an ordinary day. */
export const SETTLING_HOURS = 72;
/** One edit may reach the HPA and the pods at different times, and `behavior` is dated to about this. */
const ONE_EDIT_MS = 3_600_000;
/** A real run has rollouts and lost pods, which a replay lacks. Two overloads differ only beyond both of these. */
const CLEARLY_LONGER = { factor: 1.5, hours: 0.5 };
const LEAST_SAVING = 0.03;

export function pastChangesOf(input: TuningInput, base: Replay, recorded: Recorded | undefined): PastChanges {
  if (!recorded) return { pastChanges: [] };
  const edits = editsIn(input, recorded.periods);
  const pastChanges = edits.map((edit) => judged(input, base, recorded, edit));
  const [edit, last] = [edits.at(-1), pastChanges.at(-1)];
  const isInForce = isSameData(edit?.after.settings, todayOf(input));
  return {
    pastChanges,
    revert: last?.verdict === "Hurt" && isInForce ? edit?.before.settings : undefined,
    lastChangeAt: last?.time,
  };
}

interface Edit {
  readonly before: Period;
  readonly after: Period;
}

/** What was in force only briefly is part of the edit that followed it. An edit that was undone that soon is ignored. */
function editsIn(input: TuningInput, periods: readonly Period[]): Edit[] {
  const lasting = periods.filter(
    ({ from, to }, index) =>
      index === 0 || index === periods.length - 1 || (to - from) * input.settings.syncPeriodMs > ONE_EDIT_MS,
  );
  const changed = lasting.flatMap((after, index) => {
    const before = lasting[index - 1];
    return before && changesText(input, after.settings, before.settings).length > 0 ? { before, after } : [];
  });
  const end = periods.at(-1)?.to ?? 0;
  return changed.map(({ before, after }, index) => ({
    before,
    after: { ...after, to: changed[index + 1]?.before.to ?? end },
  }));
}

function judged(input: TuningInput, base: Replay, { run }: Recorded, { before, after }: Edit): PastChange {
  const period = replayDuring(input, base, run, after);
  const earlier = replayDuring(input, base, run, { ...before, from: after.from, to: after.to });
  const [real, otherwise] = [scoreOf(period, run), scoreOf(earlier, replay(earlier))];
  const oomKills = newOomKills(input, after);
  return {
    time: timeOf(input, before.to),
    changes: changesText(input, after.settings, before.settings),
    hours: knownHours(period),
    saving: savingOf(otherwise, real, knownHours(period)),
    hoursAboveCeiling: real.hoursAboveCeiling,
    earlierHoursAboveCeiling: otherwise.hoursAboveCeiling,
    oomKills,
    verdict: verdictOf(period, real, otherwise, { isAtRisk: isAtRisk(input, period, real), isKilled: !!oomKills }),
  };
}

/** Undefined where some came before too, or where one alone may be chance. */
function newOomKills(input: TuningInput, { from, to }: Period): number | undefined {
  const all = input.history.containers?.flatMap(({ oomKillTimes = [] }) => oomKillTimes) ?? [];
  const kills = all.filter((time) => time < timeOf(input, to));
  return kills.length > 1 && kills.every((time) => time >= timeOf(input, from)) ? kills.length : undefined;
}

/** A change that only costs more may be meant for a load that is still to come, so it has not hurt. */
function verdictOf(
  period: Replay,
  real: Score,
  otherwise: Score,
  since: Record<"isAtRisk" | "isKilled", boolean>,
): PastVerdict {
  const hasFewerPods = real.replicaHours < (1 - LEAST_SAVING) * otherwise.replicaHours;
  if ((since.isAtRisk && isClearlyLonger(real, otherwise)) || (since.isKilled && hasFewerPods)) return "Hurt";
  if (knownHours(period) < SETTLING_HOURS) return "TooEarly";
  const costOf = ({ coreHours, replicaHours }: Score): number => coreHours ?? replicaHours;
  const isCheaper = costOf(real) < (1 - LEAST_SAVING) * costOf(otherwise);
  return isCheaper || isClearlyLonger(otherwise, real) ? "Helped" : "NoEffect";
}

function isClearlyLonger({ hoursAboveCeiling: one }: Score, { hoursAboveCeiling: other }: Score): boolean {
  return one > CLEARLY_LONGER.factor * other && one - other > CLEARLY_LONGER.hours;
}
