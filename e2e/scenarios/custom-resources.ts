import { pathOf, pathOfObject, type KubeObject } from "../harness/api.ts";
import type { Stage } from "./stage.ts";

export const ROLLOUT = { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" };
export const SCALED_OBJECT = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" };
export const SCALED_JOB = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob" };
export const CANARY = { apiVersion: "flagger.app/v1beta1", kind: "Canary" };
export const VERTICAL_AUTOSCALER = { apiVersion: "autoscaling.k8s.io/v1", kind: "VerticalPodAutoscaler" };
export const KNATIVE_SERVICE = { apiVersion: "serving.knative.dev/v1", kind: "Service" };
export const POD_AUTOSCALER = { apiVersion: "autoscaling.internal.knative.dev/v1alpha1", kind: "PodAutoscaler" };
export const WITHOUT_SCALE = { apiVersion: "example.com/v1", kind: "Widget" };
export const WITHOUT_SELECTOR = { apiVersion: "example.com/v1", kind: "Gadget" };

type Kind = typeof ROLLOUT;

const REPLICA_PATHS = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
export const FULL_SCALE = { ...REPLICA_PATHS, labelSelectorPath: ".status.selector" };

export function crd({ apiVersion, kind }: Kind, scale?: object): KubeObject {
  const [group, version] = apiVersion.split("/");
  const plural = pathOf(kind).split("/").at(-1);
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: version, served: true, storage: true, schema, subresources: { status: {}, scale } }];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // The API server demands this annotation in a group under k8s.io.
    metadata: { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved, for a test" } },
    spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

export const CRDS = [
  crd(ROLLOUT, FULL_SCALE),
  crd(SCALED_OBJECT),
  crd(SCALED_JOB),
  crd(CANARY),
  crd(VERTICAL_AUTOSCALER),
  crd(KNATIVE_SERVICE),
  crd(POD_AUTOSCALER),
  crd(WITHOUT_SCALE),
  crd(WITHOUT_SELECTOR, REPLICA_PATHS),
];

export const customObject = (kind: Kind, name = "web"): KubeObject => ({ ...kind, metadata: { name }, spec: {} });
export const ownedBy = (kind: Kind, name = "web") => ({ ownerReferences: [{ ...kind, name, controller: true }] });

/**
 * Does for a custom workload what Argo Rollouts does: keeps a ReplicaSet at its size and publishes its replicas and
 * selector. `spec.publishedSelector` makes it publish a wrong one, and `spec.paused` stops it.
 */
export const runController =
  ({ apiVersion, kind }: Kind) =>
  async (stage: Stage) => {
    const { api } = stage.cluster;
    const reconcile = async (object: KubeObject) => {
      const { namespace, name, uid } = object.metadata;
      const { replicas, selector, template, publishedSelector = "app=web", paused } = object.spec;
      if (paused) return;
      const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
      const metadata = { namespace, name: `${name}-stable`, ownerReferences };
      await api.apply({ apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec: { replicas, selector, template } });
      await api.patch(`${pathOfObject(object)}/status`, { status: { replicas, selector: publishedSelector } });
    };
    let queue = Promise.resolve();
    api.watch(pathOf(kind, stage.namespace, undefined, apiVersion), (object, deleted) => {
      // The last pass may be cut off by the end of the cluster; any other failure shows as pods that never come.
      if (!deleted) queue = queue.then(() => reconcile(object)).catch(() => {});
    });
    await stage.podsExist(2);
  };
