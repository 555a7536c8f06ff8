// Bundles the program and all its libraries into one file, which is what the image and the npm package ship.
import { chmod, mkdir, rename, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { noticesFor } from "./notices.mjs";

const outfile = "dist/hpa-health.mjs";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/cli/main.ts"],
  outfile,
  write: false,
  metafile: true,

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

// Renamed into place, so that a program started meanwhile never reads half a file.
const draft = `${outfile}.${process.pid}`;
await mkdir("dist", { recursive: true });
await writeFile(draft, outputFiles[0].contents);
await chmod(draft, 0o755);
await rename(draft, outfile);

await writeFile("dist/THIRD-PARTY-NOTICES.txt", await noticesFor(metafile));
