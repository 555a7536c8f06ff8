// The ResourceQuotas that files hold. A dumped one says what is used of it; a manifest's is added up from the files.
import type { PodSpec, Resources } from "../../autoscaling/objects.ts";
import { withDefaults } from "../../autoscaling/pod-defaults.ts";
import type { ResourceQuota } from "../../autoscaling/quota.ts";
import { plus } from "../../capacity/pod-size.ts";
import { chargeTo } from "../../capacity/quota.ts";
import { CACHED_KINDS, isWorkloadKind } from "../../cluster/kinds.ts";
import { projectQuota } from "../../cluster/project/quota.ts";
import { projectWorkload } from "../../cluster/project/workload.ts";
import { groupBy } from "../../common/group-by.ts";
import { isMapping } from "../../common/mapping.ts";
import { named } from "../../common/phrases.ts";
import { FileError, orFileError } from "../../common/place.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { defaultsOf, existingOf, nextPodSpec } from "../../diagnosis/facts/next-pod.ts";
import { type Autoscaler, autoscalersIn } from "../../manifests/objects/autoscalers.ts";
import { blaming, inNamespace, referenceKey } from "../../manifests/objects/manifest-index.ts";
import { valueAt } from "../../manifests/files/manifests.ts";
import type { NamespacedManifest } from "../../manifests/objects/namespaces.ts";
import type { FileInput } from "../../manifests/objects/read-input.ts";
import type { FileResult } from "../check/check-files.ts";
import type { Surroundings } from "./workload.ts";

type Diagnosed = FileResult & { readonly facts: Facts };

interface Running {
  readonly spec?: PodSpec;
  readonly replicas: number;
}

export function quotasInFiles(
  input: FileInput,
  diagnosed: readonly Diagnosed[],
): { members: (Diagnosed & Surroundings)[]; notes: string[] } {
  const autoscalers = autoscalersIn(input);
  // Of several definitions, as in overlays, an HPA is under the nearest.
  const definitionsFor = ({ autoscaler: { manifest } }: Diagnosed): NamespacedManifest[] =>
    input.index
      .namesIn("", "ResourceQuota", manifest.namespace)
      .flatMap((one) => input.index.find(one, manifest) ?? []);
  const pairs = diagnosed.flatMap((one) => definitionsFor(one).map((definition) => ({ one, definition })));
  const quotas = new Map(
    [...groupBy(pairs, ({ definition }) => definition)].map(([definition, under]) => {
      const running = (): Running[] =>
        runningUnder(
          input,
          definition,
          autoscalers,
          under.map(({ one }) => one.facts),
        );
      return [definition, orFileError(() => readQuota(definition, running))];
    }),
  );
  const skipped = input.skipped.find((file) => file.mayHold({ kind: "ResourceQuota" }));
  const members = diagnosed.map((one): Diagnosed & Surroundings => {
    const read = definitionsFor(one).flatMap((definition) => quotas.get(definition) ?? []);
    const cause =
      read.find((quota) => quota instanceof FileError)?.message ?? (skipped && `${skipped.file} was skipped`);
    const value = read.flatMap((quota) => (quota instanceof FileError ? [] : quota));
    return { ...one, quotas: cause === undefined ? { state: "found", value } : { state: "unreadable", cause } };
  });
  const notes = {
    "The input holds no ResourceQuota for these HPAs.": quotas.size === 0 && !skipped,
    "A quota without a status is assumed to be used only by the Deployments, StatefulSets and autoscaled workloads in the files.":
      [...quotas.keys()].some(({ body }) => !valueAt(body, "status", "used")),
  };
  return { members, notes: Object.entries(notes).flatMap(([note, applies]) => (applies ? note : [])) };
}

function readQuota(definition: NamespacedManifest, running: () => Running[]): ResourceQuota {
  const quota = blaming(definition, () => projectQuota(inNamespace(definition.body, definition)));
  const written = valueAt(definition.body, "spec", "hard");
  const invalid = Object.keys(isMapping(written) ? written : {}).find((key) => quota.hard[key] === undefined);
  if (invalid !== undefined) {
    throw new FileError(
      definition.place,
      `spec.hard.${invalid} of ${named(definition)} is not a quantity, such as 500m or 8Gi`,
    );
  }
  const add = (used: Resources, { spec, replicas }: Running): Resources =>
    spec ? plus(used, chargeTo(quota, spec), replicas) : used;
  return { ...quota, used: quota.used ?? running().reduce(add, {}) };
}

function runningUnder(
  { index }: FileInput,
  quota: NamespacedManifest,
  autoscalers: readonly Autoscaler[],
  asked: readonly Facts[],
): Running[] {
  const { namespace } = quota;
  const targetOf = ({ hpa }: Pick<Facts, "hpa">): string =>
    referenceKey({ ...hpa.targetRef, namespace: hpa.namespace });
  const minima = new Map(autoscalers.map((autoscaler) => [targetOf(autoscaler), autoscaler.hpa.min]));
  const running = new Map<string, Running>(
    asked.map((facts) => [targetOf(facts), { spec: nextPodSpec(facts), replicas: existingOf(facts) }]),
  );
  const defaults = asked[0] ? defaultsOf(asked[0]) : [];
  for (const reference of CACHED_KINDS.filter(isWorkloadKind).flatMap((kind) =>
    index.namesIn("apps", kind, namespace),
  )) {
    const key = referenceKey(reference);
    const manifest = running.has(key) ? undefined : index.find(reference, quota);
    if (!manifest) continue;
    const { template, asked: replicas } = blaming(manifest, () => projectWorkload(manifest.body, reference));
    if (!Number.isSafeInteger(replicas))
      throw new FileError(manifest.place, `spec.replicas of ${named(manifest)} is not a whole number`);
    running.set(key, {
      spec: template && withDefaults(template.spec, defaults),
      replicas: minima.get(key) ?? replicas,
    });
  }
  return [...running.values()];
}
