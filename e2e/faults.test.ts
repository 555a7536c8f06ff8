import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, type TestContext } from "vitest";
import { queueHpa, Site } from "./faults/site.ts";
import { Api, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { container, deployment, hpa, replicaSet } from "./harness/manifests.ts";
import type { Operator } from "./harness/operator.ts";

const HPA = "HorizontalPodAutoscaler";

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ graceSeconds: 20 });
});
afterAll(() => cluster?.stop());

describe.concurrent("a broken connection", () => {
  it("is noticed when it is half open", async (context) => {
    const site = new Site(cluster, context, "half-open");
    // The default grace, which outlasts the half minute for which a silent watch is believed.
    const { operator, proxy } = await site.open(["--grace-period=3m"]);
    proxy.silenceConnections();
    await site.scaleTo(4);
    await site.endsWell(operator);
  });

  it("is not tried again before a 429's Retry-After", async (context) => {
    const site = new Site(cluster, context, "throttled");
    const { operator, proxy } = await site.open();
    proxy.retryAfterSeconds = 4;
    proxy.dropConnections();
    await site.scaleTo(4);
    const refusals = () => proxy.exchanges.filter(({ code, url }) => code === 429 && url.includes("/pods?"));
    await eventually(() => expect(refusals().length).toBeGreaterThanOrEqual(3));
    await site.goesStale(operator);
    proxy.retryAfterSeconds = undefined;
    await site.endsWell(operator);

    const times = refusals().map(({ at }) => at);
    for (const [index, time] of times.slice(1).entries()) expect(time - times[index]!).toBeGreaterThan(3900);
  });

  it("leaves no series of an HPA that was deleted meanwhile", async (context) => {
    const site = new Site(cluster, context, "deleted-unseen");
    const { operator, proxy } = await site.open();
    proxy.disconnect();
    await site.delete(HPA, "web");
    await eventually(() => expect(site.status()).toBeUndefined());
    const versions = cluster.healths.versions(site.namespace).length;
    await site.goesStale(operator);
    proxy.reconnect();

    await operator.ready();
    await site.exportsState(operator, undefined);
    await consistently(() => expect(cluster.healths.versions(site.namespace)).toHaveLength(versions), 3000);
    expect((await operator.scrape()).find(undefined, { namespace: site.namespace })).toEqual([]);
    expect(site.faultsFound()).toEqual([]);
  });

  it("starts afresh for an HPA that was re-created meanwhile", async (context) => {
    const site = new Site(cluster, context, "recreated-unseen");
    const { proxy } = await site.open();
    proxy.disconnect();
    await site.delete(HPA, "web");
    await site.create(queueHpa({ max: 7 }));
    const { uid } = (await site.get(HPA, "web")).metadata;
    proxy.reconnect();

    await eventually(() => expect(site.status()?.replicas.max).toBe(7));
    await site.isHealthyAt(3);
    expect(cluster.healths.latest(site.namespace)!.metadata.ownerReferences).toMatchObject([{ uid }]);
    expect(site.history()).toEqual([]);
    expect(site.faultsFound()).toEqual([]);
  });
});

describe.concurrent("the operator's rights", () => {
  it("may be withdrawn and restored", async (context) => {
    const site = new Site(cluster, context, "rights-withdrawn");
    await site.play();
    const { operator, proxy } = await site.startOperator({ user: { token: await site.installOwnRights() } });
    await site.makeHistory();

    await site.delete("RoleBinding", "hpa-health");
    // An open watch is not authorized again.
    await eventually(() => {
      proxy.dropConnections();
      expect(operator.output).toMatch(/forbidden.*Role/);
    });
    await site.scaleTo(4);
    await site.goesStale(operator);
    await site.installOwnRights();
    await site.endsWell(operator);
  });

  it("follow a rotated token", async (context) => {
    const site = new Site(cluster, context, "token-rotated");
    await site.play();
    const tokenFile = join(cluster.sandbox.dir, "rotated-token");
    const oldToken = await site.installOwnRights();
    writeFileSync(tokenFile, oldToken);
    const { operator, proxy } = await site.startOperator({ user: { tokenFile }, args: ["--log-level=debug"] });
    await site.makeHistory();

    // A token dies with its ServiceAccount.
    await site.delete("ServiceAccount", "hpa-health");
    const newToken = await site.installOwnRights();
    writeFileSync(tokenFile, newToken);
    const withOldToken = new Api(cluster.server, cluster.tls.cert, oldToken);
    context.onTestFinished(() => withOldToken.close());
    await eventually(() => expect(withOldToken.get("/api")).rejects.toMatchObject({ code: 401 }));
    await site.scaleTo(4);
    await site.endsWell(operator);

    expect(proxy.writes().at(-1)!.token).toBe(newToken);
    for (const token of [oldToken, newToken]) expect(operator.output).not.toContain(token);
  });
});

describe.concurrent("an HpaHealth", () => {
  it("comes back with its history when it is deleted", async (context) => {
    const site = new Site(cluster, context, "health-deleted");
    const { operator } = await site.open();
    const { metadata, status } = await site.get("HpaHealth", "web");
    await site.delete("HpaHealth", "web");
    await eventually(async () => {
      const restored = await site.get("HpaHealth", "web");
      expect(restored.metadata.uid).not.toBe(metadata.uid);
      expect(restored.status).toMatchObject({ state: "Healthy", history: status.history });
    });
    await site.scaleTo(4);
    await site.endsWell(operator);
  });

  it("is put right when it is edited by hand", async (context) => {
    const site = new Site(cluster, context, "health-edited");
    const { operator } = await site.open();
    const { metadata, status } = await site.get("HpaHealth", "web");
    const overshoot = { before: 1, justified: 1, peak: 9, mechanism: "Rollout" };
    await site.patch("HpaHealth", "web/status", { status: { state: "Inactive", history: [], overshoot } });
    await site.patch("HpaHealth", "web", { metadata: { ownerReferences: null, annotations: null } });
    await eventually(async () => {
      const fixed = await site.get("HpaHealth", "web");
      expect(fixed.status).toMatchObject({ state: "Healthy", history: status.history });
      expect(fixed.status).not.toHaveProperty("overshoot");
      expect(fixed.metadata).toMatchObject({
        ownerReferences: metadata.ownerReferences,
        annotations: metadata.annotations,
      });
    });
    await site.scaleTo(4);
    await site.endsWell(operator);
  });

  it("is not fought over in a terminating namespace", async (context) => {
    const held = queueHpa({ metadata: { finalizers: ["e2e.hpahealth.dev/hold"] } });
    const site = new Site(cluster, context, "terminating", { objects: [deployment(), held] });
    const { operator, proxy } = await site.open();
    await cluster.api.delete(pathOf("Namespace", undefined, site.namespace));
    await eventually(async () =>
      expect([...(await site.list("HpaHealth")), ...(await site.list("Deployment"))]).toEqual([]),
    );

    const emptiedAt = Date.now();
    await consistently(
      async () => {
        const findings = (await operator.scrape()).find("hpa_health_finding");
        expect(findings.filter(({ labels }) => labels.severity !== "info")).toEqual([]);
      },
      (cluster.graceSeconds + 3) * 1000,
    );
    expect(proxy.writes(emptiedAt).length).toBeLessThan(5);
    expect(await operator.httpStatus("/readyz")).toBe(200);

    await site.patch(HPA, "web", { metadata: { finalizers: null } });
    await site.exportsState(operator, undefined);
    expect(site.faultsFound()).toEqual([]);
    expect(operator.logs().filter(({ level }) => level === "error")).toEqual([]);
  });

  it("counts the swings from before a SIGKILL towards Flapping", async (context) => {
    const site = new Site(cluster, context, "killed-mid-flap");
    const swing = async (...sizes: number[]) => {
      for (const asked of sizes) {
        await site.scaleTo(asked);
        await eventually(() => expect(site.status()!.history.at(-1).to).toBe(asked));
      }
    };
    const { operator } = await site.open();
    await swing(2, 3);
    await operator.stop("SIGKILL");
    await site.startOperator();
    await swing(2);
    expect(site.faultsFound()).toEqual([]);
    await swing(3);

    await site.reaches({ state: "Degraded", reason: "Flapping" });
    expect(site.history()).toEqual(["2>3", "3>2", "2>3", "3>2", "2>3"].map((change) => `${change} Autoscaler`));
    expect(site.faultsFound()).toEqual(["Flapping"]);
  });
});

describe.concurrent("the standby", () => {
  const leads = async (operator: Operator) => (await operator.scrape()).value("hpa_health_leader") === 1;

  async function openWithTwoCopies(context: TestContext, name: string) {
    const site = new Site(cluster, context, name);
    await site.play();
    const options = { user: { token: await site.installOwnRights() }, args: ["--leader-elect"] };
    const leader = await site.startOperator(options);
    await eventually(async () => expect(await leads(leader.operator)).toBe(true));
    const standby = await site.startOperator(options);
    await site.makeHistory();

    expect((await standby.operator.scrape()).find(undefined, { namespace: name })).toEqual([]);
    expect(standby.proxy.writes()).toEqual([]);
    const lease = async () => (await site.get("Lease", "hpa-health")).spec;
    const { holderIdentity } = await lease();

    /** Milliseconds from the signal until the Lease has another holder. */
    async function takeOverAfter(signal: NodeJS.Signals) {
      const signalledAt = Date.now();
      leader.operator.signal(signal);
      return eventually(async () => {
        const spec = await lease();
        expect([holderIdentity, ""]).not.toContain(spec.holderIdentity);
        return Date.parse(spec.acquireTime) - signalledAt;
      });
    }
    return { site, leader, standby, takeOverAfter };
  }

  it("is handed the Lease on SIGTERM, without waiting for it to run out", async (context) => {
    const { site, leader, standby, takeOverAfter } = await openWithTwoCopies(context, "leader-stopped");
    expect(await takeOverAfter("SIGTERM")).toBeLessThan(10_000);
    expect(await leader.operator.exited).toEqual({ code: 0, signal: null });
    await site.scaleTo(4);
    await site.endsWell(standby.operator);
    expect(leader.proxy.writes(standby.proxy.writes()[0]!.at)).toEqual([]);
  });

  it("takes over from a killed leader within 20 seconds", async (context) => {
    const { site, standby, takeOverAfter } = await openWithTwoCopies(context, "leader-killed");
    const [elapsedMs] = await Promise.all([takeOverAfter("SIGKILL"), site.scaleTo(4)]);
    expect(elapsedMs).toBeLessThan(20_000);
    await site.endsWell(standby.operator);
  });

  it("takes over from a frozen leader within 20 seconds, which writes nothing when it thaws", async (context) => {
    const { site, leader, standby, takeOverAfter } = await openWithTwoCopies(context, "leader-frozen");
    const [elapsedMs] = await Promise.all([takeOverAfter("SIGSTOP"), site.scaleTo(4)]);
    expect(elapsedMs).toBeLessThan(20_000);
    await site.isHealthyAt(4);

    leader.operator.signal("SIGCONT");
    await consistently(async () => expect(await leads(leader.operator)).toBe(false), 5000);
    await site.exportsState(leader.operator, undefined);
    await leader.operator.ready();
    await site.endsWell(standby.operator);
    expect(leader.proxy.writes(standby.proxy.writes()[0]!.at)).toEqual([]);
  });
});

describe.concurrent("awkward input", () => {
  it("may have names of the greatest legal length", async (context) => {
    const [name, containerName] = ["h".repeat(253), "c".repeat(63)];
    // Kubernetes 1.30 makes no pods for a Deployment with such a name.
    const workload = replicaSet({ name, labels: { app: "web" }, containers: [container(containerName)] });
    const objects = [workload, hpa({ name, target: { kind: "ReplicaSet", name } })];
    const site = new Site(cluster, context, "n".repeat(63), { hpaName: name, objects });
    await site.play();
    const { operator } = await site.startOperator();

    await site.reaches({ state: "Failing", reason: "MissingRequest", names: [containerName] });
    await site.exportsState(operator, "Failing");
    await eventually(async () => expect(await site.events()).toMatchObject([{ involvedObject: { name } }]));
    expect(site.faultsFound()).toEqual(["MissingRequest"]);
  });

  it("may be a 100 KB error full of quotes, newlines and escape codes", async (context) => {
    const site = new Site(cluster, context, "huge-error");
    const { operator } = await site.open();
    const message = 'adapter "broke"\n\u001b[31m\\\u0007\u202e\'} 1\r\n'.repeat(3200);
    cluster.metrics.fail("external", { code: 500, message }, site.namespace);

    const status = await site.reaches({ state: "Failing", reason: "MetricFetchFailed", names: ['adapter "broke"'] });
    const events = await eventually(async () => {
      const found = await site.events();
      expect(found).toHaveLength(1);
      return found;
    });
    expect(JSON.stringify((await site.get(HPA, "web")).status).length).toBeGreaterThan(100_000);
    const written = JSON.stringify([status, events[0]!.message]);
    expect(written.length).toBeLessThan(8000);
    expect(written + operator.output).not.toMatch(/\\u001b|\\u0007|\\r|\p{Cf}/u);
    expect((await operator.scrape()).text).not.toContain("broke");

    cluster.metrics.fail("external", undefined, site.namespace);
    await site.isHealthyAt(3);
    expect(site.faultsFound()).toEqual(["MetricFetchFailed"]);
    expect(site.history()).toEqual(["2>3 Autoscaler"]);
  });

  it("cannot change a request's path through scaleTargetRef.name", async (context) => {
    const names = ["web?watch=true", "web#status", "..\\web", "web\r\nHost: x", "wéb ;&"];
    const hpas = names.map((name, index) => queueHpa({ name: `odd-${index}`, target: { kind: "ReplicaSet", name } }));
    const site = new Site(cluster, context, "odd-names", { objects: [replicaSet(), ...hpas] });
    await site.play();
    const { proxy } = await site.startOperator();

    await eventually(() => {
      const verdicts = hpas.map(({ metadata }) => cluster.healths.latest(site.namespace, metadata.name)?.status);
      expect(verdicts).toMatchObject(names.map(() => ({ state: "Failing", reason: "TargetNotFound" })));
    });
    const reads = proxy.exchanges.map(({ url }) => url).filter((url) => url.includes("/replicasets/"));
    expect(new Set(reads)).toEqual(
      new Set(names.map((name) => pathOf("ReplicaSet", site.namespace, encodeURIComponent(name)))),
    );
  });
});

describe.concurrent("an Event", () => {
  it("tells kubectl describe the cause once each time that the HPA turns bad, across a restart", async (context) => {
    const site = new Site(cluster, context, "events", { objects: [deployment(), queueHpa({ max: 3 })] });
    const reasons = async () => (await site.events()).map(({ type, reason }) => `${type} ${reason}`).toSorted();
    const { operator } = await site.open();
    expect(await reasons()).toEqual([]);

    cluster.metrics.setMetric(site.namespace, "queue", 6);
    const { message } = await site.reaches({ state: "Degraded", reason: "CappedAtMax" });
    await eventually(async () => expect(await site.kubectl("describe", "hpa", "web")).toContain(message));

    await operator.stop();
    await site.startOperator();
    cluster.metrics.setMetric(site.namespace, "queue", 9);
    await site.reaches({ state: "Degraded", replicas: { needed: 9 } });
    await site.scaleTo(3);
    await site.isHealthyAt(3);
    const ended = ["Normal Resolved", "Warning CappedAtMax"];
    await eventually(async () => expect(await reasons()).toEqual(ended));

    await site.create(queueHpa({ name: "rival" }));
    await site.reaches({ state: "Failing", reason: "ConflictingAutoscalers" });
    const conflict = "Warning ConflictingAutoscalers";
    await eventually(async () => expect(await reasons()).toEqual([...ended, conflict, conflict]));
  });
});
