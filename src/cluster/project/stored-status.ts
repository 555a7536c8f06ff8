import * as v from "valibot";
import { EPISODE_LIMIT, HISTORY_LIMIT, type HpaHealthStatus, PATCH_TYPES } from "../../api/hpa-health.ts";
import { SEVERITIES, STATES } from "../../api/reasons.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import type { KubeObject } from "../../kube/resource.ts";

export interface RawHpaHealth extends KubeObject {
  readonly status?: unknown;
}

export interface StoredStatus {
  /** The UID of the HPA that it was written for. */
  readonly ownerUid?: string;
  readonly scaledObjectUid?: string;
  readonly status?: HpaHealthStatus;
}

/** A stored status may have been edited by hand. Its valid parts are kept, above all its history. */
export function projectStoredStatus({ metadata, status }: RawHpaHealth): StoredStatus {
  const uidOf = (kind: string): string | undefined => metadata?.ownerReferences?.find((one) => one.kind === kind)?.uid;
  const owners = { ownerUid: uidOf("HorizontalPodAutoscaler"), scaledObjectUid: uidOf("ScaledObject") };
  const parts = v.safeParse(PARTS, status);
  if (!parts.success) return { ...owners, status: undefined };
  const history = parts.output.history.slice(-HISTORY_LIMIT);
  const episodes = parts.output.episodes.length > 0 ? parts.output.episodes.slice(-EPISODE_LIMIT) : undefined;
  return { ...owners, status: { ...v.parse(HEADLINE, status), ...parts.output, history, episodes } };
}

/**
 * The stored status, unless it was written for an earlier HPA of the same name. HPAs of the same ScaledObject do share
 * it.
 */
export function statusFor(
  stored: StoredStatus | undefined,
  hpa: Hpa,
  scaledObject?: { readonly uid: string },
): HpaHealthStatus | undefined {
  // A stand-in has its ScaledObject's UID.
  const isOwn = stored?.ownerUid === hpa.uid || stored?.scaledObjectUid === (scaledObject ?? hpa).uid;
  return isOwn ? stored.status : undefined;
}

const text = v.string();
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const time = v.pipe(
  text,
  // The API server takes some times that it would refuse in the form in which we write them back.
  v.check((written) => Date.parse(written) >= 0 && Date.parse(written) < Date.UTC(9999, 0)),
);

const json = v.pipe(text, v.parseJson(), v.stringifyJson());

/** A list without its invalid items. */
function validItems<Item extends object>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> {
  const items = v.optional(v.fallback(v.array(v.fallback(v.optional(item), undefined)), []), []);
  return v.pipe(
    items,
    v.transform((all) => all.filter((entry) => entry !== undefined)),
  );
}

/** No diagnosis gives the fallback's empty reason, so nothing is carried over from it. */
const HEADLINE = v.fallback(v.object({ state: v.picklist(STATES), reason: text, message: text, since: time }), {
  state: "Unknown",
  reason: "",
  message: "",
  since: "1970-01-01T00:00:00Z",
});

const PARTS = v.object({
  replicas: v.fallback(
    v.object({ ready: v.optional(count), asked: v.optional(count), needed: v.optional(count), min: count, max: count }),
    { min: 0, max: 0 },
  ),
  findings: validItems(
    v.object({
      reason: text,
      severity: v.picklist(SEVERITIES),
      message: text,
      fix: text,
      patch: v.fallback(
        v.optional(v.object({ apiVersion: text, kind: text, name: text, type: v.picklist(PATCH_TYPES), body: json })),
        undefined,
      ),
      evidence: v.array(text),
      since: time,
    }),
  ),
  metrics: validItems(
    v.object({
      type: text,
      name: text,
      container: v.optional(text),
      target: text,
      cause: v.optional(text),
      trend: v.optional(v.picklist(["Flat", "Growing"])),
    }),
  ),
  conditions: validItems(
    v.object({
      type: text,
      status: v.picklist(["True", "False", "Unknown"]),
      reason: text,
      message: text,
      lastTransitionTime: time,
    }),
  ),
  history: validItems(
    v.object({
      time,
      from: count,
      to: count,
      by: v.picklist(["Autoscaler", "Other", "Unknown"]),
      manager: v.optional(text),
      viaScale: v.optional(v.boolean()),
      generation: v.optional(count),
      forcedBy: v.optional(v.picklist(["minReplicas", "maxReplicas"])),
    }),
  ),
  episodes: validItems(
    v.object({
      reason: text,
      state: v.picklist(STATES),
      message: text,
      start: time,
      end: time,
      needed: v.optional(count),
      ready: v.optional(count),
    }),
  ),
  overshoot: v.fallback(
    v.optional(
      v.object({
        before: count,
        justified: count,
        peak: count,
        mechanism: v.picklist(["StartupCPU", "StartupMemory", "Rollout", "ReplayedSpike"]),
      }),
    ),
    undefined,
  ),
});
