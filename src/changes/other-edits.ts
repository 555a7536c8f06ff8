// The fixes that are in neither the HPA's spec nor the pod template.
import type { ScaledObject } from "../autoscaling/owners.ts";
import { type OtherEdit, reviseObject } from "./edit.ts";

export function scaleToZero(deployment: string, replicas: number): OtherEdit {
  const change = { field: ["spec", "replicas"], from: replicas, to: 0 };
  return { field: "other", revision: reviseObject({ kind: "Deployment", name: deployment }, [change]) };
}

export function removeAnnotation(object: ScaledObject, annotation: string): OtherEdit {
  const change = { field: ["metadata", "annotations", annotation], from: object.asWritten?.annotations[annotation] };
  return { field: "other", revision: reviseObject(object, [change]) };
}
