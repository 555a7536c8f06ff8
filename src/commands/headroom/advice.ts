// The minReplicas and maxReplicas to set ahead of the load, or why changing them would not help.
import type { Patch } from "../../api/hpa-health.ts";
import { adviceSettingsOf, whyFixed } from "../../autoscaling/annotations.ts";
import type { Result } from "../../capacity/forecast.ts";
import { advisedMaximum } from "../../capacity/maximum.ts";
import type { ChangeSet } from "../../changes/change.ts";
import type { Edit } from "../../changes/edit.ts";
import { changeSetOf, remedyOf } from "../../changes/remedy.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import type { LoadRequest } from "./demand.ts";

export interface BoundsAdvice {
  readonly advisedMin?: number;
  readonly advisedMax?: number;
  readonly patch?: Patch;
  readonly changeSet?: ChangeSet;
  /** Why there is no patch, or where the change belongs if not in the HPA. */
  readonly note?: string;
}

export function adviceOf(facts: Facts, { needed, lacks, obstacle }: Result, { rates }: LoadRequest): BoundsAdvice {
  if (lacks.length === 0) return {};
  const settings = adviceSettingsOf(facts, { rates });
  const cause = obstacle ?? lacks.map((bound) => whyFixed(settings, bound)).find(Boolean);
  if (cause) return { note: `No patch is offered: ${cause}.` };

  const { min, max } = facts.hpa;
  const raised = lacks.includes("max") ? advisedMaximum({ needed, max, maxCap: settings.maxCap }) : { replicas: max };
  const advisedMax = raised.replicas > max ? raised.replicas : undefined;
  // The floor is the whole need, and not the least that would scale up in time, so that the pods are there when the
  // load comes.
  const floor = lacks.includes("min") ? Math.min(needed, raised.replicas) : min;
  const advisedMin = floor > min ? floor : undefined;
  if (!advisedMin && !advisedMax) return { note: raised.capNote };

  const edit: Edit = advisedMin
    ? { field: "settings", to: { minReplicas: advisedMin, maxReplicas: advisedMax } }
    : { field: "maxReplicas", to: advisedMax };
  const { patch, note } = remedyOf(facts, edit);
  return {
    advisedMin,
    advisedMax,
    patch,
    changeSet: changeSetOf(facts, edit),
    note: [raised.capNote, note].filter(Boolean).join(" ") || undefined,
  };
}
