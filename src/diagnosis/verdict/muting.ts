// Which findings do not count: those that cannot matter, and those that the HPA's owner asked us to ignore.
import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import { FINDING_REASONS, type FindingReason, traitsOf } from "../../api/reasons.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { nearest } from "../../common/nearest.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Facts } from "../facts/facts.ts";

export type Muting = "cannot-move" | "ignored";

export function muting({ hpa, now, switchedOff, owners }: Facts, reason: FindingReason): Muting | undefined {
  if (ignoredNames(hpa).includes(reason) && now < ignoredUntil(hpa)) return "ignored";
  return traitsOf(reason).needsRoomToScale && (hpa.min === hpa.max || switchedOff || owners.pausedBy)
    ? "cannot-move"
    : undefined;
}

/** A line of evidence for a finding that the annotation names. */
export function ignoreNote({ hpa, now }: Facts, reason: FindingReason): string | undefined {
  if (!ignoredNames(hpa).includes(reason)) return undefined;
  return Number.isNaN(ignoredUntil(hpa))
    ? `not ignored: ${IGNORE_UNTIL_ANNOTATION} is not an RFC 3339 time, such as 2030-01-31T12:00:00Z`
    : `${now < ignoredUntil(hpa) ? "ignored" : "no longer ignored"} by ${IGNORE_REASONS_ANNOTATION}`;
}

export interface Misspelling {
  readonly meant?: FindingReason;
  readonly hint: string;
}

/** Enough to correct an annotation with, and a bound on the work that a long one causes. */
const MOST_HINTS = 3;

/** The names in the annotation that are not the reason of any finding, and so ignore nothing. */
export function misspellings(hpa: Hpa): Misspelling[] {
  const unknown = ignoredNames(hpa).filter((name) => !FINDING_REASONS.some((reason) => reason === name));
  return unknown.slice(0, MOST_HINTS).map((name) => {
    const [meant] = nearest(name, FINDING_REASONS, (reason) => reason);
    const problem = `"${plainText(name, 60)}" in ${IGNORE_REASONS_ANNOTATION} is not a reason that can be ignored`;
    return { meant, hint: meant ? `${problem} (did you mean ${meant}?)` : problem };
  });
}

function ignoredNames({ ignoreReasons }: Hpa): string[] {
  return ignoreReasons?.split(/[\s,]+/).filter(Boolean) ?? [];
}

/** NaN for a malformed time, which ignores nothing: a typing error must not silence an HPA for ever. */
export function ignoredUntil({ ignoreUntil }: Hpa): number {
  if (ignoreUntil === undefined) return Infinity;
  const text = ignoreUntil.trim();
  return /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text) ? Date.parse(text) : NaN;
}
