// Services that run in a cluster now, and whose generated past is in a real Prometheus.
import { pastOf, type Service, STEP_MS } from "../../test/tuning/fleet.ts";
import { startWithFleet } from "../../test/tuning/prometheus.ts";
import type { Cluster } from "../harness/cluster.ts";
import { inNamespace } from "../harness/manifests.ts";

/** The controller and the pods of the generated past. */
export const AS_GENERATED = [`--sync-period=${STEP_MS / 1000}s`, "--downscale-stabilization=5m", "--startup=60s"];

/** They are idle at present. Returns the URL of the Prometheus. */
export async function stageFleet(cluster: Cluster, services: Service[], namespace = "default") {
  cluster.metrics.setLoad(namespace, () => ({ app: { cpu: 100, memory: 100 } }), "instant");
  for (const object of services.flatMap(({ objects }) => objects))
    await cluster.api.apply(inNamespace(namespace, object));
  const pasts = services.map((one) => ({ ...pastOf(one), namespace }));
  return startWithFleet(cluster.sandbox, pasts, { stepMs: STEP_MS });
}
