import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { HISTORY_LIMIT, HPA_HEALTH, HPA_REVIEW } from "../../src/api/hpa-health.ts";
import { REVIEW_STATUS } from "../../src/api/hpa-review.ts";
import { readDocuments } from "./render.ts";

const [crd] = readDocuments("crds/hpahealths.hpahealth.dev.yaml");
const [version] = crd.spec.versions;
const status = version.schema.openAPIV3Schema.properties.status;

function typeOf(schema): string {
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `readonly (${typeOf(schema.items)})[]`;
  if (schema.type !== "object") return schema.type === "integer" ? "number" : schema.type;
  const fields = Object.entries(schema.properties).map(
    ([name, field]) => `${name}${schema.required.includes(name) ? "" : "?"}: ${typeOf(field)};`,
  );
  return `{ ${fields.join(" ")} }`;
}

/** What the compiler has against treating the schema and HpaHealthStatus as one type. */
function compilerErrors(schema): string {
  const folder = mkdtempSync(join(tmpdir(), "hpa-health-crd-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(
    join(folder, "same.mts"),
    `import type { HpaHealthStatus } from ${JSON.stringify(resolve("src/api/hpa-health.ts"))};
    type Schema = ${typeOf(schema)};
    // Assignability overlooks an optional field that only one side has, so compare them as required too.
    type Filled<T> = T extends object ? { [K in keyof T]-?: Filled<T[K]> } : T;
    export const toType = (value: [Schema, Filled<Schema>]): [HpaHealthStatus, Filled<HpaHealthStatus>] => value;
    export const toSchema = (value: [HpaHealthStatus, Filled<HpaHealthStatus>]): [Schema, Filled<Schema>] => value;`,
  );
  const flags = ["--strict", "--noEmit", "--allowImportingTsExtensions", "--module", "nodenext"];
  const tsc = spawnSync(resolve("node_modules/.bin/tsc"), [...flags, "same.mts"], { cwd: folder, encoding: "utf8" });
  return tsc.status === 0 ? "" : `failed: ${tsc.stdout}${tsc.stderr}`;
}

function fieldsOf(schema, path: string): [string, any][] {
  return Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    [`${path}.${name}`, field],
    ...fieldsOf(field, `${path}.${name}`),
  ]);
}

describe("the CRD", () => {
  const fields = fieldsOf({ properties: { status } }, "");

  it("has the names and the history limit of the API types", () => {
    expect({ ...crd.spec.names, group: crd.spec.group, version: version.name }).toMatchObject({
      group: HPA_HEALTH.group,
      version: HPA_HEALTH.version,
      kind: HPA_HEALTH.kind,
      plural: HPA_HEALTH.plural,
    });
    expect(status.properties.history.maxItems).toBe(HISTORY_LIMIT);
  });

  it("has a status schema that is the type HpaHealthStatus", () => {
    expect(compilerErrors(status)).toBe("");
  });

  it.each([
    ["a lost optional field", (fields) => delete fields.history.items.properties.manager],
    ["an added optional field", (fields) => (fields.replicas.properties.spare = { type: "integer" })],
    ["a field that became required", (fields) => fields.replicas.required.push("needed")],
    ["a lost enum value", (fields) => fields.state.enum.pop()],
    ["a changed type", (fields) => (fields.overshoot.properties.peak.type = "string")],
  ])("would be caught drifting by %s", (_, change) => {
    const drifted = structuredClone(status);
    change(drifted.properties);
    expect(compilerErrors(drifted)).toMatch(/TS2322/);
  });

  it("describes every field", () => {
    expect(fields.filter(([, field]) => !field.description).map(([path]) => path)).toEqual([]);
  });

  it("points its columns and selectable fields at fields that exist", () => {
    const paths = [...version.additionalPrinterColumns, ...version.selectableFields].map(({ jsonPath }) => jsonPath);
    expect(fields.map(([path]) => path)).toEqual(expect.arrayContaining(paths));
  });
});

describe("the CRD of HpaReview", () => {
  const [{ spec }] = readDocuments("crds/hpareviews.hpahealth.dev.yaml");
  const [{ name, schema, additionalPrinterColumns }] = spec.versions;
  const { status: ofReview } = schema.openAPIV3Schema.properties;
  const fields = fieldsOf({ properties: { status: ofReview } }, "");

  it("has the names of the API types, and only fields that are written", () => {
    const { group, version, kind, plural } = HPA_REVIEW;
    expect({ ...spec.names, group: spec.group, version: name }).toMatchObject({ group, version, kind, plural });
    expect(Object.keys(REVIEW_STATUS.entries)).toEqual(expect.arrayContaining(Object.keys(ofReview.properties)));
  });

  it("describes every field that it lists, and has one for each column", () => {
    expect(fields.filter(([, field]) => !field.description)).toEqual([]);
    const columns = additionalPrinterColumns.map(({ jsonPath }) => jsonPath);
    expect(fields.map(([path]) => path)).toEqual(expect.arrayContaining(columns));
  });
});
