// The requests that something other than the pod template decides. A patch of one would change nothing.
import { type Companion, rewrittenBy } from "../autoscaling/companions.ts";
import type { PodSpec, Resources, Workload } from "../autoscaling/objects.ts";
import { asPodSpec } from "../autoscaling/requests.ts";
import { named } from "../common/phrases.ts";
import { formatMilli } from "../common/quantity.ts";

export interface Override {
  /** Absent for a pod-level request. */
  readonly container?: string;
  readonly resource: string;
  /** Absent where only the pods show that something does it. */
  readonly by?: string;
  /** Present where the pods are seen to differ from their template. */
  readonly change?: { readonly declared: string; readonly inForce: string };
}

export interface OverrideInputs {
  readonly target?: Workload;
  readonly companions: readonly Companion[];
  /** The newest pod, which also has the injected containers. */
  readonly pod?: PodSpec;
  /** The pods that are known to be made from the present template, the newest first. */
  readonly current: readonly PodSpec[];
}

export function requestOverrides({ target, companions, pod, current }: OverrideInputs): Override[] {
  const template = target?.template && asPodSpec(target.template.spec);
  const autoscalers = companions.filter((companion) => companion.kind === "VerticalPodAutoscaler");
  const names = new Set([template, pod].flatMap((spec) => spec?.containers ?? []).map(({ name }) => name));
  return [...names, undefined].flatMap((container) =>
    ["cpu", "memory"].flatMap((resource): Override | [] => {
      const by = autoscalers.find((one) => container !== undefined && rewrittenBy(one, container).includes(resource));
      const declared = requestsOf(template, container)?.[resource];
      const amounts = current.map((spec) => requestsOf(spec, container)?.[resource]);
      const [inForce] = amounts;
      // A default only fills in what the template leaves out, and one pod with the declared value shows that the
      // template is in effect.
      const differs = declared !== undefined && inForce !== undefined && !amounts.includes(declared);
      const change = differs
        ? { declared: formatMilli(declared, resource), inForce: formatMilli(inForce, resource) }
        : undefined;
      return by || change ? { container, resource, by: by && named(by), change } : [];
    }),
  );
}

function requestsOf(spec: PodSpec | undefined, container: string | undefined): Resources | undefined {
  return container === undefined
    ? spec?.podRequests
    : spec?.containers.find(({ name }) => name === container)?.requests;
}

export function overrideOf(
  overrides: readonly Override[] | undefined,
  container: string | undefined,
  resource: string,
): Override | undefined {
  return overrides?.find((override) => override.container === container && override.resource === resource);
}

/** Without a full stop, so that it can be a finding's evidence too. */
export function overrideText({ container, resource, by, change }: Override): string {
  const request = `the ${resource} request of ${container === undefined ? "the pod" : `"${container}"`}`;
  const who = by ?? "Something, such as a VPA or a webhook,";
  return change
    ? `${who} has changed ${request} from the template's ${change.declared} to ${change.inForce}`
    : `${who} sets ${request}`;
}

/** What to do in place of a patch. */
export function overrideNote(override: Override): string {
  const instead = override.by
    ? `Bound the request with its minAllowed and maxAllowed, or leave ${override.resource} out of its controlledResources.`
    : "Find what does that, and change the request there.";
  return `${overrideText(override)}, so the template is not patched. ${instead}`;
}
