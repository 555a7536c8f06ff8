import { dump } from "js-yaml";
import * as v from "valibot";
import {
  CLUSTER_ANNOTATION,
  DEPLOYED_BY_ANNOTATION,
  HPA_HEALTH,
  type HpaHealth,
  SOURCE_ANNOTATION,
} from "../api/hpa-health.ts";
import { formatPlace } from "../common/place.ts";
import type { CheckResult, HpaResult } from "../commands/check/check.ts";
import { CHANGES_ANNOTATION, CHECK_REPORT } from "../api/reports/check.ts";
import { worstFirst } from "./check-report.ts";

export function formatList({ context, results }: CheckResult, format: "json" | "yaml"): string {
  const list = { apiVersion: "v1", kind: "List", context, items: worstFirst(results).map(toHpaHealth) };
  return format === "json"
    ? formatJson(CHECK_REPORT, list)
    : dump(list, { replacer, noRefs: true, noArrayIndent: true, lineWidth: -1 });
}

/** It leaves out every field that the schema does not list. */
export function formatJson(schema: v.GenericSchema, report: object): string {
  return `${JSON.stringify(v.parse(schema, report), replacer, 2)}\n`;
}

/** Neither format escapes every character that a terminal acts on, and `jq -r` would undo it if they did. */
function replacer(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.replace(/[\p{Cc}\p{Cf}]/gu, " ") : value;
}

function toHpaHealth(result: HpaResult): HpaHealth {
  const { snapshot, verdict, places, cluster, destination } = result;
  const entries = [
    ...(cluster === undefined ? [] : [[CLUSTER_ANNOTATION, cluster]]),
    ...(places ? sourceAnnotations(places) : []),
    ...(destination.file && destination.file !== places?.hpa.file ? [[DEPLOYED_BY_ANNOTATION, destination.file]] : []),
    ...Array.from(result.changeSets, ([reason, set]) => [`${CHANGES_ANNOTATION}.${reason}`, JSON.stringify(set)]),
  ];
  const annotations = entries.length > 0 ? (Object.fromEntries(entries) as Record<string, string>) : undefined;
  const { apiVersion, kind } = HPA_HEALTH;
  const { namespace, name } = snapshot.hpa;
  return { apiVersion, kind, metadata: { namespace, name, annotations }, status: verdict.status };
}

function sourceAnnotations({ hpa, findings }: NonNullable<HpaResult["places"]>): string[][] {
  return [
    [SOURCE_ANNOTATION, formatPlace(hpa)],
    ...Object.entries(findings).map(([reason, at]) => [`${SOURCE_ANNOTATION}.${reason}`, formatPlace(at ?? hpa)]),
  ];
}
