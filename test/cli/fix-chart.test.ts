import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { cpu, memory } from "../../e2e/harness/manifests.ts";
import {
  capped,
  DEPLOYMENT,
  filesIn,
  fix,
  HPA,
  ofCpuTarget,
  ofHpa,
  ofMax,
  ofMin,
  ofRequest,
  ofWindow,
  tuneReport,
  WINDOW,
  withoutMemory,
} from "./fixing.ts";
import { folderWith, run, TOOLS } from "./program.ts";

const CHART = ["--write", "--chart", "web", "--release", "web", "--values"];
const args = (...values: string[]) => ["-n", "shop", ...CHART, ...values];

describe.concurrent("fix on the chart of helm create", () => {
  const VALUES = "autoscaling:\n  enabled: true\n  maxReplicas: 5 # prod\nreplicaCount: 5\n";
  let chart: Record<string, string>;
  beforeAll(async () => {
    const cwd = folderWith();
    await run(join(TOOLS, "helm"), ["create", "web"], { cwd });
    chart = filesIn(cwd);
  });

  it("writes only the last file, since those before it may serve other environments", async () => {
    const files = { ...chart, "common.yaml": VALUES, "prod.yaml": "# none yet\n" };
    const report = tuneReport(ofMax(5, 12), ofCpuTarget(80, 60));
    const { code, changed } = await fix(files, report, args("common.yaml", "prod.yaml"));
    expect({ code, changed }).toEqual({
      code: 0,
      changed: { "prod.yaml": "# none yet\nautoscaling:\n  maxReplicas: 12\n  targetCPUUtilizationPercentage: 60\n" },
    });
  });

  it("never writes the chart's defaults, even where they are listed", async () => {
    const files = {
      ...chart,
      "web/values.yaml": chart["web/values.yaml"]!.replace(
        /^autoscaling:[^]*?100\n/m,
        VALUES.replace("replicaCount: 5\n", ""),
      ),
      "web/prod.yaml": "",
    };
    const before = await fix(files, capped(), args("web/values.yaml", "web/prod.yaml"));
    expect([before.code, before.changed]).toEqual([0, { "web/prod.yaml": "autoscaling:\n  maxReplicas: 12\n" }]);

    const cwd = folderWith(files);
    symlinkSync("web/values.yaml", join(cwd, "link.yaml"));
    for (const last of ["web/values.yaml", "link.yaml"]) {
      const { code, stderr, changed } = await fix(cwd, capped(), args(last));
      expect(stderr).toMatch(/holds a chart's defaults.* set autoscaling.maxReplicas to 12/);
      expect({ code, changed }).toEqual({ code: 1, changed: {} });
    }
  });

  it("writes all of an option inside the HelmRelease that Flux gives this release's name", async () => {
    const values =
      "{autoscaling: {enabled: true, maxReplicas: 5}, fullnameOverride: web, resources: {requests: {cpu: 2}}}";
    const release = (name: string) =>
      `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: ${name}}, spec: {targetNamespace: shop, values: ${values}}}\n`;
    const report = tuneReport(ofMax(5, 12), ofRequest("2", "500m"));
    const files = { ...chart, "r.yaml": `${release("api")}---\n${release("web")}` };
    const { code, stderr, changed } = await fix(files, report, CHART.with(4, "shop-web").concat("r.yaml"));
    expect(code, stderr).toBe(0);
    expect(changed).toEqual({
      "r.yaml": `${release("api")}---\n${release("web").replace(": 5", ": 12").replace("cpu: 2", "cpu: 500m")}`,
    });
  });

  it("gives it the request that it lacks", async () => {
    const { code, changed } = await fix(
      { ...chart, "v.yaml": VALUES },
      tuneReport(ofRequest(undefined, "250m")),
      args("v.yaml"),
    );
    expect(code).toBe(0);
    expect(changed).toEqual({ "v.yaml": `${VALUES}resources:\n  requests:\n    cpu: 250m\n` });
  });

  it("removes a metric by its number", async () => {
    const values = "autoscaling:\n  enabled: true\n  targetMemoryUtilizationPercentage: 80\n";
    const report = tuneReport(withoutMemory(memory(80)));
    const { changed } = await fix({ ...chart, "v.yaml": values }, report, args("v.yaml"));
    expect(changed).toEqual({ "v.yaml": values.replace("80", "null") });
  });

  it("places nothing of an option with behavior, and names the search that fits", async () => {
    const report = tuneReport(ofMax(5, 12), ofWindow());
    const { code, stderr, changed } = await fix({ ...chart, "v.yaml": VALUES }, report, args("v.yaml"));
    expect(stderr).toMatch(/does not expose spec\.behavior: .* tune --only min,max,target,request\n/);
    expect({ code, changed }).toEqual({ code: 1, changed: {} });
  });

  const inline = "{autoscaling: {enabled: true, maxReplicas: 5}}";
  it.each([
    ["helm.toolkit.fluxcd.io/v2", "HelmRelease", `{values: ${inline}}`],
    ["argoproj.io/v1alpha1", "Application", `{source: {helm: {values: "${inline}"}}}`],
    [
      "argoproj.io/v1alpha1",
      "Application",
      `{sources: [{ref: x}, {helm: {parameters: [{name: autoscaling.enabled, value: "true"}, {name: autoscaling.maxReplicas, value: "5"}]}}]}`,
    ],
  ])("writes inside a %s %s", async (apiVersion, kind, spec) => {
    const installer = `{apiVersion: ${apiVersion}, kind: ${kind}, metadata: {name: web}, spec: ${spec}}`;
    const { code, changed } = await fix({ ...chart, "i.yaml": installer }, capped(), args("i.yaml"));
    expect({ code, changed }).toEqual({ code: 0, changed: { "i.yaml": installer.replace("5", "12") } });
  });

  it("names helm where it is missing", async () => {
    const { code, stderr } = await fix({ ...chart, "v.yaml": VALUES }, capped(), args("v.yaml"), folderWith());
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("needs helm") });
  });
});

describe.concurrent("fix on other charts", () => {
  const HEAD = HPA.slice(0, HPA.indexOf("  minReplicas"));
  const MAX = `${HEAD}  maxReplicas: {{ .Values.hpa.max }}\n`;
  const chartOf = (template: string, defaults: string, folder = "web") => ({
    [`${folder}/Chart.yaml`]: `{apiVersion: v2, name: ${folder.split("/").at(-1)}, version: 1.0.0}`,
    [`${folder}/values.yaml`]: defaults,
    [`${folder}/templates/all.yaml`]: template,
  });
  const preset = DEPLOYMENT.replace(
    /resources:\n +requests:\n[^]*/,
    'resources: {{ .Values.resources | default (dict "requests" (dict "cpu" "100m" "memory" "128Mi")) | toJson }}\n',
  );

  it.each<[string, Record<string, string>, object, object]>([
    ["a number in quotes", chartOf(MAX, 'hpa: {max: "5"}'), capped(), { hpa: { max: "12" } }],
    [
      "a subchart's value",
      { ...chartOf("", ""), ...chartOf(MAX, "hpa: {max: 5}", "web/charts/app") },
      capped(),
      { app: { hpa: { max: 12 } } },
    ],
    [
      "a value beside a random one",
      chartOf(
        `${MAX}---\n{kind: Secret, apiVersion: v1, metadata: {name: s}, data: {a: x{{ randAlpha 20 }} }}`,
        "hpa: {max: 5}",
      ),
      capped(),
      { hpa: { max: 12 } },
    ],
    [
      "a value that the chart bounds, beside one that it insists on",
      chartOf(
        `${MAX}{{ if or (gt (int .Values.hpa.max) 100) (ne (int .Values.zones) 5) }}{{ fail "no" }}{{ end }}`,
        "{zones: 5, hpa: {max: 5}}",
      ),
      capped(),
      { hpa: { max: 12 } },
    ],
    [
      "a value that has only a default in the template",
      chartOf(`${HEAD}  maxReplicas: {{ .Values.hpa.maxReplicas | default 5 }}`, "hpa: {}"),
      capped(),
      { hpa: { maxReplicas: 12 } },
    ],
    [
      "behavior, which no value mentions",
      chartOf(`${MAX}{{ with .Values.hpa.behavior }}  behavior: {{ toJson . }}{{ end }}`, "hpa: {max: 5}"),
      tuneReport(
        ofHpa(["behavior", "scaleUp", "policies"], undefined, [{ type: "Pods", value: 4, periodSeconds: 15 }]),
        ofWindow(),
      ),
      {
        hpa: {
          behavior: { scaleUp: { policies: [{ type: "Pods", value: 4, periodSeconds: 15 }] }, ...WINDOW.behavior },
        },
      },
    ],
    [
      "a whole list, for one item of the chart's own",
      chartOf(
        `${MAX}  metrics: {{ toJson .Values.hpa.metrics }}`,
        JSON.stringify({ hpa: { max: 5, metrics: [memory(70), cpu(70)] } }),
      ),
      tuneReport(ofCpuTarget(70, 85)),
      { hpa: { metrics: [memory(70), cpu(85)] } },
    ],
    [
      "all the resources, where one would switch off a preset",
      chartOf(preset, "resources: {}"),
      tuneReport(ofRequest("100m", "250m")),
      { resources: { requests: { cpu: "250m", memory: "128Mi" } } },
    ],
    [
      "a value of its own, for a field that falls back on another",
      chartOf(
        `${MAX}  minReplicas: {{ .Values.floor | default .Values.replicas }}\n---\n${DEPLOYMENT}  replicas: {{ .Values.replicas }}`,
        "{replicas: 4, hpa: {max: 5}}",
      ),
      tuneReport(ofMin(4, 2)),
      { floor: 2 },
    ],
  ])("sets %s", async (_, chart, report, values) => {
    const { code, stderr, changed } = await fix({ ...chart, "v.yaml": "" }, report, args("v.yaml"));
    expect(code, stderr).toBe(0);
    expect(Object.keys(changed)).toEqual(["v.yaml"]);
    expect(parse(changed["v.yaml"]!)).toEqual(values);
  });

  it.each([
    [
      "feeds another object",
      `${MAX}---\n${MAX.replaceAll("web", "api")}`,
      'Setting hpa.max also changes spec.maxReplicas of HorizontalPodAutoscaler "api"',
    ],
    [
      "goes through arithmetic",
      MAX.replace(".Values.hpa.max", "sub (mul 2 .Values.hpa.max) 5"),
      "does not expose spec.maxReplicas",
    ],
  ])("refuses a value that %s", async (_, template, why) => {
    const { code, stderr, changed } = await fix(
      { ...chartOf(template, "hpa: {max: 5}"), "v.yaml": "" },
      capped(),
      args("v.yaml"),
    );
    expect(stderr).toContain(why);
    expect({ code, changed }).toEqual({ code: 1, changed: {} });
  });

  const sized = (init: string) =>
    DEPLOYMENT.replace('"0.5"', "{{ .Values.cpu }}") +
    `      initContainers: [{name: migrate, image: web, ${init}resources: {requests: {cpu: {{ .Values.cpu }} }}}]\n`;
  const echo =
    "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: given}, data: {all: {{ toYaml .Values | quote }} }}";
  it.each([
    ["an init container", sized(""), "initContainers[0].resources.requests.cpu of Deployment"],
    ["a ConfigMap", DEPLOYMENT.replace('"0.5"', "{{ .Values.cpu }}") + echo, 'data.all of ConfigMap "given"'],
  ])("sets a value that %s shares, and says so", async (_, template, effect) => {
    const files = { ...chartOf(template, "cpu: 500m"), "v.yaml": "" };
    const { code, stderr, changed } = await fix(files, tuneReport(ofRequest("500m", "250m")), args("v.yaml"));
    expect({ code, changed }).toEqual({ code: 0, changed: { "v.yaml": "cpu: 250m\n" } });
    expect(stderr).toContain(effect);
  });

  it("refuses a value that a sidecar shares, and gives the value to set", async () => {
    const files = { ...chartOf(sized("restartPolicy: Always, "), "cpu: 500m"), "v.yaml": "" };
    const { code, stderr, changed } = await fix(files, tuneReport(ofRequest("500m", "250m")), args("v.yaml"));
    expect({ code, changed }).toEqual({ code: 1, changed: {} });
    expect(stderr).toMatch(/also changes .*initContainers.* by hand: in the values of web, set cpu to "250m"/);
  });

  it.each([
    ["a merge key as yq writes it", "a: &a {b: 1}\nc:\n  !!merge <<: *a\nhpa:\n  max: 5\n"],
    ["several documents", "hpa:\n  max: 5\n---\nother: 1\n"],
  ])("edits a values file with %s", async (_, values) => {
    const { code, changed } = await fix({ ...chartOf(MAX, ""), "v.yaml": values }, capped(), args("v.yaml"));
    expect({ code, changed }).toEqual({ code: 0, changed: { "v.yaml": values.replace("5", "12") } });
  });

  it("passes --api-versions and --kube-version on to helm", async () => {
    const isFit = 'and (.Capabilities.APIVersions.Has "example.com/v1") (eq .Capabilities.KubeVersion.Minor "31")';
    const files = {
      ...chartOf(`${MAX}{{ if not (${isFit}) }}{{ fail "unfit" }}{{ end }}`, "hpa: {max: 5}"),
      "v.yaml": "",
    };
    expect(await fix(files, capped(), args("v.yaml"))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("unfit"),
    });
    const flags = ["--api-versions", "example.com/v1", "--kube-version", "1.31.0"];
    expect(await fix(files, capped(), [...flags, ...args("v.yaml")])).toMatchObject({ code: 0 });
  });

  const IN_RELEASE = MAX.replace(
    "metadata:\n",
    "metadata:\n  namespace: {{ .Values.ns | default .Release.Namespace }}\n",
  );
  it.each([
    ["v.yaml", "", 1],
    ["v.yaml", "ns: shop\n", 0],
    ["values-shop.yaml", "", 0],
  ])("without -n, takes %s with %j for the report's namespace only on a sign of it", async (file, text, status) => {
    const files = { ...chartOf(IN_RELEASE, "hpa: {max: 5}"), [file]: text };
    const { code, stderr, changed } = await fix(files, capped(), [...CHART, file]);
    expect([code, Object.keys(changed)], stderr).toEqual([status, status === 0 ? [file] : []]);
    expect(stderr.includes("Use -n")).toBe(status === 1);
  });

  it("fetches no dependency, and passes on helm's word", async () => {
    const files = {
      ...chartOf(MAX, ""),
      "web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}",
      "v.yaml": "",
    };
    const { code, stderr } = await fix(files, capped(), args("v.yaml"));
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/helm fails: .*missing in charts/) });
  });
});
