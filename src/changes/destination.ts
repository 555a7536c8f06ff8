import type { Deployers } from "./deployer.ts";

/** The cluster that a report is about, as kubectl's flags name it. */
export interface ClusterChoice {
  readonly context?: string;
  /** Present only where a flag gave it. */
  readonly kubeconfig?: string;
}

/** Where the objects are that one HPA's changes name. */
export interface Destination extends ClusterChoice {
  readonly namespace: string;
  readonly deployers?: Deployers;
  /** For an HPA that was read from a file. */
  readonly file?: string;
  /** For manifests: by `Kind/name`, whether the object's manifest sets its namespace. A cluster cannot tell that. */
  readonly namesNamespace?: Readonly<Record<string, boolean | undefined>>;
}
