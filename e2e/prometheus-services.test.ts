// Finding a store among the Services of a real API server, and what is said when the way through it fails.
import { afterAll, beforeAll, expect, test } from "vitest";
import { KubeClient } from "../src/kube/client.ts";
import { loadConnection } from "../src/kube/kubeconfig.ts";
import { connect } from "../src/history/connect.ts";
import { listen } from "../test/tuning/prometheus.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { namespace } from "./harness/manifests.ts";

let cluster: Cluster;
let client: KubeClient;
beforeAll(async () => {
  cluster = await startCluster({ install: false, controllers: false });
  client = new KubeClient(loadConnection({ kubeconfig: cluster.kubeconfig }, {}));
});
afterAll(async () => {
  client?.close();
  await cluster?.stop();
});

async function addService(place: string, port: number, chartLabels: Record<string, string>) {
  const [namespace, name] = place.split("/");
  const labels = Object.fromEntries(
    Object.entries(chartLabels).map(([key, value]) => [`app.kubernetes.io/${key}`, value]),
  );
  const spec = { ports: [{ name: "web", port }] };
  await cluster.api.apply({ apiVersion: "v1", kind: "Service", metadata: { namespace, name, labels }, spec });
  // No controller runs here to give it its empty Endpoints.
  await cluster.api.send("POST", `/api/v1/namespaces/${namespace}/endpoints`, { metadata: { name } });
}

test("each chart's Service is found, or what to pass is said", async () => {
  const found = () => connect(undefined, undefined, () => client);
  await cluster.api.apply(namespace("openshift-monitoring"));
  await addService("openshift-monitoring/thanos-querier", 9091, { name: "thanos-query", component: "query-layer" });
  await expect(found()).rejects.toThrow(/OpenShift.*https URL of the route thanos-querier.*Authorization: Bearer/);

  await addService("default/mimir-query-frontend", 8080, { name: "mimir", component: "query-frontend" });
  const mimir = await found();
  expect(mimir.name).toBe("Service default/mimir-query-frontend:8080/prometheus");
  expect(await mimir.get("query", { query: "1" }, 30_000)).toMatchObject({
    cause: expect.stringMatching(/cannot be queried: no endpoints/),
    fix: expect.stringContaining("check that Service"),
  });

  // The real server proxies to no loopback address, so a front answers as the Service would.
  const front = await listen(({ url = "", headers }, response) => {
    const said = JSON.stringify({ status: "error", error: `too many samples for ${String(headers["x-scope-orgid"])}` });
    if (url.includes("/proxy/")) response.writeHead(422).end(said);
    else void cluster.api.get(url).then((body) => response.end(JSON.stringify(body)));
  });
  const fronted = new KubeClient({ cluster: { server: front }, user: {}, namespace: "default" });
  expect(await (await connect(undefined, undefined, () => fronted)).get("query", {}, 30_000)).toMatchObject({
    kind: "too-much",
    cause: "answered HTTP 422 (too many samples for anonymous)",
  });
  fronted.close();

  await addService("default/vm-vminsert", 8480, { name: "victoria-metrics-cluster", component: "vminsert" });
  await addService("default/vm-vmselect", 8481, { name: "victoria-metrics-cluster", component: "vmselect" });
  expect((await found()).name).toBe("Service default/vm-vmselect:8481/select/0/prometheus");
});
