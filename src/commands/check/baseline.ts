import { normalize } from "node:path";
import { CLUSTER_ANNOTATION, DEPLOYED_BY_ANNOTATION, SOURCE_ANNOTATION } from "../../api/hpa-health.ts";
import { isAtLeast, type Severity } from "../../api/reasons.ts";
import { projectStoredStatus } from "../../cluster/project/stored-status.ts";
import { UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import type { HpaResult } from "./check.ts";
import { parseDocuments } from "../../manifests/files/documents.ts";
import { textOf, valueAt } from "../../manifests/files/manifests.ts";
import { readSource } from "../../disk/read-files.ts";
// An earlier `check -o json`. What it held is known, and fails nothing.

interface Entry {
  readonly file?: string;
  readonly cluster?: string;
  /** The severity of each finding, and of an Unknown state by its reason. */
  readonly known: ReadonlyMap<string, Severity>;
}

export type Baseline = ReadonlyMap<string, readonly Entry[]>;

export async function readBaseline(file: string): Promise<Baseline> {
  const [list] = parseDocuments(await readSource(file)).values;
  const items = valueAt(list, "items");
  if (!Array.isArray(items) || !items.every((item) => valueAt(item, "kind") === "HpaHealth")) {
    throw new UsageError(`${file} is not a List of HpaHealth objects. Write a baseline with hpa-health check -o json.`);
  }
  const entries = items.map((item: unknown) => {
    const at = (...path: string[]): string => textOf(valueAt(item, "metadata", ...path));
    const { status } = projectStoredStatus({ status: valueAt(item, "status") });
    const known = new Map(status?.findings.map(({ reason, severity }) => [reason, severity]));
    if (status?.state === "Unknown") known.set(status.reason, "critical");
    const source =
      at("annotations", DEPLOYED_BY_ANNOTATION) || at("annotations", SOURCE_ANNOTATION).replace(/:\d+$/, "");
    return {
      key: keyOf({ namespace: at("namespace"), name: at("name") }),
      file: source ? normalize(source) : undefined,
      cluster: at("annotations", CLUSTER_ANNOTATION) || undefined,
      known,
    };
  });
  return groupBy(entries, ({ key }) => key);
}

/** Environments share names, so an HPA goes by its file too. Lines do not count, and a file may have been moved. */
export function withBaseline(results: readonly HpaResult[], baseline: Baseline): HpaResult[] {
  const fileOf = ({ destination: { file } }: HpaResult): string | undefined => file && normalize(file);
  const present = new Set(results.map((result) => `${keyOf(result.snapshot.hpa)} ${fileOf(result)}`));
  return results.map((result) => {
    const key = keyOf(result.snapshot.hpa);
    const sameNamed = (baseline.get(key) ?? []).filter(({ cluster }) => cluster === result.cluster);
    const ofFile = sameNamed.filter(({ file }) => file === fileOf(result));
    const entries = ofFile.length > 0 ? ofFile : sameNamed.filter(({ file }) => !present.has(`${key} ${file}`));
    const wasAsBad = (reason: string, severity: Severity): boolean =>
      entries.some(({ known }) => known.has(reason) && isAtLeast(known.get(reason) ?? "info", severity));
    const { findings, state, reason } = result.verdict.status;
    const known = findings
      .filter((finding) => wasAsBad(finding.reason, finding.severity))
      .map((finding) => finding.reason);
    return { ...result, inBaseline: state === "Unknown" && wasAsBad(reason, "critical") ? [...known, reason] : known };
  });
}
