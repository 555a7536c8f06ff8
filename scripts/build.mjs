// Bundles the program and all its libraries into one file, which is what the image and the npm package ship.
import { chmod, mkdir, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { build } from "esbuild";
import { billOfMaterials, bundledLibraries, noticesFor } from "./libraries.mjs";

const outfile = "dist/hpa-health.mjs";

/** SARIF carries them as help, without their links, which lead nowhere outside the repository. */
const runbooks = {};
for (const name of (await readdir("docs/reasons")).sort()) {
  const text = await readFile(`docs/reasons/${name}`, "utf8");
  if (text.includes("\n## Fix\n"))
    runbooks[name.replace(".md", "")] = text.replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, "$1");
}

const page = await build({
  entryPoints: ["src/report/blocks/browser/page.ts", "src/report/blocks/browser/page.css"],
  outdir: "dist",
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  target: "es2022",
});
const [script, style] = [".js", ".css"].map(
  (ending) => page.outputFiles.find(({ path }) => path.endsWith(ending)).text,
);

/** An `import` of one of Node's modules loads all that it offers: for node:http, a whole second HTTP client. */
const requireBuiltIns = {
  name: "require-built-ins",
  setup(bundler) {
    bundler.onResolve({ filter: /^\w/ }, ({ path, kind }) =>
      kind === "import-statement" && isBuiltin(path) ? { path, namespace: "built-in" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "built-in" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/**
 * What the client library's KubeConfig imports for the parts of it that src/kube never calls: the generated clients,
 * its YAML parser, and its own HTTP client, proxies and auth providers. They would double the bundle, and be loaded at
 * each start.
 */
const UNUSED_BY_KUBECONFIG =
  /^(\.\/gen\/index\.js|js-yaml|undici|hpagent|socks|socks-proxy-agent|openid-client|jsonpath-plus)$/;
const slimKubeConfig = {
  name: "slim-kube-config",
  setup(bundler) {
    bundler.onResolve({ filter: UNUSED_BY_KUBECONFIG }, ({ path, importer }) =>
      /@kubernetes[\\/]client-node/.test(importer) ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};

const { outputFiles, metafile } = await build({
  entryPoints: ["src/cli/main.ts"],
  outfile,
  write: false,
  metafile: true,
  define: { RUNBOOKS: JSON.stringify(runbooks), REPORT_PAGE: JSON.stringify({ script, style }) },
  // The debug package uses it if it is there, and only development tools bring it.
  external: ["supports-color"],
  plugins: [requireBuiltIns, slimKubeConfig],
  bundle: true,
  minify: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  banner: {
    js: [
      "#!/usr/bin/env node",
      // The bundled CommonJS libraries call require() for Node's own modules.
      'import{createRequire as makeRequire}from"node:module";const require=makeRequire(import.meta.url);',
      // Node keeps quiet about what libraries in node_modules use, such as punycode, but not once they are bundled.
      "process.noDeprecation=true;",
    ].join("\n"),
  },
});

// One character beyond Latin-1, which esbuild leaves in a regular expression, doubles the source in Node's memory.
const source = outputFiles[0].text.replace(
  /[\u0100-\uffff]/g,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
);

// Renamed into place, so that a program started meanwhile never reads half a file.
const draft = `${outfile}.${process.pid}`;
await mkdir("dist", { recursive: true });
await writeFile(draft, source);
await chmod(draft, 0o755);
await rename(draft, outfile);

const libraries = await bundledLibraries(metafile, page.metafile);
const program = JSON.parse(await readFile("package.json", "utf8"));
await writeFile("dist/THIRD-PARTY-NOTICES.txt", noticesFor(libraries));
await writeFile("dist/hpa-health.cdx.json", billOfMaterials(program, libraries));
