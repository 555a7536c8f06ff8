// Each folder here was made by running that release, and is never edited.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const RELEASES = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => {
    const path = (file: string) => join(import.meta.dirname, name, file);
    const json = (file: string) => JSON.parse(readFileSync(path(file), "utf8"));
    return {
      commit: name,
      path,
      /** The HpaHealths that its operator wrote on a real control plane, under a grace period of ten minutes. */
      stored: json("stored.json"),
      /** The HPAs, Deployments and Pods of that moment. */
      cluster: json("cluster.json"),
      offered: json("offered.json"),
      /** Command lines, with the exit code and the JSON fields that each gave. */
      calls: json("calls.json"),
    };
  });

/** The path and the type of every value in a JSON document. */
export function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`));
}
