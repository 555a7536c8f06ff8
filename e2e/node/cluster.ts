import assert from "node:assert/strict";
import { join } from "node:path";
import { Api, type KubeObject, pathOf } from "../harness/api.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { Sandbox } from "../harness/processes.ts";
import { assertConfined } from "./confinement/confine.ts";
import { startMetricsServer } from "./metrics-server.ts";
import { API_ADDRESS, ip, SERVICE_RANGE, startNode } from "./node.ts";
import { operatorPod, type RealCluster, reserve, SPARE_NODES } from "./real-cluster.ts";

const DEFAULT_PERIODS = { sync: 15, downscaleStabilization: 300, cpuInitialization: 300, initialReadinessDelay: 30 };

/**
 * A control plane at its default settings, with real nodes. Only metrics-server is a stand-in. It starts only under
 * `run.ts`, whose confinement also ends the containers. Pods reach a server of the test's own at `API_ADDRESS`.
 */
export async function startConfinedCluster({ spares = SPARE_NODES } = {}): Promise<RealCluster> {
  assertConfined();
  const { IMAGES, OUTPUT: output } = process.env as { IMAGES: string; OUTPUT: string };
  const sandbox = new Sandbox();
  await ip(sandbox, `address add ${API_ADDRESS}/32 dev lo`);
  const plane = await startControlPlane(sandbox, {
    periods: DEFAULT_PERIODS,
    users: [],
    port: 443,
    disabledPlugins: [],
    apiServerFlags: [
      "--bind-address=0.0.0.0",
      `--service-cluster-ip-range=${SERVICE_RANGE}`,
      "--kubelet-preferred-address-types=InternalIP",
    ],
    controllerManagerFlags: [
      "--controllers=*",
      `--root-ca-file=${join(sandbox.dir, "apiserver.crt")}`,
      `--flex-volume-plugin-dir=${join(sandbox.dir, "volume-plugins")}`,
    ],
  });
  const { kubeconfig } = plane;
  const api = new Api(plane.server, plane.tls.cert, plane.tokens.admin!);

  const names = ["main", ...Array.from({ length: spares }, (_, index) => `spare-${index + 1}`)];
  const stopMetricsServer = await startMetricsServer(api, plane.tls, names);
  await Promise.all([plane.controllerManager.start(), plane.scheduler.start()]);
  const [, ...spareNodes] = await Promise.all(
    names.map((name, subnet) => {
      const archives = name === "main" ? ["workload.tar", "operator.tar"] : ["workload.tar"];
      const images = archives.map((file) => join(IMAGES, file));
      return startNode(sandbox, { name, subnet, kubeconfig, images, logFolder: output });
    }),
  );
  await eventually(async () => {
    const untainted = (await api.list(pathOf("Node"))).filter(({ spec }: KubeObject) => !spec.taints);
    assert.equal(untainted.length, names.length, "not every node is Ready");
  });
  for (const node of spareNodes) await reserve({ sandbox, kubeconfig }, node);

  return {
    sandbox,
    api,
    kubeconfig,
    output,
    spareNodes,
    operatorUrl: async () => `http://${(await operatorPod(api)).status.podIP}:8080`,
    async stop() {
      stopMetricsServer();
      api.close();
      await sandbox.close();
    },
  };
}
