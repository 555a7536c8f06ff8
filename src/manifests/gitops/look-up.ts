// Resolves the references of Flux objects, such as a sourceRef, among the objects of a repository.
import { resolve, sep } from "node:path";
import { groupBy } from "../../common/group-by.ts";
import { areAlternatives, scopePathOf, textsIn } from "../files/manifests.ts";
import type { Entry } from "../origin.ts";
import { artifactNamesOf } from "./artifacts.ts";

/**
 * The nearest object that a declaration refers to. A reference without a namespace means the declaration's own. For an
 * ExternalArtifact, it is the ArtifactGenerator that makes it.
 */
export type LookUp = (reference: unknown, from: Entry) => Entry | undefined;

export function lookUpAmong(entries: readonly Entry[]): LookUp {
  const byName = groupBy(entries, ({ object }) => `${object.kind}/${object.name}`);
  for (const entry of entries) {
    for (const key of artifactNamesOf(entry.object).map((name) => `ExternalArtifact/${name}`))
      byName.set(key, [...(byName.get(key) ?? []), entry]);
  }
  return (reference, { object: from }) => {
    const { kind, name, namespace = from.namespace } = textsIn(reference);
    const steps = resolve(scopePathOf(from)).split(sep);
    const nearness = ({ object }: Entry): number =>
      [...resolve(scopePathOf(object)).split(sep), "\0"].findIndex((step, index) => step !== steps[index]);
    // Another environment's values or chart version would be wrong here. A HelmRepository holds only an address.
    return (byName.get(`${kind}/${name}`) ?? [])
      .filter(({ object }) => (object.namespace ?? namespace) === (namespace ?? object.namespace))
      .filter(({ object }) => kind === "HelmRepository" || !areAlternatives(object, from))
      .toSorted((a, b) => nearness(b) - nearness(a))[0];
  };
}
