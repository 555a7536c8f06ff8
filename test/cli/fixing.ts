// What the tests of `fix` share: reports, and a run in a folder that tells what it changed.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { patchOf } from "../../src/changes/patch.ts";
import { folderWith, hpaHealth } from "./program.ts";

export const HPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 5 # agreed with finance
  metrics:
    - type: Resource
      resource:
        name: memory
        target: { type: AverageValue, averageValue: 0.5Gi }
    - type: Resource
      resource:
        name: cpu # the one that counts
        target: { type: Utilization, averageUtilization: 70 }
`;

/** check -f finds it, and has a patch. */
export const misnamed = (text: string) =>
  text.replace("kind: Deployment, name: web }", "kind: Deployment, name: wbe }");

export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: proxy
          image: proxy
          resources:
            requests: { cpu: 10m, memory: 16Mi }
        - name: web
          image: web
          resources:
            requests:
              cpu: "0.5"
              memory: 1Gi
`;

export const SCALED_OBJECT = `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: web
spec:
  scaleTargetRef: { name: web }
  triggers:
    - type: prometheus
      metadata: { query: up, threshold: "100" }
    - type: memory
      metadata: { value: "80" }
`;

const ref = (apiVersion: string, kind: string, name = "web") => ({ apiVersion, kind, name });

export const ofHpa = (field: unknown[], from: unknown, to: unknown, name?: string) => ({
  object: ref("autoscaling/v2", "HorizontalPodAutoscaler", name),
  field: ["spec", ...field],
  from,
  to,
});

export const ofMax = (from: number, to: number, name?: string) => ofHpa(["maxReplicas"], from, to, name);
export const ofMin = (from: number, to: number) => ofHpa(["minReplicas"], from, to);
export const ofWindow = (name?: string) =>
  ofHpa(["behavior", "scaleDown", "stabilizationWindowSeconds"], undefined, 600, name);
export const WINDOW = { behavior: { scaleDown: { stabilizationWindowSeconds: 600 } } };

const metricAt = (index: number, name: string) => ({ index, match: { type: "Resource", resource: { name } } });

export const ofCpuTarget = (from: number, to: number, index = 0) =>
  ofHpa(["metrics", metricAt(index, "cpu"), "resource", "target", "averageUtilization"], from, to);

export const withoutMemory = (metric: object) => ofHpa(["metrics", metricAt(0, "memory")], metric, undefined);

export const ofRequest = (from: string | undefined, to: string, name = "web") => ({
  object: ref("apps/v1", "Deployment"),
  field: ["spec", "template", "spec", "containers", { index: 0, match: { name } }, "resources", "requests", "cpu"],
  from,
  to,
});

export const ofTrigger = (index: number, type: string, field: string[], from: unknown, to?: unknown) => ({
  object: ref("keda.sh/v1alpha1", "ScaledObject"),
  field: ["spec", "triggers", { index, match: { type } }, ...field],
  from,
  to,
});

export const threshold = (to: string) => ofTrigger(0, "prometheus", ["metadata", "threshold"], "100", to);

export const asPatch = (change: any) => patchOf({ object: change.object, changes: [change] });

export const health = (change: object, { namespace = "shop", severity = "warning" } = {}) => ({
  apiVersion: "hpahealth.dev/v1alpha1",
  kind: "HpaHealth",
  metadata: {
    namespace,
    name: "web",
    annotations: { "hpahealth.dev/changes.CappedAtMax": JSON.stringify({ changes: [change], restsOn: [] }) },
  },
  status: {
    state: "Degraded",
    reason: "CappedAtMax",
    findings: [{ reason: "CappedAtMax", severity, patch: asPatch(change) }],
  },
});

export const checkReport = (...items: object[]) => ({ apiVersion: "v1", kind: "List", items });

/** CappedAtMax, at a maximum of 5. */
export const capped = (name?: string) => checkReport(health(ofMax(5, 12, name)));

export const tuneReport = (...changes: object[]) => ({
  kind: "TuneReport",
  items: [
    {
      namespace: "shop",
      name: "web",
      recommended: "cheaper",
      options: [{ goal: "cheaper", changeSet: { changes, restsOn: [] } }],
    },
  ],
});

export function filesIn(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}

/** Runs `fix` in the folder, or in a new one with these files. `changed` has the files that then differ. */
export async function fix(
  files: string | Record<string, string | Uint8Array>,
  report: object | undefined,
  args: string[],
  PATH?: string,
) {
  const cwd = typeof files === "string" ? files : folderWith(files);
  const before = filesIn(cwd);
  const from = report ? ["--from", "-"] : [];
  const result = await hpaHealth(["fix", ...from, ...args], {
    cwd,
    input: JSON.stringify(report),
    env: PATH ? { PATH } : {},
  });
  const changed = Object.fromEntries(Object.entries(filesIn(cwd)).filter(([name, text]) => before[name] !== text));
  return { ...result, cwd, changed };
}
