// What we say of a kustomization's files, beside what we say of the real kustomize's build of them.
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { hpa, inNamespace, job } from "../../e2e/harness/manifests.ts";
import { bare, checkFolder, scaledObject, sound, withSpec, yaml } from "./objects.ts";
import { checkInput, folderWith, ROOT, run } from "./program.ts";

type Files = Record<string, string>;

const SOUND = "NoFaultInManifest";

/** A folder with a kustomization, which takes in `app.yaml` where there are objects for it. */
function layer(folder: string, fields: Record<string, any>, ...objects: object[]): Files {
  const resources = [...(fields.resources ?? []), ...(objects.length > 0 ? ["app.yaml"] : [])];
  return {
    [`${folder}/kustomization.yaml`]: yaml({ ...fields, resources }),
    ...(objects.length > 0 && { [`${folder}/app.yaml`]: yaml(...objects) }),
  };
}
const overlay = (fields: object, ...objects: object[]): Files => ({
  ...layer("base", {}, ...objects),
  ...layer("prod", { resources: ["../base"], ...fields }),
});
const podPatch = (fields: object, name = "web") =>
  yaml({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { template: { spec: { containers: [{ name: "web", ...fields }] } } },
  });
const operation = (kind: string, op: string, path: string, value?: unknown) => ({
  patches: [{ target: { kind }, patch: JSON.stringify([{ op, path, value }]) }],
});

const HPA = "HorizontalPodAutoscaler";
const RESOURCES = { requests: { cpu: "100m" } };
const REQUEST = podPatch({ resources: RESOURCES });
const LACKING = [hpa(), bare()];
const LIMIT_RANGE = {
  apiVersion: "v1",
  kind: "LimitRange",
  metadata: { name: "defaults", namespace: "shop" },
  spec: { limits: [{ type: "Container", defaultRequest: RESOURCES.requests }] },
};
const SETTINGS = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { target: "web" } };
const replacement = {
  source: { kind: "ConfigMap", fieldPath: "data.target" },
  targets: [{ select: { kind: HPA }, fieldPaths: ["spec.scaleTargetRef.name"] }],
};
const wrongName = hpa({ target: { name: "shop" } });
const tenant = (name: string, fields: object) => layer(name, { resources: ["../base"], ...fields }, hpa({ name }));
const tenants = (one: object, other: object): Files => ({
  ...layer("base", {}, sound()),
  ...tenant("a", one),
  ...tenant("b", other),
  ...layer("prod", { resources: ["../a", "../b"] }),
});

async function reasonsOf(files: Files) {
  const cwd = folderWith(files);
  const built = await run(join(ROOT, ".tools/test/bin/kustomize"), ["build", "prod"], { cwd });
  expect(built.code, built.stderr).toBe(0);
  const [asWritten, asBuilt] = await Promise.all([checkFolder(cwd), checkInput(built.stdout)]);
  const distinct = (items: any[]) => [...new Set(items.map(({ status }) => status.reason))].join();
  return { asWritten: distinct(asWritten.items), asBuilt: distinct(asBuilt.items) };
}

describe.concurrent("a fault that the build does not have is not reported", () => {
  it.each<[string, Files]>([
    ["a patch in a file", { ...overlay({ patches: [{ path: "p.yaml" }] }, ...LACKING), "prod/p.yaml": REQUEST }],
    ["an inline patch", overlay({ patchesStrategicMerge: [REQUEST] }, ...LACKING)],
    [
      "a JSON patch",
      overlay(operation("Deployment", "add", "/spec/template/spec/containers/0/resources", RESOURCES), ...LACKING),
    ],
    [
      "a patch by pattern",
      overlay(
        {
          patches: [{ target: { name: "w.*", kind: "Deployment" }, patch: podPatch({ resources: RESOURCES }, "any") }],
        },
        ...LACKING,
      ),
    ],
    [
      "a patch by a prefixed name",
      {
        ...layer("base", { namePrefix: "shop-" }, ...LACKING),
        ...layer("prod", {
          resources: ["../base"],
          patches: [{ patch: podPatch({ resources: RESOURCES }, "shop-web") }],
        }),
      },
    ],
    [
      "a component",
      {
        ...overlay({ components: ["../sized"] }, ...LACKING),
        ...layer("sized", {
          apiVersion: "kustomize.config.k8s.io/v1alpha1",
          kind: "Component",
          patches: [{ patch: REQUEST }],
        }),
      },
    ],
    [
      "a transformer",
      {
        ...overlay({ transformers: ["t.yaml"] }, ...LACKING),
        "prod/t.yaml": yaml({
          apiVersion: "builtin",
          kind: "PatchTransformer",
          metadata: { name: "t" },
          patch: REQUEST,
        }),
      },
    ],
    ["a replacement", overlay({ replacements: [replacement] }, wrongName, sound(), SETTINGS)],
    [
      "a new version",
      overlay(
        operation(HPA, "replace", "/apiVersion", "autoscaling/v2"),
        { ...hpa(), apiVersion: "autoscaling/v2beta2" },
        sound(),
      ),
    ],
    [
      "a field that the base lacks",
      overlay(operation(HPA, "add", "/spec/maxReplicas", 5), withSpec(hpa(), { maxReplicas: undefined }), sound()),
    ],
    [
      "a target that is renamed by a patch",
      overlay(operation("Deployment", "replace", "/metadata/name", "shop"), wrongName, sound()),
    ],
    [
      "a prefix",
      {
        ...layer("base", { namePrefix: "eu-" }, sound()),
        ...layer("prod", { resources: ["../base"] }, hpa({ target: { name: "eu-web" } })),
      },
    ],
    [
      "a namespace for the target",
      overlay(
        { namespace: "shop" },
        inNamespace("a", hpa()),
        inNamespace("a", sound({ name: "api" })),
        inNamespace("b", sound()),
      ),
    ],
    ["a namespace for a LimitRange", overlay({ namespace: "shop" }, ...LACKING, LIMIT_RANGE)],
    [
      "a rival that is deleted",
      overlay(
        { patches: [{ patch: yaml({ ...hpa({ name: "old" }), spec: undefined, $patch: "delete" }) }] },
        hpa(),
        hpa({ name: "old" }),
        sound(),
      ),
    ],
    ["rivals in two namespaces", tenants({ namespace: "a" }, { namespace: "b" })],
    [
      "a selector that gets a label",
      {
        ...layer("base", { commonLabels: { tier: "front" } }, hpa(), sound()),
        ...layer("prod", { resources: ["../base"] }, job({ name: "migrate", labels: { app: "web" } })),
      },
    ],
  ])("%s", async (_, files) => {
    expect(await reasonsOf(files)).toEqual({ asWritten: SOUND, asBuilt: SOUND });
  });
});

describe.concurrent("what the build leaves as it is stands", () => {
  const migration = job({ name: "migrate", labels: { app: "web" } });
  it.each<[string, Files, string]>([
    [
      "a patch of the image",
      overlay({ patches: [{ patch: podPatch({ image: "web:2" }) }] }, ...LACKING),
      "MissingRequest",
    ],
    ["a patch that repeats the base", overlay({ patches: [{ patch: yaml(bare()) }] }, ...LACKING), "MissingRequest"],
    [
      "a patch of the bounds",
      overlay(operation(HPA, "replace", "/spec/maxReplicas", 20), ...LACKING),
      "MissingRequest",
    ],
    [
      "a patch of another workload",
      overlay(
        { patches: [{ patch: podPatch({ resources: RESOURCES }, "web-2") }] },
        ...LACKING,
        bare({ name: "web-2" }),
      ),
      "MissingRequest",
    ],
    [
      "a fault beside one that is patched",
      overlay({ patches: [{ patch: REQUEST }] }, { ...hpa(), apiVersion: "autoscaling/v2beta2" }, bare()),
      "RemovedAPIVersion",
    ],
    [
      "a wrong name under a prefix",
      overlay({ namePrefix: "eu-", namespace: "shop" }, wrongName, sound()),
      "TargetNotFound",
    ],
    [
      "rivals under one prefix",
      overlay({ namePrefix: "eu-" }, hpa(), hpa({ name: "old" }), sound()),
      "ConflictingAutoscalers",
    ],
    ["an HPA under a prefix", overlay({ namePrefix: "eu-" }, hpa(), sound()), SOUND],
    ["a Job that is left out", { ...layer("prod", {}, hpa(), sound()), "prod/job.yaml": yaml(migration) }, SOUND],
    [
      "a target that is left out",
      {
        ...layer("prod", {}, sound()),
        "prod/old.yaml": yaml(bare()),
        "prod/hpa.yaml": yaml(hpa()),
        "prod/kustomization.yaml": "resources: [app.yaml, hpa.yaml]",
      },
      SOUND,
    ],
    [
      "rivals that are left out",
      {
        ...layer("prod", {}, hpa(), sound()),
        "prod/b.yaml": yaml(hpa({ name: "b" })),
        "prod/c.yaml": yaml(hpa({ name: "c" })),
      },
      SOUND,
    ],
    [
      "a rival in a folder below",
      { ...layer("prod", {}, hpa(), sound()), "prod/old/b.yaml": yaml(hpa({ name: "b" })) },
      SOUND,
    ],
  ])("%s", async (_, files, reason) => {
    expect(await reasonsOf(files)).toMatchObject({ asWritten: reason, asBuilt: reason });
  });
});

describe.concurrent("a fault that a patch brings in", () => {
  const SOUND_APP = [hpa(), sound()];
  const lineOf = (files: Files, file: string, text: string) =>
    `${file}:${files[file]!.split("\n").findIndex((line) => line.includes(text)) + 1}`;
  const wrongTarget = yaml({ ...hpa(), spec: { maxReplicas: 9, scaleTargetRef: { name: "wbe" } } });
  const removal = yaml([{ op: "remove", path: "/spec/template/spec/containers/0/resources" }]);
  const image = { patch: podPatch({ image: "web:2" }) };

  it.each<[string, Files, string, string, string]>([
    [
      "in a file",
      { ...overlay({ patches: [{ path: "p.yaml" }] }, ...SOUND_APP), "prod/p.yaml": wrongTarget },
      "TargetNotFound",
      "prod/p.yaml",
      "name: wbe",
    ],
    [
      "inline",
      overlay({ patches: [{ patch: wrongTarget }] }, ...SOUND_APP),
      "TargetNotFound",
      "prod/kustomization.yaml",
      "name: wbe",
    ],
    [
      "by a removal",
      overlay({ patches: [{ target: { kind: "Deployment" }, patch: removal }, image] }, ...SOUND_APP),
      "MissingRequest",
      "prod/kustomization.yaml",
      "op: remove",
    ],
    [
      "by a null",
      overlay({ patches: [{ patch: podPatch({ resources: null }) }] }, ...SOUND_APP),
      "MissingRequest",
      "prod/kustomization.yaml",
      "resources: null",
    ],
    [
      "but not a patch that leaves the field alone",
      overlay({ patches: [image] }, ...LACKING),
      "MissingRequest",
      "base/app.yaml",
      "resources:",
    ],
  ])("is pointed at: %s", async (_, files, reason, file, text) => {
    const { items, code } = await checkFolder(files);
    expect([code, items[0].status.reason]).toEqual([1, reason]);
    expect(items[0].metadata.annotations).toMatchObject({
      [`hpahealth.dev/source.${reason}`]: lineOf(files, file, text),
    });
  });

  it("is reported for its own overlay alone", async () => {
    const files = {
      ...overlay({}, ...LACKING),
      ...layer("dev", { resources: ["../base"], patches: [{ patch: REQUEST }] }),
    };
    const { items } = await checkFolder(files);
    const reasons = items.map(({ metadata, status }) => [
      metadata.annotations["hpahealth.dev/deployed-by"],
      status.reason,
    ]);
    expect(Object.fromEntries(reasons)).toEqual({
      "dev/kustomization.yaml": SOUND,
      "prod/kustomization.yaml": "MissingRequest",
    });
  });

  it("is not hidden by a workload that only another overlay has", async () => {
    const files = {
      ...layer("base", {}, hpa(), sound({ name: "api" })),
      ...layer("dev", { resources: ["../base"] }, sound()),
      ...layer("prod", { resources: ["../base"] }),
    };
    expect((await checkFolder(files)).verdicts.sort()).toEqual(["web Failing TargetNotFound", `web Healthy ${SOUND}`]);
  });

  it("is not hidden by a baseline that has it for another overlay", async () => {
    const mended = { resources: ["../base"], patches: [{ patch: REQUEST }] };
    const before = { ...overlay({}, ...LACKING), ...layer("dev", mended) };
    const baseline = { ".baseline.json": (await checkFolder(before)).stdout };
    expect(await checkFolder({ ...before, ...baseline }, "--baseline", ".baseline.json")).toMatchObject({ code: 0 });
    const after = { ...before, ...baseline, ...layer("dev", { resources: ["../base"] }) };
    expect(await checkFolder(after, "--baseline", ".baseline.json")).toMatchObject({ code: 1 });
  });
});

it.concurrent("names an autoscaler that the kustomization beside it does not list", async () => {
  const { verdicts, stderr } = await checkFolder({ ...layer("prod", {}, sound()), "prod/hpa.yaml": yaml(hpa()) });
  expect({ verdicts, stderr }).toEqual({
    verdicts: [],
    stderr: expect.stringContaining("does not list them: prod/hpa.yaml"),
  });
});

describe.concurrent("a ScaledObject whose target gets a prefix", () => {
  const objects = [scaledObject(), sound()];
  const referrer = { kind: "ScaledObject", path: "spec/scaleTargetRef/name" };

  it("is not called Healthy, since its reference stays behind", async () => {
    const files = overlay({ namePrefix: "eu-" }, ...objects);
    expect(await reasonsOf(files)).toMatchObject({ asWritten: "TargetNotFound", asBuilt: "TargetNotFound" });
  });

  it("is, where kustomize has been told of the reference", async () => {
    const files = {
      ...overlay({ namePrefix: "eu-", configurations: ["names.yaml"] }, ...objects),
      "prod/names.yaml": yaml({ nameReference: [{ kind: "Deployment", fieldSpecs: [referrer] }] }),
    };
    expect(await reasonsOf(files)).toMatchObject({ asWritten: SOUND, asBuilt: SOUND });
  });
});
