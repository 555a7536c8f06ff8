import { UsageError } from "../../common/errors.ts";
import { count } from "../../common/phrases.ts";
import { checkHpa, type CheckRequest, type CheckResult, type HpaResult } from "../check.ts";
import { historyNotes, type OperatorRecords, previousOf } from "../operator-records.ts";
import { unreadNotes } from "../unread.ts";
import { conform, IncompleteObject } from "./conform.ts";
import { dumpedEvidence, dumpedRecords } from "./dump.ts";
import { asV2, REMOVED_VERSIONS } from "./hpa-versions.ts";
import { ManifestIndex } from "./manifest-index.ts";
import { formatPlace, isHpa, isLive, type Manifest, manifestsIn, relevantAmong } from "./manifests.ts";
import { impliedNamespace, type NamespacedManifest } from "./namespaces.ts";
import { placesOf } from "./places.ts";
import { readSources } from "./read-files.ts";
import { type View, viewsOf } from "./repeats.ts";
import { WORKLOAD } from "./schemas.ts";
import { cacheOf, snapshotOf } from "./snapshots.ts";

/** Text that takes about a second to parse. */
const LONG_TEXT = 10 * 2 ** 20;

/** `namespaces` are the only ones to check, if any are given. Objects that name none belong to the first. */
export async function checkFiles(
  paths: readonly string[],
  namespaces: readonly string[],
  request: CheckRequest,
  onProgress: (text: string) => void,
): Promise<CheckResult> {
  const byFile: Manifest[][] = [];
  for await (const source of readSources(paths)) {
    if (source.text.length > LONG_TEXT) onProgress(`Reading ${source.file}: ${source.text.length >> 20} MiB`);
    byFile.push(manifestsIn(source));
  }
  const manifests = relevantAmong(byFile.flat());
  const home = namespaces[0] ?? impliedNamespace(manifests);
  const namespaced = manifests.map((manifest) => ({ ...manifest, namespace: manifest.namespace ?? home }));

  const named = namespaced.filter((object) => isHpa(object) && (request.name ?? object.name) === object.name);
  const chosen = new Set(named.filter((hpa) => namespaces.length === 0 || namespaces.includes(hpa.namespace)));
  if (request.name !== undefined && chosen.size === 0) {
    throw new UsageError(`no HPA "${request.name}" in the input; hpa-health check -f lists those that it holds`);
  }
  if (named.length === 0) return { results: [], notes: ["The input holds no HorizontalPodAutoscaler."] };

  const now = Date.now();
  const records = dumpedRecords(new ManifestIndex(namespaced), now);
  const { views, notes } = viewsOf(namespaced, isPatch);
  const results: HpaResult[] = [];
  for (const view of views) results.push(...(await checkView(view, chosen, records, request)));

  if (chosen.size < named.length)
    notes.push(`Left out ${count(named.length - chosen.size, "HPA")} of other namespaces.`);
  const outdated = [...chosen].find(({ apiVersion }) => REMOVED_VERSIONS.includes(apiVersion));
  if (outdated) {
    notes.push(
      `${formatPlace(outdated.place)}: Kubernetes no longer serves ${outdated.apiVersion}. It was read as autoscaling/v2.`,
    );
  }
  return { results, notes: [...notes, ...unreadNotes(results), ...historyNotes(records, results)] };
}

async function checkView(
  { hpas, objects }: View,
  chosen: ReadonlySet<NamespacedManifest>,
  records: OperatorRecords,
  request: CheckRequest,
): Promise<HpaResult[]> {
  const now = records.readAt;
  const index = new ManifestIndex(objects);
  const cache = cacheOf(index, objects.filter(isHpa));
  const read = dumpedEvidence(index, now);
  const results: HpaResult[] = [];
  for (const manifest of hpas.filter((hpa) => chosen.has(hpa))) {
    const hpa = cache.in(manifest.namespace).hpas.get(manifest.name);
    if (!hpa) continue;
    const snapshot = snapshotOf(index, cache, hpa, {
      now,
      settings: request.settings,
      source: isLive(manifest) ? "once" : "manifest",
      evidence: {},
      observedChanges: [],
      previous: previousOf(records, hpa),
    });
    const result = await checkHpa(snapshot, read, request);
    results.push({ ...result, places: placesOf(index, manifest, result) });
  }
  return results;
}

function isPatch(manifest: Manifest): boolean {
  try {
    if (isHpa(manifest)) asV2(manifest);
    else if (manifest.group === "apps" || manifest.kind === "Rollout") conform(manifest, WORKLOAD);
    return false;
  } catch (error) {
    return error instanceof IncompleteObject;
  }
}
