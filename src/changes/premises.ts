// The fields that a piece of advice rests on. Where Git has other values in them, the advice is out of date.
import { isKeda } from "../autoscaling/owners.ts";
import { targetField, triggerOf } from "../autoscaling/triggers.ts";
import { exactQuantity } from "../common/quantity.ts";
import { type Field, pathOf, type Premise, refOf } from "./change.ts";
import type { Autoscaled, Edit } from "./edit.ts";
import { fieldAt } from "./fields.ts";
import { KEDA_BEHAVIOR, specOf, triggerField } from "./settings.ts";
import { containerField, templateHolderOf } from "./template.ts";

export type Aspect = "target" | "metrics" | "scaling" | "resources";

/** Advice from a replay depends on all of them. */
export const EVERY_ASPECT: readonly Aspect[] = ["target", "metrics", "scaling", "resources"];

export const ASPECTS: Readonly<Record<Edit["field"], readonly Aspect[]>> = {
  settings: EVERY_ASPECT,
  behavior: EVERY_ASPECT,
  maxReplicas: ["target", "metrics", "resources"],
  resources: ["target", "metrics", "resources"],
  metrics: ["target"],
  scaleTargetRef: [],
  replicas: [],
  other: [],
};

export function premisesOf(autoscaled: Autoscaled, aspects: readonly Aspect[]): Premise[] {
  return [...ofAutoscaler(autoscaled, aspects), ...(aspects.includes("resources") ? ofTemplate(autoscaled) : [])];
}

function ofAutoscaler(autoscaled: Autoscaled, aspects: readonly Aspect[]): Premise[] {
  const { hpa } = autoscaled;
  const source = isKeda(hpa) && hpa.owner ? hpa.owner : { kind: "HorizontalPodAutoscaler", name: hpa.name };
  const [object, spec] = [refOf(source), specOf(autoscaled, source)];
  if (!object || !spec) return [];
  const fields = isKeda(hpa) ? scaledObjectFields(autoscaled) : HPA_FIELDS;
  return aspects
    .flatMap((aspect) => fields[aspect] ?? [])
    .map((field) => ({ object, field, value: fieldAt({ spec }, pathOf(field)) }));
}

type Fields = Partial<Record<Aspect, readonly Field[]>>;

const inSpec = (...keys: readonly string[]): Field[] => keys.map((key) => ["spec", ...key.split(".")]);

const HPA_FIELDS: Fields = {
  target: inSpec("scaleTargetRef.kind", "scaleTargetRef.name"),
  metrics: inSpec("metrics"),
  scaling: inSpec("minReplicas", "maxReplicas", "behavior"),
};

/** Triggers can hold credentials, so a report has only their number and their targets. */
function scaledObjectFields({ hpa, owners }: Autoscaled): Fields {
  const targets = hpa.metrics.flatMap((metric) => {
    const trigger = triggerOf(owners.scaledObject, metric);
    const key = trigger && targetField(trigger);
    return trigger && key ? [[...triggerField(trigger), "metadata", key]] : [];
  });
  return {
    target: HPA_FIELDS.target,
    metrics: [...inSpec("triggers.length"), ...targets],
    scaling: [...inSpec("minReplicaCount", "maxReplicaCount", "idleReplicaCount", "cooldownPeriod"), KEDA_BEHAVIOR],
  };
}

function ofTemplate(autoscaled: Autoscaled): Premise[] {
  const { holder: object } = templateHolderOf(autoscaled);
  const spec = autoscaled.target?.template?.spec;
  if (!object || !spec) return [];
  return spec.containers
    .filter(({ role }) => role !== "init")
    .flatMap((container) =>
      (["requests", "limits"] as const).flatMap((bound) =>
        ["cpu", "memory"].map((resource) => {
          const amount = container[bound][resource];
          const field = [...containerField(spec, container), "resources", bound, resource];
          return { object, field, value: amount === undefined ? undefined : exactQuantity(amount, resource) };
        }),
      ),
    );
}
