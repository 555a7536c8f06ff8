import { answersTo } from "../../autoscaling/owners.ts";
import { matches } from "../../autoscaling/selector.ts";
import type { ClusterCache } from "../../cluster/cache.ts";
import { gatherSnapshot } from "../../cluster/gather.ts";
import type { ListScope } from "../../cluster/kinds.ts";
import { UsageError } from "../../common/errors.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";
import type { Api } from "../../kube/client.ts";
import type { Connection } from "../../kube/connection.ts";
import { readServerMinor } from "../../kube/discovery.ts";
import { checkHpa, type CheckRequest, type CheckResult } from "./check.ts";
import { historyNotes, previousOf } from "../../cluster/operator-records.ts";
import { withReviews } from "./reviews.ts";
import { kedaOperatorNotes, scaledJobNotes, unreadNotes } from "./unread.ts";
import { readKedaSilence, readScaledJobs } from "../../cluster/live/read-keda.ts";
import { evidenceReader } from "../../cluster/live/evidence.ts";
import { readCluster, withApi } from "../../cluster/live/read-cluster.ts";
import { readOperatorRecords } from "../../cluster/live/read-records.ts";

/** Without `namespaces`, it checks all of them. */
export function checkCluster(
  connection: Connection,
  namespaces: readonly string[],
  request: CheckRequest,
  onProgress: (text: string) => void,
): Promise<CheckResult> {
  return withApi(connection, onProgress, (api, now) => checkOnce(api, now, namespaces, request));
}

export function checkWithReviews(
  ...[connection, namespaces, request, onProgress]: Parameters<typeof checkCluster>
): Promise<CheckResult> {
  return withApi(connection, onProgress, async (api, now) => {
    const checked = await checkOnce(api, now, namespaces, request);
    const { results, notes } = await withReviews(api, namespaces, checked.results);
    return { ...checked, results, notes: [...checked.notes, ...notes] };
  });
}

export async function checkOnce(
  api: Api,
  now: () => number,
  namespaces: readonly string[],
  request: CheckRequest,
  readCache: (api: Api, scopes: readonly ListScope[]) => Promise<ClusterCache> = readCluster,
): Promise<CheckResult> {
  const { name, settings, selector = [] } = request;
  const scopes = namespaces.length > 0 ? namespaces : [undefined];
  const [serverMinor, records, cache, scaledJobs] = await Promise.all([
    readServerMinor(api).catch(() => undefined),
    readOperatorRecords(api, now, scopes),
    readCache(api, scopes),
    readScaledJobs(api, scopes, selector),
  ]);
  const jobNotes = scaledJobNotes(scaledJobs, name);

  const hpas = cache
    .hpas()
    .filter((hpa) => (name === undefined || answersTo(hpa, name)) && matches(selector, hpa.asWritten?.labels ?? {}));
  const where =
    namespaces.length === 0 ? "any namespace" : `namespace ${namespaces.map((one) => `"${one}"`).join(" or ")}`;
  if (hpas.length === 0) {
    if (name !== undefined) {
      throw new UsageError(jobNotes[0] ?? `no HPA "${name}" in ${where}; hpa-health check -A lists them all`);
    }
    return {
      results: [],
      notes: [
        `There is no HorizontalPodAutoscaler${selector.length > 0 ? " with those labels" : ""} in ${where}.`,
        ...jobNotes,
      ],
      errors: [],
    };
  }

  const kedaSilent = await readKedaSilence(api, cache, scopes);
  const common = { now: now(), settings, serverMinor, source: "once", evidence: {}, observedChanges: [] } as const;
  const read = evidenceReader(api, now, hpas);
  const results = await Promise.all(
    hpas.map((hpa) =>
      checkHpa(
        gatherSnapshot(cache, hpa, {
          ...common,
          kedaSilent: valueOf(kedaSilent),
          previous: previousOf(records, hpa, cache.in(hpa.namespace).scaledObjectOf(hpa)),
        }),
        read,
        request,
      ),
    ),
  );
  const notes = [
    ...unreadNotes(results),
    ...kedaOperatorNotes(kedaSilent),
    ...jobNotes,
    ...historyNotes(records, results),
  ];
  return { results, notes, errors: [] };
}
