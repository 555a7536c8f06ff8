import type { ApiService } from "../../autoscaling/objects.ts";
import { distinct } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule, type Sentences } from "./rule.ts";

interface Outage {
  readonly group?: string;
  /** KEDA's adapter is up, and keda-operator behind it is not. */
  readonly behindKeda?: boolean;
  /** Absent where APIServices could not be read. */
  readonly apiService?: Pick<ApiService, "name" | "service"> & { readonly reason: string; readonly says: string };
}

export const metricsApiUnavailable: Rule<{ outages: readonly Outage[] }> = {
  check({ metrics, owners }) {
    const blind = metrics.filter(({ apiDown }) => apiDown === "unavailable");
    if (blind.length === 0) return PASS;
    const starts = blind.map(({ api, failingSince }) =>
      api?.state === "unavailable" ? api.apiService.available?.changedAt : failingSince,
    );
    const outages = blind.map((metric) => outageOf(metric, owners.kedaSilent));
    return fault({
      subject: { outages },
      // No object says that keda-operator is down. Requests that hang only suggest it, until that has lasted.
      waitsOutGrace: outages.every(({ behindKeda }) => behindKeda),
      meanwhile: "Pending",
      numbers: {},
      blinds: indexesOf(blind),
      began: earliest(starts),
    });
  },
  describe({ outages }) {
    const each = outages.map(describeOutage);
    return {
      message: distinct(each.map(({ message }) => message)).join("; "),
      fix: distinct(each.map(({ fix }) => fix)).join(" "),
      evidence: distinct(each.flatMap(({ evidence }) => evidence)),
    };
  },
};

function outageOf({ api, group }: MetricFacts, kedaSilent: boolean): Outage {
  if (api?.state !== "unavailable") return { group, behindKeda: kedaSilent && group === "external.metrics.k8s.io" };
  const { name, service, available } = api.apiService;
  const says = quote(available?.message ?? "nothing yet");
  return { group, apiService: { name, service, reason: available?.reason ?? "not checked yet", says } };
}

function describeOutage({ group, behindKeda, apiService }: Outage): Sentences {
  if (behindKeda) {
    return {
      message: `the ${group} API is unavailable: KEDA's adapter gets no answer from keda-operator`,
      fix: "Get keda-operator running, and let the adapter reach it on its gRPC port (9666). Until then nothing wakes from zero, and the requests that hang may hold up the syncs of other HPAs too.",
      evidence: ["the controller's requests time out, and none of KEDA's HPAs gets an answer"],
    };
  }
  if (!apiService) {
    return {
      message: `the ${group} API is unavailable`,
      fix: "Ask whoever runs the cluster to repair its backend; kubectl get apiservice gives the reason.",
      evidence: ["from the HPA's message; APIServices could not be read"],
    };
  }
  const { name, service, reason, says } = apiService;
  const { problem, fix } = explain(reason, service ? `Service ${service.namespace}/${service.name}` : "its backend");
  return {
    message: `the ${group} API is unavailable (${reason}): ${problem}`,
    fix: `${fix} If that is not the adapter you meant, another one has taken over APIService "${name}".`,
    evidence: [`APIService "${name}" says: ${says}`],
  };
}

function explain(reason: string, service: string): { problem: string; fix: string } {
  switch (reason) {
    case "ServiceNotFound":
      return { problem: `${service} does not exist`, fix: `Reinstall the backend that provided ${service}.` };
    case "ServicePortError":
      return { problem: `${service} lacks the port`, fix: `Make the APIService's port one that ${service} declares.` };
    case "EndpointsNotFound":
    case "MissingEndpoints":
      return {
        problem: `${service} has no ready backend`,
        fix: `Get the pods behind ${service} Ready and read their log; metrics-server stays unready while it cannot reach or trust any kubelet.`,
      };
    case "FailedDiscoveryCheck":
      return {
        problem: `${service} is unreachable from the API server, or answers with errors`,
        fix: `Check the path from the control plane to ${service} (firewall, NetworkPolicy, TLS) and the backend's log.`,
      };
    default:
      return { problem: `${service} has not passed the API server's check`, fix: `Check ${service} and its pods.` };
  }
}
