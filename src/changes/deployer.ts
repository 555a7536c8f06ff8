// Who deploys an object, and so will undo a change that is made only in the cluster.
import type { AsWritten } from "../autoscaling/as-written.ts";
import { kindAndName } from "../common/object-key.ts";

export interface Deployer {
  /** `Chart` is Helm's output with no sign of a release: it is in a file, or something else applied it. */
  readonly by: "Release" | "Chart" | "Application" | "HelmRelease" | "Kustomization";
  /** The name of the release, or of Argo CD's or Flux's object, if the labels or annotations give it. */
  readonly name?: string;
  /**
   * For a release: which part of the object can be applied with Helm as the field manager. Absent if that cannot be
   * told.
   */
  readonly applies?: "all" | "allButReplicas";
}

/** By `Kind/name`, for each object that a patch for one HPA may name. */
export type Deployers = Readonly<Record<string, Deployer | undefined>>;

interface Marked {
  readonly kind: string;
  readonly name: string;
  readonly asWritten?: AsWritten;
}

interface Lookup {
  readonly state: string;
  readonly value?: Marked;
}

/** A Snapshot satisfies this type. */
interface Surroundings {
  readonly hpa: Omit<Marked, "kind">;
  readonly target?: Lookup;
  readonly owners?: Readonly<Record<string, Lookup | undefined>>;
}

const INSTANCE = "app.kubernetes.io/instance";

export function deployersOf({ hpa, target, owners = {} }: Surroundings): Deployers {
  const others = [target, ...Object.values(owners)].flatMap((lookup) => lookup?.value ?? []);
  const objects = [{ ...hpa, kind: "HorizontalPodAutoscaler" }, ...others];
  return Object.fromEntries(objects.map((object) => [kindAndName(object), deployerOf(object)]));
}

/** Argo CD and Flux come first, since what they deploy from a chart has Helm's labels too. */
function deployerOf({ kind, name, asWritten }: Marked): Deployer | undefined {
  if (!asWritten) return undefined;
  const { labels, annotations, managers } = asWritten;
  const isManagedBy = (...names: string[]): boolean => managers.some((manager) => names.includes(manager));
  const signs: [by: Deployer["by"], name: string | undefined, isShownOtherwise: boolean, fallback?: string][] = [
    ["HelmRelease", labels["helm.toolkit.fluxcd.io/name"], isManagedBy("helm-controller")],
    ["Kustomization", labels["kustomize.toolkit.fluxcd.io/name"], isManagedBy("kustomize-controller")],
    [
      "Application",
      trackedBy(annotations["argocd.argoproj.io/tracking-id"], kind, name) ?? labels["argocd.argoproj.io/instance"],
      isManagedBy("argocd-controller", "argocd-application-controller"),
      labels[INSTANCE],
    ],
    ["Release", annotations["meta.helm.sh/release-name"], isManagedBy("helm"), labels[INSTANCE]],
    ["Chart", undefined, labels["app.kubernetes.io/managed-by"] === "Helm"],
  ];
  const sign = signs.find(([, named, isShownOtherwise]) => named || isShownOtherwise);
  if (!sign) return undefined;
  const [by, named, , fallback] = sign;
  return { by, name: named ?? fallback, applies: by === "Release" ? appliedAsHelm(asWritten) : undefined };
}

/**
 * If Helm becomes the manager of replicas that the chart lacks, they fall to one at the next upgrade. If it stops
 * managing them, they do so at once.
 */
function appliedAsHelm({ spec, managers, replicasManagers }: AsWritten): Deployer["applies"] {
  if (spec.replicas === undefined || replicasManagers.includes("helm")) return "all";
  // A dump seldom has the field managers.
  return managers.length > 0 ? "allButReplicas" : undefined;
}

/** The id is APPLICATION:GROUP/KIND:NAMESPACE/NAME. One that names another object was copied, and Argo CD ignores it. */
function trackedBy(id: string | undefined, kind: string, name: string): string | undefined {
  const [, application, trackedKind, trackedName] = /^([^:]+):[^:]*\/([^:]+):[^/]*\/(.+)$/.exec(id ?? "") ?? [];
  // An application outside Argo CD's own namespace is NAMESPACE_NAME.
  return trackedKind === kind && trackedName === name ? application?.replace("_", "/") : undefined;
}
