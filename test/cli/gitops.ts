// A Flux repository and an Argo CD repository. Each deploys one chart to two environments.
import { stringify } from "yaml";
import { DEPLOYMENT, HPA } from "./fixing.ts";

export type Files = Record<string, string>;

export const documents = (...objects: object[]) =>
  objects.map((object) => stringify(object, { lineWidth: 0 })).join("---\n");

const withRelease = (text: string) =>
  text.replaceAll("name: web\nspec", "name: {{ .Release.Name }}\n  labels: {{ toJson .Values.labels }}\nspec");

export const CHART: Files = {
  "charts/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
  "charts/web/values.yaml": "labels: {}\nhpa: {min: 2, max: 3, target: 70}\nresources: {requests: {cpu: 500m}}\n",
  "charts/web/templates/deployment.yaml": withRelease(DEPLOYMENT).replace(
    /- name: proxy[^]*/,
    "- name: web\n          image: web\n          resources: {{ toJson .Values.resources }}\n",
  ),
  "charts/web/templates/hpa.yaml": `${withRelease(HPA).split("  scaleTargetRef")[0]}\
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }} }
  minReplicas: {{ .Values.hpa.min }}
  maxReplicas: {{ .Values.hpa.max }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ .Values.hpa.target }} } }
`,
};

const GIT = { kind: "GitRepository", name: "flux-system", namespace: "flux-system" };

export const helmRelease = (spec: object = {}, metadata: object = { name: "web", namespace: "shop" }) => ({
  apiVersion: "helm.toolkit.fluxcd.io/v2",
  kind: "HelmRelease",
  metadata,
  spec: { chart: { spec: { chart: "./charts/web", sourceRef: GIT } }, ...spec },
});

export const fluxKustomization = (name: string, path: string, spec: object = {}) => ({
  apiVersion: "kustomize.toolkit.fluxcd.io/v1",
  kind: "Kustomization",
  metadata: { name, namespace: "flux-system" },
  spec: { path, sourceRef: GIT, ...spec },
});

export const REPO_URL = "https://git.example/shop/deploy.git";

export const application = (spec: object, namespace = "shop", name = "web") => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: { name, namespace: "argocd" },
  spec: { destination: { namespace }, ...spec },
});

export const chartSource = (helm: object) => ({ source: { repoURL: REPO_URL, path: "charts/web", helm } });

export const configMap = (name: string, data: object, namespace = "shop") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data,
});

const cluster = (name: string): Files => ({
  [`clusters/${name}/flux-system/kustomization.yaml`]: "resources: [sync.yaml]\n",
  [`clusters/${name}/flux-system/sync.yaml`]: documents(fluxKustomization("flux-system", `./clusters/${name}`)),
  [`clusters/${name}/apps.yaml`]: documents(fluxKustomization("apps", `./apps/${name}`)),
});

/** The namespace `shop` is production's, and there the maximum is 5. */
export const FLUX: Files = {
  ...CHART,
  ...cluster("prod"),
  ...cluster("staging"),
  "apps/base/kustomization.yaml": "resources: [release.yaml]\n",
  "apps/base/release.yaml": documents(
    helmRelease({ values: { labels: { team: "shop" }, hpa: { min: 3, max: 4 } } }, { name: "web" }),
  ),
  "apps/prod/kustomization.yaml": "namespace: shop\nresources: [../base]\npatches:\n  - path: values.yaml\n",
  "apps/prod/values.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  values:
    hpa:
      max: 5 # agreed with finance
`,
  "apps/staging/kustomization.yaml": "namespace: staging\nresources: [../base]\n",
};

const environment = (name: string, namespace: string) => {
  const helm = { releaseName: "web", valueFiles: ["$values/envs/common.yaml", `$values/envs/${name}.yaml`] };
  return application(
    { sources: [chartSource(helm).source, { repoURL: REPO_URL, ref: "values" }] },
    namespace,
    `web-${name}`,
  );
};

export const ARGO: Files = {
  ...CHART,
  "root.yaml": documents(application({ source: { repoURL: REPO_URL, path: "apps" } }, "argocd", "root")),
  "apps/prod.yaml": documents(environment("prod", "shop")),
  "apps/staging.yaml": documents(environment("staging", "staging")),
  "envs/common.yaml": "labels: { team: shop }\nhpa:\n  min: 3\n  max: 4\n",
  "envs/prod.yaml": "hpa:\n  max: 5 # agreed with finance\n",
  "envs/staging.yaml": "# Nothing yet.\n",
};
