import PQueue from "p-queue";
import { matches } from "../../autoscaling/selector.ts";
import { ClusterCache } from "../../cluster/cache.ts";
import { gatherSnapshot } from "../../cluster/gather.ts";
import { CACHED_KINDS, type CachedKind, COMPANION_KINDS, KINDS, scopesOf } from "../../cluster/kinds.ts";
import { readTarget } from "../../cluster/read-target.ts";
import { UsageError } from "../../common/errors.ts";
import { count } from "../../common/phrases.ts";
import { type Api, KubeClient, type Request } from "../../kube/client.ts";
import type { Connection } from "../../kube/connection.ts";
import { Discovery, readServerMinor } from "../../kube/discovery.ts";
import { explainFailure, hasCode, stableCause } from "../../kube/errors.ts";
import { listEach } from "../../kube/list.ts";
import { pathOf } from "../../kube/resource.ts";
import { checkHpa, type CheckRequest, type CheckResult } from "../check.ts";
import { historyNotes, previousOf } from "../operator-records.ts";
import { unreadNotes } from "../unread.ts";
import { evidenceReader } from "./evidence.ts";
import { readOperatorRecords } from "./read-records.ts";

const REQUESTS_AT_ONCE = 16;
const PROGRESS_EVERY_MS = 3000;

/** Without `namespaces`, it checks all of them. */
export async function checkCluster(
  connection: Connection,
  namespaces: readonly string[],
  request: CheckRequest,
  onProgress: (text: string) => void,
): Promise<CheckResult> {
  const client = new KubeClient(connection);
  const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  const ended = new AbortController();
  let answers = 0;
  const api: Api = {
    request: <T>(request: Request) =>
      queue.add(async () => {
        // A signal of its own, or Node warns of too many listeners on the one.
        const answer = await client.request<T>({ ...request, signal: AbortSignal.any([ended.signal]) });
        answers++;
        return answer;
      }),
  };
  const progress = setInterval(
    () => onProgress(`Reading ${client.server}: ${count(answers, "answer")} so far`),
    PROGRESS_EVERY_MS,
  );
  try {
    return await checkOnce(api, client.clock.now, namespaces, request);
  } finally {
    clearInterval(progress);
    ended.abort();
    client.close();
  }
}

async function checkOnce(
  api: Api,
  now: () => number,
  namespaces: readonly string[],
  request: CheckRequest,
): Promise<CheckResult> {
  const { name, settings, selector = [] } = request;
  // The other HPAs are listed too, since one of them may be a rival.
  const cache = new ClusterCache(
    {},
    selector.map(({ key }) => key),
  );
  const scopes = namespaces.length > 0 ? namespaces : [undefined];
  const [serverMinor, records] = await Promise.all([
    readServerMinor(api).catch(() => undefined),
    readOperatorRecords(api, now, scopes),
    ...[...CACHED_KINDS, ...COMPANION_KINDS.filter((kind) => !KINDS[kind].filesOnly)].flatMap((kind) =>
      scopesOf(kind, scopes).map((scope) => listInto(cache, api, kind, scope)),
    ),
  ]);

  const hpas = cache
    .hpas()
    .filter((hpa) => (name === undefined || hpa.name === name) && matches(selector, hpa.labels ?? {}));
  const where =
    namespaces.length === 0 ? "any namespace" : `namespace ${namespaces.map((one) => `"${one}"`).join(" or ")}`;
  if (hpas.length === 0) {
    if (name !== undefined) throw new UsageError(`no HPA "${name}" in ${where}; hpa-health check -A lists them all`);
    return {
      results: [],
      notes: [`There is no HorizontalPodAutoscaler${selector.length > 0 ? " with those labels" : ""} in ${where}.`],
      errors: [],
    };
  }

  // Every HPA's target is needed before any diagnosis, since it may be a rival's.
  const discovery = new Discovery(api);
  const uncached = cache.hpas().filter((hpa) => !cache.targetOf(hpa));
  await Promise.all(uncached.map(async (hpa) => cache.setScaleTarget(hpa, await readTarget(api, discovery, hpa))));

  const common = { now: now(), settings, serverMinor, source: "once", evidence: {}, observedChanges: [] } as const;
  const read = evidenceReader(api, now, hpas);
  const results = await Promise.all(
    hpas.map((hpa) =>
      checkHpa(gatherSnapshot(cache, hpa, { ...common, previous: previousOf(records, hpa) }), read, request),
    ),
  );
  return { results, notes: [...unreadNotes(results), ...historyNotes(records, results)], errors: [] };
}

/** There is something to say without any one kind, except the HPAs. */
async function listInto(cache: ClusterCache, api: Api, kind: CachedKind, namespace: string | undefined): Promise<void> {
  const path = pathOf(KINDS[kind], { namespace });
  try {
    await listEach(api, { path, unread: KINDS[kind].unread }, (object) => cache.put(kind, object));
  } catch (error) {
    if (!KINDS[kind].essential) return cache.setUnreadable(kind, stableCause(error), namespace);
    const narrower = namespace === undefined && hasCode(error, 403) ? ", or name a namespace with -n" : "";
    throw new UsageError(`cannot list HPAs: ${explainFailure(error)}${narrower}`);
  }
}
