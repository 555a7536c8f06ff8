// What the bundle holds of other projects. Scanners cannot see that in one minified file, and the licences ask that
// their texts travel with every copy.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** Every package that esbuild's metafiles list as part of an output, sorted by name and version. */
export async function bundledLibraries(...metafiles) {
  const files = metafiles.flatMap(({ outputs }) => Object.values(outputs)).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const libraries = await Promise.all([...folders].map(libraryIn));
  const byId = new Map(libraries.map((library) => [purlOf(library), library]));
  return [...byId.keys()].sort().map((id) => byId.get(id));
}

export function noticesFor(libraries) {
  const notices = libraries.map(({ name, version, license, texts }) =>
    [`${name} ${version} (${license})`, ...texts].join("\n\n"),
  );
  return ["hpa-health.mjs contains these libraries.", ...notices].join(`\n\n${"=".repeat(80)}\n`) + "\n";
}

/** In CycloneDX. It has no time and no serial number, so that every build gives the same bytes. */
export function billOfMaterials(program, libraries) {
  const component = (type, { name, version, license }) => {
    const purl = purlOf({ name, version });
    return { type, "bom-ref": purl, name, version, purl, licenses: [{ expression: license }] };
  };
  const bill = {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: component("application", program) },
    components: libraries.map((library) => component("library", library)),
    dependencies: [{ ref: purlOf(program), dependsOn: libraries.map(purlOf) }],
  };
  return `${JSON.stringify(bill, null, 2)}\n`;
}

async function libraryIn(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const names = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).sort();
  const texts = await Promise.all(names.map((file) => readFile(join(folder, file), "utf8")));
  return { name, version, license, texts: texts.map((text) => text.trim()) };
}

function purlOf({ name, version }) {
  return `pkg:npm/${name.replace("@", "%40")}@${version}`;
}
