import type { ApiService } from "../../autoscaling/objects.ts";
import { distinct } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const metricsApiUnavailable: Rule = {
  reason: "MetricsAPIUnavailable",
  check({ metrics }) {
    const blind = metrics.filter(({ apiDown }) => apiDown === "unavailable");
    if (blind.length === 0) return undefined;
    const outages = blind.map(describe);
    return {
      message: distinct(outages.map(({ message }) => message)).join("; "),
      fix: distinct(outages.map(({ fix }) => fix)).join(" "),
      evidence: distinct(outages.map(({ evidence }) => evidence)),
      blinds: indexesOf(blind),
      began: earliest(outages.map(({ began }) => began)),
    };
  },
};

function describe({ api, group, failingSince }: MetricFacts): {
  message: string;
  fix: string;
  evidence: string;
  began?: number;
} {
  if (!api || api.state === "absent") {
    return {
      message: `the ${group} API is unavailable`,
      fix: "Ask whoever runs the cluster to repair its backend; kubectl get apiservice gives the reason.",
      evidence: "from the HPA's message; APIServices could not be read",
      began: failingSince,
    };
  }
  const { name, available } = api.apiService;
  const reason = available?.reason ?? "not checked yet";
  const { problem, fix } = explain(reason, api.apiService);
  return {
    message: `the ${group} API is unavailable (${reason}): ${problem}`,
    fix: `${fix} If that is not the adapter you meant, another one has taken over APIService "${name}".`,
    evidence: `APIService "${name}" says: ${quote(available?.message ?? "nothing yet")}`,
    began: available?.changedAt,
  };
}

function explain(reason: string, apiService: ApiService): { problem: string; fix: string } {
  const service = apiService.service
    ? `Service ${apiService.service.namespace}/${apiService.service.name}`
    : "its backend";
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
