import { describe, expect, it } from "vitest";
import { ClusterCache } from "../../src/cluster/cache.ts";
import { gatherSnapshot } from "../../src/cluster/gather.ts";
import { DEFAULT_SETTINGS } from "../../src/diagnosis/settings.ts";
import type { Snapshot } from "../../src/diagnosis/snapshot.ts";
import { rawDeployment, rawHpa, rawPod } from "./raw.ts";

const HPA = "HorizontalPodAutoscaler";

/** Two workloads, web and api, each with an HPA and a pod. */
function shop() {
  const touched = new Set<string>();
  const cache = new ClusterCache({ followsTouches: () => true, touched: ({ name }) => touched.add(name) });
  for (const name of ["web", "api"]) {
    cache.put(HPA, rawHpa(name));
    cache.put("Pod", rawPod(`${name}-2`, { app: name, tier: "front" }));
    cache.put("Deployment", rawDeployment(name));
  }
  const hpa = (name: string) => cache.in("shop").hpas.get(name)!;
  const context = { now: 0, settings: DEFAULT_SETTINGS, evidence: {}, observedChanges: [] };
  return {
    cache,
    hpa,
    snapshot: (name: string, source: Snapshot["source"] = "watch") =>
      gatherSnapshot(cache, hpa(name), { ...context, source }),
    touchedBy: (change: () => void) => {
      touched.clear();
      change();
      return [...touched].sort();
    },
  };
}

const quotaUsing = (pods: string) => ({
  metadata: { namespace: "shop", name: "compute" },
  spec: { hard: { pods: "4" } },
  status: { hard: { pods: "4" }, used: { pods } },
});

it("gathers the namespace's quotas, and does not take unreadable ones for none", () => {
  const { cache, snapshot } = shop();
  cache.put("ResourceQuota", quotaUsing("3"));
  expect(snapshot("web").quotas).toMatchObject({ state: "found", value: [{ name: "compute" }] });
  cache.retain("ResourceQuota", new Set());
  expect(snapshot("web").quotas).toEqual({ state: "found", value: [] });
  cache.setUnreadable("ResourceQuota", "forbidden");
  expect(snapshot("web").quotas).toMatchObject({ state: "unreadable" });
});

const beside = (spec: object) => ({ metadata: { namespace: "shop", name: "one" }, spec });
const budgetOf = (matchLabels: object) => beside({ selector: { matchLabels }, minAvailable: 1 });
const verticalOf = (name: string) => beside({ targetRef: { apiVersion: "apps/v1", kind: "Deployment", name } });

it("gathers the companions that concern a target, while their kind can be read", () => {
  const { cache, snapshot } = shop();
  const kinds = (name: string) => snapshot(name).companions?.map(({ kind }) => kind);
  cache.put("PodDisruptionBudget", budgetOf({ app: "web" }));
  cache.put("VerticalPodAutoscaler", verticalOf("web"));
  expect([kinds("web"), kinds("api")]).toEqual([["PodDisruptionBudget", "VerticalPodAutoscaler"], []]);
  cache.put("VerticalPodAutoscaler", verticalOf("api"));
  cache.retain("PodDisruptionBudget", new Set());
  expect([kinds("web"), kinds("api")]).toEqual([[], ["VerticalPodAutoscaler"]]);
  cache.setUnreadable("VerticalPodAutoscaler", "forbidden");
  expect(kinds("api")).toEqual([]);
});

it("touches the HPAs that a companion leaves and joins, and none for its status", () => {
  const { cache, touchedBy } = shop();
  const put = (object: object) => touchedBy(() => cache.put("VerticalPodAutoscaler", object));
  expect(put(verticalOf("web"))).toEqual(["web"]);
  expect(put({ ...verticalOf("web"), status: { recommendation: {} } })).toEqual([]);
  expect(put(verticalOf("api"))).toEqual(["api", "web"]);
});

it("touches an HPA whose budget comes to cover another workload", () => {
  const { cache, touchedBy, snapshot } = shop();
  cache.put("PodDisruptionBudget", budgetOf({ app: "web" }));
  expect(touchedBy(() => cache.put("Deployment", rawDeployment("canary", { labels: { app: "web" } })))).toEqual([
    "web",
  ]);
  expect(snapshot("web").companions).toMatchObject([{ shared: true }]);
});

describe("a change touches", () => {
  const apiService = (group: string) => ({ metadata: { name: group }, spec: { group } });
  const wide = rawDeployment("web", { labels: { tier: "front" } as any });
  it.each<[string, (cache: ClusterCache) => void, string[]]>([
    ["only a new pod's own HPA", (cache) => cache.put("Pod", rawPod("new", { app: "web" })), ["web"]],
    ["only a deleted pod's own HPA", (cache) => cache.remove("Pod", rawPod("api-2", {})), ["api"]],
    ["both HPAs of a relabelled pod", (cache) => cache.put("Pod", rawPod("web-2", { app: "api" })), ["api", "web"]],
    [
      "no HPA when nothing that is kept of a pod differs",
      (cache) => cache.put("Pod", rawPod("web-2", { app: "web", tier: "front" }, { podIP: "10.0.0.1" })),
      [],
    ],
    ["the rival of a new HPA", (cache) => cache.put(HPA, rawHpa("two", { target: { name: "web" } })), ["two", "web"]],
    ["the HPA whose pods a selector comes to match", (cache) => cache.put("Deployment", wide), ["api", "web"]],
    ["every HPA for a metrics API", (cache) => cache.put("APIService", apiService("metrics.k8s.io")), ["api", "web"]],
    ["no HPA for another API", (cache) => cache.put("APIService", apiService("batch")), []],
    ["no HPA for a quota's usage", (cache) => cache.put("ResourceQuota", quotaUsing("3")), []],
  ])("%s", (_, change, expected) => {
    const { cache, touchedBy } = shop();
    expect(touchedBy(() => change(cache))).toEqual(expected);
  });

  it("the rival of an HPA that is deleted", () => {
    const { cache, touchedBy } = shop();
    cache.put("Deployment", wide);
    expect(touchedBy(() => cache.remove(HPA, rawHpa("web")))).toContain("api");
  });

  it("an HPA with no target when a near match appears", () => {
    const { cache, touchedBy, snapshot } = shop();
    cache.put(HPA, rawHpa("search"));
    expect(touchedBy(() => cache.put("StatefulSet", rawDeployment("search")))).toEqual(["search"]);
    expect(
      snapshot("search").neighbours.map(({ name }) => name),
      "the others have an HPA",
    ).toEqual(["search"]);
  });

  it("no HPA without a target when a workload is merely scaled, or has quite another name", () => {
    const { cache, touchedBy } = shop();
    cache.put(HPA, rawHpa("search"));
    cache.put("Deployment", rawDeployment("serch"));
    expect(touchedBy(() => cache.put("Deployment", rawDeployment("serch", { replicas: 9 })))).toEqual([]);
    expect(touchedBy(() => cache.put("Deployment", rawDeployment("billing")))).toEqual([]);
  });

  it("the HPA that a Canary owns by way of a ScaledObject, when either changes", () => {
    const { cache, touchedBy, snapshot } = shop();
    const owned = (name, apiVersion, kind, owner) => ({
      namespace: "shop",
      name,
      ownerReferences: [{ apiVersion, kind, name: owner, controller: true }],
    });
    cache.put(HPA, {
      ...rawHpa("web"),
      metadata: { ...rawHpa("web").metadata, ...owned("web", "keda.sh/v1alpha1", "ScaledObject", "so-primary") },
    });
    const scaledObject = { metadata: owned("so-primary", "flagger.app/v1beta1", "Canary", "shop") };
    const canary = { metadata: { namespace: "shop", name: "shop" }, spec: { autoscalerRef: { name: "so" } } };
    expect(touchedBy(() => cache.put("ScaledObject", scaledObject))).toEqual(["web"]);
    expect(touchedBy(() => cache.put("Canary", canary))).toEqual(["web"]);
    expect(snapshot("web").owners.canary.value.autoscalerName).toBe("so");
  });
});

describe("a Snapshot", () => {
  it("has the selected pods in order, whatever their other labels", () => {
    const { cache, snapshot } = shop();
    cache.put("Pod", rawPod("web-1", { app: "web", job: "batch" }));
    expect(snapshot("web")).toMatchObject({ pods: { value: [{ name: "web-1" }, { name: "web-2" }] }, rivals: [] });
  });

  it("does not take an unreadable kind for an absent one", () => {
    const { cache, snapshot } = shop();
    cache.setUnreadable("Pod", "forbidden", "shop");
    expect(snapshot("web").pods).toEqual({ state: "unreadable", cause: "forbidden" });
    cache.setUnreadable("Deployment", "forbidden");
    expect(snapshot("web").target.state).toBe("unreadable");
  });

  it("finds a kind in lower case, and no rival in a kind that names nothing", () => {
    const { cache, snapshot, hpa } = shop();
    cache.put(HPA, rawHpa("lower", { target: { kind: "deployment", name: "web" } }));
    cache.put(HPA, rawHpa("upper", { target: { kind: "DEPLOYMENT", name: "web" } }));
    expect(cache.targetOf(hpa("upper"))).toBeUndefined();
    cache.setScaleTarget(hpa("upper"), { state: "unknown-kind" });
    expect(snapshot("web").rivals).toMatchObject([{ hpa: { name: "lower" }, sameTarget: true, asked: 2 }]);
  });

  it("of manifests finds rivals by the template's labels", () => {
    const { cache, snapshot } = shop();
    cache.retain("Pod", new Set());
    cache.put("Deployment", rawDeployment("api", { labels: { app: "web", track: "canary" } as any }));
    expect(snapshot("web").rivals).toEqual([]);
    expect(snapshot("web", "manifest").rivals).toMatchObject([{ hpa: { name: "api" }, sameTarget: false }]);
    expect(snapshot("api", "manifest").rivals).toMatchObject([{ hpa: { name: "web" }, sameTarget: false }]);
  });
});

it("looks for no near match while nobody follows touches, as in a first list", () => {
  const touched: string[] = [];
  const cache = new ClusterCache({ followsTouches: () => false, touched: ({ name }) => touched.push(name) });
  cache.put(HPA, rawHpa("search"));
  cache.put("Deployment", rawDeployment("serch"));
  expect(touched).toEqual([]);
});

it("tells a re-created HPA from a changed one", () => {
  const changes: unknown[] = [];
  const cache = new ClusterCache({ hpaChanged: (before, after) => changes.push([before?.uid, after?.uid]) });
  for (const uid of ["old", "new"]) cache.put(HPA, rawHpa("web", { meta: { uid } }));
  expect(changes).toEqual([
    [undefined, "old"],
    ["old", undefined],
    [undefined, "new"],
  ]);
});

it("drops what a list of one kind and namespace lacks, and nothing else", () => {
  const { cache } = shop();
  cache.retain("Deployment", new Set(), "docs");
  cache.retain("StatefulSet", new Set());
  cache.retain("Deployment", new Set(["shop/api"]), "shop");
  expect([...cache.in("shop").workloads.values()].map(({ name }) => name)).toEqual(["api"]);
});

describe("a ScaledObject", () => {
  const scaledObject = (spec = {}, metadata = {}) => ({
    metadata: { namespace: "shop", name: "jobs", uid: "so", ...metadata },
    spec: { scaleTargetRef: { name: "web" }, ...spec },
  });
  function kedaHpa(name: string, status = {}) {
    const raw: any = rawHpa(name);
    const ownerReferences = [{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject", name: "jobs", controller: true }];
    return { ...raw, metadata: { ...raw.metadata, ownerReferences }, status };
  }
  const listed = (cache: ClusterCache) =>
    cache.hpas().map(({ name, standIn }) => `${name}${standIn ? " (stand-in)" : ""}`);

  it("has a stand-in just while it has no HPA, of whatever name", () => {
    const cache = new ClusterCache();
    const steps: [() => void, string[]][] = [
      [() => cache.put("ScaledObject", scaledObject()), ["keda-hpa-jobs (stand-in)"]],
      [() => cache.retain(HPA, new Set()), ["keda-hpa-jobs (stand-in)"]],
      [() => cache.put(HPA, kedaHpa("keda-hpa-jobs")), ["keda-hpa-jobs"]],
      [
        () => cache.put("ScaledObject", scaledObject({ advanced: { horizontalPodAutoscalerConfig: { name: "new" } } })),
        ["keda-hpa-jobs"],
      ],
      [() => cache.remove(HPA, kedaHpa("keda-hpa-jobs")), ["new (stand-in)"]],
      [() => cache.put("ScaledObject", scaledObject({}, { deletionTimestamp: "2030-01-01T00:00:00Z" })), []],
    ];
    for (const [step, expected] of steps) {
      step();
      expect(listed(cache)).toEqual(expected);
    }
  });

  describe("that names the same HPA as another", () => {
    const NAMED = { advanced: { horizontalPodAutoscalerConfig: { name: "shared" } } };
    const second = (spec: object = NAMED, metadata = {}) =>
      scaledObject(spec, { name: "mail", uid: "so-2", ...metadata });
    function contested() {
      const { cache, touchedBy } = shop();
      cache.put("ScaledObject", scaledObject(NAMED));
      cache.put(HPA, kedaHpa("shared"));
      cache.put("ScaledObject", second());
      return { cache, touchedBy, shared: () => cache.in("shop").hpas.get("shared") };
    }

    it("has one stand-in with it, which KEDA's rewrites of the HPA do not touch", () => {
      const { cache, touchedBy, shared } = contested();
      const taken = kedaHpa("shared");
      taken.metadata.ownerReferences[0].name = "mail";
      expect(touchedBy(() => cache.put(HPA, taken))).toEqual([]);
      expect(shared()).toMatchObject({ standIn: true, claimedBy: ["jobs", "mail"] });
    });

    it.each([
      ["takes another name", second({})],
      ["is being deleted", second(NAMED, { deletionTimestamp: "2030-01-01T00:00:00Z" })],
      ["is paused", second(NAMED, { annotations: { "autoscaling.keda.sh/paused": "true" } })],
    ])("has the real HPA back once the other %s", (_, other) => {
      const { cache, shared } = contested();
      cache.put("ScaledObject", other);
      expect(shared()).not.toHaveProperty("standIn");
    });
  });

  it("that asks for an HPA of an impossible name is listed under the usual one", () => {
    const cache = new ClusterCache();
    cache.put("ScaledObject", scaledObject({ advanced: { horizontalPodAutoscalerConfig: { name: "../My_HPA" } } }));
    expect(listed(cache)).toEqual(["keda-hpa-jobs (stand-in)"]);
  });

  it("without an HPA is no rival of an HPA on its target", () => {
    const { cache, snapshot } = shop();
    cache.put("ScaledObject", scaledObject());
    expect([snapshot("web").rivals, snapshot("keda-hpa-jobs").rivals]).toEqual([[], []]);
  });

  it("touches nothing when KEDA only records a poll", () => {
    const { cache, touchedBy } = shop();
    const polled = (lastActiveTime: string) => ({ ...scaledObject(), status: { lastActiveTime } });
    cache.put("ScaledObject", polled("2030-01-01T00:00:00Z"));
    expect(touchedBy(() => cache.put("ScaledObject", polled("2030-01-01T00:00:30Z")))).toEqual([]);
  });

  it("whose trigger fails does not make its HPA's timeout one of keda-operator", () => {
    const cache = new ClusterCache();
    const message = "the server was unable to return a response in the time allotted";
    const conditions = [{ type: "ScalingActive", status: "False", reason: "FailedGetExternalMetric", message }];
    cache.put(HPA, kedaHpa("keda-hpa-jobs", { conditions }));
    expect(cache.kedaSilent).toBe(true);
    const failing = {
      ...scaledObject(),
      status: { conditions: [{ type: "Ready", status: "False", reason: "TriggerError" }] },
    };
    cache.put("ScaledObject", failing);
    expect(cache.kedaSilent).toBe(false);
  });
});
