import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { programPath } from "../../e2e/harness/control-plane.ts";
import { averageValue, cpu, resourceMetric } from "../../e2e/harness/manifests.ts";
import {
  asPatch,
  capped,
  DEPLOYMENT,
  fix,
  HPA,
  misnamed,
  ofCpuTarget,
  ofMax,
  ofRequest,
  ofWindow,
  SCALED_OBJECT,
  threshold,
  tuneReport,
  WINDOW,
} from "./fixing.ts";
import { folderWith, run, TOOLS } from "./program.ts";

const BASE = { "base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": `${DEPLOYMENT}---\n${HPA}` };
const OVERLAY = "namespace: shop # ours\nresources:\n- ../base\n";
const PATCH =
  "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: web\nspec:\n  maxReplicas: 5 # prod\n";
const PROD = ["--write", "-f", "prod"];
const indented = (text: string) => text.replace(/^(?=.)/gm, "    ");

async function built(cwd: string, kind: string) {
  const { stdout } = await run(join(TOOLS, "kustomize"), ["build", "prod"], { cwd });
  return parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .find((object) => object.kind === kind);
}

describe.concurrent("fix on a kustomization", () => {
  it("writes JSON patches in a large overlay, where they build faster, and edits them the next time", async () => {
    const others = Array.from(
      { length: 300 },
      (_, n) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: c${n} }\n`,
    );
    const files = {
      ...BASE,
      "base/web.yaml": [DEPLOYMENT, HPA, ...others].join("---\n"),
      "prod/kustomization.yaml": OVERLAY,
    };
    const changes = [ofMax(5, 12), ofWindow(), ofCpuTarget(70, 60, 1), ofRequest("500m", "250m")];
    const { code, stderr, changed, cwd } = await fix(files, tuneReport(...changes), PROD);
    expect(code, stderr).toBe(0);
    expect(parse(changed["prod/web-hpa-patch.yaml"]!)).toContainEqual({
      op: "replace",
      path: "/spec/maxReplicas",
      value: 12,
    });
    const { spec } = await built(cwd, "HorizontalPodAutoscaler");
    expect(spec).toMatchObject({ maxReplicas: 12, ...WINDOW, metrics: [{}, cpu(60)] });
    expect((await built(cwd, "Deployment")).spec.template.spec.containers[1].resources.requests.cpu).toBe("250m");

    const again = await fix(cwd, tuneReport(ofMax(12, 9)), PROD);
    expect(again.changed).toEqual({
      "prod/web-hpa-patch.yaml": changed["prod/web-hpa-patch.yaml"]!.replace("value: 12", "value: 9"),
    });
  });

  it("adds a patch to the overlay, under the name before its prefix, and edits that the next time", async () => {
    const overlay = `namePrefix: prod-\n${OVERLAY}`;
    const { code, changed, cwd } = await fix({ ...BASE, "prod/kustomization.yaml": overlay }, capped("prod-web"), [
      "--write",
      "-f",
      ".",
    ]);
    expect(code).toBe(0);
    expect(changed).toEqual({
      "prod/kustomization.yaml": `${overlay}patches:\n- path: web-hpa-patch.yaml\n  target:\n    kind: HorizontalPodAutoscaler\n    name: web\n`,
      "prod/web-hpa-patch.yaml": PATCH.replace("5 # prod", "12"),
    });
    const again = await fix(cwd, tuneReport(ofMax(12, 9, "prod-web"), ofWindow("prod-web")), PROD);
    expect(Object.keys(again.changed)).toEqual(["prod/web-hpa-patch.yaml"]);
    expect((await built(cwd, "HorizontalPodAutoscaler")).spec).toMatchObject({ maxReplicas: 9, ...WINDOW });
  });

  const operations = "- op: replace\n  path: /spec/maxReplicas\n  value: 5 # prod\n";
  it.each<[string, Record<string, string>, string]>([
    [
      "a patch file",
      { "prod/kustomization.yaml": `${OVERLAY}patches:\n- path: p/max.yaml\n`, "prod/p/max.yaml": PATCH },
      "prod/p/max.yaml",
    ],
    [
      "an inline patch",
      { "prod/kustomization.yaml": `${OVERLAY}patches:\n- patch: |-\n${indented(PATCH)}` },
      "prod/kustomization.yaml",
    ],
    [
      "an inline JSON patch",
      {
        "prod/kustomization.yaml": `${OVERLAY}patches:\n- patch: |\n${indented(operations)}  target: {name: web, kind: HorizontalPodAutoscaler}\n`,
      },
      "prod/kustomization.yaml",
    ],
    [
      "the last of two patches",
      {
        "prod/kustomization.yaml": `${OVERLAY}patchesStrategicMerge: [a.yaml, b.yaml]\n`,
        "prod/a.yaml": PATCH.replace("5", "4"),
        "prod/b.yaml": PATCH,
      },
      "prod/b.yaml",
    ],
    [
      "its own manifest, and not one that it does not list",
      {
        "prod/kustomization.yaml": "namespace: shop\nresources: [hpa.yaml]\n",
        "prod/hpa.yaml": HPA,
        "prod/old.yaml": HPA,
      },
      "prod/hpa.yaml",
    ],
  ])("edits %s", async (_, files, file) => {
    const { code, changed } = await fix({ ...BASE, ...files }, capped(), PROD);
    expect({ code, changed }).toEqual({ code: 0, changed: { [file]: files[file]!.replace(": 5 #", ": 12 #") } });
  });

  it("repeats the metrics whole, and addresses a trigger or a later container by its place", async () => {
    const files = {
      ...BASE,
      "base/web.yaml": [DEPLOYMENT, HPA, SCALED_OBJECT].join("---\n"),
      "prod/kustomization.yaml": OVERLAY,
    };
    const metrics = [resourceMetric("memory", averageValue("0.5Gi")), cpu(85)];
    const { code, changed, cwd } = await fix(
      files,
      tuneReport(ofCpuTarget(70, 85), ofRequest("500m", "250m"), threshold("150")),
      PROD,
    );
    expect(code).toBe(0);
    expect(parse(changed["prod/web-hpa-patch.yaml"]!).spec).toEqual({ metrics });
    expect((await built(cwd, "Deployment")).spec.template.spec.containers).toMatchObject([
      { name: "proxy" },
      { name: "web", resources: { requests: { cpu: "250m", memory: "1Gi" } } },
    ]);
    expect(parse(changed["prod/web-scaledobject-patch.yaml"]!)).toEqual(JSON.parse(asPatch(threshold("150")).body));
    expect((await built(cwd, "ScaledObject")).spec.triggers[0].metadata).toEqual({ query: "up", threshold: "150" });
  });

  it("names the first container in a merge patch", async () => {
    const change = ofRequest("10m", "20m", "proxy");
    const { changed } = await fix({ ...BASE, "prod/kustomization.yaml": OVERLAY }, tuneReport(change), PROD);
    expect(parse(changed["prod/web-deployment-patch.yaml"]!).spec).toEqual(JSON.parse(asPatch(change).body).spec);
  });

  it("leaves a patch alone that serves other objects too", async () => {
    const { code, changed } = await fix(
      {
        ...BASE,
        "base/web.yaml": `${HPA}---\n${HPA.replaceAll("web", "api")}`,
        "prod/kustomization.yaml": `${OVERLAY}patches:\n- {path: all.yaml, target: {kind: HorizontalPodAutoscaler}}\n`,
        "prod/all.yaml": PATCH,
      },
      capped(),
      PROD,
    );
    expect(code).toBe(0);
    expect(Object.keys(changed).sort()).toEqual(["prod/kustomization.yaml", "prod/web-hpa-patch.yaml"]);
  });

  it("mends what check finds in the build, with kubectl where there is no kustomize", async () => {
    const bin = folderWith();
    symlinkSync(programPath("kubectl"), join(bin, "kubectl"));
    const files = { ...BASE, "base/web.yaml": misnamed(BASE["base/web.yaml"]), "prod/kustomization.yaml": OVERLAY };
    const { code, changed } = await fix(files, undefined, PROD, bin);
    expect(code).toBe(0);
    expect(parse(changed["prod/web-hpa-patch.yaml"]!).spec).toEqual({ scaleTargetRef: { name: "web" } });
  });

  const replacement =
    "replacements:\n- source: {kind: Deployment, fieldPath: spec.revisionHistoryLimit}\n" +
    "  targets: [{select: {kind: HorizontalPodAutoscaler}, fieldPaths: [spec.maxReplicas]}]\n";
  it.each<[string, Record<string, string>, number, string]>([
    [
      "two overlays of one object",
      { "dev/kustomization.yaml": OVERLAY },
      1,
      "in dev/kustomization.yaml and prod/kustomization.yaml",
    ],
    [
      "a field that is overwritten after the patches",
      {
        "base/web.yaml": `${DEPLOYMENT}  revisionHistoryLimit: 5\n---\n${HPA}`,
        "prod/kustomization.yaml": OVERLAY + replacement,
      },
      1,
      "does not give spec.maxReplicas the wanted value",
    ],
    [
      "a build that fails",
      { "prod/kustomization.yaml": `${OVERLAY}- gone.yaml\n` },
      1,
      "kustomize fails: Error: accumulating",
    ],
  ])("refuses %s", async (_, files, status, why) => {
    const { code, stderr, changed } = await fix({ ...BASE, "prod/kustomization.yaml": OVERLAY, ...files }, capped(), [
      "--write",
      "-f",
      ".",
    ]);
    expect(stderr).toContain(why);
    expect({ code, changed }).toEqual({ code: status, changed: {} });
  });

  it("names the programs that it lacks", async () => {
    const { code, stderr } = await fix({ ...BASE, "prod/kustomization.yaml": OVERLAY }, capped(), PROD, folderWith());
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("needs kustomize or kubectl") });
  });
});
