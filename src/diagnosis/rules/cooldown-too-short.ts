import { formatDuration } from "../../common/duration.ts";
import type { Facts } from "../facts/facts.ts";
import { cooldownMsOf, lastWakeFailed, WAKES_COUNT_FOR_MS } from "../history/wakes.ts";
import { cannotTell, fault, NO_HISTORY, PASS, type Rule } from "./rule.ts";

interface Subject {
  /** `declared`: the settings allow it, and it has not been seen to happen. */
  readonly case: "seen" | "declared";
  readonly setting: string;
  readonly cooldownMs: number;
  /** The least that a pod takes to turn Ready, where that is declared. */
  readonly startupMs?: number;
}

export const cooldownTooShort: Rule<Subject> = {
  check(facts, { wakes, noneReady, recorded }) {
    const cooldownMs = cooldownMsOf(facts);
    if (cooldownMs === undefined || facts.owners.pausedBy) return PASS;
    const setting = facts.owners.scaledObject ? "cooldownPeriod" : "behavior.scaleDown.stabilizationWindowSeconds";
    const declaredMs = facts.declared.startupMs ?? facts.target?.template?.spec.readinessDelayMs ?? 0;
    const subject = { setting, cooldownMs, startupMs: declaredMs > cooldownMs ? declaredMs : undefined };

    const [first, lastButOne] = [wakes[0], wakes.at(-2)];
    if (first && lastButOne) {
      if (lastWakeFailed(wakes, noneReady)) return cannotTell("the pods failed before the cooldown ended");
      return fault({
        subject: { case: "seen", ...subject },
        numbers: {},
        began: first.from,
        observedSince: first.from,
        endsAt: lastButOne.from + WAKES_COUNT_FOR_MS,
      });
    }
    if (subject.startupMs !== undefined && mayGoIdleUnserved(facts)) {
      return fault({ subject: { case: "declared", ...subject }, numbers: {}, severity: "info" });
    }
    return recorded ? PASS : NO_HISTORY;
  },

  describe({ case: known, setting, cooldownMs, startupMs }) {
    const cooldown = `${setting} of ${formatDuration(cooldownMs)}`;
    const startup = startupMs === undefined ? undefined : formatDuration(startupMs);
    return {
      message:
        known === "seen"
          ? `the target is repeatedly scaled back to zero before a pod is Ready, with a ${cooldown}`
          : `a pod takes at least ${startup} to turn Ready, so a ${cooldown} may scale it back to zero before it has served`,
      fix: `Raise ${setting} well above the ${startup ?? "time"} that a pod takes to turn Ready, or keep one replica running.`,
      evidence: [
        known === "seen"
          ? "no pod has been Ready since the first of those activations"
          : "that happens when the trigger can turn inactive before any pod has done the work, as a request rate can",
      ],
    };
  },
};

/**
 * A backlog stays active until a pod has processed it, and a schedule until its end. Other triggers may turn inactive
 * by themselves.
 */
function mayGoIdleUnserved({ owners: { scaledObject } }: Facts): boolean {
  const wakers = scaledObject?.triggers.filter(({ type }) => !["cpu", "memory", "cron"].includes(type));
  return wakers?.some(({ reads }) => reads !== "backlog") ?? true;
}
