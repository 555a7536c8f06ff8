// A patch as a shell line, and as the YAML to change in Git.
import { dump } from "js-yaml";
import type { Patch } from "../api/hpa-health.ts";
import { named } from "../common/phrases.ts";
import { kindAndName } from "../common/object-key.ts";
import type { Deployer } from "../changes/deployer.ts";
import type { Destination } from "../changes/destination.ts";
import type { Page } from "./terminal.ts";

const BUILT_IN_GROUPS = ["apps", "autoscaling", ""];

/** One way to make a change. */
export interface Way {
  readonly label: "Apply" | "In Git";
  /** Whole sentences, to be read before the lines. */
  readonly note?: string;
  readonly language: "sh" | "yaml";
  readonly lines: readonly string[];
}

/** What each deployer is called, and what it will do to a change that is made only in the cluster. */
const DEPLOYERS: Readonly<Record<Deployer["by"], { readonly title: string; readonly effect: string }>> = {
  Release: { title: "Helm release", effect: "After this, helm upgrade fails under Helm 4 without --force-conflicts." },
  Chart: { title: "Helm chart", effect: "The next deployment of the chart may undo this." },
  Application: {
    title: "Argo CD application",
    effect: "Argo CD undoes this at its next sync, or at once with selfHeal.",
  },
  Kustomization: { title: "Flux Kustomization", effect: "Flux undoes this when it next reconciles." },
  HelmRelease: {
    title: "Flux HelmRelease",
    effect: "Flux undoes this at the next upgrade, or sooner with drift detection.",
  },
};

/** In the order to show them: Git comes first where something deploys the object from there. */
export function waysOf(patch: Patch, to: Destination): [Way, Way] {
  const deployer = to.deployers?.[kindAndName(patch)];
  const apply: Way = { label: "Apply", language: "sh", lines: [kubectlLine(patch, to)] };
  const inGit: Way = { label: "In Git", language: "yaml", lines: yamlLines(patch, to) };
  if (!deployer) return [apply, inGit];
  const { title, effect } = DEPLOYERS[deployer.by];
  const source = deployer.name === undefined ? `its ${title}` : named({ kind: title, name: deployer.name });
  return [
    { ...inGit, note: `${named(patch)} comes from ${source}: change it there. hpa-health fix finds the place.` },
    { ...apply, ...(asHelm(patch, deployer, to) ?? { note: effect }) },
  ];
}

/** The one that will last: Git for an object that comes from a file or that something deploys, and else kubectl. */
export function fittingWay(patch: Patch, to: Destination): Way {
  const [first, second] = waysOf(patch, to);
  return to.file !== undefined && first.label === "Apply" ? second : first;
}

export function writePatch(page: Page, indent: number, patch: Patch, to: Destination): void {
  for (const { label, note, lines } of waysOf(patch, to)) {
    page.verbatim(indent, lines, { text: `${label}:`, colour: "bold" }, note);
  }
}

export function kubectlLine({ apiVersion, kind, name, type, body }: Patch, to: Destination): string {
  const group = apiVersion.split("/").at(-2) ?? "";
  // Knative's Service is not the only kind of that name.
  const resource = BUILT_IN_GROUPS.includes(group) ? kind.toLowerCase() : `${kind.toLowerCase()}.${group}`;
  return kubectl(to, ["patch", `${resource}/${name}`, "--type", type, "-p", withEscapes(body)]);
}

/**
 * Helm 4 applies on the server, and conflicts with whoever has patched a field, even under the name "helm". So the
 * patched object is applied as Helm would. It must be whole, since an apply drops the manager's other fields.
 */
function asHelm(patch: Patch, { applies }: Deployer, to: Destination): Pick<Way, "note" | "lines"> | undefined {
  const dropsReplicas = applies === "allButReplicas";
  if (!applies || (dropsReplicas && patch.body.includes('"replicas"'))) return undefined;
  const drop = ["patch", "--local", "-f", "-", "--type", "merge", "-p", '{"spec":{"replicas":null}}', "-o", "yaml"];
  const apply = ["apply", "--server-side", "--force-conflicts", "--field-manager", "helm", "-f", "-"];
  const stages = [
    `${kubectlLine(patch, to)} --dry-run=server -o yaml`,
    ...(dropsReplicas ? [drop, apply] : [apply]).map((args) => kubectl(to, args)),
  ];
  return {
    note: "This lasts until the next helm upgrade. It is applied under Helm's name, since Helm 4 conflicts with a plain kubectl patch.",
    lines: [stages.join(" | ")],
  };
}

function kubectl({ kubeconfig, context, namespace }: Destination, args: readonly string[]): string {
  const flags = Object.entries({ "--kubeconfig": kubeconfig, "--context": context, "-n": namespace });
  const given = flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return ["kubectl", ...given, ...args].map(shellWord).join(" ");
}

/** For kustomize: a patch file, or for a JSON patch, which cannot name its object, an entry of the kustomization. */
export function yamlLines(patch: Patch, to: Destination): string[] {
  const { apiVersion, kind, name, type, body } = patch;
  // Kustomize matches a patch before it sets the namespace, so the patch must name one just where the manifest does.
  const isNamed = to.namesNamespace?.[kindAndName(patch)];
  const namespace = isNamed === false ? undefined : to.namespace;
  const commented = (lines: readonly string[]): string[] => {
    const at = isNamed === undefined ? lines.findIndex((line) => /^ +namespace: /.test(line)) : -1;
    return at < 0 ? [...lines] : lines.with(at, `${lines[at]} # leave out if the manifest names none`);
  };
  if (type === "json") {
    // The target's fields are regular expressions.
    const target = { kind, name: name.replaceAll(".", "\\."), namespace };
    const entry = { target, patch: dumped(JSON.parse(body)).join("\n") };
    return ["# in kustomization.yaml", ...commented(dumped({ patches: [entry] }))];
  }
  const { metadata, ...rest } = JSON.parse(body) as { readonly metadata?: object };
  const lines = dumped({ apiVersion, kind, metadata: { name, namespace, ...metadata }, ...rest });
  return commented(lines.map((line) => line.replace(/: null$/, ": null # remove this line")));
}

function dumped(value: unknown): string[] {
  return dump(value, { lineWidth: -1 }).trimEnd().split("\n");
}

/** JSON has escapes for the characters that a terminal would act on, so none has to be dropped. */
function withEscapes(json: string): string {
  return json.replace(/[^ -~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For a POSIX shell. */
function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
