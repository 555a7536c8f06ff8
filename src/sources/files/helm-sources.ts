// Helm begins each document of its output with a comment that names the template.
import { existsSync } from "node:fs";

/** For a line of the text, counted from 1, the template that its document was rendered from. */
export function helmTemplates(text: string): (line: number) => string | undefined {
  if (!text.includes("# Source: ")) return () => undefined;
  let template: string | undefined;
  const byLine = text.split(/\r\n?|\n/).map((line) => {
    if (line.startsWith("---")) template = undefined;
    const [, path] = /^# Source: (.+\/(?:templates|crds)\/.*\S)/.exec(line) ?? [];
    return (template = path ?? template);
  });
  return (line) => byLine[line - 1];
}

/** Helm's path begins with the chart's name. This finds the file from the chart's folder, its parent, or above `charts/`. */
export function findTemplate(path: string): string | undefined {
  return [path, `charts/${path}`, path.slice(path.indexOf("/") + 1)].find((candidate) => existsSync(candidate));
}
