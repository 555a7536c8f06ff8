import { isKeda } from "../../autoscaling/owners.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { distinct, list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { controllerSays, metricName, quote } from "../wording.ts";
import { fault, type Fault, PASS, type Rule, type Sentences } from "./rule.ts";

type Subject = Missing | WrongAdapter;

interface WrongAdapter {
  readonly case: "wrong-adapter";
  /** Whether it is KEDA's metric that goes to another adapter, and not the other way round. */
  readonly ofKeda: boolean;
  readonly service?: string;
  readonly metrics: readonly string[];
  readonly errors: readonly string[];
}

interface Missing {
  readonly case: "no-such-resource" | "no-series";
  readonly groups: readonly string[];
  readonly metrics: readonly string[];
  readonly errors: readonly string[];
}

export const metricNotFound: Rule<Subject> = {
  check(facts) {
    const misdirected = facts.metrics.filter((metric) => goesToWrongAdapter(facts, metric));
    if (misdirected.length > 0) {
      const service = misdirected.map(serviceOf).find(Boolean);
      return fault({
        ...blinding(misdirected),
        subject: { case: "wrong-adapter", ofKeda: isKeda(facts.hpa), service, ...namesAndErrors(misdirected) },
        explainsErrors: true,
        meanwhile: "Pending",
      });
    }
    const unserved = facts.metrics.filter((metric) => isUnservedResource(facts, metric));
    const blind = [...unserved, ...facts.metrics.filter((metric) => hasNoSeries(facts, metric))];
    if (blind.length === 0) return PASS;
    const perPod = blind.every(({ metric }) => metric.type === "Pods");
    return fault({
      subject: {
        case: unserved.length === blind.length ? "no-such-resource" : "no-series",
        groups: blind.flatMap(({ group }) => group ?? []),
        ...namesAndErrors(blind),
      },
      ...blinding(blind),
      edit: { field: "metrics" },
      // New pods have no series until they have been scraped.
      graceFrom: perPod ? earliest(facts.pods.ready.map(readySince)) : undefined,
      meanwhile: perPod ? "WarmingUp" : "Pending",
    });
  },
  describe: (subject) =>
    subject.case === "wrong-adapter"
      ? describeWrongAdapter(subject)
      : {
          message: `${list(subject.groups)} has no metric ${list(subject.metrics)}`,
          fix:
            subject.case === "no-such-resource"
              ? 'Resource metrics are named "cpu" or "memory". Anything else needs an adapter and a Pods or External metric.'
              : "Correct the metric's name and selector, or the adapter's rule or query that should produce it; or remove it from the HPA. An absent series is an error to the controller, not a zero.",
          evidence: controllerSays(subject.errors),
        },
};

function blinding(blind: readonly MetricFacts[]): Pick<Fault, "numbers" | "blinds" | "began"> {
  return { numbers: {}, blinds: indexesOf(blind), began: earliest(blind.map(({ failingSince }) => failingSince)) };
}

function namesAndErrors(blind: readonly MetricFacts[]): Pick<Missing, "metrics" | "errors"> {
  return {
    metrics: blind.map(({ metric }) => metricName(metric)),
    errors: distinct(blind.flatMap(({ error }) => (error ? quote(error.text) : []))),
  };
}

function serviceOf({ api }: MetricFacts): string | undefined {
  const service = api?.state === "available" ? api.apiService.service : undefined;
  return service && `${service.namespace}/${service.name}`;
}

function goesToWrongAdapter({ hpa }: Facts, metric: MetricFacts): boolean {
  if (metric.metric.type !== "External" || metric.state !== "failed" || metric.apiDown) return false;
  if (!isKeda(hpa)) return metric.error?.kind === "no-scaled-object";
  // KEDA's adapter answers with errors of its own, so a Service with another name that does so may still be KEDA's.
  const fromKeda = /rpc error|scaler|scaledobject/i.test(
    metric.error?.text.replace(/&LabelSelector\{.*?,\}: /, "") ?? "",
  );
  const service = serviceOf(metric);
  return service !== undefined && !service.includes("keda") && !fromKeda && metric.error?.kind !== "api-forbidden";
}

function describeWrongAdapter({ ofKeda, service, metrics, errors }: WrongAdapter): Sentences {
  const adapter = service === undefined ? "" : ` (Service ${service})`;
  return {
    message: ofKeda
      ? `KEDA's metric ${list(metrics)} is asked of another adapter${adapter}`
      : `metric ${list(metrics)} is asked of KEDA's adapter${adapter}, which serves only the metrics of ScaledObjects`,
    fix: "Only one adapter can own the group external.metrics.k8s.io. Keep it with KEDA, turn the other adapter's external metrics off and make them KEDA triggers; or do without KEDA.",
    evidence: controllerSays(errors),
  };
}

function isUnservedResource({ deployed }: Facts, { metric, error }: MetricFacts): boolean {
  const unusual = isResource(metric) && metric.name !== "cpu" && metric.name !== "memory";
  return unusual && (!deployed || error?.kind === "no-usable-samples");
}

function hasNoSeries({ pods }: Facts, { metric, error, apiDown, api }: MetricFacts): boolean {
  if (apiDown || isResource(metric)) return false;
  if (metric.type === "Pods" && pods.known && pods.ready.length === 0) return false;
  // An adapter that is up may answer a bare 404 for a metric that it does not know.
  const bare404 = api?.state === "available" && error?.kind === "api-missing" && metric.type === "External";
  return error?.kind === "no-series" || bare404;
}
