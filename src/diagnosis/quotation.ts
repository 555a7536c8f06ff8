// The cluster reports one fault in changing words: with another address, duration or id, or in two alternating Events.
// Each change of a finding's text is a write, so a stored line is kept for as long as it means the same.
import type { Finding } from "../api/hpa-health.ts";
import type { ClusterEvent } from "../autoscaling/objects.ts";
import { plainText } from "../common/plain-text.ts";
import { earliest } from "../common/times.ts";

export interface Quotation {
  /** Our own introduction, such as which container is meant. It may be empty, and is compared exactly. */
  readonly lead: string;
  /** The cluster's own words. Empty if it gives none at the moment, as between two retries. */
  readonly words: string;
}

/** The characters that are kept of each end of a long text. In a chain of errors, the cause comes last. */
const KEPT = { head: 110, tail: 190 };
/** The characters at each end that are compared. Where the middle was cut depends on the length of its numbers. */
const COMPARED = 70;
/** A kubelet rate-limits the Events of one pod to one every five minutes. */
const RECURS_WITHIN_MS = 10 * 60_000;

/** The first of these quotations as a line of evidence, unless the previous finding has a line for any of them. */
export function steadyLine(quotations: readonly Quotation[], previous: Finding | undefined): string | undefined {
  return steadyQuote("", quotations, previous);
}

/** The same for a line that is stored behind `label`. The result is without the label, so that a message can use it. */
export function steadyQuote(
  label: string,
  quotations: readonly Quotation[],
  previous: Finding | undefined,
): string | undefined {
  const stored = storedQuotes(label, previous).find((line) => quotations.some((quotation) => says(line, quotation)));
  const [first] = quotations;
  return stored ?? (first && [plainText(first.lead, 1000), excerpt(first.words)].filter(Boolean).join(": "));
}

/** The quotations that a stored finding has behind `label`. This is the only place that reads stored evidence back. */
export function storedQuotes(label: string, previous: Finding | undefined): string[] {
  return (previous?.evidence ?? []).flatMap((line) => (line.startsWith(label) ? line.slice(label.length) : []));
}

/** The newest of these Events, as a line that starts with `label`. */
export function newestWarning(
  label: string,
  events: readonly ClusterEvent[],
  previous: Finding | undefined,
): string | undefined {
  const quote = newestWarningQuote(label, events, previous);
  return quote && label + quote;
}

/** The same without the label. An Event that alternates with the newest may be quoted instead, if it was before. */
export function newestWarningQuote(
  label: string,
  events: readonly ClusterEvent[],
  previous: Finding | undefined,
): string | undefined {
  const sorted = events.toSorted((a, b) => b.lastAt - a.lastAt || (a.message < b.message ? -1 : 1));
  const [newest] = sorted;
  if (!newest) return undefined;
  const gist = gistOf(excerpt(newest.message));
  const repeats = sorted.filter(({ reason, message }) => reason === newest.reason && gistOf(excerpt(message)) === gist);
  const since = Math.max(earliest(repeats.map(({ firstAt }) => firstAt)) ?? 0, newest.lastAt - RECURS_WITHIN_MS);
  const current = sorted.filter((event) => event === newest || event.lastAt >= since);
  return steadyQuote(
    label,
    current.map(({ reason, message }) => ({ lead: plainText(reason), words: message })),
    previous,
  );
}

function says(line: string, { lead, words }: Quotation): boolean {
  const start = lead === "" ? "" : `${plainText(lead, 1000)}: `;
  if (words === "") return `${line}: `.startsWith(start);
  return line.startsWith(start) && gistOf(line.slice(start.length)) === gistOf(excerpt(words));
}

function excerpt(words: string): string {
  const text = plainText(words, Infinity).replace(/^\(combined from similar events\): /, "");
  if (text.length <= KEPT.head + KEPT.tail) return text;
  return plainText(`${text.slice(0, KEPT.head)}…${text.slice(-KEPT.tail)}`, Infinity);
}

/** The two ends of the text, without the words that have a digit in them. */
function gistOf(text: string): string {
  const gist = text.replace(/[\w.:-]+/g, (word) => (/\d/.test(word) ? "#" : word));
  return gist.slice(0, COMPARED) + gist.slice(-COMPARED);
}
