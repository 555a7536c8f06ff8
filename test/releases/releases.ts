// Each folder here was made by running that release, and is never edited.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Oldest first. The first stored format 1, and the others format 2. */
const COMMITS = ["840f9af", "35a223e", "e0378bc"];

const pathIn = (commit: string, file: string) => join(import.meta.dirname, commit, file);
const jsonIn = (commit: string, file: string) => JSON.parse(readFileSync(pathIn(commit, file), "utf8"));

export const RELEASES = COMMITS.map((commit) => ({
  commit,
  /** The HpaHealths that its operator wrote on a real control plane, under a grace period of ten minutes. */
  stored: jsonIn(commit, "stored.json"),
  /** The HPAs, Deployments and Pods of that moment. */
  cluster: jsonIn(commit, "cluster.json"),
}));

const latest = COMMITS.at(-1)!;

export const LATEST_RELEASE = {
  commit: latest,
  path: (file: string) => pathIn(latest, file),
  offered: jsonIn(latest, "offered.json"),
  /** Command lines, with the exit code and the JSON fields that each gave. */
  calls: jsonIn(latest, "calls.json"),
};

/** The path and the type of every value in a JSON document. */
export function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`));
}
