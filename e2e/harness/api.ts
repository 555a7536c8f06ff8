import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Any Kubernetes object, as JSON. */
export type KubeObject = Record<string, any>;

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

const API_VERSIONS: Record<string, string> = {
  APIService: "apiregistration.k8s.io/v1",
  Canary: "flagger.app/v1beta1",
  ClusterRole: "rbac.authorization.k8s.io/v1",
  ClusterRoleBinding: "rbac.authorization.k8s.io/v1",
  CustomResourceDefinition: "apiextensions.k8s.io/v1",
  DaemonSet: "apps/v1",
  Deployment: "apps/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  HpaHealth: "hpahealth.dev/v1alpha1",
  Job: "batch/v1",
  Lease: "coordination.k8s.io/v1",
  PrometheusRule: "monitoring.coreos.com/v1",
  ReplicaSet: "apps/v1",
  Role: "rbac.authorization.k8s.io/v1",
  RoleBinding: "rbac.authorization.k8s.io/v1",
  Rollout: "argoproj.io/v1alpha1",
  ScaledObject: "keda.sh/v1alpha1",
  StatefulSet: "apps/v1",
};

/** The URL path of an object, or without a name of its collection. */
export function pathOf(kind: string, namespace?: string, name?: string, apiVersion = API_VERSIONS[kind] ?? "v1") {
  const plural = kind === "Endpoints" ? "endpoints" : `${kind.toLowerCase().replace(/y$/, "ie")}s`;
  const root = apiVersion === "v1" ? "/api" : "/apis";
  return [root, apiVersion, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join("/");
}

export const pathOfObject = ({ kind, metadata, apiVersion }: KubeObject) =>
  pathOf(kind, metadata.namespace, metadata.name, apiVersion);

/** A small client that shares no code with the product, so that one mistake cannot hide in both. */
export class Api {
  private readonly agent: Agent;
  private readonly closed = new AbortController();

  constructor(
    private readonly server: string,
    ca: string,
    private readonly token: string,
  ) {
    // Idle connections are dropped well before the server would drop them under a request.
    this.agent = new Agent({ ca, keepAlive: true, maxSockets: 32, timeout: 30_000 });
  }

  get = (path: string) => this.send("GET", path);
  list = async (path: string): Promise<KubeObject[]> => (await this.get(path)).items;
  delete = (path: string, options?: object) => this.send("DELETE", path, options);
  patch = (path: string, patch: object) => this.send("PATCH", path, patch, "application/merge-patch+json");
  create = (object: KubeObject) =>
    this.send("POST", pathOf(object.kind, object.metadata.namespace, undefined, object.apiVersion), object);

  /** Forced server-side apply. */
  apply = (object: KubeObject, manager = "e2e") =>
    this.send(
      "PATCH",
      `${pathOfObject(object)}?fieldManager=${manager}&force=true`,
      object,
      "application/apply-patch+yaml",
    );

  async send(method: string, path: string, body?: object, contentType = "application/json"): Promise<KubeObject> {
    const response = await this.open(method, path, body, contentType);
    const reply = await text(response);
    if (response.statusCode! >= 300) throw new ApiError(response.statusCode!, `${method} ${path}: ${reply}`);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(reply) : { text: reply };
  }

  /** Reports every version of every object in a collection until `close`, and lists again after any break. */
  watch(path: string, onChange: (object: KubeObject, deleted: boolean) => void) {
    const known = new Map<string, KubeObject>();
    const report = (object: KubeObject, deleted: boolean) => {
      const { uid, resourceVersion } = object.metadata;
      if (!deleted && known.get(uid)?.metadata.resourceVersion === resourceVersion) return;
      if (deleted) known.delete(uid);
      else known.set(uid, object);
      onChange(object, deleted);
    };
    const listAndWatch = async () => {
      const { items, metadata } = await this.get(path);
      const present = new Set(items.map((item: KubeObject) => item.metadata.uid));
      for (const [uid, object] of known) if (!present.has(uid)) report(object, true);
      for (const item of items) report(item, false);
      const response = await this.open("GET", `${path}?watch=true&resourceVersion=${metadata.resourceVersion}`);
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line);
        if (type === undefined || type === "ERROR") break;
        report(object, type === "DELETED");
      }
      response.destroy();
    };
    void (async () => {
      while (!this.closed.signal.aborted) {
        // Tests take the API server and the CRD away on purpose, so any failure is only a reason to try again.
        await listAndWatch().catch(() => {});
        await sleep(200);
      }
    })();
  }

  close() {
    this.closed.abort();
    this.agent.destroy();
  }

  private open(method: string, path: string, body?: object, contentType = "application/json") {
    const payload = body ? JSON.stringify(body) : "";
    const headers = {
      authorization: `Bearer ${this.token}`,
      "content-type": contentType,
      "content-length": Buffer.byteLength(payload),
      "user-agent": "e2e",
    };
    return new Promise<IncomingMessage>((resolve, reject) => {
      this.closed.signal.throwIfAborted();
      request(this.server + path, { method, headers, agent: this.agent }, resolve)
        .on("error", reject)
        .end(payload);
    });
  }
}
