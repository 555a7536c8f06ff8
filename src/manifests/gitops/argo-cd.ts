// An Argo CD Application, as its repo server would render each source.
import { existsSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import picomatch from "picomatch";
import { fieldAt, type Path } from "../../changes/fields.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { plainText } from "../../common/plain-text.ts";
import { typeAt } from "../../disk/read-files.ts";
import { fixedSlot, objectSlot, type Slot, within, yamlIn } from "../edit/slots.ts";
import { listOf, textOf, textsIn, valueAt } from "../files/manifests.ts";
import { ChartOrigin } from "../helm/chart-origin.ts";
import type { Release } from "../helm/release.ts";
import type { ChartSource } from "../helm/chart-source.ts";
import { fileLayer, mappingLayer, parameterLayer, textLayer, type ValuesLayer } from "../helm/values.ts";
import { Kustomization } from "../kustomize/kustomization.ts";
import { kustomizationOf } from "../kustomize/layers.ts";
import type { Entry, Origin, Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";
import { plainFiles } from "../plain-files.ts";
import { inAnotherRepository, rewrite } from "./flux-kustomization.ts";

/** One of the sources of an Application. */
export interface AppSource {
  readonly declaration: Entry;
  readonly at: Path;
  readonly fields: Mapping;
}

/** `sources` takes the place of `source`. One that only supplies files to another, by `ref`, deploys nothing. */
export function sourcesOf(declaration: Entry): AppSource[] {
  const { body } = declaration.object;
  const several = listOf(valueAt(body, "spec", "sources")).map((_, index): Path => ["spec", "sources", index]);
  return (several.length > 0 ? several : [["spec", "source"]])
    .map((at) => ({ declaration, at, fields: mappingOf(fieldAt(body, at)) }))
    .filter(({ fields }) => !fields.ref || (fields.path ?? fields.chart));
}

export function applicationOrigins(declaration: Entry, workspace: Workspace): (() => Origin)[] {
  return sourcesOf(declaration).map((source) => () => originOf(source, workspace));
}

function originOf(source: AppSource, workspace: Workspace): Origin {
  const { declaration, at, fields } = source;
  const { repoURL = "", path = "", chart: name, targetRevision: version } = textsIn(fields);
  if (fields.plugin)
    throw new Unavailable(
      "a plugin renders it, and no plugin is run. Render it with argocd app manifests, and pipe that to -f -.",
    );
  if (name) {
    // An address without a scheme is an OCI registry.
    const repository = repoURL.includes("://") ? repoURL : `oci://${repoURL}`;
    return new ChartOrigin(releaseOfSource(source, { repository, name, version }, workspace), workspace);
  }
  const folder = workspace.checkout.findIn(repoURL, path);
  if (folder === undefined || typeAt(folder) !== "folder") throw inAnotherRepository(path);

  const namespace = namespaceOf(declaration);
  const kustomization = kustomizationOf(folder);
  const isChosen = fields.helm ?? fields.kustomize ?? fields.directory;
  if (isChosen ? fields.helm : existsSync(join(folder, "Chart.yaml")))
    return new ChartOrigin(releaseOfSource(source, { folder }, workspace), workspace);
  if (kustomization && !fields.directory) {
    const deployer = { declaration, settingsAt: [...at, "kustomize"], rewrite: rewriteAsArgo, namespace };
    return new Kustomization(kustomization, workspace, deployer);
  }
  return plainFiles(manifestsOf(folder, mappingOf(fields.directory), workspace), workspace, { declaration, namespace });
}

function namespaceOf({ object }: Entry): string | undefined {
  return textOf(valueAt(object.body, "spec", "destination", "namespace")) || undefined;
}

/** Images do not affect an autoscaler, and Argo CD spells them in its own way, so they are left out. */
function rewriteAsArgo(body: Mapping, settings: Mapping): Mapping {
  const { namespace: targetNamespace, commonLabels: pairs, commonAnnotations: annotations } = settings;
  const rewritten = rewrite(body, { ...settings, images: [], targetNamespace, commonMetadata: { annotations } });
  const labels = {
    pairs,
    includeSelectors: !settings.labelWithoutSelector,
    includeTemplates: settings.labelIncludeTemplates,
  };
  const replicas = listOf(settings.replicas).map((one) => ({
    ...mappingOf(one),
    count: Number(valueAt(one, "count")),
  }));
  return {
    ...rewritten,
    ...(pairs ? { labels: [...listOf(body.labels), labels] } : {}),
    ...(replicas.length > 0 ? { replicas: [...listOf(body.replicas), ...replicas] } : {}),
  };
}

function manifestsOf(folder: string, { recurse, include, exclude }: Mapping, { checkout }: Workspace): string[] {
  // Argo CD's * matches slashes too.
  const isMatch = (file: string, glob: unknown): boolean =>
    picomatch.isMatch(relative(folder, file), textOf(glob), { bash: true, dot: true });
  const files = filesBelow(folder, recurse === true).filter(
    (file) => (!include || isMatch(file, include)) && !(exclude && isMatch(file, exclude)),
  );
  if (files.some((file) => file.endsWith(".jsonnet")))
    throw new Unavailable("it has Jsonnet files. Render it with argocd app manifests, and pipe that to -f -.");
  return files.filter((file) => /\.(ya?ml|json)$/.test(file)).map((file) => checkout.confine(file));
}

function filesBelow(folder: string, recurses: boolean): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? (recurses ? filesBelow(path, true) : []) : path;
    });
}

/** In rising precedence: `valueFiles`, then `valuesObject` or else `values`, then `parameters`. */
export function releaseOfSource(source: AppSource, chart: ChartSource, workspace: Workspace): Release {
  const { declaration, at, fields } = source;
  const helm = mappingOf(fields.helm);
  const settings = within(objectSlot(declaration), [...at, "helm"]);
  const fileAt = (path: unknown): string | undefined => valuesFileOf(textOf(path), chart, helm, workspace);
  const parameters = listOf(helm.parameters).map((parameter, index) => {
    const flag = valueAt(parameter, "forceString") ? "--set-string" : "--set";
    const slot = within(settings, ["parameters", index, "value"]);
    return parameterLayer(flag, textOf(valueAt(parameter, "name")), slot, (text) => asParameter(text, declaration));
  });
  const fileParameters = listOf(helm.fileParameters).flatMap((parameter) => {
    const file = fileAt(valueAt(parameter, "path"));
    const slot = file === undefined ? undefined : fixedSlot(workspace.drafts.read(file).text, { file, line: 1 });
    return slot ? parameterLayer("--set-literal", textOf(valueAt(parameter, "name")), slot) : [];
  });
  return {
    chart,
    name: releaseNameOfSource(source),
    namespace: textOf(helm.namespace) || namespaceOf(declaration),
    values: {
      listed: listOf(helm.valueFiles)
        .flatMap((path) => fileAt(path) ?? [])
        .map((file) => fileLayer(file, workspace)),
      inline: inlineLayer(helm, settings, workspace),
      parameters: [...parameters, ...fileParameters],
    },
    apiVersions: listOf(helm.apiVersions).map(textOf),
    kubeVersion: textOf(helm.kubeVersion) || undefined,
    declaration,
    file: declaration.object.place.file,
  };
}

export function releaseNameOfSource({ declaration, fields }: AppSource): string {
  return textOf(valueAt(fields, "helm", "releaseName")) || declaration.object.name;
}

function inlineLayer(helm: Mapping, settings: Slot, workspace: Workspace): ValuesLayer {
  if (helm.valuesObject || textOf(helm.values).trim() === "") return mappingLayer(within(settings, ["valuesObject"]));
  const text = within(settings, ["values"]);
  return textLayer(yamlIn(text, "helm.values", workspace), (drafts) => textOf(text.read(drafts)), workspace);
}

/** A path starts from the chart. With a slash or a `$ref` in front, it starts from the root of the repository. */
function valuesFileOf(path: string, chart: ChartSource, helm: Mapping, { checkout }: Workspace): string | undefined {
  const shown = plainText(path, 200);
  if (path.includes("://"))
    throw new Unavailable(
      "one of its values files is a URL or needs a plugin. Render it with argocd app manifests, and pipe that to -f -.",
    );
  const [, fromRoot] = /^(?:\$[^/]+)?\/(.*)/.exec(path) ?? [];
  if (fromRoot === undefined && !("folder" in chart)) {
    if (path === "values.yaml") return undefined;
    throw new Unavailable(
      `its values file ${shown} is inside a packaged chart. Pull the chart, and render it with helm template.`,
    );
  }
  const file = fromRoot === undefined && "folder" in chart ? join(chart.folder, path) : checkout.find(fromRoot ?? "");
  if (file !== undefined && existsSync(file)) return checkout.confine(file);
  if (helm.ignoreMissingValueFiles) return undefined;
  throw new Unavailable(
    `its values file ${shown} is not in this repository. Give -f a checkout of the repository that has it too.`,
  );
}

/** Argo CD fills in its build variables, and escapes commas unless the value is a list. */
function asParameter(text: string, declaration: Entry): string {
  const variables: Readonly<Record<string, string | undefined>> = {
    NAME: declaration.object.name,
    NAMESPACE: namespaceOf(declaration),
  };
  const filled = text.replace(
    /\$\{?ARGOCD_APP_(NAMESPACE|NAME)\b\}?/g,
    (whole, key: string) => variables[key] ?? whole,
  );
  return /^\{.*\}$/.test(filled) ? filled : filled.replace(/(?<!\\),/g, "\\,");
}
