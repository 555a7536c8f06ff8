// A Flux HelmRelease, as helm-controller would install it.
import { createHash } from "node:crypto";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { named } from "../../common/phrases.ts";
import { plainText } from "../../common/plain-text.ts";
import { fixedSlot, objectSlot, type Slot, within, yamlIn } from "../edit/slots.ts";
import { listOf, textOf, textsIn, valueAt } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import type { Release } from "../helm/release.ts";
import type { ChartSource } from "../helm/chart-source.ts";
import { fileLayer, mappingLayer, parameterLayer, textLayer, type ValuesLayer } from "../helm/values.ts";
import type { Entry, Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";
import { folderIn, inAnotherRepository } from "./flux-kustomization.ts";
import type { LookUp } from "./look-up.ts";

const LONGEST_RELEASE_NAME = 53;

/** `given` takes the place of the chart that it names. */
export function fluxRelease(entry: Entry, lookUp: LookUp, workspace: Workspace, given?: ChartSource): Release {
  const { body, namespace: own, place } = entry.object;
  const spec = mappingOf(body.spec);
  const { chart, valuesFiles } = given ? { chart: given, valuesFiles: [] } : chartOf(entry, lookUp, workspace);
  const references = listOf(spec.valuesFrom).map((reference) =>
    referenced(mappingOf(reference), entry, lookUp, workspace),
  );
  const namespace = textOf(spec.targetNamespace) || own;
  return {
    chart,
    name: fluxReleaseName(entry),
    namespace: hasPlaceholder(namespace) ? undefined : namespace,
    values: {
      listed: [
        ...valuesFiles.map((file) => fileLayer(file, workspace)),
        ...references.flatMap(({ layer }) => layer ?? []),
      ],
      inline: mappingLayer(within(objectSlot(entry), ["spec", "values"])),
      parameters: references.flatMap(({ parameter }) => parameter ?? []),
    },
    replacesDefaults: valuesFiles.length > 0,
    postRenderers: listOf(spec.postRenderers),
    declaration: entry,
    file: place.file,
    gaps: references.flatMap(({ gap }) => gap ?? []),
  };
}

export function fluxReleaseName({ object: { body, name } }: Entry): string {
  const { releaseName, targetNamespace } = textsIn(body.spec);
  const full = releaseName || (targetNamespace ? `${targetNamespace}-${name}` : name);
  if (full.length <= LONGEST_RELEASE_NAME) return full;
  return `${full.slice(0, 40)}-${createHash("sha256").update(full).digest("hex").slice(0, 12)}`;
}

function chartOf(entry: Entry, lookUp: LookUp, workspace: Workspace): { chart: ChartSource; valuesFiles: string[] } {
  const { chartRef, chart: template } = mappingOf(entry.object.body.spec);
  const referred = chartRef ? required(chartRef, entry, lookUp) : undefined;
  if (referred?.object.kind === "OCIRepository") {
    const url = textOf(valueAt(referred.object.body, "spec", "url"));
    const { tag, semver } = textsIn(valueAt(referred.object.body, "spec", "ref"));
    const slash = url.lastIndexOf("/");
    return {
      chart: { repository: url.slice(0, slash), name: url.slice(slash + 1), version: semver ?? tag },
      valuesFiles: [],
    };
  }

  // A HelmChart object has the same fields as the template for one.
  const spec = mappingOf(valueAt(referred?.object.body ?? template, "spec"));
  const [name, files] = [textOf(spec.chart), listOf(spec.valuesFiles).map(textOf)];
  if (valueAt(spec.sourceRef, "kind") === "HelmRepository") {
    const repository = textOf(valueAt(required(spec.sourceRef, referred ?? entry, lookUp).object.body, "spec", "url"));
    if (files.some((file) => file !== "values.yaml"))
      throw new Unavailable(
        "its valuesFiles are inside a packaged chart. Pull the chart, and render it with helm template.",
      );
    return { chart: { repository, name, version: textOf(spec.version) || undefined }, valuesFiles: [] };
  }
  const valuesFiles = files.flatMap((path) => {
    const file = workspace.checkout.find(path);
    if (file === undefined && !spec.ignoreMissingValuesFiles) throw inAnotherRepository(path);
    return file ?? [];
  });
  return { chart: { folder: folderIn(spec.sourceRef, name, referred ?? entry, lookUp, workspace) }, valuesFiles };
}

function required(reference: unknown, from: Entry, lookUp: LookUp): Entry {
  const found = lookUp(reference, from);
  if (found) return found;
  const { kind = "", name = "" } = textsIn(reference);
  throw new Unavailable(
    `its chart comes from ${plainText(named({ kind, name }), 200)}, which is not in these files. Give -f that file too, and add --pull.`,
  );
}

interface Referenced {
  readonly layer?: ValuesLayer;
  /** A value with a `targetPath` overrides all others, the inline ones too. */
  readonly parameter?: ValuesLayer;
  readonly gap?: string;
}

function referenced(reference: Mapping, release: Entry, lookUp: LookUp, workspace: Workspace): Referenced {
  const { kind = "", name = "", valuesKey = "values.yaml", targetPath } = textsIn(reference);
  const holder = lookUp({ kind, name }, release);
  const slot = holder && dataOf(holder, valuesKey);
  const what = plainText(named({ kind, name }), 200);
  if (!holder || !slot) {
    if (reference.optional === true && !holder?.object.body.sops) return {};
    // Charts often insist on a password, and no autoscaler depends on what it is.
    if (targetPath && kind === "Secret" && !/replica|autoscal|hpa|keda|resources/i.test(targetPath))
      return { parameter: parameterLayer("--set-string", targetPath, fixedSlot("secret", release.object.place)) };
    return {
      gap: `it is rendered without the values of ${what}, which these files do not show. Give -f a file with that object too.`,
    };
  }
  if (targetPath) {
    const isQuoted = /^(".*"|'.*')$/.test(textOf(slot.read(workspace.drafts)));
    const flag = reference.literal ? "--set-literal" : isQuoted ? "--set-string" : "--set";
    return {
      parameter: parameterLayer(flag, targetPath, slot, (text) => (flag === "--set-string" ? text.slice(1, -1) : text)),
    };
  }
  const input = `${holder.object.build?.scope ?? holder.object.file}\0${holder.index}`;
  const layer = textLayer(yamlIn(slot, what, workspace), (drafts) => textOf(slot.read(drafts)), workspace);
  return { layer: { ...layer, input, isOwn: () => slot.isOwn([]) && !workspace.isShared(input) } };
}

/** Undefined where the key is absent or encrypted. */
function dataOf(holder: Entry, key: string): Slot | undefined {
  const { kind, body } = holder.object;
  const field = ["stringData", "data"].find((one) => typeof valueAt(body, one, key) === "string");
  if (!field || body.sops) return undefined;
  const slot = within(objectSlot(holder), [field, key]);
  if (kind !== "Secret") return slot;
  const text = textOf(valueAt(body, field, key));
  return fixedSlot(field === "data" ? Buffer.from(text, "base64").toString() : text, holder.object.place);
}
