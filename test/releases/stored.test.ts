import { describe, expect, it } from "vitest";
import { ClusterCache } from "../../src/cluster/cache.ts";
import { gatherSnapshot } from "../../src/cluster/gather.ts";
import { projectStoredStatus } from "../../src/cluster/project/stored-status.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";
import { RELEASES } from "./releases.ts";

const GRACE_MS = 600_000;

describe.each(RELEASES)("what $commit stored", ({ stored, cluster }) => {
  const healthIn = (namespace) => stored.healths.find(({ metadata }) => metadata.namespace === namespace);

  /** The first verdict of an operator that starts on that cluster. */
  function resumed(namespace, now = Date.parse(stored.takenAt)) {
    const cache = new ClusterCache();
    for (const object of cluster) cache.put(object.kind, object);
    cache.setUnreadable("APIService", "not in the fixture");
    const controller = { ...DEFAULT_SETTINGS.controller, syncPeriodMs: 2000 };
    const snapshot = gatherSnapshot(cache, cache.in(namespace).hpas.get("web"), {
      now,
      settings: { ...DEFAULT_SETTINGS, gracePeriodMs: GRACE_MS, controller },
      source: "watch",
      evidence: {},
      observedChanges: [],
      previous: projectStoredStatus(healthIn(namespace)),
    });
    return diagnose(snapshot).status;
  }

  const namespaces = stored.healths.map(({ metadata }) => metadata.namespace);

  it.each(namespaces)("opens whole: %s", (namespace) => {
    const { metadata, status } = healthIn(namespace);
    expect(projectStoredStatus({ metadata, status })).toEqual({ ownerUid: metadata.ownerReferences[0].uid, status });
  });

  it.each(namespaces)("is carried on with its dates, its history and its overshoot: %s", (namespace) => {
    const lasting = ({ state, reason, since, history, overshoot, findings }) => ({
      headline: { state, reason, since },
      history,
      overshoot,
      findings: findings.map((finding) => [finding.reason, finding.severity, finding.since]),
    });
    expect(lasting(resumed(namespace))).toEqual(lasting(healthIn(namespace).status));
  });

  it("ends a grace period when the release would have", () => {
    const end = Date.parse(healthIn("in-grace").status.since) + GRACE_MS;
    expect([end - 1, end].map((now) => resumed("in-grace", now).state)).toEqual(["Pending", "Failing"]);
  });
});
