import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type KubeObject, pathOf } from "../../harness/api.ts";
import { eventually } from "../../harness/eventually.ts";
import { inNamespace, namespace } from "../../harness/manifests.ts";
import { HOSTNAME } from "../../harness/nodes.ts";
import { BUNDLE } from "../../harness/operator.ts";
import { type Expectation, mismatches } from "../../scenarios/expectation.ts";
import { kubectl, type RealCluster, type RealNode, SPARE_TAINT } from "../real-cluster.ts";
import type { Scenario } from "./scenario.ts";

const RECORDED = ["HpaHealth", "HorizontalPodAutoscaler", "Deployment", "StatefulSet", "Pod", "Event"];
const PATIENCE = { timeoutMs: 600_000, intervalMs: 1000 };

interface Version {
  /** When the test saw it. */
  at: number;
  kind: string;
  object: KubeObject;
}

/** A scenario's namespace in a running cluster, with the verbs that its story is written in. */
export class Stage {
  readonly namespace: string;
  private readonly seen: Version[] = [];

  constructor(
    private readonly cluster: RealCluster,
    readonly scenario: Scenario,
    /** Of a user who cannot read what the operator stores. */
    private readonly outsiderKubeconfig: string,
    readonly node?: RealNode,
  ) {
    this.namespace = scenario.name;
  }

  /** Keeps every version of the stages' objects. */
  static record({ api }: RealCluster, stages: Stage[]) {
    for (const kind of RECORDED) {
      api.watch(pathOf(kind), (object) => {
        const stage = stages.find((candidate) => candidate.namespace === object.metadata.namespace);
        stage?.seen.push({ at: Date.now(), kind, object });
      });
    }
  }

  async setUp() {
    await this.cluster.api.create(namespace(this.namespace));
    // Pods are refused until it is there, and the Deployment would say so.
    await eventually(() => this.cluster.api.get(pathOf("ServiceAccount", this.namespace, "default")));
    for (const object of structuredClone(this.scenario.objects)) {
      if (this.node && object.spec.template) {
        const placement = { nodeSelector: { [HOSTNAME]: this.node.name }, tolerations: [SPARE_TAINT] };
        Object.assign(object.spec.template.spec, placement);
      }
      await this.cluster.api.create(inNamespace(this.namespace, object));
    }
  }

  kubectl = (...args: string[]) => kubectl(this.cluster, `--namespace=${this.namespace}`, ...args);
  get = (kind: string) => this.cluster.api.get(pathOf(kind, this.namespace, "web"));
  patch = (kind: string, patch: object) => this.cluster.api.patch(pathOf(kind, this.namespace, "web"), patch);
  pods = () => this.cluster.api.list(pathOf("Pod", this.namespace));
  samples = () => this.cluster.api.list(pathOf("Pod", this.namespace, undefined, "metrics.k8s.io/v1beta1"));

  /** Retries an assertion for as long as real pods may need. */
  until = <T>(attempt: () => T | Promise<T>) => eventually(attempt, PATIENCE);

  versions = (kind: string) => this.seen.filter((version) => version.kind === kind);

  /** Every status that the HpaHealth has had, oldest first. */
  statuses = () => this.versions("HpaHealth").flatMap(({ at, object: { status } }) => (status ? { at, status } : []));

  /** When each pod was evicted or, if none was, when each container ended. The oldest comes first. */
  kills(): number[] {
    // The kubelet at times loses the end of an evicted pod's container, so its Event has to tell.
    const evictions = this.versions("Event").flatMap(({ object }) =>
      object.reason === "Evicted" ? object.firstTimestamp : [],
    );
    const ends = this.versions("Pod")
      .flatMap(({ object: { status } }) => [status.initContainerStatuses ?? [], status.containerStatuses ?? []].flat())
      .flatMap(({ state, lastState }) => [state, lastState].flatMap(({ terminated }) => terminated?.finishedAt ?? []));
    const times = new Set<string>(evictions.length > 0 ? evictions : ends);
    return [...times].map((time) => Date.parse(time)).toSorted((a, b) => a - b);
  }

  /** Waits until this is the verdict. */
  reaches(expected: Expectation) {
    return this.until(() => {
      const status = this.statuses().at(-1)?.status;
      assert(status, "there is no status");
      assert.deepEqual(mismatches(status, expected), []);
      return status;
    });
  }

  /** What `hpa-health check` makes of the cluster alone, as if there were no operator. */
  async check() {
    const args = ["check", `--kubeconfig=${this.outsiderKubeconfig}`, `--namespace=${this.namespace}`, "--output=json"];
    const { code, stdout, stderr } = await this.cluster.sandbox.run(process.execPath, [BUNDLE, ...args]);
    assert(stdout, stderr);
    const [{ status }] = JSON.parse(stdout).items;
    this.seen.push({ at: Date.now(), kind: "check", object: { code, status } });
    return { code, status: status as KubeObject };
  }

  /** The verdicts so far, for the message of a failed test. */
  timeline() {
    const verdicts = this.statuses()
      .map(({ at, status: { state, reason, message } }) => ({ at, text: `${state} ${reason}: ${message}` }))
      .filter(({ text }, index, all) => text !== all[index - 1]?.text);
    return [...verdicts, ...this.kills().map((at) => ({ at, text: "(a container ends)" }))]
      .toSorted((a, b) => a.at - b.at)
      .map(({ at, text }) => `${new Date(at).toISOString().slice(11, 19)} ${text}`)
      .join("\n");
  }

  /** Leaves the timeline, and every version of every object, in the run's output. */
  save() {
    const file = join(this.cluster.output, this.namespace);
    writeFileSync(`${file}.txt`, `${this.timeline()}\n`);
    writeFileSync(`${file}.jsonl`, this.seen.map((version) => `${JSON.stringify(version)}\n`).join(""));
  }
}
