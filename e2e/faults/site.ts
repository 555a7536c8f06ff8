import assert from "node:assert/strict";
import { join } from "node:path";
import PQueue from "p-queue";
import type { TestContext } from "vitest";
import { parseAllDocuments } from "yaml";
import type { KubeObject } from "../harness/api.ts";
import type { Cluster } from "../harness/cluster.ts";
import { ROOT } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { averageValue, deployment, externalMetric, hpa } from "../harness/manifests.ts";
import type { Operator } from "../harness/operator.ts";
import type { Scenario } from "../scenarios/scenario.ts";
import { Stage } from "../scenarios/stage.ts";
import { Proxy } from "./proxy.ts";

// Twenty starts at once would starve the simulated metrics API, and the aggregator would declare a real outage.
const starts = new PQueue({ concurrency: 2 });

/** An HPA that goes straight to as many replicas as its metric says. */
export const queueHpa = (options = {}) =>
  hpa({
    min: 1,
    metrics: [externalMetric("queue", averageValue("1"))],
    behavior: { scaleDown: { stabilizationWindowSeconds: 0 } },
    ...options,
  });

export async function eventsOfOperator(cluster: Cluster, namespace: string) {
  const events = await cluster.api.list(`/api/v1/namespaces/${namespace}/events`);
  return events.filter(({ source }) => source.component === "hpa-health");
}

/** A namespace with its own operators, each behind its own proxy, so that one fault disturbs no other test. */
export class Site extends Stage {
  constructor(
    cluster: Cluster,
    private readonly context: TestContext,
    name: string,
    scenario: Partial<Scenario> = {},
  ) {
    const objects = [deployment(), queueHpa()];
    super(cluster, { name, objects, metrics: { queue: 2 }, expected: { state: "Healthy" }, ...scenario });
  }

  /** Installs the chart's ServiceAccount and Roles for this namespace alone, and returns a token. */
  async installOwnRights() {
    const { sandbox, api, kubeconfig, serviceAccountToken } = this.cluster;
    const { stdout } = await starts.add(() =>
      sandbox.run(join(ROOT, ".tools/test/bin/helm"), [
        "template",
        join(ROOT, "config/chart"),
        "--show-only=templates/rbac.yaml",
        `--kubeconfig=${kubeconfig}`,
        `--namespace=${this.namespace}`,
        `--set=namespaces={${this.namespace}}`,
      ]),
    );
    for (const document of parseAllDocuments(stdout)) await api.apply(document.toJS());
    return serviceAccountToken(this.namespace);
  }

  async startOperator({
    user,
    args = [],
    ready,
    env,
  }: { user?: object; args?: string[]; ready?: boolean; env?: NodeJS.ProcessEnv } = {}) {
    const { cluster, namespace } = this;
    const proxy = await new Proxy(cluster).start();
    this.context.onTestFinished(() => proxy.close());
    user ??= { token: await cluster.serviceAccountToken() };
    const kubeconfig = cluster.writeKubeconfig(user, { namespace, url: proxy.url });
    const flags = [`--namespace=${namespace}`, ...args];
    const operator = await starts.add(() => cluster.startOperator(flags, { kubeconfig, ready, env }));
    this.context.onTestFinished(async () => {
      await operator.stop("SIGKILL");
    });
    this.context.onTestFailed(() => console.log(`Operator of ${namespace}:\n${operator.output.slice(-3000)}`));
    return { operator, proxy, kubeconfig };
  }

  /** Brings the site to three replicas under a new operator, so that there is a history to lose. */
  async open(args: string[] = []) {
    await this.play();
    const started = await this.startOperator({ args });
    await this.makeHistory();
    return started;
  }

  async makeHistory() {
    await this.isHealthyAt(2);
    await this.scaleTo(3);
    await this.isHealthyAt(3);
  }

  /** Changes the load and waits for the real HPA to follow it. */
  async scaleTo(replicas: number) {
    this.cluster.metrics.setMetric(this.namespace, "queue", replicas);
    await this.podsReady(replicas);
  }

  isHealthyAt = (count: number) =>
    this.reaches({ state: "Healthy", replicas: { ready: count, asked: count, needed: count } });

  history = () => this.status()!.history.map(({ from, to, by }: KubeObject) => `${from}>${to} ${by}`);

  /** The reasons of all warning and critical findings that were ever written. */
  faultsFound() {
    const findings = this.statuses().flatMap((status) => status.findings);
    return [...new Set(findings.filter(({ severity }) => severity !== "info").map(({ reason }) => reason))];
  }

  /** How every fault must end after `open` and `scaleTo(4)`: the right verdict, no false one before, all history. */
  async endsWell(operator: Operator) {
    await this.isHealthyAt(4);
    await operator.ready();
    await this.exportsState(operator, "Healthy");
    assert.deepEqual(this.faultsFound(), []);
    assert.match(this.history().join(", "), /^2>3 Autoscaler, 3>4 (Autoscaler|Unknown)$/);
  }

  exportsState(operator: Operator, state: string | undefined) {
    const labels = { namespace: this.namespace, horizontalpodautoscaler: this.hpaName };
    return eventually(async () => {
      const series = (await operator.scrape()).find("hpa_health_state", labels);
      assert.equal(series[0]?.labels.state, state);
    });
  }

  /** Waits until the operator admits that it cannot see. */
  async goesStale(operator: Operator) {
    await this.exportsState(operator, "Unknown");
    await eventually(async () => assert.equal(await operator.httpStatus("/readyz"), 503));
    assert.equal(await operator.httpStatus("/healthz"), 200);
  }

  events = () => eventsOfOperator(this.cluster, this.namespace);
}
