// Changes are for an HPA as autoscaling/v2 serves it. A file may hold an older version, or leave the default metric out.
import { differences, fieldAt, formatPath, isList, type Path, withAssignments } from "../../changes/fields.ts";
import { DEFAULT_METRICS } from "../../changes/settings.ts";
import { FileError, orFileError } from "../../common/place.ts";
import { asV2 } from "../validate/hpa-versions.ts";
import { isHpa, type Manifest } from "../files/manifests.ts";
import { Inexpressible } from "./unplaceable.ts";

const METRICS = ["spec", "metrics"];
const V1_TARGET = ["spec", "targetCPUUtilizationPercentage"];

export function inServedForm(object: Manifest): unknown {
  if (!isHpa(object)) return object.body;
  const converted = isOlder(object) ? orFileError(() => asV2(object)) : object.body;
  const body = converted instanceof FileError ? object.body : converted;
  return hasMetrics(body) ? body : withAssignments(body, [{ path: METRICS, to: DEFAULT_METRICS }]);
}

/** The object as it is written, with what `revised` has changed in `served`. */
export function inWrittenForm(object: Manifest, served: unknown, revised: unknown): unknown {
  const { body, apiVersion } = object;
  const changed = differences(served, revised);
  if (!isOlder(object)) {
    const writesDefault = !hasMetrics(body) && changed.some(({ path }) => path[1] === "metrics");
    return writesDefault ? revised : withAssignments(body, changed);
  }
  const isV1Target = (path: Path): boolean =>
    apiVersion === "autoscaling/v1" &&
    path.at(-1) === "averageUtilization" &&
    fieldAt(served, [...path.slice(0, 3), "resource", "name"]) === "cpu";
  const assignments = changed.map(({ path, to }) => ({ path: isV1Target(path) ? V1_TARGET : path, to }));
  const lacking = assignments.map(({ path }) => path).filter(([, key]) => key === "metrics" || key === "behavior");
  if (lacking.length === 0) return withAssignments(body, assignments);
  throw new Inexpressible(
    `It is written as ${apiVersion}, which has no ${formatPath(lacking[0] ?? [])}. Rewrite it as autoscaling/v2.`,
    lacking,
  );
}

function isOlder({ apiVersion }: Manifest): boolean {
  return apiVersion === "autoscaling/v1" || apiVersion === "autoscaling/v2beta1";
}

function hasMetrics(body: unknown): boolean {
  const metrics = fieldAt(body, METRICS);
  return isList(metrics) ? metrics.length > 0 : Boolean(metrics);
}
