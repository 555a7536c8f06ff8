// Asks the user's helm what a chart gives. It reads no cluster and fetches nothing.
import { cp, mkdir, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { Manifest } from "../files/manifests.ts";
import { documentsOf, objectsIn } from "../edit/edited.ts";
import { fieldAt } from "../../changes/fields.ts";
import { inScratchFolder, outputOf } from "../programs.ts";

export interface Release {
  readonly chart: string;
  readonly name: string;
  readonly namespace: string;
}

/** Without a cluster to ask, a chart would leave out its autoscaler, or fall back on a version that is gone. */
const API_VERSIONS = [
  "autoscaling/v2",
  "autoscaling/v2/HorizontalPodAutoscaler",
  "keda.sh/v1alpha1",
  "keda.sh/v1alpha1/ScaledObject",
];

const VALUES_TEMPLATE = "templates/hpa-health-values.yaml";

/** `values` are the texts of values files, in rising precedence. */
export async function render(release: Release, values: readonly string[]): Promise<Manifest[]> {
  return objectsIn({ file: release.chart, text: await template(release, values, []) });
}

/** All that the templates see, with the defaults of the chart and of its subcharts, which may be in archives. */
export async function computedValues(release: Release, values: readonly string[]): Promise<unknown> {
  return inScratchFolder(async (scratch) => {
    const chart = join(scratch, "chart");
    await cp(release.chart, chart, { recursive: true, dereference: true, filter: (path) => basename(path) !== ".git" });
    await mkdir(join(chart, "templates"), { recursive: true });
    await writeFile(join(chart, VALUES_TEMPLATE), "values: {{ toJson .Values }}\n");
    const text = await template({ ...release, chart }, values, ["--show-only", VALUES_TEMPLATE]);
    return fieldAt(documentsOf({ file: release.chart, text }), [0, "values"]);
  });
}

async function template(
  { chart, name, namespace }: Release,
  values: readonly string[],
  flags: readonly string[],
): Promise<string> {
  return inScratchFolder(async (scratch) => {
    const files = values.map((text, index) => ({ text, file: join(scratch, `values-${index}.yaml`) }));
    for (const { file, text } of files) await writeFile(file, text);
    return outputOf([
      "helm",
      "template",
      `--namespace=${namespace}`,
      ...API_VERSIONS.map((version) => `--api-versions=${version}`),
      ...files.map(({ file }) => `--values=${file}`),
      "--skip-tests",
      ...flags,
      "--",
      name,
      // An absolute path is never taken for a chart in a repository.
      resolve(chart),
    ]);
  });
}
