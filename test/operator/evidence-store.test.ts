import { expect, it } from "vitest";
import { ClusterCache } from "../../src/cluster/cache.ts";
import { gatherSnapshot } from "../../src/cluster/gather.ts";
import type { EvidenceRequest } from "../../src/diagnosis/evidence/requests.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";
import type { Api, Request } from "../../src/kube/client.ts";
import { ApiError } from "../../src/kube/errors.ts";
import { EvidenceStore } from "../../src/operator/evidence-store.ts";
import { PRIORITY } from "../../src/operator/request-budget.ts";
import { rawDeployment, rawHpa, rawPod } from "../cluster/raw.ts";
import { pass, useFakeClock } from "./support.ts";

useFakeClock();

const SAMPLES: EvidenceRequest = { kind: "samples", essential: true };

/** Each read takes 100 ms. */
function setUp(failure?: Error) {
  const cache = new ClusterCache();
  const pod = rawPod("web-1-a", { app: "web" });
  const ownerReferences = [{ kind: "ReplicaSet", name: "web-1", controller: true }];
  cache.put("HorizontalPodAutoscaler", rawHpa("web"));
  cache.put("Deployment", rawDeployment("web"));
  cache.put("Pod", { ...pod, metadata: { ...pod.metadata, ownerReferences } });

  const requests: Request[] = [];
  async function request(sent: Request) {
    requests.push(sent);
    await new Promise((resolve) => setTimeout(resolve, 100));
    if (failure) throw failure;
    sent.onItem?.({ metadata: pod.metadata, containers: [{ name: "web", usage: { cpu: "250m" } }] });
    return {};
  }
  const budget = { at: () => ({ request }) as Api };
  const ignore = () => {};
  const store = new EvidenceStore({
    budget,
    isActive: () => true,
    now: Date.now,
    problems: { report: ignore },
    onRead: ignore,
    onError: ignore,
  });
  const context = { now: 0, settings: DEFAULT_SETTINGS, evidence: {}, observedChanges: [] };
  const snapshot = () => gatherSnapshot(cache, cache.hpas()[0]!, { ...context, source: "watch" });
  const ask = (request: EvidenceRequest, ms: number) => {
    store.request(snapshot(), request, PRIORITY.prompt);
    return pass(ms);
  };
  return { cache, store, requests, ask, held: () => store.evidenceFor(snapshot()) };
}

it("reads samples once, by the target's selector, however often they are asked for meanwhile", async () => {
  const { requests, ask, held } = setUp();
  await ask(SAMPLES, 50);
  await ask(SAMPLES, 1000);
  expect(requests).toMatchObject([{ query: { labelSelector: "app=web" } }]);
  expect(held().samples).toMatchObject({ value: [{ pod: "web-1-a", containers: [{ usage: { cpu: 250n } }] }] });
});

it("drops a read of a target that has been replaced since", async () => {
  const { cache, ask, held } = setUp();
  await ask(SAMPLES, 50);
  cache.put("Deployment", rawDeployment("web", { meta: { uid: "another" } }));
  await pass(1000);
  expect(held()).toEqual({});
});

it("keeps only the ReplicaSets that own a selected pod", async () => {
  const { ask, held } = setUp();
  for (const name of ["web-0", "web-1"]) await ask({ kind: "replicaSet", name, essential: true }, 1000);
  expect([...held().replicaSets!.keys()]).toEqual(["web-1"]);
});

it("keeps a failure as unreadable, until an outage has ended", async () => {
  const { store, ask, held } = setUp(new ApiError({ code: 503, message: "at 12:00:01" }));
  await ask(SAMPLES, 1000);
  expect(held().samples).toMatchObject({ state: "unreadable", cause: "the API is unavailable" });
  store.forgetFailures("shop/web");
  expect(held()).toEqual({});
});
