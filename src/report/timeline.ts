// The replica changes and the faults of one HPA, in the order in which they came.
import { type HpaHealthStatus, type ReplicaChange, toTimestamp } from "../api/hpa-health.ts";
import { formatDuration } from "../common/duration.ts";
import type { Snapshot } from "../diagnosis/snapshot.ts";
import { Page } from "./terminal.ts";

const INDENT = 2;
const RECENT_CHANGES = 10;
const LONGEST_BAR = 16;

export function writeTimeline(
  page: Page,
  { hpa, now, previous }: Snapshot,
  { history, episodes = [], findings }: HpaHealthStatus,
): void {
  const isNearFault = ({ time }: ReplicaChange): boolean =>
    episodes.some(({ start, end }) => time >= start && time <= end);
  const changes = history.filter((change, index) => index >= history.length - RECENT_CHANGES || isNearFault(change));
  page.heading(
    `Replica changes and faults, in UTC${changes.length < history.length ? `; ${history.length - changes.length} older changes left out` : ""}`,
  );

  const scale = Math.min(1, LONGEST_BAR / Math.max(...changes.map(({ to }) => to)));
  const lasting = previous ? findings.filter(({ severity }) => severity !== "info") : [];
  const entries = [
    ...changes.map(({ time, from, to, by, manager }) => ({
      time,
      text: `${from} → ${to} ${"█".repeat(Math.ceil(to * scale))} ${by === "Other" && manager ? manager : by}`,
    })),
    ...episodes.flatMap(({ reason, state, message, start, end, needed, ready }) => {
      const worst = needed === undefined ? "" : `; at worst ${needed} needed and ${ready} Ready`;
      return [
        { time: start, text: `${reason} began (${state}): ${message}` },
        { time: end, text: `${reason} ended after ${formatDuration(Date.parse(end) - Date.parse(start))}${worst}` },
      ];
    }),
    ...lasting.map(({ reason, since }) => ({ time: since, text: `${reason} began, and has not ended` })),
  ];
  for (const { time, text } of entries.sort((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
    const at = Date.parse(time);
    page.paragraph(INDENT, text, {
      text: `${toTimestamp(at).slice(0, 19).replace("T", " ")} ${formatDuration(now - at).padStart(4)} ago `,
      colour: "dim",
    });
  }
  if (changes.length > 0) return;
  const { lastScaleAt } = hpa.status;
  const last = lastScaleAt === undefined ? "has never scaled" : `last scaled ${formatDuration(now - lastScaleAt)} ago`;
  page.paragraph(INDENT, `${previous ? "No change recorded" : "No history"}. The HPA ${last}.`);
}
