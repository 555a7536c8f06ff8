// The replicas that KEDA's cron triggers ask for. They are a floor, and never a load.
import { Cron } from "croner";
import type { Trigger } from "../../autoscaling/triggers.ts";
import { messageOf } from "../../common/errors.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Obstacle } from "./obstacle.ts";

export function scheduleObstacle(crons: readonly Trigger[]): Obstacle | undefined {
  try {
    scheduleOf(crons, 0, 1, 1);
    return undefined;
  } catch (error) {
    return { cause: "a wrong cron trigger", reason: `a cron trigger cannot be read: ${plainText(messageOf(error))}` };
  }
}

export function scheduleOf(crons: readonly Trigger[], start: number, syncMs: number, length: number): Int32Array {
  const replicas = new Int32Array(length);
  for (const { metadata } of crons) {
    const { timezone, desiredReplicas } = metadata;
    const [opens, closes] = [metadata.start, metadata.end].map((pattern = "") => cronOf(pattern, timezone));
    for (let sync = 0; sync < length;) {
      const now = new Date(start + sync * syncMs);
      const [opensAt = Infinity, closesAt = Infinity] = [opens, closes].map((cron) => cron?.nextRun(now)?.getTime());
      const end = Math.min(length, Math.max(sync + 1, Math.ceil((Math.min(opensAt, closesAt) - start) / syncMs)));
      // As KEDA tells it: it is open unless the next thing to happen is that it opens.
      const asked = opensAt < closesAt ? 0 : Number(desiredReplicas) || 0;
      for (; sync < end; sync++) replicas[sync] = Math.max(replicas[sync] ?? 0, asked);
    }
  }
  return replicas;
}

/** As KEDA's parser reads it: a prefix overrides the zone, `0/6` is a step from 0, and `?` is `*`. */
function cronOf(written: string, ofTrigger = ""): Cron {
  const [, ofPrefix = "Local", pattern = ""] = /^(?:(?:CRON_)?TZ=(\S*) )?(.*)$/s.exec(written) ?? [];
  const zone = ofPrefix === "Local" ? ofTrigger : ofPrefix;
  // Local is the zone of keda-operator's container, which has none, and never that of this machine.
  const timezone = zone === "Local" || zone === "" ? "UTC" : zone;
  return new Cron(pattern.trim().replaceAll("?", "*"), { timezone, sloppyRanges: true });
}
