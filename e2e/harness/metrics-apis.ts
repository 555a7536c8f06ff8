import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, type KubeObject, pathOf } from "./api.ts";
import { eventually } from "./eventually.ts";
import { type Reply, serve, type Tls } from "./https-server.ts";
import type { Kubelet } from "./kubelet.ts";
import type { Load } from "./load.ts";
import { MetricsServer, type Sampling } from "./metrics-server.ts";
import type { Pace } from "./pace.ts";

export const METRICS_APIS = {
  resource: { group: "metrics.k8s.io", version: "v1beta1" },
  custom: { group: "custom.metrics.k8s.io", version: "v1beta2" },
  external: { group: "external.metrics.k8s.io", version: "v1beta1" },
};
export type MetricsApi = keyof typeof METRICS_APIS;

/** The value of a custom or external metric, given the namespace's pods; `undefined` is a metric with no series. */
export type Series = (pods: KubeObject[], pod?: KubeObject) => number | string | undefined;

/** With a message the reply is a Status object, whose text reaches the HPA; without one it is a bare HTTP error. */
export interface Failure {
  code: number;
  message?: string;
}

export const apiServicePath = (api: MetricsApi) =>
  pathOf("APIService", undefined, `${METRICS_APIS[api].version}.${METRICS_APIS[api].group}`);

export const METRICS_SERVICE: KubeObject = {
  apiVersion: "v1",
  kind: "Service",
  metadata: { namespace: "kube-system", name: "metrics-server" },
  spec: { type: "ExternalName", externalName: "localhost" },
};

/** Sends an API's requests to a port on loopback, through `METRICS_SERVICE`. */
export function apiService(api: MetricsApi, port: number): KubeObject {
  const { group, version } = METRICS_APIS[api];
  return {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: `${version}.${group}` },
    spec: {
      group,
      version,
      service: { ...METRICS_SERVICE.metadata, port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  };
}

/** In a real cluster's seconds. */
const RESTART_SECONDS = 25;

const failure = ({ code, message }: Failure): Reply => ({
  code,
  body: message ? { apiVersion: "v1", kind: "Status", status: "Failure", code, message } : "failure",
});

export function matches(labels: Record<string, string> = {}, selector: string) {
  return (selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, negated, key, operator, values] = /^(!?)([^ !=]+) ?(!=|==?|in|notin)? ?\(?([^)]*)/.exec(term.trim())!;
    const holds = operator ? values!.split(",").includes(labels[key!]!) : key! in labels;
    return negated || operator === "!=" || operator === "notin" ? !holds : holds;
  });
}

/** Stands in for metrics-server and for a custom and an external metrics adapter, behind the real aggregator. */
export class MetricsApis {
  private readonly metricsServer: MetricsServer;
  private readonly series = new Map<string, { value: Series; timestamp?: string }>();
  private readonly failures = new Map<string, Failure | undefined>();
  private readonly listed: Record<MetricsApi, Set<string>> = {
    resource: new Set(["pods"]),
    custom: new Set(["pods/requests"]),
    external: new Set(["queue"]),
  };
  private server?: Awaited<ReturnType<typeof serve>>;

  constructor(
    private readonly api: Api,
    private readonly kubelet: Kubelet,
    private readonly pace: Pace,
    private readonly sampling: Sampling,
  ) {
    this.metricsServer = new MetricsServer(kubelet, pace);
  }

  /** Sets what a namespace's pods use. Until then they have no samples. */
  setLoad(namespace: string, load: Load, sampling = this.sampling) {
    this.metricsServer.setLoad(namespace, load, sampling);
  }

  /** Returns once the namespace's samples show nothing of what was before the call. */
  catchUp(namespace: string) {
    return this.metricsServer.catchUp(namespace);
  }

  /** Defines a metric for the Pods, Object and External types alike. An undefined one is answered with 404. */
  setMetric(namespace: string, name: string, value: number | Series, timestamp?: string) {
    this.series.set(`${namespace}/${name}`, { value: typeof value === "number" ? () => value : value, timestamp });
  }

  /** Adds a metric to the API's discovery list: `pods/requests` for the custom API, the bare name for the external one. */
  list(api: MetricsApi, name: string) {
    this.listed[api].add(name);
  }

  /** Makes an API fail, in one namespace or else everywhere (discovery too). `undefined` fixes it. */
  fail(api: MetricsApi, how: Failure | undefined, namespace = "") {
    this.failures.set(`${api}/${namespace}`, how);
  }

  async start(tls: Tls) {
    this.metricsServer.start();
    this.server = await serve(tls, (url) => this.answer(url));
    await this.api.apply(METRICS_SERVICE);
  }

  stop() {
    this.server?.close();
    this.metricsServer.stop();
  }

  /** Creates or repairs the APIService and waits until it is available. */
  async register(api: MetricsApi) {
    await this.api.apply(apiService(api, this.server!.port));
    await this.awaitAvailability(api, "True");
  }

  /** Takes the backend down or brings it back, and waits until the APIService says so. */
  async setOutage(api: MetricsApi, down: boolean) {
    this.fail(api, down ? { code: 503 } : undefined);
    // The aggregator probes every 30 seconds, and at once when the APIService changes.
    await this.api.patch(apiServicePath(api), { metadata: { annotations: { probe: String(Date.now()) } } });
    await this.awaitAvailability(api, down ? "False" : "True");
  }

  /** Replaces metrics-server's pod. Its Service has no ready endpoint until the new one has scraped twice. */
  async restartMetricsServer() {
    const metadata = { namespace: "kube-system", name: "metrics-server-starting" };
    const ports = [{ name: "https", port: 443 }];
    const labels = { "kubernetes.io/service-name": metadata.name };
    const slice = { metadata: { ...metadata, labels }, addressType: "IPv4", ports, endpoints: [] };
    // An ExternalName Service has no endpoints to lose. Which of these two kinds counts depends on the version.
    await this.api.apply({ apiVersion: "v1", kind: "Service", metadata, spec: { ports } });
    await this.api.apply({ apiVersion: "v1", kind: "Endpoints", metadata });
    await this.api.apply({ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", ...slice });
    await this.api.patch(apiServicePath("resource"), { spec: { service: { ...metadata, port: 443 } } });
    this.metricsServer.forget();
    await this.awaitAvailability("resource", "False");
    await sleep(this.pace(RESTART_SECONDS));
    await this.register("resource");
  }

  private awaitAvailability(api: MetricsApi, expected: string) {
    return eventually(async () => {
      const [available] = (await this.api.get(apiServicePath(api))).status.conditions;
      assert.equal(available.status, expected, available.message);
    });
  }

  private answer(url: URL): Reply {
    const [, , group, version, , namespace, ...rest] = url.pathname.split("/").map(decodeURIComponent);
    const api = (Object.keys(METRICS_APIS) as MetricsApi[]).find((name) => METRICS_APIS[name].group === group);
    if (!api) return failure({ code: 404 });
    const failing = this.failures.get(`${api}/`) ?? this.failures.get(`${api}/${namespace}`);
    if (failing) return failure(failing);

    const apiVersion = `${group}/${version}`;
    if (!namespace) {
      const kind = { resource: "PodMetrics", custom: "MetricValueList", external: "ExternalMetricValueList" }[api];
      const common = { kind, singularName: "", namespaced: true, verbs: ["get", "list"] };
      const resources = [...this.listed[api]].map((name) => ({ name, ...common }));
      return { code: 200, body: { apiVersion: "v1", kind: "APIResourceList", groupVersion: apiVersion, resources } };
    }
    const list = (kind: string, items: object[]) => ({ code: 200, body: { apiVersion, kind, metadata: {}, items } });
    const pods = this.kubelet.pods(namespace);
    const selector = url.searchParams.get("labelSelector") ?? "";
    const selected = pods.filter((pod) => pod.status.phase === "Running" && matches(pod.metadata.labels, selector));
    if (api === "resource") return list("PodMetricsList", this.metricsServer.samples(namespace, selected));

    const metricName = rest.at(-1);
    const series = this.series.get(`${namespace}/${metricName}`);
    if (!series) return failure({ code: 404, message: `the server could not find the metric ${metricName}` });
    const item = (fields: object, pod?: KubeObject) => {
      const value = series.value(pods, pod);
      const timestamp = series.timestamp ?? new Date().toISOString();
      return value === undefined
        ? []
        : [{ ...fields, timestamp, value: typeof value === "string" ? value : `${Math.round(value * 1000)}m` }];
    };
    if (api === "external") return list("ExternalMetricValueList", item({ metricName, metricLabels: {} }));
    const about = (name?: string) => ({ describedObject: { namespace, name }, metric: { name: metricName } });
    const perPod = () => selected.flatMap((pod) => item(about(pod.metadata.name), pod));
    return list("MetricValueList", rest[1] === "*" ? perPod() : item(about(rest[1])));
  }
}
