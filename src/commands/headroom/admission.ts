// Asks the API server, by dry runs, whether it admits a workload's next pod and a higher count in its `/scale`.
import type { PlacedPod, Placement } from "../../autoscaling/scheduling.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { projectPod, type RawPod } from "../../cluster/project/pod.ts";
import { projectPlacement } from "../../cluster/project/scheduling.ts";
import { remembered } from "../../common/remembered.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { revisionOf } from "../../diagnosis/facts/pods.ts";
import type { Api } from "../../kube/client.ts";
import { Discovery } from "../../kube/discovery.ts";
import type { ApiResource } from "../../kube/resource.ts";
import { DryRuns, notTried, type DryRunOutcome } from "../../cluster/live/dry-run.ts";
import { readNextPod, nextPodTemplateHolder } from "../../cluster/live/next-pod.ts";

export interface Admission {
  readonly pod: DryRunOutcome<PlacedPod>;
  /** If it is refused, `most` is the highest count that is admitted. */
  readonly scale: DryRunOutcome<unknown> & { readonly most?: number };
  /** Refusals that may apply only to our user, and not to the controllers or the scheduler. */
  readonly doubts: readonly string[];
  /** The template's scheduling constraints, if neither a live pod nor a dry run shows them. */
  readonly templatePlacement?: Placement;
}

export class AdmissionReader {
  readonly #api: Api;
  readonly #discovery: Discovery;
  readonly #dryRuns?: DryRuns;
  readonly #bindings = new Map<string, Promise<DryRunOutcome<unknown>>>();

  constructor(api: Api, { dryRun }: { readonly dryRun: boolean }) {
    this.#api = api;
    this.#discovery = new Discovery(api);
    this.#dryRuns = dryRun ? new DryRuns(api) : undefined;
  }

  async read(facts: Facts): Promise<Admission> {
    const [pod, scale, binding] = await Promise.all([
      this.#tryPod(facts),
      this.#tryScale(facts),
      this.#tryBinding(facts),
    ]);
    const doubts = [
      ...[pod, scale, binding].flatMap((one) => (one?.state === "not-tried" && one.isInconclusive ? one.cause : [])),
      ...(binding?.state === "refused"
        ? [`admission may refuse to let the scheduler bind its pods: ${binding.message}`]
        : []),
    ];
    const templatePlacement = pod.state === "admitted" ? undefined : await this.#placementOf(facts);
    return { pod, scale, doubts, templatePlacement };
  }

  /** A Binding holds almost nothing of its pod, so one dry run is enough for a namespace. */
  async #tryBinding({ pods: { typical } }: Facts): Promise<DryRunOutcome<unknown> | undefined> {
    const [dryRuns, node] = [this.#dryRuns, typical?.node];
    if (!dryRuns || !typical || !node) return undefined;
    return remembered(this.#bindings, typical.namespace, () =>
      dryRuns.bindAgain(typical.namespace, typical.name, node),
    );
  }

  async #tryPod(facts: Facts): Promise<Admission["pod"]> {
    if (!this.#dryRuns) return SWITCHED_OFF;
    const holder = nextPodTemplateHolder(facts);
    if (!holder) return { state: "not-tried", cause: "the template of the next pod is not known" };
    const outcome = await this.#dryRuns.createPod(facts.hpa.namespace, () =>
      readNextPod(this.#api, facts, holder).catch(notTried),
    );
    return outcome.state === "admitted" ? { ...outcome, value: placed(outcome.value) } : outcome;
  }

  /** Tries maxReplicas, and only after a refusal looks for the highest count that passes. */
  async #tryScale({ hpa, target }: Facts): Promise<Admission["scale"]> {
    const dryRuns = this.#dryRuns;
    if (!dryRuns) return SWITCHED_OFF;
    const resource = target && (await this.#resourceOf(target));
    if (!resource) return { state: "not-tried", cause: `${named(hpa.targetRef)} was not found` };
    const write = (replicas: number): Promise<DryRunOutcome<unknown>> =>
      dryRuns.scale(resource, hpa.namespace, target.name, replicas);

    let outcome = await write(hpa.max);
    let [most, refused] = [target.asked, hpa.max];
    while (outcome.state === "refused" && refused - most > 1) {
      const middle = Math.floor((most + refused) / 2);
      const next = await write(middle);
      if (next.state === "admitted") most = middle;
      else [outcome, refused] = [next, middle];
    }
    return outcome.state === "refused" ? { ...outcome, most } : outcome;
  }

  async #resourceOf({ group, kind }: NonNullable<Facts["target"]>): Promise<ApiResource | undefined> {
    if (group === "apps" && (kind === "Deployment" || kind === "StatefulSet")) return KINDS[kind];
    const served = await this.#discovery.kindsOf(group).catch(() => []);
    return served.find((one) => one.kind === kind && one.scalable);
  }

  /** A StatefulSet may never get a pod of its current template, as under OnDelete, so the template itself is read. */
  async #placementOf(facts: Facts): Promise<Placement | undefined> {
    const { target, pods } = facts;
    const holder = nextPodTemplateHolder(facts);
    const isOutdated = target?.updateRevision && pods.newest && revisionOf(pods.newest) !== target.updateRevision;
    if (!holder || !isOutdated) return undefined;
    return readNextPod(this.#api, facts, holder).then(
      (raw) => placed(raw).placement,
      () => ({ ...projectPlacement(), unmodelled: ["its template, which could not be read"] }),
    );
  }
}

const SWITCHED_OFF = { state: "not-tried", cause: "--no-dry-run was given" } as const;

/** The pod has not been scheduled, so a nodeName can only come from its template. */
function placed(raw: RawPod): PlacedPod {
  const placement = projectPlacement(raw.spec);
  const unmodelled = [...placement.unmodelled, ...(raw.spec?.nodeName ? ["its fixed nodeName"] : [])];
  return { pod: projectPod(raw), placement: { ...placement, unmodelled } };
}
