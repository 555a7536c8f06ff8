// Policies and webhooks of the whole cluster. Each acts only in the namespaces that have its name as a label.
import type { Api, KubeObject } from "../harness/api.ts";
import { serve, type Tls } from "../harness/https-server.ts";

const apiVersion = "admissionregistration.k8s.io/v1";
const NEW_PODS = { apiGroups: [""], apiVersions: ["*"], operations: ["CREATE"], resources: ["pods"] };
const SCALING = { apiGroups: ["apps"], apiVersions: ["*"], operations: ["UPDATE"], resources: ["*/scale"] };
const BINDING = { ...NEW_PODS, resources: ["pods/binding"] };
const HPA_CONTROLLER = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";

/** The CPU request and limit that the stand-in for a VPA's admission controller gives a new pod. */
export const VPA_CPU = "25m";

const selecting = (label: string) => ({ matchExpressions: [{ key: label, operator: "Exists" }] });

function policy(name: string, rule: object, expression: string, action = "Deny"): KubeObject[] {
  const common = { apiVersion, metadata: { name } };
  const matchConstraints = { namespaceSelector: selecting(name), resourceRules: [rule] };
  return [
    { ...common, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, validations: [{ expression }] } },
    { ...common, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: name, validationActions: [action] } },
  ];
}

function webhook(name: string, rule: object, fields: object): KubeObject {
  const common = { admissionReviewVersions: ["v1"], sideEffects: "None", namespaceSelector: selecting(name) };
  const webhooks = [{ name: `${name}.e2e.hpahealth.dev`, rules: [rule], ...common, ...fields }];
  return { apiVersion, kind: "MutatingWebhookConfiguration", metadata: { name }, webhooks };
}

const UNINSTALLED = { clientConfig: { service: { namespace: "default", name: "uninstalled" } } };
const HAS_TEAM = "'team' in object.metadata.labels";

const RULES = [
  ...policy("require-team", NEW_PODS, HAS_TEAM),
  ...policy("warn-of-team", NEW_PODS, HAS_TEAM, "Warn"),
  ...policy("freeze-scale", SCALING, "false"),
  ...policy("cap-scale-at-3", SCALING, "object.spec.replicas <= 3"),
  ...policy("cap-scale-at-20", SCALING, "object.spec.replicas <= 20"),
  ...policy("only-hpa-scales", SCALING, `request.userInfo.username == '${HPA_CONTROLLER}'`),
  ...policy("only-controllers-make-pods", NEW_PODS, "request.userInfo.username.startsWith('system:')"),
  ...policy("refuse-binding", BINDING, "false"),
  webhook("dead-webhook", NEW_PODS, { ...UNINSTALLED, failurePolicy: "Fail" }),
  webhook("dead-optional-webhook", NEW_PODS, { ...UNINSTALLED, failurePolicy: "Ignore" }),
  webhook("dead-scale-webhook", SCALING, { ...UNINSTALLED, failurePolicy: "Fail" }),
];

function cutCpu({ request, ...review }: KubeObject) {
  const patch = ["requests", "limits"].map((bound) => ({
    op: "add",
    path: `/spec/containers/0/resources/${bound}/cpu`,
    value: VPA_CPU,
  }));
  const response = { uid: request.uid, allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
  return { ...review, response };
}

export async function startAdmission(api: Api, tls: Tls) {
  const server = await serve(tls, (_url, body) => ({ code: 200, body: cutCpu(JSON.parse(body)) }));
  const vpa = webhook("vpa", NEW_PODS, {
    clientConfig: { url: `https://127.0.0.1:${server.port}`, caBundle: btoa(tls.cert) },
    namespaceSelector: {},
    objectSelector: selecting("vpa"),
  });
  for (const object of [...RULES, vpa]) await api.create(object);
  return server;
}
