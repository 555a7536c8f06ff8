// ScaledObjects as the cache holds them, projected from what KEDA writes.
import { standInFor } from "../../src/autoscaling/keda.ts";
import { projectScaledObject } from "../../src/cluster/project/owners.ts";
import { condition, fetched, LONG_AGO, NOW, underKeda } from "./fixtures.ts";

export const ZERO = { asked: 0, status: { readings: [], scalingActive: condition("False", "ScalingDisabled") } };

/** Conditions are [type, status, reason, message], and have no time. */
export const aScaledObject = (conditions, { spec = {}, annotations = {}, health = {} } = {}) =>
  projectScaledObject({
    metadata: {
      namespace: "shop",
      name: "web",
      uid: "so",
      annotations,
      creationTimestamp: new Date(LONG_AGO).toISOString(),
    },
    spec: { scaleTargetRef: { name: "web" }, maxReplicaCount: 10, triggers: [{ type: "rabbitmq" }], ...spec },
    status: {
      health,
      conditions: conditions.map(([type, status, reason, message]) => ({ type, status, reason, message })),
    },
  });

export const withoutHpa = (scaledObject, options = {}) =>
  underKeda(scaledObject, { ...options, hpa: standInFor(scaledObject) });

/** Each is [reason, message, when it was first sent, when last]. */
export const warned = (...events) => ({
  evidence: {
    ownerEvents: fetched(
      events.map(([reason, message, firstAt = LONG_AGO, lastAt = NOW]) => ({ reason, message, firstAt, lastAt })),
    ),
  },
});
