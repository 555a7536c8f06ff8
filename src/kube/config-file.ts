// kubectl's own YAML files, whose fields may hold anything.
import { loadAll, YAMLException } from "js-yaml";
import { KUBERNETES_SCHEMA } from "../common/yaml-schema.ts";
import { readNamedFile } from "./connection.ts";
import { ConfigError } from "./errors.ts";

export type Fields = Readonly<Record<string, unknown>>;

/** The file's YAML documents, without the empty ones. */
export function readDocuments(what: "kubeconfig" | "kuberc", path: string): Fields[] {
  const written = readNamedFile(what, path);
  try {
    return configList(loadAll(written, null, { schema: KUBERNETES_SCHEMA, json: true }).filter(Boolean));
  } catch (error) {
    // Only the position is reported, since the parser's message quotes the line, which may hold a token.
    const position = error instanceof YAMLException ? ` at line ${error.mark.line + 1}` : "";
    throw new ConfigError(`the ${what} ${path} is not valid YAML${position}; fix it or name another`);
  }
}

export function configText(value: unknown): string | undefined {
  return (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;
}

export function configTexts(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => configText(item) ?? []) : [];
}

export function configFields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function configList(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(configFields) : [];
}
