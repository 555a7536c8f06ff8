import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

export function documentsOf(yaml: string): any[] {
  return parseAllDocuments(yaml).map((document) => document.toJS());
}

export function readDocuments(path: string): any[] {
  return documentsOf(readFileSync(path, "utf8"));
}

export function runTool(name: string, args: string[], input = ""): string {
  return execFileSync(`.tools/test/bin/${name}`, args, { input, encoding: "utf8", stdio: "pipe" });
}

export function chartYaml(values: object = {}, namespace = "hpa-health"): string {
  const args = ["template", "hpa-health", "config/chart", `--namespace=${namespace}`, "--kubeconfig=/dev/null"];
  return runTool("helm", [...args, "--values=-"], JSON.stringify(values));
}

export function renderChart(values: object = {}, namespace = "hpa-health"): any[] {
  return documentsOf(chartYaml(values, namespace));
}

export function renderKustomization(folder: string): any[] {
  return documentsOf(runTool("kustomize", ["build", folder]));
}

export function ofKind(objects: any[], kind: string): any[] {
  return objects.filter((object) => object.kind === kind);
}

export const EVERY_OPTION = {
  replicas: 2,
  review: { enabled: true },
  serviceMonitor: { enabled: true },
  prometheusRule: { enabled: true },
  dashboard: { enabled: true },
  networkPolicy: { enabled: true },
};

export const VERSION: string = JSON.parse(readFileSync("package.json", "utf8")).version;

export const imageOf = (objects: any[]) => ofKind(objects, "Deployment")[0].spec.template.spec.containers[0].image;

/** The GitHub workflows that docs/ci.md shows. */
export function workflowsOfManual(): any[] {
  const blocks = readFileSync("docs/ci.md", "utf8").matchAll(/^```yaml\n(on:[^]*?)^```$/gm);
  return Array.from(blocks).flatMap(([, text]) => documentsOf(text!));
}
