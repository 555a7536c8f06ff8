// The values that a person gives a chart: in files of their own, or inside the object that installs it.
import { UsageError } from "../../common/errors.ts";
import { named } from "../../common/phrases.ts";
import { isMapping } from "../../common/mapping.ts";
import { INSTALLERS, type Manifest, textOf } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import type { Source } from "../../disk/read-files.ts";
import { documentsOf, objectsIn } from "../edit/edited.ts";
import { fieldAt, isList, type Path, withAssignments } from "../../changes/fields.ts";

export interface Values {
  readonly source: Source;
  readonly data: unknown;
  /** For helm. */
  readonly text: string;
  /** Says where they stand, for those inside a HelmRelease or an Application. */
  readonly inside?: string;
  /** Where that object installs the release. */
  readonly namespace?: string;
}

export function valuesIn(source: Source, release: string): Values {
  const installers = objectsIn(source).filter(
    ({ group, kind }) => ["HelmRelease", "Application"].includes(kind) && INSTALLERS.some((one) => one.group === group),
  );
  if (installers.length === 0) return { source, data: documentsOf(source)[0], text: source.text };

  const installer = installers.length === 1 ? installers[0] : installers.find((one) => releaseOf(one) === release);
  if (!installer) throw new UsageError(`${source.file} installs several releases, and none is called "${release}".`);
  const { at, data } = installer.kind === "HelmRelease" ? ofFlux(installer) : ofArgo(installer);
  const inside = `${at} of ${named(installer)} in ${source.file}`;
  return { source, data, text: JSON.stringify(data), inside, namespace: namespaceOf(installer) };
}

function releaseOf(installer: Manifest): string {
  const name = fieldAt(installer.body, ["spec", "releaseName"]) ?? fieldAt(argoSettings(installer), ["releaseName"]);
  return textOf(name) || installer.name;
}

function namespaceOf({ kind, body, namespace }: Manifest): string | undefined {
  const declared =
    kind === "HelmRelease"
      ? textOf(fieldAt(body, ["spec", "targetNamespace"])) || namespace
      : textOf(fieldAt(body, ["spec", "destination", "namespace"]));
  return declared && !hasPlaceholder(declared) ? declared : undefined;
}

function ofFlux({ body }: Manifest): { at: string; data: unknown } {
  return { at: "spec.values", data: fieldAt(body, ["spec", "values"]) ?? {} };
}

/** `valuesObject` takes the place of `values`, and `parameters` count above both. */
function ofArgo(application: Manifest): { at: string; data: unknown } {
  const { values, valuesObject, parameters } = argoSettings(application);
  const [written = {}] = valuesObject ? [valuesObject] : documentsOf({ file: application.file, text: textOf(values) });
  const set = (isList(parameters) ? parameters : []).map((parameter) => {
    const [name, value] = ["name", "value"].map((key) => textOf(fieldAt(parameter, [key])));
    const isTyped = !fieldAt(parameter, ["forceString"]) && /^(true|false|0|-?[1-9]\d*)$/.test(value ?? "");
    return { path: pathOfName(name ?? ""), to: isTyped ? (JSON.parse(value ?? "") as unknown) : value };
  });
  const fields = [
    valuesObject || !values ? "helm.valuesObject" : "helm.values",
    ...(set.length > 0 ? ["helm.parameters"] : []),
  ];
  return { at: fields.join(" or "), data: withAssignments(written, set) };
}

function argoSettings({ body }: Manifest): Readonly<Record<string, unknown>> {
  const sources = [fieldAt(body, ["spec", "source"]), fieldAt(body, ["spec", "sources"])].flat();
  return sources.map((source) => fieldAt(source, ["helm"])).find(isMapping) ?? {};
}

/** As `helm --set` spells it: a.b[0].c, with a backslash before a dot that is part of a key. */
function pathOfName(name: string): Path {
  return Array.from(name.matchAll(/\[(\d+)\]|(?:\\.|[^.[])+/g), ([key, index]) =>
    index === undefined ? key.replace(/\\(.)/g, "$1") : Number(index),
  );
}
