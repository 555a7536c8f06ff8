// What `check -f` makes of Flux and Argo CD repositories.
import { describe, expect, it } from "vitest";
import { hpa } from "../../e2e/harness/manifests.ts";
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
import { checkFolder, sound, withSpec, yaml } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

/** Each HPA as "namespace/name min-max". */
async function boundsIn(files: Files | string, ...args: string[]) {
  const { items, code, stderr } = await checkFolder(files, ...args);
  expect(code, stderr).toBe(0);
  return items.map(
    ({ metadata: m, status: { replicas } }) => `${m.namespace}/${m.name} ${replicas.min}-${replicas.max}`,
  );
}

describe.concurrent.each([
  ["Flux", FLUX, "apps/prod/values.yaml", "    "],
  ["Argo CD", ARGO, "envs/prod.yaml", ""],
])("a %s repository", (_, files, own, margin) => {
  it("has each environment once", async () => {
    expect(await boundsIn(files)).toEqual(["shop/web 3-5", "staging/web 3-4"]);
  });

  it("has a fault that a value brings in, at the line of that value", async () => {
    const text = `${files[own]}${margin}resources:\n${margin}  requests:\n${margin}    cpu: 0\n`;
    const { verdicts, items, code } = await checkFolder({ ...files, [own]: text });
    expect([code, verdicts]).toEqual([1, ["web Failing ZeroRequest", "web Healthy NoFaultInManifest"]]);
    const line = text.trimEnd().split("\n").length;
    expect(items[0].metadata.annotations["hpahealth.dev/source.ZeroRequest"]).toBe(`${own}:${line}`);
  });

  it("is the same as Windows saves it", async () => {
    const saved = (encoding: BufferEncoding) =>
      Object.entries(files).map(([name, text]) => [
        name,
        name.startsWith("charts/") ? text : Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, encoding),
      ]);
    const clean = await checkFolder(files);
    const summary = ({ items }: typeof clean) => items.map(({ metadata, status }) => [metadata, status.replicas]);
    for (const encoding of ["utf8", "utf16le"] as const)
      expect(summary(await checkFolder(Object.fromEntries(saved(encoding))))).toEqual(summary(clean));
  });

  it("takes a path from the Git root where the given folder lacks it", async () => {
    const cwd = folderWith({ ...files, ".git/HEAD": "" });
    const path = files === FLUX ? "prod" : "prod.yaml";
    const { stdout } = await hpaHealth(["check", "-f", path], {
      cwd: `${cwd}/${files === FLUX ? "clusters" : "apps"}`,
    });
    expect(stdout).toContain("1 HPA: 1 Healthy");
  });
});

describe.concurrent("an ExternalArtifact", () => {
  const deploying = (path: string, ...copy: object[]): Files => ({
    "apps/base/kustomization.yaml": "resources: [app.yaml]",
    "apps/base/app.yaml": yaml(sound(), hpa({ min: 2, max: 4 })),
    "apps/prod/kustomization.yaml": "resources: [../base]",
    "flux.yaml": documents(
      {
        apiVersion: "source.extensions.fluxcd.io/v1beta1",
        kind: "ArtifactGenerator",
        metadata: { name: "all", namespace: "flux-system" },
        spec: { artifacts: [{ name: "apps", copy }] },
      },
      fluxKustomization("apps", path, {
        targetNamespace: "shop",
        sourceRef: { kind: "ExternalArtifact", name: "apps" },
      }),
    ),
  });
  const base = { from: "@repo/apps/base/**", to: "@artifact/base/" };

  it.each([
    ["./prod", [base, { from: "@repo/apps/prod/**", to: "@artifact/prod/" }]],
    ["./", [{ from: "@repo/apps/prod/**", to: "@artifact/" }]],
    ["./apps/prod", [{ from: "@repo/**", to: "@artifact/" }]],
  ])("is followed to the folder that %s is copied from", async (path, copy) => {
    expect(await boundsIn(deploying(path, ...copy))).toEqual(["shop/web 2-4"]);
  });

  it.each([
    ["moves folders", { from: "@repo/apps/prod/**", to: "@artifact/" }],
    ["joins two sources", { from: "@other/apps/prod/**", to: "@artifact/prod/" }],
    ["merges files", { from: "@repo/apps/prod/**", to: "@artifact/prod/", strategy: "Merge" }],
  ])("is named as not rendered where it %s", async (_, copy) => {
    expect(await checkFolder(deploying("./", base, copy))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("flux build"),
    });
  });
});

describe.concurrent("the precedence of values", () => {
  const max = (value: number) => ({ hpa: { max: value } });
  const from = (name: string, fields = {}) => ({ kind: "ConfigMap", name, ...fields });
  const MAPS = [
    configMap("six", { "values.yaml": "hpa: {min: 1, max: 6}" }),
    configMap("seven", { other: "hpa: {max: 7}", number: "9" }),
    { ...configMap("secret", { "values.yaml": btoa("hpa: {max: 11}") }), kind: "Secret" },
  ];
  const postRenderers = [
    {
      kustomize: {
        patches: [
          { target: { kind: "HorizontalPodAutoscaler" }, patch: "- {op: replace, path: /spec/maxReplicas, value: 13}" },
        ],
      },
    },
  ];
  const valuesFiles = ["charts/web/values.yaml", "six.yaml"];

  it.each<[string, object, string]>([
    ["a later ConfigMap", { valuesFrom: [from("six"), from("seven", { valuesKey: "other" })] }, "1-7"],
    ["inline values", { valuesFrom: [from("six")], values: max(8) }, "1-8"],
    [
      "a targetPath",
      { valuesFrom: [from("seven", { valuesKey: "number", targetPath: "hpa.max" })], values: max(8) },
      "2-9",
    ],
    ["a Secret", { valuesFrom: [from("secret", { kind: "Secret" })] }, "2-11"],
    ["no optional ConfigMap", { valuesFrom: [from("gone", { optional: true })] }, "2-3"],
    ["no password", { valuesFrom: [from("gone", { kind: "Secret", targetPath: "db.password" })] }, "2-3"],
    ["valuesFiles", { chart: { spec: { ...helmRelease().spec.chart.spec, valuesFiles } } }, "1-6"],
    ["a post-renderer", { values: max(8), postRenderers }, "2-13"],
  ])("in a HelmRelease: %s", async (_, spec, bounds) => {
    const files = {
      ...CHART,
      "r.yaml": documents(helmRelease(spec)),
      "maps.yaml": documents(...MAPS),
      "six.yaml": "hpa: {min: 1, max: 6}",
    };
    expect(await boundsIn(files)).toEqual([`shop/web ${bounds}`]);
  });

  const valueFiles = ["six.yaml", "/seven.yaml"];
  it.each<[string, object, string]>([
    ["a later file", { valueFiles }, "1-7"],
    ["values", { valueFiles, values: "hpa: {max: 8}" }, "1-8"],
    ["valuesObject, in the place of values", { values: "hpa: {min: 1, max: 8}", valuesObject: max(9) }, "2-9"],
    ["parameters", { valuesObject: max(9), parameters: [{ name: "hpa.max", value: "10" }] }, "2-10"],
    ["no file that may be missing", { valueFiles: ["gone.yaml"], ignoreMissingValueFiles: true }, "2-3"],
  ])("in an Application: %s", async (_, helm, bounds) => {
    const files = {
      ...CHART,
      "a.yaml": documents(application(chartSource(helm))),
      "charts/web/six.yaml": "hpa: {min: 1, max: 6}",
      "seven.yaml": "hpa: {max: 7}",
    };
    expect(await boundsIn(files)).toEqual([`shop/web ${bounds}`]);
  });
});

describe.concurrent("a folder that is deployed", () => {
  const app = (spec = {}) => yaml(sound(), withSpec(hpa(), { minReplicas: 1, maxReplicas: 4, ...spec }));
  const patches = [
    { target: { kind: "HorizontalPodAutoscaler" }, patch: "- {op: replace, path: /spec/maxReplicas, value: 9}" },
  ];
  const KUSTOMIZED = { "app/a.yaml": app(), "app/kustomization.yaml": "resources: [a.yaml]\nnamePrefix: old-\n" };
  const flux = (spec: object) => ({
    "flux.yaml": documents(fluxKustomization("app", "./app", { targetNamespace: "shop", ...spec })),
  });
  const argo = (source: object) => ({
    "argo.yaml": documents(application({ source: { repoURL: REPO_URL, path: "app", ...source } })),
  });

  it.each<[string, Files, string]>([
    [
      "by Flux, with its patches and its prefix",
      { ...KUSTOMIZED, ...flux({ patches, namePrefix: "eu-" }) },
      "eu-web 1-9",
    ],
    ["by Flux, without a kustomization", { "app/deep/a.yaml": app(), ...flux({ patches }) }, "web 1-9"],
    [
      "by Flux, with variables",
      {
        "app/a.yaml": app({ minReplicas: "${MIN:=2}", maxReplicas: "${MAX}" }),
        "vars.yaml": documents(configMap("vars", { MAX: "7" }, "flux-system")),
        ...flux({ postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "vars" }] } }),
      },
      "web 2-7",
    ],
    ["by Argo CD, with its patches", { ...KUSTOMIZED, ...argo({ kustomize: { patches } }) }, "old-web 1-9"],
    [
      "by Argo CD, as plain files",
      { "app/deep/a.yaml": app(), ...argo({ directory: { recurse: true, include: "*.yaml" } }) },
      "web 1-4",
    ],
  ])("%s", async (_, files, expected) => {
    expect(await boundsIn(files)).toEqual([`shop/${expected}`]);
  });

  it("has no default of a variable that a Secret may set", async () => {
    const files = {
      "app/a.yaml": app({ maxReplicas: "${MAX:=4}" }),
      ...flux({ postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } }),
    };
    expect((await checkFolder(files)).verdicts).toEqual(["web Unknown InputUnreadable"]);
  });
});

it.concurrent("finds an overlay's HPA its target in the chart of the same overlay", async () => {
  const files = {
    ...CHART,
    "charts/web/templates/hpa.yaml": "",
    "prod/kustomization.yaml": "namespace: shop\nresources: [all.yaml]\n",
    "prod/all.yaml": documents(helmRelease(), hpa()),
  };
  expect((await checkFolder(files)).verdicts).toEqual(["web Healthy NoFaultInManifest"]);
});

it.concurrent("renders a chart with a library chart beside it", async () => {
  const files = {
    ...CHART,
    "charts/web/Chart.yaml":
      "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0, repository: 'file://../lib'}]}",
    "charts/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
    "r.yaml": documents(helmRelease({ targetNamespace: "eu" })),
  };
  expect(await boundsIn(files)).toEqual(["eu/eu-web 2-3"]);
});

describe.concurrent("what cannot be rendered", () => {
  const source = {
    apiVersion: "source.toolkit.fluxcd.io/v1",
    kind: "HelmRepository",
    metadata: { name: "r" },
    spec: { url: "https://charts.example" },
  };
  const remote = (values?: object) =>
    documents(
      source,
      helmRelease({ chart: { spec: { chart: "web", sourceRef: { kind: "HelmRepository", name: "r" } } }, values }),
    );
  const applicationSet = documents({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "ApplicationSet",
    metadata: { name: "all" },
  });

  it.each<[string, Files, RegExp]>([
    [
      "a remote chart in two environments",
      { ...FLUX, "apps/base/release.yaml": remote(), "apps/prod/values.yaml": "" },
      /Add --pull/g,
    ],
    [
      "a remote base that is patched",
      {
        "a/kustomization.yaml": "{resources: [https://git.example/base], patches: [path: p.yaml]}",
        "a/p.yaml": yaml(hpa()),
      },
      /Add --pull/g,
    ],
    ["helmCharts", { "a/kustomization.yaml": "helmCharts: [name: web]" }, /kustomize build --enable-helm/g],
    ["a remote base", { "a/kustomization.yaml": "resources: [https://git.example/base]" }, /Add --pull/g],
    ["an ApplicationSet", { "a.yaml": applicationSet }, /argocd appset generate/g],
    ["another repository", { "a.yaml": documents(fluxKustomization("a", "./theirs")) }, /not in this repository/g],
    ["a plugin", { "a.yaml": documents(application({ source: { path: ".", plugin: {} } })) }, /no plugin is run/g],
    [
      "values that are not in Git",
      { ...CHART, "r.yaml": documents(helmRelease({ valuesFrom: [{ kind: "Secret", name: "s" }] })) },
      /without the values of Secret/g,
    ],
  ])("is named once, and is no pass: %s", async (_, files, step) => {
    const cwd = folderWith(files);
    for (const command of ["check", "fix"]) {
      const { code, stdout, stderr } = await hpaHealth([command, "-f", "."], { cwd });
      expect([code, stderr.match(step)?.length], stderr).toEqual([2, 1]);
      expect(stdout + stderr).not.toMatch(/No file changes|no patch to place|holds no Horizontal/);
    }
  });

  it("is only a note where its values switch the autoscaler off, and not even that where it is excluded", async () => {
    const files = { "a.yaml": yaml(sound(), hpa()), "r.yaml": remote({ autoscaling: { enabled: false } }) };
    expect(await checkFolder(files)).toMatchObject({ code: 0, stderr: expect.stringContaining("Add --pull") });
    const built = {
      "a.yaml": files["a.yaml"],
      "r.yaml": remote(),
      "kustomization.yaml": "resources: [a.yaml, r.yaml]",
    };
    expect(await checkFolder(built, "--exclude", "r.yaml")).toMatchObject({ code: 0, stderr: "" });
  });

  it.each([
    ["helm", ARGO],
    ["kustomize or kubectl", FLUX],
  ])("names a missing %s once", async (program, files) => {
    const { code, stderr } = await hpaHealth(["check", "-f", "."], {
      cwd: folderWith(files),
      env: { PATH: folderWith() },
    });
    expect([code, stderr.split(`needs ${program}`).length], stderr).toEqual([2, 2]);
  });

  it("needs no kustomize for a folder without an autoscaler", async () => {
    const cwd = folderWith({
      "a.yaml": yaml(sound(), hpa()),
      "k/kustomization.yaml": "resources: [c.yaml]",
      "k/c.yaml": documents(configMap("c", {})),
    });
    expect(await hpaHealth(["check", "-f", "."], { cwd, env: { PATH: folderWith() } })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("needs kustomize"),
    });
  });
});
