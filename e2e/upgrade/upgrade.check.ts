// From each release to this checkout, with the release's own chart, kustomize files, rules and operator.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { RELEASES } from "../../test/releases/releases.ts";
import { MONITORING_CRDS, type Prometheus, startPrometheus } from "../alerts/prometheus.ts";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { type Cluster, startCluster } from "../harness/cluster.ts";
import { ROOT } from "../harness/control-plane.ts";
import { consistently, eventually } from "../harness/eventually.ts";
import { shared } from "../harness/load.ts";
import { containerCpu, cpu, deployment, hpa } from "../harness/manifests.ts";
import type { Operator } from "../harness/operator.ts";
import { Sandbox } from "../harness/processes.ts";
import { CORE } from "../scenarios/core.ts";
import { crd, SCALED_OBJECT } from "../scenarios/custom-resources.ts";
import { kedaHpa, scaledObject } from "../scenarios/scaled-objects.ts";
import type { Scenario } from "../scenarios/scenario.ts";
import { Stage } from "../scenarios/stage.ts";

const core = (name: string) => CORE.find((scenario) => scenario.name === name)!;
const loadFor = (replicas: number) => shared(69 * replicas);
const MOVING: Scenario = {
  name: "moving",
  objects: [deployment(), hpa()],
  load: loadFor(2),
  expected: { state: "Healthy" },
};
/** Its HpaHealth has one owner under the first releases and two today. */
const UNDER_KEDA: Scenario = {
  ...MOVING,
  objects: [
    deployment(),
    scaledObject({ advanced: { horizontalPodAutoscalerConfig: { name: "web" } } }),
    kedaHpa({ name: "web", min: 2, metrics: [cpu(70)] }),
  ],
};
const FIRING = ["HpaCapacityShort capped", "HpaCapped capped", "HpaFailing no-requests"];

/** Each step is the one in docs/install.md. `checkout` is the folder of a version's files. */
interface Installer {
  install(checkout: string): Promise<unknown>;
  upgrade(checkout: string): Promise<unknown>;
}

function byHelm(cluster: Cluster): Installer {
  const helm = async (...args: string[]) => {
    const { code, stderr } = await cluster.helm([...args, "--namespace=hpa-health"]);
    assert.equal(code, 0, stderr);
  };
  const upgrade = (checkout: string, ...flags: string[]) =>
    helm("upgrade", "hpa-health", join(checkout, "config/chart"), ...flags);
  return {
    install: (checkout) => upgrade(checkout, "--install", "--create-namespace", "--set=prometheusRule.enabled=true"),
    async upgrade(checkout) {
      // This flag hands the new templates the old chart's defaults, which lack every newer value.
      await upgrade(checkout, "--reuse-values", "--dry-run=server");
      await upgrade(checkout, "--reset-then-reuse-values", "--set=crd.install=true");
    },
  };
}

function byKustomize(cluster: Cluster): Installer {
  let overlays = 0;
  function apply(checkout: string) {
    const folder = join(cluster.sandbox.dir, `overlay-${overlays++}`);
    cpSync(join(checkout, "config"), join(folder, "config"), { recursive: true });
    const overlay = { resources: ["config/default"], components: ["config/components/monitoring"] };
    writeFileSync(join(folder, "kustomization.yaml"), JSON.stringify(overlay));
    return cluster.kubectl(["apply", "-k", folder]);
  }
  return { install: apply, upgrade: apply };
}

describe.each(RELEASES)("$commit", ({ commit }) => {
  // 0.1.0 lacks the gauge that this alert now reads, as the changelog says.
  const restarts = (alert: string) => commit === "840f9af" && alert.includes("HpaCapacityShort");
  const workshop = new Sandbox();
  const release = join(workshop.dir, commit);

  beforeAll(async () => {
    mkdirSync(release);
    const steps = 'git -C "$0" archive "$1" | tar -xC "$2" && cd "$2" && npm ci --ignore-scripts && npm run build';
    const { code, stderr } = await workshop.run("sh", ["-c", steps, ROOT, commit, release]);
    assert.equal(code, 0, `cannot build ${commit}; a shallow clone needs git fetch --unshallow:\n${stderr}`);
  });
  afterAll(() => workshop.close());

  describe.concurrent.each(Object.entries({ Helm: byHelm, kustomize: byKustomize }))("by %s", (_, installerFor) => {
    let cluster: Cluster;
    let installer: Installer;
    let operator: Operator;
    let prometheus: Prometheus;
    let stages: Record<"capped" | "blind" | "moving" | "mended", Stage>;
    let atFirst: { alerts: object; since: string[] };

    const installed = (kind: string) => cluster.api.get(pathOf(kind, "hpa-health", "hpa-health"));
    const lasting = async () => ({
      alerts: Object.entries(await prometheus.activeSince())
        .filter(([labels]) => !restarts(labels))
        .sort(([a], [b]) => a.localeCompare(b)),
      since: [stages.capped, stages.blind].map((stage) => stage.status()!.since),
    });

    async function startPod(checkout: string) {
      const [{ args, image }] = (await installed("Deployment")).spec.template.spec.containers;
      const pod = await cluster.startOperator(args.slice(1), { bundle: join(checkout, "dist/hpa-health.mjs") });
      assert.equal(image, `hpa-health:${pod.logs()[0]!.version}`);
      return pod;
    }

    /** As a rolling update goes: the old pod ends when the new one is Ready. */
    async function rollOut() {
      const { spec: rules } = await installed("PrometheusRule");
      const [before, after] = [operator, await startPod(ROOT)];
      await prometheus.reload(rules, [before.url, after.url]);
      await before.stop();
      operator = after;
      const fromNewPod = `hpa_health_state{instance="${new URL(after.url).host}"}`;
      await eventually(async () => expect(await prometheus.query(fromNewPod)).toHaveLength(Object.keys(stages).length));
      await prometheus.reload(rules, [after.url]);
    }

    async function scaleTo(replicas: number) {
      stages.moving.setLoad(loadFor(replicas));
      await stages.moving.reaches({ state: "Healthy", replicas: { ready: replicas, asked: replicas } });
    }

    /** Scales once more, so that the version in force has rewritten the history. */
    async function losesNothing(replicas: number) {
      const change = ({ time, from, to, by, manager }: KubeObject) => ({ time, from, to, by, manager });
      const before: KubeObject[] = stages.moving.status()!.history.map(change);
      await scaleTo(replicas);
      expect(stages.moving.status()!.history).toMatchObject([...before, { to: replicas, by: "Autoscaler" }]);
      await consistently(async () => expect(await lasting()).toEqual(atFirst), 5000, 1000);
      expect(operator.logs().filter(({ level }) => level === "error")).toEqual([]);
      const events = await cluster.api.list(`${pathOf("Event", "capped")}?fieldSelector=source=hpa-health`);
      expect(events).toHaveLength(1);
    }

    async function failsAndRecovers() {
      const alerts = () => prometheus.query('ALERTS{namespace="mended"}');
      await stages.mended.edit(hpa({ metrics: [containerCpu("absent", 70)] }));
      await stages.mended.reaches({ state: "Failing", reason: "ContainerNotFound" });
      await eventually(async () => expect(await alerts()).toMatchObject([{ metric: { alertname: "HpaFailing" } }]));
      await stages.mended.edit(hpa());
      await stages.mended.recovers(2);
      await eventually(async () => expect(await alerts()).toEqual([]));
    }

    beforeAll(async () => {
      cluster = await startCluster({ install: false, crds: [...MONITORING_CRDS, crd(SCALED_OBJECT)], graceSeconds: 3 });
      installer = installerFor(cluster);
      await installer.install(release);
      operator = await startPod(release);
      const { spec: rules } = await installed("PrometheusRule");
      // A hand-over takes some seconds, which in shortened time would be an outage.
      prometheus = await startPrometheus(cluster.sandbox, operator.url, { rules, unhurried: "HpaHealthOperatorDown" });
      stages = {
        capped: new Stage(cluster, core("capped")),
        blind: new Stage(cluster, core("no-requests")),
        moving: new Stage(cluster, UNDER_KEDA),
        mended: new Stage(cluster, { ...MOVING, name: "mended" }),
      };
      await Promise.all(Object.values(stages).map((stage) => stage.play().then(() => stage.settles())));
      await scaleTo(3);
      await eventually(async () => assert.deepEqual(await prometheus.firing(), FIRING));
      atFirst = await lasting();
    });
    afterAll(() => cluster?.stop());

    it("upgrades with no history lost and no alert restarted, and then records episodes", async () => {
      // The controller's first sync can take longer than this short grace, which a release may have recorded.
      const { episodes: earlier = [] } = stages.mended.status()!;
      await installer.upgrade(ROOT);
      await rollOut();
      await losesNothing(4);
      await eventually(async () => assert.deepEqual(await prometheus.firing(), FIRING));

      await failsAndRecovers();
      expect(stages.mended.status()!.episodes).toMatchObject([...earlier, { reason: "ContainerNotFound" }]);
    });
  });
});
