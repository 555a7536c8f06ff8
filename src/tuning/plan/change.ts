// All that differs between the two sides of an autoscaler, and what can be said of it before any history is read.
import { isResource } from "../../autoscaling/pod-groups.ts";
import { named } from "../../common/phrases.ts";
import { targetOf } from "../model/candidate.ts";
import { targetValueText } from "../model/tunables.ts";
import { endedFaults, newFaults, newRefusal } from "./faults.ts";
import { type PodChange, podChangeOf } from "./pod-change.ts";
import { type QuotaChange, quotaChangeOf } from "./quota-change.ts";
import { type SettingsDifference, settingsChangeOf } from "./settings-change.ts";
import type { Side } from "./side.ts";
import { type TriggerChange, triggerChangeOf } from "./trigger-change.ts";
import { cannotJudge, type Difference, notModelled, type PlanReason } from "./verdict.ts";

export interface AutoscalerChange extends Difference {
  /** Absent where nothing can be replayed. One of `reasons` then says why. */
  readonly parts?: ChangeParts;
}

export interface ChangeParts {
  /** For a new autoscaler, this is `after` too. */
  readonly before: Side;
  readonly after: Side;
  readonly isNew: boolean;
  readonly settings: SettingsDifference;
  readonly triggers: TriggerChange;
  readonly pod: PodChange;
  readonly quota: QuotaChange;
}

/** Undefined where nothing differs that affects scaling. */
export function changeOf(before: Side, after: Side): AutoscalerChange | undefined {
  if (before.unjudged || after.unjudged) return ofUnjudged(before, after);
  const parts = partsOf(before, after);
  const { settings, triggers, pod, quota } = parts;
  const [oldTarget, newTarget] = [before, after].map(({ hpa }) => named(hpa.targetRef));
  const isRetargeted = oldTarget?.toLowerCase() !== newTarget?.toLowerCase();
  const ofSpec = [
    ...(before.hpa.name === after.hpa.name ? [] : [`renamed from "${before.hpa.name}"`]),
    ...(isRetargeted ? [`target ${oldTarget} → ${newTarget}`] : pod.changes),
    ...settings.changes,
    ...triggers.changes,
    ...(isRetargeted ? [] : quota.changes),
  ];
  // What files show and a cluster does not is no change by itself, since the two are diagnosed from other evidence.
  const diagnosed = before.isLive && ofSpec.length === 0 ? [] : newFaults(before, after, pod.pod);
  const faults = [...diagnosed, ...newRefusal(before, after, pod, quota)];
  const changes = [...ofSpec, ...endedFaults(before, after).map((reason) => `fixes ${reason}`)];
  if (changes.length === 0)
    return faults.length > 0 ? { changes: ["another object that affects it"], reasons: faults } : undefined;
  if (isRetargeted)
    return {
      changes,
      reasons: [...faults, cannotJudge("It scales another workload, and its history is that of the old one.")],
    };
  return withObstacle({ changes, reasons: [...faults, ...pod.reasons, ...triggers.reasons] }, parts);
}

export function additionOf(after: Side): AutoscalerChange {
  if (after.unjudged) return { changes: ["new autoscaler"], reasons: unjudgedReasons(undefined, after) };
  const parts = { ...partsOf(after, after), isNew: true };
  const { min, max } = parts.settings.after;
  const targets = after.metrics.map((metric) => `${metric.name} target ${targetValueText(metric, targetOf(metric))}`);
  const changes = [[`new autoscaler with ${min} to ${max} replicas`, ...targets].join(", ")];
  const reasons = [...newFaults(undefined, after, after.pod), ...newRefusal(undefined, after, parts.pod, parts.quota)];
  return withObstacle({ changes, reasons }, parts);
}

/** Only autoscalers are read, so whether its workload stays, and with how many replicas, is not known. */
export function removalOf({ hpa }: Side): AutoscalerChange {
  const message = `If ${named(hpa.targetRef)} stays, nothing will scale it. It keeps the replicas that it has or that its manifest sets, so set them for the peak.`;
  return { changes: ["autoscaler removed"], reasons: [cannotJudge(message)] };
}

function partsOf(before: Side, after: Side): ChangeParts {
  const triggers = triggerChangeOf(before.owners.scaledObject, after.owners.scaledObject);
  const pod = podChangeOf(before, after);
  const settings = settingsChangeOf(before, after, triggers);
  return { before, after, isNew: false, settings, triggers, pod, quota: quotaChangeOf(before, after, pod.nextPod) };
}

/** Only CPU and memory are recorded without an HPA that reads them. */
function withObstacle({ changes, reasons }: Difference, parts: ChangeParts): AutoscalerChange {
  const { isNew, after, settings } = parts;
  const unrecorded = (isNew ? after.metrics : settings.added).find((metric) => !isResource(metric));
  if (!unrecorded) return { changes, reasons, parts };
  const what = `the metric "${unrecorded.name}" as it is now written: no autoscaler has read it yet, so it has no history`;
  return { changes, reasons: [...reasons, notModelled(what)] };
}

function ofUnjudged(before: Side, after: Side): AutoscalerChange {
  const changes = [after.unjudged ? "its manifest cannot be judged" : "its manifest can be judged again"];
  return { changes, reasons: unjudgedReasons(before, after) };
}

function unjudgedReasons(before: Side | undefined, after: Side): PlanReason[] {
  const { message = "" } = after.unjudged ?? before?.unjudged ?? {};
  const faults = before?.unjudged ? [] : newFaults(before, after, after.pod);
  const why = message.replace(/^cannot tell: /, "").replace(/\.$/, "");
  return faults.length > 0 ? faults : [cannotJudge(`The two sides cannot be compared: ${why}.`)];
}
