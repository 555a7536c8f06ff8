import assert from "node:assert/strict";
import { pathOf, type Api, type KubeObject } from "./api.ts";
import { eventually } from "./eventually.ts";
import { serve, type Tls } from "./https-server.ts";

/** Pods with this label get the container that it names. */
export const INJECT_LABEL = "e2e.hpahealth.dev/inject";

/** Like Istio's injector, it takes the sidecar's CPU request from this pod annotation and otherwise sets none. */
export const PROXY_CPU_ANNOTATION = "sidecar.istio.io/proxyCPU";

/** With this annotation the pod gets no sidecar. Its first container gets this CPU request, as from a VPA's webhook. */
export const REWRITE_CPU_ANNOTATION = "e2e.hpahealth.dev/rewrite-cpu";

function mutationOf({ labels, annotations = {} }: KubeObject) {
  const rewritten = annotations[REWRITE_CPU_ANNOTATION];
  if (rewritten) return { op: "add", path: "/spec/containers/0/resources/requests/cpu", value: rewritten };
  const cpu = annotations[PROXY_CPU_ANNOTATION];
  const value = { name: labels[INJECT_LABEL], image: "proxy", resources: cpu ? { requests: { cpu } } : {} };
  return { op: "add", path: "/spec/containers/-", value };
}

function review({ apiVersion, kind, request }: KubeObject) {
  const patch = btoa(JSON.stringify([mutationOf(request.object.metadata)]));
  return { apiVersion, kind, response: { uid: request.uid, allowed: true, patchType: "JSONPatch", patch } };
}

/** A mutating webhook that adds a sidecar, as a service mesh does. */
export async function startInjector(api: Api, tls: Tls) {
  const server = await serve(tls, (_url, body) => ({ code: 200, body: review(JSON.parse(body)) }));
  await api.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: "injector" },
    webhooks: [
      {
        name: "injector.e2e.hpahealth.dev",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { url: `https://127.0.0.1:${server.port}`, caBundle: btoa(tls.cert) },
        objectSelector: { matchExpressions: [{ key: INJECT_LABEL, operator: "Exists" }] },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
      },
    ],
  });
  await eventually(async () => {
    const pod = await api.send("POST", `${pathOf("Pod", "default")}?dryRun=All`, {
      metadata: { name: "probe", labels: { [INJECT_LABEL]: "proxy" } },
      spec: { containers: [{ name: "web", image: "web" }] },
    });
    assert.equal(pod.spec.containers.length, 2, "the injector is not in effect");
  });
  return server;
}
