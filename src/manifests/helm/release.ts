// A chart with its name, namespace and values, and the objects that helm renders from them.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Path } from "../../changes/fields.ts";
import { typeAt } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { objectsIn } from "../edit/edited.ts";
import type { Manifest } from "../files/manifests.ts";
import type { Entry, Workspace } from "../origin.ts";
import { RenderFailed } from "../programs.ts";
import { chartFolder, type ChartSource } from "./chart-source.ts";
import { computedValues, type HelmCall, template } from "./helm.ts";
import { postRendered } from "./post-renderers.ts";
import type { TracedObject } from "./trace.ts";
import { layersIn, type Values } from "./values.ts";

export interface Release extends Pick<HelmCall, "apiVersions" | "kubeVersion"> {
  readonly chart: ChartSource;
  readonly name: string;
  /** Absent where nothing tells it. */
  readonly namespace?: string;
  /** The namespace to render it for in that case. */
  readonly likelyNamespace?: string;
  readonly values: Values;
  /** Flux can put other files in the place of the chart's values.yaml. */
  readonly replacesDefaults?: boolean;
  /** Those of a HelmRelease. */
  readonly postRenderers?: readonly unknown[];
  readonly declaration?: Entry;
  /** The file that declares it, or its last values file. */
  readonly file: string;
  readonly gaps?: readonly string[];
}

/** No namespace has this name by chance. */
const SOME_NAMESPACE = "hpa-health-any";

export class ReleaseRenderer {
  readonly #release: Release;
  readonly #workspace: Workspace;

  constructor(release: Release, workspace: Workspace) {
    this.#release = release;
    this.#workspace = workspace;
  }

  async render(drafts: Drafts, afresh = false): Promise<Manifest[]> {
    const { namespace } = this.#release;
    const call = await this.#call(drafts);
    const objects = await this.#objects(call, afresh);
    if (namespace !== undefined)
      return objects.map((object) => ({ ...object, namespace: object.namespace ?? namespace }));
    // A namespace that only repeats our own guess does not show where the release is.
    const others = await this.#objects({ ...call, namespace: SOME_NAMESPACE });
    return objects.map((object, index) =>
      object.namespace === others[index]?.namespace ? object : { ...object, namespace: undefined },
    );
  }

  /** One object of the release, ready for tracing its fields back to values. */
  async subjectOf(drafts: Drafts, { object, siblings, index }: Entry): Promise<TracedObject> {
    const ofKind = (all: readonly Manifest[]): Manifest[] => all.filter(({ kind }) => kind === object.kind);
    // A marker may get into its name, so it is identified by its position among the objects of its kind.
    const place = ofKind(siblings.slice(0, index)).length;
    const call = await this.#call(drafts);
    return {
      object: object.body,
      values: await computedValues(call, this.#workspace.programs),
      renderWith: async (values) => {
        // These values have the parameters in them already, and the flags would override a marker.
        const marked = { ...call, values: [...call.values, JSON.stringify(values)], sets: [] };
        const rendered = await this.#objects(marked).catch((error: unknown) => {
          if (error instanceof RenderFailed) return [];
          throw error;
        });
        return ofKind(rendered).length === ofKind(siblings).length ? ofKind(rendered)[place]?.body : undefined;
      },
    };
  }

  /** The values that stand before a `default` in some template. */
  async valuesWithFallback(): Promise<Path[]> {
    const folder = await this.#folder();
    const lines = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((path) => path.startsWith("templates") && typeAt(join(folder, path)) === "file")
      .flatMap((path) => readFileSync(join(folder, path), "utf8").split("\n"))
      .filter((line) => /\b(default|coalesce)\b/.test(line));
    return lines.flatMap((line) =>
      Array.from(line.matchAll(/\.Values\.([\w.]+)/g), ([, name = ""]) => name.split(".")),
    );
  }

  async #call(drafts: Drafts): Promise<HelmCall> {
    const { name, namespace, likelyNamespace = "default", values, apiVersions, kubeVersion } = this.#release;
    const given = layersIn(values).map((layer) => layer.forHelm(drafts));
    return {
      chart: await this.#folder(),
      release: name,
      namespace: namespace ?? likelyNamespace,
      values: given.flatMap((one) => ("values" in one ? one.values : [])),
      sets: given.flatMap((one) => ("set" in one ? one.set : [])),
      apiVersions,
      kubeVersion,
    };
  }

  async #folder(): Promise<string> {
    const { programs } = this.#workspace;
    const folder = await chartFolder(this.#release.chart, this.#workspace);
    if (!this.#release.replacesDefaults) return folder;
    return programs.once(["chart without defaults", folder], async () => {
      const copy = programs.folderWith([]);
      cpSync(folder, copy, { recursive: true });
      rmSync(join(copy, "values.yaml"), { force: true });
      return copy;
    });
  }

  async #objects(call: HelmCall, afresh = false): Promise<Manifest[]> {
    const { programs } = this.#workspace;
    const { chart, file, declaration, postRenderers = [] } = this.#release;
    const text = await programs.once(["template", call, afresh], () => template(call, programs));
    // Helm's path of a template begins with the chart's name.
    const templateFor = (path: string): string | undefined =>
      "folder" in chart ? [join(chart.folder, path.slice(path.indexOf("/") + 1))].find(typeAt) : undefined;
    const objects = objectsIn({ file, text }, templateFor).map((object) => {
      const hasTemplate = object.place.file !== file;
      const place = hasTemplate ? object.place : (declaration?.object.place ?? { file, line: 1 });
      return { ...object, place, placeOf: () => place };
    });
    return postRendered(objects, postRenderers, programs);
  }
}
