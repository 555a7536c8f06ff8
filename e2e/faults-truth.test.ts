// Faults around the operator that could cost a true verdict: clocks, slow servers, second writers and refusals.
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { queueHpa, Site } from "./faults/site.ts";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { perPod } from "./harness/load.ts";
import { containerCpu, deployment, hpa, quota } from "./harness/manifests.ts";

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster({
    graceSeconds: 20,
    apiServerFlags: ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"],
  });
});
afterAll(() => cluster?.stop());

const aheadBy = (seconds: number) => ({
  NODE_OPTIONS: `--import=data:text/javascript,Date.now=(now=>()=>now()+${seconds * 1000})(Date.now)`,
});
const CAPPED = { objects: [deployment({ replicas: 3 }), queueHpa({ max: 3 })], metrics: { queue: 5 } };

describe.concurrent("time", () => {
  it("is the server's, so that a clock five minutes ahead stalls no new HPA", async (context) => {
    const site = new Site(cluster, context, "clock-ahead", { objects: [deployment()] });
    await site.play();
    await site.startOperator({ env: aheadBy(300) });
    await site.create(queueHpa());
    await site.makeHistory();
    expect(site.faultsFound()).toEqual([]);
    expect(Math.abs(Date.parse(site.status()!.history[0].time) - Date.now())).toBeLessThan(120_000);
  });

  it("does not decide which changes a standby has seen before", async (context) => {
    const site = new Site(cluster, context, "standby-late");
    await site.play();
    const options = { user: { token: await site.installOwnRights() }, args: ["--leader-elect"] };
    const leader = await site.startOperator(options);
    await site.isHealthyAt(2);
    const standby = await site.startOperator({ ...options, env: aheadBy(60) });
    standby.operator.signal("SIGSTOP");
    for (const asked of [4, 2, 4]) await site.scaleTo(asked).then(() => site.isHealthyAt(asked));
    // Longer than two records of one change may lie apart.
    await consistently(() => expect(site.history()).toHaveLength(3), 11_000);
    standby.operator.signal("SIGCONT");
    await standby.operator.ready();
    await leader.operator.stop();
    await site.exportsState(standby.operator, "Healthy");
    await site.scaleTo(5);
    await site.isHealthyAt(5);
    expect(site.history()).toEqual(["2>4", "4>2", "2>4", "4>5"].map((change) => `${change} Autoscaler`));
    expect(site.faultsFound()).toEqual([]);
  });
});

describe.concurrent("samples that do not come", () => {
  it.for(["drip", "throttle", "flood"] as const)("hold up neither the operator nor check: %s", async (how, context) => {
    const site = new Site(cluster, context, `samples-${how}`, {
      objects: [deployment(), hpa({ max: 2, min: 1 })],
      load: perPod(70),
    });
    await site.play();
    const { operator, proxy, kubeconfig } = await site.startOperator();
    await site.isHealthyAt(2);
    proxy.spoilsSamples = how;
    await site.setPods({ state: "unready" }).then(() => site.setPods({}));
    site.setLoad(perPod(150));
    await site.reaches({ state: "Degraded", reason: "CappedAtMax" });
    await eventually(() => expect(operator.output).toContain("cannot read samples"));
    const { code, stdout } = await cluster.hpaHealth(["check"], { kubeconfig });
    expect([code, stdout]).toEqual([1, expect.stringContaining("Could not read PodMetrics")]);
  });
});

describe.concurrent("an HpaHealth", () => {
  it("that two operators disagree on is written a few times a minute, and both say why", async (context) => {
    const site = new Site(cluster, context, "two-writers", {
      objects: [deployment(), queueHpa({ max: 2 })],
      metrics: { queue: 3 },
    });
    await site.play();
    const copies = [await site.startOperator(), await site.startOperator({ args: ["--tolerance=0.9"] })];
    await eventually(() =>
      expect(copies.map(({ operator }) => operator.output).join()).toContain("another writer keeps changing"),
    );
    await consistently(() => expect(copies.flatMap(({ proxy }) => proxy.writes()).length).toBeLessThan(25), 10_000);
  });

  it.for([
    ["orphaned", () => null],
    [
      "taken",
      ({ metadata: { uid } }: KubeObject) => [
        { apiVersion: "apps/v1", kind: "Deployment", name: "web", uid, controller: true },
      ],
    ],
  ] as const)(
    "that is %s is adopted again, although changing an owner takes a right of its own",
    async ([name, ownersOf], context) => {
      const site = new Site(cluster, context, name);
      await site.open();
      await site.patch("HpaHealth", "web", {
        metadata: { ownerReferences: ownersOf(await site.get("Deployment", "web")) },
      });
      await eventually(async () =>
        expect((await site.get("HpaHealth", "web")).metadata.ownerReferences).toMatchObject([
          { kind: "HorizontalPodAutoscaler" },
        ]),
      );
    },
  );

  it("whose times were edited to the year 0 is written again", async (context) => {
    const site = new Site(cluster, context, "year-zero", CAPPED);
    await site.play();
    const { operator } = await site.startOperator();
    const { findings } = await site.reaches({ state: "Degraded" });
    await operator.stop();
    const since = "0000-01-01T00:00:00+01:00";
    await site.patch("HpaHealth", "web/status", {
      status: { since, message: "edited", findings: [{ ...findings[0], since }] },
    });
    await site.startOperator();
    await eventually(() =>
      expect(site.status()).toMatchObject({ since: expect.stringMatching(/^2/), message: findings[0].message }),
    );
  });

  it("that a quota refuses still gets its Event, and the log names the quota", async (context) => {
    const site = new Site(cluster, context, "health-quota", {
      ...CAPPED,
      objects: [quota({ "count/hpahealths.hpahealth.dev": "0" }), ...CAPPED.objects],
    });
    await site.play();
    const { operator } = await site.startOperator();
    await eventually(async () => expect(await site.events()).toMatchObject([{ reason: "CappedAtMax" }]));
    await eventually(() => expect(operator.output).toContain("raise that ResourceQuota"));
    expect(operator.output).not.toContain("with a Role");
    expect(await operator.httpStatus("/readyz")).toBe(200);
  });
});

describe.concurrent("one tenant", () => {
  it("whose webhook hangs on forty HpaHealths leaves the others their workers", async (context) => {
    const held = createServer((socket) => socket.on("error", () => {}));
    await once(held.listen(0, "127.0.0.1"), "listening");
    context.onTestFinished(() => void held.close());
    const hpas = Array.from({ length: 40 }, (_, index) => queueHpa({ name: `h${index}`, target: { name: "absent" } }));
    const tenant = new Site(cluster, context, "hanging-webhook", { objects: hpas });
    await tenant.play();
    await cluster.api.create({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "hanging" },
      webhooks: [
        {
          name: "hanging.e2e.hpahealth.dev",
          admissionReviewVersions: ["v1"],
          sideEffects: "None",
          timeoutSeconds: 30,
          clientConfig: { url: `https://127.0.0.1:${(held.address() as { port: number }).port}` },
          namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": tenant.namespace } },
          rules: [{ apiGroups: ["hpahealth.dev"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"] }],
        },
      ],
    });
    const site = new Site(cluster, context, "neighbour", { objects: [deployment()] });
    await site.play();
    const { proxy } = await site.startOperator({ args: [`--namespace=${tenant.namespace}`] });
    const tenants = () => proxy.writes().filter(({ url }) => url.includes(`/${tenant.namespace}/hpahealths`));
    await eventually(() => expect(tenants().length).toBeGreaterThanOrEqual(8));
    await site.create(queueHpa());
    await eventually(() => expect(site.status()).toBeDefined());
    expect(tenants().length, "writes of the tenant's that went first").toBeLessThan(40);
  });

  it("whose Deployments share one selector costs a few reads of ReplicaSets, not one for each pair", async (context) => {
    const names = Array.from({ length: 12 }, (_, index) => `d${index}`);
    const objects = names.flatMap((name) => [
      deployment({ name, replicas: 1, labels: { app: "web" } }),
      hpa({ name, min: 1, target: { name } }),
    ]);
    const site = new Site(cluster, context, "one-selector", { objects, hpaName: "d11" });
    await site.play();
    const { proxy } = await site.startOperator();
    await eventually(() =>
      expect(names.filter((name) => !cluster.healths.latest(site.namespace, name)?.status)).toEqual([]),
    );
    expect(proxy.exchanges.filter(({ url }) => url.includes("/replicasets/")).length).toBeLessThanOrEqual(
      2 * names.length,
    );
  });

  it("whose HPA is past a limit has that one Unknown, with the reason", async (context) => {
    const metrics = Array.from({ length: 65 }, (_, index) => containerCpu(`c${index}`, 70));
    const objects = [deployment(), hpa({ metrics }), hpa({ name: "long", target: { kind: "K".repeat(400_000) } })];
    const site = new Site(cluster, context, "past-limits", { objects });
    await site.play();
    await site.startOperator();
    await site.reaches({ state: "Unknown", reason: "InputUnreadable", names: ["over 64 metrics"] });
    await eventually(() =>
      expect(cluster.healths.latest(site.namespace, "long")?.status.reason).toBe("TargetNotFound"),
    );
  });
});
