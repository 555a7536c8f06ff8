import { describe, expect, it } from "vitest";
import { ClusterCache } from "../../src/cluster/cache.ts";
import type { Api, Request } from "../../src/kube/client.ts";
import { ApiError } from "../../src/kube/errors.ts";
import { ChangeLog } from "../../src/operator/change-log.ts";
import { ScalePoller } from "../../src/operator/scale-poller.ts";
import { rawDeployment, rawHpa } from "../cluster/raw.ts";
import { pass, TIME, useFakeClock } from "./support.ts";

useFakeClock();

const KEY = "shop/web";
const summary = (changes: ChangeLog) => changes.get(KEY).map(({ from, to, manager }) => `${from}>${to} ${manager}`);

describe("a watched target", () => {
  it("has its changes logged, but not a re-creation or an unchanged count", () => {
    const [cache, changes] = [new ClusterCache(), new ChangeLog()];
    cache.put("HorizontalPodAutoscaler", rawHpa("web"));
    const managedFields = [{ manager: "helm", fieldsV1: { "f:spec": { "f:replicas": {} } } }];
    for (const [uid, replicas] of [
      ["a", 2],
      ["a", 2],
      ["a", 3],
      ["b", 7],
    ] as const) {
      const deployment = rawDeployment("web", { replicas, meta: { uid, managedFields } });
      changes.observe(cache, "Deployment", deployment, 0);
      cache.put("Deployment", deployment);
    }
    expect(summary(changes)).toEqual(["2>3 helm"]);
  });

  it("has no more than its last hundred changes kept", () => {
    const changes = new ChangeLog();
    for (let at = 0; at < 150; at++) changes.add(KEY, { at, from: 1, to: 2, viaScale: true });
    expect(changes.get(KEY).map(({ at }) => at)).toEqual(Array.from({ length: 100 }, (_, index) => 50 + index));
  });
});

describe("a polled target", () => {
  const POLL_MS = 30_100;
  const resources = [
    { name: "rollouts", kind: "Rollout" },
    { name: "rollouts/scale", kind: "Scale" },
  ];

  /** A Rollout of two replicas, whose scale takes 100 ms to read. */
  async function setUp() {
    const scale = { replicas: 2, failure: undefined as Error | undefined };
    async function request({ path }: Request) {
      if (!path.endsWith("/scale")) return { versions: [{ version: "v1" }], resources };
      const { replicas, failure } = scale;
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (failure) throw failure;
      return { metadata: { uid: "u" }, spec: { replicas } };
    }
    const changes = new ChangeLog();
    const cache = new ClusterCache({ hpaChanged: (_, hpa) => poller.hpaChanged(hpa!) });
    const budget = { at: () => ({ request }) as Api };
    const poller = new ScalePoller({
      cache,
      changes,
      budget,
      syncPeriodMs: 15_000,
      now: () => Date.now(),
      isActive: () => true,
      onRead() {},
    });
    const target = { apiVersion: "argoproj.io/v1", kind: "Rollout" };
    const putHpa = (status = {}) => cache.put("HorizontalPodAutoscaler", rawHpa("web", { target, status }));
    putHpa();
    expect(poller.isBehind(KEY)).toBe(true);
    await pass(100);
    const rescale = (currentReplicas: number, desiredReplicas: number) => {
      scale.replicas = desiredReplicas;
      putHpa({ currentReplicas, desiredReplicas, lastScaleTime: TIME });
    };
    return { scale, changes, poller, rescale, target: () => cache.targetOf(cache.hpas()[0]!) };
  }

  it("has a change that only a read shows logged with no manager", async () => {
    const { scale, changes } = await setUp();
    scale.replicas = 5;
    await pass(POLL_MS);
    expect(summary(changes)).toEqual(["2>5 undefined"]);
  });

  it("has the HPA's change logged once, although an older read was on its way", async () => {
    const { changes, poller, rescale, target } = await setUp();
    await pass(POLL_MS - 50);
    rescale(2, 4);
    await pass(60);
    expect(poller.isBehind(KEY)).toBe(true);
    await pass(100);
    expect(poller.isBehind(KEY)).toBe(false);
    expect(target()).toMatchObject({ value: { asked: 4 } });
    expect(summary(changes)).toEqual(["2>4 kube-controller-manager"]);
  });

  it("has an overwrite logged that the HPA undid between two reads", async () => {
    const { changes, rescale } = await setUp();
    rescale(1, 2);
    await pass(POLL_MS);
    expect(summary(changes)).toEqual(["2>1 undefined", "1>2 kube-controller-manager"]);
  });

  it("outlasts a brief failure, but not a long one", async () => {
    const { scale, target } = await setUp();
    scale.failure = new ApiError({ code: 500 });
    await pass(POLL_MS + 10_000);
    expect(target()?.state).toBe("found");
    await pass(120_000);
    expect(target()?.state).toBe("unreadable");
  });
});
