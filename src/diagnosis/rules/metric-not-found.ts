import { isListedFor, type MetricListing } from "../../autoscaling/metric-listing.ts";
import { isKeda } from "../../autoscaling/owners.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { distinct, list, named, quotedList } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { ROUTINE_REFRESH_MS } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, isApiJustBack, type MetricFacts } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { valueOf } from "../snapshot.ts";
import { controllerSays, metricName, quote } from "../wording.ts";
import { fault, type Fault, PASS, type Rule, type Sentences } from "./rule.ts";

type Subject = Missing | WrongAdapter;

interface WrongAdapter {
  readonly case: "wrong-adapter";
  /** True if KEDA's metric goes to another adapter, and false if another adapter's metric goes to KEDA. */
  readonly ofKeda: boolean;
  readonly service?: string;
  readonly metrics: readonly string[];
  readonly errors: readonly string[];
}

interface Missing {
  readonly case: "no-such-resource" | "no-series";
  readonly gaps: readonly Gap[];
  readonly errors: readonly string[];
}

/** What is missing for one metric. */
type Gap = { readonly group: string; readonly metric: string } & (
  | { readonly lacks: "resource" | "series" | "lower-case" | "metric-or-series" }
  | { readonly lacks: "metric"; readonly near: readonly string[] }
  | { readonly lacks: "object"; readonly object: string }
  | { readonly lacks: "kind"; readonly kind: string; readonly resources: readonly string[] }
);

export const metricNotFound: Rule<Subject> = {
  requires(facts) {
    const blind = facts.metrics.filter((metric) => hasNoSeries(facts, metric) && !isKeda(facts.hpa));
    const metrics = blind.flatMap(({ api, metric: { name } }) =>
      api?.state === "available" ? { group: api.apiService.group, version: api.apiService.version, name } : [],
    );
    if (metrics.length === 0) return [];
    const read = facts.snapshot.evidence.metricListings?.state === "found";
    const isForOthers = read && blind.some((metric) => metric.api?.state === "available" && !listingFor(facts, metric));
    const notBefore = isForOthers ? facts.now : undefined;
    return [{ kind: "metricListings", metrics, essential: true, maxAgeMs: ROUTINE_REFRESH_MS, notBefore }];
  },
  check(facts) {
    const misdirected = facts.metrics.filter((metric) => goesToWrongAdapter(facts, metric));
    if (misdirected.length > 0) {
      const service = misdirected.map(serviceOf).find(Boolean);
      const metrics = misdirected.map(({ metric }) => metricName(metric));
      return fault({
        ...blinding(misdirected),
        subject: { case: "wrong-adapter", ofKeda: isKeda(facts.hpa), service, metrics, errors: errorsOf(misdirected) },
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
        gaps: blind.map((metric) => gapOf(facts, metric)),
        errors: errorsOf(blind),
      },
      ...blinding(blind),
      edit: { field: "metrics" },
      // New pods have no series until they have been scraped.
      graceFrom: perPod ? earliest(facts.pods.ready.map(readySince)) : undefined,
      meanwhile: perPod ? "WarmingUp" : "Pending",
      warmUp: blind.some((metric) => isApiJustBack(facts, metric)),
    });
  },
  describe(subject) {
    if (subject.case === "wrong-adapter") return describeWrongAdapter(subject);
    const each = subject.gaps.map(describeGap);
    return {
      message: distinct(each.map(({ message }) => message)).join("; "),
      fix: distinct(each.map(({ fix }) => fix)).join(" "),
      evidence: controllerSays(subject.errors),
    };
  },
};

function blinding(blind: readonly MetricFacts[]): Pick<Fault, "numbers" | "blinds" | "began"> {
  return { numbers: {}, blinds: indexesOf(blind), began: earliest(blind.map(({ failingSince }) => failingSince)) };
}

function errorsOf(blind: readonly MetricFacts[]): string[] {
  return distinct(blind.flatMap(({ error }) => (error ? quote(error.text) : [])));
}

function listingFor({ snapshot }: Facts, { group, metric }: MetricFacts): MetricListing | undefined {
  return valueOf(snapshot.evidence.metricListings)?.find((each) => each.group === group && each.name === metric.name);
}

function gapOf(facts: Facts, blind: MetricFacts): Gap {
  const { metric, error } = blind;
  const names = { group: blind.group ?? "", metric: metricName(metric) };
  if (isResource(metric)) return { ...names, lacks: "resource" };
  const listing = listingFor(facts, blind);
  const object = metric.describedObject;
  if (listing && isListedFor(metric, listing)) {
    return object ? { ...names, lacks: "object", object: named(object) } : { ...names, lacks: "series" };
  }
  if (listing?.resources.length) {
    return { ...names, lacks: "kind", kind: object?.kind ?? "Pod", resources: listing.resources.map(quote) };
  }
  // Some adapters list nothing, and answer any name with an empty list.
  const refusesName = error?.text.includes("could not find");
  if (listing?.near.includes(metric.name)) return { ...names, lacks: refusesName ? "lower-case" : "series" };
  if (listing && (refusesName || listing.near.length > 0)) {
    return { ...names, lacks: "metric", near: listing.near.map(quote) };
  }
  return { ...names, lacks: "metric-or-series" };
}

function describeGap(gap: Gap): Pick<Sentences, "message" | "fix"> {
  const { group, metric } = gap;
  const notZero = "An absent series is an error to the controller, not a zero.";
  switch (gap.lacks) {
    case "resource":
      return {
        message: `${group} has no metric ${metric}`,
        fix: 'Resource metrics are named "cpu" or "memory". Anything else needs an adapter and a Pods or External metric.',
      };
    case "metric":
      return {
        message: `${group} has no metric ${metric}${gap.near.length > 0 ? `; it lists ${quotedList(gap.near)}` : ""}`,
        fix:
          gap.near.length > 0
            ? `Correct the metric's name: did you mean "${gap.near[0]}"? Check that the target suits its unit.`
            : "Correct the metric's name, or add the adapter's rule that should produce it; or remove it from the HPA. An adapter may also drop a metric that has no series anywhere.",
      };
    case "lower-case":
      return {
        message: `${group} lists the metric ${metric}, but the controller asks for it in lower case`,
        fix: "Have the adapter serve it under a name in lower case, and use that name in the HPA.",
      };
    case "kind":
      return {
        message: `${group} has the metric ${metric} for ${list(gap.resources)}, and not for a ${gap.kind}`,
        fix: "Ask for it by an Object metric whose describedObject is of that kind, or have the adapter's rule map the series to this one.",
      };
    case "object":
      return {
        message: `${group} has the metric ${metric}, but not for ${gap.object}`,
        fix: `Check that ${gap.object} exists in this namespace, and correct describedObject if not. If it does, nothing reports a series for it that matches the metric's selector.`,
      };
    case "series":
      return {
        message: `${group} has the metric ${metric}, but no series for this workload`,
        fix: `The name is right. Check that the series is still exported and scraped, and that the metric's selector matches its labels. ${notZero}`,
      };
    case "metric-or-series":
      return {
        message: `${group} has no metric ${metric}, or no series of it for this workload`,
        fix: `Correct the metric's name and selector, or the adapter's rule or query that should produce it; or remove it from the HPA. ${notZero}`,
      };
  }
}

function serviceOf({ api }: MetricFacts): string | undefined {
  const service = api?.state === "available" ? api.apiService.service : undefined;
  return service && `${service.namespace}/${service.name}`;
}

function goesToWrongAdapter({ hpa }: Facts, metric: MetricFacts): boolean {
  if (metric.metric.type !== "External" || metric.state !== "failed" || metric.apiDown) return false;
  if (!isKeda(hpa)) return metric.error?.kind === "no-scaled-object";
  // KEDA's adapter has recognizable errors, so a Service with another name that returns them may still be KEDA's.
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
      ? `KEDA's metric ${list(metrics)} is requested from another adapter${adapter}`
      : `metric ${list(metrics)} is requested from KEDA's adapter${adapter}, which serves only the metrics of ScaledObjects`,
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
