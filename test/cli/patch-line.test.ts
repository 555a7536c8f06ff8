import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { deployersOf } from "../../src/changes/deployer.ts";
import { fittingWay, kubectlLine, waysOf, yamlLines } from "../../src/report/patch.ts";
import { asPatch, DEPLOYMENT, HPA, ofMax, ofRequest, SCALED_OBJECT, threshold } from "./fixing.ts";
import { folderWith, run, TOOLS } from "./program.ts";

const SHOP = { namespace: "shop" };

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
  const line = kubectlLine(patch({ name: "it's; true", body }), SHOP);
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

it.each([
  ["read from a cluster", {}, "Apply"],
  ["read from a file", { file: "web.yaml" }, "In Git"],
  ["deployed by Argo CD", { deployers: { "HorizontalPodAutoscaler/web": { by: "Application" } } }, "In Git"],
  ["deployed by hand, beside one from Argo CD", { deployers: { "Deployment/web": { by: "Application" } } }, "Apply"],
] as const)("picks the form of the patch for an object that is %s", (_, origin, label) => {
  expect(fittingWay(patch({ body: "{}" }), { ...SHOP, ...origin }).label).toBe(label);
});

it("tells Knative's Service from the built-in one", () => {
  expect(kubectlLine(patch({ apiVersion: "serving.knative.dev/v1", kind: "Service", body: "{}" }), SHOP)).toContain(
    " service.serving.knative.dev/web ",
  );
});

it("marks a removal in the YAML to change", () => {
  expect(yamlLines(patch({ body: '{"metadata":{"annotations":{"paused":null}}}' }), SHOP).at(-1)).toBe(
    "    paused: null # remove this line",
  );
});

it("carries the cluster's flags on every stage of a line", () => {
  const to = { ...SHOP, context: "arn:aws:eks/stag ing", kubeconfig: "/etc/k8s" };
  const line = waysFor(RELEASED, undefined, to)[1]?.lines[0] ?? "";
  const stages = line.split(" | ");
  expect(stages).toHaveLength(2);
  for (const stage of stages)
    expect(stage).toMatch(/^kubectl --kubeconfig \/etc\/k8s --context 'arn:aws:eks\/stag ing' -n shop /);
});

describe.each<[string, string, object, string]>([
  ["a merge patch", HPA, ofMax(5, 12), "maxReplicas: 12"],
  ["a strategic patch", DEPLOYMENT, ofRequest("500m", "250m"), "cpu: 250m"],
  ["a JSON patch", SCALED_OBJECT, threshold("150"), 'threshold: "150"'],
])("the Git snippet of %s", (_, manifest, change, result) => {
  const { kind, type } = asPatch(change);
  const inNamespace = (namespace: string) => manifest.replace("metadata:\n", `metadata:\n  namespace: ${namespace}\n`);

  /** The namespaces in which the real kustomize has changed the object. */
  async function reached(manifests: string[], to: object, settings = "") {
    const snippet = yamlLines(asPatch(change), { ...SHOP, ...to }).join("\n");
    const listing = type === "json" ? snippet : "patches: [{path: patch.yaml}]";
    const cwd = folderWith({
      "a.yaml": manifests.join("---\n"),
      "patch.yaml": snippet,
      "kustomization.yaml": `${settings}resources: [a.yaml]\n${listing}`,
    });
    const { code, stdout, stderr } = await run(join(TOOLS, "kustomize"), ["build"], { cwd });
    expect(code, stderr).toBe(0);
    return stdout.split("---\n").flatMap((text) => (text.includes(result) ? parse(text).metadata.namespace : []));
  }

  it("builds, and reaches one object among its namesakes", async () => {
    expect(await reached(["default", "shop", "shop-2"].map(inNamespace), {})).toEqual(["shop"]);
  });

  it("builds where the manifest is known to leave the namespace to the kustomization", async () => {
    const to = { namesNamespace: { [`${kind}/web`]: false } };
    expect(await reached([manifest], to, "namespace: shop\n")).toEqual(["shop"]);
  });
});

function waysFor(marks: object, change: any = asPatch(ofMax(5, 12)), to = SHOP) {
  const hpa = {
    name: "web",
    asWritten: { labels: {}, annotations: {}, managers: [], replicasManagers: [], spec: {}, ...marks },
  };
  return waysOf(change, { ...to, deployers: deployersOf({ hpa }) });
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
  const change: any = asPatch(ofRequest("500m", "1"));
  expect(
    waysOf(change, { namespace: "shop", deployers: deployersOf({ hpa: { name: "web" }, target }) })[1],
  ).toMatchObject({
    note: expect.stringContaining("without --force-conflicts"),
    lines: [kubectlLine(change, SHOP)],
  });
});

it.each<[string, object, object?]>([
  ["an instance label alone", { labels: { "app.kubernetes.io/instance": "store" }, managers: ["kubectl"] }],
  ["a tracking id that was copied from its owner", tracking("store:keda.sh/ScaledObject:shop/web")],
  ["the marks of another object than the patch's", RELEASED, asPatch(ofRequest("500m", "1"))],
])("names no deployer for %s", (_, marks, change) => {
  expect(waysFor(marks, change).map(({ label, note }) => note ?? label)).toEqual(["Apply", "In Git"]);
});
