// One release, whose chart and values files the user names.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../common/errors.ts";
import { Checkout } from "./checkout.ts";
import { Drafts } from "./edit/drafts.ts";
import { releaseNameOfSource, releaseOfSource, sourcesOf } from "./gitops/argo-cd.ts";
import { isDeclaration } from "./gitops/declarations.ts";
import { fluxReleaseName, fluxRelease } from "./gitops/helm-release.ts";
import { lookUpAmong } from "./gitops/look-up.ts";
import { ChartOrigin } from "./helm/chart-origin.ts";
import type { Release } from "./helm/release.ts";
import { fileLayer } from "./helm/values.ts";
import { type Entry, entriesOf, type Workspace } from "./origin.ts";
import { plainFiles } from "./plain-files.ts";
import { Programs, type RenderOptions } from "./programs.ts";
import type { Repository } from "./repository.ts";

export interface GivenChart {
  readonly chart: string;
  readonly release: string;
  /** In rising precedence. One may hold the HelmRelease or the Application that installs the chart. */
  readonly values: readonly string[];
}

export interface ChartRequest extends GivenChart, RenderOptions {
  readonly namespace?: string;
  /** The namespace to render it for where nothing tells the true one. */
  readonly likelyNamespace?: string;
  readonly willSave: boolean;
}

export function withChart<T>(request: ChartRequest, use: (repository: Repository) => Promise<T>): Promise<T> {
  const { chart: folder, values, willSave } = request;
  if (!existsSync(join(folder, "Chart.yaml"))) {
    throw new UsageError(`${folder} has no ChartOrigin.yaml. Give a chart's folder; helm pull --untar makes one.`);
  }
  return Programs.using(request, async (programs) => {
    const drafts = Drafts.within(values.slice(-1), willSave);
    const workspace: Workspace = {
      checkout: new Checkout([folder, ...values]),
      programs,
      drafts,
      isShared: () => false,
    };
    const files = values.map((file) => plainFiles([file], workspace));
    const inFiles = await Promise.all(files.map(async (origin) => entriesOf(origin, await origin.render(drafts))));
    const chart = new ChartOrigin(releaseFrom(request, inFiles, workspace), workspace);
    const entries = entriesOf(chart, await chart.render(drafts));
    const nothingElse = { skipped: [], required: new Set<never>(), plainFiles: [], unlisted: [], unusedCharts: [] };
    return use({ drafts, waves: [files, [chart]], entries, ...nothingElse });
  });
}

/** `inFiles` has the objects of each values file. */
function releaseFrom(request: ChartRequest, inFiles: readonly (readonly Entry[])[], workspace: Workspace): Release {
  const { chart: folder, release: name, values, namespace, likelyNamespace } = request;
  const position = inFiles.findLastIndex((entries) => entries.some(({ object }) => isDeclaration(object)));
  const declared = position < 0 ? undefined : declaredIn(inFiles, position, request, workspace);
  const layers = (from: number, to?: number): ReturnType<typeof fileLayer>[] =>
    values.slice(from, to).map((file) => fileLayer(file, workspace));
  const { listed = [], inline, parameters = [] } = declared?.values ?? {};
  const after = layers(position + 1);
  return {
    ...declared,
    chart: { folder },
    name,
    namespace: namespace ?? declared?.namespace,
    likelyNamespace,
    values: {
      listed: [
        ...layers(0, Math.max(0, position)),
        ...listed,
        ...(inline && after[0] ? [{ ...inline, isOwn: () => false }] : []),
        ...after,
      ],
      inline: after[0] ? undefined : inline,
      parameters,
    },
    file: values.at(-1) ?? folder,
  };
}

function declaredIn(
  inFiles: readonly (readonly Entry[])[],
  position: number,
  { chart: folder, release, values }: GivenChart,
  workspace: Workspace,
): Release {
  const lookUp = lookUpAmong(inFiles.flat());
  const candidates = (inFiles[position] ?? [])
    .filter(({ object }) => isDeclaration(object))
    .flatMap((entry) => {
      if (entry.object.kind === "HelmRelease") {
        const names = [fluxReleaseName(entry), entry.object.name];
        return { names, open: () => fluxRelease(entry, lookUp, workspace, { folder }) };
      }
      const sources = entry.object.kind === "Application" ? sourcesOf(entry) : [];
      const source = sources.find(({ fields }) => fields.helm ?? fields.chart) ?? sources[0];
      return source
        ? { names: [releaseNameOfSource(source)], open: () => releaseOfSource(source, { folder }, workspace) }
        : [];
    });
  const chosen = candidates.length === 1 ? candidates[0] : candidates.find(({ names }) => names.includes(release));
  if (!chosen) throw new UsageError(`${values[position]} installs no release that is called "${release}".`);
  return chosen.open();
}
