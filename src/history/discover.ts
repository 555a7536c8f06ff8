// Finds a Prometheus among a cluster's Services.
import type { V1Service } from "@kubernetes/client-node";
import { UsageError } from "../common/errors.ts";
import type { Api } from "../kube/client.ts";
import { stableCause } from "../kube/errors.ts";
import { apiPathOf } from "../kube/resource.ts";

export const SERVICES = { group: "", version: "v1", plural: "services" };

export interface Discovered {
  /** As `--prometheus` takes it. */
  readonly address: string;
  /** The tenant to ask for, unless the user names one. */
  readonly tenant?: string;
}

/** The labels of the Services that the usual charts make, the likeliest first, with the path of their API. */
const WELL_KNOWN: readonly { readonly selector: string; readonly path?: string; readonly tenant?: string }[] = [
  { selector: "app=kube-prometheus-stack-prometheus" },
  { selector: "app.kubernetes.io/name=prometheus,app.kubernetes.io/component in (server,prometheus)" },
  { selector: "app=prometheus,component=server" },
  { selector: "operated-prometheus=true" },
  { selector: "app.kubernetes.io/name in (vmsingle,victoria-metrics-single)" },
  // As the operator labels it, then as the cluster chart does, and as it used to.
  ...["app.kubernetes.io/name", "app.kubernetes.io/component", "app"].map((label) => ({
    selector: `${label}=vmselect`,
    path: "/select/0/prometheus",
  })),
  { selector: "app.kubernetes.io/name=thanos-query" },
  { selector: "app.kubernetes.io/name=thanos,app.kubernetes.io/component=query" },
  // The chart's gateway stores requests without a tenant under this one.
  {
    selector: "app.kubernetes.io/name=mimir,app.kubernetes.io/component=query-frontend",
    path: "/prometheus",
    tenant: "anonymous",
  },
  { selector: "app.kubernetes.io/name=prometheus" },
  { selector: "app in (prometheus,prometheus-server)" },
];

const OTHERWISE = "name one with --prometheus URL or NAMESPACE/SERVICE:PORT, or give the load with --load";

export async function discover(api: Api): Promise<Discovered> {
  let isOpenShift = false;
  for (const { selector, path = "", tenant } of WELL_KNOWN) {
    for (const { metadata: { namespace, name } = {}, spec: { ports = [] } = {} } of await servicesWith(api, selector)) {
      const { port } = ports.find(({ name = "" }) => /^(http-web|web|http|http-metrics)$/.test(name)) ?? ports[0] ?? {};
      if (/^openshift-(user-workload-)?monitoring$/.test(namespace ?? "")) isOpenShift = true;
      else if (port) return { address: `${namespace}/${name}:${port}${path}`, tenant };
    }
  }
  throw new UsageError(
    isOpenShift
      ? "OpenShift's Prometheus needs https and a token, which the API server does not pass on; give --prometheus the https URL of the route thanos-querier in openshift-monitoring, and --prometheus-headers a file with Authorization: Bearer TOKEN"
      : `no Prometheus found among the cluster's Services; ${OTHERWISE}`,
  );
}

async function servicesWith(api: Api, labelSelector: string): Promise<V1Service[]> {
  try {
    return (await api.request<{ items: V1Service[] }>({ path: apiPathOf(SERVICES), query: { labelSelector } })).items;
  } catch (error) {
    throw new UsageError(`cannot look for a Prometheus among the Services: ${stableCause(error)}; ${OTHERWISE}`);
  }
}
