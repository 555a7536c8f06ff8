import { container, deployment, hpa, inNamespace } from "../../e2e/harness/manifests.ts";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { app, bare, checkFolder, sound, yaml } from "./objects.ts";
import { checkInput, folderWith, hpaHealth, ROOT, run } from "./program.ts";

const printed = async (format: string, files: Record<string, string>, ...args: string[]) =>
  (await hpaHealth(["check", "-f", ".", "-o", format, ...args], { cwd: folderWith(files) })).stdout;

describe.concurrent("--fail-on", () => {
  const ignoring = hpa({ metadata: { annotations: { "hpahealth.dev/ignore-reasons": "MissingRequest" } } });
  it.each([
    ["a critical finding", yaml(hpa(), sound({ name: "wbe" })), [1, 1, 1]],
    ["a warning", app("web", bare), [0, 1, 1]],
    ["information", yaml(hpa(), deployment()), [0, 0, 1]],
    ["an ignored finding", yaml(ignoring, bare()), [0, 0, 0]],
    ["an Unknown HPA", yaml(hpa()), [2, 2, 2]],
  ])("%s", async (_, text, codes) => {
    const results = ["critical", "warning", "info"].map((least) => checkFolder({ "a.yaml": text }, "--fail-on", least));
    expect((await Promise.all(results)).map(({ code }) => code)).toEqual(codes);
  });
});

it.concurrent.each(["charts", "charts/", "./charts/**", "**/templates", "hpa.yaml", "charts/*/templates/*.yaml"])(
  "--exclude %s",
  async (glob) => {
    const files = {
      "a.yaml": app("web"),
      "charts/x/templates/hpa.yaml": "{{- if .Values.on }}\nkind: HorizontalPodAutoscaler",
    };
    expect(await checkFolder(files, "--exclude", glob)).toMatchObject({ code: 0, items: [{}] });
    expect(await checkFolder(files, "--exclude", "chart")).toMatchObject({ code: 2 });
  },
);

describe.concurrent("an input with no object at all", () => {
  const check = (input: string, files: Record<string, string>, ...paths: string[]) =>
    hpaHealth(["check", "-f", ...paths], { input, cwd: folderWith(files) });

  it.each<[string, string, Record<string, string>, string[]]>([
    ["an empty stream, as from a helm that failed", "", {}, ["-"]],
    ["a stream of comments", "---\n# Source: web/templates/hpa.yaml\n", {}, ["-"]],
    ["a stream with an error's text", "Error: parse error in hpa.yaml\n", {}, ["-"]],
    ["an empty stream beside a sound file", "", { "a.yaml": app("web") }, ["-", "a.yaml"]],
    ["a folder without manifests", "", { "values.yaml": "replicas: 2" }, ["."]],
  ])("exits with 2: %s", async (_, input, files, paths) => {
    const { code, stderr } = await check(input, files, ...paths);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("no Kubernetes object") });
  });

  it.each<[string, string, Record<string, string>, string[]]>([
    ["a chart without an autoscaler", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", {}, ["-"]],
    ["kubectl's empty list", "{apiVersion: v1, kind: List, items: []}", {}, ["-"]],
    ["an empty file beside a sound one", "", { "a.yaml": app("web"), "b.yaml": "" }, ["a.yaml", "b.yaml"]],
  ])("is not %s", async (_, input, files, paths) => {
    expect(await check(input, files, ...paths)).toMatchObject({ code: 0, stderr: "" });
  });
});

describe.concurrent("--baseline", () => {
  async function withBaseline(edit: (write: (file: string, text: string) => void, folder: string) => void) {
    const cwd = folderWith({
      "dev/a.yaml": app("web", bare),
      "prod/a.yaml": app("web"),
      "lone.yaml": yaml(inNamespace("x", hpa({ name: "x", target: { name: "x" } }))),
    });
    const write = (file: string, text: string) => writeFileSync(join(cwd, file), text);
    // As PowerShell would save it.
    writeFileSync(join(cwd, "known.json"), Buffer.from(`\uFEFF${(await checkFolder(cwd)).stdout}`, "utf16le"));
    edit(write, cwd);
    return hpaHealth(["check", "-f", ".", "--baseline", "known.json"], { cwd });
  }

  it("shows what it holds and fails nothing, although lines and files have moved", async () => {
    const { code, stdout } = await withBaseline((write, folder) => {
      write("dev/a.yaml", `# a comment\n${app("web", bare)}`);
      renameSync(join(folder, "dev/a.yaml"), join(folder, "dev/b.yaml"));
    });
    expect(stdout).toMatch(/^Degraded .*dev\/b.yaml.*\(in the baseline\)$[^]*^Unknown .*\(in the baseline\)$/m);
    expect(code).toBe(0);
  });

  it.each([
    ["the same fault in another environment", "prod/a.yaml", app("web", bare), 1],
    ["another fault of the same HPA", "dev/a.yaml", yaml(bare(), { ...hpa(), apiVersion: "autoscaling/v2beta2" }), 1],
    ["a new Unknown", "new.yaml", yaml(inNamespace("y", hpa({ target: { name: "y" } }))), 2],
  ])("fails on %s", async (_, file, text, code) => {
    expect(await withBaseline((write) => write(file, text))).toMatchObject({ code });
  });

  it.each(["", "{}", '{"items": [{"kind": "Pod"}]}'])("refuses %j", async (text) => {
    expect(await withBaseline((write) => write("known.json", text))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("known.json is not a List"),
    });
  });
});

describe.concurrent("formats", () => {
  const FILES = { "my apps/a.yaml": app("web", bare), "b.yaml": yaml(hpa({ name: "Bad" })), "hpa.yaml": "{{ x }}" };
  const HOSTILE = {
    "a,b:c%.yaml": yaml(hpa(), sound({ containers: [container("x\n::error::y|<img src=z>[a](b) @all `%0A")] })),
  };

  it("SARIF is valid, has runbooks as help, and keeps its fingerprints when lines move", async () => {
    const log = JSON.parse(await printed("sarif", FILES));
    const schema = JSON.parse(
      readFileSync(join(ROOT, "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"), "utf8"),
    );
    const validate = new Ajv({ schemaId: "auto", validateSchema: false, meta: false }).compile(schema);
    expect([validate(log), validate.errors]).toEqual([true, null]);
    expect(validate({ ...log, runs: [{}] })).toBe(false);

    const [{ results, tool, invocations }] = log.runs;
    expect(results).toMatchObject([
      {
        ruleId: "MissingRequest",
        level: "warning",
        locations: [{ physicalLocation: { artifactLocation: { uri: "my%20apps/a.yaml" } } }],
      },
      { ruleId: "InvalidManifest" },
    ]);
    for (const { ruleId, ruleIndex } of results)
      expect(tool.driver.rules[ruleIndex].help.markdown).toMatch(new RegExp(`^# ${ruleId}\n[^]*## Fix`));
    expect(invocations[0].executionSuccessful).toBe(false);

    const moved = JSON.parse(await printed("sarif", { ...FILES, "my apps/a.yaml": `\n\n${app("web", bare)}` })).runs[0]
      .results;
    expect(moved[0].locations).not.toEqual(results[0].locations);
    expect(moved[0].partialFingerprints).toEqual(results[0].partialFingerprints);
  });

  it("workflow commands are one to a line, whatever the names hold", async () => {
    const [command, ...rest] = (await printed("github", HOSTILE)).split("\n");
    expect(command).toMatch(/^::warning file=a%2Cb%3Ac%25.yaml,line=\d+,title=MissingRequest::default\/web: .*%250A/);
    expect(rest).toEqual(["1 HPA: 1 Degraded", ""]);
    expect(await printed("github", FILES)).toMatch(/^::error file=hpa.yaml,line=1,.*template/m);
  });

  it("Markdown makes no markup of a name", async () => {
    const markdown = await printed("markdown", HOSTILE);
    expect(markdown).toMatch(/^## 1 HPA: 1 Degraded\n\n\| HPA \|/);
    expect(markdown).toContain(String.raw`y\|\<img src=z\>\[a\](b) @<!-- -->all \``);
    expect(markdown).not.toContain("<img src=z>");
  });

  it("SARIF has the fingerprint that GitHub reads, another for each HPA of one template", async () => {
    const input = ["web", "api"]
      .map(
        (name) =>
          `---\n# Source: shop/templates/all.yaml\n${app(name, bare).replace("---", "---\n# Source: shop/templates/all.yaml")}`,
      )
      .join("");
    const { results } = JSON.parse((await hpaHealth(["check", "-f", "-", "-o", "sarif"], { input })).stdout).runs[0];
    expect(results[0].locations[0].physicalLocation).toEqual(results[1].locations[0].physicalLocation);
    expect(new Set(results.map((result: any) => result.partialFingerprints.primaryLocationLineHash)).size).toBe(2);
  });

  it("points at no file for standard input, and says so, unless it is given one", async () => {
    const piped = (...args: string[]) => hpaHealth(["check", "-f", "-", "-o", ...args], { input: app("web", bare) });
    const placeIn = (log: string) => JSON.parse(log).runs[0].results[0].locations[0].physicalLocation;
    const without = await piped("sarif");
    expect([placeIn(without.stdout), without.stderr]).toEqual([undefined, expect.stringContaining("--attribute-to")]);
    const given = await piped("sarif", "--attribute-to", "prod/kustomization.yaml");
    expect([placeIn(given.stdout).artifactLocation.uri, given.stderr]).toEqual(["prod/kustomization.yaml", ""]);
    expect((await piped("github")).stdout).toMatch(/^::warning title=MissingRequest::/);
    expect((await piped("github", "--attribute-to", "k.yaml")).stdout).toMatch(/^::warning file=k.yaml,line=1,/);
  });
});

describe.concurrent("Helm's output", () => {
  const BETA = "apiVersion: autoscaling/v2beta2\n";
  const ifServed = (version: string) =>
    `{{- if .Capabilities.APIVersions.Has "autoscaling/${version}/HorizontalPodAutoscaler" }}\napiVersion: autoscaling/${version}\n{{- else }}\n${BETA}{{- end }}\n`;

  async function rendered(head: string) {
    const cwd = folderWith({
      "charts/shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
      "charts/shop/templates/deployment.yaml": yaml(bare()),
      "charts/shop/templates/hpa.yaml": head + yaml({ ...hpa(), apiVersion: undefined }),
    });
    const { stdout: input } = await run(join(ROOT, ".tools/test/bin/helm"), ["template", "charts/shop"], { cwd });
    return { cwd, input };
  }

  it.each([
    ["a literal", BETA, "warning"],
    ["a quoted one after a separator", `---\napiVersion: "autoscaling/v2beta2" # or autoscaling/v2\n`, "warning"],
    ["a choice of two removed versions", ifServed("v2beta1"), "warning"],
    ["a fallback", ifServed("v2"), "info"],
    ["a value", 'apiVersion: {{ .Values.version | default "autoscaling/v2beta2" }}\n', "info"],
  ])("points at the templates, and weighs a removed version that is %s", async (_, head, severity) => {
    const { stdout } = await hpaHealth(["check", "-f", "-"], await rendered(head));
    expect(stdout).toContain("charts/shop/templates/deployment.yaml:1: container");
    expect(stdout).toContain(`charts/shop/templates/hpa.yaml:1: RemovedAPIVersion (${severity})`);
  });

  it("takes a removed version for a fallback where the template is not at hand", async () => {
    const { input } = await rendered(BETA);
    expect((await hpaHealth(["check", "-f", "-"], { input })).stdout).toContain("RemovedAPIVersion (info)");
  });

  it("keeps a template's name over a doubled separator, and no further", async () => {
    const input = `---\n# Source: shop/templates/hpa.yaml\n\n---\n${yaml(hpa(), hpa({ name: "x", target: { name: "x" } }))}`;
    const { items } = await checkInput(input);
    expect(items.map(({ metadata }) => metadata.annotations["hpahealth.dev/source"])).toEqual([
      "shop/templates/hpa.yaml:1",
      expect.stringMatching(/^<stdin>/),
    ]);
  });
});

it("the pre-commit hook's command fails on a fault", async () => {
  const [{ entry, args }] = load(readFileSync(join(ROOT, ".pre-commit-hooks.yaml"), "utf8")) as any;
  const [program, ...words] = entry.split(" ");
  expect(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).bin).toHaveProperty(program);
  expect(await hpaHealth([...words, ...args], { cwd: folderWith({ "a.yaml": app("web", bare) }) })).toMatchObject({
    code: 1,
  });
});
