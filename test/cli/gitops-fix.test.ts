// Where `fix -f .` writes in Flux and Argo CD repositories.
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { capped, DEPLOYMENT, fix, HPA, ofMax, ofMin, tuneReport } from "./fixing.ts";
import {
  application,
  ARGO,
  CHART,
  chartSource,
  configMap,
  documents,
  type Files,
  FLUX,
  fluxKustomization,
  helmRelease,
  REPO_URL,
} from "./gitops.ts";
import { checkFolder } from "./objects.ts";
import { folderWith, TOOLS } from "./program.ts";

const WRITE = ["--write", "-f", "."];
const MAX_5 = { hpa: { max: 5 } };

async function maximaIn(cwd: string) {
  return (await checkFolder(cwd)).items.map(({ metadata, status }) => `${metadata.namespace} ${status.replicas.max}`);
}

describe.concurrent.each([
  ["Flux", FLUX, "apps/prod/values.yaml", "    "],
  ["Argo CD", ARGO, "envs/prod.yaml", ""],
])("fix in a %s repository", (_, files, own, margin) => {
  const wanted = `${files[own]!.replace("max: 5", "max: 12")}${margin}  min: 2\n`;
  const report = tuneReport(ofMax(5, 12), ofMin(3, 2));

  it("edits the environment's own value, and adds one that a shared file sets", async () => {
    const { code, changed, cwd } = await fix(files, report, WRITE);
    expect({ code, changed }).toEqual({ code: 0, changed: { [own]: wanted } });
    expect(await fix(cwd, report, WRITE)).toMatchObject({
      code: 0,
      changed: {},
      stderr: expect.stringContaining("already"),
    });
  });

  it("keeps a file as Windows saves it", async () => {
    const saved = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    const all = Object.entries(files).map(([name, text]) => [name, name.startsWith("charts/") ? text : saved(text)]);
    expect((await fix(Object.fromEntries(all), report, WRITE)).changed).toEqual({ [own]: saved(wanted) });
  });

  it("places only what has the labels of -l", async () => {
    expect(await fix(files, report, ["-l", "team=mail", ...WRITE])).toMatchObject({ code: 0, changed: {} });
    expect(Object.keys((await fix(files, report, ["-l", "team=shop", ...WRITE])).changed)).toEqual([own]);
  });
});

describe.concurrent("fix replaces the value", () => {
  const values = "# Sizes\nhpa:\n  max: 5 # agreed\n\n  target: 70\n";
  const fromMap = helmRelease({ valuesFrom: [{ kind: "ConfigMap", name: "values" }] });
  const patch = "- op: replace\n  path: /spec/values/hpa/max\n  value: 5\n";
  const inApplication = (helm: object) => ({ "a.yaml": documents(application(chartSource(helm))) });

  it.each<[string, Files, string]>([
    ["in a HelmRelease", { "r.yaml": documents(helmRelease({ values: MAX_5 })) }, "r.yaml"],
    [
      "in a ConfigMap",
      { "r.yaml": documents(fromMap), "c.yaml": documents(configMap("values", { "values.yaml": values })) },
      "c.yaml",
    ],
    [
      "in the file of a generated ConfigMap",
      {
        "k/kustomization.yaml": documents({
          namespace: "shop",
          resources: ["r.yaml"],
          configMapGenerator: [{ name: "values", files: ["values.yaml=prod.yaml"] }],
          configurations: ["names.yaml"],
        }),
        "k/names.yaml": documents({
          nameReference: [{ kind: "ConfigMap", fieldSpecs: [{ kind: "HelmRelease", path: "spec/valuesFrom/name" }] }],
        }),
        "k/r.yaml": documents(fromMap),
        "k/prod.yaml": values,
      },
      "k/prod.yaml",
    ],
    [
      "in a patch of a Flux Kustomization",
      {
        "app/r.yaml": documents(helmRelease({ values: { hpa: { max: 4 } } })),
        "f.yaml": documents(fluxKustomization("app", "app", { patches: [{ target: { kind: "HelmRelease" }, patch }] })),
      },
      "f.yaml",
    ],
    ["in the text of helm.values", inApplication({ values }), "a.yaml"],
    ["in valuesObject", inApplication({ valuesObject: MAX_5 }), "a.yaml"],
    [
      "in a parameter",
      inApplication({ valuesObject: { hpa: { max: 4 } }, parameters: [{ name: "hpa.max", value: "5" }] }),
      "a.yaml",
    ],
  ])("%s", async (_, files, file) => {
    for (const newline of ["\n", "\r\n"]) {
      const text = files[file]!.replaceAll("\n", newline);
      const { code, stderr, changed } = await fix({ ...CHART, ...files, [file]: text }, capped(), WRITE);
      expect({ code, changed }, stderr).toEqual({ code: 0, changed: { [file]: text.replace("5", "12") } });
    }
  });
});

describe.concurrent("where all that sets the value is shared, fix adds it", () => {
  const inBoth = (make: (namespace: string) => object) => ({
    "prod.yaml": documents(make("shop")),
    "staging.yaml": documents(make("staging")),
  });
  const BASE = { "app/kustomization.yaml": "resources: [web.yaml]\n", "app/web.yaml": `${DEPLOYMENT}---\n${HPA}` };
  const fromMap = (targetNamespace: string) =>
    helmRelease(
      { targetNamespace, releaseName: "web", valuesFrom: [{ kind: "ConfigMap", name: "values" }] },
      { name: targetNamespace, namespace: "shop" },
    );

  it.each<[string, Files, string[]]>([
    [
      "to a new patch of the overlay",
      {
        ...FLUX,
        "apps/base/release.yaml": documents(helmRelease({ values: MAX_5 })),
        "apps/prod/kustomization.yaml": "namespace: shop\nresources: [../base]\n",
      },
      ["apps/prod/kustomization.yaml", "apps/prod/web-helmrelease-patch.yaml"],
    ],
    [
      "to the Flux Kustomization",
      { ...BASE, ...inBoth((targetNamespace) => fluxKustomization(targetNamespace, "app", { targetNamespace })) },
      ["prod.yaml"],
    ],
    [
      "to the Application's patches",
      { ...BASE, ...inBoth((namespace) => application({ source: { repoURL: REPO_URL, path: "app" } }, namespace)) },
      ["prod.yaml"],
    ],
    [
      "to the Application's values",
      {
        ...CHART,
        "common.yaml": documents(MAX_5),
        ...inBoth((namespace) => application(chartSource({ valueFiles: ["/common.yaml"] }), namespace)),
      },
      ["prod.yaml"],
    ],
    [
      "to the HelmRelease",
      { ...CHART, "c.yaml": documents(configMap("values", { "values.yaml": documents(MAX_5) })), ...inBoth(fromMap) },
      ["prod.yaml"],
    ],
  ])("%s", async (_, files, edited) => {
    const { code, stderr, changed, cwd } = await fix(files, capped(), WRITE);
    expect([code, Object.keys(changed).sort()], stderr).toEqual([0, edited]);
    expect(await maximaIn(cwd)).toEqual(["shop 12", "staging 5"]);

    // The next change goes where this one went.
    const again = await fix(cwd, tuneReport(ofMax(12, 9)), WRITE);
    expect(again.changed).toEqual({ [edited.at(-1)!]: changed[edited.at(-1)!]!.replace("12", "9") });
  });

  it("but refuses plain files that two Applications deploy, and gives the value", async () => {
    const files = {
      "app/web.yaml": BASE["app/web.yaml"],
      ...inBoth((namespace) => application({ source: { repoURL: REPO_URL, path: "app" } }, namespace)),
    };
    const { code, stderr, changed } = await fix(files, capped(), WRITE);
    expect({ code, changed }).toEqual({ code: 1, changed: {} });
    expect(stderr).toMatch(/deployed more than once.* set spec.maxReplicas to 12/);
  });
});

it.concurrent("leaves a variable that Flux fills in", async () => {
  const files = {
    "app/web.yaml": HPA.replace("maxReplicas: 5", "maxReplicas: ${MAX}"),
    "f.yaml": documents(
      fluxKustomization("app", "app", { targetNamespace: "shop", postBuild: { substitute: { MAX: "5" } } }),
    ),
  };
  expect(await fix(files, capped(), WRITE)).toMatchObject({
    code: 1,
    changed: {},
    stderr: expect.stringContaining("${MAX}"),
  });
});

describe.concurrent("of two clusters that use the same namespace", () => {
  const files = {
    ...FLUX,
    "apps/staging/kustomization.yaml": FLUX["apps/prod/kustomization.yaml"]!,
    "apps/staging/values.yaml": FLUX["apps/prod/values.yaml"]!,
  };

  it.each([
    ["arn:aws:eks:eu-west-1:1:cluster/prod", 0, ["apps/prod/values.yaml"]],
    ["preprod", 1, []],
  ])("fix takes the one that the context %s names", async (context, status, edited) => {
    const { code, changed } = await fix(files, { ...capped(), context }, WRITE);
    expect([code, Object.keys(changed)]).toEqual([status, edited]);
  });
});

describe.concurrent("many patches in one overlay", () => {
  const NAMES = Array.from({ length: 30 }, (_, index) => `app-${index}`);
  const files = {
    "base/kustomization.yaml": "resources: [all.yaml]\n",
    "base/all.yaml": NAMES.map((name) => HPA.replaceAll("web", name)).join("---\n"),
    "prod/kustomization.yaml": "namespace: shop\nresources: [../base]\n",
  };
  const reportOf = (from: number, to: number) => ({
    kind: "TuneReport",
    items: NAMES.map((name) => ({ ...tuneReport(ofMax(from, to, name)).items[0], name })),
  });

  /** A kustomize that counts its runs, and runs this shell line before each build. */
  function countingKustomize(before = "") {
    const bin = folderWith({ kustomize: `#!/bin/sh\necho >> "$0.runs"\n${before}\nexec ${TOOLS}/kustomize "$@"\n` });
    chmodSync(join(bin, "kustomize"), 0o755);
    return { PATH: bin + delimiter + process.env.PATH, runs: () => readFileSync(join(bin, "kustomize.runs"), "utf8") };
  }

  it("cost two builds, both when they are new and when they are edited", async () => {
    const { PATH, runs } = countingKustomize();
    const added = await fix(files, reportOf(5, 12), WRITE, PATH);
    expect([added.code, Object.keys(added.changed).length]).toEqual([0, 31]);
    const edited = await fix(added.cwd, reportOf(12, 9), WRITE, PATH);
    expect(Object.values(edited.changed).map((text) => parse(text).spec.maxReplicas)).toEqual(NAMES.map(() => 9));
    expect(runs()).toHaveLength(4);
  });

  it("are all refused with the real cause when the build that tests them is killed", async () => {
    const { PATH, runs } = countingKustomize('[ -e "$2/app-0-hpa-patch.yaml" ] && kill -KILL $$');
    const { code, stderr, changed } = await fix(files, reportOf(5, 12), WRITE, PATH);
    expect([code, changed]).toEqual([1, {}]);
    expect(stderr).toContain("kustomize was killed by SIGKILL");
    expect(stderr).not.toContain("replacements");
    expect(runs()).toHaveLength(2);
  });

  it("are placed although one of them cannot be", async () => {
    const source = { name: "app-0", fieldPath: "spec.minReplicas" };
    const replacements = [{ source, targets: [{ select: { name: "app-7" }, fieldPaths: ["spec.maxReplicas"] }] }];
    const report = reportOf(5, 12);
    report.items[7] = { ...tuneReport(ofMax(2, 12, "app-7")).items[0]!, name: "app-7" };
    const overlay = files["prod/kustomization.yaml"] + documents({ replacements });
    const { code, stderr, changed } = await fix({ ...files, "prod/kustomization.yaml": overlay }, report, WRITE);
    expect([code, Object.keys(changed).length, stderr.match(/Not placed \S+/g)]).toEqual([
      1,
      30,
      ["Not placed shop/app-7:"],
    ]);
  });
});
