/** What only a manifest shows. */
export interface Written {
  readonly apiVersion: string;
  /** Helm rendered it, and nothing shows that its template gives this version whatever the cluster serves. */
  readonly fromHelm: boolean;
  readonly targetSetsReplicas: boolean;
  /** Set where something else in the files, such as an unreadable LimitRange, may make these manifests other than they seem. */
  readonly doubt?: Doubt;
}

export interface Doubt {
  /** The findings that cannot be told. */
  readonly reasons: readonly string[];
  /** Why the HPA cannot be called Healthy either. It is absent where only information is in doubt. */
  readonly message?: string;
}
