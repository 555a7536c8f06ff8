import type {
  V1CronJob,
  V1CrossVersionObjectReference,
  V1Job,
  V1LabelSelector,
  V1LimitRangeItem,
  V1PersistentVolumeClaim,
  V1PodDisruptionBudget,
} from "@kubernetes/client-node";
import type {
  DisruptionBudget,
  Job,
  LimitRange,
  VerticalAutoscaler,
  VolumeClaim,
} from "../../autoscaling/companions.ts";
import type { Selector } from "../../autoscaling/objects.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { apiGroupOf, identityOf, projectName, projectResources } from "./common.ts";
import { projectTemplate } from "./pod-spec.ts";
import type { Raw } from "../../kube/raw.ts";
import { projectSelector } from "./workload.ts";

/** The client library has no types for other projects' kinds. */
interface RawVerticalAutoscaler extends KubeObject {
  readonly spec?: {
    readonly targetRef?: Raw<V1CrossVersionObjectReference>;
    /** YAML 1.1 reads an unquoted Off as false. */
    readonly updatePolicy?: { readonly updateMode?: string | false };
    readonly resourcePolicy?: {
      readonly containerPolicies?: readonly {
        readonly containerName?: string;
        readonly mode?: string | false;
        readonly controlledResources?: readonly string[];
      }[];
    };
  };
}

/** Finished pods that go within this time disturb an HPA no longer than its scale-down window does. */
const SHORT_STAY_SECONDS = 300;

/** For fields in which an empty selector matches everything, and an absent one matches nothing. */
export function projectLabelSelector(raw: Raw<V1LabelSelector> | undefined): Selector | undefined {
  const selector = raw ? projectSelector(raw) : undefined;
  return selector === "missing" ? [] : typeof selector === "string" ? undefined : selector;
}

export function projectBudget({ metadata, spec }: Raw<V1PodDisruptionBudget>): DisruptionBudget {
  const { name } = identityOf(metadata);
  return {
    kind: "PodDisruptionBudget",
    name,
    selector: projectLabelSelector(spec?.selector),
    minAvailable: spec?.minAvailable?.toString(),
    maxUnavailable: spec?.maxUnavailable?.toString(),
  };
}

export function projectVerticalAutoscaler({ metadata, spec }: RawVerticalAutoscaler): VerticalAutoscaler {
  const { name } = identityOf(metadata);
  const { targetRef: reference, updatePolicy, resourcePolicy } = spec ?? {};
  const isOff = (mode: string | false | undefined): boolean => mode === "Off" || mode === false;
  const policies = isOff(updatePolicy?.updateMode) ? [] : [{}, ...(resourcePolicy?.containerPolicies ?? [])];
  return {
    kind: "VerticalPodAutoscaler",
    name,
    targetRef: {
      group: apiGroupOf(reference?.apiVersion),
      kind: projectName(reference?.kind),
      name: projectName(reference?.name),
    },
    rewrites: new Map(
      policies.map(({ containerName, mode, controlledResources }) => [
        containerName ?? "*",
        isOff(mode) ? [] : [...(controlledResources ?? ["cpu", "memory"])],
      ]),
    ),
  };
}

export function projectClaim({ metadata, spec }: Raw<V1PersistentVolumeClaim>): VolumeClaim {
  const { name } = identityOf(metadata);
  return { kind: "PersistentVolumeClaim", name, accessModes: [...(spec?.accessModes ?? [])] };
}

/** `Raw` takes a field called `limits` for a list of quantities, which this one is not. */
type RawLimitRange = KubeObject & { readonly spec?: { readonly limits?: readonly Raw<V1LimitRangeItem>[] } };

export function projectLimitRange({ metadata, spec }: RawLimitRange): LimitRange {
  const bounds = (spec?.limits ?? []).map(({ type = "", min, max, maxLimitRequestRatio }) => ({
    type,
    min: projectResources(min),
    max: projectResources(max),
    maxLimitRequestRatio: projectResources(maxLimitRequestRatio),
  }));
  // A LimitRange that sets only a bound uses that bound as the default too.
  const defaults = (spec?.limits ?? [])
    .filter(({ type }) => type === "Container")
    .map((item) => {
      const limits = { ...item.max, ...item.default };
      return {
        limits: projectResources(limits),
        requests: projectResources({ ...item.min, ...limits, ...item.defaultRequest }),
      };
    });
  return { kind: "LimitRange", name: identityOf(metadata).name, bounds, defaults };
}

export function projectJob({ metadata, spec }: Raw<V1Job> & Raw<V1CronJob>): Job {
  const { name } = identityOf(metadata);
  const { template, ttlSecondsAfterFinished } = spec?.jobTemplate?.spec ?? spec ?? {};
  const annotation = (key: string): string => metadata?.annotations?.[key] ?? "";
  const podsGo =
    (ttlSecondsAfterFinished ?? Infinity) <= SHORT_STAY_SECONDS ||
    spec?.successfulJobsHistoryLimit === 0 ||
    annotation("helm.sh/hook-delete-policy").includes("hook-succeeded") ||
    annotation("argocd.argoproj.io/hook-delete-policy").includes("HookSucceeded") ||
    // These hooks do not run in an install.
    /^(test(-success)?|(pre|post)-delete)$/.test(annotation("helm.sh/hook"));
  return {
    kind: spec?.jobTemplate ? "CronJob" : "Job",
    name,
    template: projectTemplate(template),
    podsStay: !podsGo,
  };
}
