// Helm begins each document of its output with a comment that names the template.
import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { typeAt } from "../../disk/read-files.ts";

/** For a line of the text, counted from 1, the template that its document was rendered from. */
export function helmTemplates(text: string): (line: number) => string | undefined {
  if (!text.includes("# Source: ")) return () => undefined;
  let template: string | undefined;
  let hasContent = false;
  const byLine = text.split(/\r\n?|\n/).map((line) => {
    const [, path] = /^# Source: (.+\/(?:templates|crds)\/.*\S)/.exec(line) ?? [];
    // A template that begins with a separator of its own leaves the comment in an empty document.
    if (line.startsWith("---") && hasContent) template = undefined;
    hasContent = path === undefined && (hasContent || !/^(---|\s*(#|$))/.test(line));
    return (template = path ?? template);
  });
  return (line) => byLine[line - 1];
}

/** Helm's path begins with the chart's name. This finds the file from the chart's folder, its parent, or above `charts/`. */
export function findTemplate(path: string): string | undefined {
  return [path, `charts/${path}`, path.slice(path.indexOf("/") + 1)].find(isFile);
}

/** The folder of the chart that holds a file. */
export function enclosingChart(file: string): string | undefined {
  for (let path = resolve(file); path !== dirname(path); path = dirname(path)) {
    if (isFile(join(dirname(path), "Chart.yaml"))) return relative(".", dirname(path)) || ".";
  }
  return undefined;
}

/** Whether a template spells out this version of the HPA, and has no branch that could give one that is served. */
export function hardCodes(template: string, apiVersion: string): boolean {
  const text = isFile(template) ? orNothing(() => readFileSync(template, "utf8")) : undefined;
  return (text ?? "").split(/^---/m).some((document) => {
    const lines = Array.from(document.matchAll(/^apiVersion:(.*)/gm), ([, value = ""]) => value);
    const choices = lines.map((value) => value.replace(/#.*|["'\s]/g, ""));
    return choices.includes(apiVersion) && choices.every((choice) => /^autoscaling\/v2beta\d$/.test(choice));
  });
}

function isFile(path: string): boolean {
  return typeAt(path) === "file";
}

/** These paths come from comments, and one that cannot be read is only a template that is not available. */
function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
