// `check -f`, `fix` and `plan` on generated Flux and Argo CD repositories, against the builds that they have to wait for.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { stringify } from "yaml";
import { ROOT } from "../e2e/harness/control-plane.ts";
import { deployment, hpa } from "../e2e/harness/manifests.ts";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { NODE, secondsSince } from "./programs.ts";
import type { Report, Run } from "./report.ts";

const ENVIRONMENTS = ["staging", "prod"];
const MAX = 5;

interface Layout {
  files: Record<string, string | object>;
  /** The commands that render it, as a script in CI would run them. */
  builds: string[][];
}

const objectsOf = (name: string, max: unknown) =>
  [deployment({ name }), hpa({ name, target: { name }, max: max as number })]
    .map((one) => stringify(one))
    .join("---\n");

/** Each app has a base, and each environment one overlay of them all, which a Flux Kustomization deploys. */
function flux(apps: string[]): Layout {
  const ofApps = apps.flatMap((name) => [
    [`apps/base/${name}/kustomization.yaml`, { resources: ["app.yaml"] }],
    [`apps/base/${name}/app.yaml`, objectsOf(name, MAX)],
  ]);
  const ofEnvironments = ENVIRONMENTS.flatMap((namespace) => [
    [`apps/${namespace}/kustomization.yaml`, { namespace, resources: apps.map((name) => `../base/${name}`) }],
    [
      `clusters/${namespace}/apps.yaml`,
      {
        apiVersion: "kustomize.toolkit.fluxcd.io/v1",
        kind: "Kustomization",
        metadata: { name: "apps", namespace: "flux-system" },
        spec: { path: `./apps/${namespace}`, sourceRef: { kind: "GitRepository", name: "flux-system" } },
      },
    ],
  ]);
  return {
    files: Object.fromEntries([...ofApps, ...ofEnvironments]),
    builds: ENVIRONMENTS.map((name) => ["kustomize", "build", `apps/${name}`]),
  };
}

/** Each app is an Application of one shared chart, with a values file of its own. */
function argo(apps: string[]): Layout {
  const ofApps = apps.flatMap((name) => [
    [`values/${name}.yaml`, { max: MAX }],
    [
      `apps/${name}.yaml`,
      {
        apiVersion: "argoproj.io/v1alpha1",
        kind: "Application",
        metadata: { name, namespace: "argocd" },
        spec: {
          destination: { namespace: "prod" },
          source: { path: "chart", helm: { valueFiles: [`/values/${name}.yaml`] } },
        },
      },
    ],
  ]);
  const template = objectsOf("NAME", "MAX")
    .replaceAll("NAME", "{{ .Release.Name }}")
    .replace("MAX", "{{ .Values.max }}");
  return {
    files: {
      "chart/Chart.yaml": { apiVersion: "v2", name: "app", version: "1.0.0" },
      "chart/templates/app.yaml": template,
      ...Object.fromEntries(ofApps),
    },
    builds: apps.map((name) => ["helm", "template", name, "chart", `--values=values/${name}.yaml`]),
  };
}

/** A report that raises the maximum of these apps in production. */
function reportFor(apps: string[]) {
  const items = apps.map((name) => {
    const object = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", name };
    const changes = [{ object, field: ["spec", "maxReplicas"], from: MAX, to: 2 * MAX }];
    return {
      namespace: "prod",
      name,
      recommended: "safer",
      options: [{ goal: "safer", changeSet: { changes, restsOn: [] } }],
    };
  });
  return JSON.stringify({ kind: "TuneReport", items });
}

function measure(label: string, layout: (apps: string[]) => Layout, size: number, report: Report) {
  const apps = Array.from({ length: size }, (_, n) => `app-${n}`);
  const { files, builds } = layout(apps);
  const scratch = mkdtempSync(join(tmpdir(), "hpa-health-bench-"));
  const [cwd, base] = [join(scratch, "new"), join(scratch, "base")];
  for (const [name, content] of Object.entries({ ...files, ".git/HEAD": "" })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === "string" ? content : stringify(content));
  }
  cpSync(cwd, base, { recursive: true });
  // With no kubeconfig and no Prometheus, a plan that sent a query would fail.
  const PATH = join(ROOT, ".tools/test/bin") + delimiter + process.env.PATH;
  const options = { cwd, env: { PATH, HOME: scratch, KUBECONFIG: join(scratch, "none") }, maxBuffer: Infinity };

  function seconds(args: string[], expected: RegExp, times: number, input?: string) {
    const start = performance.now();
    const { stdout, stderr, status } = spawnSync(NODE, [BUNDLE, ...args], { ...options, input, encoding: "utf8" });
    const elapsed = secondsSince(start);
    assert.deepEqual([status, stdout.match(expected)?.length], [0, times], stderr);
    return elapsed;
  }
  const fix = (some: string[]) =>
    seconds(["fix", "--from", "-", "-f", "."], /^\+ *(max|maxReplicas|value): 10$/gm, some.length, reportFor(some));

  const start = performance.now();
  for (const [program, ...args] of builds) execFileSync(program!, args, options);
  const bare = secondsSince(start);
  const check = seconds(["check", "-f", "."], /HPAs: \d+ Healthy$/gm, 1);
  const [one, hundred] = [fix(apps.slice(0, 1)), fix(apps.slice(0, 100))];
  const plan = seconds(["plan", "-f", ".", "--base", base], /^No change to scaling/gm, 1);
  rmSync(scratch, { recursive: true });

  const title = `${label}, ${size} apps`;
  report(`${title}: check -f`, check, "s");
  report(`${title}: check -f against the bare builds`, check / bare, "x");
  report(`${title}: fix with one patch`, one, "s");
  report(`${title}: fix with 100 patches against that`, hundred / one, "x", 3);
  report(`${title}: plan without a change, against check`, plan / check, "x");
}

export async function repository({ report, scale }: Run): Promise<undefined> {
  for (const size of [100, Math.ceil(1000 * scale)]) {
    measure("Flux and kustomize", flux, size, report);
    measure("Argo CD and Helm", argo, size, report);
  }
}
