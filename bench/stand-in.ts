// Not an API server: it replays generated objects, and stores what the operator writes without checking it. It is
// for sizes that a real one on the same machine cannot hold, and it answers faster than a real one would.
import { Readable } from "node:stream";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { KubeObject } from "../e2e/harness/api.ts";
import type { Tls } from "../e2e/harness/https-server.ts";
import { Sandbox } from "../e2e/harness/processes.ts";
import { Collection } from "./collection.ts";
import * as objects from "./objects.ts";
import type { Site } from "./site.ts";

const PATH = /^\/apis?\/(?:([^/]+)\/)?v[^/]+\/(?:namespaces\/([^/]+)\/)?([^/]+)(?:\/([^/]+))?/;
const ANY_SERIAL = "@serial@";

/** A tree of field names like the one that a server keeps for each writer. It is a third of a real pod. */
function fieldsOf(value: unknown): object {
  if (typeof value !== "object" || value === null) return {};
  if (!Array.isArray(value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [`f:${k}`, fieldsOf(v)]));
  const keyed = value.filter((item) => item.name ?? item.type);
  return Object.fromEntries(
    keyed.map((item) => [`k:{"name":"${item.name ?? item.type}"}`, { ".": {}, ...fieldsOf(item) }]),
  );
}

function asStored(object: KubeObject, uid: string, creationTimestamp = objects.LONG_AGO) {
  const { metadata, spec, status } = object;
  const entry = (manager: string, fields: object) => ({
    manager,
    operation: "Update",
    apiVersion: object.apiVersion,
    time: creationTimestamp,
    fieldsType: "FieldsV1",
    fieldsV1: fieldsOf(fields),
  });
  const managedFields = [entry("deployer", { metadata, spec }), entry("controller", { status })];
  return { ...object, metadata: { ...metadata, uid, resourceVersion: "1", creationTimestamp, managedFields } };
}

function flood(response: ServerResponse) {
  const sample = JSON.stringify(objects.samples(["pod"], "app").items[0]);
  const mebibyte = `${sample},`.repeat(2 ** 20 / sample.length);
  Readable.from(['{"items":[', ...Array(200).fill(mebibyte), "{}]}"]).pipe(response);
}

export class StandIn implements Site {
  readonly label = "replaying stand-in";
  readonly sandbox = new Sandbox();
  readonly kubeconfig = join(this.sandbox.dir, "kubeconfig");
  readonly workloads;
  readonly serials;
  onHealth?: (health: KubeObject) => void;
  /** When each request came that counts against the operator's rate, and each renewal of its Lease. */
  readonly times = { limited: [] as number[], renewals: [] as number[] };
  readonly counts = { writes: 0, events: 0, sampleReads: 0, replicaSetReads: 0 };
  /** The namespace whose HpaHealths are never answered, and the one whose samples are 200 MiB. */
  hangsIn?: string;
  floodsIn?: string;
  /** The utilization that a workload's samples show, where it is not the target's. */
  readonly percents = new Map<objects.Workload, number>();
  private readonly collections = new Map<string, Collection>();
  private readonly server;
  private uids = 0;

  constructor(
    size: objects.Size,
    private readonly tls: Tls,
  ) {
    this.server = createServer(tls, (request, response) => void this.answer(request, response));
    this.server.keepAliveTimeout = 0;
    this.workloads = objects.workloadsOf(size);
    this.serials = this.workloads.map(() => Array.from({ length: size.podsEach }, (_, n) => objects.serialOf(n)));
    for (const workload of this.workloads) this.seed(workload);
    for (let index = 0; index < (size.nodes ?? 0); index++) this.put(objects.node(index));
  }

  async start() {
    await this.setMetricsApi(true);
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const cluster = {
      server: `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`,
      "certificate-authority": join(this.sandbox.dir, "ca.crt"),
    };
    writeFileSync(cluster["certificate-authority"], this.tls.cert);
    const config = {
      "current-context": "bench",
      clusters: [{ name: "bench", cluster }],
      users: [{ name: "bench", user: { token: "none" } }],
      contexts: [{ name: "bench", context: { cluster: "bench", user: "bench" } }],
    };
    writeFileSync(this.kubeconfig, JSON.stringify(config));
    return this;
  }

  createPod = async (workload: objects.Workload, serial: string) => this.putPod(workload, serial);
  startPod = async (workload: objects.Workload, serial: string) => this.putPod(workload, serial, objects.now());
  deletePod = async (workload: objects.Workload, serial: string) =>
    this.collection("pods").change(objects.podName(workload, serial));
  setHpa = async (workload: objects.Workload, state: objects.HpaCondition, uid = objects.uidOf(3, workload)) =>
    this.collection("horizontalpodautoscalers").change(workload.name, asStored(objects.hpa(workload, state), uid));
  writes = async () => this.counts.writes;
  sampleReads = () => this.counts.sampleReads;

  put(object: KubeObject) {
    const { name } = object.metadata;
    this.collection(`${object.kind.toLowerCase()}s`).change(name, asStored(object, `${object.kind}-${name}`));
  }

  writeAsController(object: KubeObject, uid: string, subresource: "scale" | "status") {
    const stored = asStored(object, uid);
    const fieldsV1 = fieldsOf(subresource === "scale" ? { spec: { replicas: 0 } } : { status: object.status });
    const entry = { manager: "kube-controller-manager", subresource, time: objects.now(), fieldsV1 };
    const metadata = { ...stored.metadata, managedFields: [stored.metadata.managedFields[0], entry] };
    this.collection(`${object.kind.toLowerCase()}s`).change(object.metadata.name, { ...stored, metadata });
  }

  /** Deletes an HPA, and its HpaHealth as the garbage collector would, and creates it again. */
  async recreateHpa(workload: objects.Workload) {
    this.collection("horizontalpodautoscalers").change(workload.name);
    this.collection("hpahealths").change(workload.name);
    await this.setHpa(workload, "healthy", objects.uidOf(3, workload, objects.serialOf(++this.uids)));
  }

  async setMetricsApi(available: boolean) {
    const condition = { type: "Available", status: available ? "True" : "False" };
    this.collection("apiservices").change("metrics", {
      metadata: { name: "v1beta1.metrics.k8s.io", uid: "metrics" },
      spec: { group: "metrics.k8s.io", version: "v1beta1", service: { namespace: "kube-system", name: "metrics" } },
      status: { conditions: [{ ...condition, reason: available ? "Passed" : "MissingEndpoints" }] },
    } as KubeObject);
  }

  async forceRelist() {
    for (const collection of this.collections.values()) collection.expire();
  }

  async close() {
    await this.sandbox.close();
    this.server.close();
    this.server.closeAllConnections();
  }

  /** The JSON is made beforehand: time spent on it during a list would pad the baselines. */
  private seed(workload: objects.Workload) {
    const json = (object: KubeObject, kind: number, serial?: string) =>
      JSON.stringify(asStored(object, objects.uidOf(kind, workload, serial)));
    const pod = json(objects.pod(workload, ANY_SERIAL, objects.LONG_AGO), 1, ANY_SERIAL).split(ANY_SERIAL);
    for (const serial of this.serials[workload.index]!) {
      // Pods that are on different nodes differ in more than their serial.
      const own = workload.nodes ? json(objects.pod(workload, serial, objects.LONG_AGO), 1, serial) : undefined;
      this.collection("pods").objects.set(objects.podName(workload, serial), () => own ?? pod.join(serial));
    }
    const [deployment, hpa] = [json(objects.deployment(workload), 2), json(objects.hpa(workload), 3)];
    this.collection("deployments").objects.set(workload.name, () => deployment);
    this.collection("horizontalpodautoscalers").objects.set(workload.name, () => hpa);
    if (objects.isUnderKeda(workload)) this.put(objects.scaledObject(workload));
  }

  private putPod(workload: objects.Workload, serial: string, since?: string) {
    const pod = asStored(objects.pod(workload, serial, since), objects.uidOf(1, workload, serial), objects.now());
    this.collection("pods").change(objects.podName(workload, serial), pod);
  }

  private collection(plural: string) {
    if (!this.collections.has(plural)) this.collections.set(plural, new Collection());
    return this.collections.get(plural)!;
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, "https://127.0.0.1");
    const [, group, namespace, plural = "", name] = PATH.exec(url.pathname) ?? [];
    const collection = this.collection(plural);
    response.setHeader("Content-Type", "application/json");
    if (url.pathname === "/version") return response.end('{"major":"1","minor":"34"}');
    if (!plural && group === undefined) return response.writeHead(404).end("{}");
    if (plural === "hpahealths" && namespace && namespace === this.hangsIn) return undefined;
    if (url.searchParams.has("dryRun")) return response.end(admit(plural, await text(request)));
    if (request.method !== "GET") return response.end(this.write(plural, name, JSON.parse(await text(request))));
    if (plural === "replicasets") this.counts.replicaSetReads++;
    if (group === "metrics.k8s.io" && namespace === this.floodsIn) return flood(response);
    if (url.searchParams.has("watch")) return collection.watch(url.searchParams, response);
    if (group === "metrics.k8s.io") return response.end(this.samples(url, namespace));
    if (plural === "events") this.times.limited.push(performance.now());
    if (name === undefined) return collection.list(url.searchParams, response);
    const object = collection.objects.get(name);
    return response.writeHead(object ? 200 : 404).end(object?.() ?? "{}");
  }

  private samples(url: URL, namespace?: string) {
    this.times.limited.push(performance.now());
    this.counts.sampleReads++;
    // The operator asks for one workload's, and a command for all of a namespace.
    const asked = url.searchParams.has("labelSelector")
      ? [this.workloads[objects.indexInSelector(url)] ?? []].flat()
      : this.workloads;
    const items = asked
      .filter((workload) => workload.namespace === namespace)
      .flatMap((workload) => {
        const names = this.serials[workload.index]!.map((serial) => objects.podName(workload, serial));
        return objects.samples(names, workload.name, namespace, this.percents.get(workload)).items;
      });
    return JSON.stringify({ ...objects.samples([], ""), items });
  }

  private write(plural: string, nameInPath: string | undefined, sent: KubeObject) {
    const collection = this.collection(plural);
    // The one JSON patch that the operator sends replaces the status.
    const body = Array.isArray(sent) ? { status: sent[0].value } : sent;
    const name = nameInPath ?? body.metadata.name;
    (plural === "leases" ? this.times.renewals : this.times.limited).push(performance.now());
    if (plural === "leases") return collection.change(name, body);
    this.counts.writes++;
    if (plural === "events") {
      this.counts.events++;
      return "{}";
    }
    const before = JSON.parse(collection.objects.get(name)?.() ?? "{}");
    const health = { ...before, ...body, metadata: { ...before.metadata, ...body.metadata } };
    const stored = collection.change(name, asStored(health, before.metadata?.uid ?? `health-${++this.uids}`));
    this.onHealth?.(health);
    return stored;
  }
}

/** A dry run is allowed everything, and gets back what it sent. */
function admit(plural: string, sent: string) {
  return plural === "selfsubjectaccessreviews" ? '{"status":{"allowed":true}}' : sent;
}
