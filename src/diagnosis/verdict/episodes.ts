// The record of faults that have ended. It changes only in the write that ends a fault or resumes one.
import { type Episode, EPISODE_LIMIT, type HpaHealthStatus, toTimestamp } from "../../api/hpa-health.ts";
import { groupBy } from "../../common/group-by.ts";
import type { Memory, Shortfall } from "../memory.ts";
import type { Snapshot } from "../snapshot.ts";

export interface Episodes {
  readonly ended?: readonly Episode[];
  readonly worst?: Memory["worst"];
}

export function episodesOf({ previous, now, source }: Snapshot, status: HpaHealthStatus): Episodes {
  // A single check cannot know when a stored finding ended.
  if (!previous || source !== "watch") return { ended: previous?.status.episodes };

  const ended: Episode[] = [];
  const { stored, worst } = resumeEpisodes(previous.status.episodes ?? [], status);
  for (const { reason, severity, message, since } of previous.status.findings) {
    if (severity === "info") continue;
    const soFar = worseOf(previous.memory?.worst?.[reason], shortfallOf(previous.status, message));
    if (status.findings.some((finding) => finding.reason === reason && finding.severity !== "info")) {
      if (soFar) worst[reason] = soFar;
      continue;
    }
    ended.push({
      reason,
      state:
        previous.status.reason === reason ? previous.status.state : severity === "critical" ? "Failing" : "Degraded",
      message,
      start: since,
      end: toTimestamp(previous.memory?.findings[reason]?.absentSince ?? now),
      // The shortfall of an HPA whose metrics failed shows only once they work again.
      ...worseOf(soFar, previous.status.replicas.needed === undefined ? shortfallOf(status, message) : undefined),
    });
  }
  return {
    ended: stored.length + ended.length > 0 ? withinLimit([...stored, ...ended]) : undefined,
    worst: Object.keys(worst).length > 0 ? worst : undefined,
  };
}

/** Takes the episodes of faults that have come back out of the record, with their worst moments. */
function resumeEpisodes(
  episodes: readonly Episode[],
  { findings }: HpaHealthStatus,
): { stored: readonly Episode[]; worst: Record<string, Shortfall> } {
  const resumed = episodes.filter(({ reason, start }) =>
    findings.some((finding) => finding.reason === reason && finding.since === start && finding.severity !== "info"),
  );
  const worst: Record<string, Shortfall> = {};
  for (const { reason, needed, ready, message } of resumed) {
    if (needed !== undefined && ready !== undefined) worst[reason] = { needed, ready, message };
  }
  return { stored: episodes.filter((episode) => !resumed.includes(episode)), worst };
}

function shortfallOf({ replicas: { needed, ready } }: HpaHealthStatus, message: string): Shortfall | undefined {
  return needed !== undefined && ready !== undefined && needed > ready ? { needed, ready, message } : undefined;
}

function worseOf(one: Shortfall | undefined, other: Shortfall | undefined): Shortfall | undefined {
  return !one || (other && other.needed - other.ready > one.needed - one.ready) ? other : one;
}

/**
 * The oldest episode of the most common reason is dropped first, so that an intermittent fault does not push out the
 * others.
 */
function withinLimit(episodes: readonly Episode[]): readonly Episode[] {
  if (episodes.length <= EPISODE_LIMIT) return episodes;
  const [commonest] = [...groupBy(episodes, ({ reason }) => reason).values()].sort((a, b) => b.length - a.length);
  return withinLimit(episodes.filter((episode) => episode !== commonest?.[0]));
}
