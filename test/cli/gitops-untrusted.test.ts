// A repository may come from a stranger's pull request. The one server here is our own, on loopback.
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { hpa } from "../../e2e/harness/manifests.ts";
import { capped, fix } from "./fixing.ts";
import { application, CHART, chartSource, documents, type Files, fluxKustomization, helmRelease } from "./gitops.ts";
import { checkFolder, sound, yaml } from "./objects.ts";
import { folderWith, run, TOOLS } from "./program.ts";

const APP = yaml(sound(), hpa());

/** Serves a folder, and records what is asked for. */
async function serve(folder: string, { onTestFinished }: TestContext) {
  const asked: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    asked.push(url);
    if (existsSync(join(folder, url))) response.end(readFileSync(join(folder, url)));
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function chartRepository(context: TestContext) {
  const cwd = folderWith({ ...CHART, "app.yaml": APP });
  const served = await serve(cwd, context);
  await run(join(TOOLS, "helm"), ["package", "charts/web"], { cwd });
  await run(join(TOOLS, "helm"), ["repo", "index", ".", "--url", served.url], { cwd });
  return served;
}

describe.concurrent("what the files name is fetched only with --pull", () => {
  const release = (url: string) =>
    documents(
      {
        apiVersion: "source.toolkit.fluxcd.io/v1",
        kind: "HelmRepository",
        metadata: { name: "r", namespace: "shop" },
        spec: { url },
      },
      helmRelease({
        chart: { spec: { chart: "web", version: "1.x", sourceRef: { kind: "HelmRepository", name: "r" } } },
        values: { hpa: { max: 5 } },
      }),
    );

  it.for<[string, (url: string) => Files]>([
    ["a HelmRelease's chart", (url) => ({ "r.yaml": release(url) })],
    [
      "an Application's chart",
      (url) => ({
        "a.yaml": documents(application({ source: { repoURL: url, chart: "web", targetRevision: "1.0.0" } })),
      }),
    ],
    [
      "a dependency",
      (url) => ({
        "charts/web/Chart.yaml": `{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: web, version: 1.0.0, repository: "${url}"}]}`,
        "r.yaml": documents(helmRelease()),
      }),
    ],
    ["a base", (url) => ({ "kustomization.yaml": `resources: ["${url}/app.yaml"]` })],
  ])("%s", async ([, filesFor], context) => {
    const { asked, url } = await chartRepository(context);
    const cwd = folderWith(filesFor(url));
    expect(await checkFolder(cwd)).toMatchObject({ code: 2, stderr: expect.stringContaining("--pull") });
    expect(asked).toEqual([]);
    expect(await checkFolder(cwd, "--pull")).toMatchObject({ code: 0, verdicts: ["web Healthy NoFaultInManifest"] });
  });

  it("and fix then pulls the chart once", async (context) => {
    const { asked, url } = await chartRepository(context);
    const cwd = folderWith({ "r.yaml": release(url) });
    expect(await fix(cwd, capped(), ["--write", "-f", "."])).toMatchObject({ code: 2, changed: {} });
    const { code, changed } = await fix(cwd, capped(), ["--write", "--pull", "-f", "."]);
    expect({ code, changed }).toEqual({ code: 0, changed: { "r.yaml": release(url).replace("max: 5", "max: 12") } });
    expect(asked).toEqual(["/index.yaml", "/web-1.0.0.tgz"]);
  });
});

const transformer = (path: string) => ({
  apiVersion: "builtin",
  kind: "PatchTransformer",
  metadata: { name: "t" },
  path,
});
const kustomized = (fields: object, others: Files = {}): Files => ({
  "k/kustomization.yaml": documents({ resources: ["app.yaml"], ...fields }),
  "k/app.yaml": APP,
  ...others,
});

/** The ways in which a kustomization can name a file. */
const REFERENCES: [string, (target: string) => Files][] = [
  ["a patch", (path) => kustomized({ patches: [{ path }] })],
  ["a field in other letters", (path) => kustomized({ Patches: [{ PATH: path }] })],
  ["a generator's file", (path) => kustomized({ configMapGenerator: [{ name: "c", files: [`key=${path}`] }] })],
  [
    "a transformer's patch",
    (path) => kustomized({ transformers: ["t.yaml"] }, { "k/t.yaml": documents(transformer(path)) }),
  ],
  ["an inline transformer's patch", (path) => kustomized({ transformers: [documents(transformer(path))] })],
  [
    "the patch of a transformer in a folder",
    (path) =>
      kustomized(
        { transformers: ["t"] },
        { "k/t/kustomization.yaml": "resources: [t.yaml]", "k/t/t.yaml": documents(transformer(path)) },
      ),
  ],
  [
    "a component of Flux's",
    (path) => kustomized({}, { "f.yaml": documents(fluxKustomization("k", "k", { components: [path] })) }),
  ],
];

describe.concurrent("nothing is fetched for", () => {
  it.for(REFERENCES)("%s", async ([, filesFor], context) => {
    const { asked, url } = await serve(folderWith({ "p.yaml": yaml(hpa()) }), context);
    expect(await checkFolder(filesFor(`${url}/p.yaml`))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--pull"),
    });
    expect(asked).toEqual([]);
  });

  it("a reference in a values schema, while a schema without one still counts", async (context) => {
    const { asked, url } = await serve(folderWith({ "schema.json": "{}" }), context);
    const withSchema = (schema: object) => ({
      ...CHART,
      "charts/web/values.schema.json": JSON.stringify(schema),
      "r.yaml": documents(helmRelease()),
    });
    expect(await checkFolder(withSchema({ $ref: `${url}/schema.json` }))).toMatchObject({ code: 0 });
    expect(asked).toEqual([]);
    expect(await checkFolder(withSchema({ required: ["owner"] }))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("owner"),
    });
  });
});

describe.concurrent("nothing outside the Git root is read for", () => {
  const OUTSIDE = {
    "outside/p.yaml": yaml(hpa({ name: "private" })),
    "outside/kustomization.yaml": "resources: [p.yaml]",
  };
  async function check(files: Files, links: Files = {}) {
    const inRepository = Object.entries({ ...files, ".git/HEAD": "" }).map(([name, text]) => [`repo/${name}`, text]);
    const cwd = join(folderWith({ ...OUTSIDE, ...Object.fromEntries(inRepository) }), "repo");
    for (const [link, target] of Object.entries(links)) symlinkSync(target, join(cwd, link));
    const { code, stdout, stderr } = await checkFolder(cwd);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("out of the Git repository") });
    expect(stdout + stderr).not.toContain("private");
  }

  it.each(REFERENCES)("%s", (_, filesFor) => check(filesFor("../../outside/p.yaml")));
  it("a base", () => check(kustomized({ resources: ["../../outside"] })));
  it("a link", () => check({ "a.yaml": APP }, { "b.yaml": "../outside/p.yaml" }));
  it("a link in a chart", () =>
    check(
      { ...CHART, "r.yaml": documents(helmRelease()) },
      { "charts/web/templates/p.txt": "../../../../outside/p.yaml" },
    ));
  it("a path of Flux's", () => check({ "f.yaml": documents(fluxKustomization("k", "../outside")) }));
  it("a values file", () =>
    check({ ...CHART, "a.yaml": documents(application(chartSource({ valueFiles: ["../../../outside/p.yaml"] }))) }));
});

it.concurrent("runs no plugin of kustomize's", async () => {
  const annotations = { "config.kubernetes.io/function": "exec:\n  path: ./plugin.sh\n" };
  const generator = documents({
    apiVersion: "example.com/v1",
    kind: "Generator",
    metadata: { name: "g", annotations },
  });
  const cwd = folderWith(kustomized({ generators: ["g.yaml"] }, { "k/g.yaml": generator }));
  writeFileSync(join(cwd, "k/plugin.sh"), `#!/bin/sh\n: > ${cwd}/ran\n`, { mode: 0o755 });
  expect(await checkFolder(cwd, "--pull")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("plugins disabled"),
  });
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});
