// Stands in for metrics-server, which neither Debian nor conda-forge has. Like it, this reads the kubelets' counters
// every 15 seconds, and serves the rate between the last two readings.
import { type Api, type KubeObject, pathOf } from "../harness/api.ts";
import { type Reply, serve, type Tls } from "../harness/https-server.ts";
import { apiService, matches, METRICS_SERVICE } from "../harness/metrics-apis.ts";

const RESOLUTION_MS = 15_000;
const API_VERSION = "metrics.k8s.io/v1beta1";
const PODS = { name: "pods", singularName: "", namespaced: true, kind: "PodMetrics", verbs: ["list"] };

interface Reading {
  /** In milliseconds. */
  at: number;
  startedAt: number;
  cpuSeconds: number;
  memoryBytes: number;
}

/** By `namespace/pod`, and then by container. */
type Readings = Map<string, Map<string, Reading>>;

function readingsOf(text: string): Readings {
  const readings: Readings = new Map();
  const line = /^container_(\w+)\{container="(.+)",namespace="(.+)",pod="(.+)"\} (\S+)(?: (\d+))?$/gm;
  for (const [, metric, container, namespace, pod, value, at] of text.matchAll(line)) {
    const containers = readings.get(`${namespace}/${pod}`) ?? new Map<string, Reading>();
    const reading = containers.get(container!) ?? { at: 0, startedAt: 0, cpuSeconds: 0, memoryBytes: 0 };
    if (metric === "cpu_usage_seconds_total") Object.assign(reading, { cpuSeconds: Number(value), at: Number(at) });
    if (metric === "memory_working_set_bytes") reading.memoryBytes = Number(value);
    if (metric === "start_time_seconds") reading.startedAt = Number(value) * 1000;
    readings.set(`${namespace}/${pod}`, containers.set(container!, reading));
  }
  return readings;
}

/** The reading that `last` is to be compared with, given those of the two scrapes before. */
function baseline(last: Reading, previous?: Reading, older?: Reading): Reading | undefined {
  const age = last.at - last.startedAt;
  // A new container's counter began at zero, which serves as a reading once it lies 10 seconds back.
  if (age >= 10_000 && age < RESOLUTION_MS) return { ...last, at: last.startedAt, cpuSeconds: 0 };
  // The kubelet may have nothing newer than it had the last time.
  const earlier = previous && previous.at < last.at ? previous : older;
  return earlier && earlier.at > last.startedAt && earlier.at < last.at ? earlier : undefined;
}

/** A pod has a sample only if each container that the kubelet reports has a rate. */
function sampleOf({ metadata: { namespace, name, labels } }: KubeObject, scrapes: Readings[]) {
  const [last, previous, older] = scrapes.map((readings) => readings.get(`${namespace}/${name}`));
  const pairs = [...(last ?? [])].map(([container, to]) => ({
    container,
    from: baseline(to, previous?.get(container), older?.get(container)),
    to,
  }));
  if (pairs.length === 0 || pairs.some(({ from, to }) => !from || to.cpuSeconds < from.cpuSeconds)) return [];

  const containers = pairs.map(({ container, from, to }) => {
    const nanocores = Math.round(((to.cpuSeconds - from!.cpuSeconds) / (to.at - from!.at)) * 1e12);
    const memory = `${Math.round(to.memoryBytes / 1024)}Ki`;
    return { name: container, usage: { cpu: nanocores ? `${nanocores}n` : "0", memory } };
  });
  const { from, to } = pairs.reduce((first, pair) => (pair.to.at < first.to.at ? pair : first));
  const timestamp = new Date(to.at).toISOString().replace(/\.\d+/, "");
  const window = `${Math.round(to.at - from!.at) / 1000}s`;
  return { metadata: { namespace, name, labels }, timestamp, window, containers };
}

/** Returns the function that stops it. */
export async function startMetricsServer(api: Api, tls: Tls, nodes: string[]) {
  const pods = new Map<string, KubeObject>();
  api.watch(pathOf("Pod"), (pod, deleted) =>
    deleted ? pods.delete(pod.metadata.uid) : pods.set(pod.metadata.uid, pod),
  );

  /** The newest first. */
  let scrapes: Readings[] = [];
  async function scrape() {
    // A kubelet that does not answer has no readings, and its pods lose their samples.
    const read = (node: string) =>
      api.get(`${pathOf("Node", undefined, node)}/proxy/metrics/resource`).then(
        ({ text }) => text,
        () => "",
      );
    scrapes = [readingsOf((await Promise.all(nodes.map(read))).join("\n")), ...scrapes.slice(0, 2)];
  }

  function answer({ pathname, searchParams }: URL): Reply {
    if (pathname === `/apis/${API_VERSION}`) {
      const body = { apiVersion: "v1", kind: "APIResourceList", groupVersion: API_VERSION, resources: [PODS] };
      return { code: 200, body };
    }
    const route = /^\/apis\/metrics\.k8s\.io\/v1beta1(?:\/namespaces\/([^/]+))?\/pods$/.exec(pathname);
    if (!route) return { code: 404, body: "not found" };
    const items = [...pods.values()]
      .filter(({ metadata }) => metadata.namespace === (route[1] ?? metadata.namespace))
      .filter(({ metadata }) => matches(metadata.labels, searchParams.get("labelSelector") ?? ""))
      .filter(({ status }) => status.phase === "Running")
      .flatMap((pod) => sampleOf(pod, scrapes));
    return { code: 200, body: { apiVersion: API_VERSION, kind: "PodMetricsList", metadata: {}, items } };
  }

  const server = await serve(tls, answer);
  await api.apply(METRICS_SERVICE);
  await api.apply(apiService("resource", server.port));
  const timer = setInterval(() => void scrape(), RESOLUTION_MS);
  return () => {
    clearInterval(timer);
    server.close();
  };
}
