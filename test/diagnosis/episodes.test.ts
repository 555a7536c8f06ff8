import { expect, it } from "vitest";
import { toTimestamp } from "../../src/api/hpa-health.ts";
import { projectStoredStatus } from "../../src/cluster/project/stored-status.ts";
import { episodesOf } from "../../src/diagnosis/verdict/episodes.ts";
import { MINUTE, NOW, statusOf, watch } from "./fixtures.ts";

const finding = (reason, message = "", severity = "warning") => ({
  reason,
  severity,
  message,
  since: toTimestamp(NOW),
});
const status = (findings, replicas = {}, episodes?) => ({
  state: "Degraded",
  reason: findings[0]?.reason,
  findings,
  replicas,
  episodes,
});

/** One status a minute. */
function recordOf(...statuses) {
  let previous;
  for (const [minute, next] of statuses.entries()) {
    const { ended, worst } = episodesOf({ previous, now: NOW + minute * MINUTE, source: "watch" }, next);
    previous = { status: { ...next, episodes: ended ?? next.episodes }, memory: { findings: {}, worst } };
  }
  return previous.status.episodes;
}

it("records a fault when it ends, with the numbers and the words of its worst moment", () => {
  const capped = (needed, ready) => status([finding("CappedAtMax", `needs ${needed}`)], { needed, ready });
  expect(recordOf(capped(8, 5), capped(12, 5), capped(7, 5))).toBeUndefined();
  expect(recordOf(capped(8, 5), capped(12, 5), capped(7, 5), status([]))).toEqual([
    {
      reason: "CappedAtMax",
      state: "Degraded",
      message: "needs 12",
      start: toTimestamp(NOW),
      end: toTimestamp(NOW + 3 * MINUTE),
      needed: 12,
      ready: 5,
    },
  ]);
});

it("takes a blind HPA's shortfall from the moment at which it sees again", () => {
  expect(
    recordOf(status([finding("MetricsAPIUnavailable")], { ready: 2 }), status([], { needed: 9, ready: 2 })),
  ).toMatchObject([{ needed: 9, ready: 2 }]);
});

it("records neither what healed in its grace nor what has only stopped being the root cause", () => {
  expect(recordOf(status([finding("NoReadyPods", "", "info")]), status([]))).toBeUndefined();
  expect(
    recordOf(status([finding("Flapping")]), status([finding("MissingRequest"), finding("Flapping")])),
  ).toBeUndefined();
});

it("lets no fault that comes and goes wipe out another", () => {
  const flapping = (minute) => ({ ...finding("Flapping"), since: toTimestamp(NOW + minute * MINUTE) });
  const blinks = Array.from({ length: 30 }, (_, nth) => [status([flapping(2 * nth + 1)]), status([])]).flat();
  const episodes = recordOf(status([finding("MissingRequest")]), ...blinks);
  expect([episodes.length, episodes[0].reason, episodes.at(-1).end]).toEqual([
    20,
    "MissingRequest",
    toTimestamp(NOW + 60 * MINUTE),
  ]);
});

it("keeps them through a restart, and ends a fault that only the stored status knows", () => {
  const absent = { target: { state: "absent" } };
  const failing = watch(absent, { ...absent, now: NOW + 5 * MINUTE }).status;
  const restarted = (stored, now) =>
    statusOf({ now, source: "watch", previous: projectStoredStatus({ status: JSON.parse(JSON.stringify(stored)) }) });
  const healed = restarted(failing, NOW + 6 * MINUTE);
  expect(healed.episodes).toMatchObject([{ reason: "TargetNotFound", state: "Failing" }]);
  expect(restarted(healed, NOW + 9 * MINUTE).episodes).toEqual(healed.episodes);
});
