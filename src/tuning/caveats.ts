// What a reader must know before trusting a figure or applying a change. Each is a whole sentence.
import { formatSpan } from "../common/duration.ts";
import { formatShare } from "../common/phrases.ts";
import type { Replay, Run } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import { type Candidate, RESOURCES } from "./model/candidate.ts";
import { hoursAtCpuLimit } from "./model/recording.ts";
import { changedResources, todaysRequests } from "./remedies.ts";
import { knownHours } from "./model/spans.ts";
import { type TuningInput, todayOf } from "./model/input.ts";

interface Scored {
  readonly run: Run;
  readonly score: Score;
}

export function hiddenDemandNotes(base: Replay, recorded: Scored | undefined, current: Scored): string[] {
  // A queue keeps what its workers cannot take.
  if (base.queue) return [];
  const { run, score } = recorded ?? current;
  const times = [
    ["at maxReplicas", score.hoursAtMax],
    ["at their CPU limit", hoursAtCpuLimit(base, run)],
  ] as const;
  const pods = recorded ? "In the recording the pods were" : "Under today's settings the pods would have been";
  return times.flatMap(([where, hours]) =>
    hours > 0
      ? `${pods} ${where} for ${formatSpan(hours * 3_600_000)} (${formatShare(hours / knownHours(base))} of the time). A load that was measured then may be only a lower bound.`
      : [],
  );
}

export function sizingNotes(input: TuningInput, sized: Candidate): string[] {
  const { pod, main, history } = input;
  const today = { ...todayOf(input), requests: todaysRequests(input) };
  const changed = changedResources(today, sized);
  const growth = (resource: (typeof RESOURCES)[number]): number =>
    (sized.requests?.[resource] ?? NaN) / (today.requests[resource] ?? NaN);
  const isGuaranteed = pod?.containers.every(({ requests, limits }) =>
    RESOURCES.every((name) => limits[name] && limits[name] === requests[name]),
  );
  const use = history.containers?.find(({ name }) => name === main);
  const notes = [
    [
      sized.min < today.min,
      "A floor may be there for reasons that we cannot see, such as one pod in each zone or a peak that is rarer than this history.",
    ],
    [changed.length > 0, `A new request for container "${main}" replaces the pods. Its limits stay as they are.`],
    [
      changed.length > 0 && isGuaranteed,
      "With a request below its limit, the pods' Guaranteed QoS ends: they become Burstable.",
    ],
    [growth("cpu") < 1, "A pod may need more CPU to start than to serve."],
    [growth("cpu") > 1, "Fewer pods may each need more memory than was recorded."],
    [
      growth("memory") < 1 && use?.oomKilled === undefined,
      "Nothing recorded whether a container was killed for its memory. If one was, keep the memory request.",
    ],
  ] as const;
  return [
    "rightsized rests on the whole history, so that no peak is left out. Its check is that it holds at twice the load.",
    ...notes.flatMap(([applies, note]) => (applies ? note : [])),
  ];
}
