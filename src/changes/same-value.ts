// Whether a file and a report mean the same by a field, although the cluster fills in defaults and respells values.
import { DEFAULT_BEHAVIOR } from "../autoscaling/controller.ts";
import { isMapping } from "../common/mapping.ts";
import { merged } from "../common/merge-patch.ts";
import { differences, fieldAt, identitiesOf, isList, type Path, withAssignments } from "./fields.ts";
import { KEDA_BEHAVIOR } from "./settings.ts";

const DEFAULTS: Readonly<Record<string, unknown>> = {
  HorizontalPodAutoscaler: { spec: { minReplicas: 1, behavior: DEFAULT_BEHAVIOR } },
  ScaledObject: withAssignments(
    {
      spec: {
        scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment" },
        minReplicaCount: 0,
        maxReplicaCount: 100,
        cooldownPeriod: 300,
      },
    },
    [{ path: KEDA_BEHAVIOR, to: DEFAULT_BEHAVIOR }],
  ),
};

export interface Disagreement {
  /** The path below the field that was compared. */
  readonly within: Path;
  readonly inFile: unknown;
  readonly inReport: unknown;
}

/** The first place in which the two values of the field at `path` differ in meaning. */
export function disagreementOf(kind: string, path: Path, inFile: unknown, inReport: unknown): Disagreement | undefined {
  const byDefault = fieldAt(DEFAULTS, [kind, ...path]);
  const [ours, theirs] = [inFile, inReport].map((value) => {
    const given = normalized(value);
    return given === undefined ? byDefault : merged(byDefault, given);
  });
  return differences(ours, inOrderOf(ours, theirs), path)
    .map(({ path: at, to }) => {
      const within = at.slice(path.length);
      return { within, inFile: fieldAt(ours, within), inReport: to };
    })
    .find((one) => !isSameScalar(one.inFile, one.inReport));
}

/** Null and an empty mapping say no more than an absent field. */
function normalized(value: unknown): unknown {
  if (isList(value)) return value.map(normalized);
  if (!isMapping(value)) return value ?? undefined;
  const fields = Object.entries(value)
    .map(([key, inner]) => [key, normalized(inner)] as const)
    .filter(([, inner]) => inner !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** The order of metrics means nothing, and the API server has changed it in some versions. */
function inOrderOf(model: unknown, list: unknown): unknown {
  if (!isList(model) || !isList(list)) return list;
  const [wanted, present] = [identitiesOf(model), identitiesOf(list)];
  if (!wanted || !present) return list;
  const order = new Set([...wanted.filter((identity) => present.includes(identity)), ...present]);
  return [...order].map((identity) => list[present.indexOf(identity)]);
}

/** An annotation or a trigger's setting is text in the cluster, and may lack its quotes in a file. */
function isSameScalar(one: unknown, other: unknown): boolean {
  const [left, right] = [one, other].map((value) =>
    typeof value === "number" || typeof value === "boolean" ? String(value) : value,
  );
  return left === right;
}
