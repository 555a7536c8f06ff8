import {
  averageValue,
  budget,
  claim,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  inNamespace,
  job,
  memory,
  podsMetric,
  resourceMetric,
  verticalAutoscaler,
} from "../../e2e/harness/manifests.ts";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { app, bare, checkFolder, findingsOf, scaledObject, sound, withSpec, yaml } from "./objects.ts";
import { folderWith, hpaHealth } from "./program.ts";

const SOUND = "web Healthy NoFaultInManifest";
const LACKING = "web Degraded MissingRequest";
const UNKNOWN = "web Unknown InputUnreadable";
const INVALID = "web Unknown InvalidManifest";
const NOT_FOUND = "web Failing TargetNotFound";

const fromZero = withSpec(hpa({ metrics: [externalMetric("jobs", averageValue("5"))] }), { minReplicas: 0 });
const template = (kind: string) =>
  `{{- if .Values.on }}\napiVersion: v1\nkind: ${kind}\nmetadata:\n  name: {{ .Release.Name }}\n{{- end }}\n`;
const kustomization = (fields: object) => yaml(fields);

describe.concurrent("a file that does not parse", () => {
  it.each([
    ["cm.yaml", template("ConfigMap"), 0],
    ["tsconfig.json", '{\n// strict\n"a": [1,\n}', 0],
    ["route.yaml", "kind: Gateway\nspec:\n  -   a: 1\n   b: 2", 0],
    ["scaling.yaml", template("HorizontalPodAutoscaler"), 2],
    ["keda.yaml", template("ScaledObject"), 2],
    ["hpa.yaml", '{{ include "common.hpa" . }}', 2],
    ["broken.yaml", "kind: HorizontalPodAutoscaler\n  spec: [", 2],
  ])("%s is named, hides no other, and exits by what it may hold", async (name, text, code) => {
    const result = await checkFolder({ "app.yaml": app("web"), [name]: text });
    expect(result).toMatchObject({ code, verdicts: [SOUND], stderr: expect.stringContaining(name) });
    expect(/render (it )?first/i.test(result.stderr)).toBe(text.startsWith("{{"));
  });

  it.each([
    ["shop/templates/hpa.yaml", "as in helm template shop | hpa-health"],
    ["a b/templates/hpa.yaml", "as in helm template CHART | hpa-health"],
    ["roles/hpa.yaml", "and pipe the result to hpa-health"],
  ])("%s is said to be Helm's only inside a chart", async (name, advice) => {
    const files = { "shop/Chart.yaml": "", "a b/Chart.yaml": "", [name]: template("HorizontalPodAutoscaler") };
    expect((await checkFolder(files)).stderr).toContain(`render it first, ${advice}`);
  });

  it("exits with 2 where it was named, and with 1 beside a fault", async () => {
    const files = { "app.yaml": app("web"), "cm.yaml": template("ConfigMap") };
    expect(await checkFolder(files, "-f", "cm.yaml")).toMatchObject({ code: 2, verdicts: [SOUND] });
    expect(await checkFolder(files, "-f", "nope.yaml")).toMatchObject({ code: 2, verdicts: [SOUND] });
    expect(await checkFolder({ ...files, "app.yaml": app("web", bare) }, "-f", "cm.yaml")).toMatchObject({ code: 1 });
  });

  it.each([
    ["values.yaml", 0],
    ["hpa.yaml", 2],
  ])("goes by the name of the dangling link %s", async (name, code) => {
    const folder = folderWith({ "app.yaml": app("web") });
    symlinkSync("gone", join(folder, name));
    expect(await checkFolder(folder)).toMatchObject({ code, verdicts: [SOUND], stderr: expect.stringContaining(name) });
  });

  it.each([
    ["may hold the target", yaml(hpa(), sound({ name: "api" })), template("Deployment"), UNKNOWN],
    ["holds another workload", yaml(hpa(), sound({ name: "api" })), "kind: Deployment\n name: [mail", NOT_FOUND],
    ["may hold a LimitRange", app("web", bare), template("LimitRange"), UNKNOWN],
    ["may hold a LimitRange that nothing needs", app("web"), template("LimitRange"), SOUND],
    ["holds a ConfigMap", app("web", bare), template("ConfigMap"), LACKING],
  ])("that %s", async (_, whole, broken, verdict) => {
    expect((await checkFolder({ "app.yaml": whole, "other.yaml": broken })).verdicts).toEqual([verdict]);
  });
});

describe.concurrent("an HPA that Kubernetes would refuse or lose", () => {
  it.each([
    [withSpec(hpa(), { maxReplicas: null }), "spec.maxReplicas is missing"],
    [withSpec(hpa(), { behaviour: {} }), 'Did you mean "behavior"?'],
    [hpa({ metrics: [resourceMetric("cpu", { type: "Utilization", value: 70 })] }), "has no averageUtilization"],
    [{ ...hpa(), apiVersion: "autoscaling/v1" }, 'unknown field "metrics"'],
    [{ ...hpa(), metadata: { namespace: "default" } }, "metadata has no name"],
    [{ ...hpa(), kind: "HorizontalPodAutoScaler" }, "Make it HorizontalPodAutoscaler"],
    [{ ...hpa(), apiVersion: "autoscaling.k8s.io/v2" }, "Use autoscaling/v2"],
    [{ ...hpa(), apiVersion: "apps/v1" }, "Use autoscaling/v2"],
    [scaledObject({ triggers: [] }), 'ScaledObject "web": spec.triggers'],
  ])("leaves the others judged: %#", async (invalid, words) => {
    const { items, code } = await checkFolder({ "a.yaml": `${yaml(invalid, sound())}---\n${app("api", bare)}` });
    expect(items.map(({ status }) => status)).toMatchObject([
      { reason: "MissingRequest" },
      { state: "Unknown", reason: "InvalidManifest", message: expect.stringContaining(words) },
    ]);
    expect(code).toBe(1);
  });

  it("is the first of two with one name", async () => {
    const { verdicts, items } = await checkFolder({ "a.yaml": yaml(hpa({ target: { name: "api" } }), hpa(), sound()) });
    expect(verdicts).toEqual([INVALID, SOUND]);
    expect(items[0].metadata.annotations["hpahealth.dev/source"]).toBe("a.yaml:1");
  });

  it.each([{ maxReplicas: undefined }, { metrics: [{ resource: cpu(70).resource }] }])(
    "is no patch beside a sound twin: %j",
    async (spec) => {
      const files = { "east/app.yaml": app("web"), "west/app.yaml": yaml(sound(), withSpec(hpa(), spec)) };
      expect(await checkFolder(files)).toMatchObject({ code: 2, verdicts: [INVALID, SOUND] });
    },
  );

  it("is not a dump with a field of a later version", async () => {
    const dumped = withSpec(hpa({ metadata: { uid: "1" } }), { syncPeriodSeconds: 5 });
    expect((await checkFolder({ "a.yaml": yaml(dumped, sound()) })).verdicts).not.toContain(INVALID);
  });
});

describe.concurrent("no false alarm", () => {
  const api = sound({ name: "api" });
  const installer = (apiVersion: string, kind: string) => yaml({ apiVersion, kind, metadata: { name: "web" } });
  const flock = { apiVersion: "birds.example/v1", kind: "Flock" };
  const custom = (metric: object) =>
    yaml({ ...flock, metadata: { name: "web" }, spec: { size: 2 } }, hpa({ target: flock, metrics: [metric] }));

  it.each<[string, Record<string, string>, string[]]>([
    ["a target that is plainly absent", { "a.yaml": yaml(hpa(), api) }, [NOT_FOUND]],
    ["no workload in its namespace", { "a.yaml": yaml(hpa(), inNamespace("other", api)) }, [UNKNOWN]],
    [
      "a HelmRelease in its folder",
      { "a.yaml": yaml(hpa(), api), "b.yaml": installer("helm.toolkit.fluxcd.io/v2", "HelmRelease") },
      [UNKNOWN],
    ],
    [
      "an Application in its folder",
      { "a.yaml": yaml(hpa(), api), "b.yaml": installer("argoproj.io/v1alpha1", "Application") },
      [UNKNOWN],
    ],
    [
      "a HelmRelease elsewhere",
      { "a.yaml": yaml(hpa(), api), "x/b.yaml": installer("helm.toolkit.fluxcd.io/v2", "HelmRelease") },
      [NOT_FOUND],
    ],
    [
      "a remote base",
      {
        "a.yaml": yaml(hpa(), api),
        "kustomization.yaml": kustomization({ resources: ["a.yaml", "https://git.example/base"] }),
      },
      [UNKNOWN],
    ],
    [
      "no remote base",
      { "a.yaml": yaml(hpa(), api), "kustomization.yaml": kustomization({ resources: ["a.yaml"] }) },
      [NOT_FOUND],
    ],
    ["a variable as the target's name", { "a.yaml": yaml(hpa({ target: { name: "${APP}" } }), api) }, [UNKNOWN]],
    ["a variable as a workload's name", { "a.yaml": yaml(hpa(), sound({ name: "${APP}" })) }, [UNKNOWN]],
    ["a variable as a number", { "a.yaml": yaml(withSpec(hpa(), { maxReplicas: "${MAX}" }), sound()) }, [UNKNOWN]],
    ["one variable in both", { "a.yaml": app("${APP}", bare) }, ["${APP} Degraded MissingRequest"]],
    ["a custom target with a Pods metric", { "a.yaml": custom(podsMetric("jobs", averageValue("4"))) }, [SOUND]],
    ["a custom target with a cpu metric", { "a.yaml": custom(cpu(70)) }, [UNKNOWN]],
    [
      "environments whose HPAs differ in name",
      { "dev/a.yaml": yaml(sound(), hpa({ name: "dev" })), "prod/a.yaml": app("web") },
      ["dev Healthy NoFaultInManifest", SOUND],
    ],
    [
      "overlays that each add an HPA to one base, and patch it",
      {
        "base/a.yaml": yaml(sound()),
        "base/kustomization.yaml": kustomization({ resources: ["a.yaml"] }),
        "dev/hpa.yaml": yaml(hpa({ name: "dev" })),
        "dev/kustomization.yaml": kustomization({ resources: ["../base", "hpa.yaml"] }),
        "prod/hpa.yaml": yaml(hpa()),
        "prod/image.yaml": yaml(bare()),
        "prod/kustomization.yaml": kustomization({
          resources: ["../base", "hpa.yaml"],
          patches: [{ path: "image.yaml" }],
        }),
      },
      ["dev Healthy NoFaultInManifest", SOUND],
    ],
  ])("%s", async (_, files, verdicts) => {
    expect((await checkFolder(files)).verdicts).toEqual(verdicts);
  });

  it("keeps one environment's Job out of another", async () => {
    const migration = job({ name: "migrate", labels: { app: "web" } });
    const { items } = await checkFolder({
      "dev/a.yaml": app("web"),
      "dev/job.yaml": yaml(migration),
      "prod/a.yaml": app("web"),
    });
    expect(
      items.map(({ status, metadata }) => `${metadata.annotations["hpahealth.dev/source"]} ${status.reason}`),
    ).toEqual([expect.stringMatching(/^dev.* ForeignPods/), expect.stringMatching(/^prod.* NoFaultInManifest/)]);
  });
});

describe.concurrent("what manifests show", () => {
  const limited = sound({ containers: [container("web", { cpu: "1", memory: "1Gi" }, { cpu: "1" })] });
  const podLimited = (requests?: object) =>
    sound({ containers: [container("web", requests)], podSpec: { resources: { limits: { cpu: "2" } } } });
  const task = job({ name: "migrate", labels: { app: "web" } });
  const hook = (annotations: object) => ({ ...task, metadata: { name: "migrate", annotations } });
  const cronJob = { ...task, kind: "CronJob", spec: { jobTemplate: { spec: task.spec } } };
  const scaleUp = (rules: object) => hpa({ behavior: { scaleUp: rules } });
  const onePod = (periodSeconds: number) => scaleUp({ policies: [{ type: "Pods", value: 1, periodSeconds }] });
  const mounting = sound();
  mounting.spec.template.spec.volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const tiered = (name: string) => sound({ name, labels: { app: name, tier: "front" } });
  const ofTier = budget({ minAvailable: 2, selector: { matchLabels: { tier: "front" } } });

  it.each<[string, object[], string[]]>([
    [
      "memory in thousandths",
      [hpa({ metrics: [resourceMetric("memory", averageValue("500m"))] }), limited],
      ["ImplausibleTarget:warning"],
    ],
    ["a sole threshold above the limit", [hpa({ metrics: [cpu(95)] }), limited], ["ThresholdUnreachable:warning"]],
    [
      "the same beside another metric",
      [hpa({ metrics: [cpu(95), memory(80)] }), limited],
      ["ThresholdUnreachable:info"],
    ],
    [
      "a pod's limit, far above its containers' requests",
      [hpa({ metrics: [cpu(150)] }), podLimited({ cpu: "200m" })],
      [],
    ],
    [
      "a pod's limit, which is then its request",
      [hpa({ metrics: [cpu(150)] }), podLimited()],
      ["ThresholdUnreachable:warning"],
    ],
    ["a Job in the selector", [hpa(), sound(), task], ["ForeignPods:warning"]],
    ["a CronJob in the selector", [hpa(), sound(), cronJob], ["ForeignPods:warning"]],
    ["a Job that cleans up", [hpa(), sound(), withSpec(task, { ttlSecondsAfterFinished: 60 })], []],
    ["a hook that Helm deletes", [hpa(), sound(), hook({ "helm.sh/hook-delete-policy": "hook-succeeded" })], []],
    ["a Job with its own labels", [hpa(), sound(), job({ name: "migrate" })], []],
    [
      "a Job beside an external metric",
      [hpa({ metrics: [externalMetric("q", averageValue("1"))] }), sound(), task],
      [],
    ],
    ["scale-up disabled", [scaleUp({ selectPolicy: "Disabled" }), sound()], ["ScaleUpBlocked:info"]],
    ["one pod in 1800s", [onePod(1800), sound()], ["ScaleUpBlocked:info"]],
    ["one pod in 60s", [onePod(60), sound()], []],
    ["minReplicas: 0", [fromZero, sound()], ["FeatureGateNeeded:info"]],
    ["replicas", [hpa(), deployment()], ["ReplicasInManifest:info"]],
    ["replicas in a dumped target", [hpa(), { ...deployment(), metadata: { name: "web", uid: "1" } }], []],
    ["a budget", [hpa(), sound(), budget({ minAvailable: 2 })], ["DisruptionBlockedAtMin:info"]],
    ["a budget of other pods", [hpa(), sound(), ofTier], []],
    ["a budget that others help to meet", [hpa(), tiered("web"), tiered("api"), ofTier], []],
    ["a VPA", [hpa(), sound(), verticalAutoscaler()], ["VerticalConflict:info"]],
    ["a VPA that is off", [hpa(), sound(), verticalAutoscaler({ updatePolicy: { updateMode: "Off" } })], []],
    ["a volume for one node", [hpa(), mounting, claim("ReadWriteOnce")], ["SingleNodeVolume:info"]],
    ["a volume that it does not mount", [hpa(), sound(), claim("ReadWriteOnce")], []],
    [
      "companions of the wrong shape",
      [hpa(), mounting, withSpec(claim(), { accessModes: 3 }), budget({ selector: { matchExpressions: 1 } })],
      [],
    ],
  ])("%s", async (_, objects, expected) => {
    expect(await findingsOf(...objects)).toEqual(expected);
  });
});

it.concurrent("does not count on an HPA to wake a target that starts at zero", async () => {
  const { verdicts } = await checkFolder({ "a.yaml": yaml(fromZero, deployment({ replicas: 0 })) });
  expect(verdicts).toEqual(["web Inactive ScaledToZero"]);
});

describe.concurrent("under Flagger", () => {
  const targetRef = hpa().spec.scaleTargetRef;
  const canary = { apiVersion: "flagger.app/v1beta1", kind: "Canary", metadata: { name: "web" }, spec: { targetRef } };
  const onPrimary = hpa({ name: "live", target: { name: "web-primary" } });

  it.each<[string, object[], string[]]>([
    ["the primary exists", [canary, sound()], ["live Healthy NoFaultInManifest", SOUND]],
    ["the primary has its original's faults", [canary, bare()], ["live Degraded MissingRequest", LACKING]],
    ["no Canary, no primary", [sound()], ["live Failing TargetNotFound", SOUND]],
  ])("%s", async (_, objects, verdicts) => {
    expect((await checkFolder({ "a.yaml": yaml(hpa(), onPrimary, ...objects) })).verdicts).toEqual(verdicts);
  });

  it("the original is at zero as intended", async () => {
    const { items } = await checkFolder({ "a.yaml": yaml(hpa(), canary, deployment({ replicas: 0 })) });
    expect(items[0].status.message).toContain('as intended: Flagger serves from Deployment "web-primary"');
  });
});

describe.concurrent("a missing target", () => {
  const rollout = { ...sound(), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
  const named = (...names: string[]) => names.map((name) => sound({ name }));

  it.each<[string, object[], object | undefined]>([
    ["has a release's prefix", [hpa(), ...named("shop-web", "shop-mail")], { name: "shop-web" }],
    ["lacks one", [hpa({ target: { name: "shop-web" } }), sound()], { name: "web" }],
    [
      "is in another group",
      [hpa({ target: { kind: "Rollout" } }), rollout],
      { apiVersion: rollout.apiVersion, kind: "Rollout" },
    ],
    ["is not one of two", [hpa(), ...named("shop-web", "blog-web")], undefined],
    ["is not its cache", [hpa(), ...named("web-redis")], undefined],
    ["is not one with an HPA", [hpa(), hpa({ name: "x", target: { name: "a-web" } }), ...named("a-web")], undefined],
  ])("%s", async (_, objects, meant) => {
    const [{ reason, patch }] = (await checkFolder({ "a.yaml": yaml(...objects) })).items[0].status.findings;
    expect(reason).toBe("TargetNotFound");
    const ref = patch && JSON.parse(patch.body).spec.scaleTargetRef;
    expect(ref).toEqual(meant && { ...hpa().spec.scaleTargetRef, ...meant });
  });
});

describe.concurrent("an autoscaler that is not a document of its own", () => {
  const inTemplate = (...objects: object[]) =>
    yaml({ apiVersion: "template.openshift.io/v1", kind: "Template", objects });
  const release = (spec: object) =>
    yaml({ apiVersion: "helm.toolkit.fluxcd.io/v2", kind: "HelmRelease", metadata: { name: "web" }, spec });
  const check = async (name: string, text: string) => {
    const { code, stdout, stderr } = await hpaHealth(["check", "-f", "."], { cwd: folderWith({ [name]: text }) });
    return { code, output: stdout + stderr };
  };

  it.each([
    ["a.yaml", inTemplate(hpa(), bare()), 1, "MissingRequest"],
    ["a.yaml", inTemplate(withSpec(hpa(), { maxReplicas: "${{MAX}}" }), sound()), 2, "oc process --local -f a.yaml"],
    ["a.yaml.tmpl", app("${APP}"), 2, "a.yaml.tmpl:1: it may hold an autoscaler"],
    ["a.jsonnet", "{ kind: 'ScaledObject' }", 2, "a.jsonnet:1: it may hold an autoscaler"],
    ["a.yaml", release({ values: { extraObjects: [hpa()] } }), 0, "Not judged"],
    ["a.yaml", release({ values: { extraDeploy: [yaml(scaledObject())] } }), 0, "Not judged"],
    ["a.yaml", release({ values: { autoscaling: { enabled: true } } }), 0, "Not judged"],
  ])("is not said to be absent: %s %#", async (name, text, code, words) => {
    const result = await check(name, text);
    expect(result).toEqual({ code, output: expect.stringContaining(words) });
    expect(result.output).not.toMatch(/no HorizontalPodAutoscaler/);
  });

  it.each([
    ["a.yaml", release({ values: { autoscaling: { enabled: false } } })],
    ["a.yaml", release({ postRenderers: [{ kustomize: { patches: [{ patch: yaml(hpa()) }] } }] })],
    ["a.yaml", "kind: ConfigMap\ndata: &loop { self: *loop }"],
    ["a.yaml.j2", template("ConfigMap")],
  ])("is not seen where there is none: %s %#", async (name, text) => {
    expect(await check(name, text)).toEqual({ code: 0, output: expect.stringContaining("holds no Horizontal") });
  });

  it("may have its target in a template", async () => {
    const files = { "a.yaml": yaml(hpa(), sound({ name: "api" })), "web.yaml.j2": template("Deployment") };
    expect((await checkFolder(files)).verdicts).toEqual([UNKNOWN]);
  });
});

it("says what it skipped where there is no autoscaler, and fails then only with --require-hpa", async () => {
  const cwd = folderWith({ "a.yaml": yaml(sound()), "env.tmpl": "A=$A" });
  const { code, stdout } = await hpaHealth(["check", "-f", "."], { cwd });
  expect(stdout).toMatch(/holds no Horizontal.*\n.*env.tmpl/);
  expect(code).toBe(0);
  expect(await hpaHealth(["check", "-f", "-", "--require-hpa"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--require-hpa"),
  });
});
