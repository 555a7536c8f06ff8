// Asks the user's helm what a chart renders. It reads no cluster and fetches nothing.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fieldAt, fieldsOf } from "../../changes/fields.ts";
import { documentsOf } from "../edit/edited.ts";
import type { Programs } from "../programs.ts";

/** One call of `helm template`. */
export interface HelmCall {
  /** A copy from `chartFolder`. */
  readonly chart: string;
  readonly release: string;
  readonly namespace: string;
  /** The texts of values files, in rising precedence. */
  readonly values: readonly string[];
  /** Such as `--set=a=1`. They override all files. */
  readonly sets: readonly string[];
  readonly apiVersions?: readonly string[];
  readonly kubeVersion?: string;
}

/** Without a cluster to ask, a chart would leave out its autoscaler, or fall back on a version that is gone. */
const API_VERSIONS = [
  "autoscaling/v2",
  "autoscaling/v2/HorizontalPodAutoscaler",
  "keda.sh/v1alpha1",
  "keda.sh/v1alpha1/ScaledObject",
];

const VALUES_TEMPLATE = "templates/hpa-health-values.yaml";

/** Those that helm has built in. */
const KNOWN_METASCHEMA = /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)?schema#?$/;

export async function template(call: HelmCall, programs: Programs, flags: readonly string[] = []): Promise<string> {
  const { chart, release, namespace, values, sets } = call;
  const { apiVersions = [], kubeVersion = call.kubeVersion } = programs.options;
  const folder = programs.folderWith(values.map((text, index) => [`${index}.yaml`, text]));
  const validation = await programs.once(["schemas", chart], async () =>
    mayFetchSchema(chart) ? "--skip-schema-validation" : "",
  );
  return programs.outputOf([
    "helm",
    "template",
    `--namespace=${namespace}`,
    ...[...API_VERSIONS, ...(call.apiVersions ?? []), ...apiVersions].map((version) => `--api-versions=${version}`),
    ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ...values.map((_, index) => `--values=${join(folder, `${index}.yaml`)}`),
    ...sets,
    ...(validation ? [validation] : []),
    "--skip-tests",
    ...flags,
    "--",
    release,
    chart,
  ]);
}

/** All that the templates see, with the defaults of the chart and of its subcharts, which may be in archives. */
export async function computedValues(call: HelmCall, programs: Programs): Promise<unknown> {
  const chart = await programs.once(["chart that prints its values", call.chart], async () => {
    const copy = programs.folderWith([]);
    cpSync(call.chart, copy, { recursive: true });
    mkdirSync(join(copy, "templates"), { recursive: true });
    writeFileSync(join(copy, VALUES_TEMPLATE), "values: {{ toJson .Values }}\n");
    return copy;
  });
  const text = await programs.once(["values", call], () =>
    template({ ...call, chart }, programs, ["--show-only", VALUES_TEMPLATE]),
  );
  return fieldAt(documentsOf({ file: call.release, text }), [0, "values"]);
}

/** Helm follows a `$ref` of a values schema to any URL or file. We cannot see the schema of a packed subchart. */
function mayFetchSchema(chart: string): boolean {
  return readdirSync(chart, { recursive: true, encoding: "utf8" }).some(
    (path) => path.endsWith(".tgz") || (basename(path) === "values.schema.json" && !isSelfContained(join(chart, path))),
  );
}

function isSelfContained(schema: string): boolean {
  try {
    return fieldsOf(JSON.parse(readFileSync(schema, "utf8"))).every(({ path, value }) => {
      const key = String(path.at(-1));
      if (typeof value !== "string") return true;
      return key === "$schema" ? KNOWN_METASCHEMA.test(value) : !/^\$\w*ref$/i.test(key) || value.startsWith("#");
    });
  } catch {
    return false;
  }
}
