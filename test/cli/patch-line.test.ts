import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { deployersOf } from "../../src/changes/deployer.ts";
import { kubectlLine, waysOf, yamlLines } from "../../src/report/patch.ts";
import { DEPLOYMENT, HPA, ofHpa, ofRequest, SCALED_OBJECT, threshold, TOOLS } from "./fixing.ts";
import { folderWith, run } from "./program.ts";

const patch = (fields) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  name: "web",
  type: "merge",
  ...fields,
});

it("gives a shell the very words of the patch, whatever its names hold", () => {
  const name = 'a\'b $(echo no) `x` "q" \\ \u202e\u001b é';
  const body = JSON.stringify({ spec: { scaleTargetRef: { name } } });
  const line = kubectlLine(patch({ name: "it's; true", body }), "shop");
  const words = execFileSync("sh", ["-c", `kubectl() { printf '%s\\n' "$@"; }; ${line}`], { encoding: "utf8" })
    .trimEnd()
    .split("\n");
  expect(words.slice(0, -1)).toEqual([
    "-n",
    "shop",
    "patch",
    "horizontalpodautoscaler/it's; true",
    "--type",
    "merge",
    "-p",
  ]);
  expect(JSON.parse(words.at(-1))).toEqual(JSON.parse(body));
  expect(line).toMatch(/^[ -~]*$/);
});

it("tells Knative's Service from the built-in one", () => {
  expect(kubectlLine(patch({ apiVersion: "serving.knative.dev/v1", kind: "Service", body: "{}" }), "shop")).toContain(
    " service.serving.knative.dev/web ",
  );
});

it("marks a removal in the YAML to change", () => {
  expect(yamlLines(patch({ body: '{"metadata":{"annotations":{"paused":null}}}' })).at(-1)).toBe(
    "    paused: null # remove this line",
  );
});

it.each<[string, any, string]>([
  [HPA, ofHpa({ maxReplicas: 12 }), "maxReplicas: 12"],
  [DEPLOYMENT, ofRequest("250m"), "cpu: 250m"],
  [SCALED_OBJECT, threshold("150"), 'threshold: "150"'],
])("prints YAML that kustomize takes (%#)", async (manifest, change, result) => {
  const snippet = yamlLines(change).join("\n");
  const listing = change.type === "json" ? snippet : "patches: [{path: patch.yaml}]";
  const cwd = folderWith({
    "a.yaml": manifest,
    "patch.yaml": snippet,
    "kustomization.yaml": `resources: [a.yaml]\n${listing}`,
  });
  const { stdout, stderr } = await run(join(TOOLS, "kustomize"), ["build"], { cwd });
  expect(stdout, stderr).toContain(result);
  expect(parse(stdout).kind).toBe(change.kind);
});

function waysFor(marks: object, change: any = ofHpa({ maxReplicas: 12 })) {
  const hpa = {
    name: "web",
    asWritten: { labels: {}, annotations: {}, managers: [], replicasManagers: [], spec: {}, ...marks },
  };
  return waysOf(change, { namespace: "shop", deployers: deployersOf({ hpa }) });
}

const OF_CHART = { "app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "store" };
const RELEASED = { labels: OF_CHART, annotations: { "meta.helm.sh/release-name": "store" } };
const tracking = (id: string) => ({ annotations: { "argocd.argoproj.io/tracking-id": id } });

it.each<[object, string, string]>([
  [RELEASED, 'Helm release "store"', "helm upgrade"],
  [{ labels: OF_CHART }, "its Helm chart", "next deployment"],
  [{ labels: OF_CHART, managers: ["argocd-controller"] }, 'Argo CD application "store"', "selfHeal"],
  [tracking("team_store:autoscaling/HorizontalPodAutoscaler:shop/web"), 'Argo CD application "team/store"', "sync"],
  [{ labels: { "kustomize.toolkit.fluxcd.io/name": "apps" } }, 'Flux Kustomization "apps"', "reconciles"],
  [{ ...RELEASED, labels: { "helm.toolkit.fluxcd.io/name": "shop" } }, 'Flux HelmRelease "shop"', "drift detection"],
])("leads with Git for an object that is marked %j", (marks, source, meets) => {
  const ways = waysFor(marks);
  expect(ways).toMatchObject([
    { label: "In Git", note: expect.stringContaining(`comes from ${source}:`) },
    { label: "Apply", note: expect.stringContaining(meets) },
  ]);
  expect(ways[1]?.lines[0]?.includes("--field-manager helm")).toBe(marks === RELEASED);
});

it("warns of the conflict, where it cannot tell whether Helm owns the replicas", () => {
  const asWritten = { ...RELEASED, managers: [], replicasManagers: [], spec: { replicas: 3 } };
  const target = { state: "found", value: { kind: "Deployment", name: "web", asWritten } };
  const change: any = ofRequest("1");
  expect(
    waysOf(change, { namespace: "shop", deployers: deployersOf({ hpa: { name: "web" }, target }) })[1],
  ).toMatchObject({
    note: expect.stringContaining("without --force-conflicts"),
    lines: [kubectlLine(change, "shop")],
  });
});

it.each<[string, object, object?]>([
  ["an instance label alone", { labels: { "app.kubernetes.io/instance": "store" }, managers: ["kubectl"] }],
  ["a tracking id that was copied from its owner", tracking("store:keda.sh/ScaledObject:shop/web")],
  ["the marks of another object than the patch's", RELEASED, ofRequest("1")],
])("names no deployer for %s", (_, marks, change) => {
  expect(waysFor(marks, change).map(({ label, note }) => note ?? label)).toEqual(["Apply", "In Git"]);
});
