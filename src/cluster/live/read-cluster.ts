// Reads a cluster once.
import PQueue from "p-queue";
import { ClusterCache } from "../cache.ts";
import { CACHED_KINDS, type CachedKind, KINDS, type ListScope, scopesOf } from "../kinds.ts";
import { readTarget } from "../read-target.ts";
import { UsageError } from "../../common/errors.ts";
import { count } from "../../common/phrases.ts";
import { type Api, KubeClient, type Request } from "../../kube/client.ts";
import type { Connection } from "../../kube/connection.ts";
import { Discovery } from "../../kube/discovery.ts";
import { explainFailure, hasCode, stableCause } from "../../kube/errors.ts";
import { listEach } from "../../kube/list.ts";
import { apiPathOf } from "../../kube/resource.ts";

const REQUESTS_AT_ONCE = 16;
const PROGRESS_EVERY_MS = 3000;

/** Runs `work` with a client that limits its requests, reports progress and is closed afterwards. */
export async function withApi<T>(
  connection: Connection,
  onProgress: (text: string) => void,
  work: (api: Api, now: () => number) => Promise<T>,
): Promise<T> {
  const client = new KubeClient(connection);
  const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  const ended = new AbortController();
  let answers = 0;
  const api: Api = {
    request: <Answer>(request: Request) =>
      queue.add(async () => {
        // A signal of its own, or Node warns of too many listeners on the one.
        const answer = await client.request<Answer>({ ...request, signal: AbortSignal.any([ended.signal]) });
        answers++;
        return answer;
      }),
  };
  const progress = setInterval(
    () => onProgress(`Reading ${client.server}: ${count(answers, "answer")} so far`),
    PROGRESS_EVERY_MS,
  );
  try {
    return await work(api, client.clock.now);
  } finally {
    clearInterval(progress);
    ended.abort();
    client.close();
  }
}

/** All that a diagnosis draws on. Every HPA's target is read, since it may be a rival's. */
export async function readCluster(api: Api, scopes: readonly ListScope[], list = listKind): Promise<ClusterCache> {
  const cache = new ClusterCache({}, { asWritten: true });
  await Promise.all(CACHED_KINDS.map((kind) => list(cache, api, kind, scopes)));

  const discovery = new Discovery(api);
  const uncached = cache.hpas().filter((hpa) => !cache.targetOf(hpa));
  await Promise.all(uncached.map(async (hpa) => cache.setScaleTarget(hpa, await readTarget(api, discovery, hpa))));
  return cache;
}

export async function listKind(
  cache: ClusterCache,
  api: Api,
  kind: CachedKind,
  scopes: readonly ListScope[],
): Promise<void> {
  await Promise.all(scopesOf(kind, scopes).map((scope) => listInto(cache, api, kind, scope)));
}

/** A diagnosis is still possible if any one kind cannot be listed, except the HPAs. */
async function listInto(cache: ClusterCache, api: Api, kind: CachedKind, namespace: string | undefined): Promise<void> {
  const path = apiPathOf(KINDS[kind], { namespace });
  try {
    await listEach(api, { path, unread: KINDS[kind].unread }, (object) => cache.put(kind, object));
  } catch (error) {
    if (!KINDS[kind].essential) return cache.setUnreadable(kind, stableCause(error), namespace);
    const narrower = namespace === undefined && hasCode(error, 403) ? ", or name a namespace with -n" : "";
    throw new UsageError(`cannot list HPAs: ${explainFailure(error)}${narrower}`);
  }
}
