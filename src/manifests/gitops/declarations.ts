// The objects that tell Flux or Argo CD to deploy something.
import { mappingOf } from "../../common/mapping.ts";
import { embedsAutoscaler } from "../files/embedded.ts";
import { named } from "../../common/phrases.ts";
import { type Manifest, textOf, valueAt } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import type { Entry, Origin, Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";
import { applicationOrigins } from "./argo-cd.ts";
import { fluxKustomization } from "./flux-kustomization.ts";
import type { LookUp } from "./look-up.ts";
import { ChartOrigin } from "../helm/chart-origin.ts";
import { fluxRelease } from "./helm-release.ts";

const GROUPS: Readonly<Record<string, string | undefined>> = {
  Kustomization: "kustomize.toolkit.fluxcd.io",
  HelmRelease: "helm.toolkit.fluxcd.io",
  Application: "argoproj.io",
  ApplicationSet: "argoproj.io",
  HelmChart: "helm.cattle.io",
};

export function isDeclaration({ group, kind }: Manifest): boolean {
  return GROUPS[kind] === group;
}

/** Without a chart or a source it is a patch that nothing applies, and deploys nothing. */
export function isPartialDeclaration({ kind, body }: Manifest): boolean {
  const { chart, chartRef, source, sources, sourceRef } = mappingOf(body.spec);
  const deployed = {
    HelmRelease: chartRef ?? valueAt(chart, "spec", "chart"),
    Application: source ?? sources,
    Kustomization: sourceRef,
  };
  return Object.hasOwn(deployed, kind) && !deployed[kind as keyof typeof deployed];
}

/** Whether its inline values switch off the autoscaler of a chart, under the key that most charts have for that. */
export function switchesAutoscalerOff(object: Manifest): boolean {
  const values =
    valueAt(object.body, "spec", "values") ?? valueAt(object.body, "spec", "source", "helm", "valuesObject");
  const isOff = ["autoscaling", "hpa"].some((key) => valueAt(values, key, "enabled") === false);
  return isOff && !embedsAutoscaler([values], []) && valueAt(values, "keda", "enabled") !== true;
}

/** One function for each thing that it deploys, so that an error in one does not affect the others. */
export function declaredBy(entry: Entry, lookUp: LookUp, workspace: Workspace): (() => Origin)[] {
  if (isPartialDeclaration(entry.object)) return [partial];
  switch (entry.object.kind) {
    case "Kustomization":
      return [() => fluxKustomization(entry, lookUp, workspace)];
    case "HelmRelease":
      return [() => new ChartOrigin(fluxRelease(entry, lookUp, workspace), workspace)];
    case "Application":
      return applicationOrigins(entry, workspace);
    default:
      return [() => unsupported(entry.object)];
  }
}

/** Where it deploys to, if it says so. */
export function destinationOf({ kind, body, namespace }: Manifest): string | undefined {
  const spec = valueAt(body, "spec", "template", "spec") ?? body.spec;
  const declared = textOf(valueAt(spec, "destination", "namespace") ?? valueAt(spec, "targetNamespace"));
  const destination = declared || (kind === "HelmRelease" ? namespace : undefined);
  return hasPlaceholder(destination) ? undefined : destination;
}

function partial(): never {
  throw new Unavailable("it names nothing to deploy. If it is a patch, give -f the overlay that applies it.");
}

function unsupported(object: Manifest): never {
  throw new Unavailable(
    object.kind === "ApplicationSet"
      ? "Argo CD generates its Applications. Write them to a file with argocd appset generate -o yaml, give that to -f, and leave this one out with --exclude."
      : `only the charts of Flux and Argo CD are followed. Render ${named(object)} with helm template, and pipe the result to -f -.`,
  );
}
