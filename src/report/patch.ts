// A patch as a shell line, and as the YAML to change in Git.
import type { Patch } from "../api/hpa-health.ts";
import { named } from "../common/phrases.ts";
import { dump } from "js-yaml";
import { Page } from "./terminal.ts";

const BUILT_IN_GROUPS = ["apps", "autoscaling"];

interface Operation {
  readonly op: string;
  readonly path: string;
  readonly value: unknown;
}

export function writePatch(page: Page, indent: number, patch: Patch, namespace: string, context?: string): void {
  page.verbatim(indent, [kubectlLine(patch, namespace, context)], { text: "Apply:", colour: "bold" });
  page.verbatim(indent, yamlLines(patch), { text: "In Git:", colour: "bold" });
}

export function kubectlLine(
  { apiVersion, kind, name, type, body }: Patch,
  namespace: string,
  context?: string,
): string {
  const [group = ""] = apiVersion.split("/");
  // Knative's Service is not the only kind of that name.
  const resource = BUILT_IN_GROUPS.includes(group) ? kind.toLowerCase() : `${kind.toLowerCase()}.${group}`;
  const words = [
    "kubectl",
    ...(context === undefined ? [] : ["--context", context]),
    "-n",
    namespace,
    "patch",
    `${resource}/${name}`,
    "--type",
    type,
    "-p",
    withEscapes(body),
  ];
  return words.map(shellWord).join(" ");
}

export function yamlLines({ kind, name, type, body }: Patch): string[] {
  const parsed: unknown = JSON.parse(body);
  const changes = type === "json" ? (parsed as Operation[]).flatMap(operationLines) : dumped(parsed);
  return [`# ${named({ kind, name })}`, ...changes];
}

function operationLines({ op, path, value }: Operation): string[] {
  if (op === "test") return [];
  const steps = path.slice(1).split("/");
  const key = steps.pop() ?? "";
  return [`# under ${steps.join(".").replace(/\.(\d+)/g, "[$1]")}`, ...dumped({ [key]: value })];
}

function dumped(value: unknown): string[] {
  const lines = dump(value, { lineWidth: -1 }).trimEnd().split("\n");
  return lines.map((line) => line.replace(/: null$/, ": null # remove this line"));
}

/** JSON has escapes for the characters that a terminal would act on, so none has to be dropped. */
function withEscapes(json: string): string {
  return json.replace(/[^ -~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For a POSIX shell. */
function shellWord(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
