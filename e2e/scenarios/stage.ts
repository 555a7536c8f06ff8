import assert from "node:assert/strict";
import PQueue from "p-queue";
import { type KubeObject, pathOf, pathOfObject } from "../harness/api.ts";
import type { Cluster } from "../harness/cluster.ts";
import { eventually } from "../harness/eventually.ts";
import { isReady, type PodBehavior } from "../harness/kubelet.ts";
import type { Load } from "../harness/load.ts";
import { inNamespace, namespace } from "../harness/manifests.ts";
import type { Sampling } from "../harness/metrics-server.ts";
import { contains, type Expectation, mismatches } from "./expectation.ts";
import { BUSY, type Scenario } from "./scenario.ts";

// A hundred workloads created at once would queue up in the controllers, and hold up the pods of scenarios under way.
const settingUp = new PQueue({ concurrency: 12 });

const HPA = "HorizontalPodAutoscaler";
const NOT_YET = new Error("not yet");
const isHpa = ({ kind }: KubeObject) => kind === HPA;
const readsSamples = ({ spec }: KubeObject) =>
  !spec.metrics?.length || spec.metrics.some(({ type }: KubeObject) => type.endsWith("Resource"));

function podsPromisedBy({ kind, spec }: KubeObject): number {
  if (kind === "Job" || kind === "Pod") return 1;
  return ["Deployment", "ReplicaSet", "StatefulSet"].includes(kind) ? spec.replicas : 0;
}

/** A scenario's namespace in a running cluster, with the verbs that its steps are written in. */
export class Stage {
  readonly namespace: string;
  readonly hpaName: string;
  private readonly uids = new Map<string, string>();

  constructor(
    readonly cluster: Cluster,
    readonly scenario: Scenario,
    /** Whether an operator is running, so that a story can wait for its verdicts. */
    private readonly watched = true,
  ) {
    this.namespace = scenario.name;
    this.hpaName = scenario.hpaName ?? "web";
  }

  async play() {
    await settingUp.add(() => this.setUp());
    // The workload is older than its HPA, unless the story says otherwise.
    const hpas = this.scenario.objects.filter(isHpa);
    if (hpas.some(readsSamples)) await this.cluster.metrics.catchUp(this.namespace);
    for (const object of hpas) await this.create(object);
    await this.scenario.story?.(this);
  }

  private async setUp() {
    const { objects, load = BUSY, metrics = {}, prepare } = this.scenario;
    await this.cluster.api.create(namespace(this.namespace));
    this.setLoad(load);
    for (const [name, value] of Object.entries(metrics)) this.cluster.metrics.setMetric(this.namespace, name, value);
    for (const object of objects.filter((other) => !isHpa(other))) await this.create(object);
    await this.podsExist(objects.reduce((total, object) => total + podsPromisedBy(object), 0));
    await prepare?.(this);
  }

  /** Owner references get the UID of the object of that kind and name that was created before. */
  async create(object: KubeObject) {
    const namespaced = inNamespace(this.namespace, object);
    namespaced.metadata.ownerReferences &&= namespaced.metadata.ownerReferences.map((owner: KubeObject) => ({
      uid: this.uids.get(`${owner.kind}/${owner.name}`),
      ...owner,
    }));
    const created = await this.cluster.api.create(namespaced);
    this.uids.set(`${created.kind}/${created.metadata.name}`, created.metadata.uid);
    // Until its usage is counted, a quota refuses every pod, and with another message.
    if (created.kind === "ResourceQuota") {
      await eventually(async () => assert((await this.cluster.api.get(pathOfObject(created))).status.used));
    }
  }

  /** Replaces an object's spec or, leaving the replica count alone, a workload's pod template. */
  edit(object: KubeObject) {
    const { template } = object.spec;
    const patch = [{ op: "replace", path: template ? "/spec/template" : "/spec", value: template ?? object.spec }];
    const path = pathOfObject(inNamespace(this.namespace, object));
    return this.cluster.api.send("PATCH", path, patch, "application/json-patch+json");
  }

  get = (kind: string, name: string) => this.cluster.api.get(pathOf(kind, this.namespace, name));
  list = (kind: string) => this.cluster.api.list(pathOf(kind, this.namespace));
  patch = (kind: string, name: string, patch: object) =>
    this.cluster.api.patch(pathOf(kind, this.namespace, name), patch);
  delete = (kind: string, name: string) =>
    this.cluster.api.delete(pathOf(kind, this.namespace, name), { propagationPolicy: "Background" });
  kubectl = (...args: string[]) => this.cluster.kubectl([`--namespace=${this.namespace}`, ...args]);

  setLoad = (load: Load, sampling?: Sampling) => this.cluster.metrics.setLoad(this.namespace, load, sampling);
  pods = () => this.cluster.kubelet.pods(this.namespace);
  setPods = (behavior: PodBehavior) =>
    Promise.all(this.pods().map((pod) => this.cluster.kubelet.setBehavior(pod, behavior)));

  /** Waits until this many pods have been started or found unschedulable. */
  podsExist(count: number) {
    const handled = ({ status }: KubeObject) => status.startTime ?? status.conditions?.[0]?.reason === "Unschedulable";
    return eventually(() => assert(this.pods().filter(handled).length >= count, `${count} pods never came`));
  }

  podsReady = (count: number) => eventually(() => assert.equal(this.pods().filter(isReady).length, count));

  /** Waits until the HPA's own conditions, written as `Type=Status/Reason: message`, say this. */
  hpaShows(text: string | RegExp) {
    const line = ({ type, status, reason, message }: KubeObject) => `${type}=${status}/${reason}: ${message}`;
    return eventually(
      async () => {
        const shown = ((await this.get(HPA, this.hpaName)).status.conditions ?? []).map(line).join("\n");
        assert(contains(shown, text), `the HPA does not show ${String(text)}:\n${shown}`);
      },
      { intervalMs: 1000 },
    );
  }

  status = (): KubeObject | undefined => this.cluster.healths.latest(this.namespace, this.hpaName)?.status;
  statuses = () => this.cluster.healths.statuses(this.namespace, this.hpaName);

  /** Applies the root cause's patch as `kubectl patch` takes it. */
  async applyPatch() {
    // One that is sized from usage comes with the first samples.
    const patch = await eventually(() => {
      assert(this.status()!.findings[0].patch, `the root cause has no patch:\n${this.timeline()}`);
      return this.status()!.findings[0].patch;
    });
    const [group, version] = patch.apiVersion.split("/");
    return this.kubectl(
      "patch",
      version === undefined ? patch.kind : `${patch.kind}.${version}.${group}`,
      patch.name,
      "--type",
      patch.type,
      "-p",
      patch.body,
    );
  }

  /** The reason of every warning or critical finding so far, root cause or not. */
  alarms() {
    const findings = this.statuses().flatMap((status): KubeObject[] => status.findings);
    return [...new Set<string>(findings.flatMap(({ reason, severity }) => (severity === "info" ? [] : reason)))];
  }

  /** The verdicts so far, for the message of a failed test. */
  timeline() {
    const line = ({ since, state, reason, replicas: { ready, asked, needed }, message }: KubeObject) =>
      `${since} ${state} ${reason} ready=${ready} asked=${asked} needed=${needed}: ${message}`;
    return this.statuses().slice(-15).map(line).join("\n");
  }

  /** Waits until this is the verdict. */
  reaches = (expected: Expectation) => this.awaitStatus(expected, () => this.statuses().slice(-1));

  /** Waits until this has been the verdict, however briefly. */
  async passesThrough(expected: Expectation) {
    if (this.watched) await this.awaitStatus(expected, this.statuses);
  }

  /** Waits until both the HPA and the verdict are what the scenario ends with. */
  async settles() {
    if (this.scenario.hpaShows) await this.hpaShows(this.scenario.hpaShows);
    return this.reaches(this.scenario.expected);
  }

  /** Waits until the real HPA works and has brought the target to this size, and the verdict agrees. */
  async recovers(count = this.scenario.recoversTo ?? 4) {
    await this.hpaShows(/AbleToScale=True.*\nScalingActive=True/);
    await this.reaches({ state: "Healthy", replicas: { ready: count, asked: count } });
    await eventually(async () => assert.equal((await this.get(HPA, this.hpaName)).status.desiredReplicas, count));
  }

  private async awaitStatus(expected: Expectation, candidates: () => KubeObject[]) {
    const match = () => candidates().find((status) => mismatches(status, expected).length === 0);
    // Scores of these wait at once, in the process that runs the simulators, so the explanation is built only once.
    return eventually(() => match() ?? Promise.reject(NOT_YET)).catch(() => {
      const status = this.status();
      const problems = status ? mismatches(status, expected).join("; ") : "there is no status";
      throw new Error(`${this.namespace}: ${problems}\n${JSON.stringify(status?.findings)}\n${this.timeline()}`);
    });
  }
}

/** Plays a scenario to its end without waiting for any verdict, so it needs no operator. */
export async function stage(cluster: Cluster, scenario: Scenario) {
  const staged = new Stage(cluster, scenario, false);
  await staged.play();
  return staged;
}
